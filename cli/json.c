/* json.c - walks a message by its descriptor. */
#include "cli/json.h"

#include <stdio.h>
#include <sys/param.h>

json_t *json_of_text(const char *string)
{
    json_t *value = json_string(string);
    if (value)
        return value;
    AUTO_FREE char *copy = xstrdup(string);
    for (char *c = copy; *c; c += utf8_length(c))
        if (!utf8_length(c))
            *c = '?';
    return must(json_string(copy));
}

static json_t *of_string(const char *string)
{
    AUTO_TEXT struct text text = { 0 };
    AUTO_STRINGS struct strings lines = { 0 };
    strings_split(&lines, string, "\n");
    for (size_t i = 0; i < lines.count; i++)
        text_add_item(&text, "; ", lines.items[i]);
    return json_of_text(text_get(&text));
}

/* Returns the one that lies at `place` in an array of the field's type. */
static json_t *of_value(const ProtobufCFieldDescriptor *field, const void *values, size_t place)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_STRING:
        return of_string(((char *const *)values)[place]);
    case PROTOBUF_C_TYPE_MESSAGE:
        return json_of_message(((void *const *)values)[place]);
    case PROTOBUF_C_TYPE_BOOL:
        return json_boolean(((const protobuf_c_boolean *)values)[place]);
    case PROTOBUF_C_TYPE_UINT32:
        return json_integer(((const uint32_t *)values)[place]);
    case PROTOBUF_C_TYPE_UINT64:
        return json_integer((json_int_t)MIN(((const uint64_t *)values)[place], INT64_MAX));
    case PROTOBUF_C_TYPE_INT64:
        return json_integer(((const int64_t *)values)[place]);
    default:
        return json_null();
    }
}

/* NULL if it is not set. */
static json_t *of_field(const ProtobufCFieldDescriptor *field, const char *message)
{
    const void *value = message + field->offset, *quantifier = message + field->quantifier_offset;
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        json_t *list = json_array();
        for (size_t i = 0; i < *(const size_t *)quantifier; i++)
            json_array_append_new(list, of_value(field, *(void *const *)value, i));
        return list;
    }
    bool is_pointer = field->type == PROTOBUF_C_TYPE_STRING || field->type == PROTOBUF_C_TYPE_MESSAGE;
    bool is_set = is_pointer ? *(void *const *)value != NULL
                             : field->label == PROTOBUF_C_LABEL_REQUIRED || *(const protobuf_c_boolean *)quantifier;
    return is_set ? of_value(field, value, 0) : NULL;
}

json_t *json_of_message(const void *message)
{
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)message)->descriptor;
    json_t *object = must(json_object());
    for (const ProtobufCFieldDescriptor *field = type->fields; field < type->fields + type->n_fields; field++) {
        json_t *value = of_field(field, message);
        if (value)
            json_object_set_new(object, field->name, value);
    }
    return object;
}

json_t *json_of_messages(void *const *messages, size_t count)
{
    json_t *list = must(json_array());
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_of_message(messages[i]));
    return list;
}

void json_print(json_t *value)
{
    json_dumpf(value, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    putchar('\n');
    json_decref(value);
}
