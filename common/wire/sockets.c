/* sockets.c - the socket calls, each made once. */
#include "common/wire/sockets.h"

#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/loop.h"

#include <errno.h>
#include <event2/listener.h>
#include <fcntl.h>
#include <libgen.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { FLAGS = SOCK_NONBLOCK | SOCK_CLOEXEC, BACKLOG = 16384, ACCEPT_REST_MS = 250, COMPLAIN_EVERY_MS = 60000 };

static void set_option(int fd, int level, int name, int value)
{
    setsockopt(fd, level, name, &value, sizeof value);
}

int socket_listen_tcp(uint32_t *port, struct error *err)
{
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } address = { .v6 = { .sin6_family = AF_INET6, .sin6_port = htons((uint16_t)*port) } };
    socklen_t length = sizeof address.v6;
    AUTO_CLOSE int fd = socket(AF_INET6, SOCK_STREAM | FLAGS, 0);
    if (fd >= 0) {
        set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    } else if (errno == EAFNOSUPPORT) {
        address.v4 = (struct sockaddr_in){ .sin_family = AF_INET, .sin_port = htons((uint16_t)*port) };
        length = sizeof address.v4;
        fd = socket(AF_INET, SOCK_STREAM | FLAGS, 0);
    }
    set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
    socket_tune_tcp(fd); /* accepted sockets inherit it */
    if (fd < 0 || bind(fd, &address.any, length) < 0 || listen(fd, BACKLOG) < 0 ||
        getsockname(fd, &address.any, &length) < 0)
        return error_errno(err, ERR_SYSTEM, "cannot listen on port %u", *port);
    *port = ntohs(address.v4.sin_port);
    return take_fd(&fd);
}

void socket_tune_tcp(int fd)
{
    set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, 60);
    set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, 10);
    set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, 6);
}

/* sun_path holds 107 bytes, so the folder is named by a descriptor. Returns that descriptor. */
static int unix_address(const char *path, struct sockaddr_un *address)
{
    AUTO_FREE char *copy = xstrdup(path);
    const char *slash = strrchr(path, '/');
    int folder = open(dirname(copy), O_PATH | O_DIRECTORY | O_CLOEXEC);
    *address = (struct sockaddr_un){ .sun_family = AF_UNIX };
    snprintf(address->sun_path, sizeof address->sun_path, "/proc/self/fd/%d/%.64s", folder, slash ? slash + 1 : path);
    return folder;
}

int socket_listen_unix(const char *path, int type, mode_t mode, struct error *err)
{
    struct sockaddr_un address;
    unlink(path);
    AUTO_CLOSE int folder = unix_address(path, &address);
    AUTO_CLOSE int fd = folder < 0 ? -1 : socket(AF_UNIX, type | FLAGS, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) < 0 || chmod(path, mode) < 0 ||
        listen(fd, BACKLOG) < 0)
        return error_errno(err, ERR_SYSTEM, "cannot listen on %s", path);
    return take_fd(&fd);
}

int socket_connect_unix(const char *path, int type, struct error *err)
{
    struct sockaddr_un address;
    AUTO_CLOSE int folder = unix_address(path, &address);
    AUTO_CLOSE int fd = folder < 0 ? -1 : socket(AF_UNIX, type | FLAGS, 0);
    if (fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return take_fd(&fd);
    bool is_absent = errno == ENOENT || errno == ECONNREFUSED || errno == EAGAIN;
    return error_errno(err, is_absent ? ERR_UNREACHABLE : ERR_SYSTEM, "cannot connect to %s", path);
}

int socket_peer_identity(int fd, struct identity *peer, struct error *err)
{
    struct ucred credentials;
    socklen_t length = sizeof credentials;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &credentials, &length) < 0)
        return error_errno(err, ERR_AUTHENTICATION, "cannot tell who is at the other end of the socket");
    *peer = (struct identity){ credentials.uid, credentials.gid };
    return 0;
}

char *socket_peer_address(int fd)
{
    static const char mapped[] = "::ffff:";
    struct sockaddr_storage address = { 0 };
    socklen_t length = sizeof address;
    char host[NI_MAXHOST];
    if (getpeername(fd, (struct sockaddr *)&address, &length) < 0 || address.ss_family == AF_UNIX ||
        getnameinfo((struct sockaddr *)&address, length, host, sizeof host, NULL, 0, NI_NUMERICHOST) != 0)
        return NULL;
    return xstrdup(starts_with(host, mapped) ? host + strlen(mapped) : host);
}

bool address_is_loopback(const char *address)
{
    return starts_with(address, "127.") || strcmp(address, "::1") == 0;
}

union passed_descriptor {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
};

int packet_send(int fd, const void *data, size_t length, int passed)
{
    union passed_descriptor control = { .room = { 0 } };
    struct msghdr packet = { .msg_iov = &(struct iovec){ (void *)data, length }, .msg_iovlen = 1 };
    if (passed >= 0) {
        control.header.cmsg_len = CMSG_LEN(sizeof passed);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(control.room + CMSG_LEN(0), &passed, sizeof passed);
        packet.msg_control = &control;
        packet.msg_controllen = sizeof control;
    }
    return sendmsg(fd, &packet, MSG_NOSIGNAL) < 0 ? -1 : 0;
}

ssize_t packet_receive(int fd, void *data, size_t room, int *passed)
{
    union passed_descriptor control = { .room = { 0 } };
    struct msghdr packet = {
        .msg_iov = &(struct iovec){ data, room },
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = sizeof control,
    };
    ssize_t length = recvmsg(fd, &packet, MSG_CMSG_CLOEXEC | MSG_DONTWAIT);
    *passed = -1;
    if (length >= 0 && CMSG_FIRSTHDR(&packet) && control.header.cmsg_type == SCM_RIGHTS)
        memcpy(passed, control.room + CMSG_LEN(0), sizeof *passed);
    return length;
}

struct acceptor {
    struct evconnlistener *listener;
    struct event *rest;
    accept_fn *accepted;
    void *context;
    int64_t quiet_until_ms; /* steady time; a long shortage must not fill the log */
};

static void on_accepted(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *from, int size,
                        void *self)
{
    struct acceptor *acceptor = self;
    acceptor->accepted(acceptor->context, fd);
}

static void on_accept_failed(struct evconnlistener *listener, void *self)
{
    struct acceptor *acceptor = self;
    const char *cause = strerror(errno);
    if (clock_steady_ms() >= acceptor->quiet_until_ms) {
        log_error("cannot accept a connection, and keeps trying: %s", cause);
        acceptor->quiet_until_ms = clock_steady_ms() + COMPLAIN_EVERY_MS;
    }
    evconnlistener_disable(listener);
    timer_start(acceptor->rest, ACCEPT_REST_MS);
}

static void on_rested(evutil_socket_t fd, short what, void *self)
{
    struct acceptor *acceptor = self;
    evconnlistener_enable(acceptor->listener);
}

struct acceptor *acceptor_create(struct event_base *base, int fd, accept_fn *accepted, void *context)
{
    struct acceptor *acceptor = xcalloc(1, sizeof *acceptor);
    *acceptor = (struct acceptor){
        .listener =
            must(evconnlistener_new(base, on_accepted, acceptor, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, 0, fd)),
        .rest = timer_new(base, on_rested, acceptor),
        .accepted = accepted,
        .context = context,
    };
    evconnlistener_set_error_cb(acceptor->listener, on_accept_failed);
    return acceptor;
}

void acceptor_destroy(struct acceptor *acceptor)
{
    if (!acceptor)
        return;
    evconnlistener_free(acceptor->listener);
    event_free(acceptor->rest);
    free(acceptor);
}
