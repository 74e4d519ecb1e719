/* admit.c - every check comes first, and only then is a job made. */
#include "ctld/sched/admit.h"

#include "common/config/keys.h"
#include "ctld/sched/explain.h"

static int check_sizes(const struct cluster *cluster, const Submit *submit, struct error *err)
{
    const struct {
        const char *what;
        size_t bytes, limit;
    } parts[] = {
        { "the job's name", strlen(submit->name), JOB_MAX_NAME_BYTES },
        { "the script", submit->script.len, WIRE_MAX_SCRIPT_BYTES },
        { "the environment", submit->environment.len, WIRE_MAX_ENVIRONMENT_BYTES },
        { "the command line", protobuf_c_message_get_packed_size(&submit->setup->base), WIRE_MAX_SETUP_BYTES },
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].bytes > parts[i].limit)
            return error_set(err, ERR_INVALID, "%s has %zu bytes; the limit is %zu", parts[i].what, parts[i].bytes,
                             parts[i].limit);
    if (HASH_COUNT(cluster->jobs) >= cluster->config->max_job_count)
        return error_set(err, ERR_QUEUE_FULL, "the queue is full: MaxJobCount=%u", cluster->config->max_job_count);
    if (cluster->next_job_id > JOB_MAX_ID)
        return error_set(err, ERR_QUEUE_FULL, "all job ids have been used");
    return 0;
}

static const struct partition *choose_partition(const struct cluster *cluster, const char *name, struct error *err)
{
    const struct partition *partition = cluster_find_partition(cluster, name);
    if (partition) {
        enum partition_state state = partition->config->state;
        if (state != PARTITION_DRAIN && state != PARTITION_INACTIVE)
            return partition;
        error_set(err, ERR_PARTITION_CLOSED, "partition %s takes no new jobs: its state is %s", partition->config->name,
                  choice_word(partition_states, state));
        return NULL;
    }
    AUTO_TEXT struct text names = { 0 };
    for (size_t i = 0; i < cluster->config->partition_count; i++)
        text_add_item(&names, ", ", cluster->config->partitions[i].name);
    if (name && strchr(name, ','))
        error_set(err, ERR_NO_PARTITION, "--partition=%.80s: a job can name only one partition", name);
    else if (name)
        error_set(err, ERR_NO_PARTITION, "no partition is named %.80s; there are: %s", name, text_get(&names));
    else
        error_set(err, ERR_NO_DEFAULT_PARTITION, "no partition is the default; name one with -p: %s", text_get(&names));
    return NULL;
}

/* A slip in --exclude would put the job on the very node that it is meant to avoid. */
static int check_excluded(const struct cluster *cluster, const Resources *request, struct error *err)
{
    size_t count;
    if (!request->excluded_nodes)
        return 0;
    AUTO_FREE struct node **nodes = cluster_name_nodes(cluster, request->excluded_nodes, &count, err);
    return nodes ? 0 : error_prefix(err, "--exclude");
}

uint32_t *admit_needs_history(const struct cluster *cluster, const Submit *submit, size_t *count)
{
    AUTO_FREE struct dependency *dependencies = NULL;
    uint32_t dependency_count = 0, *ids = NULL;
    *count = 0;
    if (!submit->dependency ||
        depend_parse(submit->dependency, &dependencies, &dependency_count, &(struct error){ 0 }) < 0)
        return NULL;
    for (uint32_t i = 0; i < dependency_count; i++)
        if (dependencies[i].job < cluster->next_job_id && !job_find(cluster, dependencies[i].job))
            ARRAY_PUSH(ids, *count, dependencies[i].job);
    return ids;
}

static int check_dependencies(const struct cluster *cluster, const struct submission *submission,
                              const struct dependency *dependencies, uint32_t count, struct error *err)
{
    for (uint32_t i = 0; i < count; i++) {
        bool is_known = job_find(cluster, dependencies[i].job);
        for (size_t fate = 0; !is_known && fate < submission->fate_count; fate++)
            is_known = submission->fates[fate].job == dependencies[i].job;
        if (!is_known)
            return error_set(err, ERR_DEPENDENCY, "--dependency names job %u, which never existed",
                             dependencies[i].job);
    }
    return 0;
}

