/* link.c - the life of a connection. */
#include "ctld/server/link.h"

#include "common/base/loop.h"
#include "common/wire/sockets.h"
#include "ctld/server/agents.h"
#include "ctld/server/call.h"
#include "ctld/server/routes.h"
#include "ctld/server/sessions.h"
#include "ctld/server/steps.h"

enum { IDLE_TIMEOUT_MS = 120000, MAX_UNREAD_BYTES = 4 << 20 };

static void on_opened(void *link)
{
    link_set_timeouts(link);
}

static void on_request(void *self, void *request, struct arena *memory)
{
    struct link *link = self;
    if (link->is_dismissed) /* a refusal could overtake that news, and the agent would take it as final */
        return;
    server_touch(link->server);
    if (link->node)
        agents_heard(link);
    if (link->call || (!link->node && channel_unsent_bytes(link->channel) > MAX_UNREAD_BYTES))
        link_close(link, "it sent a request without waiting for the last answer");
    else
        routes_dispatch(call_create(link, request, memory));
}

static void on_drained(void *self)
{
    struct link *link = self;
    if (link->call && link->call->on_drained) {
        server_touch(link->server);
        link->call->on_drained(link->call);
    }
}

static void on_closed(void *self, const struct error *why)
{
    struct link *link = self;
    server_touch(link->server);
    link_close(link, why->text);
}

void link_create(struct server *server, int fd, SSL *ssl, struct identity identity)
{
    static const struct channel_handler handler = { &request__descriptor, on_opened, on_request, on_drained,
                                                    on_closed };
    struct link *link = xcalloc(1, sizeof *link);
    link->server = server;
    link->id = ++server->last_link_id;
    link->identity = identity;
    link->address = socket_peer_address(fd);
    link->channel = channel_create(server->base, fd, ssl, &handler, link);
    HASH_ADD(hh, server->links, id, sizeof link->id, link);
}

struct link *link_find(const struct server *server, uint64_t id)
{
    struct link *link;
    HASH_FIND(hh, server->links, &id, sizeof id, link);
    return link;
}

void link_close(struct link *link, const char *why)
{
    if (link->job)
        sessions_lost(link);
    steps_lost(link);
    if (link->node)
        agents_lost(link, why);
    link_destroy(link);
}

void link_destroy(struct link *link)
{
    struct server *server = link->server;
    if (link->call)
        call_abandon(link->call);
    if (link->job)
        HASH_DELETE(by_job, server->sessions, link);
    if (link->node)
        HASH_DELETE(by_node, server->agents, link);
    HASH_DEL(server->links, link);
    channel_destroy(link->channel);
    event_drop(&link->next_check);
    free(link->runs);
    free(link->address);
    free(link->node);
    free(link);
}

void link_set_timeouts(struct link *link)
{
    bool is_waiting = link->job || (link->call && link->call->watch);
    if (link->node)
        channel_set_timeouts(link->channel, agents_silence_ms(link->server), 0);
    else
        channel_set_timeouts(link->channel, is_waiting ? 0 : IDLE_TIMEOUT_MS, IDLE_TIMEOUT_MS);
}

bool link_is_admin(const struct link *link)
{
    return link->identity.uid == 0 || link->identity.uid == link->server->config->controller_uid;
}

const char *link_origin(const struct link *link)
{
    return link->address ? link->address : "this host";
}
