/* line.c - claims are made on whole classes where they can be, and on single nodes for -w and -x. */
#include "ctld/sched/line.h"

#include "ctld/model/census.h"
#include "ctld/model/class.h"
#include "ctld/model/node.h"
#include "ctld/sched/verdict.h"

struct claims line_claims(const struct cluster *cluster, struct arena *arena)
{
    return (struct claims){
        .nodes = arena_alloc(arena, cluster->config->node_count, sizeof(uint32_t)),
        .classes = arena_alloc(arena, cluster->class_count, sizeof(uint32_t)),
        .licenses = arena_alloc(arena, cluster->config->license_list.count, sizeof(struct license_claim)),
        .licenses_used = cluster->licenses_used,
    };
}

/* Spares a walk over the nodes, in the usual case of a long queue behind one blocked job. */
static bool any_class_is_open(const struct cluster *cluster, const struct demand *demand, const struct claims *claims)
{
    for (size_t i = 0; i < cluster->class_count; i++)
        if (!claims->classes[i] && cluster->classes[i]->in_service_count &&
            verdict_tasks_on(demand, cluster->classes[i]->members))
            return true;
    return false;
}

/* Each of these three returns a job that had claimed any of the nodes already, or 0. Job 0 only looks. */
static uint32_t claim_nodes(const struct demand *demand, struct node *const *nodes, size_t count, uint32_t job,
                            const struct claims *claims)
{
    uint32_t ahead = 0;
    for (size_t i = 0; i < count; i++) {
        if (!nodes[i]->in_service || demand_excludes(demand, nodes[i]) || !verdict_tasks_on(demand, nodes[i]))
            continue;
        uint32_t claimant = claims_on(claims, nodes[i]);
        ahead = ahead ? ahead : claimant;
        claims->nodes[nodes[i]->index] = claimant ? claims->nodes[nodes[i]->index] : job;
    }
    return ahead;
}

static uint32_t claim_classes(const struct cluster *cluster, const struct demand *demand, uint32_t job,
                              const struct claims *claims)
{
    uint32_t ahead = 0;
    for (size_t i = 0; i < cluster->class_count; i++) {
        const struct node_class *class = cluster->classes[i];
        if (!class->in_service_count || !verdict_tasks_on(demand, class->members))
            continue;
        for (const struct node *node = class->members; node && !ahead; node = node->next)
            ahead = claims_on(claims, node);
        claims->classes[i] = claims->classes[i] ? claims->classes[i] : job;
    }
    return ahead;
}

static uint32_t claim_way(const struct cluster *cluster, const struct demand *demand, uint32_t job,
                          const struct claims *claims)
{
    if (verdict_needs_only_named(demand))
        return claim_nodes(demand, demand->required, demand->required_count, job, claims);
    if (demand->excluded_count)
        return claim_nodes(demand, demand->partition->nodes, demand->partition->node_count, job, claims);
    return claim_classes(cluster, demand, job, claims);
}

/* What keeps a way from being tried at all, or WAIT_BUSY. */
static enum wait bar_to(const struct demand *way)
{
    enum partition_state state = way->partition->config->state;
    if (state == PARTITION_DOWN || state == PARTITION_INACTIVE)
        return state == PARTITION_DOWN ? WAIT_PARTITION_DOWN : WAIT_PARTITION_INACTIVE;
    return WAIT_BUSY;
}

/* The same, or WAIT_UNAVAILABLE if the nodes in service could not hold it even when idle. */
static enum wait prospect_of(const struct cluster *cluster, const struct demand *way)
{
    enum wait wait = bar_to(way);
    return wait == WAIT_BUSY && verdict_survey(cluster, way, OUTLOOK_IN_SERVICE).clause ? WAIT_UNAVAILABLE : wait;
}