static bool is_queued_anyway(const struct cluster *cluster, const struct demand *demand, const Submit *submit)
{
    enum clause clause = verdict_survey(cluster, demand, OUTLOOK_AWAITED).clause;
    bool breaks_limit = clause == CLAUSE_MAX_TIME || clause == CLAUSE_MAX_NODES;
    return demand->partition->config->admit_infeasible ||
           (breaks_limit && !cluster->config->enforce_partition_limits && submit->has_script);
}

static int judge(const struct cluster *cluster, struct shape *shape, const Submit *submit, struct strings *warnings,
                 struct error *err)
{
    AUTO_TEXT struct text lines = { 0 };
    if (shape->verdict == VERDICT_UNJUDGED)
        shape->verdict = verdict_judge(cluster, &shape->demand);
    if (shape->verdict == VERDICT_UNDECIDED)
        explain_undecided(cluster, &shape->demand, &lines);
    if (shape->verdict == VERDICT_NEVER) {
        enum error_code code = explain_never(cluster, &shape->demand, &lines);
        uint32_t timeout_s = cluster->config->infeasible_timeout_s;
        if (!is_queued_anyway(cluster, &shape->demand, submit))
            return error_set(err, code, "%s", text_get(&lines));
        text_add(&lines, "\nthe job is queued in case that changes");
        if (timeout_s != SECONDS_INFINITE)
            text_printf(&lines, ", for InfeasibleTimeout=%u seconds", timeout_s);
    }
    strings_split(warnings, text_get(&lines), "\n");
    return 0;
}

static struct job *create(struct cluster *cluster, const struct submission *submission, struct shape *shape)
{
    const Submit *submit = submission->submit;
    struct job *job = job_create(cluster, cluster->next_job_id++, shape);
    job->name = xstrdup(submit->name);
    job->uid = submission->uid;
    job->gid = submission->gid;
    job->setup = message_pack(submit->setup);
    job->is_batch = submit->has_script;
    job->may_requeue = submit->has_requeue ? submit->requeue : cluster->config->job_requeue;
    job->hold = submit->hold ? HOLD__BY_USER : HOLD__NOT_HELD;
    job->submit_ms = cluster->now.wall_ms;
    if (!job->is_batch)
        job->orphan_since_ms = cluster->now.service_ms;
    cluster_log(cluster, LEVEL_INFO, "job %u submitted by uid %u to partition %s", job->id, job->uid,
                shape->demand.request->partition);
    return job;
}

struct job *admit(struct cluster *cluster, const struct submission *submission, struct strings *warnings,
                  struct error *err)
{
    const Submit *submit = submission->submit;
    AUTO_FREE struct dependency *dependencies = NULL;
    uint32_t dependency_count = 0;
    Resources request = *submit->resources;
    const struct partition *partition = NULL;
    if (check_sizes(cluster, submit, err) < 0 || !(partition = choose_partition(cluster, request.partition, err)) ||
        demand_check(&request, err) < 0 || check_excluded(cluster, &request, err) < 0 ||
        (submit->dependency && depend_parse(submit->dependency, &dependencies, &dependency_count, err) < 0) ||
        check_dependencies(cluster, submission, dependencies, dependency_count, err) < 0)
        return NULL;

    request.partition = (char *)partition->config->name;
    struct shape *shape = shape_acquire(cluster, &request);
    if (judge(cluster, shape, submit, warnings, err) < 0) {
        shape_release(cluster, shape);
        return NULL;
    }
    struct job *job = create(cluster, submission, shape);
    job->dependencies = TAKE(dependencies);
    job->dependency_count = dependency_count;
    job_changed(cluster, job);
    depend_attach(cluster, job);
    for (size_t i = 0; i < submission->fate_count; i++)
        depend_learn(cluster, job, &submission->fates[i]);
    if (job_has_ended(job)) {
        strings_add_take(warnings, xasprintf("job %u is cancelled at once", job->id));
        strings_split(warnings, job->why, "\n");
    }
    return job;
}
