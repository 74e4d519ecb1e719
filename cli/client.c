/* client.c - retries under one token, so that a restart or a stall of the controller costs only time. */
#include "cli/client.h"

#include "common/base/loop.h"
#include "common/base/options.h"
#include "common/base/units.h"
#include "common/config/locate.h"
#include "common/wire/dial.h"
#include "common/wire/greeting.h"
#include "common/wire/tls.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    USUAL_PATIENCE_S = 60,
    MAX_PATIENCE_S = 600, /* within the life of the controller's receipts */
    FIRST_RETRY_MS = 20,
    LONGEST_RETRY_MS = 1000,
    MENTION_AFTER_MS = 2000,
};

struct client {
    const char *program;
    struct config *config;
    char *controller;
    uint32_t patience_s;
    struct event_base *base;
    struct event *retry, *mention, *deadline;
    struct dial *dial;
    bool is_open, is_hushed;
    struct arena memory;

    /* The request under way, if `done` is set. */
    client_fn *done;
    void *context;
    enum patience patience;
    ProtobufCBinaryData request;
    bool changes, was_sent, was_sent_before; /* with an outcome that is not known */
    client_sink_fn *sink;
    void *sink_context;
    size_t part_count;
    int64_t retry_ms;
    struct error last_failure;
    JobRow **jobs; /* these gather the parts of a listing */
    NodeRow **nodes;
    RuleRow **rules;
    size_t rule_count;
    WaitingRow **waiting;
    ZoneRow **zones;
    size_t job_count, node_count, waiting_count, zone_count;
};

static void conclude(struct client *client, Reply *reply, const struct error *err)
{
    event_del(client->retry);
    event_del(client->mention);
    event_del(client->deadline);
    client_fn *done = client->done;
    client->done = NULL;
    done(client->context, reply, err);
}

static void hang_up(struct client *client)
{
    dial_destroy(TAKE(client->dial));
    client->is_open = false;
}

static void give_up(struct client *client)
{
    struct error err = client->last_failure;
    hang_up(client);
    error_prefix(&err,
                 err.code == ERR_TOO_FAST || err.code == ERR_TOO_MANY ? "refused by the controller at %s"
                                                                      : "cannot reach the controller at %s",
                 client->controller);
    if (client->changes && client->was_sent)
        error_set(&err, err.code,
                  "%s\nthe request may have been carried out; look with squeue or sinfo before repeating it", err.text);
    else if (client->changes)
        error_set(&err, err.code, "%s\nthe request was not sent, so nothing was changed", err.text);
    conclude(client, NULL, &err);
}

static void send_request(struct client *client)
{
    client->job_count = client->node_count = client->waiting_count = 0;
    client->rule_count = client->zone_count = client->part_count = 0;
    client->was_sent_before = client->was_sent;
    client->was_sent = true;
    if (client->last_failure.code != ERR_TOO_FAST)
        error_set(&client->last_failure, ERR_UNREACHABLE, "it does not answer");
    if (client->patience == PATIENCE_ENDLESS)
        event_del(client->mention);
    channel_send_packed(dial_channel(client->dial), client->request);
}

static void on_opened(void *self)
{
    struct client *client = self;
    client->is_open = true;
    client->retry_ms = FIRST_RETRY_MS;
    if (client->done)
        send_request(client);
}

static void try_later(struct client *client)
{
    timer_start(client->retry, clock_jitter(client->retry_ms));
    client->retry_ms = MIN(client->retry_ms * 2, LONGEST_RETRY_MS);
}

static void on_closed(void *self, const struct error *why)
{
    struct client *client = self;
    bool was_open = client->is_open;
    client->last_failure = *why;
    hang_up(client);
    if (!client->done)
        return;
    /* Someone who has waited for days should not lose their place because munged comes up after the controller. */
    bool may_pass = why->code == ERR_UNREACHABLE || (client->patience == PATIENCE_ENDLESS && !was_open);
    if (!may_pass || client->patience == PATIENCE_NONE) {
        give_up(client);
        return;
    }
    if (was_open && client->patience == PATIENCE_ENDLESS)
        timer_start(client->mention, MENTION_AFTER_MS);
    try_later(client);
}

static void print_remarks(const struct client *client, const Reply *reply)
{
    for (size_t i = 0; i < reply->n_notices; i++)
        report_lines(client->program, reply->failure || reply->n_job_failures ? "error" : NULL, reply->notices[i]);
    for (size_t i = 0; i < reply->n_warnings; i++)
        report_lines(client->program, "warning", reply->warnings[i]);
}

