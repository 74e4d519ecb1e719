/* fields.h - any message as words, such as "resources.tasks=4 hold=1". It all follows from the descriptors. */
#pragma once

#include "common/wire/message.h"

/*
 * A path leads into the last item of a list of messages, or into a new one if the list's name has a + behind it. Each
 * word adds one item to a list of values. A number is also an enum's name, or @N for N seconds from now. In text, ~ is
 * a space, and in bytes ^ is a NUL. The name ? is a field from a newer release. Required fields are filled in, and
 * words that name no field are passed over.
 */
void fields_set(ProtobufCMessage *message, const char *words, struct arena *arena);
