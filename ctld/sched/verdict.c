/* verdict.c - fits a demand to each class of nodes, and adds up. */
#include "ctld/sched/verdict.h"

#include "ctld/model/census.h"
#include "ctld/model/class.h"
#include "ctld/model/node.h"
#include "ctld/model/quota.h"

#include <sys/param.h>

/* The whole of a node, as large as the outlook takes it to be. */
static struct capacity capacity_of(const struct node *node, enum outlook outlook)
{
    struct capacity capacity = { .node = node, .size = node->sizing.size, .gres = node->equipment.stock.list };
    bool may_grow = outlook >= (node->is_overdue ? OUTLOOK_OVERDUE : OUTLOOK_AWAITED);
    bool fills_gaps = outlook == OUTLOOK_AS_WRITTEN;
    if (node->sizing.cpus_open && (may_grow || (fills_gaps && !capacity.size.cpus)))
        capacity.size.cpus = UNBOUNDED;
    if (node->sizing.memory_open && (may_grow || (fills_gaps && !capacity.size.memory_mib)))
        capacity.size.memory_mib = UNBOUNDED;
    if (node->sizing.tmp_open && (may_grow || (fills_gaps && !capacity.size.tmp_mib)))
        capacity.size.tmp_mib = UNBOUNDED;
    if (may_grow || fills_gaps)
        capacity.gres_view = may_grow ? GRES_GROWN : GRES_GAPS_FILLED;
    return capacity;
}

struct fit verdict_fit(const struct demand *demand, const struct node *node, enum outlook outlook)
{
    return fit(demand, capacity_of(node, outlook));
}

uint32_t verdict_tasks_on(const struct demand *demand, const struct node *node)
{
    return verdict_fit(demand, node, OUTLOOK_KNOWN).tasks;
}

bool verdict_needs_only_named(const struct demand *demand)
{
    struct tally tally = { .nodes = demand->required_count };
    for (size_t i = 0; i < demand->required_count; i++)
        tally.tasks += verdict_tasks_on(demand, demand->required[i]);
    bool is_plain = !demand->needs.spread && !demand->features.group_count;
    return tally.nodes == demand->max_nodes ||
           (is_plain && tally.nodes >= demand->min_nodes && tally.tasks >= demand->tasks);
}

bool verdict_could_use(const struct demand *demand, const struct node *node)
{
    bool has_room = demand->required_count < demand->max_nodes || demand_requires(demand, node);
    struct capacity any_size = { .node = node,
                                 .size = { UNBOUNDED, UNBOUNDED, UNBOUNDED },
                                 .gres_view = GRES_UNBOUNDED };
    return has_room && !demand_excludes(demand, node) && fit(demand, any_size).tasks;
}

bool verdict_shape_could_use(const struct shape *shape, const struct node *node)
{
    for (size_t i = 0; i < shape->way_count; i++)
        if (shape->way_verdicts[i] == VERDICT_FITS && verdict_tasks_on(&shape->ways[i], node) &&
            verdict_could_use(&shape->ways[i], node))
            return true;
    return false;
}

bool verdict_minds(const struct demand *demand, unsigned aspects)
{
    return aspects & ASPECT_SIZE || (aspects & ASPECT_GRES && demand->needs.count) ||
           (aspects & ASPECT_TMP && demand->request->tmp_mib);
}

static uint64_t amount_for(const struct fit *held, const struct node *node)
{
    if (held->need)
        return gres_count(node->equipment.stock.list, held->need->name, held->need->type);
    if (held->clause == CLAUSE_TMP)
        return node->sizing.size.tmp_mib;
    return held->clause == CLAUSE_CPUS || held->clause == CLAUSE_SOCKETS ? node->sizing.size.cpus
                                                                         : node->sizing.size.memory_mib;
}

/* Of the nodes that fall short, remembers the one that got furthest, and then the largest. */
static void note_shortfall(struct finding *finding, struct fit held, const struct node *node)
{
    if (held.clause == CLAUSE_NONE)
        return;
    bool is_same = held.clause == finding->node_clause && held.need == finding->need;
    bool is_further = held.clause == finding->node_clause ? !is_same && held.need > finding->need
                                                          : held.clause > finding->node_clause;
    if (!is_same && held.clause > CLAUSE_PARTITION && finding->node_clause > CLAUSE_PARTITION)
        finding->is_narrowed = true;
    if (is_further || (is_same && amount_for(&held, node) > amount_for(&held, finding->node))) {
        finding->node_clause = held.clause;
        finding->need = held.need;
        finding->node = node;
    }
}

