/* uplink.c - registers, takes orders, and keeps the heartbeat. */
#include "noded/uplink.h"

#include "common/base/log.h"
#include "common/base/loop.h"
#include "common/wire/dial.h"
#include "noded/health.h"
#include "noded/runs.h"
#include "noded/shortage.h"
#include "noded/survey.h"

#include <stdlib.h>
#include <sys/param.h>

enum { FIRST_RETRY_MS = 20, LONGEST_RETRY_MS = 3000, ENLIST_TIMEOUT_MS = 60000 };

struct uplink {
    struct agent *agent;
    struct dial *dial;
    bool is_enlisted;
    int64_t retry_ms, heartbeat_ms;
    int64_t log_level; /* as the controller last gave it, or -1 */
    struct event *retry, *heartbeat;
    char *complaint; /* the last one logged, so that a long outage is one line */
};

static void send_request(struct uplink *uplink, Request__BodyCase kind, void *body)
{
    Request request = REQUEST__INIT;
    request.body_case = kind;
    request.enlist = body; /* a union of pointers */
    channel_send(dial_channel(uplink->dial), &request);
}

void uplink_report(struct agent *agent, RunEnded *end)
{
    if (agent->uplink && agent->uplink->is_enlisted)
        send_request(agent->uplink, REQUEST__BODY_RUN_ENDED, end);
}

static void send_heartbeat(struct uplink *uplink)
{
    Heartbeat heartbeat = HEARTBEAT__INIT;
    SET_UNLESS_0(&heartbeat, is_short, shortage_goes_on(uplink->agent->shortage));
    send_request(uplink, REQUEST__BODY_HEARTBEAT, &heartbeat);
}

void uplink_send_heartbeat(struct agent *agent)
{
    if (agent->uplink && agent->uplink->is_enlisted)
        send_heartbeat(agent->uplink);
}

static void on_heartbeat_due(evutil_socket_t fd, short what, void *self)
{
    struct uplink *uplink = self;
    send_heartbeat(uplink);
    if (uplink->is_enlisted)
        timer_start(uplink->heartbeat, uplink->heartbeat_ms);
}

static void on_opened(void *self)
{
    struct uplink *uplink = self;
    Enlist enlist = ENLIST__INIT;
    AUTO_FREE RunName **names = enlist.runs = runs_names(uplink->agent, &enlist.n_runs);
    enlist.node = (char *)uplink->agent->name;
    enlist.line = (char *)uplink->agent->line;
    enlist.report = uplink->agent->report;
    send_request(uplink, REQUEST__BODY_ENLIST, &enlist);
    channel_set_timeouts(dial_channel(uplink->dial), ENLIST_TIMEOUT_MS, 0);
}

static void hang_up(struct uplink *uplink)
{
    dial_destroy(TAKE(uplink->dial));
    event_del(uplink->heartbeat);
    uplink->is_enlisted = false;
}

static void on_closed(void *self, const struct error *why)
{
    struct uplink *uplink = self;
    AUTO_FREE char *controller = dial_controller_name(uplink->agent->config);
    if (!same_string(uplink->complaint, why->text))
        log_at(why->code == ERR_UNREACHABLE ? LEVEL_WARNING : LEVEL_ERROR,
               "%s the controller at %s, and keeps trying: %s", uplink->is_enlisted ? "lost" : "cannot register with",
               controller, why->text);
    xstrset(&uplink->complaint, why->text);
    hang_up(uplink);
    timer_start(uplink->retry, clock_jitter(uplink->retry_ms));
    uplink->retry_ms = MIN(uplink->retry_ms * 2, LONGEST_RETRY_MS);
}

/* Returns whether there is something new to report. The level of the agent's own file stands until the site's changes.
 */
static bool follow_configuration(struct uplink *uplink, const Enlisted *enlisted)
{
    struct agent *agent = uplink->agent;
    AUTO_ARENA struct arena arena = { 0 };
    struct devices devices;
    struct error err;
    if (uplink->log_level >= 0 && enlisted->has_log_level && enlisted->log_level != uplink->log_level)
        log_set_level(MIN(enlisted->log_level, LEVEL_DEBUG));
    uplink->log_level = enlisted->has_log_level ? (int64_t)enlisted->log_level : -1;
    log_debug("the controller has given its settings");
    bool is_read = devices_load(agent->config, agent->name, &devices, &arena, &err) == 0;
    if (!is_read)
        log_error("gres.conf is taken as it was: %s", err.text);
    return survey_update(agent->survey, is_read ? &devices : NULL,
                         enlisted->tmp_folder ? enlisted->tmp_folder : agent->config->tmp_folder);
}

