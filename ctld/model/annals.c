/* annals.c - sums up what runs have used, and writes a step down when it starts and again when it ends. */
#include "ctld/model/annals.h"

#include "common/base/hostlist.h"
#include "ctld/model/shape.h"

#include <sys/param.h>

enum { CLOCKS_DIFFER_MS = 1000 };

static void note(struct cluster *cluster, struct record record)
{
    ARRAY_PUSH(cluster->changes.annals, cluster->changes.annal_count, record);
}

/* As in Slurm, a step that a signal has ended counts as cancelled. */
static JobState state_of(const struct step *step)
{
    static const JobState states[] = {
        [RUN_OUTCOME__STOPPED] = JOB_STATE__CANCELLED,
        [RUN_OUTCOME__ABANDONED] = JOB_STATE__CANCELLED,
        [RUN_OUTCOME__LOST] = JOB_STATE__NODE_FAIL,
        [RUN_OUTCOME__UNSTARTED] = JOB_STATE__FAILED,
    };
    if (step->live_count)
        return JOB_STATE__RUNNING;
    if (step->is_out_of_memory)
        return JOB_STATE__OUT_OF_MEMORY;
    if (step->outcome == RUN_OUTCOME__STOPPED && step->minutes && !step->is_cancelled &&
        step->end_ms - step->start_ms + CLOCKS_DIFFER_MS >= step->minutes * MINUTE_MS)
        return JOB_STATE__TIMEOUT;
    if ((size_t)step->outcome < COUNT_OF(states) && states[step->outcome])
        return states[step->outcome];
    if (step->exit.signal)
        return JOB_STATE__CANCELLED;
    return step->exit.code ? JOB_STATE__FAILED : JOB_STATE__COMPLETED;
}

static void describe_nodes(Stint *stint, const struct allocation *allocation, const struct step *step,
                           struct arena *arena)
{
    AUTO_STRINGS struct strings names = { 0 };
    AUTO_STOCK struct stock stock = { 0 };
    char **used = arena_alloc(arena, allocation->share_count, sizeof *used);
    Allotment *given = stint->given = message_new(&allotment__descriptor, arena);
    hostlist_expand(allocation->node_list, &names, &(struct error){ 0 }); /* the shares may have lost their nodes */
    for (size_t i = 0; i < MIN(allocation->share_count, names.count); i++) {
        const struct share *share = &allocation->shares[i];
        const struct run *run = &step->runs[i];
        if (!run->tasks)
            continue;
        used[given->nodes++] = names.items[i];
        SET(given, tasks, given->tasks + run->tasks);
        given->cpus += run->size.cpus;
        given->memory_mib =
            saturating_add(given->memory_mib, run->size.memory_mib ? run->size.memory_mib : share->size.memory_mib);
        if (run->stock || share->stock)
            stock_add_counts(&stock, (run->stock ? run->stock : share->stock)->list);
        if (stint->usage && stint->usage->peak_share == i)
            stint->usage->peak_node = arena_strdup(arena, names.items[i]);
    }
    given->gres = arena_take(arena, gres_format_list(stock.list));
    stint->node_list = arena_take(arena, hostlist_fold(used, given->nodes));
}

Stint *annals_describe_step(const struct job *job, const struct step *step, struct arena *arena)
{
    Stint *stint = message_new(&stint__descriptor, arena);
    SET(stint, step, step->id);
    stint->name = step->id == STEP_BATCH ? "batch" : step->name ? step->name : job->name;
    stint->state = (char *)job_state_name(state_of(step));
    stint->start_ms = step->start_ms;
    stint->end_ms = step->end_ms;
    stint->exit = (Exit *)&step->exit;
    if (step->id != STEP_BATCH)
        SET(stint, plane, step->plane);
    stint->usage = step->usage.tasks ? arena_memdup(arena, &step->usage, sizeof step->usage) : NULL;
    describe_nodes(stint, job->allocation, step, arena);
    return stint;
}

void annals_note_step(struct cluster *cluster, const struct job *job, const struct step *step)
{
    AUTO_ARENA struct arena arena = { 0 };
    note(cluster, (struct record){ RECORD_STEP, job->id, .bytes = message_pack(annals_describe_step(job, step, &arena)),
                                   .attempt = job->attempt, .step = step->id });
}

void annals_add_usage(Usage *sum, const Usage *more)
{
    if (!more)
        return;
    if (!sum->tasks || more->peak_kib > sum->peak_kib) {
        sum->peak_kib = more->peak_kib;
        sum->peak_task = more->peak_task;
        SET_UNLESS_0(sum, peak_share, more->peak_share);
    }
    sum->tasks = (uint32_t)MIN((uint64_t)sum->tasks + more->tasks, UINT32_MAX);
    sum->user_us = saturating_add(sum->user_us, more->user_us);
    sum->system_us = saturating_add(sum->system_us, more->system_us);
    sum->peak_sum_kib = saturating_add(sum->peak_sum_kib, more->peak_sum_kib);
}

void annals_note_run(struct cluster *cluster, const struct share *share, struct step *step, const RunEnded *end)
{
    struct allocation *allocation = share->job->allocation;
    int64_t at_ms = end->at_ms ? MIN(end->at_ms, cluster->now.wall_ms) : cluster->now.wall_ms;
    step->end_ms = MAX(MAX(step->start_ms, step->end_ms), at_ms);
    if (end->usage) {
        Usage usage = *end->usage;
        usage.peak_share = (uint32_t)(share - allocation->shares);
        annals_add_usage(&step->usage, &usage);
        annals_add_usage(&allocation->usage, &usage);
    }
    if (step->id != STEP_BATCH)
        exit_keep_worst(&allocation->worst_step, end->exit);
    if (!step->live_count)
        annals_note_step(cluster, share->job, step);
}

void annals_note_attempt(struct cluster *cluster, const struct job *job)
{
    AUTO_ARENA struct arena arena = { 0 };
    JobRecord *record = record_of_job(job, &arena);
    record->has_attempts = false;
    note(cluster, (struct record){ RECORD_ATTEMPT, job->id, .bytes = message_pack(record), .attempt = job->attempt });
}

struct record *annals_collect(struct cluster *cluster, struct record *records, size_t *count)
{
    struct changes *changes = &cluster->changes;
    if (!changes->annal_count)
        return records;
    records = xreallocarray(records, *count + changes->annal_count, sizeof *records);
    memcpy(records + *count, changes->annals, changes->annal_count * sizeof *records);
    *count += changes->annal_count;
    changes->annal_count = 0;
    return records;
}

void annals_discard(struct cluster *cluster)
{
    record_free_all(TAKE(cluster->changes.annals), cluster->changes.annal_count);
    cluster->changes.annal_count = 0;
}

void annals_describe_request(const struct job *job, JobRecord *record, struct arena *arena)
{
    const struct demand *way = shape_usual_way(job->shape);
    uint64_t gpus = demand_gpus(way, way->tasks, way->min_nodes);
    Allotment *asked = record->asked = message_new(&allotment__descriptor, arena);
    asked->nodes = way->min_nodes;
    asked->cpus = demand_cpus(way, way->tasks, gpus, way->min_nodes);
    asked->memory_mib = demand_memory_mib(way, way->tasks, gpus, way->min_nodes);
    asked->gres = gpus ? arena_strdup(arena, briefly(GRES_GPU ":%s", format_number(gpus).text).text) : NULL;
    if (!job->allocation)
        SET(record, minutes, way->terms.minutes);
    SET(record, priority, job->priority);
}
