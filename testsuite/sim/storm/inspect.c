/* inspect.c - adds up what jobs hold by itself, and trusts none of the controller's own sums. */
#include "testsuite/sim/storm/inspect.h"

#include "ctld/model/array.h"
#include "ctld/model/het.h"
#include "ctld/model/node.h"
#include "ctld/model/record.h"
#include "ctld/model/shape.h"
#include "ctld/server/journal.h"
#include "testsuite/sim/fake/describe.h"
#include "testsuite/sim/fake/disk.h"
#include "testsuite/sim/fake/threads.h"
#include "testsuite/sim/storm/ledger.h"

#include <inttypes.h>

struct use {
    struct size size;
    uint64_t gpus; /* a bit for each */
    const struct job *newcomer;
    bool has_resumed;
};

/* What has been seen of the present controller. */
static struct seen {
    uint32_t life;
    uint32_t attempts[MAX_IDS]; /* one more than the last that had nodes */
    bool is_suspended[MAX_IDS];
    bool is_retired[MAX_ORDERS]; /* it is only on the disk */
} seen;

void inspect_begin(void)
{
    seen.life = 0;
}

static void add_shares(const struct job *job, bool is_new, struct use *uses)
{
    const struct allocation *allocation = job->allocation;
    for (const struct share *share = allocation->shares; share < allocation->shares + allocation->share_count;
         share++) {
        struct use *use = share->node ? &uses[share->node->index] : NULL;
        if (!use)
            continue;
        use->size.cpus += allocation->suspend_ms ? 0 : share->size.cpus;
        use->size.memory_mib += share->size.memory_mib;
        use->has_resumed |= seen.is_suspended[job->id] && !allocation->suspend_ms;
        use->newcomer = is_new ? job : use->newcomer;
        for (size_t i = 0; share->stock && i < share->stock->gpu_count; i++) {
            uint64_t bit = UINT64_C(1) << share->stock->gpus[i].id;
            if (use->gpus & bit)
                violated("overallocation: job %u has a GPU of %s that another has", job->id, share->node->name);
            use->gpus |= bit;
        }
    }
}

/* A node may shrink under its jobs, and a job that is resumed may crowd others. So only a start has to fit. */
static void check_node(const struct node *node, const struct use *use)
{
    struct size size = node->sizing.size;
    if (use->size.cpus != node->load.used.cpus || use->size.memory_mib != node->load.used.memory_mib)
        violated("overallocation: %s counts %" PRIu64 " CPUs as used, and its jobs have %" PRIu64, node->name,
                 node->load.used.cpus, use->size.cpus);
    if (use->newcomer && ((use->size.cpus > size.cpus && !use->has_resumed) || use->size.memory_mib > size.memory_mib))
        violated("overallocation: with job %u, %s has given out %" PRIu64 " CPUs and %" PRIu64 " MiB",
                 use->newcomer->id, node->name, use->size.cpus, use->size.memory_mib);
}

static void check_allocations(const struct cluster *cluster, bool is_first_look)
{
    struct use uses[MACHINE_COUNT] = { 0 };
    uint64_t licensed = 0;
    bool has_new_licensee = false;
    for (const struct job *job = cluster->jobs; job; job = job->hh.next) {
        if (!job->allocation)
            continue;
        bool is_new = seen.attempts[job->id] != job->attempt + 1 && !is_first_look;
        seen.attempts[job->id] = job->attempt + 1;
        add_shares(job, is_new, uses);
        seen.is_suspended[job->id] = job->allocation->suspend_ms;
        if (job->shape->request->licenses && job->state == JOB_STATE__RUNNING) {
            licensed++;
            has_new_licensee |= is_new;
        }
    }
    for (size_t i = 0; i < cluster->config->node_count; i++)
        check_node(cluster->nodes[i], &uses[i]);
    if (has_new_licensee && licensed > cluster->config->license_list.items->count)
        violated("overallocation: %" PRIu64 " jobs have a licence", licensed);
}

/* A job may have started earlier in the same event, on a node that is about to shrink. */
WRAPPED(cluster_configure);
int fake_cluster_configure(struct cluster *cluster, const struct config *config, struct error *err)
{
    if (storm.server && cluster == storm.server->cluster)
        check_allocations(cluster, false);
    return real_cluster_configure(cluster, config, err);
}

static void check_steps(const struct job *job)
{
    for (const struct step *step = job->allocation ? job->allocation->steps : NULL; step; step = step->next)
        for (const struct step *other = step->next; other && step->origin; other = other->next)
            if (same_string(step->origin, other->origin))
                violated("one job for each token: one srun has steps %u and %u of job %u", step->id, other->id,
                         job->id);
}

/* `families` is beside the orders. */
static void check_identity(uint32_t id, uint32_t gid, uint32_t family, uint32_t *families)
{
    const struct order *order = ledger_order_of(gid);
    uint32_t *known = &families[order - ledger.orders], other = order->id ? order->id : *known;
    ledger_check_id(id, order);
    if (order->is_refused)
        violated("refused job made: job %u is there, and its submission has failed", id);
    if (other && other != family)
        violated("one job for each token: one submission has made jobs %u and %u", other, family);
    *known = family;
}

