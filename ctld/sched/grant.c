/* grant.c - a step is drawn beside all others; if that fails, alone; and then beside those that cannot end before it.
 */
#include "ctld/sched/grant.h"

#include "common/base/gpu_binding.h"
#include "common/base/hostlist.h"
#include "ctld/model/annals.h"
#include "ctld/model/het.h"
#include "ctld/model/lifecycle.h"
#include "ctld/model/node.h"
#include "ctld/model/shape.h"
#include "ctld/sched/layout.h"

#include <inttypes.h>
#include <sys/param.h>

enum { MAX_RIVALS_NAMED = 4 };

struct part {
    const CreateStep *request;
    struct job *job;
    struct drawing drawing;
    struct waiting_steps others;
};

const CreateStep *grant_part(const CreateStep *request, size_t part)
{
    return part ? request->others[part - 1] : request;
}

struct job *grant_find_job(const struct cluster *cluster, struct job *job, const CreateStep *part, struct error *err)
{
    if (!part->has_group)
        return job;
    if (part->group < het_size(job))
        return het_component(cluster, job, part->group);
    error_set(err, ERR_INVALID, "Requested het-group offset exceeds highest hetjob index (%u > %u)", part->group,
              het_size(job) - 1);
    return NULL;
}

static int check_job(const struct job *job, const CreateStep *request, struct error *err)
{
    struct brief label = job_label(job);
    if (job->state == JOB_STATE__PENDING)
        return error_set(err, ERR_JOB_PENDING, "job %s has not started", label.text);
    if (job_is_preparing(job))
        return error_set(err, ERR_JOB_PENDING, "job %s is waiting for its prolog", label.text);
    if (job->state != JOB_STATE__RUNNING)
        return error_set(err, ERR_JOB_ENDED, "job %s is %s%s%.*s", label.text, job_state_name(job->state),
                         job->why ? ": " : "", job->why ? (int)strcspn(job->why, "\n") : 0, job->why ? job->why : "");
    if (request->has_attempt && request->attempt != job->attempt)
        return error_set(err, ERR_JOB_ENDED, "job %s has been requeued since this attempt began", label.text);
    if (request->leads && (job->is_batch || job->allocation->next_step))
        return error_set(err, ERR_INVALID, "job %s already has its leading step", label.text);
    size_t live = 0;
    for (const struct step *step = job->allocation->steps; step; step = step->next)
        live++;
    if (live >= JOB_MAX_LIVE_STEPS || job->allocation->next_step == STEP_PROLOG)
        return error_set(err, ERR_QUEUE_FULL, "job %s has too many steps", label.text);
    struct gpu_binding binding;
    if (gpu_binding_parse(request->gpu_binding, &binding, err) < 0)
        return error_prefix(err, "--gpu-bind");
    return demand_check(request->resources, err);
}

/* ---- What is in the way */

/* Returns whether the step has anything on the nodes of the drawing. `lines` may be NULL. */
static bool tell_holdings(const struct part *part, const struct step *step, struct text *lines)
{
    AUTO_FREE char **names = NULL;
    AUTO_STOCK struct stock stock = { 0 };
    struct size size = { 0 };
    size_t count = 0;
    for (size_t i = 0; i < part->drawing.count; i++) {
        const struct run *run = &step->runs[i];
        if (!run->is_live || !part->drawing.runs[i].tasks)
            continue;
        ARRAY_PUSH(names, count, part->job->allocation->shares[i].node->name);
        size = (struct size){ size.cpus + run->size.cpus, size.memory_mib + run->size.memory_mib };
        if (run->stock)
            stock_add_counts(&stock, run->stock->list);
    }
    if (!count || !lines)
        return count;
    AUTO_FREE char *nodes = hostlist_fold(names, count);
    AUTO_FREE char *gres = gres_format_list(stock.list);
    AUTO_TEXT struct text name = { 0 };
    text_add_printable(&name, step->name ? step->name : part->job->name);
    text_printf(lines, "step %s.%u (%.40s) holds %" PRIu64 " CPU%s", het_label(part->job).text, step->id,
                text_get(&name), size.cpus, plural(size.cpus));
    if (size.memory_mib)
        text_printf(lines, "%s%s", gres ? ", " : " and ", format_memory_roughly(size.memory_mib).text);
    text_printf(lines, "%s%.100s on %.200s", gres ? " and " : "", gres ? gres : "", nodes);
    return true;
}