static bool counts(const struct node *node, enum outlook outlook)
{
    return outlook != OUTLOOK_IN_SERVICE || node->in_service;
}

/* A member that the demand does not name, since an explanation will mention it. There is one. */
static const struct node *unnamed_member(const struct demand *demand, const struct node_class *class)
{
    const struct node *node = class->members;
    while (node->next && (demand_excludes(demand, node) || demand_requires(demand, node)))
        node = node->next;
    return node;
}

/* One offer for each class, less the nodes that -w and -x name. Returns how many of them hold any task. */
static size_t gather_offers(const struct cluster *cluster, const struct demand *demand, enum outlook outlook,
                            struct offer *offers, struct finding *finding)
{
    for (size_t i = 0; i < cluster->class_count; i++)
        offers[i].nodes =
            outlook == OUTLOOK_IN_SERVICE ? cluster->classes[i]->in_service_count : cluster->classes[i]->count;
    for (size_t i = 0; i < demand->required_count; i++)
        offers[demand->required[i]->class->index].nodes--;
    for (size_t i = 0; i < demand->excluded_count; i++) {
        const struct node *node = demand->excluded[i];
        offers[node->class->index].nodes -= counts(node, outlook);
        enum clause clause = verdict_fit(demand, node, outlook).clause;
        if (clause != CLAUSE_PARTITION && clause != CLAUSE_FEATURES)
            note_shortfall(finding, (struct fit){ 0, CLAUSE_EXCLUDED }, node);
    }

    size_t usable = 0;
    for (size_t i = 0; i < cluster->class_count; i++) {
        if (!offers[i].nodes)
            continue;
        const struct node *node = unnamed_member(demand, cluster->classes[i]);
        struct fit held = verdict_fit(demand, node, outlook);
        note_shortfall(finding, held, node);
        if (held.tasks)
            offers[usable++] = spread_offer(held, offers[i].nodes);
    }
    return usable;
}

static struct finding survey_nodes(const struct cluster *cluster, const struct demand *demand, enum outlook outlook,
                                   uint32_t most_nodes)
{
    struct finding finding = { 0 };
    size_t named = demand->required_count;
    AUTO_FREE struct offer *offers = xcalloc(named + cluster->class_count, sizeof *offers);
    for (size_t i = 0; i < named; i++) {
        const struct node *node = demand->required[i];
        struct fit held = verdict_fit(demand, node, outlook);
        if (!held.tasks || !counts(node, outlook))
            return (struct finding){
                .clause = held.tasks ? CLAUSE_NODE_COUNT : held.clause,
                .node = node,
                .need = held.need,
                .is_named = true,
            };
        note_shortfall(&finding, held, node);
        offers[i] = spread_offer(held, 1);
        offers[i].is_named = true;
    }

    size_t count = named + gather_offers(cluster, demand, outlook, offers + named, &finding);
    struct spread spread = spread_choose(demand, offers, count, demand->min_nodes, most_nodes);
    finding.tally = spread.tally;
    finding.groups = spread.groups;
    finding.clause = spread.clause;
    if (!count)
        finding.clause = finding.node_clause ? finding.node_clause : CLAUSE_PARTITION;
    return finding;
}

static struct finding survey_hardware(const struct cluster *cluster, const struct demand *demand, enum outlook outlook,
                                      uint32_t most_nodes)
{
    struct finding finding = survey_nodes(cluster, demand, outlook, most_nodes);
    if (finding.clause || finding.tally.nodes < 2 || cluster->zones.count < 2)
        return finding;
    struct demand within = *demand;
    for (size_t i = 0; i < cluster->zones.count; i++) {
        within.zone = cluster->zones.items[i];
        struct finding own = survey_nodes(cluster, &within, outlook, most_nodes);
        if (!own.clause) {
            finding.tally = own.tally;
            return finding;
        }
    }
    finding.clause = CLAUSE_ZONE;
    return finding;
}

