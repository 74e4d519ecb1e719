/* oracle.c - says what a good allocation is, and then tries every set of nodes and every way to deal it out. */
#include "testsuite/unit/oracle.h"

#include "common/base/text.h"
#include "testsuite/unit/oracle_features.h"
#include "testsuite/unit/oracle_request.h"
#include "testsuite/unit/oracle_sizes.h"

#include <check.h>
#include <sys/param.h>

enum { MAX_TASKS = 64, MAX_GPUS = 32 };

struct trial {
    const struct sketch *sketch;
    const struct sketch_partition *partition;
    const struct order *order;
    bool hopes;
};

/* What is dealt out to the nodes: tasks, and the GPUs of --gpus. */
struct hand {
    uint32_t tasks, gpus;
};

/* ---- One node */

/* Returns whether the hand is one that the request allows. */
static bool gpus_for(const struct order *order, struct hand hand, uint32_t gpus[GPU_TYPES])
{
    for (int type = 0; type < GPU_TYPES; type++) {
        gpus[type] = MAX(order->gpus_per_node[type], order->gpus_per_task[type] * hand.tasks);
        if (!order->gpus_in_all[type])
            continue;
        if (!hand.gpus || (gpus[type] && gpus[type] != hand.gpus))
            return false;
        gpus[type] = hand.gpus;
    }
    return order->tasks ? hand.tasks <= order->tasks_per_node : hand.tasks == order->tasks_per_node;
}

static bool has_gpus(const struct room *room, const uint32_t gpus[GPU_TYPES])
{
    uint32_t lacking = 0;
    for (int type = A100; type < GPU_TYPES; type++)
        lacking += gpus[type] - MIN(gpus[type], room->amounts.gpus[type]);
    return lacking <= (room->types_are_open ? room->amounts.gpus[UNTYPED] : 0) &&
           gpus_total(gpus) <= gpus_total(room->amounts.gpus);
}

static uint64_t memory_for(const struct trial *trial, const struct amounts *taken, uint64_t whole_mib,
                           uint64_t limit_mib)
{
    const Resources *request = trial->order->request;
    const struct sketch_partition *partition = trial->partition;
    if (request->has_memory_per_node_mib)
        return request->memory_per_node_mib ? request->memory_per_node_mib : whole_mib;
    if (request->has_memory_per_cpu_mib)
        return request->memory_per_cpu_mib * taken->cpus;
    if (request->has_memory_per_gpu_mib)
        return request->memory_per_gpu_mib * gpus_total(taken->gpus);
    if (partition->default_cpu_memory_mib)
        return (uint64_t)partition->default_cpu_memory_mib * taken->cpus;
    return MIN(partition->default_node_memory_mib ? partition->default_node_memory_mib : whole_mib, limit_mib);
}

/* Whether the node holds the hand, and what that takes. */
static bool node_holds(const struct trial *trial, uint32_t index, struct hand hand, struct amounts *taken)
{
    const Resources *request = trial->order->request;
    if (!gpus_for(trial->order, hand, taken->gpus))
        return false;
    struct room room = oracle_room(trial->sketch, index, trial->hopes);
    taken->cpus = MAX(hand.tasks * MAX(request->cpus_per_task, 1), gpus_total(taken->gpus) * request->cpus_per_gpu);
    taken->cpus = MAX(taken->cpus, request->min_node_cpus);

    /* No node has to grow in order to give all that it has. */
    uint64_t whole_mib = oracle_room(trial->sketch, index, false).amounts.memory_mib;
    uint64_t limit_mib = trial->partition->max_memory_mib ? trial->partition->max_memory_mib : UINT32_MAX;
    uint64_t memory_mib = memory_for(trial, taken, whole_mib, limit_mib);
    taken->memory_mib = (uint32_t)memory_mib;
    return taken->cpus <= room.amounts.cpus && memory_mib <= MIN(room.amounts.memory_mib, limit_mib) &&
           request->tmp_mib <= room.amounts.tmp_mib && has_gpus(&room, taken->gpus) && trial->order->nics <= room.nics;
}

/* ---- All of them */

static bool is_allowed(const struct trial *trial)
{
    const Resources *request = trial->order->request;
    const struct sketch_partition *partition = trial->partition;
    for (int i = 0; i < SKETCH_LICENSES; i++)
        if (trial->order->licenses[i] > trial->sketch->licenses[i])
            return false;
    return !trial->order->wants_the_unknown && !partition->is_root_only &&
           (!partition->allowed_account || same_string(partition->allowed_account, request->account)) &&
           (!partition->max_minutes || request->minutes <= partition->max_minutes);
}

static bool is_within(uint32_t amount, uint32_t limit)
{
    return !limit || amount <= limit;
}

/* The manual holds the limits against the least that the job needs on that many nodes. */
static bool keeps_limits(const struct trial *trial, uint32_t nodes)
{
    const struct order *order = trial->order;
    const Resources *request = order->request;
    uint32_t tasks = order->tasks ? order->tasks : nodes * order->tasks_per_node, gpus = 0;
    for (int type = 0; type < GPU_TYPES; type++)
        gpus +=
            MAX(MAX(order->gpus_per_node[type] * nodes, order->gpus_per_task[type] * tasks), order->gpus_in_all[type]);
    uint32_t cpus =
        MAX(MAX(tasks * MAX(request->cpus_per_task, 1), gpus * request->cpus_per_gpu), nodes * request->min_node_cpus);
    return is_within(request->minutes, trial->sketch->limits.minutes) &&
           is_within(nodes, trial->sketch->limits.nodes) && is_within(cpus, trial->sketch->limits.cpus) &&
           is_within(gpus, trial->sketch->limits.gpus);
}

