/* greeting.h - the Hello and the Welcome that open every connection, before any TLS. */
#pragma once

#include "common/wire/message.h"

#include <event2/event.h>

enum { GREETING_TIMEOUT_MS = 10000 };

struct greeting;
/* `message` is NULL after a failure, and is borrowed. The greeting has ended by now. */
typedef void greeting_fn(void *context, void *message, const struct error *err);

/* Waits for one small message on `fd`, and reads no byte past it. The descriptor stays the caller's. */
struct greeting *greeting_await(struct event_base *base, int fd, const ProtobufCMessageDescriptor *type,
                                greeting_fn *received, void *context);
/* Accepts NULL. */
void greeting_cancel(struct greeting *greeting);

/* A new connection always has room for these, so they do not wait. */
int greeting_send(int fd, const void *message, struct error *err);
/* Sends a Welcome: a refusal unless `refusal` is NULL. If the caller has gone, the next read will tell. */
void greeting_answer(int fd, const struct error *refusal);
int greeting_check_version(uint32_t version, struct error *err);
