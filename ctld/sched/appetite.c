/* appetite.c - lays shares that belong to no job on the nodes, and takes them all off again at the end. */
#include "ctld/sched/appetite.h"

#include "ctld/model/array.h"
#include "ctld/model/het.h"
#include "ctld/model/power.h"
#include "ctld/model/quota.h"
#include "ctld/sched/band.h"
#include "ctld/sched/joint.h"
#include "ctld/sched/line.h"
#include "ctld/sched/verdict.h"

#include <sys/param.h>

enum { MAX_JOBS_SORTED = 4096 };

enum offer_kind {
    OFFER_READY,       /* all that is up, or can be now */
    OFFER_NEW,         /* the same, less what is up */
    OFFER_IDLE,        /* the same as the first, as if idle */
    OFFER_ALL,         /* also what is backed off, or is being stopped */
    OFFER_UNDER_QUOTA, /* all, as if idle, less what a quota has refused */
};

struct draft {
    struct share *shares;
    size_t count;
};

struct sketch {
    struct cluster *cluster;
    struct line line;
    struct appetite appetite;
    struct draft *laid;
    size_t laid_count;
    struct node **offered;         /* room for all nodes */
    struct node *last;             /* of the shape's last job, if that has only one */
    struct standing refusal;       /* by a limit or a licence, of the last draft */
    const struct shape **held_for; /* beside the nodes */
    struct claims taken;           /* the nodes that a component of the job at hand may not have */
    uint32_t parties;
    bool has_met_quota;
};

/* Whether the node is off, and nothing but the provider could keep it from being started. */
static bool could_start(const struct node *node)
{
    return node->supply.record.power == POWER__POWERED_DOWN && !node->is_drained && !node->down;
}

static bool is_held_back(const struct cluster *cluster, const struct node *node)
{
    const SupplyRecord *record = &node->supply.record;
    bool is_stopping = record->power == POWER__POWERING_DOWN && !node->is_drained && node->down != DOWN_CAUSE__DECREE;
    return is_stopping || (could_start(node) && record->retry_ms > cluster->now.wall_ms);
}

/* 1 for the nodes that are to be used first, 2 for the others, and 0 for one that is not on offer. */
static int rank_of(const struct cluster *cluster, const struct node *node, enum offer_kind kind)
{
    if (node->in_service)
        return kind != OFFER_NEW;
    if (kind == OFFER_UNDER_QUOTA && node->supply.record.rebuff == REBUFF__OVER_QUOTA && node->supply.record.power)
        return 0;
    if (power_is_coming(node))
        return !node->is_drained && !node->down;
    if (is_held_back(cluster, node))
        return kind >= OFFER_ALL ? 2 : 0;
    return could_start(node) ? 2 - node->supply.is_wanted : 0;
}

static bool is_open(const struct cluster *cluster, const struct shape *shape, size_t place)
{
    const struct demand *way = &shape->ways[place];
    if (shape->way_verdicts[place] != VERDICT_FITS || timeline_is_early(way, cluster->now.wall_ms))
        return false;
    return way->partition->config->state == PARTITION_UP || way->partition->config->state == PARTITION_DRAIN;
}

static struct window window_of(const struct sketch *sketch, int64_t until_ms, enum offer_kind kind)
{
    bool is_idle = kind == OFFER_IDLE || kind == OFFER_UNDER_QUOTA;
    return (struct window){
        sketch->cluster->now.wall_ms, until_ms,       .is_now = !is_idle, .is_idle = is_idle, .round = UINT64_MAX,
        .nodes = &sketch->last,       .node_count = 1
    };
}

