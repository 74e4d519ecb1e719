/* line.c - claims are made on whole classes where they can be, and on single nodes for -w and -x. */
#include "ctld/sched/line.h"

#include "ctld/model/census.h"
#include "ctld/model/class.h"
#include "ctld/model/node.h"
#include "ctld/model/quota.h"
#include "ctld/sched/prospect.h"
#include "ctld/sched/verdict.h"

#include <sys/param.h>

static struct claims no_claims(const struct cluster *cluster, struct arena *arena)
{
    return (struct claims){ arena_alloc(arena, cluster->config->node_count, sizeof(uint32_t)),
                            arena_alloc(arena, cluster->class_count, sizeof(uint32_t)),
                            arena_alloc(arena, cluster->class_count, sizeof(bool)) };
}

struct line line_begin(const struct cluster *cluster, uint64_t round, struct arena *arena)
{
    return (struct line){ cluster,
                          round,
                          ANY_TIER,
                          no_claims(cluster, arena),
                          no_claims(cluster, arena),
                          arena_alloc(arena, cluster->config->license_list.count, sizeof(struct license_claim)),
                          { .arena = arena } };
}

/* ---- Nodes. Each of these returns a job that had claimed any of them already, or 0. Job 0 only looks. */

static void set_claim(const struct claims *claims, const struct node *node, uint32_t job)
{
    claims->nodes[node->index] = job;
    claims->has_claimed_nodes[node->class->index] |= job != 0;
}

static uint32_t claim_nodes(const struct cluster *cluster, const struct demand *way, const bool *fits,
                            struct node *const *nodes, size_t count, uint32_t job, const struct claims *claims)
{
    struct window window = { cluster->now.wall_ms, timeline_end(way, cluster->now.wall_ms) };
    uint32_t ahead = 0;
    for (size_t i = 0; i < count; i++) {
        if (!nodes[i]->in_service || !fits[nodes[i]->class->index] || demand_excludes(way, nodes[i]) ||
            timeline_is_reserved(way, nodes[i], &window))
            continue;
        uint32_t claimant = claims_on(claims, nodes[i]);
        ahead = ahead ? ahead : claimant;
        if (!claimant)
            set_claim(claims, nodes[i], job);
    }
    return ahead;
}

static uint32_t claim_classes(const struct cluster *cluster, const bool *fits, uint32_t job,
                              const struct claims *claims)
{
    uint32_t ahead = 0;
    for (size_t i = 0; i < cluster->class_count; i++) {
        if (!fits[i])
            continue;
        bool is_claimed = claims->classes[i] || claims->has_claimed_nodes[i];
        for (const struct node *node = cluster->classes[i]->members; node && is_claimed && !ahead; node = node->next)
            ahead = claims_on(claims, node);
        claims->classes[i] = claims->classes[i] ? claims->classes[i] : job;
    }
    return ahead;
}

static uint32_t claim_way(const struct cluster *cluster, struct shape *shape, size_t place, uint32_t job,
                          const struct claims *claims)
{
    const struct demand *way = &shape->ways[place];
    const struct prospect *prospect = prospect_of(cluster, shape, place);
    const bool *fits = prospect->class_fits;
    if (way->required_count && verdict_needs_only_named(way))
        return claim_nodes(cluster, way, fits, way->required, way->required_count, job, claims);
    if (way->excluded_count || (prospect->overlaps && cluster->config->scheduler_type == SCHEDULER_BUILTIN))
        return claim_nodes(cluster, way, fits, way->partition->nodes, way->partition->node_count, job, claims);
    return claim_classes(cluster, fits, job, claims);
}

/* ---- Licences and limits. Each gives WAIT_BUSY if the job can have what it asks for. */

/* It is behind another job only if enough are free. */
static struct standing ask_for_licenses(const struct line *line, const struct demand *way)
{
    const struct cluster *cluster = line->cluster;
    struct standing standing = { WAIT_BUSY };
    for (size_t i = 0; i < way->licenses.count; i++) {
        ptrdiff_t license = census_license(cluster, way->licenses.items[i].name);
        uint64_t total = cluster->config->license_list.items[license].count;
        uint64_t needed = saturating_add(cluster->licenses_used[license], way->licenses.items[i].count);
        if (needed > total)
            return (struct standing){ WAIT_LICENSES };
        if (saturating_add(needed, line->licenses[license].count) > total)
            standing = (struct standing){ WAIT_LICENSES, line->licenses[license].job };
    }
    return standing;
}

