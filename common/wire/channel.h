/* channel.h - a stream of length-prefixed messages on a socket, with or without TLS. The owner ignores SIGPIPE. */
#pragma once

#include "common/wire/message.h"

#include <event2/event.h>
#include <openssl/types.h>

struct channel;

/* Any of these may destroy the channel. `opened` and `drained` may be NULL. */
struct channel_handler {
    const ProtobufCMessageDescriptor *receives;
    /* The peer has proved that it has the key. Send nothing before this. */
    void (*opened)(void *context);
    /* The message lives in `memory`, which is cleared afterwards unless it has been adopted. */
    void (*received)(void *context, void *message, struct arena *memory);
    /* All that was sent has gone to the kernel. */
    void (*drained)(void *context);
    /* Nothing more will happen. The owner still destroys the channel. */
    void (*closed)(void *context, const struct error *why);
    /* NULL for a peer that is trusted. Or else it is asked before each message is read, and again before that is
     * decoded, whether so much memory may be taken. It must not destroy the channel, which closes if it fails. */
    int (*afford)(void *context, size_t bytes, struct error *err);
};

/* Takes `fd` and `ssl`, which may be NULL. No handler runs before this returns. */
struct channel *channel_create(struct event_base *base, int fd, SSL *ssl, const struct channel_handler *handler,
                               void *context);
/* Accepts NULL. What has not been sent yet is dropped. */
void channel_destroy(struct channel *channel);

void channel_send(struct channel *channel, const void *message);
void channel_send_packed(struct channel *channel, ProtobufCBinaryData message);
size_t channel_unsent_bytes(const struct channel *channel);
/* Closes the channel when the peer has been silent, or has taken nothing, for that long. 0 means never. */
void channel_set_timeouts(struct channel *channel, int64_t silent_ms, int64_t stuck_ms);
