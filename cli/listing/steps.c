/* steps.c - one row for each thing that can be shown of a step. The controller sends them with their jobs. */
#include "cli/listing/steps.h"

#include "cli/listing/jobs.h"
#include "common/base/units.h"

#include <inttypes.h>
#include <stdlib.h>

static void step_id(struct cell *cell, const void *row)
{
    const struct step_entry *entry = row;
    uint32_t step = entry->stint->step;
    job_cell_id(cell, entry->job);
    text_printf(&cell->text, ".%s", step == STEP_BATCH ? "batch" : format_number(step).text);
    cell->rank = (uint64_t)entry->job->id << 32 | step;
}

static void partition(struct cell *cell, const void *row)
{
    cell_string(cell, &((const JobRow *)row)->resources->partition);
}

static void array_id(struct cell *cell, const void *row)
{
    const ArrayPart *part = ((const JobRow *)row)->array;
    cell_set_number(cell, part ? part->id : 0);
}

static void task_id(struct cell *cell, const void *row)
{
    const ArrayPart *part = ((const JobRow *)row)->array;
    if (part)
        cell_set_number(cell, strtoul(part->indexes, NULL, 10));
}

static void time_limit(struct cell *cell, const void *field)
{
    if (*(const uint32_t *)field)
        cell_limit_short(cell, field);
}

static void node_count(struct cell *cell, const void *field)
{
    cell_set_number(cell, ((const Stint *)field)->given->nodes);
}

static void cpu_count(struct cell *cell, const void *field)
{
    cell_set_number(cell, ((const Stint *)field)->given->cpus);
}

static void task_count(struct cell *cell, const void *field)
{
    cell_set_number(cell, ((const Stint *)field)->given->tasks);
}

static void gres(struct cell *cell, const void *field)
{
    cell_string(cell, &((const Stint *)field)->given->gres);
}

static void tres(struct cell *cell, const void *field)
{
    const Allotment *given = ((const Stint *)field)->given;
    text_printf(&cell->text, "cpu=%" PRIu64, given->cpus);
    if (given->memory_mib)
        text_printf(&cell->text, ",mem=%s", manner_memory(&cell->manner, given->memory_mib, 'M').text);
    text_printf(&cell->text, ",node=%u", given->nodes);
    cell_add_tres(cell, given->gres);
}

static void distribution(struct cell *cell, const void *field)
{
    uint32_t plane = *(const uint32_t *)field;
    text_add(&cell->text, plane > 1 ? "Plane" : plane ? "Cyclic" : "Block");
}

#define JOB(member) VIA(struct step_entry, job), .offset = offsetof(JobRow, member)
#define STEP(member) VIA(struct step_entry, step), .offset = offsetof(StepRow, member)
#define STINT(member) VIA(struct step_entry, stint), .offset = offsetof(Stint, member)

