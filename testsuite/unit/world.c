/* world.c - plays the part of the controller's edge. */
#include "testsuite/unit/world.h"

#include "common/base/files.h"
#include "common/base/units.h"
#include "ctld/model/array.h"
#include "ctld/model/depend.h"
#include "ctld/model/lifecycle.h"
#include "ctld/model/node.h"
#include "ctld/model/power.h"
#include "ctld/model/reconcile.h"
#include "ctld/model/shape.h"
#include "ctld/sched/admit.h"
#include "ctld/sched/amend.h"
#include "ctld/sched/control.h"
#include "ctld/sched/reason.h"
#include "ctld/sched/sched.h"
#include "ctld/sched/why.h"

#include <check.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>

struct world world;

void world_set_up(void)
{
    world = (struct world){ .folder = xstrdup("/tmp/muster-unit.XXXXXX"), .now.wall_ms = 1800000000 * SECOND };
    ck_assert_ptr_nonnull(mkdtemp(world.folder));
}

static void shut_down(void)
{
    cluster_destroy(TAKE(world.cluster));
    store_close(TAKE(world.store));
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    return remove(path);
}

void world_tear_down(void)
{
    shut_down();
    config_destroy(world.config);
    nftw(world.folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(world.folder);
    text_clear(&world.warnings);
    text_clear(&world.orders);
    text_clear(&world.mails);
    text_clear(&world.calls);
    arena_clear(&world.arena);
}

const char *write_file(const char *name, const char *content)
{
    const char *path = arena_take(&world.arena, path_join(world.folder, name));
    ck_assert_int_eq(file_replace(path, content, strlen(content), 0600, &world.err), 0);
    return path;
}

struct config *read_config(const char *lines)
{
    AUTO_FREE char *content = xasprintf("SlurmctldHost=localhost\n%s\n", lines);
    struct config *config = config_load(write_file("slurm.conf", content), CONFIG_WHOLE, &world.err);
    ck_assert_msg(config, "%s", world.err.text);
    return config;
}

static void note_order(const struct effect *effect)
{
    const char *const verbs[] = {
        [EFFECT_LAUNCH] = "launch",
        [EFFECT_STOP] = effect->cause == STOP_CAUSE__STALE ? "kill" : "stop",
        [EFFECT_SIGNAL] = sigabbrev_np((int)effect->signal),
        [EFFECT_SUSPEND] = effect->signal == SIGSTOP ? "suspend" : "resume",
    };
    const char *verb = effect->kind < COUNT_OF(verbs) ? verbs[effect->kind] : NULL;
    if (effect->kind == EFFECT_MAIL)
        text_printf(&world.mails, "%s\n", effect->text);
    if (effect->kind == EFFECT_RESUME || effect->kind == EFFECT_RESUME_FAIL || effect->kind == EFFECT_POWER_DOWN)
        text_printf(&world.calls, "%s %s; ",
                    effect->kind == EFFECT_RESUME       ? "resume"
                    : effect->kind == EFFECT_POWER_DOWN ? "suspend"
                                                        : "fail",
                    effect->text);
    if (verb)
        text_printf(&world.orders, "%s %u.%u%s%s; ", verb, effect->run.job, effect->run.attempt,
                    effect->node ? " on " : "", effect->node ? effect->node->name : "");
}

enum { MAX_WALKED_JOBS = 200 };

/* What the metrics count as it happens, against a walk; and the cause that they give a job that is out of line. */
static void check_headcount(void)
{
    const struct cluster *cluster = world.cluster;
    uint64_t by_state[JOB_STATE_LIMIT] = { 0 }, pending = 0;
    for (const struct job *each = cluster->jobs; each; each = each->hh.next) {
        by_state[job_shown_state(each)] += each->member ? array_element_count(each) : 1;
        if (each->state != JOB_STATE__PENDING || each->het_id || reason_is_in_line(cluster, each))
            continue;
        struct waiter waiter = reason_waiter(cluster, each);
        const char *counted = reason_shared_cause(cluster, each->shape, each->slot - JOB_STATE_LIMIT);
        if (strcmp(counted, reason_cause(cluster, &waiter)) != 0)
            ck_abort_msg("job %u is counted as %s, and waits for %s", each->id, counted,
                         reason_cause(cluster, &waiter));
    }
    for (const struct shape *shape = cluster->shapes; shape; shape = shape->hh.next)
        for (enum hitch hitch = 0; hitch < HITCH_COUNT; hitch++)
            pending += shape->headcount[hitch];
    if (pending != by_state[JOB_STATE__PENDING] || memcmp(by_state, cluster->headcount, sizeof by_state) != 0)
        ck_abort_msg("the headcount has drifted");
}

void settle(void)
{
    sched_settle(world.cluster, world.now);
    if (HASH_COUNT(world.cluster->jobs) <= MAX_WALKED_JOBS)
        check_headcount();
    bool has_called = false;
    for (size_t i = 0; i < world.cluster->changes.effect_count; i++) {
        const struct effect *effect = &world.cluster->changes.effects[i];
        note_order(effect);
        if ((effect->kind == EFFECT_RESUME || effect->kind == EFFECT_POWER_DOWN) && !world.holds_calls) {
            power_end_call(world.cluster, effect->text);
            has_called = true;
        }
    }
    cluster_clear_effects(world.cluster);
    if (has_called)
        settle();
}

void commit(void)
{
    struct transaction transaction = { .cluster = record_of_cluster(world.cluster) };
    transaction.records = record_collect(world.cluster, &transaction.record_count);
    ck_assert_msg(store_commit(world.store, &transaction, &world.err) == 0, "%s", world.err.text);
    transaction_clear(&transaction);
}

static void boot(const char *lines)
{
    if (lines) {
        config_destroy(world.config);
        world.config = read_config(lines);
    }
    world.store = store_open(world.folder, &world.err);
    world.cluster = world.store ? store_load(world.store, world.config, world.now.wall_ms, 77, &world.err) : NULL;
    ck_assert_msg(world.cluster, "%s", world.err.text);
    world.now = world.cluster->now;
    settle();
}

void start(const char *lines)
{
    boot(lines);
}

void restart(int64_t down_ms, const char *lines)
{
    commit();
    shut_down();
    world.now.wall_ms += down_ms;
    boot(lines);
}

int reconfigure(const char *lines)
{
    struct config *config = read_config(lines);
    if (cluster_configure(world.cluster, config, &world.err) < 0) {
        config_destroy(config);
        return -1;
    }
    config_destroy(world.config);
    world.config = config;
    settle();
    return 0;
}

/* From timer to timer, as the controller's alarm does. */
void pass_time(int64_t ms)
{
    while (ms > 0) {
        int64_t idle_ms = sched_idle_ms(world.cluster), step_ms = idle_ms < ms ? idle_ms : ms;
        ck_assert_int_gt(step_ms, 0);
        commit();
        world.now.wall_ms += step_ms;
        world.now.service_ms += step_ms;
        ms -= step_ms;
        settle();
    }
}

struct node *node(const char *name)
{
    struct node *found = cluster_find_node(world.cluster, name);
    ck_assert_ptr_nonnull(found);
    return found;
}

Enlist *enlistment(const char *name, uint32_t cpus, uint64_t memory_mib)
{
    Enlist *message = message_new(&enlist__descriptor, &world.arena);
    Report *report = message->report = message_new(&report__descriptor, &world.arena);
    message->node = (char *)name;
    report->boot_id = "boot";
    report->spool_id = "spool";
    report->version = "test";
    report->hardware = message_new(&hardware__descriptor, &world.arena);
    report->hardware->cpus = cpus;
    report->hardware->memory_mib = memory_mib;
    return message;
}

void enlist_with(const Enlist *message)
{
    reconcile_enlist(world.cluster, node(message->node), message);
    settle();
}

void enlist(const char *name, uint32_t cpus, uint64_t memory_mib)
{
    enlist_with(enlistment(name, cpus, memory_mib));
}

void enlist_gpus(const char *name, uint32_t cpus, uint64_t memory_mib, const char *gres)
{
    Enlist *message = enlistment(name, cpus, memory_mib);
    message->report->hardware->gres = (char *)gres;
    SET(message->report->hardware, knows_gres, true);
    enlist_with(message);
}

void disconnect(const char *name)
{
    node_unlink(world.cluster, node(name), 0);
    settle();
}

int update_node(const char *name, NodeAction action)
{
    if (node_check_action(world.cluster, node(name), action, &world.err) < 0)
        return -1;
    node_apply_action(world.cluster, node(name), action, "by the test", 0);
    settle();
    return 0;
}

/* sbatch's letters, for the fields that have one. */
static const char *const short_names[][2] = {
    { "p", "partition" },
    { "w", "required_nodes" },
    { "x", "excluded_nodes" },
    { "C", "constraint" },
    { "d", "dependency" },
    { "a", "array" },
    { "J", "name" },
    { "L", "licenses" },
    { "N", "min_nodes" },
    { "up-to", "max_nodes" },
    { "n", "tasks" },
    { "each", "tasks_per_node" },
    { "c", "cpus_per_task" },
    { "t", "minutes" },
    { "mem", "memory_per_node_mib" },
    { "cpu-mem", "memory_per_cpu_mib" },
    { "gpu-mem", "memory_per_gpu_mib" },
};

/* Returns whether the message has such a field. A moment is given in seconds from now. */
static bool set_field(void *message, const char *name, const char *value)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(((ProtobufCMessage *)message)->descriptor, name);
    if (!field)
        return false;
    void *place = (char *)message + field->offset;
    int64_t number = value ? strtoll(value, NULL, 10) : true;
    if (field->type == PROTOBUF_C_TYPE_STRING)
        *(char **)place = arena_strdup(&world.arena, value);
    else if (field->type == PROTOBUF_C_TYPE_UINT64)
        ck_assert_int_eq(parse_memory(value, place, &world.err), 0);
    else if (field->type == PROTOBUF_C_TYPE_INT64)
        *(int64_t *)place = world.now.wall_ms + number * SECOND;
    else if (field->type == PROTOBUF_C_TYPE_SINT64)
        *(int64_t *)place = number;
    else
        *(uint32_t *)place = (uint32_t)number;
    if (field->quantifier_offset)
        *(protobuf_c_boolean *)(void *)((char *)message + field->quantifier_offset) = true;
    return true;
}