static struct draft draft_way(struct sketch *sketch, const struct demand *way, enum offer_kind kind)
{
    const struct cluster *cluster = sketch->cluster;
    struct draft draft = { 0 };
    struct window window = window_of(sketch, timeline_end(way, cluster->now.wall_ms), kind);
    if (sketch->last && kind == OFFER_READY && !way->wants_most_nodes &&
        (draft.shares = place(cluster, way, NULL, &window, &draft.count)))
        return draft;
    window.nodes = sketch->offered;
    window.node_count = 0;
    for (int rank = 1; rank <= 2; rank++)
        for (size_t i = 0; i < way->partition->node_count; i++)
            if (rank_of(cluster, way->partition->nodes[i], kind) == rank)
                sketch->offered[window.node_count++] = way->partition->nodes[i];
    sketch->appetite.effort += way->partition->node_count;
    draft.shares = place(cluster, way, &sketch->taken, &window, &draft.count);
    return draft;
}

static void lift_down_to(struct sketch *sketch, size_t kept)
{
    while (sketch->laid_count > kept) {
        struct draft draft = sketch->laid[--sketch->laid_count];
        for (struct share *share = draft.shares; share < draft.shares + draft.count; share++)
            load_remove(&share->node->load, share, share->way->terms, false);
        shares_destroy(draft.shares, draft.count);
    }
}

/* Takes the draft. */
static bool lay(struct sketch *sketch, struct draft draft, enum offer_kind kind)
{
    const struct demand *way = draft.shares->way;
    sketch->refusal = line_ask(&sketch->line, way, quota_of_shares(draft.shares, draft.count));
    if (kind != OFFER_UNDER_QUOTA && sketch->refusal.wait != WAIT_BUSY) {
        shares_destroy(draft.shares, draft.count);
        return false;
    }
    for (struct share *share = draft.shares; share < draft.shares + draft.count; share++)
        load_add(&share->node->load, share, way->terms, false);
    ARRAY_PUSH(sketch->laid, sketch->laid_count, draft);
    return true;
}

static bool lay_shape(struct sketch *sketch, const struct shape *shape, enum offer_kind kind)
{
    for (size_t i = 0; i < shape->way_count; i++) {
        const struct demand *way = &shape->ways[i];
        struct draft draft = is_open(sketch->cluster, shape, i) ? draft_way(sketch, way, kind) : (struct draft){ 0 };
        if (draft.shares && lay(sketch, draft, kind))
            return true;
    }
    return false;
}

static void clear_taken(const struct sketch *sketch)
{
    memset(sketch->taken.nodes, 0, sketch->cluster->config->node_count * sizeof *sketch->taken.nodes);
}

/* Each component has its nodes to itself. */
static bool lay_in_turn(struct sketch *sketch, const struct party *party, enum offer_kind kind)
{
    size_t done = 0;
    for (; done < party->count && lay_shape(sketch, party->shapes[done], kind); done++)
        for (size_t i = 0; i < sketch->laid[sketch->laid_count - 1].count; i++)
            sketch->taken.nodes[sketch->laid[sketch->laid_count - 1].shares[i].node->index] = true;
    clear_taken(sketch);
    return done == party->count;
}

static bool is_open_to_joint(const struct joint *joint, size_t component, size_t way)
{
    return is_open(joint->cluster, joint->party->shapes[component], way);
}

static bool lay_packed(struct sketch *sketch, const struct party *party, enum offer_kind kind)
{
    const struct cluster *cluster = sketch->cluster;
    const struct window window = window_of(sketch, NEVER_MS, kind);
    struct joint joint = { cluster, party, is_open_to_joint, NULL, OUTLOOK_KNOWN, &window, &sketch->taken };
    for (size_t i = 0; i < cluster->config->node_count; i++)
        sketch->taken.nodes[i] = !rank_of(cluster, cluster->nodes[i], kind);
    sketch->appetite.effort += cluster->config->node_count * party->count;
    bool is_laid = joint_search(&joint) == CLAUSE_NONE;
    clear_taken(sketch);
    for (size_t i = 0, length; i < joint.count; i += length) {
        length = band_part(joint.shares + i, joint.count - i);
        is_laid &=
            lay(sketch, (struct draft){ xmemdup(joint.shares + i, length * sizeof *joint.shares), length }, kind);
    }
    free(joint.shares);
    return is_laid;
}