const struct column step_columns[] = {
    { 'i', "StepID", "STEPID", step_id },
    { 0, "JobID", "JOB_ID", cell_u32, JOB(id) },
    { 0, "ArrayJobID", "ARRAY_JOB_ID", array_id, JOB(base) },
    { 0, "ArrayTaskID", "ARRAY_TASK_ID", task_id, JOB(base), "N/A" },
    { 0, "Cluster", "CLUSTER", cell_cluster },
    { 'j', "StepName", "NAME", cell_string, STINT(name), .traits = IS_FREE_TEXT },
    { 0, "Name", "NAME", cell_string, STINT(name), .traits = IS_FREE_TEXT },
    { 'P', "Partition", "PARTITION", partition, JOB(base) },
    { 'u', "UserName", "USER", cell_user, JOB(uid) },
    { 'U', "UserID", "UID", cell_u32, JOB(uid) },
    { 0, "StepState", "STATE", cell_string, STINT(state) },
    { 'S', "StartTime", "START_TIME", cell_date, STINT(start_ms) },
    { 'M', "TimeUsed", "TIME", cell_elapsed_short, STEP(elapsed_ms), .traits = NEVER_CUT },
    { 'l', "TimeLimit", "TIME_LIMIT", time_limit, STEP(minutes), "UNLIMITED", NEVER_CUT },
    { 0, "TimeLimitLong", "TIME_LIMIT", cell_limit_unless_0, STEP(minutes), "UNLIMITED" },
    { 'N', "Nodes", "NODELIST", cell_string, STINT(node_list), .traits = IS_HOST_LIST },
    { 0, "NumNodes", "NODES", node_count, STINT(base) },
    { 0, "NumCPUs", "NUM_CPUS", cpu_count, STINT(base) },
    { 'A', "NumTasks", "TASKS", task_count, STINT(base) },
    { 'b', "Gres", "TRES_PER_JOB", gres, STINT(base), "(null)" },
    { 0, "tres-per-step", "TRES_PER_STEP", gres, STINT(base), "(null)" },
    { 0, "tres-alloc", "TRES_ALLOC", tres, STINT(base) },
    { 0, "Dist", "DIST", distribution, STEP(plane) },
    { 0, "SrunHost", "SRUN_HOST", cell_string, STEP(origin), "(null):0", IS_FREE_TEXT },

    /* What Muster lacks reads as it does in Slurm while it is not in use. */
    { 0, "Container", "CONTAINER", .fixed = "(null)" },
    { 0, "CPUFreq", "CPU_FREQ", .fixed = "Unknown-Unknown:Unknown" },
    { 0, "cpus-per-tres", "CPUS_PER_TRES", .fixed = "(null)" },
    { 0, "mem-per-tres", "MEM_PER_TRES", .fixed = "(null)" },
    { 0, "Network", "NETWORK", .fixed = "(null)" },
    { 0, "ResvPort", "RESERVED_PORTS", .fixed = "(null)" },
    { 0, "ResvPorts", "RESERVED_PORTS", .fixed = "(null)" },
    { 0, "tres-bind", "TRES_BIND", .fixed = "(null)" },
    { 0, "tres-freq", "TRES_FREQ", .fixed = "(null)" },
    { 0, "tres-per-job", "TRES_PER_STEP", .fixed = "(null)" },
    { 0, "tres-per-node", "TRES_PER_JOB", .fixed = "(null)" },
    { 0, "tres-per-socket", "TRES_PER_SOCKET", .fixed = "(null)" },
    { 0, "tres-per-task", "TRES_PER_TASK", .fixed = "(null)" },
    { 0 },
};

static void add_steps(const JobRow *job, const struct named_step *named, void ***rows, size_t *count,
                      struct arena *arena)
{
    for (size_t i = 0; i < job->n_steps; i++) {
        struct step_entry entry = { job, job->steps[i], job->steps[i]->stint };
        if (entry.stint->given && (!named || entry.stint->step == named->step))
            ARRAY_PUSH(*rows, *count, arena_memdup(arena, &entry, sizeof entry));
    }
}

/* A job that is not there has no steps. */
static int fetch(struct client *client, const struct job_choice *choice, const struct named_step *named, void ***rows,
                 size_t *count, struct arena *arena, struct error *err)
{
    ListJobs request = LIST_JOBS__INIT;
    SET(&request, with_steps, true);
    if (!(request.filter = choice_filter(choice, false, arena, err)))
        return -1;
    const Reply *reply = client_call(client, REQUEST__BODY_LIST_JOBS, &request, err);
    for (size_t i = 0; reply && i < reply->n_jobs; i++)
        add_steps(reply->jobs[i], named, rows, count, arena);
    return reply || err->code == ERR_NO_JOB ? 0 : -1;
}

void **steps_fetch(struct client *client, struct job_choice choice, size_t *count, struct arena *arena,
                   struct error *err)
{
    AUTO_FREE void **rows = NULL;
    struct named_steps named;
    *count = 0;
    choice.states = "R,S,CG";
    if (choice_take_steps(&choice, &named, arena, err) < 0 ||
        ((choice.ids || !named.count) && fetch(client, &choice, NULL, &rows, count, arena, err) < 0))
        return NULL;
    for (size_t i = 0; i < named.count; i++) {
        choice.ids = named.items[i].job;
        if (fetch(client, &choice, &named.items[i], &rows, count, arena, err) < 0)
            return NULL;
    }
    return arena_memdup(arena, rows, *count * sizeof *rows);
}