const struct gres *verdict_missing_license(const struct cluster *cluster, const struct demand *demand)
{
    for (size_t i = 0; i < demand->licenses.count; i++) {
        const struct gres *asked = &demand->licenses.items[i];
        if (census_license(cluster, asked->name) < 0 ||
            asked->count > gres_count(cluster->config->license_list, asked->name, NULL))
            return asked;
    }
    return NULL;
}

/* The partition's limits come last, so that a request stopped by one would run if the limit were lifted. */
struct finding verdict_survey(const struct cluster *cluster, const struct demand *demand, enum outlook outlook)
{
    if (!demand->partition)
        return (struct finding){ .clause = CLAUSE_NO_PARTITION };
    if (demand->bar)
        return (struct finding){ .clause = CLAUSE_ACCESS };
    if (demand->missing_node)
        return (struct finding){ .clause = CLAUSE_NO_NODE };
    if (demand->unreserved_node)
        return (struct finding){ .clause = CLAUSE_UNRESERVED };
    const struct gres *license = verdict_missing_license(cluster, demand);
    if (license)
        return (struct finding){ .clause = CLAUSE_LICENSES, .license = license };
    /* First the very search that placement will make. */
    uint32_t most_nodes = demand_most_nodes(demand);
    struct finding finding = survey_hardware(cluster, demand, outlook, most_nodes);
    if (finding.clause && finding.clause != CLAUSE_TOO_COMPLEX && most_nodes < demand->max_nodes)
        finding = survey_hardware(cluster, demand, outlook, demand->max_nodes);
    if (!finding.clause && demand->terms.minutes > demand->partition->config->max_minutes)
        finding.clause = CLAUSE_MAX_TIME;
    if (!finding.clause && demand->quota_count &&
        (finding.quota = quota_breach(demand, quota_least(demand, finding.tally.nodes))))
        finding.clause = CLAUSE_QUOTA;
    if (!finding.clause && finding.tally.nodes > most_nodes)
        finding.clause = CLAUSE_MAX_NODES;
    return finding;
}

bool verdict_blames_policy(const struct cluster *cluster, const struct shape *shape)
{
    for (const struct demand *way = shape->ways; way < shape->ways + shape->way_count; way++) {
        struct finding finding = verdict_survey(cluster, way, OUTLOOK_AWAITED);
        struct demand unlimited = *way;
        unlimited.max_memory = (struct memory_rule){ 0 };
        unlimited.quota_count = 0;
        if (finding.clause == CLAUSE_UNRESERVED || finding.clause == CLAUSE_NO_PARTITION ||
            finding.clause == CLAUSE_ACCESS)
            return true;
        enum clause clause = verdict_survey(cluster, &unlimited, OUTLOOK_AWAITED).clause;
        if (!clause || clause == CLAUSE_MAX_TIME || clause == CLAUSE_MAX_NODES)
            return true;
    }
    return false;
}

const char *verdict_word(enum verdict verdict)
{
    static const char *const words[] = {
        [VERDICT_FITS] = "fits", [VERDICT_UNDECIDED] = "undecided", [VERDICT_NEVER] = "never"
    };
    return words[verdict];
}

static enum verdict judge_way(const struct cluster *cluster, const struct demand *demand)
{
    if (!verdict_survey(cluster, demand, OUTLOOK_KNOWN).clause)
        return VERDICT_FITS;
    return verdict_survey(cluster, demand, OUTLOOK_AWAITED).clause ? VERDICT_NEVER : VERDICT_UNDECIDED;
}

void verdict_judge(const struct cluster *cluster, struct shape *shape)
{
    shape->verdict = VERDICT_NEVER;
    shape->top_tier = 0;
    shape->bottom_tier = UINT32_MAX;
    for (size_t i = 0; i < shape->way_count; i++) {
        shape->way_verdicts[i] = judge_way(cluster, &shape->ways[i]);
        shape->verdict = MIN(shape->verdict, shape->way_verdicts[i]);
        if (shape->way_verdicts[i] != VERDICT_FITS)
            continue;
        shape->top_tier = MAX(shape->top_tier, config_tier(shape->ways[i].partition->config));
        shape->bottom_tier = MIN(shape->bottom_tier, config_tier(shape->ways[i].partition->config));
    }
}
