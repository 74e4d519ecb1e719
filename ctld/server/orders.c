/* orders.c - launches, stops and signals for agents; wake-ups for commands; mail; lines for the log. */
#include "ctld/server/orders.h"

#include "ctld/model/node.h"
#include "ctld/server/agents.h"
#include "ctld/server/journal.h"
#include "ctld/server/variables.h"
#include "ctld/server/watch.h"

#include <signal.h>

static ProtobufCBinaryData pack_order(Order__BodyCase kind, void *body)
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
    journal_send(link->server->journal, link->id, pack_order(kind, body));
}

static void send_launch(struct link *link, Launch launch, const struct share *share, const struct step *step,
                        const struct strings *shared)
{
    AUTO_STRINGS struct strings variables = { 0 };
    for (size_t i = 0; i < shared->count; i++)
        strings_add(&variables, shared->items[i]);
    AUTO_ARENA struct arena arena = { 0 };
    variables_of_node(&variables, share, step, &launch);
    variables_of_tasks(&launch, share, step, &arena);
    launch.variables = variables.items;
    launch.n_variables = variables.count;
    journal_send_launch(link->server->journal, link->id, pack_order(ORDER__BODY_LAUNCH, &launch),
                        launch.run->step == STEP_BATCH ? job_seniority(share->job) : 0);
}

static void launch_step(struct server *server, struct effect *effect)
{
    struct job *job = job_find(server->cluster, effect->run.job);
    bool is_current = job && job->allocation && job->attempt == effect->run.attempt;
    struct step *step = is_current ? step_find(job->allocation, effect->run.step) : NULL;
    if (!step)
        return;
    AUTO_STRINGS struct strings variables = { 0 };
    variables_of_step(&variables, server->cluster, job, step);
    AUTO_ARENA struct arena arena = { 0 };
    Launch launch = LAUNCH__INIT;
    launch.element = array_describe_element(job, &arena);
    launch.run = &effect->run;
    launch.uid = job->uid;
    launch.gid = job->gid;
    launch.job_name = job->name;
    launch.kill_wait_ms = server->config->kill_wait_s * 1000;
    if (step->id == STEP_BATCH)
        SET(&launch, setup, job->setup);
    else
        SET(&launch, key, ((ProtobufCBinaryData){ sizeof step->key, step->key }));

    SET_UNLESS_0(&launch, minutes, step->minutes);
    SET_UNLESS_0(&launch, first_node, launch.node_index = step->seat.first_node);
    launch.tasks = step_ranks(job->allocation, step, &arena);
    for (size_t i = 0; i < job->allocation->share_count; i++) {
        const struct share *share = &job->allocation->shares[i];
        bool is_meant = step->runs[i].is_live && (!effect->node || effect->node == share->node);
        struct link *link = is_meant ? agents_find(server, share->node->name) : NULL;
        launch.n_tasks = step->runs[i].tasks;
        if (link)
            send_launch(link, launch, share, step, &variables);
        launch.tasks += step->runs[i].tasks;
        launch.node_index += step->runs[i].tasks > 0;
    }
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
        [EFFECT_LAUNCH] = launch_step, [EFFECT_STOP] = stop_run,  [EFFECT_SIGNAL] = signal_run,
        [EFFECT_SUSPEND] = signal_run, [EFFECT_MAIL] = send_mail, [EFFECT_WAKE] = wake_commands,
        [EFFECT_LOG] = write_log,
    };
    struct changes *changes = &server->cluster->changes;
    for (size_t i = 0; i < changes->effect_count; i++)
        carry_out[changes->effects[i].kind](server, &changes->effects[i]);
    cluster_clear_effects(server->cluster);
}