/* Returns whether the words ask to be root. */
static bool set_options(const char *options, void *message, Resources *asked, Wishes *wishes)
{
    AUTO_STRINGS struct strings words = { 0 };
    strings_split(&words, options, " ");
    bool is_admin = strings_contain(words.items, words.count, "root");
    for (size_t i = 0; i < words.count; i++) {
        char *value = words.items[i];
        const char *key = strsep(&value, "="), *name = key;
        for (size_t row = 0; row < COUNT_OF(short_names); row++)
            name = strcmp(short_names[row][0], key) == 0 ? short_names[row][1] : name;
        if (strcmp(key, "N") == 0)
            set_field(asked, "max_nodes", value);
        if (starts_with(name, "memory_per"))
            set_field(asked, "memory_as_typed", value);
        ck_assert_msg(set_field(message, name, value) || set_field(asked, name, value) ||
                          set_field(wishes, name, value) || strcmp(key, "root") == 0 || strcmp(key, "srun") == 0,
                      "the test has no option %s", key);
    }
    return is_admin;
}

static void keep_warnings_and_settle(const struct strings *warnings)
{
    text_clear(&world.warnings);
    for (size_t i = 0; i < warnings->count; i++)
        text_add_item(&world.warnings, "\n", warnings->items[i]);
    settle();
}

