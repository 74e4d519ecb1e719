/* fields.c - reaches into generated structs by their descriptors' offsets. */
#include "testsuite/fuzz/fields.h"

#include "common/base/clock.h"

#include <stdlib.h>
#include <string.h>

static size_t size_of(const ProtobufCFieldDescriptor *field)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_BYTES:
        return sizeof(ProtobufCBinaryData);
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_MESSAGE:
        return sizeof(void *);
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
    case PROTOBUF_C_TYPE_SFIXED64:
    case PROTOBUF_C_TYPE_DOUBLE:
        return sizeof(uint64_t);
    default:
        return sizeof(uint32_t);
    }
}

static ProtobufCMessage *create(const ProtobufCMessageDescriptor *type, struct arena *arena)
{
    char *message = message_new(type, arena);
    for (const ProtobufCFieldDescriptor *field = type->fields; field < type->fields + type->n_fields; field++) {
        if (field->label == PROTOBUF_C_LABEL_REQUIRED && field->type == PROTOBUF_C_TYPE_MESSAGE)
            *(void **)(message + field->offset) = create(field->descriptor, arena);
        else if (field->label == PROTOBUF_C_LABEL_REQUIRED && field->type == PROTOBUF_C_TYPE_STRING)
            *(const char **)(message + field->offset) = "x";
    }
    return (ProtobufCMessage *)message;
}

/* Marks the field as present, and returns where its value goes. */
static void *slot_of(ProtobufCMessage *message, const ProtobufCFieldDescriptor *field, bool is_new, struct arena *arena)
{
    void *slot = (char *)message + field->offset, *quantifier = (char *)message + field->quantifier_offset;
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        size_t *count = quantifier, size = size_of(field);
        char **items = slot;
        if (is_new || !*count) {
            *items = memcpy(arena_alloc(arena, *count + 1, size), *count ? *items : "", *count * size);
            ++*count;
        }
        return *items + (*count - 1) * size;
    }
    if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF && *(uint32_t *)quantifier != field->id) {
        *(uint32_t *)quantifier = field->id;
        memset(slot, 0, size_of(field));
    } else if (field->quantifier_offset && !(field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF)) {
        *(protobuf_c_boolean *)quantifier = true;
    }
    return slot;
}

static uint64_t number_of(const ProtobufCFieldDescriptor *field, const char *value)
{
    const ProtobufCEnumValue *named = field->type == PROTOBUF_C_TYPE_ENUM
                                          ? protobuf_c_enum_descriptor_get_value_by_name(field->descriptor, value)
                                          : NULL;
    if (named)
        return (uint64_t)named->value;
    return *value == '@' ? (uint64_t)clock_wall_ms() + strtoull(value + 1, NULL, 10) * 1000 : strtoull(value, NULL, 10);
}

static void store(void *slot, const ProtobufCFieldDescriptor *field, const char *value, struct arena *arena)
{
    char *text = arena_strdup(arena, value);
    for (char *c = text; *c; c++)
        if (*c == '~' || (*c == '^' && field->type == PROTOBUF_C_TYPE_BYTES))
            *c = *c == '~' ? ' ' : '\0';
    if (field->type == PROTOBUF_C_TYPE_STRING)
        *(char **)slot = text;
    else if (field->type == PROTOBUF_C_TYPE_BYTES)
        *(ProtobufCBinaryData *)slot = (ProtobufCBinaryData){ strlen(value), (uint8_t *)text };
    else if (size_of(field) == sizeof(uint64_t))
        *(uint64_t *)slot = number_of(field, value);
    else
        *(uint32_t *)slot = (uint32_t)number_of(field, value);
}

static void set_one(ProtobufCMessage *message, char *path, const char *value, struct arena *arena)
{
    while (path) {
        char *plus = strsep(&path, "."), *name = strsep(&plus, "+");
        const ProtobufCFieldDescriptor *field =
            protobuf_c_message_descriptor_get_field_by_name(message->descriptor, name);
        if (!field && strcmp(name, "?") == 0) {
            static ProtobufCMessageUnknownField newer = { 999, PROTOBUF_C_WIRE_TYPE_VARINT, 1, (uint8_t *)"\1" };
            message->unknown_fields = &newer;
            message->n_unknown_fields = 1;
        }
        if (!field)
            return;
        if (field->type != PROTOBUF_C_TYPE_MESSAGE) {
            store(slot_of(message, field, true, arena), field, value, arena);
            return;
        }
        ProtobufCMessage **part = slot_of(message, field, plus != NULL, arena);
        if (!*part)
            *part = create(field->descriptor, arena);
        message = *part;
    }
}

void fields_set(ProtobufCMessage *message, const char *words, struct arena *arena)
{
    for (char *rest = arena_strdup(arena, words); rest;) {
        char *value = strsep(&rest, " "), *path = strsep(&value, "=");
        set_one(message, path, value ? value : "", arena);
    }
}
