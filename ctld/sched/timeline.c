/* timeline.c - a node's load only rises where a plan starts, so those moments and the window's start are all to try. */
#include "ctld/sched/timeline.h"

#include "ctld/model/node.h"
#include "ctld/model/rules.h"
#include "ctld/model/timing.h"

#include <sys/param.h>

int64_t timeline_end(const struct demand *way, int64_t start_ms)
{
    int64_t end_ms =
        way->terms.minutes == MINUTES_UNLIMITED ? NEVER_MS : start_ms + way->terms.minutes * INT64_C(60000);
    return way->reservation ? MIN(end_ms, way->reservation->record->reservation->end_ms) : end_ms;
}

/* Where reservations overlap, the jobs of both may run, unless just one is for maintenance. */
bool timeline_is_barred_by(const struct demand *way, const ReservationRecord *reservation, const struct window *window)
{
    const ReservationRecord *own = way->reservation ? way->reservation->record->reservation : NULL;
    return reservation->start_ms < window->until_ms && reservation->end_ms > window->from_ms &&
           (!own || (reservation->is_maintenance && !own->is_maintenance));
}

/* A job that took all CPUs or all memory has all of them, also if the node has grown since. */
static struct fit fit_beside(const struct demand *way, const struct node *node, const struct load *load,
                             struct gres_list gres)
{
    struct size size = node->sizing.size, used = load->used;
    if (load->exclusive_count)
        used.cpus = UNBOUNDED;
    if (load->all_memory_count)
        used.memory_mib = UNBOUNDED;
    if (!way->uses_memory_up)
        used.memory_mib = 0;
    /* A node that has shrunk below what it holds has nothing free. */
    if (used.cpus >= size.cpus || used.memory_mib > size.memory_mib)
        return (struct fit){ 0, used.cpus >= size.cpus ? CLAUSE_CPUS : CLAUSE_MEMORY };
    struct size spare = { size.cpus - used.cpus, size.memory_mib - used.memory_mib, size.tmp_mib };
    return fit(way, (struct capacity){ node, spare, used.cpus, used.memory_mib, gres });
}

struct fit timeline_fit_now(const struct demand *way, const struct node *node)
{
    if (!way->needs.count || node->load.used.cpus >= node->sizing.size.cpus)
        return fit_beside(way, node, &node->load, (struct gres_list){ 0 });
    AUTO_STOCK struct stock stock = { 0 };
    load_spare_stock(&node->load, &node->equipment.stock, &stock);
    return fit_beside(way, node, &node->load, stock.list);
}

/* A node at one moment. Which GPUs will be free is not known, so they are only counted. */
struct snapshot {
    struct load load;
    struct gres_list spare; /* empty, unless it is wanted */
    struct gres items[GRES_MAX_NODE_ITEMS];
};

static void add_share(struct snapshot *snapshot, const struct share *share, struct terms terms, bool is_suspended)
{
    load_count(&snapshot->load, share, terms, is_suspended, 1);
    for (struct gres *item = snapshot->items; share->stock && item < snapshot->items + snapshot->spare.count; item++)
        for (size_t i = 0; i < share->stock->list.count && !item->is_never_used_up; i++)
            if (gres_is(&share->stock->list.items[i], item->name, NULL) &&
                gres_same_type(share->stock->list.items[i].type, item->type))
                item->count -= MIN(item->count, share->stock->list.items[i].count);
}

static bool counts(const struct plan *plan, const struct window *window)
{
    return plan != window->except && (!window->round || plan->round == window->round);
}

static void take_snapshot(struct snapshot *snapshot, const struct node *node, const struct window *window,
                          int64_t at_ms, bool wants_gres)
{
    const struct gres_list *all = &node->equipment.stock.list;
    snapshot->load = (struct load){ 0 };
    snapshot->spare = (struct gres_list){ snapshot->items, wants_gres ? MIN(all->count, GRES_MAX_NODE_ITEMS) : 0 };
    for (size_t i = 0; i < snapshot->spare.count; i++)
        snapshot->items[i] = all->items[i];
    for (const struct share *share = node->load.shares; share && !window->is_idle; share = share->next)
        if (timing_latest_end(share->job) > at_ms)
            add_share(snapshot, share, share->job->allocation->terms, job_is_suspended(share->job));
    for (const struct booking *each = node->bookings; each && !window->is_idle; each = each->next)
        if (each->plan->start_ms <= at_ms && at_ms < each->plan->end_ms && counts(each->plan, window))
            add_share(snapshot, each->share, each->plan->terms, false);
}

static struct fit fit_at(const struct demand *way, const struct node *node, const struct window *window, int64_t at_ms)
{
    struct snapshot snapshot;
    take_snapshot(&snapshot, node, window, at_ms, way->needs.count);
    return fit_beside(way, node, &snapshot.load, snapshot.spare);
}

static struct fit lesser(struct fit a, struct fit b)
{
    a.gpus = b.gpus = MIN(a.gpus, b.gpus);
    return b.tasks < a.tasks ? b : a;
}

struct fit timeline_fit(const struct demand *way, const struct node *node, const struct window *window)
{
    for (size_t i = 0; i < node->reservation_count; i++)
        if (timeline_is_barred_by(way, node->reservations[i], window))
            return (struct fit){ 0, CLAUSE_EXCLUDED };
    bool is_real = window->is_now && !window->is_idle;
    struct fit held = is_real ? timeline_fit_now(way, node) : fit_at(way, node, window, window->from_ms);
    for (const struct booking *each = node->bookings; each && held.tasks && !window->is_idle; each = each->next) {
        const struct plan *plan = each->plan;
        bool is_seen_already = !is_real && plan->start_ms <= window->from_ms;
        if (!is_seen_already && plan->start_ms < window->until_ms && plan->end_ms > window->from_ms &&
            counts(plan, window))
            held = lesser(held, fit_at(way, node, window, MAX(plan->start_ms, window->from_ms)));
    }
    return held;
}

uint64_t timeline_start(const struct node *node, const struct window *window, struct stock *spare)
{
    if (window->is_now && !window->is_idle) {
        if (spare)
            load_spare_stock(&node->load, &node->equipment.stock, spare);
        return node->load.used.cpus;
    }
    struct snapshot snapshot;
    take_snapshot(&snapshot, node, window, window->from_ms, spare);
    if (spare)
        stock_add_list(spare, snapshot.spare, NULL, 0);
    return snapshot.load.used.cpus;
}
