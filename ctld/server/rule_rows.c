/* rule_rows.c - sends the tree of associations in the order in which it is printed. */
#include "ctld/server/rule_rows.h"

#include "ctld/model/fairshare.h"
#include "ctld/model/node.h"
#include "ctld/model/priority.h"
#include "ctld/server/privacy.h"

enum { CHUNK_ROWS = 2000, CHUNK_BYTES = 1 << 20 };

struct visit {
    const struct rule *rule;
    uint32_t depth;
};

/* Users before accounts, and each by name; backwards, as they are taken from a stack. */
static int compare_visits(const void *left, const void *right)
{
    const AssociationRecord *b = ((const struct visit *)left)->rule->record->association,
                            *a = ((const struct visit *)right)->rule->record->association;
    if (!a->user != !b->user)
        return a->user ? -1 : 1;
    return a->user ? strcmp(a->user, b->user) : strcmp(a->account, b->account);
}

struct sender {
    struct call *call;
    RuleRow *rows[CHUNK_ROWS];
    size_t bytes;
};

static void add_row(struct sender *sender, struct visit visit)
{
    struct call *call = sender->call;
    if (call->reply.n_rules == CHUNK_ROWS || sender->bytes > CHUNK_BYTES) {
        call_send_part(call);
        sender->bytes = 0;
    }
    RuleRow *row = sender->rows[call->reply.n_rules++] = message_new(&rule_row__descriptor, &call->memory);
    call->reply.rules = sender->rows;
    row->record = visit.rule->record;
    if (row->record->association) {
        SET(row, depth, visit.depth);
        SET(row, shares, visit.rule->fair.shares);
        SET(row, usage, visit.rule->fair.usage);
        SET(row, cpu_seconds, visit.rule->fair.cpu_seconds);
        SET(row, factor, visit.rule->fair.factor);
    }
    sender->bytes += rule_row__get_packed_size(row);
}

void rule_rows_list(struct call *call)
{
    const struct cluster *cluster = call->server->cluster;
    struct sender *sender = arena_alloc(&call->memory, 1, sizeof *sender);
    AUTO_FREE struct visit *stack = xcalloc(HASH_COUNT(cluster->rules), sizeof *stack);
    sender->call = call;
    fairshare_rank(cluster);
    stack[0].rule = rules_association(cluster, RULES_ROOT, NO_USER);
    for (size_t count = 1; count;) {
        struct visit visit = stack[--count];
        size_t first = count;
        if (!privacy_hides_association(call, visit.rule->record->association))
            add_row(sender, visit);
        for (const struct rule *child = visit.rule->children; child; child = child->sibling)
            stack[count++] = (struct visit){ child, visit.depth + 1 };
        qsort(stack + first, count - first, sizeof *stack, compare_visits);
    }
    for (const struct rule *rule = cluster->rules; rule; rule = rule->hh.next)
        if (rule->record->qos)
            add_row(sender, (struct visit){ rule });
    call_succeed(call);
}

static bool is_active(const struct cluster *cluster, const ReservationRecord *reservation)
{
    return reservation->start_ms <= cluster->now.wall_ms && cluster->now.wall_ms < reservation->end_ms;
}

void rule_rows_reservations(struct call *call)
{
    const struct cluster *cluster = call->server->cluster;
    Reply *reply = &call->reply;
    reply->reservations = arena_alloc(&call->memory, cluster->reservation_count, sizeof(ReservationRow *));
    for (size_t i = 0; i < cluster->reservation_count; i++) {
        const struct rule *rule = cluster->reservations[i];
        if (privacy_hides_reservation(call, rule->record->reservation))
            continue;
        ReservationRow *row = reply->reservations[reply->n_reservations++] =
            message_new(&reservation_row__descriptor, &call->memory);
        row->record = rule->record->reservation;
        row->is_active = is_active(cluster, row->record);
        row->nodes = (uint32_t)rule->node_count;
        for (size_t n = 0; n < rule->node_count; n++) {
            const struct sizing *sizing = &rule->nodes[n]->sizing;
            row->cpus += sizing->size.cpus;
            row->cores += sizing->size.cpus / sizing->grain.core;
        }
    }
    call_succeed(call);
}

void rule_rows_mark_node(const struct cluster *cluster, const struct node *node, NodeRow *row)
{
    for (size_t i = 0; i < node->reservation_count; i++) {
        if (!is_active(cluster, node->reservations[i]))
            continue;
        SET(row, in_reservation, true);
        if (node->reservations[i]->is_maintenance)
            SET(row, in_maintenance, true);
    }
}

void rule_rows_add_factors(const struct cluster *cluster, const struct job *job, JobRow *row, struct arena *arena)
{
    if (job->state != JOB_STATE__PENDING)
        return;
    row->factors = arena_alloc(arena, row->n_factors = FACTOR_COUNT, sizeof *row->factors);
    priority_factors(cluster, job, row->factors);
}
