/* agents.c - registration, and what happens when two agents claim one name. */
#include "ctld/server/agents.h"

#include "common/base/loop.h"
#include "ctld/model/node.h"
#include "ctld/model/power.h"
#include "ctld/model/reconcile.h"
#include "ctld/model/roster.h"
#include "ctld/server/complaints.h"
#include "ctld/server/health.h"
#include "ctld/server/journal.h"
#include "ctld/server/orders.h"

#include <sys/param.h>

enum { PROBE_MS = 3000, GATHER_MS = 10, LONGEST_HEARTBEAT_MS = 10000 };

static uint32_t heartbeat_ms(const struct server *server)
{
    uint32_t within_timeout_ms = server->config->agent_timeout_s * 1000 / (WIRE_MISSED_HEARTBEATS + 1);
    return within_timeout_ms ? MIN(within_timeout_ms, LONGEST_HEARTBEAT_MS) : LONGEST_HEARTBEAT_MS;
}

int64_t agents_silence_ms(const struct server *server)
{
    return (int64_t)heartbeat_ms(server) * WIRE_MISSED_HEARTBEATS;
}

struct link *agents_find(const struct server *server, const char *node)
{
    struct link *link;
    HASH_FIND(by_node, server->agents, node, strlen(node), link);
    return link;
}

/* These say nothing about stored state, so they do not wait for a commit. */
static void send_signal_of_life(struct link *link, Order__BodyCase kind)
{
    Empty empty = EMPTY__INIT;
    Order order = ORDER__INIT;
    Reply reply = REPLY__INIT;
    order.body_case = kind;
    order.heartbeat = &empty;
    reply.order = &order;
    channel_send(link->channel, &reply);
}

static void send_enlisted(struct link *link)
{
    Enlisted enlisted = ENLISTED__INIT;
    enlisted.heartbeat_ms = heartbeat_ms(link->server);
    SET(&enlisted, log_level, link->server->config->agent_log_level);
    enlisted.tmp_folder = (char *)link->server->config->tmp_folder;
    orders_send(link, ORDER__BODY_ENLISTED, &enlisted);
    link_set_timeouts(link);
    health_schedule(link);
}

static void admit_agent(struct call *call, struct node *node)
{
    struct link *link = call->link;
    Enlist enlist = *call->request->enlist;
    Report report = *enlist.report;
    if (link->address)
        report.address = link->address;
    enlist.report = &report;

    link->node = xstrdup(node->name);
    link->heard_ms = call->server->cluster->now.service_ms;
    HASH_ADD_KEYPTR(by_node, call->server->agents, link->node, strlen(link->node), link);
    send_enlisted(link);
    reconcile_enlist(call->server->cluster, node, &enlist);
    call_end(call);
}

static void refuse_rival(struct link *holder, struct call *call)
{
    complaints_log(call->server->complaints, LEVEL_WARNING,
                   "refused a second agent for node %s, from %s: the one from %s is alive", holder->node,
                   link_origin(call->link), link_origin(holder));
    call_refuse(call, ERR_INVALID, "another agent, at %s, is alive under the name %s", link_origin(holder),
                holder->node);
}

/* The enlistment that is waiting to see whether this link is alive, or NULL. */
static struct call *take_rival(struct link *link)
{
    struct link *rival = link->rival ? link_find(link->server, link->rival) : NULL;
    link->rival = 0;
    return rival && rival->call && rival->call->timer ? rival->call : NULL;
}

static void on_probe_over(evutil_socket_t fd, short what, void *self)
{
    struct call *call = self;
    server_touch(call->server);
    event_drop(&call->timer);
    struct link *holder = agents_find(call->server, call->request->enlist->node);
    if (holder && holder->rival == call->link->id)
        link_close(holder, "it did not answer a probe, and another agent has come for the node");
    agents_enlist(call);
}

static bool needs_line(const struct call *call)
{
    const Enlist *enlist = call->request->enlist;
    return enlist->line && !agents_find(call->server, enlist->node) &&
           roster_lacks(call->server->cluster, enlist->node, enlist->line);
}

static int put_line(const struct call *call, struct error *err)
{
    const Enlist *enlist = call->request->enlist;
    if (reconcile_check_enlist(enlist, err) < 0 ||
        roster_check(call->server->cluster, enlist->node, enlist->line, 1, err) < 0)
        return -1;
    roster_put(call->server->cluster, enlist->node, enlist->line);
    return 0;
}

