/* describe.c - walks a message by its descriptor. */
#include "testsuite/sim/fake/describe.h"

#include "common/wire/message.h"
#include "testsuite/sim/fake/chance.h"

#include <inttypes.h>

static size_t width_of(const ProtobufCFieldDescriptor *field)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_BYTES:
        return sizeof(ProtobufCBinaryData);
    case PROTOBUF_C_TYPE_UINT32:
    case PROTOBUF_C_TYPE_SINT32:
    case PROTOBUF_C_TYPE_BOOL:
    case PROTOBUF_C_TYPE_ENUM:
        return sizeof(uint32_t);
    default:
        return sizeof(uint64_t);
    }
}

static void describe_value(const ProtobufCFieldDescriptor *field, const void *value, struct text *text)
{
    const char *word = field->type == PROTOBUF_C_TYPE_ENUM ? enum_name(field->descriptor, *(const int *)value) : NULL;
    text_printf(text, "%s%s", text->length && text->data[text->length - 1] != '{' ? " " : "", field->name);
    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        text_add(text, "{");
        describe_message(*(void *const *)value, text);
        text_add(text, "}");
    } else if (word || field->type == PROTOBUF_C_TYPE_STRING) {
        text_printf(text, "=%s", word ? word : *(char *const *)value);
    } else if (field->type == PROTOBUF_C_TYPE_BYTES) {
        text_printf(text, "[%zu]", ((const ProtobufCBinaryData *)value)->len);
    } else {
        text_printf(text, "=%" PRId64,
                    width_of(field) == sizeof(int32_t) ? *(const int32_t *)value : *(const int64_t *)value);
    }
}

static size_t count_values(const char *message, const ProtobufCFieldDescriptor *field)
{
    const void *quantifier = message + field->quantifier_offset, *value = message + field->offset;
    if (field->label == PROTOBUF_C_LABEL_REPEATED)
        return *(const size_t *)quantifier;
    if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF)
        return *(const uint32_t *)quantifier == field->id;
    if (field->type == PROTOBUF_C_TYPE_STRING || field->type == PROTOBUF_C_TYPE_MESSAGE)
        return *(void *const *)value != NULL;
    return field->label == PROTOBUF_C_LABEL_REQUIRED || *(const protobuf_c_boolean *)quantifier;
}

void describe_message(const void *message, struct text *text)
{
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)message)->descriptor;
    for (const ProtobufCFieldDescriptor *field = type->fields; field < type->fields + type->n_fields; field++) {
        const char *values = (const char *)message + field->offset;
        if (list_contains("variables,task_variables,epoch,setup", field->name, strlen(field->name)))
            continue;
        if (field->label == PROTOBUF_C_LABEL_REPEATED)
            values = *(const char *const *)(const void *)values;
        for (size_t i = 0; i < count_values(message, field); i++)
            describe_value(field, values + i * width_of(field), text);
    }
}

void describe_arrival(const void *message, const struct host *from)
{
    AUTO_TEXT struct text text = { 0 };
    if (!is_tracing)
        return;
    describe_message(message, &text);
    if (!strstr(text_get(&text), "heartbeat{}"))
        trace("from %s: %.600s", from->address, text_get(&text));
}
