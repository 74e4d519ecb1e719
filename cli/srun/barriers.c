/* barriers.c - a node speaks once all of its ranks are in a barrier. When the last has, each gets what all brought. */
#include "cli/srun/barriers.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { PIECE_BYTES = 1 << 20, MAX_HELD_BYTES = 256 << 20, MAX_OPEN = 1024 };

enum seat { NO_MEMBER, AWAITED, ARRIVED };

struct barrier {
    struct barrier *next;
    ProtobufCBinaryData name;
    bool is_for_all;
    uint8_t *seats; /* by node */
    size_t awaited;
    struct text data;
};

struct losses {
    bool has_any, is_done;
    uint32_t first_rank;
};

struct barriers {
    const MpiWorld *world;
    barriers_send_fn *send;
    void *context;
    struct losses *losses; /* by node */
    struct barrier *open;  /* oldest first */
    size_t open_count, held_bytes;
};

struct barriers *barriers_create(const MpiWorld *world, barriers_send_fn *send, void *context)
{
    struct barriers *barriers = xcalloc(1, sizeof *barriers);
    *barriers = (struct barriers){ world, send, context, xcalloc(world->n_nodes, sizeof *barriers->losses) };
    return barriers;
}

static void forget(struct barriers *barriers, struct barrier **link)
{
    AUTO_FREE struct barrier *barrier = *link;
    *link = barrier->next;
    barriers->open_count--;
    barriers->held_bytes -= barrier->data.length;
    bytes_clear(&barrier->name);
    text_clear(&barrier->data);
    free(barrier->seats);
}

void barriers_destroy(struct barriers *barriers)
{
    if (!barriers)
        return;
    while (barriers->open)
        forget(barriers, &barriers->open);
    free(barriers->losses);
    free(barriers);
}

/* A barrier of only some ranks may do without those that have ended. */
static int check_seat(const struct barriers *barriers, const struct barrier *barrier, size_t node, struct error *err)
{
    const struct losses *losses = &barriers->losses[node];
    if (barrier->seats[node] != AWAITED || !(barrier->is_for_all ? losses->has_any : losses->is_done))
        return 0;
    return error_set(err, ERR_INVALID, "%s: rank %u has ended without entering the barrier that other ranks wait in",
                     barriers->world->nodes[node]->name, losses->first_rank);
}

static struct barrier *open_barrier(struct barriers *barriers, const MpiFence *fence)
{
    size_t count = barriers->world->n_nodes;
    struct barrier *barrier = xcalloc(1, sizeof *barrier);
    *barrier = (struct barrier){ .is_for_all = !fence->n_nodes, .seats = xcalloc(count, 1) };
    if (fence->name.len)
        barrier->name = bytes_copy(fence->name);
    for (size_t i = 0; i < (barrier->is_for_all ? count : fence->n_nodes); i++) {
        size_t node = barrier->is_for_all ? i : fence->nodes[i];
        if (node < count && barrier->seats[node] == NO_MEMBER) {
            barrier->seats[node] = AWAITED;
            barrier->awaited++;
        }
    }
    barriers->open_count++;
    return barrier;
}

static bool awaits(const struct barrier *barrier, size_t node, ProtobufCBinaryData name)
{
    return barrier->seats[node] == AWAITED && barrier->name.len == name.len &&
           (!name.len || memcmp(barrier->name.data, name.data, name.len) == 0);
}

static void release(const struct barriers *barriers, const struct barrier *barrier)
{
    MpiFence fence = MPI_FENCE__INIT;
    fence.has_name = barrier->name.len > 0;
    fence.name = barrier->name;
    size_t sent = 0;
    do {
        fence.data.data = (uint8_t *)text_get(&barrier->data) + sent;
        sent += fence.data.len = MIN(barrier->data.length - sent, PIECE_BYTES);
        SET_UNLESS_0(&fence, is_partial, sent < barrier->data.length);
        for (size_t node = 0; node < barriers->world->n_nodes; node++)
            if (barrier->seats[node] == ARRIVED)
                barriers->send(barriers->context, node, &fence);
    } while (fence.is_partial);
}

int barriers_enter(struct barriers *barriers, size_t node, const MpiFence *fence, struct error *err)
{
    const char *name = barriers->world->nodes[node]->name;
    if (fence->failure)
        return error_set(err, ERR_INVALID, "%s: %s", name, fence->failure);
    if (barriers->held_bytes + fence->data.len > MAX_HELD_BYTES || barriers->open_count > MAX_OPEN)
        return error_set(err, ERR_INVALID, "%s: more than %d barriers are open, or they hold more than %d MiB", name,
                         MAX_OPEN, MAX_HELD_BYTES >> 20);
    struct barrier **link = &barriers->open;
    while (*link && !awaits(*link, node, fence->name))
        link = &(*link)->next;
    bool is_new = !*link;
    struct barrier *barrier = is_new ? *link = open_barrier(barriers, fence) : *link;
    if (barrier->seats[node] != AWAITED)
        return error_set(err, ERR_PROTOCOL, "%s: it enters a barrier that it has no part in", name);

    barrier->seats[node] = ARRIVED;
    barriers->held_bytes += fence->data.len;
    if (fence->data.len)
        text_add_bytes(&barrier->data, fence->data.data, fence->data.len);
    for (size_t other = 0; is_new && other < barriers->world->n_nodes; other++)
        if (check_seat(barriers, barrier, other, err) < 0)
            return -1;
    if (--barrier->awaited == 0) {
        release(barriers, barrier);
        forget(barriers, link);
    }
    return 0;
}

int barriers_note_end(struct barriers *barriers, size_t node, uint32_t rank, struct error *err)
{
    struct losses *losses = &barriers->losses[node];
    if (!losses->has_any)
        losses->first_rank = rank;
    losses->has_any = true;
    for (const struct barrier *barrier = barriers->open; barrier; barrier = barrier->next)
        if (check_seat(barriers, barrier, node, err) < 0)
            return -1;
    return 0;
}

int barriers_note_done(struct barriers *barriers, size_t node, struct error *err)
{
    barriers->losses[node].is_done = true;
    return barriers_note_end(barriers, node, barriers->world->nodes[node]->tasks[0], err);
}
