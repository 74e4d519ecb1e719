/* message.c - protobuf-c on Muster's allocators. */
#include "common/wire/message.h"

#include <stdlib.h>

ProtobufCBinaryData message_pack(const void *message)
{
    ProtobufCBinaryData bytes = { .len = protobuf_c_message_get_packed_size(message) };
    bytes.data = xreallocarray(NULL, bytes.len, 1);
    protobuf_c_message_pack(message, bytes.data);
    return bytes;
}

/*
 * For each message of many fields, protobuf-c takes a kilobyte of scratch and frees it again. That would be half of
 * the memory of a long list, so the next message gets the same piece.
 */
struct unpacking {
    struct arena *arena;
    void *scratch;
    size_t scratch_size;
    bool scratch_is_free;
};

static void *allocate(void *context, size_t size)
{
    enum { LEAST_SCRATCH = 1024 };
    struct unpacking *unpacking = context;
    if (size < LEAST_SCRATCH)
        return arena_alloc(unpacking->arena, 1, size);
    if (!unpacking->scratch_is_free || size != unpacking->scratch_size)
        unpacking->scratch = arena_alloc(unpacking->arena, 1, size);
    unpacking->scratch_size = size;
    unpacking->scratch_is_free = false;
    return unpacking->scratch;
}

static void release(void *context, void *memory)
{
    struct unpacking *unpacking = context;
    unpacking->scratch_is_free |= memory == unpacking->scratch;
}

void *message_unpack(const ProtobufCMessageDescriptor *type, ProtobufCBinaryData bytes, struct arena *arena)
{
    ProtobufCAllocator allocator = { allocate, release, &(struct unpacking){ arena } };
    return protobuf_c_message_unpack(type, &allocator, bytes.len, bytes.data);
}

void *message_new(const ProtobufCMessageDescriptor *type, struct arena *arena)
{
    void *message = arena_alloc(arena, 1, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

void *message_copy(const void *message, struct arena *arena)
{
    AUTO_BYTES ProtobufCBinaryData bytes = message_pack(message);
    return must(message_unpack(((const ProtobufCMessage *)message)->descriptor, bytes, arena));
}

bool message_is_empty(const void *message)
{
    return !protobuf_c_message_get_packed_size(message);
}

/* Packed messages merge when they are joined. */
void *message_merge(const void *message, const void *changes, struct arena *arena)
{
    AUTO_BYTES ProtobufCBinaryData before = message_pack(message), after = message_pack(changes);
    AUTO_TEXT struct text both = { 0 };
    text_add_bytes(&both, before.data, before.len);
    text_add_bytes(&both, after.data, after.len);
    return must(message_unpack(((const ProtobufCMessage *)message)->descriptor, bytes_of_text(&both), arena));
}

void message_drop_blanks(void *message)
{
    const ProtobufCMessageDescriptor *type = ((ProtobufCMessage *)message)->descriptor;
    for (const ProtobufCFieldDescriptor *field = type->fields; field < type->fields + type->n_fields; field++) {
        void *value = (char *)message + field->offset;
        bool is_small = field->type == PROTOBUF_C_TYPE_UINT32 || field->type == PROTOBUF_C_TYPE_SINT32 ||
                        field->type == PROTOBUF_C_TYPE_BOOL;
        if (field->label != PROTOBUF_C_LABEL_OPTIONAL)
            continue;
        if (field->type == PROTOBUF_C_TYPE_STRING && same_string(*(char **)value, ""))
            *(char **)value = NULL;
        else if (is_small && !*(uint32_t *)value)
            *(protobuf_c_boolean *)(void *)((char *)message + field->quantifier_offset) = false;
    }
}

void bytes_clear(ProtobufCBinaryData *bytes)
{
    free(bytes->data);
    *bytes = (ProtobufCBinaryData){ 0 };
}

ProtobufCBinaryData bytes_copy(ProtobufCBinaryData bytes)
{
    return (ProtobufCBinaryData){ bytes.len, xmemdup(bytes.data, bytes.len) };
}

ProtobufCBinaryData bytes_of_text(const struct text *text)
{
    return (ProtobufCBinaryData){ text->length, (uint8_t *)text_get(text) };
}

const char *enum_name(const ProtobufCEnumDescriptor *type, int value)
{
    const ProtobufCEnumValue *known = protobuf_c_enum_descriptor_get_value(type, value);
    return known ? known->name : NULL;
}

Failure failure_of_error(struct error *err)
{
    Failure failure = FAILURE__INIT;
    failure.code = err->code;
    failure.text = err->text;
    return failure;
}

int failure_to_error(const Failure *failure, struct error *err)
{
    return error_set(err, failure->code, "%s", failure->text);
}

RunName run_name_copy(const RunName *name)
{
    RunName copy = *name;
    copy.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&run_name__descriptor);
    return copy;
}

bool run_name_equal(const RunName *a, const RunName *b)
{
    return a->epoch == b->epoch && a->job == b->job && a->attempt == b->attempt && a->step == b->step;
}

uint32_t exit_status(const Exit *exit)
{
    return exit->signal ? 128 + exit->signal : exit->code;
}

void exit_keep_worst(Exit *worst, const Exit *other)
{
    if (exit_status(other) > exit_status(worst)) {
        worst->code = other->code;
        worst->signal = other->signal;
    }
}
