/* client.h - a command's conversation with the controller. A request is sent again until it has been answered. */
#pragma once

#include "common/config/config.h"
#include "common/wire/message.h"

#include <event2/event.h>

enum patience {
    PATIENCE_USUAL,   /* a minute, or $MUSTER_RETRY_SECONDS */
    PATIENCE_NONE,    /* one try */
    PATIENCE_ENDLESS, /* for an answer that may take days */
};

struct client;
#define AUTO_CLIENT __attribute__((cleanup(client_close)))

/* Reads the configuration: at `path`, or wherever it is found if that is NULL. It connects at the first request. */
struct client *client_open(const char *program, const char *path, struct error *err);
void client_close(struct client **variable);
const struct config *client_config(const struct client *client);
struct event_base *client_base(const struct client *client);

/*
 * `body` is the message that goes with `kind`, or NULL for an Empty one. The parts of a listing come back as one
 * reply, which lasts as long as the client. The controller's warnings are printed.
 */
Reply *client_call(struct client *client, Request__BodyCase kind, void *body, struct error *err);
Reply *client_call_with(struct client *client, enum patience patience, Request__BodyCase kind, void *body,
                        struct error *err);
/* With PATIENCE_NONE, for `limit_s` at most. */
Reply *client_try(struct client *client, uint32_t limit_s, Request__BodyCase kind, void *body, struct error *err);
/* With PATIENCE_ENDLESS; but after `limit_s`, unless that is 0, it hangs up and fails with ERR_TIME. */
Reply *client_wait(struct client *client, uint32_t limit_s, Request__BodyCase kind, void *body, struct error *err);
/* As client_call(), but each part goes to `sink` and is not kept. After a retry the first comes again. */
typedef int client_sink_fn(void *context, const Reply *part, bool is_first, struct error *err);
int client_call_in_parts(struct client *client, Request__BodyCase kind, void *body, client_sink_fn *sink, void *context,
                         struct error *err);
/* From now on, it does not say when the controller is away. */
void client_hush(struct client *client);
/* Frees the replies so far, for a command that asks for many. */
void client_forget_replies(struct client *client);

/* The same without blocking, for a command that runs the event loop itself. A later request replaces this one. */
typedef void client_fn(void *context, Reply *reply, const struct error *err);
void client_begin(struct client *client, enum patience patience, Request__BodyCase kind, void *body, client_fn *done,
                  void *context);

/* Prints the error's own lines and then, unless `ending` is NULL, that and Slurm's phrase. Returns EXIT_FAILURE. */
int client_report(const char *program, const struct error *err, const char *ending);
