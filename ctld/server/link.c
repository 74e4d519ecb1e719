/* link.c - the life of a connection. */
#include "ctld/server/link.h"

#include "common/base/loop.h"
#include "common/wire/greeting.h"
#include "common/wire/sockets.h"
#include "ctld/server/agents.h"
#include "ctld/server/call.h"
#include "ctld/server/complaints.h"
#include "ctld/server/patron.h"
#include "ctld/server/routes.h"
#include "ctld/server/sessions.h"
#include "ctld/server/steps.h"

enum { IDLE_TIMEOUT_MS = 120000, MAX_UNREAD_BYTES = 4 << 20, SLOWEST_BYTES_IN_A_MS = 1000 };

static void on_opened(void *self)
{
    struct link *link = self;
    event_del(link->deadline);
    link_set_timeouts(link);
}

/* A timeout on silence alone would let a caller go on for ever by sending a byte now and then. */
static int afford(void *self, size_t bytes, struct error *err)
{
    struct link *link = self;
    if (patron_borrow(link->patron, bytes, err) < 0)
        return -1;
    link->borrowed_bytes += bytes;
    timer_start(link->deadline, GREETING_TIMEOUT_MS + (int64_t)bytes / SLOWEST_BYTES_IN_A_MS);
    return 0;
}

static void on_too_slow(evutil_socket_t fd, short what, void *self)
{
    struct link *link = self;
    server_touch(link->server);
    link_close(link, "it was too slow in sending");
}

static void on_request(void *self, void *request, struct arena *memory)
{
    struct link *link = self;
    event_del(link->deadline);
    if (link->is_dismissed) /* a refusal could overtake that news, and the agent would take it as final */
        return;
    (routes_is_from_agent(request) ? server_touch_lightly : server_touch)(link->server);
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
        patron_take_turn(link->call, link->call->on_drained);
    }
}

static void on_closed(void *self, const struct error *why)
{
    struct link *link = self;
    server_touch_lightly(link->server);
    if (why->code == ERR_PROTOCOL || why->code == ERR_TOO_FAST)
        complaints_log(link->server->complaints, LEVEL_WARNING, "dropped uid %u at %s: %s", link->identity.uid,
                       link_origin(link), why->text);
    link_close(link, why->text);
}

void link_create(struct server *server, int fd, SSL *ssl, struct identity identity, struct patron *patron)
{
    static const struct channel_handler handler = { &request__descriptor, on_opened, on_request,
                                                    on_drained,           on_closed, afford };
    struct link *link = xcalloc(1, sizeof *link);
    link->server = server;
    link->id = ++server->last_link_id;
    link->identity = identity;
    link->patron = patron;
    link->deadline = timer_new(server->base, on_too_slow, link);
    timer_start(link->deadline, GREETING_TIMEOUT_MS);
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
    patron_return(link->patron, link->borrowed_bytes);
    patron_leave(link->patron);
    event_free(link->deadline);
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
