/* channel.c - frames on a bufferevent: four bytes of length, high byte first, and then the message. */
#include "common/wire/channel.h"

#include "common/base/clock.h"
#include "common/wire/greeting.h"
#include "common/wire/tls.h"
#include "common/wire/weigh.h"

#include <arpa/inet.h>
#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <openssl/err.h>
#include <stdlib.h>
#include <string.h>

struct channel {
    struct bufferevent *stream;
    const struct channel_handler *handler;
    void *context;
    bool is_open, is_delivering, is_destroyed;
    bool is_afforded; /* the frame that is arriving */
};

static void fail(struct channel *channel, const struct error *why)
{
    bufferevent_setcb(channel->stream, NULL, NULL, NULL, NULL);
    bufferevent_disable(channel->stream, EV_READ | EV_WRITE);
    channel->handler->closed(channel->context, why);
}

/* Returns 1 after a message, and 0 if no whole one is there. */
static int deliver_one(struct channel *channel, struct error *err)
{
    struct evbuffer *input = bufferevent_get_input(channel->stream);
    uint32_t header;
    if (evbuffer_copyout(input, &header, sizeof header) != sizeof header)
        return 0;
    size_t length = ntohl(header);
    if (length > WIRE_MAX_FRAME_BYTES)
        return error_set(err, ERR_PROTOCOL, "a message of %zu bytes is past the limit of %d", length,
                         WIRE_MAX_FRAME_BYTES);
    const struct channel_handler *handler = channel->handler;
    if (handler->afford && !channel->is_afforded && handler->afford(channel->context, length, err) < 0)
        return -1;
    if ((channel->is_afforded = evbuffer_get_length(input) < sizeof header + length))
        return 0;

    AUTO_ARENA struct arena memory = { 0 };
    uint8_t *frame = must(evbuffer_pullup(input, (ev_ssize_t)(sizeof header + length)));
    ProtobufCBinaryData bytes = { length, frame + sizeof header };
    int64_t weight = handler->afford ? weigh_message(handler->receives, bytes, err) : 0;
    if (weight < 0 || (handler->afford && handler->afford(channel->context, (size_t)weight, err) < 0))
        return -1;
    void *message = message_unpack(handler->receives, bytes, &memory);
    evbuffer_drain(input, sizeof header + length);
    if (!message)
        return error_set(err, ERR_PROTOCOL, "a message could not be decoded");
    channel->handler->received(channel->context, message, &memory);
    return 1;
}

static void on_readable(struct bufferevent *stream, void *self)
{
    struct channel *channel = self;
    struct error err;
    int rc = 1;
    channel->is_delivering = true;
    while (rc > 0 && channel->is_open && !channel->is_destroyed)
        rc = deliver_one(channel, &err);
    channel->is_delivering = false;
    if (channel->is_destroyed)
        free(channel);
    else if (rc < 0)
        fail(channel, &err);
}

static void on_drained(struct bufferevent *stream, void *self)
{
    struct channel *channel = self;
    if (channel->is_open && channel->handler->drained && !channel_unsent_bytes(channel))
        channel->handler->drained(channel->context);
}

/* An alert from the peer, or a certificate. A peer that merely dies also leaves errors, and is worth another try. */
static bool tls_was_refused(struct bufferevent *stream)
{
    bool was_refused = false;
    for (unsigned long code; (code = bufferevent_get_openssl_error(stream));) {
        int reason = ERR_GET_LIB(code) == ERR_LIB_SSL ? ERR_GET_REASON(code) : 0;
        was_refused |= reason == SSL_R_CERTIFICATE_VERIFY_FAILED ||
                       (reason > SSL_AD_REASON_OFFSET && reason <= SSL_AD_REASON_OFFSET + UINT8_MAX);
    }
    ERR_clear_error();
    return was_refused;
}

static void on_event(struct bufferevent *stream, short what, void *self)
{
    struct channel *channel = self;
    SSL *ssl = bufferevent_openssl_get_ssl(stream);
    bool connected = what & BEV_EVENT_CONNECTED;
    if (connected && (!ssl || tls_used_key(ssl))) {
        channel->is_open = true;
        channel_set_timeouts(channel, 0, 0);
        if (channel->handler->opened)
            channel->handler->opened(channel->context);
        return;
    }
    struct error why;
    if (connected || (ssl && tls_was_refused(stream) && !channel->is_open))
        error_set(&why, ERR_AUTHENTICATION, "the other end does not have this connection's key");
    else if (what & BEV_EVENT_TIMEOUT)
        error_set(&why, ERR_UNREACHABLE, "the other end has fallen silent");
    else
        error_set(&why, ERR_UNREACHABLE, "the connection was closed");
    fail(channel, &why);
}

struct channel *channel_create(struct event_base *base, int fd, SSL *ssl, const struct channel_handler *handler,
                               void *context)
{
    /* Deferred callbacks never run inside a call of ours, so a send cannot re-enter its caller. */
    const int options = BEV_OPT_CLOSE_ON_FREE | BEV_OPT_DEFER_CALLBACKS;
    struct channel *channel = xcalloc(1, sizeof *channel);
    channel->handler = handler;
    channel->context = context;
    if (ssl) {
        enum bufferevent_ssl_state state = SSL_is_server(ssl) ? BUFFEREVENT_SSL_ACCEPTING : BUFFEREVENT_SSL_CONNECTING;
        channel->stream = must(bufferevent_openssl_socket_new(base, fd, ssl, state, options));
    } else {
        channel->stream = must(bufferevent_socket_new(base, fd, options));
    }
    bufferevent_setcb(channel->stream, on_readable, on_drained, on_event, channel);
    channel_set_timeouts(channel, GREETING_TIMEOUT_MS, GREETING_TIMEOUT_MS);
    bufferevent_enable(channel->stream, EV_READ | EV_WRITE);
    if (!ssl)
        bufferevent_trigger_event(channel->stream, BEV_EVENT_CONNECTED, BEV_TRIG_DEFER_CALLBACKS);
    return channel;
}

void channel_destroy(struct channel *channel)
{
    if (!channel)
        return;
    bufferevent_disable(channel->stream, EV_READ | EV_WRITE);
    bufferevent_free(channel->stream);
    if (channel->is_delivering)
        channel->is_destroyed = true;
    else
        free(channel);
}

void channel_send_packed(struct channel *channel, ProtobufCBinaryData message)
{
    /* In one piece, so that a short message is one TLS record and one packet. */
    struct evbuffer *output = bufferevent_get_output(channel->stream);
    uint32_t header = htonl((uint32_t)message.len);
    struct evbuffer_iovec room;
    if (evbuffer_reserve_space(output, (ev_ssize_t)(sizeof header + message.len), &room, 1) != 1)
        abort();
    memcpy(mempcpy(room.iov_base, &header, sizeof header), message.data, message.len);
    room.iov_len = sizeof header + message.len;
    evbuffer_commit_space(output, &room, 1);
}

void channel_send(struct channel *channel, const void *message)
{
    AUTO_BYTES ProtobufCBinaryData packed = message_pack(message);
    channel_send_packed(channel, packed);
}

size_t channel_unsent_bytes(const struct channel *channel)
{
    return evbuffer_get_length(bufferevent_get_output(channel->stream));
}

void channel_set_timeouts(struct channel *channel, int64_t silent_ms, int64_t stuck_ms)
{
    struct timeval silent = clock_timeval(silent_ms), stuck = clock_timeval(stuck_ms);
    bufferevent_set_timeouts(channel->stream, silent_ms ? &silent : NULL, stuck_ms ? &stuck : NULL);
}
