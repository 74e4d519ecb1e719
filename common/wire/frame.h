/* frame.h - a channel's messages, for those who have no event loop or cannot return to it yet. Both calls block. */
#pragma once

#include "common/wire/message.h"

/* Returns -1 with errno set. */
int frame_send(int fd, const void *message);
/* NULL at the end, and after any error. The message lives in `arena`. */
void *frame_receive(int fd, const ProtobufCMessageDescriptor *type, struct arena *arena);