static bool nodes_suit(const struct trial *trial, unsigned nodes)
{
    const struct order *order = trial->order;
    uint32_t count = (uint32_t)__builtin_popcount(nodes);
    if (!keeps_limits(trial, count) || (order->request->reservation && nodes & ~trial->sketch->reserved_nodes))
        return false;
    return !(nodes & ~trial->partition->nodes) && !(nodes & order->excluded_nodes) &&
           !(order->required_nodes & ~nodes) && count >= order->least_nodes && count <= order->most_nodes &&
           (!trial->partition->max_nodes || count <= trial->partition->max_nodes) &&
           oracle_features_met(trial->sketch, order->request->constraint, nodes);
}

/* ---- The search */

/* Hands, or sums of them: a bit for each number of GPUs, by tasks. If the order has no total, tasks count as 0. */
struct hands {
    uint64_t gpus[MAX_TASKS + 1];
};

static struct hands hands_of_node(const struct trial *trial, uint32_t index, struct hand all)
{
    struct hands hands = { 0 };
    for (uint32_t tasks = 1; tasks <= (all.tasks ? all.tasks : trial->order->tasks_per_node); tasks++)
        for (uint32_t gpus = 0; gpus <= all.gpus; gpus++)
            if (node_holds(trial, index, (struct hand){ tasks, gpus }, &(struct amounts){ 0 }))
                hands.gpus[all.tasks ? tasks : 0] |= UINT64_C(1) << gpus;
    return hands;
}

static struct hands add_hands(const struct hands *a, const struct hands *b, struct hand all)
{
    struct hands sums = { 0 };
    for (uint32_t tasks = 0; tasks <= all.tasks; tasks++)
        for (uint32_t gpus = 0; gpus <= all.gpus; gpus++)
            if (a->gpus[tasks] >> gpus & 1)
                for (uint32_t more = 0; tasks + more <= all.tasks; more++)
                    sums.gpus[tasks + more] |= b->gpus[more] << gpus;
    return sums;
}

static bool can_run(const struct trial *trial)
{
    struct hand all = { trial->order->tasks, gpus_total(trial->order->gpus_in_all) };
    struct hands of_node[SKETCH_NODES];
    if (!is_allowed(trial))
        return false;
    for (uint32_t i = 0; i < SKETCH_NODES; i++)
        of_node[i] = hands_of_node(trial, i, all);
    for (unsigned nodes = 1; nodes < 1U << SKETCH_NODES; nodes++) {
        if (!nodes_suit(trial, nodes))
            continue;
        struct hands sums = { .gpus[0] = 1 };
        for (uint32_t i = 0; i < SKETCH_NODES; i++)
            if (nodes >> i & 1)
                sums = add_hands(&sums, &of_node[i], all);
        if (sums.gpus[all.tasks] >> all.gpus & 1)
            return true;
    }
    return false;
}

static bool can_run_anywhere(const struct sketch *sketch, const struct order *order, bool hopes)
{
    for (uint32_t i = 0; i < sketch->partition_count; i++)
        if (order->partitions >> i & 1 && can_run(&(struct trial){ sketch, &sketch->partitions[i], order, hopes }))
            return true;
    return false;
}

enum answer oracle_judge(const struct sketch *sketch, const Resources *request)
{
    struct order order;
    if (!oracle_read(sketch, request, &order))
        return ANSWER_MALFORMED;
    if (order.tasks > MAX_TASKS || gpus_total(order.gpus_in_all) > MAX_GPUS)
        ck_abort_msg("the request is too large for the oracle");
    if (can_run_anywhere(sketch, &order, false))
        return ANSWER_FITS;
    return can_run_anywhere(sketch, &order, true) ? ANSWER_UNDECIDED : ANSWER_NEVER;
}

static bool portion_is_right(const struct trial *trial, uint32_t index, const struct portion *portion, struct hand hand)
{
    const struct amounts *given = &portion->amounts;
    struct room room = oracle_room(trial->sketch, index, false);
    struct amounts due = { 0 };
    return node_holds(trial, index, hand, &due) && given->cpus == due.cpus && given->memory_mib == due.memory_mib &&
           portion->nics == trial->order->nics && gpus_total(given->gpus) == gpus_total(due.gpus) &&
           has_gpus(&(struct room){ *given }, due.gpus) && has_gpus(&room, given->gpus);
}

bool oracle_accepts(const struct sketch *sketch, const Resources *request, const char *partition,
                    const struct portion portions[SKETCH_NODES])
{
    int index = partition[1] - '0';
    struct order order;
    struct trial trial = { sketch, &sketch->partitions[index], &order };
    struct hand all = { 0 };
    unsigned nodes = 0;
    if (!oracle_read(sketch, request, &order) || !(order.partitions >> index & 1) || !is_allowed(&trial))
        return false;
    for (uint32_t i = 0; i < SKETCH_NODES; i++) {
        struct hand hand = { portions[i].tasks };
        if (!hand.tasks)
            continue;
        hand.gpus = gpus_total(order.gpus_in_all) ? gpus_total(portions[i].amounts.gpus) : 0;
        if (!portion_is_right(&trial, i, &portions[i], hand))
            return false;
        nodes |= 1U << i;
        all.tasks += hand.tasks;
        all.gpus += hand.gpus;
    }
    return nodes_suit(&trial, nodes) && (!order.tasks || all.tasks == order.tasks) &&
           all.gpus == gpus_total(order.gpus_in_all);
}

const char *answer_name(enum answer answer)
{
    static const char *const names[] = { "fits", "undecided", "never", "malformed" };
    return names[answer];
}