static void fetch_history(const char *dependency, struct past *past)
{
    AUTO_DEPENDENCIES struct dependencies list = { 0 };
    dependencies_parse(dependency, &list, &world.err);
    uint32_t *ids = arena_alloc(&world.arena, list.count, sizeof *ids);
    for (uint32_t i = 0; i < list.count; i++)
        ids[i] = list.items[i].job;
    past_prepare(past, world.cluster, ids, list.count);
    ck_assert_int_eq(store_read_past(world.store, past, &world.err), 0);
}

static uint32_t submit_as(uint32_t uid, const Submit *message, bool is_admin)
{
    AUTO_STRINGS struct strings warnings = { 0 };
    AUTO_PAST struct past past = { 0 };
    fetch_history(message->dependency, &past);
    struct advice advice = { &world.arena };
    struct job *made =
        admit(world.cluster, message, &(struct petition){ uid, USER, is_admin, &past, &warnings, &advice }, &world.err);
    if (advice.is_given)
        suggestions_add_to_error(&advice.list, false, &world.err);
    uint32_t id = made ? made->id : 0;
    if (made && !made->is_batch)
        job_set_attended(world.cluster, made, true);
    keep_warnings_and_settle(&warnings);
    return id;
}

uint32_t submit_message(const Submit *message)
{
    return submit_as(USER, message, false);
}

