/* greeting.c - one frame on a bare socket, which can then go to TLS or to another process. */
#include "common/wire/greeting.h"

#include "common/base/loop.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>

enum { MAX_GREETING_BYTES = 2048 };

struct greeting {
    struct event *event;
    const ProtobufCMessageDescriptor *type;
    greeting_fn *received;
    void *context;
    int64_t deadline_ms;
    size_t have;
    struct {
        uint32_t length;
        uint8_t body[MAX_GREETING_BYTES];
    } frame;
};

/* Returns 1 once the frame is whole, and 0 if more must come. */
static int read_more(struct greeting *greeting, int fd, struct error *err)
{
    for (;;) {
        size_t header = sizeof greeting->frame.length;
        size_t want = header + (greeting->have < header ? 0 : ntohl(greeting->frame.length));
        if (want > sizeof greeting->frame)
            return error_set(err, ERR_PROTOCOL, "the other end does not speak Muster's protocol");
        if (greeting->have == want)
            return 1;
        ssize_t got = recv(fd, (char *)&greeting->frame + greeting->have, want - greeting->have, 0);
        if (got == 0)
            return error_set(err, ERR_UNREACHABLE, "the connection was closed");
        if (got < 0)
            return errno == EAGAIN || errno == EINTR ? 0 : error_errno(err, ERR_UNREACHABLE, "the connection failed");
        greeting->have += (size_t)got;
    }
}

static void wait_more(struct greeting *greeting)
{
    timer_start(greeting->event, greeting->deadline_ms - clock_steady_ms());
}

static void on_ready(evutil_socket_t fd, short what, void *self)
{
    struct greeting *greeting = self;
    AUTO_ARENA struct arena arena = { 0 };
    struct error err = { 0 };
    void *message = NULL;
    int whole = read_more(greeting, fd, &err);
    if (whole == 0 && !(what & EV_TIMEOUT)) {
        wait_more(greeting);
        return;
    }
    ProtobufCBinaryData body = { ntohl(greeting->frame.length), greeting->frame.body };
    if (whole == 0)
        error_set(&err, ERR_UNREACHABLE, "there was no answer for %d s", GREETING_TIMEOUT_MS / 1000);
    else if (whole > 0 && !(message = message_unpack(greeting->type, body, &arena)))
        error_set(&err, ERR_PROTOCOL, "the other end does not speak Muster's protocol");

    greeting_fn *received = greeting->received;
    void *context = greeting->context;
    greeting_cancel(greeting);
    received(context, message, &err);
}

struct greeting *greeting_await(struct event_base *base, int fd, const ProtobufCMessageDescriptor *type,
                                greeting_fn *received, void *context)
{
    struct greeting *greeting = xcalloc(1, sizeof *greeting);
    greeting->event = must(event_new(base, fd, EV_READ, on_ready, greeting));
    greeting->type = type;
    greeting->received = received;
    greeting->context = context;
    greeting->deadline_ms = clock_steady_ms() + GREETING_TIMEOUT_MS;
    wait_more(greeting);
    return greeting;
}

void greeting_cancel(struct greeting *greeting)
{
    if (greeting)
        event_free(greeting->event);
    free(greeting);
}

int greeting_send(int fd, const void *message, struct error *err)
{
    AUTO_BYTES ProtobufCBinaryData body = message_pack(message);
    uint32_t length = htonl((uint32_t)body.len);
    struct iovec parts[] = { { &length, sizeof length }, { body.data, body.len } };
    struct msghdr frame = { .msg_iov = parts, .msg_iovlen = COUNT_OF(parts) };
    if (sendmsg(fd, &frame, MSG_NOSIGNAL) != (ssize_t)(sizeof length + body.len))
        return error_errno(err, ERR_UNREACHABLE, "the connection failed");
    return 0;
}

void greeting_answer(int fd, const struct error *refusal)
{
    struct error err = refusal ? *refusal : (struct error){ 0 };
    Failure failure = failure_of_error(&err);
    Welcome welcome = WELCOME__INIT;
    welcome.version = WIRE_VERSION;
    welcome.failure = refusal ? &failure : NULL;
    greeting_send(fd, &welcome, &err);
}

/* Each end says the newest version it speaks, and the older of the two is used. */
int greeting_check_version(uint32_t version, struct error *err)
{
    const uint32_t oldest = 1;
    if (version < oldest)
        return error_set(err, ERR_PROTOCOL, "protocol version %u is too old; this release speaks %u to %d", version,
                         oldest, WIRE_VERSION);
    return 0;
}