static bool has_ended(JobState state)
{
    return state != JOB_STATE__PENDING && state != JOB_STATE__RUNNING && state != JOB_STATE__COMPLETING;
}

/* A job may leave memory while its end is still being written, but not in the controller's first instant. */
static void check_retired(const struct order *order, bool must_have_ended)
{
    AUTO_ARENA struct arena arena = { 0 };
    const JobRecord *record = disk_read_job(order->id, &arena);
    if (!record || record->gid != order->gid || (must_have_ended && !has_ended(record->state)))
        violated("acknowledged job missing: the controller does not have job %u", order->id);
}

void inspect_step(void)
{
    const struct cluster *cluster = storm.server->cluster;
    uint32_t families[MAX_ORDERS] = { 0 };
    bool is_first_look = seen.life != storm.lives;
    if (is_first_look)
        seen = (struct seen){ storm.lives };
    for (const struct job *job = cluster->jobs; job; job = job->hh.next) {
        const struct order *order = ledger_order_of(job->gid);
        check_identity(job->id, job->gid, job_seniority(job), families);
        check_steps(job);
        if (order->is_cancelled && !order->may_run_again &&
            (job->state == JOB_STATE__PENDING || job->state == JOB_STATE__RUNNING))
            violated("acknowledged change undone: job %u was cancelled, and is %s", job->id,
                     job_state_name(job->state));
    }
    check_allocations(cluster, is_first_look);
    for (size_t i = 0; i < ledger.order_count; i++) {
        if (ledger.orders[i].id && !families[i] && !seen.is_retired[i]) {
            check_retired(&ledger.orders[i], is_first_look);
            seen.is_retired[i] = true;
        }
    }
}

/* Less what is worked out anew at each start, and stored only for the history. */
static ProtobufCBinaryData pack_essence(JobRecord *record)
{
    record->has_priority = record->has_minutes = false;
    record->asked = NULL;
    return message_pack(record);
}

static void check_stored_node(const struct node *node)
{
    AUTO_ARENA struct arena arena = { 0 };
    const NodeRecord *stored = disk_read_node(node->name, &arena);
    const SupplyRecord *supply = &node->supply.record;
    if (!stored || stored->down != node->down || stored->drained != node->is_drained ||
        stored->left_ms != node->left_ms || stored->n_overrides != node->overrides.count ||
        !same_string(stored->reason, node->reason) || !same_string(stored->line, node->line->dynamic_line) ||
        !same_string(stored->report ? stored->report->boot_id : NULL, node->report ? node->report->boot_id : NULL) ||
        (stored->supply && (stored->supply->power != supply->power || stored->supply->has_order != supply->has_order)))
        violated("change not stored: node %s is not as the disk has it", node->name);
}

void inspect_stored(void)
{
    const struct server *server = storm.server;
    if (record_any_changed(server->cluster) || !threads_are_idle(server->disk) || journal_failure(server->journal))
        return;
    for (size_t i = 0; i < server->cluster->config->node_count; i++)
        check_stored_node(server->cluster->nodes[i]);
    for (const struct job *job = server->cluster->jobs; job; job = job->hh.next) {
        AUTO_ARENA struct arena arena = { 0 };
        JobRecord *stored = disk_read_job(job->id, &arena), *live = record_of_job(job, &arena);
        if (!stored)
            violated("change not stored: job %u is not on the disk", job->id);
        AUTO_BYTES ProtobufCBinaryData old = pack_essence(stored), new = pack_essence(live);
        if (old.len == new.len && memcmp(old.data, new.data, old.len) == 0)
            continue;
        struct text on_disk = { 0 }, in_memory = { 0 };
        describe_message(stored, &on_disk);
        describe_message(live, &in_memory);
        trace("on the disk: %s", on_disk.data);
        trace("in memory:   %s", in_memory.data);
        violated("change not stored: job %u is not as the disk has it", job->id);
    }
}

void inspect_end(void)
{
    uint32_t families[MAX_ORDERS] = { 0 }, elements[MAX_ORDERS] = { 0 };
    const JobRecord *job;
    for (uint32_t id = 1; (job = disk_read_job_from(id, &storm.arena)); id++) {
        id = job->id;
        check_identity(id, job->gid, job->array ? job->array : job->het ? job->het->id : id, families);
        if (!has_ended(job->state))
            violated("acknowledged job missing: job %u has left memory, and has not ended", id);
        ledger_check_outcome(job);
        AUTO_INDEXES struct indexes indexes = record_indexes(job);
        elements[ledger_order_of(job->gid) - ledger.orders] += indexes.count ? indexes.count : 1;
    }
    for (size_t i = 0; i < ledger.order_count; i++)
        if (ledger.orders[i].id && elements[i] != ledger.orders[i].size)
            violated("acknowledged job missing: job %u has %u parts in the history, and was submitted with %u",
                     ledger.orders[i].id, elements[i], ledger.orders[i].size);
}
