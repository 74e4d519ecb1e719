/* layout.c - a step's own -N, -n, -c, -w and -x, with the job's layout for whatever it leaves out. */
#include "ctld/sched/layout.h"

#include "ctld/model/lifecycle.h"
#include "ctld/model/node.h"
#include "ctld/model/shape.h"
#include "ctld/sched/fit.h"

#include <inttypes.h>
#include <sys/param.h>

struct layout {
    const struct job *job;
    struct demand step;
    struct run *runs;
    uint32_t *room; /* the most tasks that each share takes; 0 if it is not to be used */
};

static int check_job(const struct job *job, const CreateStep *request, struct error *err)
{
    if (job->state == JOB_STATE__PENDING)
        return error_set(err, ERR_JOB_PENDING, "job %u has not started", job->id);
    if (job->state != JOB_STATE__RUNNING)
        return error_set(err, ERR_JOB_ENDED, "job %u is %s", job->id, job_state_name(job->state));
    if (request->has_attempt && request->attempt != job->attempt)
        return error_set(err, ERR_JOB_ENDED, "job %u has been requeued since this attempt began", job->id);
    if (request->leads && (job->is_batch || job->allocation->next_step))
        return error_set(err, ERR_INVALID, "job %u already has its leading step", job->id);
    size_t live = 0;
    for (const struct step *step = job->allocation->steps; step; step = step->next)
        live++;
    if (live >= JOB_MAX_LIVE_STEPS || job->allocation->next_step == STEP_BATCH)
        return error_set(err, ERR_QUEUE_FULL, "job %u has too many steps", job->id);
    return 0;
}

static int measure_room(struct layout *layout, struct error *err)
{
    const struct demand *step = &layout->step;
    const struct allocation *allocation = layout->job->allocation;
    const char *stranger = step->missing_node;
    for (size_t i = 0; i < step->required_count; i++)
        if (!allocation_share_on(allocation, step->required[i]))
            stranger = step->required[i]->name;
    if (stranger)
        return error_set(err, ERR_HARDWARE, "--nodelist names %s, and job %u has only %s", stranger, layout->job->id,
                         allocation->node_list);
    for (size_t i = 0; i < allocation->share_count; i++) {
        const struct share *share = &allocation->shares[i];
        bool is_left_out =
            demand_excludes(step, share->node) ||
            (step->required_count >= MAX(step->request->min_nodes, 1) && !demand_requires(step, share->node));
        uint32_t most = step->request->tasks_per_node ? step->request->tasks_per_node : WIRE_MAX_COUNT;
        layout->room[i] = is_left_out ? 0 : (uint32_t)MIN(share->size.cpus / step->cpus_per_task, most);
    }
    return 0;
}

/* Gives one task to each of up to `wanted` nodes: named ones first, then those with the most room. Returns how many. */
static uint32_t choose_nodes(struct layout *layout, uint32_t wanted)
{
    const struct allocation *allocation = layout->job->allocation;
    AUTO_FREE struct offer *offers = xcalloc(allocation->share_count, sizeof *offers);
    size_t count = 0;
    for (size_t i = 0; i < allocation->share_count; i++) {
        bool is_named = demand_requires(&layout->step, allocation->shares[i].node);
        uint32_t useful = layout->step.request->tasks ? MIN(layout->room[i], layout->step.request->tasks) : 1;
        if (layout->room[i])
            offers[count++] = (struct offer){ .tasks = is_named ? UINT32_MAX : useful, .nodes = 1, .rank = i };
    }
    uint32_t chosen = (uint32_t)fit_spread(&layout->step, (struct tally){ 0 }, offers, count, wanted, wanted).nodes;
    for (uint32_t i = 0; i < chosen; i++)
        layout->runs[offers[i].rank].tasks = 1;
    return chosen;
}

/* Adds tasks to the chosen nodes, up to what the job itself put there and then up to their room. Returns the total. */
static uint64_t deal_tasks(struct layout *layout, uint64_t dealt, uint64_t wanted, bool beyond_job)
{
    const struct allocation *allocation = layout->job->allocation;
    for (bool has_dealt = true; has_dealt;) {
        has_dealt = false;
        for (size_t i = 0; i < allocation->share_count && dealt < wanted; i++) {
            uint32_t most = beyond_job ? layout->room[i] : MIN(layout->room[i], allocation->shares[i].tasks);
            if (layout->runs[i].tasks && layout->runs[i].tasks < most) {
                layout->runs[i].tasks++;
                dealt++;
                has_dealt = true;
            }
        }
    }
    return dealt;
}

static int spread(struct layout *layout, struct error *err)
{
    const struct job *job = layout->job;
    const Resources *request = layout->step.request;
    uint32_t all = (uint32_t)job->allocation->share_count;
    if (layout->step.min_nodes > all)
        return error_set(err, ERR_NODE_COUNT, "the step needs %u nodes; job %u has %u", layout->step.min_nodes, job->id,
                         all);
    if (measure_room(layout, err) < 0)
        return -1;

    uint32_t nodes = choose_nodes(layout, request->max_nodes || request->tasks ? layout->step.max_nodes : all);
    uint64_t wanted = request->tasks ? request->tasks : (uint64_t)nodes * request->tasks_per_node;
    uint64_t dealt = deal_tasks(layout, nodes, wanted ? wanted : UINT64_MAX, false);
    if (nodes >= layout->step.min_nodes && deal_tasks(layout, dealt, wanted, true) >= wanted)
        return 0;
    wanted = MAX(wanted, layout->step.min_nodes);
    return error_set(err, ERR_STEP_TOO_LARGE,
                     "%" PRIu64 " task%s of %u CPU%s will not fit on the nodes asked for; job %u has %" PRIu64
                     " CPUs on %s",
                     wanted, plural(wanted), layout->step.cpus_per_task, plural(layout->step.cpus_per_task), job->id,
                     allocation_total(job->allocation).size.cpus, job->allocation->node_list);
}

struct step *layout_step(struct cluster *cluster, struct job *job, const CreateStep *request,
                         const uint8_t key[WIRE_KEY_BYTES], struct error *err)
{
    if (check_job(job, request, err) < 0 || demand_check(request->resources, err) < 0)
        return NULL;
    struct allocation *allocation = job->allocation;
    AUTO_FREE struct run *runs = xcalloc(allocation->share_count, sizeof *runs);
    AUTO_FREE uint32_t *room = xcalloc(allocation->share_count, sizeof *room);
    if (request->leads) {
        for (size_t i = 0; i < allocation->share_count; i++)
            runs[i].tasks = allocation->shares[i].tasks;
    } else {
        struct layout layout = { .job = job, .runs = runs, .room = room };
        demand_compile(&layout.step, cluster, request->resources);
        int rc = spread(&layout, err);
        demand_clear(&layout.step);
        if (rc < 0)
            return NULL;
    }
    struct step *step = job_add_step(cluster, job, allocation->next_step++, TAKE(runs));
    step->leads = request->leads;
    step->cpus_per_task = request->resources->cpus_per_task;
    memcpy(step->key, key, sizeof step->key);
    return step;
}