uint32_t submit_message_of(uint32_t uid, const Submit *message)
{
    return submit_as(uid, message, false);
}

uint32_t submit(const char *options)
{
    Resources resources = RESOURCES__INIT;
    Wishes wishes = WISHES__INIT;
    Setup setup = SETUP__INIT;
    Submit message = SUBMIT__INIT;
    setup.folder = "/";
    message.name = "test";
    message.resources = &resources;
    message.wishes = &wishes;
    message.setup = &setup;
    message.has_script = !strstr(options, "srun");
    return submit_as(USER, &message, set_options(options, &message, &resources, &wishes));
}

/* Returns whether the words ask to be root. */
static bool build_update(const char *options, JobUpdate *message, struct past *past)
{
    Resources *resources = message_new(&resources__descriptor, &world.arena);
    Wishes *wishes = message_new(&wishes__descriptor, &world.arena);
    bool is_admin = set_options(options, message, resources, wishes);
    message->resources = message_is_empty(resources) ? NULL : resources;
    message->wishes = message_is_empty(wishes) ? NULL : wishes;
    fetch_history(message->dependency, past);
    return is_admin;
}

int update(uint32_t id, const char *options)
{
    AUTO_STRINGS struct strings warnings = { 0 };
    AUTO_PAST struct past past = { 0 };
    JobUpdate message = JOB_UPDATE__INIT;
    struct advice advice = { &world.arena };
    struct petition petition = { USER, USER, build_update(options, &message, &past), &past, &warnings, &advice };
    int rc = amend_job(world.cluster, job(id), &message, &petition, &world.err);
    if (advice.is_given)
        suggestions_add_to_error(&advice.list, false, &world.err);
    keep_warnings_and_settle(&warnings);
    return rc;
}

const char *control(JobAction action, const char *ids, const char *options)
{
    AUTO_STRINGS struct strings warnings = { 0 }, words = { 0 };
    AUTO_PAST struct past past = { 0 };
    JobFilter filter = JOB_FILTER__INIT;
    JobUpdate message = JOB_UPDATE__INIT;
    Reply reply = REPLY__INIT;
    strings_split(&words, ids, " ");
    filter.n_ids = filter.n_indexes = words.count;
    filter.ids = arena_alloc(&world.arena, words.count, sizeof *filter.ids);
    filter.indexes = arena_alloc(&world.arena, words.count, sizeof *filter.indexes);
    for (size_t i = 0; i < words.count; i++) {
        filter.ids[i] = (uint32_t)strtoul(words.items[i], &filter.indexes[i], 10);
        filter.indexes[i] += *filter.indexes[i] == '_';
    }
    ControlJobs request = { .action = action, .filter = &filter, .reach = SIGNAL_REACH__STEPS, .update = &message };
    struct petition petition = { USER, USER, build_update(options, &message, &past), &past, &warnings };
    ck_assert_int_eq(control_jobs(world.cluster, &request, NULL, &petition, &reply, &world.arena, &world.err), 0);
    keep_warnings_and_settle(&warnings);
    struct text failures = { 0 };
    for (size_t i = 0; i < reply.n_job_failures; i++)
        text_add_item(&failures, "\n", reply.job_failures[i]->failure->text);
    return arena_take(&world.arena, text_take(&failures));
}

int requeue(uint32_t id)
{
    int rc = amend_requeue(world.cluster, job(id), false, &(struct petition){ USER }, &world.err);
    settle();
    return rc;
}

void cancel(uint32_t id)
{
    ck_assert(job_stop(world.cluster, job(id), JOB_CANCELLED, NULL));
    settle();
}

void release(uint32_t id)
{
    ck_assert_int_eq(job_set_hold(world.cluster, job(id), HOLD__NOT_HELD, true, &world.err), 0);
    settle();
}

