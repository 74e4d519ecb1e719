/* prospect.c - it holds until a node changes, or the job's time limit reaches into one more reservation. */
#include "ctld/sched/prospect.h"

#include "ctld/model/class.h"
#include "ctld/model/node.h"
#include "ctld/model/rules.h"
#include "ctld/sched/place.h"
#include "ctld/sched/verdict.h"

static const ReservationRecord *reservation_at(const struct cluster *cluster, size_t place)
{
    return cluster->reservations[place]->record->reservation;
}

static struct window idle_window(const struct cluster *cluster, const struct demand *way)
{
    return (struct window){ cluster->now.wall_ms, timeline_end(way, cluster->now.wall_ms), .is_idle = true };
}

/* It changes whenever time makes a difference to the way. */
static size_t count_overlaps(const struct cluster *cluster, const struct demand *way)
{
    struct window window = idle_window(cluster, way);
    size_t count = 0;
    for (size_t i = 0; i < cluster->reservation_count; i++)
        if (timeline_is_barred_by(way, reservation_at(cluster, i), &window))
            count += 1 + (reservation_at(cluster, i)->start_ms <= window.from_ms);
    return 2 * count + timeline_is_early(way, cluster->now.wall_ms);
}

static bool fits_in(const struct cluster *cluster, const struct demand *way, const struct window *window)
{
    size_t count = 0;
    struct share *shares = place(cluster, way, NULL, window, &count);
    bool fits = shares;
    shares_destroy(shares, count);
    return fits;
}

static bool has_use_for(const struct demand *way, const struct rule *reservation)
{
    for (size_t i = 0; i < reservation->node_count; i++)
        if (verdict_could_use(way, reservation->nodes[i]) && verdict_tasks_on(way, reservation->nodes[i]))
            return true;
    return false;
}

/* The last that the job could end before; or else the first that is in its way. */
static void find_reservation(const struct cluster *cluster, const struct demand *way, struct prospect *prospect)
{
    const struct window whole = idle_window(cluster, way);
    if (timeline_is_early(way, cluster->now.wall_ms))
        prospect->reservation = way->reservation->record->reservation;
    if (prospect->reservation || fits_in(cluster, way, &whole))
        return;
    for (size_t i = cluster->reservation_count; i-- && !prospect->fits_before;) {
        struct window before = whole;
        if (!timeline_is_barred_by(way, reservation_at(cluster, i), &whole) ||
            !has_use_for(way, cluster->reservations[i]))
            continue;
        prospect->reservation = reservation_at(cluster, i);
        before.until_ms = prospect->reservation->start_ms;
        prospect->fits_before = before.until_ms > before.from_ms && fits_in(cluster, way, &before);
    }
}

static void work_out(const struct cluster *cluster, const struct demand *way, struct prospect *prospect)
{
    enum partition_state state = way->partition->config->state;
    struct finding finding = verdict_survey(cluster, way, OUTLOOK_IN_SERVICE);
    for (size_t i = 0; i < cluster->class_count; i++)
        prospect->class_fits[i] =
            cluster->classes[i]->in_service_count && verdict_tasks_on(way, cluster->classes[i]->members);
    prospect->least_nodes = (uint32_t)finding.tally.nodes;
    if (state == PARTITION_DOWN || state == PARTITION_INACTIVE)
        prospect->wait = state == PARTITION_DOWN ? WAIT_PARTITION_DOWN : WAIT_PARTITION_INACTIVE;
    else if (finding.clause)
        prospect->wait = WAIT_UNAVAILABLE;
    else if (prospect->overlaps)
        find_reservation(cluster, way, prospect);
    if (prospect->reservation)
        prospect->wait = WAIT_RESERVATION;
}

const struct prospect *prospect_of(const struct cluster *cluster, struct shape *shape, size_t way)
{
    struct prospect *prospect = &shape->prospects[way];
    size_t overlaps = cluster->reservation_count ? count_overlaps(cluster, &shape->ways[way]) : 0;
    if (prospect->class_fits && prospect->node_changes == cluster->node_changes && prospect->overlaps == overlaps)
        return prospect;
    free(prospect->class_fits);
    *prospect = (struct prospect){ .class_fits = xcalloc(cluster->class_count, sizeof(bool)),
                                   .node_changes = cluster->node_changes,
                                   .overlaps = overlaps };
    work_out(cluster, &shape->ways[way], prospect);
    return prospect;
}