/* A refresh costs as much for many new nodes as for one, so all that have come by now join together. */
static void on_gathered(evutil_socket_t fd, short what, void *self)
{
    struct call *call = self;
    struct server *server = call->server;
    struct error err;
    server_touch(server);
    event_drop(&call->timer);
    bool is_first = needs_line(call);
    if (is_first && put_line(call, &err) < 0) {
        complaints_log(server->complaints, LEVEL_WARNING, "refused node %.255s, from %s: %s",
                       call->request->enlist->node, link_origin(call->link), err.text);
        call_fail(call, &err);
        return;
    }
    for (const struct link *link = server->links; is_first && link; link = link->hh.next) {
        const struct call *other = link->call;
        if (other && other->request->body_case == REQUEST__BODY_ENLIST && other->timer && needs_line(other) &&
            strcmp(other->request->enlist->node, call->request->enlist->node) != 0)
            put_line(other, &err);
    }
    server_touch(server);
    agents_enlist(call);
}

void agents_enlist(struct call *call)
{
    const Enlist *enlist = call->request->enlist;
    if (needs_line(call)) {
        call->timer = timer_new(call->server->base, on_gathered, call);
        timer_start(call->timer, GATHER_MS);
        return;
    }
    struct node *node = cluster_find_node(call->server->cluster, enlist->node);
    struct link *holder = agents_find(call->server, enlist->node);
    struct error err;
    if (!node) {
        call_refuse(call, ERR_NO_NODE,
                    "the controller's configuration has no node %.255s; add it and run `scontrol reconfigure`",
                    enlist->node);
    } else if (reconcile_check_enlist(enlist, &err) < 0) {
        call_fail(call, &err);
    } else if (!holder) {
        admit_agent(call, node);
    } else if (link_find(call->server, holder->rival)) {
        call_refuse(call, ERR_UNREACHABLE, "two other agents are contending for the name %s", node->name);
    } else {
        holder->rival = call->link->id;
        send_signal_of_life(holder, ORDER__BODY_PROBE);
        call->timer = timer_new(call->server->base, on_probe_over, call);
        timer_start(call->timer, PROBE_MS);
    }
}

void agents_heard(struct link *link)
{
    struct cluster *cluster = link->server->cluster;
    struct node *node = cluster->supplying.node_count ? cluster_find_node(cluster, link->node) : NULL;
    struct call *rival = take_rival(link);
    link->heard_ms = cluster->now.service_ms;
    if (node)
        power_note_word(cluster, node);
    if (rival)
        refuse_rival(link, rival);
}

void agents_lost(struct link *link, const char *why)
{
    struct cluster *cluster = link->server->cluster;
    struct node *node = cluster_find_node(cluster, link->node);
    struct call *rival = take_rival(link);
    if (!node || node->supply.record.power != POWER__POWERING_DOWN)
        log_warning("node %s is not responding: %s", link->node, why);
    /* If we were stalled ourselves, that is not the node's silence. */
    if (node)
        node_unlink(cluster, node, MIN(cluster->now.service_ms - link->heard_ms, agents_silence_ms(link->server)));
    if (rival)
        timer_start(rival->timer, 0);
}

void agents_run_ended(struct call *call)
{
    struct cluster *cluster = call->server->cluster;
    const RunEnded *end = call->request->run_ended;
    reconcile_run_ended(cluster, cluster_find_node(cluster, call->link->node), end);
    orders_send(call->link, ORDER__BODY_FORGET, end->run);
    call_end(call);
}

void agents_heartbeat(struct call *call)
{
    struct cluster *cluster = call->server->cluster;
    reconcile_heartbeat(cluster, cluster_find_node(cluster, call->link->node), call->request->heartbeat);
    send_signal_of_life(call->link, ORDER__BODY_HEARTBEAT);
    call_end(call);
}

void agents_reconfigured(struct server *server)
{
    for (struct link *link = server->agents, *next; link; link = next) {
        next = link->by_node.next;
        if (cluster_find_node(server->cluster, link->node))
            send_enlisted(link);
        else
            link_close(link, "it has left the configuration");
    }
}

void agents_dismiss_strangers(struct server *server)
{
    struct error err;
    for (struct link *link = server->agents, *next; link; link = next) {
        next = link->by_node.next;
        if (cluster_find_node(server->cluster, link->node))
            continue;
        error_set(&err, ERR_NO_NODE, "node %s has been deleted", link->node);
        Failure failure = failure_of_error(&err);
        Reply reply = REPLY__INIT;
        reply.failure = &failure;
        journal_send(server->journal, link->id, message_pack(&reply));
        HASH_DELETE(by_node, server->agents, link);
        event_drop(&link->next_check);
        xstrset(&link->node, NULL);
        link->is_dismissed = true;
    }
}