static void tell_rivals(const struct part *part, enum rivals rivals, struct text *lines)
{
    size_t count = 0;
    for (const struct step *step = part->job->allocation->steps; step; step = step->next) {
        if (!layout_is_rival(step, rivals) || !tell_holdings(part, step, count ? NULL : lines))
            continue;
        if (count && count < MAX_RIVALS_NAMED)
            text_printf(lines, "%s%s.%u", count == 1 ? "; more is held by " : ", ", het_label(part->job).text,
                        step->id);
        count++;
    }
    if (count > MAX_RIVALS_NAMED)
        text_printf(lines, " and %zu more", count - MAX_RIVALS_NAMED);
    text_add(lines, "\n");
}

/* What the step would take without having asked for it. */
static const char *hint_for(const struct part *part)
{
    const Resources *asked = part->request->resources;
    const struct allocation *allocation = part->job->allocation;
    if (!layout_is_exact(part->request))
        return "\nwithout --exact, a step takes all of the job's CPUs on its nodes";
    if (allocation->terms.memory_kind == MEMORY_PER_NODE && allocation->shares->size.memory_mib &&
        !asked->memory_as_typed)
        return "\nwithout --mem, a step takes all of the job's memory on its nodes";
    return layout_inherits_gres(part->job, asked) ? "\nwithout --gres, a step takes all that the job has of that" : "";
}

static void mark_enclosing(const struct job *job, const CreateStep *request)
{
    for (struct step *step = step_find(job->allocation, request->within); step;) {
        step->is_stuck = true;
        step = step->within < step->id ? step_find(job->allocation, step->within) : NULL;
    }
}

static bool fits_beside_stuck(const struct cluster *cluster, const struct job *job, const CreateStep *request)
{
    AUTO_DRAWING struct drawing unused = { 0 };
    return layout_draw(cluster, job, request, RIVALS_STUCK, &unused, &(struct error){ 0 }) == 0;
}

/* A step in which an srun waits is taken to end only after that, unless the srun's can start beside all such steps. */
static bool would_wait_for_ever(const struct cluster *cluster, const struct part *part)
{
    AUTO_FREE const CreateStep **others = NULL;
    size_t count = 0;
    for (size_t i = 0; i < part->others.count; i++) {
        const CreateStep *other = part->others.items[i];
        bool counts = other->has_within && other->within != part->request->within && !other->n_others &&
                      (other->has_group ? part->job->het_id + other->group : other->job) == part->job->id;
        for (size_t earlier = 0; counts && earlier < count; earlier++)
            counts = others[earlier]->within != other->within;
        if (counts)
            ARRAY_PUSH(others, count, other);
    }
    for (size_t before = count + 1; count < before;) {
        for (struct step *step = part->job->allocation->steps; step; step = step->next)
            step->is_stuck = false;
        mark_enclosing(part->job, part->request);
        for (size_t i = 0; i < count; i++)
            mark_enclosing(part->job, others[i]);
        if (fits_beside_stuck(cluster, part->job, part->request))
            return false;
        for (size_t i = before = count; i--;)
            if (fits_beside_stuck(cluster, part->job, others[i]))
                others[i] = others[--count];
    }
    return true;
}

static int draw(const struct cluster *cluster, struct part *part, struct error *err)
{
    const CreateStep *request = part->request;
    if (layout_draw(cluster, part->job, request, request->holds ? RIVALS_ALL : RIVALS_NONE, &part->drawing, err) == 0)
        return 0;
    if (!request->holds || layout_draw(cluster, part->job, request, RIVALS_NONE, &part->drawing, err) < 0)
        return -1;
    AUTO_TEXT struct text lines = { 0 };
    if (request->has_within && would_wait_for_ever(cluster, part)) {
        tell_rivals(part, RIVALS_STUCK, &lines);
        return error_set(err, ERR_STEP_IN_WAY,
                         "%sthis srun runs within step %s.%u, and so would wait for ever; add --overlap to share",
                         text_get(&lines), het_label(part->job).text, request->within);
    }
    tell_rivals(part, RIVALS_ALL, &lines);
    return error_set(err, ERR_NODES_BUSY,
                     "%sthis step needs some of that; with --overlap it would start now, and share%s", text_get(&lines),
                     hint_for(part));
}

