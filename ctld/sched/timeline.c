/* timeline.c - a node's load only rises where a plan starts, so those moments and the window's start are all that
 * count. */
#include "ctld/sched/timeline.h"

#include "ctld/model/node.h"
#include "ctld/model/rules.h"
#include "ctld/model/timing.h"

#include <sys/param.h>

int64_t timeline_end(const struct demand *way, int64_t start_ms)
{
    int64_t end_ms = way->terms.minutes == MINUTES_UNLIMITED ? NEVER_MS : start_ms + way->terms.minutes * MINUTE_MS;
    return way->reservation ? MIN(end_ms, way->reservation->record->reservation->end_ms) : end_ms;
}

bool timeline_is_early(const struct demand *way, int64_t at_ms)
{
    return way->reservation && at_ms < way->reservation->record->reservation->start_ms;
}

struct window timeline_window_for(const struct demand *way, const struct window *window)
{
    struct window own = *window;
    own.until_ms = MIN(own.until_ms, timeline_end(way, own.from_ms));
    return own;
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
        if (share->job && timing_latest_end(share->job) > at_ms) /* appetite.c lays shares of no job */
            add_share(snapshot, share, share->job->allocation->terms, job_is_suspended(share->job));
    for (const struct booking *each = node->bookings; each && !window->is_idle; each = each->next)
        if (each->plan->start_ms <= at_ms && at_ms < each->end_ms && counts(each->plan, window))
            add_share(snapshot, each->share, each->terms, false);
}

/* Whether the load is to be looked at where that plan starts. */
static bool rises_at(const struct booking *booking, const struct window *window)
{
    const struct plan *plan = booking->plan;
    bool is_seen_already = !window->is_now && plan->start_ms <= window->from_ms;
    return !window->is_idle && !is_seen_already && plan->start_ms < window->until_ms &&
           booking->end_ms > window->from_ms && counts(plan, window);
}

/* The most that is in use at any moment, of each thing. A job keeps the same GPUs, so those count type by type. */
static void take_peak(struct snapshot *peak, const struct node *node, const struct window *window, bool wants_gres)
{
    take_snapshot(peak, node, window, window->is_now ? INT64_MIN : window->from_ms, wants_gres);
    for (const struct booking *each = node->bookings; each; each = each->next) {
        struct snapshot then;
        if (!rises_at(each, window))
            continue;
        take_snapshot(&then, node, window, MAX(each->plan->start_ms, window->from_ms), wants_gres);
        peak->load.used.cpus = MAX(peak->load.used.cpus, then.load.used.cpus);
        peak->load.used.memory_mib = MAX(peak->load.used.memory_mib, then.load.used.memory_mib);
        peak->load.exclusive_count += then.load.exclusive_count;
        peak->load.all_memory_count += then.load.all_memory_count;
        for (size_t i = 0; i < peak->spare.count; i++)
            peak->items[i].count = MIN(peak->items[i].count, then.items[i].count);
    }
}

bool timeline_is_reserved(const struct demand *way, const struct node *node, const struct window *window)
{
    for (size_t i = 0; i < node->reservation_count; i++)
        if (timeline_is_barred_by(way, node->reservations[i], window))
            return true;
    return false;
}

struct fit timeline_fit(const struct demand *way, const struct node *node, const struct window *window)
{
    if (timeline_is_reserved(way, node, window))
        return (struct fit){ 0, CLAUSE_EXCLUDED };
    struct fit now = window->is_now ? timeline_fit_now(way, node) : (struct fit){ UINT32_MAX, .gpus = UINT32_MAX };
    if (window->is_now && (!now.tasks || !node->bookings))
        return now;
    struct snapshot peak;
    take_peak(&peak, node, window, way->needs.count);
    struct fit held = fit_beside(way, node, &peak.load, peak.spare);
    held.gpus = MIN(held.gpus, now.gpus);
    return now.tasks < held.tasks ? now : held;
}

struct size timeline_spare(const struct node *node, const struct window *window, struct stock *spare)
{
    if (window->is_now && spare)
        load_spare_stock(&node->load, &node->equipment.stock, spare);
    if (window->is_now && !node->bookings)
        return node->load.used;
    struct snapshot peak;
    take_peak(&peak, node, window, spare);
    if (!window->is_now && spare)
        stock_add_list(spare, peak.spare, NULL, 0);
    AUTO_STOCK struct stock kept = { 0 }; /* the GPUs that are free now, and that plans will need */
    for (struct gres *item = peak.items; window->is_now && item < peak.items + peak.spare.count; item++) {
        uint64_t free_now = item->type ? gres_count(spare->list, item->name, item->type) : 0;
        stock_move(spare, (struct gres){ item->name, item->type, free_now - MIN(free_now, item->count) }, &kept);
    }
    return peak.load.used;
}