/* All of its components, or none. As in band.c, they are packed together only if each has room alone. */
static bool lay_job(struct sketch *sketch, const struct job *job, enum offer_kind kind)
{
    if (!job->het_id)
        return lay_shape(sketch, job->shape, kind);
    size_t before = sketch->laid_count;
    struct party party;
    het_party(sketch->cluster, job->shape, &party);
    if (lay_in_turn(sketch, &party, kind))
        return true;
    bool has_room = true;
    for (size_t i = 0; i < party.count && has_room; i++) {
        lift_down_to(sketch, before);
        has_room = lay_shape(sketch, party.shapes[i], kind);
    }
    lift_down_to(sketch, before);
    if (has_room && lay_packed(sketch, &party, kind))
        return true;
    lift_down_to(sketch, before);
    return false;
}

/* Walks the nodes of the drafts from one on. */
struct cursor {
    size_t draft, share;
};

static struct node *next_node(const struct sketch *sketch, struct cursor *cursor)
{
    if (cursor->draft < sketch->laid_count && cursor->share == sketch->laid[cursor->draft].count)
        *cursor = (struct cursor){ cursor->draft + 1 };
    return cursor->draft < sketch->laid_count ? sketch->laid[cursor->draft].shares[cursor->share++].node : NULL;
}

static uint32_t count_absent(const struct sketch *sketch, size_t first)
{
    uint32_t count = 0;
    struct cursor cursor = { first };
    for (const struct node *node; (node = next_node(sketch, &cursor));)
        count += !node->in_service;
    return count;
}

/* Or else later jobs would take each of its nodes as that comes up or falls free, and it would never have them all. */
static void hold(struct sketch *sketch, const struct job *job, size_t first)
{
    struct cursor cursor = { first };
    if (!job->het_id && sketch->laid[first].count == 1)
        return;
    for (const struct node *node; job->place_in_queue.position && (node = next_node(sketch, &cursor));) {
        job->shape->holds_nodes = true;
        if (!sketch->held_for[node->index])
            sketch->held_for[node->index] = job->shape;
    }
}

static void want(struct sketch *sketch, const struct job *job, size_t first)
{
    uint32_t party = ++sketch->parties, size = count_absent(sketch, first);
    struct cursor cursor = { first };
    for (struct node *node; (node = next_node(sketch, &cursor));) {
        struct supply *supply = &node->supply;
        const struct wish *last = sketch->appetite.count ? &sketch->appetite.wishes[sketch->appetite.count - 1] : NULL;
        if (!supply->is_wanted || size < supply->party_size) {
            supply->party = party;
            supply->party_size = size;
        }
        supply->is_wanted = supply->is_kept = true;
        if (!node->in_service && !(last && last->job == job->id && last->node == node))
            ARRAY_PUSH(sketch->appetite.wishes, sketch->appetite.count, ((struct wish){ job->id, node }));
    }
    for (size_t i = first; i < sketch->laid_count; i++) {
        line_promise(&sketch->line, sketch->laid[i].shares, sketch->laid[i].count);
        line_claim_licenses(&sketch->line, het_component(sketch->cluster, job, (uint32_t)(i - first)));
    }
}

/* If there is room on what is up and the job has not started, that room is kept for a job ahead. */
static bool cover(struct sketch *sketch, struct job *job)
{
    size_t first = sketch->laid_count;
    if (!lay_job(sketch, job, OFFER_READY))
        return false;
    if (!count_absent(sketch, first)) {
        lift_down_to(sketch, first);
        if (!lay_job(sketch, job, OFFER_NEW))
            return false;
    }
    want(sketch, job, first);
    hold(sketch, job, first);
    job->supply_round = sketch->cluster->supplying.round;
    sketch->last = !job->het_id && sketch->laid[first].count == 1 ? sketch->laid[first].shares->node : NULL;
    return true;
}