void line_claim_licenses(const struct line *line, const struct job *job)
{
    const struct gres_list *asked = &job->shape->ways->licenses;
    for (size_t i = 0; i < asked->count; i++) {
        struct license_claim *claim = &line->licenses[census_license(line->cluster, asked->items[i].name)];
        claim->count = saturating_add(claim->count, asked->items[i].count);
        claim->job = claim->job ? claim->job : job->id;
    }
}

/* Whole cores or nodes may take a job past a limit that its verdict found it within. Alone, it must still start. */
static struct standing ask_for_quota(const struct line *line, const struct demand *way, struct measures asked)
{
    for (const struct quota *quota = way->quotas; quota < way->quotas + way->quota_count; quota++) {
        if (!quota->meter || quota->measure == MEASURE__SUBMITTED_JOBS)
            continue;
        uint64_t promised = quota->meter->round == line->round ? quota->meter->promised.of[quota->measure] : 0;
        uint64_t taken = quota->meter->used.of[quota->measure] + promised, own = asked.of[quota->measure];
        if (taken && own && saturating_add(taken, own) > quota->amount)
            return (struct standing){ WAIT_QUOTA, .quota = quota, .asked = own, .promised = promised };
    }
    return (struct standing){ WAIT_BUSY };
}

struct standing line_ask(const struct line *line, const struct demand *way, struct measures asked)
{
    struct standing standing = ask_for_quota(line, way, asked);
    return standing.wait == WAIT_BUSY ? ask_for_licenses(line, way) : standing;
}

void line_promise(const struct line *line, const struct share *shares, size_t count)
{
    const struct demand *way = shares->way;
    struct measures amounts = way->meter_count ? quota_of_shares(shares, count) : (struct measures){ 0 };
    for (size_t i = 0; i < way->meter_count; i++) {
        struct meter *meter = way->meters[i];
        for (size_t measure = 0; measure < MEASURE_COUNT; measure++)
            meter->promised.of[measure] =
                amounts.of[measure] + (meter->round == line->round ? meter->promised.of[measure] : 0);
        meter->round = line->round;
    }
}

/* ---- One way */

static bool is_at_hand(const struct line *line, const struct shape *shape, size_t way)
{
    return shape->way_verdicts[way] == VERDICT_FITS &&
           (line->tier == ANY_TIER || shape->top_tier == shape->bottom_tier ||
            config_tier(shape->ways[way].partition->config) == line->tier);
}

static struct standing standing_of(const struct line *line, struct shape *shape, size_t place, bool minds_reservations)
{
    const struct demand *way = &shape->ways[place];
    const struct prospect *prospect = prospect_of(line->cluster, shape, place);
    if (prospect->wait != WAIT_BUSY && (minds_reservations || prospect->wait != WAIT_RESERVATION))
        return (struct standing){ prospect->wait, .reservation = prospect->reservation,
                                  .fits_before = prospect->fits_before };
    return line_ask(line, way, way->quota_count ? quota_least(way, prospect->least_nodes) : (struct measures){ 0 });
}

struct standing line_standing(const struct line *line, struct shape *shape)
{
    struct standing best = { WAIT_PARTITION_INACTIVE };
    for (size_t i = 0; i < shape->way_count; i++) {
        struct standing own = is_at_hand(line, shape, i) ? standing_of(line, shape, i, true) : best;
        best = own.wait < best.wait ? own : best;
    }
    return best;
}

bool line_is_open(const struct line *line, struct shape *shape, size_t way)
{
    return is_at_hand(line, shape, way) && standing_of(line, shape, way, true).wait == WAIT_BUSY;
}

bool line_may_open(const struct line *line, struct shape *shape, size_t way)
{
    return is_at_hand(line, shape, way) && standing_of(line, shape, way, false).wait == WAIT_BUSY;
}

