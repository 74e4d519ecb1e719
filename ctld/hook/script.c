/* script.c - Lua under a limit on memory, with the few things that the Lua beside this file cannot do for itself. */
#include "ctld/hook/script.h"

#include "common/base/files.h"
#include "common/base/hostlist.h"
#include "common/base/units.h"
#include "common/base/users.h"
#include "ctld/hook/codes.h"
#include "ctld/hook/tables.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>
#include <string.h>

#define MAX_MEMORY_BYTES ((size_t)SCRIPT_MAX_MEMORY_MIB << 20)

static const unsigned char dialects_lua[] = {
#include "ctld/hook/dialects.inc"
};
static const unsigned char fields_lua[] = {
#include "ctld/hook/fields.inc"
};
static const unsigned char interface_lua[] = {
#include "ctld/hook/interface.inc"
};

struct script {
    lua_State *lua;
    size_t memory_bytes;
    script_log_fn *log;
    int rule; /* in the registry */

    /* Of the call under way. */
    const struct text *source;
    HookTask *task;
    HookRuling *ruling;
    struct arena *arena;
};

static struct script *script_of(lua_State *lua)
{
    void *script;
    lua_getallocf(lua, &script);
    return script;
}

static void *allocate(void *self, void *block, size_t old_bytes, size_t bytes)
{
    struct script *script = self;
    size_t others = script->memory_bytes - (block ? old_bytes : 0);
    if (!bytes)
        free(block);
    else if (bytes > MAX_MEMORY_BYTES - others || !(block = realloc(block, bytes)))
        return NULL;
    script->memory_bytes = others + bytes;
    return bytes ? block : NULL;
}

/* What luaL_loadfile() passes over: a byte-order mark, and a first line that begins with #. */
static int compile(lua_State *lua, const struct text *source, const char *path)
{
    const char *start = text_get(source), *end = start + source->length;
    start += starts_with(start, "\xef\xbb\xbf") ? 3 : 0;
    start += *start == '#' ? strcspn(start, "\n") : 0;
    const char *name = lua_pushfstring(lua, "@%s", path);
    int status = luaL_loadbufferx(lua, start, (size_t)(end - start), name, "t");
    lua_remove(lua, -2);
    return status;
}

int script_check(const char *path, struct error *err)
{
    AUTO_TEXT struct text source = { 0 };
    if (file_read(path, SCRIPT_MAX_BYTES, &source, err) < 0)
        return -1;
    lua_State *lua = must(luaL_newstate());
    int rc = compile(lua, &source, path) == LUA_OK ? 0 : error_set(err, ERR_CONFIG, "%s", lua_tostring(lua, -1));
    lua_close(lua);
    return rc;
}

static int native_log(lua_State *lua)
{
    static const char *const levels[] = { "error", "warning", "info", "debug", NULL };
    script_of(lua)->log((enum log_level)(LEVEL_ERROR + luaL_checkoption(lua, 1, NULL, levels)),
                        luaL_checkstring(lua, 2));
    return 0;
}

static int native_user_name(lua_State *lua)
{
    struct script *script = script_of(lua);
    lua_pushstring(lua, arena_take(script->arena, user_name((uid_t)luaL_checkinteger(lua, 1))));
    return 1;
}

static int native_minutes(lua_State *lua)
{
    uint32_t minutes;
    if (parse_minutes(luaL_checkstring(lua, 1), &minutes, &(struct error){ 0 }) < 0)
        return 0;
    lua_pushinteger(lua, minutes);
    return 1;
}

static int native_count_nodes(lua_State *lua)
{
    const char *list = luaL_checkstring(lua, 1);
    struct strings names = { 0 };
    hostlist_expand(list, &names, &(struct error){ 0 });
    hostlist_sort(&names);
    lua_pushinteger(lua, (lua_Integer)names.count);
    strings_clear(&names);
    return 1;
}