/* A part that can never be comes before one that only has to wait. */
static int draw_all(const struct cluster *cluster, struct job *job, const CreateStep *request, struct part *parts,
                    struct error *err)
{
    struct error busy = { 0 };
    for (size_t i = 0; i <= request->n_others; i++) {
        struct part *part = &parts[i];
        part->request = grant_part(request, i);
        if (!(part->job = grant_find_job(cluster, job, part->request, err)) ||
            check_job(part->job, part->request, err) < 0)
            return -1;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (parts[earlier].job == part->job)
                return error_set(err, ERR_INVALID, "the step names job %s twice", job_label(part->job).text);
        if (draw(cluster, part, err) == 0)
            continue;
        if (err->code != ERR_NODES_BUSY)
            return -1;
        busy = *err;
    }
    if (busy.code)
        *err = busy;
    return busy.code ? -1 : 0;
}

/* ---- Making it */

static void count_seats(const struct drawing *drawing, uint32_t *tasks, uint32_t *nodes)
{
    for (size_t i = 0; i < drawing->count; i++) {
        *tasks += drawing->runs[i].tasks;
        *nodes += drawing->runs[i].tasks > 0;
    }
}

/* As in Slurm, --ntasks-per-gpu binds, whether it is the step's or the job's. */
static char *choose_gpu_binding(const struct part *part)
{
    uint32_t own = part->request->resources->tasks_per_gpu;
    uint32_t tasks = own || part->drawing.gpus_per_task ? own : part->job->shape->request->tasks_per_gpu;
    return part->request->gpu_binding || !tasks ? xstrdup(part->request->gpu_binding) : xasprintf("single:%u", tasks);
}

static void make(struct cluster *cluster, struct part *part, uint32_t id, Seat seat, const uint8_t *key)
{
    const CreateStep *request = part->request;
    struct step *step = job_add_step(cluster, part->job, id, TAKE(part->drawing.runs));
    part->job->allocation->next_step = id + 1;
    step->leads = request->leads;
    step->holds = request->holds;
    step->cpus_per_task = request->resources->cpus_per_task;
    step->gpus_per_task = part->drawing.gpus_per_task;
    step->plane = request->plane;
    step->order = TAKE(part->drawing.order);
    step->gpu_binding = choose_gpu_binding(part);
    step->minutes =
        request->leads || request->resources->minutes == MINUTES_UNLIMITED ? 0 : request->resources->minutes;
    step->within = request->has_within ? request->within : NO_STEP;
    step->seat = seat;
    memcpy(step->key, key, sizeof step->key);
    step->name = request->name ? xstrndup(request->name, JOB_MAX_NAME_BYTES) : NULL;
    step->origin = request->origin ? xstrndup(request->origin, JOB_MAX_NAME_BYTES) : NULL;
    annals_note_step(cluster, part->job, step);
}

static struct step *make_all(struct cluster *cluster, struct part *parts, size_t count, const uint8_t *key)
{
    Seat seat = SEAT__INIT;
    uint32_t id = 0;
    for (uint32_t i = 0; i < het_size(parts->job); i++) {
        const struct allocation *allocation = het_component(cluster, parts->job, i)->allocation;
        id = MAX(id, allocation ? allocation->next_step : 0);
    }
    for (size_t i = 0; count > 1 && i < count; i++)
        count_seats(&parts[i].drawing, &seat.tasks, &seat.nodes);
    for (size_t i = 0; i < count; i++) {
        Seat own = seat;
        count_seats(&parts[i].drawing, &seat.first_rank, &seat.first_node);
        make(cluster, &parts[i], id, own, key);
    }
    return step_find(parts->job->allocation, id);
}

struct step *grant_step(struct cluster *cluster, struct job *job, const CreateStep *request,
                        struct waiting_steps others, const uint8_t key[WIRE_KEY_BYTES], struct error *err)
{
    size_t count = request->n_others + 1;
    if (count > het_size(job)) {
        error_set(err, ERR_INVALID, "the step has %zu components, and job %u has %u", count, job->id, het_size(job));
        return NULL;
    }
    AUTO_FREE struct part *parts = xcalloc(count, sizeof *parts);
    for (size_t i = 0; i < count; i++)
        parts[i].others = others;
    struct step *step = draw_all(cluster, job, request, parts, err) == 0 ? make_all(cluster, parts, count, key) : NULL;
    for (size_t i = 0; i < count; i++)
        drawing_clear(&parts[i].drawing);
    return step;
}