/* WAIT_BUSY if it can have them. It is behind another job only if enough are free. */
static struct standing ask_for_licenses(const struct cluster *cluster, const struct demand *demand,
                                        const struct claims *claims)
{
    struct standing standing = { WAIT_BUSY };
    for (size_t i = 0; i < demand->licenses.count; i++) {
        ptrdiff_t license = census_license(cluster, demand->licenses.items[i].name);
        uint64_t total = cluster->config->license_list.items[license].count;
        uint64_t needed = saturating_add(claims->licenses_used[license], demand->licenses.items[i].count);
        if (needed > total)
            return (struct standing){ WAIT_LICENSES };
        if (saturating_add(needed, claims->licenses[license].count) > total)
            standing = (struct standing){ WAIT_LICENSES, claims->licenses[license].job };
    }
    return standing;
}

static void claim_licenses(const struct cluster *cluster, const struct job *job, struct claims *claims)
{
    const struct gres_list *asked = &job->shape->ways->licenses;
    for (size_t i = 0; i < asked->count; i++) {
        struct license_claim *claim = &claims->licenses[census_license(cluster, asked->items[i].name)];
        claim->count = saturating_add(claim->count, asked->items[i].count);
        claim->job = claim->job ? claim->job : job->id;
    }
}

struct placement line_try(const struct cluster *cluster, const struct shape *shape, const struct claims *claims)
{
    struct placement placement = { 0 };
    if (ask_for_licenses(cluster, shape->ways, claims).wait != WAIT_BUSY)
        return placement;
    for (size_t i = 0; !placement.shares && i < shape->way_count; i++) {
        placement.way = &shape->ways[i];
        if (shape->way_verdicts[i] == VERDICT_FITS && bar_to(placement.way) == WAIT_BUSY &&
            any_class_is_open(cluster, placement.way, claims))
            placement.shares = place(cluster, placement.way, claims, &placement.count);
    }
    return placement;
}

void line_forget(struct placement *placement)
{
    for (size_t i = 0; placement->shares && i < placement->count; i++)
        stock_destroy(placement->shares[i].stock);
    free(TAKE(placement->shares));
}

struct standing line_wait(const struct cluster *cluster, const struct job *job, struct claims *claims)
{
    const struct shape *shape = job->shape;
    struct standing best = { WAIT_PARTITION_INACTIVE }, licensed = ask_for_licenses(cluster, shape->ways, claims);
    for (size_t i = 0; i < shape->way_count; i++) {
        if (shape->way_verdicts[i] != VERDICT_FITS)
            continue;
        struct standing own = { prospect_of(cluster, &shape->ways[i]) };
        if (own.wait == WAIT_BUSY)
            own = licensed;
        if (own.wait == WAIT_BUSY)
            own.behind = claim_way(cluster, &shape->ways[i], job->id, claims);
        if (own.wait == WAIT_BUSY && own.behind)
            own.wait = WAIT_PRIORITY;
        best = own.wait < best.wait ? own : best;
    }
    if (best.wait < WAIT_UNAVAILABLE)
        claim_licenses(cluster, job, claims);
    return best;
}

/* Returns a job that had claimed any of the same, or 0. */
static uint32_t claim_shape(const struct cluster *cluster, const struct shape *shape, uint32_t job,
                            const struct claims *claims)
{
    uint32_t ahead = 0;
    for (size_t i = 0; i < shape->way_count; i++) {
        if (shape->way_verdicts[i] == VERDICT_FITS && prospect_of(cluster, &shape->ways[i]) == WAIT_BUSY) {
            uint32_t claimant = claim_way(cluster, &shape->ways[i], job, claims);
            ahead = ahead ? ahead : claimant;
        }
    }
    return ahead;
}

void line_claim_all(const struct cluster *cluster, const struct job *job, struct claims *claims)
{
    claim_shape(cluster, job->shape, job->id, claims);
    claim_licenses(cluster, job, claims);
}

bool line_competes(const struct cluster *cluster, const struct shape *shape, const struct claims *claims)
{
    const struct gres_list *asked = &shape->ways->licenses;
    if (shape->standing.wait >= WAIT_UNAVAILABLE)
        return false;
    for (size_t i = 0; i < asked->count; i++)
        if (claims->licenses[census_license(cluster, asked->items[i].name)].count)
            return true;
    return claim_shape(cluster, shape, 0, claims);
}
