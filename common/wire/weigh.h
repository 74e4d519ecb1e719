/* weigh.h - looks a stranger's message over before it is decoded, as protobuf-c sets no bounds of its own. */
#pragma once

#include "common/wire/message.h"

enum { WEIGH_MAX_DEPTH = 16, WEIGH_MAX_BYTES = 128 << 20 };

/* About the memory that decoding takes, or -1 if that is past the limit or the message is not well formed. */
int64_t weigh_message(const ProtobufCMessageDescriptor *type, ProtobufCBinaryData bytes, struct error *err);
