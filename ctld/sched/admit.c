/* admit.c - every check comes first, and only then is a job made. */
#include "ctld/sched/admit.h"

#include "ctld/model/depend.h"
#include "ctld/model/priority.h"
#include "ctld/sched/allowance.h"
#include "ctld/sched/together.h"

Submit admit_component(const Submit *whole, size_t offset)
{
    Submit part = offset ? *whole->components[offset - 1] : *whole;
    part.n_components = 0;
    part.has_script = whole->has_script;
    part.script = whole->script;
    part.has_environment = whole->has_environment;
    part.environment = whole->environment;
    part.has_requeue = whole->has_requeue;
    part.requeue = whole->requeue;
    part.has_is_salloc = whole->has_is_salloc;
    part.is_salloc = whole->is_salloc;
    return part;
}

static int check_form(const Submit *submit, bool is_admin, struct error *err)
{
    const struct {
        const char *what;
        size_t bytes, limit;
    } parts[] = {
        { "the script", submit->script.len, WIRE_MAX_SCRIPT_BYTES },
        { "the environment", submit->environment.len, WIRE_MAX_ENVIRONMENT_BYTES },
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].bytes > parts[i].limit)
            return error_set(err, ERR_INVALID, "%s has %zu bytes; the limit is %zu", parts[i].what, parts[i].bytes,
                             parts[i].limit);
    if (submit->base.n_unknown_fields)
        return error_set(err, ERR_PROTOCOL, "the job asks for something that this controller is too old to know");
    if (submit->array && !submit->has_script)
        return error_set(err, ERR_ARRAY, "only a batch job can be an array");
    if (submit->setup->admin_comment && !is_admin)
        return error_set(err, ERR_NOT_OWNER, "only root and SlurmUser may set AdminComment");
    return submit->wishes ? vet_wishes(submit->wishes, NULL, is_admin, err) : 0;
}

int admit_check_request(const Submit *submit, bool is_admin, struct error *err)
{
    if (submit->n_components >= WIRE_MAX_COMPONENTS)
        return error_set(err, ERR_INVALID, "a heterogeneous job has at most %d components", WIRE_MAX_COMPONENTS);
    for (size_t i = 0; i <= submit->n_components; i++) {
        Submit part = admit_component(submit, i);
        if (part.array && submit->n_components)
            return error_set(err, ERR_ARRAY, "a heterogeneous job cannot be an array");
        if (check_form(&part, is_admin, err) < 0)
            return -1;
    }
    return 0;
}

static int check_room(const struct cluster *cluster, const Submit *submit, struct error *err)
{
    if (HASH_COUNT(cluster->jobs) + submit->n_components >= cluster->config->max_job_count)
        return error_set(err, ERR_QUEUE_FULL, "the queue is full: MaxJobCount=%u", cluster->config->max_job_count);
    if (cluster->next_job_id + cluster->promised_ids + (submit->array ? INDEXES_LIMIT : submit->n_components) >
        JOB_MAX_ID)
        return error_set(err, ERR_QUEUE_FULL, "all job ids have been used, or are kept for the elements of arrays");
    return 0;
}

struct plan {
    struct dependencies dependencies;
    struct indexes indexes;
    uint32_t throttle;
};

#define AUTO_PLAN __attribute__((cleanup(plan_clear)))
static void plan_clear(struct plan *plan)
{
    dependencies_clear(&plan->dependencies);
    indexes_clear(&plan->indexes);
}

/* Returns a reference to the shape. */
static struct shape *check(struct cluster *cluster, const Submit *submit, const struct petition *petition,
                           struct plan *plan, struct error *err)
{
    if (admit_check_request(submit, petition->is_admin, err) < 0 || check_room(cluster, submit, err) < 0 ||
        vet_setup(submit->name, submit->setup, petition->warnings, err) < 0 ||
        (submit->wishes && vet_deadline(cluster, submit->resources, submit->wishes, err) < 0) ||
        (submit->array && array_parse(cluster->config, submit->array, &plan->indexes, &plan->throttle, err) < 0) ||
        dependencies_parse(submit->dependency, &plan->dependencies, err) < 0 ||
        depend_check(cluster, &plan->dependencies, petition->past, err) < 0)
        return NULL;
    struct shape *shape =
        vet_request(cluster, submit->resources, submit->wishes, (struct owner){ petition->uid, petition->gid },
                    submit->has_script, petition, err);
    if (shape && allowance_check_count(shape, submit->array ? plan->indexes.count : 1, NULL, err) < 0)
        shape_release(cluster, TAKE(shape));
    return shape;
}

static void fill_in(const struct cluster *cluster, const Submit *submit, const struct petition *petition,
                    struct job *job)
{
    job->uid = petition->uid;
    job->gid = petition->gid;
    job->is_batch = submit->has_script;
    job->keeper = submit->is_salloc ? KEEPER__SALLOC : KEEPER__SRUN;
    job->may_requeue = submit->has_requeue ? submit->requeue : cluster->config->job_requeue;
    job->hold = submit->hold ? HOLD__BY_USER : HOLD__NOT_HELD;
    job->submit_ms = cluster->now.wall_ms;
}