/* Spares a walk over the nodes, in the usual case of a long queue behind one blocked job. */
static bool any_class_is_open(const struct cluster *cluster, const bool *fits, const struct claims *claims)
{
    for (size_t i = 0; i < cluster->class_count; i++)
        if (fits[i] && (!claims || !claims->classes[i]))
            return true;
    return false;
}

struct share *line_place(const struct line *line, const struct demand *way, const struct claims *claims,
                         const struct window *window, size_t *count)
{
    if (!way->wants_most_nodes || !way->quota_count)
        return place(line->cluster, way, claims, window, count);
    struct demand cut = *way;
    uint32_t too_many = MIN(way->max_nodes, (uint32_t)way->partition->node_count) + 1;
    for (cut.max_nodes = way->min_nodes; cut.max_nodes + 1 < too_many;) {
        uint32_t middle = cut.max_nodes + (too_many - cut.max_nodes) / 2;
        *(ask_for_quota(line, way, quota_least(way, middle)).wait == WAIT_BUSY ? &cut.max_nodes : &too_many) = middle;
    }
    struct share *shares = place(line->cluster, &cut, claims, window, count);
    for (size_t i = 0; shares && i < *count; i++)
        shares[i].way = way;
    return shares;
}

/* A job that has a plan keeps out of all others, so that it delays none. One that has none yields only to those ahead.
 */
struct window line_window(const struct line *line, const struct plan *plan)
{
    return (struct window){ line->cluster->now.wall_ms, .is_now = true, .round = plan ? 0 : line->round,
                            .except = plan };
}

const struct claims *line_claims_to_heed(const struct line *line, const struct plan *plan, const struct window *window)
{
    if (line->cluster->config->scheduler_type == SCHEDULER_BUILTIN)
        return &line->claimed;
    if (window->until_ms == NEVER_MS && !plan)
        return &line->closed;
    return line->held.nodes ? &line->held : NULL;
}

bool line_may_have_room(const struct line *line, struct shape *shape, size_t way, const struct claims *claims,
                        int64_t until_ms)
{
    const bool *fits = prospect_of(line->cluster, shape, way)->class_fits;
    return any_class_is_open(line->cluster, fits, claims) &&
           gaps_may_hold(&line->gaps, &shape->ways[way], fits, until_ms);
}

static struct share *try_way(struct line *line, struct shape *shape, size_t way_place, const struct plan *plan,
                             int64_t longest_ms, size_t *count)
{
    const struct cluster *cluster = line->cluster;
    const struct demand *way = &shape->ways[way_place];
    int64_t now_ms = cluster->now.wall_ms;
    struct window window = line_window(line, plan);
    window.until_ms = MIN(timeline_end(way, now_ms), longest_ms == NEVER_MS ? NEVER_MS : now_ms + longest_ms);
    const struct claims *claims = line_claims_to_heed(line, plan, &window);
    if (timeline_is_early(way, now_ms) || !line_may_have_room(line, shape, way_place, claims, window.until_ms))
        return NULL;
    struct share *shares = line_place(line, way, claims, &window, count);
    if (!shares)
        gaps_note_miss(&line->gaps, cluster, line->round);
    return shares;
}

/* Its time has come, so it yields to no other plan: if they overlap, it is only because a job was slow to go. */
struct placement line_take_up(const struct line *line, const struct plan *plan, int64_t until_ms)
{
    struct window window = { line->cluster->now.wall_ms, until_ms, .is_now = true, .round = UINT64_MAX };
    if (plan->start_ms > window.from_ms || !place_holds(plan, &window))
        return (struct placement){ 0 };
    return (struct placement){ plan->way, place_again(plan->shares, plan->count, &window), plan->count };
}

bool line_hold_to_quota(const struct line *line, struct placement *placement)
{
    if (!placement->shares || !placement->way->quota_count)
        return placement->shares;
    struct standing standing =
        ask_for_quota(line, placement->way, quota_of_shares(placement->shares, placement->count));
    if (standing.wait != WAIT_QUOTA)
        return true;
    placement->refusal = standing;
    placement->refused = placement->way;
    line_forget(placement);
    return false;
}

