/* dial.c - connects to the controller or to a step, over either transport. */
#include "common/wire/dial.h"

#include "common/base/files.h"
#include "common/base/loop.h"
#include "common/base/units.h"
#include "common/wire/greeting.h"
#include "common/wire/sockets.h"
#include "common/wire/tls.h"

#include <errno.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>

struct dial {
    struct event_base *base;
    const struct config *config;
    const struct channel_handler *handler;
    void *context;
    RunName run; /* its job is 0 when calling the controller */
    bool uses_tls;
    uint8_t key[WIRE_KEY_BYTES];

    struct addrinfo *addresses, *next_address;
    int fd;
    struct event *pending; /* a connect under way, or a failure to report */
    struct greeting *greeting;
    struct channel *channel;
    struct error failure;
};

static void on_failed(evutil_socket_t fd, short what, void *self)
{
    struct dial *dial = self;
    struct error why = dial->failure;
    dial->handler->closed(dial->context, &why);
}

/* Reports dial->failure from the event loop. */
static void give_up(struct dial *dial)
{
    event_drop(&dial->pending);
    dial->pending = timer_new(dial->base, on_failed, dial);
    event_active(dial->pending, EV_TIMEOUT, 0);
}

static void on_welcome(void *self, void *message, const struct error *err)
{
    struct dial *dial = self;
    const Welcome *welcome = message;
    dial->greeting = NULL;
    if (!welcome) {
        dial->failure = *err;
    } else if (welcome->failure) {
        failure_to_error(welcome->failure, &dial->failure);
    } else if (greeting_check_version(welcome->version, &dial->failure) == 0) {
        SSL *ssl = dial->uses_tls ? tls_create(TLS_CALLER, dial->key) : NULL;
        dial->channel = channel_create(dial->base, take_fd(&dial->fd), ssl, dial->handler, dial->context);
        return;
    }
    give_up(dial);
}

static int check_controller_user(struct dial *dial)
{
    struct identity peer;
    if (socket_peer_identity(dial->fd, &peer, &dial->failure) < 0)
        return -1;
    if (peer.uid != dial->config->controller_uid)
        return error_set(&dial->failure, ERR_AUTHENTICATION,
                         "the controller's socket belongs to uid %u, not to SlurmUser", peer.uid);
    return 0;
}

static int say_hello(struct dial *dial)
{
    AUTO_FREE char *credential = NULL;
    Hello hello = HELLO__INIT;
    hello.version = WIRE_VERSION;
    if (dial->run.job) {
        hello.run = &dial->run;
    } else if (dial->uses_tls) {
        random_fill(dial->key, sizeof dial->key);
        credential =
            credential_seal(dial->config->munge_socket, dial->config->controller_uid, dial->key, &dial->failure);
        if (!(hello.credential = credential))
            return -1;
    } else if (check_controller_user(dial) < 0) {
        return -1;
    }
    return greeting_send(dial->fd, &hello, &dial->failure);
}

static void greet(struct dial *dial)
{
    if (dial->fd < 0 || say_hello(dial) < 0) {
        give_up(dial);
        return;
    }
    if (dial->uses_tls)
        tls_prepare(); /* while the other end decodes */
    dial->greeting = greeting_await(dial->base, dial->fd, &welcome__descriptor, on_welcome, dial);
}

static void try_next_address(struct dial *dial);

static void on_connect_ended(evutil_socket_t fd, short what, void *self)
{
    struct dial *dial = self;
    int code = ETIMEDOUT;
    if (what & EV_WRITE)
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &code, &(socklen_t){ sizeof code });
    event_drop(&dial->pending);
    if (!code) {
        greet(dial);
        return;
    }
    error_set(&dial->failure, ERR_UNREACHABLE, "%s", strerror(code));
    try_next_address(dial);
}

static void try_next_address(struct dial *dial)
{
    while (dial->next_address) {
        const struct addrinfo *address = dial->next_address;
        dial->next_address = address->ai_next;
        close_variable(&dial->fd);
        dial->fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (dial->fd >= 0 && (connect(dial->fd, address->ai_addr, address->ai_addrlen) == 0 || errno == EINPROGRESS)) {
            socket_tune_tcp(dial->fd);
            dial->pending = must(event_new(dial->base, dial->fd, EV_WRITE, on_connect_ended, dial));
            timer_start(dial->pending, GREETING_TIMEOUT_MS);
            return;
        }
        error_set(&dial->failure, ERR_UNREACHABLE, "%s", strerror(errno));
    }
    give_up(dial);
}

static void connect_to(struct dial *dial, const char *address, uint32_t port)
{
    if (dial->config->auth_type == AUTH_LOCAL) {
        dial->fd = socket_connect_unix(address, SOCK_STREAM, &dial->failure);
        greet(dial);
        return;
    }
    const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
    int code = getaddrinfo(address, format_number(port).text, &hints, &dial->addresses);
    if (code)
        error_set(&dial->failure, code == EAI_NONAME ? ERR_CONFIG : ERR_UNREACHABLE, "cannot look up the host %s: %s",
                  address, gai_strerror(code));
    dial->next_address = dial->addresses;
    try_next_address(dial);
}

static struct dial *dial_create(struct event_base *base, const struct config *config,
                                const struct channel_handler *handler, void *context)
{
    struct dial *dial = xcalloc(1, sizeof *dial);
    *dial = (struct dial){ .base = base, .config = config, .handler = handler, .context = context, .fd = -1 };
    return dial;
}

char *dial_controller_name(const struct config *config)
{
    if (config->auth_type == AUTH_LOCAL)
        return path_join(config->state_folder, CONTROLLER_SOCKET);
    return xasprintf("%s:%u", config->controller_address, config->controller_port);
}

struct dial *dial_controller(struct event_base *base, const struct config *config,
                             const struct channel_handler *handler, void *context)
{
    struct dial *dial = dial_create(base, config, handler, context);
    dial->uses_tls = config->auth_type == AUTH_MUNGE;
    AUTO_FREE char *path = dial->uses_tls ? NULL : dial_controller_name(config);
    connect_to(dial, path ? path : config->controller_address, config->controller_port);
    return dial;
}

struct dial *dial_step(struct event_base *base, const struct config *config, const StepGrant *grant,
                       const StepNode *node, const struct channel_handler *handler, void *context)
{
    struct dial *dial = dial_create(base, config, handler, context);
    dial->run = run_name_copy(grant->run);
    dial->uses_tls = true;
    if (grant->key.len != sizeof dial->key) {
        error_set(&dial->failure, ERR_PROTOCOL, "the step's key has the wrong length");
        give_up(dial);
        return dial;
    }
    memcpy(dial->key, grant->key.data, sizeof dial->key);
    connect_to(dial, node->address ? node->address : config->controller_address, node->port);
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
    greeting_cancel(dial->greeting);
    event_drop(&dial->pending);
    close_variable(&dial->fd);
    if (dial->addresses)
        freeaddrinfo(dial->addresses);
    explicit_bzero(dial->key, sizeof dial->key);
    free(dial);
}
