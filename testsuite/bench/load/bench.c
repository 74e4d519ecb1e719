/* bench.c - failing, waiting and sending. */
#include "testsuite/bench/load/bench.h"

#include "common/wire/tls.h"

#include <stdio.h>
#include <unistd.h>

enum { PATIENCE_MS = 900000, SPIN_MS = 2 };

void bench_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "load: %s\n", xvasprintf(format, arguments));
    va_end(arguments);
    _exit(1);
}

static void do_nothing(evutil_socket_t fd, short what, void *self)
{
}

void bench_spin(struct bench *bench, int64_t deadline_ms, const char *awaited)
{
    struct event *wake = timer_new(bench->base, do_nothing, NULL);
    if (clock_steady_ms() > deadline_ms)
        bench_fail("gave up waiting for %s", awaited);
    timer_start(wake, SPIN_MS);
    event_base_loop(bench->base, EVLOOP_ONCE);
    event_free(wake);
}

int64_t bench_deadline_ms(void)
{
    return clock_steady_ms() + PATIENCE_MS;
}

void bench_send(struct dial *dial, Request__BodyCase kind, void *body)
{
    uint8_t token[WIRE_TOKEN_BYTES];
    Request request = REQUEST__INIT;
    request.body_case = kind;
    request.submit = body; /* a union of pointers */
    if (kind == REQUEST__BODY_SUBMIT) {
        random_fill(token, sizeof token);
        SET(&request, token, ((ProtobufCBinaryData){ sizeof token, token }));
    }
    channel_send(dial_channel(dial), &request);
}