struct placement line_try(struct line *line, struct shape *shape, const struct plan *plan, int64_t longest_ms)
{
    struct placement placement = { 0 };
    if (plan && line_is_open(line, shape, (size_t)(plan->way - shape->ways)))
        placement = line_take_up(line, plan, timeline_end(plan->way, line->cluster->now.wall_ms));
    line_hold_to_quota(line, &placement);
    for (size_t i = 0; !placement.shares && i < shape->way_count; i++) {
        if (!(longest_ms == NEVER_MS ? line_is_open : line_may_open)(line, shape, i))
            continue;
        placement.way = &shape->ways[i];
        placement.shares = try_way(line, shape, i, plan, longest_ms, &placement.count);
        line_hold_to_quota(line, &placement);
    }
    return placement;
}

void line_forget(struct placement *placement)
{
    shares_destroy(TAKE(placement->shares), placement->count);
}

struct standing line_wait(struct line *line, const struct job *job, const struct placement *tried)
{
    struct shape *shape = job->shape;
    struct standing best = { WAIT_PARTITION_INACTIVE };

    for (size_t i = 0; i < shape->way_count; i++) {
        if (!is_at_hand(line, shape, i))
            continue;
        struct standing own = tried->refused == &shape->ways[i] ? tried->refusal : standing_of(line, shape, i, true);
        if (own.wait == WAIT_BUSY)
            own.behind = claim_way(line->cluster, shape, i, job->id, &line->claimed);
        if (own.wait == WAIT_BUSY && own.behind)
            own.wait = WAIT_PRIORITY;
        best = own.wait < best.wait ? own : best;
    }
    /* Not before its last turn, in which its own claim would be in its way. */
    if (best.wait <= WAIT_LICENSES && (line->tier == ANY_TIER || line->tier == shape->bottom_tier))
        line_claim_licenses(line, job);
    return best;
}

/* Returns a job that had claimed any of the same, or 0. */
static uint32_t claim_shape(const struct line *line, struct shape *shape, uint32_t job, const struct claims *claims)
{
    uint32_t ahead = 0;
    for (size_t i = 0; i < shape->way_count; i++) {
        if (is_at_hand(line, shape, i) && prospect_of(line->cluster, shape, i)->wait == WAIT_BUSY) {
            uint32_t claimant = claim_way(line->cluster, shape, i, job, claims);
            ahead = ahead ? ahead : claimant;
        }
    }
    return ahead;
}

uint32_t line_claim_nodes(struct line *line, struct shape *shape, uint32_t job)
{
    return claim_shape(line, shape, job, &line->claimed);
}

void line_close(struct line *line, const struct job *job)
{
    claim_shape(line, job->shape, job->id, &line->closed);
}

void line_hold_nodes(struct line *line, const struct job *job)
{
    const struct cluster *cluster = line->cluster;
    if (!job->shape->holds_nodes || (line->tier != ANY_TIER && line->tier != job->shape->bottom_tier))
        return;
    if (!line->held.nodes)
        line->held = no_claims(cluster, line->gaps.arena);
    for (size_t i = 0; i < cluster->config->node_count; i++) {
        if (cluster->nodes[i]->supply.held_for != job->shape)
            continue;
        set_claim(&line->held, cluster->nodes[i], job->id);
        set_claim(&line->closed, cluster->nodes[i], job->id);
        set_claim(&line->claimed, cluster->nodes[i], job->id);
    }
}

void line_claim_all(struct line *line, const struct job *job)
{
    line_claim_nodes(line, job->shape, job->id);
    line_claim_licenses(line, job);
}

bool line_competes(struct line *line, struct shape *shape)
{
    const struct gres_list *asked = &shape->ways->licenses;
    if (shape->standing.wait > WAIT_LICENSES)
        return false;
    for (size_t i = 0; i < asked->count; i++)
        if (line->licenses[census_license(line->cluster, asked->items[i].name)].count)
            return true;
    return shape->standing.wait < WAIT_LICENSES && claim_shape(line, shape, 0, &line->claimed);
}
