/* tables.h - protobuf messages as Lua tables, field by field, and back. Both may raise a Lua error. */
#pragma once

#include "common/wire/message.h"

#include <lua.h>

/* A field that is absent is nil, and a repeated one is a sequence. */
void tables_push(lua_State *lua, const void *message);
/* Pops a table into the message, whose repeated fields stay as they are. Its strings then live in `arena`. */
void tables_pop(lua_State *lua, void *message, struct arena *arena);
