/* weigh.c - walks the fields of the wire format, and descends into those that the schema says are messages. */
#include "common/wire/weigh.h"

enum { FIELD_BYTES = 96, MAX_VARINT_BITS = 64, MAX_FIELDS_OF_A_TYPE = 256 };

struct scale {
    int64_t bytes;
    struct error *err;
};

static bool take_varint(ProtobufCBinaryData *rest, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; rest->len && shift < MAX_VARINT_BITS; shift += 7) {
        uint8_t byte = *rest->data++;
        rest->len--;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

/* `body` is empty unless the field has a length. */
static bool take_field(ProtobufCBinaryData *rest, uint64_t *number, ProtobufCBinaryData *body)
{
    uint64_t tag, length;
    if (!take_varint(rest, &tag) || tag > UINT32_MAX)
        return false;
    uint64_t kind = tag & 7;
    *number = tag >> 3;
    *body = (ProtobufCBinaryData){ 0 };
    if (kind == PROTOBUF_C_WIRE_TYPE_VARINT)
        return take_varint(rest, &length);
    if (kind == PROTOBUF_C_WIRE_TYPE_32BIT || kind == PROTOBUF_C_WIRE_TYPE_64BIT)
        length = kind == PROTOBUF_C_WIRE_TYPE_32BIT ? sizeof(uint32_t) : sizeof(uint64_t);
    else if (kind != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED || !take_varint(rest, &length))
        return false;
    if (length > rest->len)
        return false;
    body->data = rest->data;
    body->len = kind == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED ? length : 0;
    *rest = (ProtobufCBinaryData){ rest->len - length, rest->data + length };
    return true;
}

static int weigh(struct scale *scale, const ProtobufCMessageDescriptor *type, ProtobufCBinaryData rest, int depth)
{
    bool is_seen[MAX_FIELDS_OF_A_TYPE] = { 0 };
    if (depth > WEIGH_MAX_DEPTH)
        return error_set(scale->err, ERR_PROTOCOL, "a message is nested more than %d deep", WEIGH_MAX_DEPTH);
    scale->bytes += (int64_t)type->sizeof_message;
    while (rest.len) {
        uint64_t number;
        ProtobufCBinaryData body;
        if (!take_field(&rest, &number, &body))
            return error_set(scale->err, ERR_PROTOCOL, "a message could not be decoded");
        const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field(type, (unsigned)number);
        bool is_message = field && field->type == PROTOBUF_C_TYPE_MESSAGE;
        bool is_numbers = field && field->type < PROTOBUF_C_TYPE_STRING;
        scale->bytes += FIELD_BYTES + (int64_t)(is_message ? 0 : body.len * (is_numbers ? sizeof(uint64_t) : 1));
        if (scale->bytes > WEIGH_MAX_BYTES)
            return error_set(scale->err, ERR_PROTOCOL, "a message would take more than %d MiB to decode",
                             WEIGH_MAX_BYTES >> 20);
        if (!is_message)
            continue;
        /* Each repeat would be merged with all before it, at a cost that grows with the square. */
        bool *seen = &is_seen[(size_t)(field - type->fields) % COUNT_OF(is_seen)];
        if (*seen)
            return error_set(scale->err, ERR_PROTOCOL, "a message has its field %s twice", field->name);
        *seen = field->label != PROTOBUF_C_LABEL_REPEATED;
        if (weigh(scale, field->descriptor, body, depth + 1) < 0)
            return -1;
    }
    return 0;
}

int64_t weigh_message(const ProtobufCMessageDescriptor *type, ProtobufCBinaryData bytes, struct error *err)
{
    struct scale scale = { .err = err };
    return weigh(&scale, type, bytes, 1) < 0 ? -1 : scale.bytes;
}
