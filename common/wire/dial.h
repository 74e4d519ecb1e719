/* dial.h - the caller's half of opening a connection: connect, Hello, Welcome, and then a channel. */
#pragma once

#include "common/config/config.h"
#include "common/wire/channel.h"

struct dial;

/*
 * Either `handler->opened` runs, after which dial_channel() is usable, or `handler->closed` does. Neither runs before
 * the call returns, though that blocks while a host name is looked up and while munged makes a credential.
 */
struct dial *dial_controller(struct event_base *base, const struct config *config,
                             const struct channel_handler *handler, void *context);
/* Reaches the supervisor of a step on one of its nodes. */
struct dial *dial_step(struct event_base *base, const struct config *config, const StepGrant *grant,
                       const StepNode *node, const struct channel_handler *handler, void *context);
struct channel *dial_channel(const struct dial *dial);
/* Closes the connection, at any stage. Accepts NULL. */
void dial_destroy(struct dial *dial);

/* "host:port", or under auth/local the path of its socket. */
NEVER_NULL char *dial_controller_name(const struct config *config);