static void on_enlisted(struct uplink *uplink, const Enlisted *enlisted)
{
    if (follow_configuration(uplink, enlisted)) {
        log_info("registers again, as it has something new to report");
        hang_up(uplink);
        timer_start(uplink->retry, 0);
        return;
    }
    uplink->heartbeat_ms = enlisted->heartbeat_ms;
    channel_set_timeouts(dial_channel(uplink->dial), uplink->heartbeat_ms * WIRE_MISSED_HEARTBEATS, 0);
    timer_start(uplink->heartbeat, clock_jitter(uplink->heartbeat_ms));
    if (uplink->is_enlisted)
        return;
    log_info("registered as node %s", uplink->agent->name);
    uplink->is_enlisted = true;
    uplink->retry_ms = FIRST_RETRY_MS;
    xstrset(&uplink->complaint, NULL);
    runs_report_ended(uplink->agent);
    send_heartbeat(uplink); /* a shortage may have ended meanwhile */
}

static void obey(struct uplink *uplink, const Order *order)
{
    switch (order->body_case) {
    case ORDER__BODY_ENLISTED:
        on_enlisted(uplink, order->enlisted);
        break;
    case ORDER__BODY_LAUNCH:
        runs_launch(uplink->agent, order->launch);
        break;
    case ORDER__BODY_STOP:
        runs_relay(uplink->agent, order->stop->run, order);
        break;
    case ORDER__BODY_DELIVER:
        runs_relay(uplink->agent, order->deliver->run, order);
        break;
    case ORDER__BODY_FORGET:
        runs_forget(uplink->agent, order->forget);
        break;
    case ORDER__BODY_HEALTH_CHECK:
        health_check(uplink->agent, order->health_check, NULL);
        break;
    case ORDER__BODY_PROBE:
        on_heartbeat_due(-1, 0, uplink);
        break;
    default:
        break;
    }
}

/* An agent that went on offering its line would undo `scontrol delete` within moments. */
static void on_disowned(struct uplink *uplink)
{
    struct agent *agent = uplink->agent;
    runs_kill_all(agent);
    if (!uplink->is_enlisted || !agent->line)
        return;
    log_warning("node %s was deleted; restart this agent to make it join again", agent->name);
    agent->line = NULL;
}

static void on_reply(void *self, void *message, struct arena *memory)
{
    struct uplink *uplink = self;
    const Reply *reply = message;
    struct error refusal;
    if (reply->order)
        obey(uplink, reply->order);
    if (!reply->failure)
        return;
    failure_to_error(reply->failure, &refusal);
    if (refusal.code == ERR_NO_NODE)
        on_disowned(uplink);
    /* Other refusals may pass, but this process will never be another user. */
    if (refusal.code != ERR_NOT_ADMIN) {
        on_closed(uplink, &refusal);
        return;
    }
    error_set(&uplink->agent->fatal, refusal.code, "the controller refused this agent: %s", refusal.text);
    event_base_loopbreak(uplink->agent->base);
}

static void on_retry_due(evutil_socket_t fd, short what, void *self)
{
    static const struct channel_handler handler = { &reply__descriptor, on_opened, on_reply, NULL, on_closed };
    struct uplink *uplink = self;
    uplink->dial = dial_controller(uplink->agent->base, uplink->agent->config, &handler, uplink);
}

struct uplink *uplink_create(struct agent *agent)
{
    struct uplink *uplink = xcalloc(1, sizeof *uplink);
    *uplink = (struct uplink){
        .agent = agent,
        .retry_ms = FIRST_RETRY_MS,
        .log_level = -1,
        .retry = timer_new(agent->base, on_retry_due, uplink),
        .heartbeat = timer_new(agent->base, on_heartbeat_due, uplink),
    };
    timer_start(uplink->retry, 0);
    return uplink;
}

void uplink_destroy(struct uplink *uplink)
{
    if (!uplink)
        return;
    dial_destroy(uplink->dial);
    event_free(uplink->retry);
    event_free(uplink->heartbeat);
    free(uplink->complaint);
    free(uplink);
}
