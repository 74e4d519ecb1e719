/* allowance.c - each limit under the name by which sacctmgr sets it. */
#include "ctld/sched/allowance.h"

#include "ctld/model/quota.h"

#include <inttypes.h>

static const struct {
    const char *stem, *tres, *noun;
} measures[MEASURE_COUNT] = {
    [MEASURE__WALL_MINUTES] = { "Wall", "" },
    [MEASURE__RUNNING_JOBS] = { "Jobs", "", "running job" },
    [MEASURE__SUBMITTED_JOBS] = { "SubmitJobs", "", "job" },
    [MEASURE__CPUS] = { "TRES", "cpu=", "CPU" },
    [MEASURE__MEMORY_MIB] = { "TRES", "mem=" },
    [MEASURE__NODES] = { "TRES", "node=", "node" },
    [MEASURE__GPUS] = { "TRES", "gres/gpu=", "GPU" },
};

static struct brief bare(Measure measure, uint64_t amount)
{
    if (measure == MEASURE__WALL_MINUTES)
        return format_limit((uint32_t)amount);
    return measure == MEASURE__MEMORY_MIB && amount ? format_memory(amount) : format_number(amount);
}

static struct brief counted(Measure measure, uint64_t amount)
{
    const char *noun = measures[measure].noun;
    return noun ? briefly("%" PRIu64 " %s%s", amount, noun, plural(amount)) : bare(measure, amount);
}

/* "QOS short, MaxJobsPerUser=1" */
static void add_limit(const struct quota *quota, struct text *out)
{
    static const char *const suffixes[] = { [SCOPE__PER_JOB] = "",
                                            [SCOPE__PER_USER] = "PerUser",
                                            [SCOPE__PER_ACCOUNT] = "PerAccount",
                                            [SCOPE__FOR_GROUP] = "" };
    const RuleRecord *record = quota->rule->record;
    if (record->qos)
        text_printf(out, "QOS %s", record->qos->name);
    else if (record->association->user)
        text_printf(out, "user %s in account %s", record->association->user, record->association->account);
    else
        text_printf(out, "account %s", record->association->account);
    text_printf(out, ", %s%s%s=%s%s", quota->scope == SCOPE__FOR_GROUP ? "Grp" : "Max", measures[quota->measure].stem,
                record->qos ? suffixes[quota->scope] : "", measures[quota->measure].tres,
                bare(quota->measure, quota->amount).text);
}

void allowance_tell_breach(const struct quota *quota, uint64_t asked, struct text *out)
{
    if (quota->measure == MEASURE__WALL_MINUTES)
        text_printf(out, "--time=%s is over the limit of ", bare(quota->measure, asked).text);
    else
        text_printf(out, "it needs %s%s, which is over the limit of ", counted(quota->measure, asked).text,
                    quota->measure == MEASURE__MEMORY_MIB ? " of memory" : "");
    add_limit(quota, out);
}

static void tell_use(const struct quota *quota, uint64_t asked, uint64_t promised, struct text *out)
{
    Measure measure = quota->measure;
    add_limit(quota, out);
    text_printf(out, ": %s used, ", counted(measure, quota->meter->used.of[measure]).text);
    if (promised)
        text_printf(out, "%s kept for jobs ahead of it, ", bare(measure, promised).text);
    text_printf(out, "%s asked, %s allowed", bare(measure, asked).text, bare(measure, quota->amount).text);
}

void allowance_tell_wait(const struct standing *standing, struct text *out)
{
    text_add(out, "it waits for the quota of ");
    tell_use(standing->quota, standing->asked, standing->promised, out);
    text_add(out, "\nfree nodes would not start it; the end of a job under that limit would");
}

const char *allowance_word(const struct quota *quota)
{
#define ROW(jobs, cpus, memory, nodes, gpus)                                                                           \
    {                                                                                                                  \
        [MEASURE__RUNNING_JOBS] = (jobs), [MEASURE__CPUS] = (cpus), (memory), (nodes), (gpus)                          \
    }
    static const char *const of_qos[][MEASURE_COUNT] = {
        [SCOPE__PER_USER] = ROW("QOSMaxJobsPerUserLimit", "QOSMaxCpuPerUserLimit", "QOSMaxMemoryPerUser",
                                "QOSMaxNodePerUserLimit", "QOSMaxGRESPerUser"),
        [SCOPE__PER_ACCOUNT] = ROW("MaxJobsPerAccount", "MaxCpuPerAccount", "MaxMemoryPerAccount", "MaxNodePerAccount",
                                   "MaxGRESPerAccount"),
        [SCOPE__FOR_GROUP] =
            ROW("QOSGrpJobsLimit", "QOSGrpCpuLimit", "QOSGrpMemLimit", "QOSGrpNodeLimit", "QOSGrpGRES"),
    };
    static const char *const of_group[MEASURE_COUNT] =
        ROW("AssocGrpJobsLimit", "AssocGrpCpuLimit", "AssocGrpMemLimit", "AssocGrpNodeLimit", "AssocGrpGRES");
    if (quota->rule->record->qos)
        return of_qos[quota->scope][quota->measure];
    return quota->scope == SCOPE__FOR_GROUP ? of_group[quota->measure] : "AssocMaxJobsLimit";
}

/* A waiting job counts under the first of its partitions. */
int allowance_check_count(const struct shape *shape, uint32_t count, const struct job *job, struct error *err)
{
    const struct demand *way = shape->ways;
    for (const struct quota *quota = way->quotas; quota < way->quotas + way->quota_count; quota++) {
        if (quota->measure != MEASURE__SUBMITTED_JOBS || !quota->meter || (job && quota_counts(job, quota->meter)) ||
            quota->meter->used.of[quota->measure] + count <= quota->amount)
            continue;
        AUTO_TEXT struct text text = { 0 };
        tell_use(quota, count, 0, &text);
        return error_set(err, ERR_POLICY, "too many jobs would wait or run for %s", text.data);
    }
    return 0;
}
