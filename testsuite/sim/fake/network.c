/* network.c - each end of a connection has a queue of what is on its way to it. */
#include "testsuite/sim/fake/network.h"

#include "common/wire/dial.h"
#include "common/wire/greeting.h"
#include "common/wire/sockets.h"
#include "ctld/server/link.h"
#include "ctld/server/listener.h"
#include "ctld/server/patron.h"
#include "testsuite/sim/fake/chance.h"
#include "testsuite/sim/fake/describe.h"

#include <sys/param.h>
#include <utlist.h>

enum { LONGEST_DELAY_MS = 4000, KEEPALIVE_MS = 20000, KNOCK_AGAIN_MS = 1000 };

struct parcel {
    enum { PARCEL_OPENING, PARCEL_MESSAGE, PARCEL_END } kind;
    int64_t sent_ms, due_ms;
    ProtobufCBinaryData bytes;
};

struct channel {
    struct event_base *base;
    struct host *far_host;
    struct channel *peer; /* NULL once nothing more gets through */
    const struct channel_handler *handler;
    void *context;
    struct parcel *inbox; /* the oldest first */
    size_t parcel_count;
    struct event *arrival, *silence, *drain;
    int64_t silent_ms;
    bool has_closed;
    struct channel *prev, *next;
};

struct dial {
    struct event_base *base;
    const struct channel_handler *handler;
    void *context;
    struct event *knock;
    int64_t since_ms;
    struct channel *channel;
};

struct listener {
    struct server *server;
};

uint32_t network_slowness;
static struct channel *channels, *calling;
static struct listener *listening;

static int64_t latency_ms(void)
{
    return network_slowness && one_in(network_slowness) ? some_ms(LONGEST_DELAY_MS) : roll(3);
}

static void post(struct channel *to, struct parcel parcel, int64_t delay_ms)
{
    parcel.sent_ms = now_ms;
    parcel.due_ms = now_ms + delay_ms;
    if (!to->parcel_count && !to->has_closed)
        timer_start(to->arrival, delay_ms);
    ARRAY_PUSH(to->inbox, to->parcel_count, parcel);
}

/* Nothing more gets to this end, and what was sent last may not have left its sender. */
static void sever(struct channel *channel, bool is_abrupt, int64_t notice_ms)
{
    bool is_stuck = channel->far_host->is_off && channel->far_host->cut_until_ms > now_ms;
    for (; channel->parcel_count; channel->parcel_count--) {
        struct parcel *last = &channel->inbox[channel->parcel_count - 1];
        if (last->kind != PARCEL_MESSAGE || (!is_stuck && (is_abrupt ? one_in(2) : last->sent_ms < now_ms)))
            break;
        tally("messages lost");
        bytes_clear(&last->bytes);
    }
    channel->peer = NULL;
    post(channel, (struct parcel){ PARCEL_END }, notice_ms);
}

static void close_channel(struct channel *channel, const char *why)
{
    struct error err;
    error_set(&err, ERR_UNREACHABLE, "%s", why);
    channel->has_closed = true;
    event_del(channel->arrival);
    event_del(channel->silence);
    event_del(channel->drain);
    channel->handler->closed(channel->context, &err);
}

static int64_t first_due_ms(const struct channel *channel)
{
    return MAX(channel->inbox->due_ms, MAX(channel->base->host->cut_until_ms, channel->far_host->cut_until_ms));
}

static void on_arrival(evutil_socket_t fd, short what, void *self)
{
    struct channel *channel = self;
    if (first_due_ms(channel) > now_ms) {
        timer_start(channel->arrival, first_due_ms(channel) - now_ms);
        return;
    }
    struct parcel parcel = *channel->inbox;
    AUTO_ARENA struct arena memory = { 0 };
    void *message =
        parcel.kind == PARCEL_MESSAGE ? message_unpack(channel->handler->receives, parcel.bytes, &memory) : NULL;
    bytes_clear(&parcel.bytes);
    memmove(channel->inbox, channel->inbox + 1, --channel->parcel_count * sizeof parcel);
    if (channel->parcel_count)
        timer_start(channel->arrival, channel->inbox->due_ms - now_ms);
    channel_set_timeouts(channel, channel->silent_ms, 0);
    if (parcel.kind == PARCEL_OPENING) {
        channel->handler->opened(channel->context);
    } else if (parcel.kind == PARCEL_END) {
        close_channel(channel, "the connection was closed");
    } else if (message) {
        describe_arrival(message, channel->far_host);
        channel->handler->received(channel->context, message, &memory);
    } else {
        violated("protocol: %s cannot decode a message", channel->base->name);
    }
}

/* A process that wakes from a stall reads what has come before it counts the silence. */
static void on_silence(evutil_socket_t fd, short what, void *self)
{
    struct channel *channel = self;
    if (!channel->parcel_count || first_due_ms(channel) > now_ms)
        close_channel(channel, "the other end has fallen silent");
}

static void on_drain(evutil_socket_t fd, short what, void *self)
{
    struct channel *channel = self;
    channel->handler->drained(channel->context);
}

