/* orders.c - stops and signals for agents; wake-ups for commands; mail and scripts; lines for the log. */
#include "ctld/server/orders.h"

#include "ctld/model/node.h"
#include "ctld/server/agents.h"
#include "ctld/server/journal.h"
#include "ctld/server/launch.h"
#include "ctld/server/watch.h"

#include <signal.h>

ProtobufCBinaryData orders_pack(Order__BodyCase kind, void *body)
{
    Order order = ORDER__INIT;
    Reply reply = REPLY__INIT;
    order.body_case = kind;
    order.launch = body; /* a union of pointers */
    reply.order = &order;
    return message_pack(&reply);
}

void orders_send(struct link *link, Order__BodyCase kind, void *body)
{
    journal_send(link->server->journal, link->id, orders_pack(kind, body));
}

static void stop_run(struct server *server, struct effect *effect)
{
    struct link *link = agents_find(server, effect->node->name);
    Stop stop = STOP__INIT;
    stop.run = &effect->run;
    stop.cause = effect->cause;
    if (link)
        orders_send(link, ORDER__BODY_STOP, &stop);
}

static void signal_run(struct server *server, struct effect *effect)
{
    struct link *link = agents_find(server, effect->node->name);
    Deliver deliver = DELIVER__INIT;
    deliver.run = &effect->run;
    deliver.signal = effect->signal;
    deliver.whole_tree = effect->whole_tree || effect->kind == EFFECT_SUSPEND;
    if (effect->kind == EFFECT_SUSPEND)
        SET(&deliver, suspends, effect->signal == SIGSTOP);
    if (link)
        orders_send(link, ORDER__BODY_DELIVER, &deliver);
}

static void send_mail(struct server *server, struct effect *effect)
{
    journal_send_mail(server->journal, mail_compose(server->cluster, effect));
}

static void run_script(struct server *server, struct effect *effect)
{
    journal_send_errand(server->journal, errand_compose(server->cluster, job_find(server->cluster, effect->run.job)));
}

static void run_provider(struct server *server, struct effect *effect)
{
    journal_send_errand(server->journal, errand_for_nodes(server->cluster, effect));
}

/* A step that is granted here adds effects of its own, and so may move this one. */
static void wake_commands(struct server *server, struct effect *effect)
{
    watch_wake(server, effect->run.job, effect->run.step);
}

static void write_log(struct server *server, struct effect *effect)
{
    log_at(effect->level, "%s", effect->text);
}

void orders_issue(struct server *server)
{
    static void (*const carry_out[])(struct server *, struct effect *) = {
        [EFFECT_LAUNCH] = launch_step,      [EFFECT_STOP] = stop_run,
        [EFFECT_SIGNAL] = signal_run,       [EFFECT_SUSPEND] = signal_run,
        [EFFECT_MAIL] = send_mail,          [EFFECT_WAKE] = wake_commands,
        [EFFECT_LOG] = write_log,           [EFFECT_SCRIPT] = run_script,
        [EFFECT_RESUME] = run_provider,     [EFFECT_RESUME_FAIL] = run_provider,
        [EFFECT_POWER_DOWN] = run_provider,
    };
    struct changes *changes = &server->cluster->changes;
    for (size_t i = 0; i < changes->effect_count; i++)
        carry_out[changes->effects[i].kind](server, &changes->effects[i]);
    cluster_clear_effects(server->cluster);
}
