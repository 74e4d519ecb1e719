/* listener.c - the controller's half of opening a connection. */
#include "ctld/server/listener.h"

#include "common/base/files.h"
#include "common/wire/dial.h"
#include "common/wire/greeting.h"
#include "common/wire/sockets.h"
#include "common/wire/tls.h"
#include "ctld/server/complaints.h"
#include "ctld/server/link.h"
#include "ctld/server/patron.h"
#include "ctld/server/workers.h"

#include <sys/param.h>
#include <utlist.h>

enum { MAX_CALLERS = 32768 };

struct caller {
    struct listener *listener;
    int fd;
    struct greeting *greeting;
    char *credential;
    struct identity identity;
    uint8_t key[WIRE_KEY_BYTES];
    struct error refusal;
    struct caller *prev, *next;
};

struct listener {
    struct server *server;
    struct acceptor *acceptor;
    char *munge_socket;     /* a copy, since a reconfigure frees the configuration under the workers */
    struct caller *callers; /* the oldest first */
    size_t caller_count;
};

static void caller_destroy(struct caller *caller)
{
    DL_DELETE(caller->listener->callers, caller);
    caller->listener->caller_count--;
    greeting_cancel(caller->greeting);
    close_variable(&caller->fd);
    explicit_bzero(caller->key, sizeof caller->key);
    free(caller->credential);
    free(caller);
}

static void answer(void *self)
{
    struct caller *caller = self;
    struct server *server = caller->listener->server;
    struct patron *patron = caller->refusal.code ? NULL : patron_admit(server, caller->identity.uid, &caller->refusal);
    if (!patron) {
        AUTO_FREE char *address = socket_peer_address(caller->fd);
        complaints_log(server->complaints, LEVEL_WARNING, "refused a connection from %s: %s",
                       address ? address : "this host", caller->refusal.text);
        greeting_answer(caller->fd, &caller->refusal);
    } else {
        greeting_answer(caller->fd, NULL);
        link_create(server, take_fd(&caller->fd), caller->credential ? tls_create(TLS_CALLEE, caller->key) : NULL,
                    caller->identity, patron);
    }
    caller_destroy(caller);
}

/* On a MUNGE worker. */
static void decode(void *self)
{
    struct caller *caller = self;
    credential_open(caller->listener->munge_socket, caller->credential, &caller->identity, caller->key,
                    &caller->refusal);
}

static void on_hello(void *self, void *message, const struct error *err)
{
    struct caller *caller = self;
    struct server *server = caller->listener->server;
    const Hello *hello = message;
    caller->greeting = NULL;
    if (!hello) {
        complaints_log(server->complaints, LEVEL_DEBUG, "dropped a connection: %s", err->text);
        caller_destroy(caller);
        return;
    }
    if (greeting_check_version(hello->version, &caller->refusal) < 0) {
        answer(caller);
    } else if (server->config->auth_type == AUTH_LOCAL) {
        socket_peer_identity(caller->fd, &caller->identity, &caller->refusal);
        answer(caller);
    } else {
        caller->credential = xstrdup(hello->credential ? hello->credential : "");
        workers_run(server->munge, decode, answer, caller);
    }
}

/* Anyone who can reach the port can hold a connection and say nothing. An honest caller speaks at once. */
static void make_room(struct listener *listener)
{
    struct caller *oldest = listener->callers;
    while (oldest && !oldest->greeting)
        oldest = oldest->next;
    if (oldest)
        caller_destroy(oldest);
}

static void on_accepted(void *self, int fd)
{
    struct listener *listener = self;
    if (listener->caller_count >= MIN(listener->server->descriptor_share, MAX_CALLERS))
        make_room(listener);
    listener->caller_count++;
    struct caller *caller = xcalloc(1, sizeof *caller);
    caller->listener = listener;
    caller->fd = fd;
    caller->greeting = greeting_await(listener->server->base, fd, &hello__descriptor, on_hello, caller);
    DL_APPEND(listener->callers, caller);
}

struct listener *listener_create(struct server *server, struct error *err)
{
    const struct config *config = server->config;
    AUTO_FREE char *path = dial_controller_name(config);
    uint32_t port = config->controller_port;
    int fd = config->auth_type == AUTH_LOCAL ? socket_listen_unix(path, SOCK_STREAM, 0666, err)
                                             : socket_listen_tcp(&port, err);
    if (fd < 0)
        return NULL;
    struct listener *listener = xcalloc(1, sizeof *listener);
    listener->server = server;
    listener->munge_socket = xstrdup(config->munge_socket);
    listener->acceptor = acceptor_create(server->base, fd, on_accepted, listener);
    return listener;
}

void listener_destroy(struct listener *listener)
{
    if (!listener)
        return;
    for (struct caller *caller = listener->callers, *next; caller; caller = next) {
        next = caller->next;
        caller_destroy(caller);
    }
    acceptor_destroy(listener->acceptor);
    free(listener->munge_socket);
    free(listener);
}