static void weigh_refusals(const struct cluster *cluster, const struct shape *shape, struct dearth *dearth)
{
    static const int hope[] = {
        [REBUFF__NO_REBUFF] = 0, [REBUFF__BROKEN] = 1, [REBUFF__OVER_QUOTA] = 2, [REBUFF__SOLD_OUT] = 3
    };
    for (size_t i = 0; i < cluster->config->node_count; i++) {
        const struct node *node = cluster->nodes[i];
        const SupplyRecord *record = &node->supply.record;
        if (!is_held_back(cluster, node) || !verdict_shape_could_use(shape, node))
            continue;
        int64_t stopped_ms =
            deadline_on_wall(cluster, deadline_after(record->since_ms, power_times(cluster, node).suspend_timeout_s));
        dearth->retry_ms =
            MIN(dearth->retry_ms, MAX(record->retry_ms, record->power == POWER__POWERING_DOWN ? stopped_ms : 0));
        if (record->rebuff <= REBUFF__BROKEN && hope[record->rebuff] > hope[dearth->rebuff])
            dearth->rebuff = record->rebuff;
    }
}

/* A node that has come up for this job would be stopped, and started again with the next try, and so on. */
static void note_dearth(struct sketch *sketch, const struct job *job)
{
    size_t first = sketch->laid_count;
    struct dearth *dearth = &job->shape->dearth;
    struct cursor cursor = { first };
    if (!lay_job(sketch, job, OFFER_ALL))
        return;
    for (struct node *node; (node = next_node(sketch, &cursor));) {
        dearth->exists |= is_held_back(sketch->cluster, node);
        node->supply.is_kept |= !node->supply.has_worked;
    }
    lift_down_to(sketch, first);
    dearth->retry_ms = NEVER_MS;
    for (uint32_t i = 0; dearth->exists && i < het_size(job); i++)
        weigh_refusals(sketch->cluster, het_component(sketch->cluster, job, i)->shape, dearth);
}

/* For a job that no start of nodes would help now, though too few are up for it. */
static void note_obstacle(struct sketch *sketch, const struct job *job, bool is_first)
{
    size_t first = sketch->laid_count;
    struct dearth *dearth = &job->shape->dearth;
    sketch->refusal = (struct standing){ WAIT_BUSY };
    bool is_laid = lay_job(sketch, job, OFFER_IDLE);
    dearth->is_early = is_laid || sketch->refusal.wait != WAIT_BUSY;
    dearth->standing = sketch->refusal;
    if (is_laid && is_first)
        hold(sketch, job, first);
    lift_down_to(sketch, first);
}

static void note_failure(struct sketch *sketch, const struct job *job, bool is_first)
{
    note_dearth(sketch, job);
    if (!job->shape->dearth.exists && (job->shape->standing.wait == WAIT_UNAVAILABLE || !job->place_in_queue.position))
        note_obstacle(sketch, job, is_first);
}

static int compare_items(const void *a, const void *b)
{
    return heap_precedes(*(struct heap_item *const *)a, *(struct heap_item *const *)b) ? -1 : 1;
}

/* A very long queue is taken in the order of its heap, which is nearly right. */
static void cover_shape(struct sketch *sketch, struct shape *shape)
{
    size_t count = shape->queue.count;
    AUTO_FREE struct heap_item **sorted =
        count <= MAX_JOBS_SORTED ? xmemdup(shape->queue.items, count * sizeof(struct heap_item *)) : NULL;
    if (sorted)
        qsort(sorted, count, sizeof(struct heap_item *), compare_items);
    sketch->appetite.effort += sorted ? count : 0;
    sketch->last = NULL;
    shape->dearth = (struct dearth){ .is_total = shape->dearth.is_total };
    shape->holds_nodes = false;
    for (size_t i = 0; i < count; i++) {
        struct job *job = CONTAINER_OF((sorted ? sorted : shape->queue.items)[i], struct job, place_in_queue);
        for (uint32_t left = array_startable_count(job); left; left--) {
            if (!cover(sketch, job)) {
                note_failure(sketch, job, !i && job->supply_round != sketch->cluster->supplying.round);
                return;
            }
        }
    }
}

