/* peers.c - stands in for the listener and the channels. Messages are packed and unpacked, as on the wire. */
#include "testsuite/fuzz/requests/peers.h"

#include "common/base/loop.h"
#include "common/wire/tls.h"
#include "ctld/server/link.h"
#include "ctld/server/listener.h"
#include "ctld/server/patron.h"
#include "testsuite/fuzz/doubles/doubles.h"
#include "testsuite/fuzz/fields.h"
#include "testsuite/fuzz/fuzz.h"

#include <utlist.h>

enum { MOST_RUNS = 32 };

static struct peer {
    const char *name;
    uint32_t uid;
    RunName runs[MOST_RUNS];
    size_t run_count;
    struct channel *channels;
} peers[] = { { "ann", 1000 }, { "bob", 1001 }, { "root" }, { "n1" }, { "n2" }, { "g1" }, { "c1" }, { "d1" } };

struct channel {
    struct peer *peer;
    const struct channel_handler *handler;
    struct link *link;
    struct event *drain;
    struct channel *prev, *next;
};

struct peer *peer_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(peers); i++)
        if (strcmp(peers[i].name, name) == 0 || (peers[i].run_count && strcmp(name, "any") == 0))
            return &peers[i];
    return NULL;
}

void peers_forget_runs(void)
{
    for (size_t i = 0; i < COUNT_OF(peers); i++)
        peers[i].run_count = 0;
}

static const struct channel *channel_for_request(struct peer *peer, struct server *server)
{
    const struct channel *last = peer->channels ? peer->channels->prev : NULL;
    if (last && (!last->link->call || last->link->node))
        return last;
    struct patron *patron = patron_admit(server, peer->uid, &(struct error){ 0 });
    if (!patron)
        return NULL;
    link_create(server, (int)(peer - peers), NULL, (struct identity){ peer->uid, peer->uid }, patron);
    last = link_find(server, server->last_link_id)->channel;
    last->handler->opened(last->link);
    return last;
}

void peer_send(struct peer *peer, struct server *server, const Request *request)
{
    AUTO_ARENA struct arena memory = { 0 };
    const struct channel *channel = channel_for_request(peer, server);
    size_t bytes = protobuf_c_message_get_packed_size(&request->base);
    if (channel && channel->handler->afford(channel->link, bytes, &(struct error){ 0 }) == 0)
        channel->handler->received(channel->link, message_copy(request, &memory), &memory);
}

void peer_hang_up(struct peer *peer)
{
    if (peer->channels)
        peer->channels->handler->closed(peer->channels->link, &(struct error){ ERR_UNREACHABLE, "it has hung up" });
}

void peer_prefill(const struct peer *peer, Request *request, struct arena *arena)
{
    if (request->body_case == REQUEST__BODY_RUN_ENDED && peer->run_count)
        *request->run_ended->run = peer->runs[0];
    if (request->body_case != REQUEST__BODY_ENLIST)
        return;
    Enlist *enlist = request->enlist;
    fields_set(&enlist->base,
               "report.boot_id=b report.spool_id=s report.hardware.cpus=8 report.hardware.memory_mib=8000 "
               "report.hardware.sockets=2 report.hardware.cores_per_socket=2 report.hardware.threads_per_core=2",
               arena);
    enlist->node = (char *)peer->name;
    enlist->runs = arena_alloc(arena, peer->run_count, sizeof *enlist->runs);
    for (; enlist->n_runs < peer->run_count; enlist->n_runs++)
        enlist->runs[enlist->n_runs] = message_copy(&peer->runs[enlist->n_runs], arena);
}

static void obey(struct peer *peer, const Order *order)
{
    bool is_launch = order->body_case == ORDER__BODY_LAUNCH;
    if (!is_launch && order->body_case != ORDER__BODY_FORGET)
        return;
    const RunName *run = is_launch ? order->launch->run : order->forget;
    size_t kept = 0;
    for (size_t i = 0; i < peer->run_count; i++)
        if (!run_name_equal(&peer->runs[i], run))
            peer->runs[kept++] = peer->runs[i];
    peer->run_count = kept;
    if (is_launch && kept < MOST_RUNS)
        peer->runs[peer->run_count++] = *run;
}

static void on_drained(evutil_socket_t fd, short what, void *self)
{
    const struct channel *channel = self;
    channel->handler->drained(channel->link);
}

/* The descriptor is the peer's number. */
struct channel *channel_create(struct event_base *base, int fd, SSL *ssl, const struct channel_handler *handler,
                               void *context)
{
    struct channel *channel = xmemdup(&(struct channel){ &peers[fd], handler, context }, sizeof *channel);
    channel->drain = timer_new(base, on_drained, channel);
    DL_APPEND(channel->peer->channels, channel);
    return channel;
}

void channel_destroy(struct channel *channel)
{
    DL_DELETE(channel->peer->channels, channel);
    event_free(channel->drain);
    free(channel);
}

void channel_send_packed(struct channel *channel, ProtobufCBinaryData message)
{
    AUTO_ARENA struct arena arena = { 0 };
    const Reply *reply = message_unpack(&reply__descriptor, message, &arena);
    REQUIRE(reply && message.len <= WIRE_MAX_FRAME_BYTES, "%s cannot read %zu bytes", channel->peer->name, message.len);
    REQUIRE(!reply->failure || (reply->failure->code && *reply->failure->text), "a refusal does not say why");
    if (reply->failure) /* for whoever runs one input to see what it does */
        log_debug("%s is refused: %s", channel->peer->name, reply->failure->text);
    if (reply->order)
        obey(channel->peer, reply->order);
    timer_start(channel->drain, 0);
}

void channel_send(struct channel *channel, const void *message)
{
    AUTO_BYTES ProtobufCBinaryData packed = message_pack(message);
    channel_send_packed(channel, packed);
}

size_t channel_unsent_bytes(const struct channel *channel)
{
    return 0;
}

void channel_set_timeouts(struct channel *channel, int64_t silent_ms, int64_t stuck_ms)
{
}

char *fake_address(int fd) WRAPS(socket_peer_address);

char *fake_address(int fd)
{
    return fd % 2 ? xstrdup("127.0.0.1") : NULL;
}

struct listener *listener_create(struct server *server, struct error *err)
{
    return xcalloc(1, 1);
}

void listener_destroy(struct listener *listener)
{
    free(listener);
}

void tls_prepare(void)
{
}

/* So the database's epoch is 0, as is that of a run that names none. */
void random_fill(void *bytes, size_t length)
{
    memset(bytes, 0, length);
}