static void gather(struct client *client, Reply *reply, struct arena *memory)
{
    arena_adopt(&client->memory, memory);
    for (size_t i = 0; i < reply->n_jobs; i++)
        ARRAY_PUSH(client->jobs, client->job_count, reply->jobs[i]);
    for (size_t i = 0; i < reply->n_nodes; i++)
        ARRAY_PUSH(client->nodes, client->node_count, reply->nodes[i]);
    for (size_t i = 0; i < reply->n_rules; i++)
        ARRAY_PUSH(client->rules, client->rule_count, reply->rules[i]);
    for (size_t i = 0; i < reply->n_waiting; i++)
        ARRAY_PUSH(client->waiting, client->waiting_count, reply->waiting[i]);
    for (size_t i = 0; i < reply->n_zones; i++)
        ARRAY_PUSH(client->zones, client->zone_count, reply->zones[i]);
    if (reply->more)
        return;
    reply->n_jobs = client->job_count;
    reply->n_nodes = client->node_count;
    reply->jobs = arena_memdup(&client->memory, client->jobs, reply->n_jobs * sizeof(JobRow *));
    reply->nodes = arena_memdup(&client->memory, client->nodes, reply->n_nodes * sizeof(NodeRow *));
    reply->n_rules = client->rule_count;
    reply->rules = arena_memdup(&client->memory, client->rules, reply->n_rules * sizeof(RuleRow *));
    reply->n_waiting = client->waiting_count;
    reply->waiting = arena_memdup(&client->memory, client->waiting, reply->n_waiting * sizeof(WaitingRow *));
    reply->n_zones = client->zone_count;
    reply->zones = arena_memdup(&client->memory, client->zones, reply->n_zones * sizeof(ZoneRow *));
}

static void on_reply(void *self, void *message, struct arena *memory)
{
    struct client *client = self;
    Reply *reply = message;
    struct error err = { 0 };
    if (!client->done)
        return;
    if (reply->failure && reply->failure->code == ERR_TOO_FAST && client->patience != PATIENCE_NONE) {
        failure_to_error(reply->failure, &client->last_failure);
        client->was_sent = client->was_sent_before;
        try_later(client);
        return;
    }
    if (reply->more && client->patience == PATIENCE_USUAL)
        timer_start(client->deadline, client->patience_s * INT64_C(1000));
    event_del(client->mention);
    if (!reply->has_data || !reply->more) /* each piece of a file repeats the warnings of the last */
        print_remarks(client, reply);
    if (!client->sink) {
        gather(client, reply, memory);
    } else if (client->sink(client->sink_context, reply, !client->part_count++, &err) < 0) {
        hang_up(client);
        conclude(client, NULL, &err);
        return;
    }
    if (reply->more)
        return;
    if (client->sink)
        arena_adopt(&client->memory, memory); /* the caller gets the last part as its reply */
    if (reply->failure)
        failure_to_error(reply->failure, &err);
    conclude(client, reply->failure ? NULL : reply, &err);
}

static void on_retry(evutil_socket_t fd, short what, void *self)
{
    static const struct channel_handler handler = { &reply__descriptor, on_opened, on_reply, NULL, on_closed };
    struct client *client = self;
    if (client->is_open)
        send_request(client);
    else
        client->dial = dial_controller(client->base, client->config, &handler, client);
}

static void on_mention(evutil_socket_t fd, short what, void *self)
{
    struct client *client = self;
    if (!client->is_hushed)
        report(client->program, NULL, "waiting for the controller at %s (%s)", client->controller,
               client->last_failure.text);
}

static void on_deadline(evutil_socket_t fd, short what, void *self)
{
    struct client *client = self;
    struct error err;
    if (client->patience != PATIENCE_ENDLESS) {
        give_up(client);
        return;
    }
    hang_up(client);
    error_set(&err, ERR_TIME, "the time to wait is over");
    conclude(client, NULL, &err);
}

static bool changes_something(Request__BodyCase kind)
{
    return kind == REQUEST__BODY_SUBMIT || kind == REQUEST__BODY_CREATE_STEP || kind == REQUEST__BODY_CONTROL_JOBS ||
           kind == REQUEST__BODY_UPDATE_NODES || kind == REQUEST__BODY_UPDATE_PARTITION ||
           kind == REQUEST__BODY_RECONFIGURE || kind == REQUEST__BODY_CHANGE_RULES ||
           kind == REQUEST__BODY_CHANGE_RESERVATION || kind == REQUEST__BODY_CREATE_NODES ||
           kind == REQUEST__BODY_DELETE_NODES;
}

void client_begin(struct client *client, enum patience patience, Request__BodyCase kind, void *body, client_fn *done,
                  void *context)
{
    uint8_t token[WIRE_TOKEN_BYTES];
    Empty empty = EMPTY__INIT;
    Request request = REQUEST__INIT;
    random_fill(token, sizeof token);
    SET(&request, token, ((ProtobufCBinaryData){ sizeof token, token }));
    request.body_case = kind;
    request.ping = body ? body : &empty; /* a union of pointers */

    if (client->done)
        hang_up(client);
    event_del(client->retry);
    bytes_clear(&client->request);
    client->request = message_pack(&request);
    client->done = done;
    client->context = context;
    client->patience = patience;
    client->changes = changes_something(kind);
    client->was_sent = false;
    client->retry_ms = FIRST_RETRY_MS;
    error_set(&client->last_failure, ERR_UNREACHABLE, "it does not answer");
    if (patience != PATIENCE_NONE)
        timer_start(client->mention, MENTION_AFTER_MS);
    if (patience != PATIENCE_ENDLESS)
        timer_start(client->deadline,
                    patience == PATIENCE_NONE ? GREETING_TIMEOUT_MS : client->patience_s * INT64_C(1000));
    on_retry(-1, 0, client);
}