struct job *admit_imagine(struct cluster *cluster, const Submit *submit, const struct petition *petition,
                          struct arena *arena, struct error *err)
{
    AUTO_PLAN struct plan plan = { 0 };
    struct shape *shape = check(cluster, submit, petition, &plan, err);
    if (!shape)
        return NULL;
    struct job *job = arena_alloc(arena, 1, sizeof *job);
    *job =
        (struct job){ .id = cluster->next_job_id, .state = JOB_STATE__PENDING, .name = submit->name, .shape = shape };
    fill_in(cluster, submit, petition, job);
    job->wishes = submit->wishes ? submit->wishes : message_new(&wishes__descriptor, arena);
    job->priority = priority_of(cluster, job);
    job->infeasible_since_ms = shape->verdict == VERDICT_NEVER && !job->hold ? cluster->now.service_ms : NEVER_MS;
    depend_imagine(cluster, job, &plan.dependencies, petition->past, arena);
    return job;
}

static struct job *create(struct cluster *cluster, const Submit *submit, const struct petition *petition,
                          struct shape *shape)
{
    struct job *job = job_create(cluster, cluster->next_job_id++, shape);
    fill_in(cluster, submit, petition, job);
    job->name = xstrdup(submit->name);
    AUTO_BYTES ProtobufCBinaryData setup = message_pack(submit->setup);
    job_set_setup(job, setup);
    job_set_wishes(job, submit->wishes);
    if (!job->is_batch)
        job->orphan_since_ms = cluster->now.service_ms;
    cluster_log(cluster, LEVEL_INFO, "job %u submitted by uid %u to partition %s", job->id, job->uid,
                shape->request->partition);
    return job;
}

static void set_dependencies(struct cluster *cluster, struct job *job, struct plan *plan,
                             const struct petition *petition)
{
    depend_set(cluster, job, &plan->dependencies, petition->past);
    if (!job->why)
        return;
    strings_add_take(petition->warnings, xasprintf("job %s %s", job_label(job).text,
                                                   job_has_ended(job) ? "is cancelled at once" : "will never start"));
    strings_split(petition->warnings, job->why, "\n");
}

/* ---- Heterogeneous jobs */

struct components {
    struct cluster *cluster;
    struct party party; /* it has a reference to each */
    struct plan plans[WIRE_MAX_COMPONENTS];
};

#define AUTO_COMPONENTS __attribute__((cleanup(components_clear)))
static void components_clear(struct components *components)
{
    for (size_t i = 0; i < components->party.count; i++)
        shape_release(components->cluster, components->party.shapes[i]);
    for (size_t i = 0; i < COUNT_OF(components->plans); i++)
        plan_clear(&components->plans[i]);
}

/* Of those that have been checked, how many count under the same limits as the last. */
static uint32_t count_alike(const struct party *party)
{
    const struct demand *last = party->shapes[party->count - 1]->ways;
    uint32_t count = 0;
    for (size_t i = 0; i < party->count; i++)
        count += party->shapes[i]->ways->qos == last->qos && party->shapes[i]->ways->association == last->association;
    return count;
}

/* Returns the verdict, or -1. There is no advice, as what would suit one component may not suit the whole. */
static int check_components(struct components *components, const Submit *submit, const struct petition *petition,
                            struct error *err)
{
    struct party *party = &components->party;
    struct petition unadvised = *petition;
    unadvised.advice = NULL;
    if (admit_check_request(submit, petition->is_admin, err) < 0 || check_room(components->cluster, submit, err) < 0)
        return -1;
    for (size_t i = 0; i <= submit->n_components; i++) {
        Submit part = admit_component(submit, i);
        if (!(party->shapes[i] = check(components->cluster, &part, &unadvised, &components->plans[i], err)))
            return error_prefix(err, "component %zu", i);
        party->count++;
        if (allowance_check_count(party->shapes[i], count_alike(party), NULL, err) < 0)
            return -1;
    }
    return vet_party(components->cluster, party, petition->warnings, err);
}

int admit_judge(struct cluster *cluster, const Submit *submit, const struct petition *petition, struct error *err)
{
    AUTO_COMPONENTS struct components components = { cluster };
    return check_components(&components, submit, petition, err);
}

static struct job *admit_components(struct cluster *cluster, const Submit *submit, const struct petition *petition,
                                    struct error *err)
{
    AUTO_COMPONENTS struct components components = { cluster };
    uint32_t first = cluster->next_job_id;
    if (check_components(&components, submit, petition, err) < 0)
        return NULL;
    for (size_t i = 0; i < components.party.count; i++) {
        Submit part = admit_component(submit, i);
        struct job *job = create(cluster, &part, petition, shape_retain(components.party.shapes[i]));
        het_join(cluster, job, first, (uint32_t)components.party.count);
    }
    struct job *leader = job_find(cluster, first);
    struct party own;
    het_party(cluster, leader->shape, &own);
    together_judge(cluster, &own);
    for (uint32_t i = 0; i < own.count && !job_has_ended(leader); i++)
        set_dependencies(cluster, het_component(cluster, leader, i), &components.plans[i], petition);
    return leader;
}

struct job *admit(struct cluster *cluster, const Submit *submit, const struct petition *petition, struct error *err)
{
    if (submit->n_components)
        return admit_components(cluster, submit, petition, err);
    AUTO_PLAN struct plan plan = { 0 };
    struct shape *shape = check(cluster, submit, petition, &plan, err);
    if (!shape)
        return NULL;

    struct job *job = create(cluster, submit, petition, shape);
    if (submit->array) {
        struct indexes all = indexes_copy(&plan.indexes);
        struct array *array = array_create(cluster, job->id, &all);
        array->throttle = plan.throttle;
        array_join(array, job, &plan.indexes);
        array_changed(cluster, array);
    }
    set_dependencies(cluster, job, &plan, petition);
    return job;
}
