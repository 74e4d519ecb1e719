/* server.h - the edge: one thread that owns the cluster, and turns sockets and time into calls on it. */
#pragma once

#include "ctld/model/cluster.h"

#include <event2/event.h>

/* Is shown a new configuration just before that takes effect, and may refuse it. */
struct follower {
    int (*follow)(void *context, const struct config *config, struct error *err);
    void *context;
};

struct server {
    struct event_base *base;
    struct config *config;
    struct cluster *cluster;
    struct store *store;                    /* after start-up, only work on `disk` may use it */
    struct workers *disk, *munge, *lookups; /* the threads that modules share */
    struct journal *journal;
    struct receipts *receipts;
    struct listener *listener;
    struct mailer *mailer;
    struct site *site;
    struct directory *directory;
    struct hooks *hooks;
    struct reader *reader;
    struct purge *purge;
    struct backups *backups;
    struct statistics *statistics;
    struct complaints *complaints;
    struct follower follower;
    struct patron *patrons;  /* by uid */
    size_t descriptor_share; /* the most that one user may hold, or all who have not said who they are */
    struct watch *watches;   /* by job and step */

    struct link *links, *agents, *sessions; /* by id; those of agents by node; those of sruns by job */
    uint64_t last_link_id;

    int64_t service_offset_ms; /* service time less the steady clock */
    int64_t passes_paid_us;    /* on the steady clock: when the time that passes have taken is made up for */
    struct event *turn, *alarm;
};

/* Takes the configuration, also when it fails. It loads the state and listens, and waits for no node. */
struct server *server_create(struct event_base *base, struct config *config, struct error *err);
/* Stores what is still unstored. Jobs run on. */
void server_destroy(struct server *server);

/* Before reading or changing the cluster: sets its time and settles it. A commit follows in this turn of the loop. */
void server_touch(struct server *server);
/* That leaves the pass for later while passes take too much of the time. This is for an answer that depends on it. */
void server_touch_fully(struct server *server);
/* For an agent's report, or the end of a commit or a link. Verdicts and starts follow once for all of those in this
 * turn. */
void server_touch_lightly(struct server *server);
