/* sockets.h - TCP and Unix sockets. All are non-blocking, and closed on exec. */
#pragma once

#include "common/base/error.h"
#include "common/wire/credential.h"

#include <event2/event.h>
#include <sys/socket.h>

#define CONTROLLER_SOCKET "musterctld.sock"
#define AGENT_SOCKET "musterd.sock"

/* On every address of this host. Port 0 takes any free one, and *port is set to it. */
int socket_listen_tcp(uint32_t *port, struct error *err);
/* Replaces a socket left at `path`, whose length is not limited. `type` is SOCK_STREAM or SOCK_SEQPACKET. */
int socket_listen_unix(const char *path, int type, mode_t mode, struct error *err);
int socket_connect_unix(const char *path, int type, struct error *err);
/* No delay before small messages, and a peer that has lost power is noticed within two minutes. */
void socket_tune_tcp(int fd);

/* Of a Unix socket's peer, from the kernel. */
int socket_peer_identity(int fd, struct identity *peer, struct error *err);
/* In numbers. NULL for a Unix socket. */
char *socket_peer_address(int fd);
bool address_is_loopback(const char *address);

/* One packet over a SOCK_SEQPACKET socket, with a descriptor unless `passed` is -1. These set errno, as send() does. */
int packet_send(int fd, const void *data, size_t length, int passed);
ssize_t packet_receive(int fd, void *data, size_t room, int *passed);

/* Accepts connections on a listening socket, which it takes. It rests briefly when descriptors run out. */
struct acceptor;
typedef void accept_fn(void *context, int fd);
struct acceptor *acceptor_create(struct event_base *base, int fd, accept_fn *accepted, void *context);
/* Accepts NULL. */
void acceptor_destroy(struct acceptor *acceptor);
