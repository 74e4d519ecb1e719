/* patron.c - a count of connections, a count of bytes, a bucket of requests and a queue, for each uid. */
#include "ctld/server/patron.h"

#include "common/base/loop.h"
#include "ctld/server/statistics.h"

#include <sys/param.h>
#include <utlist.h>

enum { TURN_US = 1000, BURST_S = 10, MAX_BORROWED_BYTES = 256 << 20 };

struct patron {
    struct server *server;
    uint32_t uid;
    size_t connections, borrowed_bytes;
    int64_t paid_until_us; /* on the steady clock: when its requests so far would be over at the allowed rate */
    int64_t turn_spent_us; /* in this round of the loop */
    struct call *waiting;
    struct event *next_turn;
    UT_hash_handle hh;
};

static bool is_exempt(const struct patron *patron)
{
    const struct config *config = patron->server->config;
    return patron->uid == 0 || patron->uid == config->controller_uid || patron->uid == config->agent_uid;
}

static void serve(struct patron *patron, struct call *call, void (*work)(struct call *call))
{
    int64_t start_us = clock_steady_us();
    timer_start(patron->next_turn, 0);
    work(call);
    patron->turn_spent_us += clock_steady_us() - start_us;
}

static void on_turn(evutil_socket_t fd, short what, void *self)
{
    struct patron *patron = self;
    for (patron->turn_spent_us = 0; patron->waiting && patron->turn_spent_us < TURN_US;) {
        server_touch(patron->server);
        struct call *call = patron->waiting;
        void (*work)(struct call * call) = call->turn;
        patron_drop_turn(call);
        serve(patron, call, work);
    }
}

void patron_take_turn(struct call *call, void (*work)(struct call *call))
{
    struct patron *patron = call->patron;
    if (call->turn)
        return;
    if (patron->waiting || patron->turn_spent_us >= TURN_US) {
        call->turn = work;
        DL_APPEND(patron->waiting, call);
    } else {
        serve(patron, call, work);
    }
}

void patron_drop_turn(struct call *call)
{
    if (call->turn)
        DL_DELETE(call->patron->waiting, call);
    call->turn = NULL;
}

struct patron *patron_admit(struct server *server, uint32_t uid, struct error *err)
{
    struct patron *patron;
    HASH_FIND(hh, server->patrons, &uid, sizeof uid, patron);
    if (!patron) {
        patron = xcalloc(1, sizeof *patron);
        *patron = (struct patron){ server, uid, .next_turn = timer_new(server->base, on_turn, patron) };
        HASH_ADD(hh, server->patrons, uid, sizeof uid, patron);
    }
    if (is_exempt(patron) ||
        patron->connections < MIN(server->config->max_user_connections, server->descriptor_share)) {
        patron->connections++;
        return patron;
    }
    statistics_note_throttled(server->statistics);
    error_set(err, ERR_TOO_MANY, "uid %u has %zu connections to the controller, %s", uid, patron->connections,
              patron->connections < server->config->max_user_connections
                  ? "which is a third of the files that it may open"
                  : "which is MaxUserConnections");
    return NULL;
}

void patron_leave(struct patron *patron)
{
    patron->connections--;
}

int patron_borrow(struct patron *patron, size_t bytes, struct error *err)
{
    if (!is_exempt(patron) && patron->borrowed_bytes + bytes > MAX_BORROWED_BYTES) {
        statistics_note_throttled(patron->server->statistics);
        return error_set(err, ERR_TOO_FAST, "the requests of uid %u would take more than %d MiB at once", patron->uid,
                         MAX_BORROWED_BYTES >> 20);
    }
    patron->borrowed_bytes += bytes;
    return 0;
}

void patron_return(struct patron *patron, size_t bytes)
{
    patron->borrowed_bytes -= bytes;
}

int patron_spend(struct patron *patron, struct error *err)
{
    const int64_t second_us = 1000000, now_us = clock_steady_us();
    uint32_t rate = patron->server->config->max_user_rate;
    int64_t until_us = MAX(patron->paid_until_us, now_us) + second_us / rate;
    if (is_exempt(patron))
        return 0;
    if (until_us > now_us + BURST_S * second_us) {
        statistics_note_throttled(patron->server->statistics);
        return error_set(err, ERR_TOO_FAST, "uid %u has sent more than MaxUserRequestRate=%u requests a second",
                         patron->uid, rate);
    }
    patron->paid_until_us = until_us;
    return 0;
}

void patron_destroy_all(struct server *server)
{
    while (server->patrons) {
        AUTO_FREE struct patron *patron = server->patrons;
        HASH_DEL(server->patrons, patron);
        event_free(patron->next_turn);
    }
}