struct outcome {
    bool is_known;
    Reply *reply;
    struct error *err;
};

static void keep_outcome(void *context, Reply *reply, const struct error *err)
{
    struct outcome *outcome = context;
    outcome->is_known = true;
    outcome->reply = reply;
    *outcome->err = *err;
}

static Reply *call(struct client *client, enum patience patience, uint32_t limit_s, Request__BodyCase kind, void *body,
                   struct error *err)
{
    struct outcome outcome = { .err = err };
    client_begin(client, patience, kind, body, keep_outcome, &outcome);
    if (limit_s)
        timer_start(client->deadline, limit_s * INT64_C(1000));
    while (!outcome.is_known)
        event_base_loop(client->base, EVLOOP_ONCE);
    return outcome.reply;
}

Reply *client_call_with(struct client *client, enum patience patience, Request__BodyCase kind, void *body,
                        struct error *err)
{
    return call(client, patience, 0, kind, body, err);
}

Reply *client_try(struct client *client, uint32_t limit_s, Request__BodyCase kind, void *body, struct error *err)
{
    return call(client, PATIENCE_NONE, limit_s, kind, body, err);
}

Reply *client_wait(struct client *client, uint32_t limit_s, Request__BodyCase kind, void *body, struct error *err)
{
    return call(client, PATIENCE_ENDLESS, limit_s, kind, body, err);
}

int client_call_in_parts(struct client *client, Request__BodyCase kind, void *body, client_sink_fn *sink, void *context,
                         struct error *err)
{
    client->sink = sink;
    client->sink_context = context;
    bool has_succeeded = client_call(client, kind, body, err) != NULL;
    client->sink = NULL;
    return has_succeeded ? 0 : -1;
}

void client_hush(struct client *client)
{
    client->is_hushed = true;
}

Reply *client_call(struct client *client, Request__BodyCase kind, void *body, struct error *err)
{
    return client_call_with(client, PATIENCE_USUAL, kind, body, err);
}

void client_forget_replies(struct client *client)
{
    arena_clear(&client->memory);
}

/* poll(), since srun's standard input may be a regular file, which epoll refuses. */
static struct event_base *base_for_any_file(void)
{
    struct event_config *wishes = must(event_config_new());
    event_config_require_features(wishes, EV_FEATURE_FDS);
    event_config_set_flag(wishes, EVENT_BASE_FLAG_IGNORE_ENV);
    struct event_base *base = must(event_base_new_with_config(wishes));
    event_config_free(wishes);
    return base;
}

struct client *client_open(const char *program, const char *path, struct error *err)
{
    const char *patience = getenv("MUSTER_RETRY_SECONDS");
    AUTO_CLIENT struct client *client = xcalloc(1, sizeof *client);
    client->program = program;
    client->patience_s = USUAL_PATIENCE_S;
    client->base = base_for_any_file();
    client->retry = timer_new(client->base, on_retry, client);
    client->mention = timer_new(client->base, on_mention, client);
    client->deadline = timer_new(client->base, on_deadline, client);
    if (patience && parse_u32(patience, 1, MAX_PATIENCE_S, &client->patience_s, err) < 0) {
        error_prefix(err, "MUSTER_RETRY_SECONDS");
        return NULL;
    }
    if (!(client->config = config_locate(path, CONFIG_FOR_COMMAND, err)) || config_find_users(client->config, err) < 0)
        return NULL;
    client->controller = dial_controller_name(client->config);
    return TAKE(client);
}

void client_close(struct client **variable)
{
    AUTO_FREE struct client *client = TAKE(*variable);
    if (!client)
        return;
    hang_up(client);
    event_free(client->retry);
    event_free(client->mention);
    event_free(client->deadline);
    loop_destroy(client->base);
    config_destroy(client->config);
    arena_clear(&client->memory);
    bytes_clear(&client->request);
    free(client->controller);
    free(client->jobs);
    free(client->nodes);
    free(client->rules);
    free(client->waiting);
    free(client->zones);
}

const struct config *client_config(const struct client *client)
{
    return client->config;
}

struct event_base *client_base(const struct client *client)
{
    return client->base;
}

int client_report(const char *program, const struct error *err, const char *ending)
{
    report_lines(program, "error", err->text);
    if (ending)
        fprintf(stderr, "%s: %s\n", ending, error_phrase(err->code));
    return EXIT_FAILURE;
}
