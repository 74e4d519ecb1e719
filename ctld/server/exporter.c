/*
 * exporter.c - anyone who reaches the port may call, so what callers can cost is bounded.
 *
 * libevent limits neither the number of a server's connections nor how long one may trickle. So servers work in
 * shifts: each takes new connections for a while, and is freed with all that it still has when the next is relieved.
 */
#include "ctld/server/exporter.h"

#include "common/base/loop.h"
#include "common/base/units.h"
#include "ctld/server/metrics.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>

enum {
    SHIFT_CONNECTIONS = 32,
    SHIFT_MS = 10000,
    FULL_SHIFT_REST_MS = 100, /* in which the callers of the shift before can finish */
    BACKLOG = 256,
    MAX_REQUEST_BYTES = 8192,
    REUSE_FACTOR = 20, /* a page is served again for so many times as long as it took to make */
};

struct exporter {
    struct server *server;
    struct evconnlistener *socket; /* only holds it; NULL while there are no metrics */
    struct evhttp *on_duty, *relieved;
    struct evhttp_bound_socket *door; /* of the one on duty */
    unsigned taken;                   /* connections in this shift */
    struct event *relief;
    struct text page;
    int64_t fresh_until_us; /* steady time */
};

static void refresh_page(struct exporter *exporter)
{
    server_touch(exporter->server);
    int64_t start_us = clock_thread_us();
    text_clear(&exporter->page);
    metrics_write(exporter->server, &exporter->page);
    exporter->fresh_until_us = clock_steady_us() + REUSE_FACTOR * (clock_thread_us() - start_us);
}

static void on_scrape(struct evhttp_request *request, void *self)
{
    struct exporter *exporter = self;
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    if (clock_steady_us() >= exporter->fresh_until_us)
        refresh_page(exporter);
    evhttp_add_header(headers, "Content-Type", METRICS_CONTENT_TYPE);
    evhttp_add_header(headers, "Connection", "close");
    evbuffer_add(evhttp_request_get_output_buffer(request), exporter->page.data, exporter->page.length);
    evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

static struct bufferevent *on_connection(struct event_base *base, void *self)
{
    struct exporter *exporter = self;
    struct bufferevent *stream = must(bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE));
    bufferevent_setwatermark(stream, EV_READ, 0, (size_t)2 * MAX_REQUEST_BYTES);
    if (++exporter->taken == SHIFT_CONNECTIONS) {
        evconnlistener_disable(evhttp_bound_socket_get_listener(exporter->door));
        timer_start(exporter->relief, FULL_SHIFT_REST_MS);
    }
    return stream;
}

/* The next shift tries again. */
static void on_accept_failed(struct evconnlistener *listener, void *unused)
{
    log_warning("cannot accept a connection for metrics: %s", strerror(errno));
    evconnlistener_disable(listener);
}

static void end_shift(struct exporter *exporter)
{
    if (exporter->relieved)
        evhttp_free(exporter->relieved);
    if (exporter->door)
        evhttp_del_accept_socket(exporter->on_duty, TAKE(exporter->door));
    exporter->relieved = TAKE(exporter->on_duty);
    event_del(exporter->relief);
}

static void change_shift(evutil_socket_t fd, short what, void *self)
{
    struct exporter *exporter = self;
    struct event_base *base = exporter->server->base;
    end_shift(exporter);
    struct evhttp *http = exporter->on_duty = must(evhttp_new(base));
    struct evconnlistener *listener =
        must(evconnlistener_new(base, NULL, NULL, LEV_OPT_CLOSE_ON_EXEC, 0, evconnlistener_get_fd(exporter->socket)));
    evconnlistener_set_error_cb(listener, on_accept_failed);
    evhttp_set_allowed_methods(http, EVHTTP_REQ_GET);
    evhttp_set_max_headers_size(http, MAX_REQUEST_BYTES);
    evhttp_set_max_body_size(http, 0);
    evhttp_set_bevcb(http, on_connection, exporter);
    evhttp_set_cb(http, "/metrics", on_scrape, exporter);
    exporter->door = must(evhttp_bind_listener(http, listener));
    exporter->taken = 0;
    timer_start(exporter->relief, SHIFT_MS);
}

static void stop(struct exporter *exporter)
{
    while (exporter->on_duty || exporter->relieved)
        end_shift(exporter);
    if (exporter->socket)
        evconnlistener_free(TAKE(exporter->socket));
}

static int start(struct exporter *exporter, const struct config *config, struct error *err)
{
    const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV };
    const unsigned flags = LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE | LEV_OPT_DISABLED;
    struct addrinfo *found;
    if (!config->metrics_port)
        return 0;
    int code = getaddrinfo(config->metrics_address, format_number(config->metrics_port).text, &hints, &found);
    if (code)
        return error_set(err, ERR_CONFIG, "MetricsAddress=%s: %s", config->metrics_address, gai_strerror(code));
    exporter->socket = evconnlistener_new_bind(exporter->server->base, NULL, NULL, flags, BACKLOG, found->ai_addr,
                                               (int)found->ai_addrlen);
    if (!exporter->socket)
        error_errno(err, ERR_SYSTEM, "cannot listen on MetricsAddress=%s MetricsPort=%u", config->metrics_address,
                    config->metrics_port);
    freeaddrinfo(found);
    if (!exporter->socket)
        return -1;
    change_shift(-1, 0, exporter);
    log_info("metrics are served on port %u of %s", config->metrics_port, config->metrics_address);
    return 0;
}

/* The old socket goes first, as it may be in the way of the new one. */
static int follow(void *self, const struct config *config, struct error *err)
{
    struct exporter *exporter = self;
    const struct config *old = exporter->server->config;
    struct error lost;
    if (exporter->socket && config->metrics_port == old->metrics_port &&
        same_string(config->metrics_address, old->metrics_address))
        return 0;
    stop(exporter);
    if (start(exporter, config, err) == 0)
        return 0;
    if (start(exporter, old, &lost) < 0)
        log_error("%s", lost.text);
    return -1;
}

struct exporter *exporter_create(struct server *server, struct error *err)
{
    struct exporter *exporter = xcalloc(1, sizeof *exporter);
    exporter->server = server;
    exporter->relief = timer_new(server->base, change_shift, exporter);
    server->follower = (struct follower){ follow, exporter };
    if (start(exporter, server->config, err) < 0)
        exporter_destroy(TAKE(exporter));
    return exporter;
}

void exporter_destroy(struct exporter *exporter)
{
    if (!exporter)
        return;
    exporter->server->follower = (struct follower){ 0 };
    stop(exporter);
    event_free(exporter->relief);
    text_clear(&exporter->page);
    free(exporter);
}
