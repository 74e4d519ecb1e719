/* json.h - messages as JSON, under the names that muster.proto gives their fields. */
#pragma once

#include "common/wire/message.h"

#include <jansson.h>

/* A job's name may hold any bytes, and JSON may not: each that is not valid UTF-8 becomes '?'. */
NEVER_NULL json_t *json_of_text(const char *string);
/* A list is always there, and any other field only if it is set. The lines of a string are joined by "; ". */
NEVER_NULL json_t *json_of_message(const void *message);
NEVER_NULL json_t *json_of_messages(void *const *messages, size_t count);
/* Takes the value. */
void json_print(json_t *value);