static void push_natives(lua_State *lua)
{
    static const luaL_Reg natives[] = {
        { "log", native_log },
        { "user_name", native_user_name },
        { "minutes", native_minutes },
        { "count_nodes", native_count_nodes },
        { 0 },
    };
    luaL_newlib(lua, natives);
    lua_newtable(lua);
    for (const struct hook_code *code = hook_codes; code->name; code++) {
        lua_pushinteger(lua, code->number);
        lua_setfield(lua, -2, code->name);
    }
    lua_setfield(lua, -2, "codes");
}

static void push_chunk(lua_State *lua, const unsigned char *chunk, size_t length, const char *name)
{
    if (luaL_loadbufferx(lua, (const char *)chunk, length, name, "t") != LUA_OK)
        lua_error(lua);
}

static int load(lua_State *lua)
{
    struct script *script = script_of(lua);
    luaL_openlibs(lua);
    push_chunk(lua, interface_lua, sizeof interface_lua, "=interface.lua");
    push_natives(lua);
    push_chunk(lua, dialects_lua, sizeof dialects_lua, "=dialects.lua");
    push_chunk(lua, fields_lua, sizeof fields_lua, "=fields.lua");
    if (compile(lua, script->source, script->task->script) != LUA_OK)
        return lua_error(lua);
    lua_pushlstring(lua, text_get(script->source), script->source->length);
    tables_push(lua, script->task);
    lua_call(lua, 6, 1);
    script->rule = luaL_ref(lua, LUA_REGISTRYINDEX);
    return 0;
}

static int rule(lua_State *lua)
{
    struct script *script = script_of(lua);
    HookRuling *ruling = script->ruling;
    lua_rawgeti(lua, LUA_REGISTRYINDEX, script->rule);
    tables_push(lua, script->task);
    lua_call(lua, 1, 4);
    ruling->failure = arena_strdup(script->arena, lua_tostring(lua, 1));
    ruling->code = lua_tointeger(lua, 2);
    ruling->notices = arena_alloc(script->arena, lua_rawlen(lua, 3), sizeof *ruling->notices);
    while (lua_rawgeti(lua, 3, (lua_Integer)ruling->n_notices + 1) == LUA_TSTRING) {
        ruling->notices[ruling->n_notices++] = arena_strdup(script->arena, lua_tostring(lua, -1));
        lua_pop(lua, 1);
    }
    lua_pop(lua, 1);
    if (ruling->failure || ruling->code)
        return 0;
    tables_pop(lua, script->task->submit ? (void *)script->task->submit : script->task->update, script->arena);
    ruling->submit = script->task->submit;
    ruling->update = script->task->update;
    return 0;
}

static int call_safely(struct script *script, lua_CFunction function, struct error *err)
{
    lua_pushcfunction(script->lua, function);
    if (lua_pcall(script->lua, 0, 0, 0) == LUA_OK)
        return 0;
    bool has_text = lua_type(script->lua, -1) == LUA_TSTRING;
    error_set(err, ERR_HOOK, "%s", has_text ? lua_tostring(script->lua, -1) : "it raised an error with no text");
    lua_pop(script->lua, 1);
    return -1;
}

struct script *script_load(const struct text *source, const HookTask *task, script_log_fn *log, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    HookTask bare = *task;
    bare.submit = NULL;
    struct script *script = xcalloc(1, sizeof *script);
    *script = (struct script){ .log = log, .source = source, .task = &bare, .arena = &arena };
    script->lua = must(lua_newstate(allocate, script));
    if (call_safely(script, load, err) < 0)
        script_destroy(TAKE(script));
    return script;
}

void script_destroy(struct script *script)
{
    if (!script)
        return;
    lua_close(script->lua);
    free(script);
}

bool script_rule(struct script *script, HookTask *task, HookRuling *ruling, struct arena *arena)
{
    struct error err;
    script->task = task;
    script->ruling = ruling;
    script->arena = arena;
    if (call_safely(script, rule, &err) < 0)
        ruling->failure = arena_strdup(arena, err.text);
    /* What it has hoarded must not be the undoing of the next job. */
    if (script->memory_bytes > MAX_MEMORY_BYTES / 2)
        lua_gc(script->lua, LUA_GCCOLLECT);
    return script->memory_bytes <= MAX_MEMORY_BYTES / 2;
}
