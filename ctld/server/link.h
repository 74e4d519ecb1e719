/* link.h - one authenticated connection, from a command or from an agent. */
#pragma once

#include "common/wire/channel.h"
#include "common/wire/credential.h"
#include "ctld/server/server.h"

#include <uthash.h>

struct link {
    struct server *server;
    uint64_t id; /* never reused: whatever may outlive the link holds this */
    struct channel *channel;
    struct identity identity;
    char *address; /* NULL on a Unix socket */
    struct patron *patron;
    size_t borrowed_bytes;  /* for the request that is arriving */
    struct event *deadline; /* of that, or of the handshake */
    struct call *call;      /* the request being served; there is one at a time */

    uint32_t job;  /* the allocation that lasts as long as this link, or 0 */
    RunName *runs; /* the step whose srun this is, in each component */
    size_t run_count;

    char *node;               /* the node that it speaks for, once enlisted */
    bool is_dismissed;        /* its node has been deleted, which its agent may not have heard yet */
    int64_t heard_ms;         /* service time */
    uint64_t rival;           /* a link that wants the same node, and waits to see if this one is alive */
    struct event *next_check; /* of its health, or NULL */

    UT_hash_handle hh, by_job, by_node;
};

/* Takes `fd`, `ssl` and the connection that `patron` has been admitted with. */
void link_create(struct server *server, int fd, SSL *ssl, struct identity identity, struct patron *patron);
struct link *link_find(const struct server *server, uint64_t id);
/* Tells the cluster that the agent or the srun has gone, and destroys the link. */
void link_close(struct link *link, const char *why);
void link_destroy(struct link *link);
/* Sets the timeouts that suit what the link is doing now. */
void link_set_timeouts(struct link *link);
/* Root or SlurmUser. */
bool link_is_admin(const struct link *link);
/* For the log. */
const char *link_origin(const struct link *link);