uint32_t split(uint32_t id, const char *indexes)
{
    AUTO_INDEXES struct indexes set = { 0 };
    ck_assert_int_eq(indexes_parse(indexes, INDEXES_LIMIT, &set, &world.err), 0);
    const struct job *part = array_split(world.cluster, job(id), &set);
    depend_enter(world.cluster, part);
    return part->id;
}

uint32_t element(uint32_t array, uint32_t index)
{
    ck_assert_ptr_nonnull(array_find(world.cluster, array));
    const struct job *member = array_find_element(array_find(world.cluster, array), index);
    ck_assert_msg(member, "there is no job %u_%u", array, index);
    return member->id;
}

static int compare_members(const void *a, const void *b)
{
    return (int)array_first_index(*(struct job *const *)a) - (int)array_first_index(*(struct job *const *)b);
}

const char *members_of(uint32_t array)
{
    struct job **members = arena_alloc(&world.arena, HASH_COUNT(world.cluster->jobs), sizeof(struct job *));
    AUTO_TEXT struct text text = { 0 };
    size_t count = 0;
    for (struct job *each = world.cluster->jobs; each; each = each->hh.next)
        if (each->member && each->member->array->id == array)
            members[count++] = each;
    qsort(members, count, sizeof(struct job *), compare_members);
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *indexes = indexes_format(&members[i]->member->indexes);
        bool waits = members[i]->state == JOB_STATE__PENDING;
        text_printf(&text, "%s%s %s", i ? "; " : "", indexes,
                    waits ? reason_word(world.cluster, members[i]) : job_state_name(members[i]->state));
    }
    return arena_strdup(&world.arena, text_get(&text));
}

struct job *job(uint32_t id)
{
    struct job *found = job_find(world.cluster, id);
    ck_assert_msg(found, "there is no job %u; the last error was: %s", id, world.err.text);
    return found;
}

const char *state_of(uint32_t id)
{
    return arena_take(&world.arena, xasprintf("%s %s", job_state_name(job_shown_state(job(id))),
                                              reason_word(world.cluster, job(id))));
}

const char *why(uint32_t id)
{
    return arena_take(&world.arena, reason_sentences(world.cluster, job(id)));
}

const Explanation *explain(const char *id)
{
    AUTO_PAST struct past past = { 0 };
    ExplainJob asked = EXPLAIN_JOB__INIT;
    char *rest;
    asked.job = (uint32_t)strtoul(id, &rest, 10);
    if (*rest)
        SET(&asked, index, (uint32_t)strtoul(rest + 1, NULL, 10));
    past_prepare(&past, world.cluster, &asked.job, 1);
    past.element = (struct past_element){ asked.has_index ? asked.job : 0, asked.index };
    ck_assert_int_eq(store_read_past(world.store, &past, &world.err), 0);
    return why_job(world.cluster, &asked, &past, &world.arena, &world.err);
}

const Explanation *explain_request(const Submit *message)
{
    AUTO_PAST struct past past = { 0 };
    struct advice advice = { &world.arena };
    fetch_history(message->dependency, &past);
    Explanation *answer = why_request(world.cluster, message,
                                      &(struct petition){ USER, USER, false, &past, NULL, &advice }, &world.arena);
    if (advice.list.count)
        answer->suggestions = suggestions_describe(&advice.list, &answer->n_suggestions, &world.arena);
    return answer;
}

RunName batch_run(uint32_t id)
{
    return step_name(world.cluster, job(id), &(struct step){ .id = STEP_BATCH });
}

void end_script(uint32_t id, RunOutcome outcome, uint32_t code)
{
    RunName name = batch_run(id);
    Exit exit = { .code = code };
    ck_assert_ptr_nonnull(job(id)->allocation);
    reconcile_run_ended(world.cluster, job(id)->allocation->shares[0].node,
                        &(RunEnded){ .run = &name, .outcome = outcome, .exit = &exit, .at_ms = world.now.wall_ms });
    settle();
}

void finish(uint32_t id)
{
    end_script(id, RUN_OUTCOME__EXITED, 0);
}

const char *orders(void)
{
    return arena_take(&world.arena, text_take(&world.orders));
}

const char *mails(void)
{
    return arena_take(&world.arena, text_take(&world.mails));
}

const char *calls(void)
{
    return arena_take(&world.arena, text_take(&world.calls));
}

uint32_t draw(uint64_t *seed, uint32_t bound)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 33) % bound;
}