static struct channel *open_end(struct event_base *base, struct host *far_host, const struct channel_handler *handler,
                                void *context)
{
    struct channel *channel = xcalloc(1, sizeof *channel);
    *channel = (struct channel){ base, far_host, NULL, handler, context };
    channel->arrival = timer_new(base, on_arrival, channel);
    channel->silence = timer_new(base, on_silence, channel);
    channel->drain = timer_new(base, on_drain, channel);
    DL_APPEND(channels, channel);
    post(channel, (struct parcel){ PARCEL_OPENING }, latency_ms());
    return channel;
}

static void break_connection(struct channel *channel, int64_t notice_ms)
{
    trace("the connection between %s and %s breaks", channel->base->name, channel->peer->base->name);
    sever(channel->peer, true, some_ms(notice_ms));
    sever(channel, true, some_ms(notice_ms));
}

void network_break_all(void)
{
    for (struct channel *each = channels; each; each = each->next)
        if (each->peer)
            break_connection(each, KNOCK_AGAIN_MS);
}

void network_break_one(void)
{
    struct channel *chosen = NULL;
    uint32_t count = 0;
    /* One with something under way is the more telling. */
    for (struct channel *each = channels; each; each = each->next) {
        uint32_t weight = !each->peer ? 0 : each->parcel_count ? 10 : 1;
        if (weight && roll(count += weight) < weight)
            chosen = each;
    }
    if (chosen)
        break_connection(chosen, LONGEST_DELAY_MS);
}

/* ---- channel.h */

struct channel *channel_create(struct event_base *base, int fd, SSL *ssl, const struct channel_handler *handler,
                               void *context)
{
    calling->peer = open_end(base, calling->base->host, handler, context);
    calling->peer->peer = calling;
    return calling->peer;
}

void channel_destroy(struct channel *channel)
{
    if (!channel)
        return;
    if (channel->peer)
        sever(channel->peer, channel->base->is_dead,
              channel->base->host->is_off ? some_ms(KEEPALIVE_MS) : latency_ms());
    for (size_t i = 0; i < channel->parcel_count; i++)
        bytes_clear(&channel->inbox[i].bytes);
    free(channel->inbox);
    event_free(channel->arrival);
    event_free(channel->silence);
    event_free(channel->drain);
    DL_DELETE(channels, channel);
    free(channel);
}

void channel_send_packed(struct channel *channel, ProtobufCBinaryData message)
{
    if (channel->base->is_dead)
        return;
    digest_add(message.data, message.len);
    if (channel->peer)
        post(channel->peer, (struct parcel){ PARCEL_MESSAGE, .bytes = bytes_copy(message) }, latency_ms());
    if (channel->handler->drained && !channel->has_closed)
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
    if ((channel->silent_ms = silent_ms) && !channel->has_closed)
        timer_start(channel->silence, silent_ms);
    else
        event_del(channel->silence);
}

/* ---- dial.h */

static void on_knock(evutil_socket_t fd, short what, void *self)
{
    struct dial *dial = self;
    struct event_base *own = dial->base, *far = listening ? listening->server->base : NULL;
    bool is_unanswered = own->host->cut_until_ms > now_ms || (far && far->stalled_until_ms > now_ms);
    struct error err;
    if (is_unanswered && now_ms < dial->since_ms + GREETING_TIMEOUT_MS) {
        timer_start(dial->knock, KNOCK_AGAIN_MS);
    } else if (is_unanswered || !far) {
        error_set(&err, ERR_UNREACHABLE, is_unanswered ? "it does not answer" : "the connection was refused");
        dial->handler->closed(dial->context, &err);
    } else {
        struct patron *patron = patron_admit(listening->server, own->uid, &err);
        if (!patron)
            violated("progress: %s is turned away: %s", own->name, err.text);
        calling = dial->channel = open_end(own, far->host, dial->handler, dial->context);
        link_create(listening->server, -1, NULL, (struct identity){ own->uid, own->gid }, patron);
        calling = NULL;
    }
}

struct dial *dial_controller(struct event_base *base, const struct config *config,
                             const struct channel_handler *handler, void *context)
{
    struct dial *dial = xcalloc(1, sizeof *dial);
    *dial = (struct dial){ base, handler, context, timer_new(base, on_knock, dial), now_ms };
    timer_start(dial->knock, latency_ms());
    return dial;
}

struct channel *dial_channel(const struct dial *dial)
{
    return dial->channel;
}

void dial_destroy(struct dial *dial)
{
    if (!dial)
        return;
    channel_destroy(dial->channel);
    event_free(dial->knock);
    free(dial);
}

char *dial_controller_name(const struct config *config)
{
    return xstrdup("the head node");
}

/* ---- listener.h */

struct listener *listener_create(struct server *server, struct error *err)
{
    return listening = xmemdup(&(struct listener){ server }, sizeof *listening);
}

void listener_destroy(struct listener *listener)
{
    listening = NULL;
    free(listener);
}

WRAPPED(socket_peer_address);
char *fake_socket_peer_address(int fd)
{
    return xstrdup(calling->base->host->address);
}