static bool is_any_other_up(const struct cluster *cluster)
{
    for (size_t i = 0; i < cluster->config->node_count; i++) {
        const struct node *node = cluster->nodes[i];
        Power power = node->supply.record.power;
        bool is_up = power != POWER__POWERED_DOWN && power != POWER__ASKED_FOR && node_is_cloud(cluster, node);
        if (is_up && (node->load.shares || !node->supply.is_kept))
            return true;
    }
    return false;
}

/* While another cloud node is up, the quota may yet have room once that has gone. */
static void judge_totality(struct sketch *sketch, struct shape *shape, bool may_be_total)
{
    const struct job *first = shape_first(shape);
    bool is_concerned = shape->dearth.exists || first->supply_round == sketch->cluster->supplying.round;
    bool is_total = may_be_total && is_concerned && !lay_job(sketch, first, OFFER_UNDER_QUOTA);
    lift_down_to(sketch, 0);
    if (is_total == shape->dearth.is_total)
        return;
    shape->dearth.is_total = is_total;
    for (struct job *job = shape->pending; job; job = job->next)
        job_sync(sketch->cluster, job);
}

static int compare_shapes(const void *left, const void *right)
{
    const struct shape *a = *(struct shape *const *)left, *b = *(struct shape *const *)right;
    if (a->top_tier != b->top_tier)
        return a->top_tier > b->top_tier ? -1 : 1;
    return job_precedes(shape_first(a), shape_first(b)) ? -1 : 1;
}

/* A node that is held no longer may be just what another job is waiting for. */
static void publish_holds(const struct sketch *sketch)
{
    struct cluster *cluster = sketch->cluster;
    for (size_t i = 0; i < cluster->config->node_count; i++) {
        struct node *node = cluster->nodes[i];
        cluster->needs_pass |=
            node->in_service && node->supply.held_for && node->supply.held_for != sketch->held_for[i];
        node->supply.held_for = sketch->held_for[i];
    }
}

struct appetite appetite_measure(struct cluster *cluster, struct job *imagined)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_FREE struct shape **shapes = NULL;
    size_t count = 0, node_count = cluster->config->node_count;
    /* Its rounds are apart from those of the passes, by which limits know what has been promised. */
    struct sketch sketch = { cluster,
                             line_begin(cluster, UINT64_MAX / 2 + ++cluster->supplying.round, &arena),
                             .appetite.effort = node_count,
                             .held_for = arena_alloc(&arena, node_count, sizeof(struct shape *)),
                             .offered = arena_alloc(&arena, node_count, sizeof(struct node *)),
                             .taken = { arena_alloc(&arena, node_count, sizeof(uint32_t)),
                                        arena_alloc(&arena, cluster->class_count, sizeof(uint32_t)) } };
    for (size_t i = 0; i < node_count; i++) {
        struct supply *supply = &cluster->nodes[i]->supply;
        supply->is_wanted = supply->is_kept = false;
        sketch.has_met_quota |= supply->record.rebuff == REBUFF__OVER_QUOTA;
    }
    for (struct shape *shape = cluster->queued_shapes; shape; shape = shape->next)
        ARRAY_PUSH(shapes, count, shape);
    if (count)
        qsort(shapes, count, sizeof(struct shape *), compare_shapes);
    for (size_t i = 0; i < count; i++)
        cover_shape(&sketch, shapes[i]);
    publish_holds(&sketch);
    sketch.last = NULL;
    if (imagined && !imagined->shape->queue.count)
        imagined->shape->dearth = (struct dearth){ 0 };
    if (imagined && !cover(&sketch, imagined))
        note_failure(&sketch, imagined, false);
    lift_down_to(&sketch, 0);
    bool may_be_total = sketch.has_met_quota && !is_any_other_up(cluster);
    for (size_t i = 0; i < count; i++)
        judge_totality(&sketch, shapes[i], may_be_total);
    free(sketch.laid);
    return sketch.appetite;
}
