/* tables.c - walks the descriptors, so that a new field needs nothing here. */
#include "ctld/hook/tables.h"

#include <lauxlib.h>

static size_t size_of(const ProtobufCFieldDescriptor *field)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_MESSAGE:
        return sizeof(void *);
    case PROTOBUF_C_TYPE_BYTES:
        return sizeof(ProtobufCBinaryData);
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
        return sizeof(int64_t);
    default:
        return sizeof(int32_t);
    }
}

static void push_value(lua_State *lua, const ProtobufCFieldDescriptor *field, const void *value)
{
    const ProtobufCBinaryData *bytes = value;
    if (field->type == PROTOBUF_C_TYPE_STRING)
        lua_pushstring(lua, *(char *const *)value);
    else if (field->type == PROTOBUF_C_TYPE_MESSAGE)
        tables_push(lua, *(void *const *)value);
    else if (field->type == PROTOBUF_C_TYPE_BYTES)
        lua_pushlstring(lua, (const char *)bytes->data, bytes->len);
    else if (field->type == PROTOBUF_C_TYPE_BOOL)
        lua_pushboolean(lua, *(const protobuf_c_boolean *)value);
    else if (field->type == PROTOBUF_C_TYPE_SINT32)
        lua_pushinteger(lua, *(const int32_t *)value);
    else
        lua_pushinteger(lua, size_of(field) == sizeof(int64_t) ? *(const int64_t *)value : *(const uint32_t *)value);
}

static void push_field(lua_State *lua, const ProtobufCFieldDescriptor *field, const char *message)
{
    const void *value = message + field->offset, *quantifier = message + field->quantifier_offset;
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        lua_newtable(lua);
        for (size_t i = 0; i < *(const size_t *)quantifier; i++) {
            push_value(lua, field, *(char *const *)value + i * size_of(field));
            lua_seti(lua, -2, (lua_Integer)i + 1);
        }
    } else if (field->quantifier_offset && !*(const protobuf_c_boolean *)quantifier) {
        lua_pushnil(lua);
    } else {
        push_value(lua, field, value);
    }
}

void tables_push(lua_State *lua, const void *message)
{
    luaL_checkstack(lua, 3, NULL);
    if (!message) {
        lua_pushnil(lua);
        return;
    }
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)message)->descriptor;
    lua_newtable(lua);
    for (unsigned i = 0; i < type->n_fields; i++) {
        push_field(lua, &type->fields[i], message);
        lua_setfield(lua, -2, type->fields[i].name);
    }
}

/* From the top of the stack, which may be nil. */
static void take_value(lua_State *lua, const ProtobufCFieldDescriptor *field, void *value, struct arena *arena)
{
    size_t length = 0;
    void **inner = value;
    if (field->type == PROTOBUF_C_TYPE_STRING) {
        *(char **)value = arena_strdup(arena, lua_tostring(lua, -1));
    } else if (field->type == PROTOBUF_C_TYPE_BYTES) {
        const char *data = lua_tolstring(lua, -1, &length);
        *(ProtobufCBinaryData *)value = (ProtobufCBinaryData){ length, arena_memdup(arena, data, length) };
    } else if (field->type == PROTOBUF_C_TYPE_MESSAGE && lua_istable(lua, -1)) {
        lua_pushvalue(lua, -1);
        tables_pop(lua, *inner = *inner ? *inner : message_new(field->descriptor, arena), arena);
        if (field->label == PROTOBUF_C_LABEL_OPTIONAL && message_is_empty(*inner))
            *inner = NULL;
    } else if (field->type == PROTOBUF_C_TYPE_BOOL) {
        *(protobuf_c_boolean *)value = lua_toboolean(lua, -1);
    } else if (field->type != PROTOBUF_C_TYPE_MESSAGE && size_of(field) == sizeof(int64_t)) {
        *(int64_t *)value = lua_tointeger(lua, -1);
    } else if (field->type != PROTOBUF_C_TYPE_MESSAGE && !(field->type == PROTOBUF_C_TYPE_ENUM && lua_isnil(lua, -1))) {
        *(uint32_t *)value = (uint32_t)lua_tointeger(lua, -1);
    }
}

void tables_pop(lua_State *lua, void *message, struct arena *arena)
{
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)message)->descriptor;
    luaL_checkstack(lua, 2, NULL);
    for (const ProtobufCFieldDescriptor *field = type->fields; field < type->fields + type->n_fields; field++) {
        if (field->label == PROTOBUF_C_LABEL_REPEATED)
            continue;
        bool is_present = lua_getfield(lua, -1, field->name) != LUA_TNIL;
        take_value(lua, field, (char *)message + field->offset, arena);
        if (field->quantifier_offset)
            *(protobuf_c_boolean *)(void *)((char *)message + field->quantifier_offset) = is_present;
        lua_pop(lua, 1);
    }
    lua_pop(lua, 1);
}
