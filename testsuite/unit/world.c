/* world.c - plays the part of the controller's edge. */
#include "testsuite/unit/world.h"

#include "common/base/files.h"
#include "common/base/units.h"
#include "ctld/model/node.h"
#include "ctld/model/reconcile.h"
#include "ctld/sched/admit.h"
#include "ctld/sched/reason.h"
#include "ctld/sched/sched.h"

#include <check.h>
#include <ftw.h>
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
    arena_clear(&world.arena);
}

const char *write_file(const char *name, const char *content)
{
    const char *path = arena_take(&world.arena, path_join(world.folder, name));
    ck_assert_int_eq(file_replace(path, content, strlen(content), 0600, &world.err), 0);
    return path;
}

static struct config *read_config(const char *lines)
{
    AUTO_FREE char *content = xasprintf("SlurmctldHost=localhost\n%s\n", lines);
    struct config *config = config_load(write_file("slurm.conf", content), CONFIG_WHOLE, &world.err);
    ck_assert_msg(config, "%s", world.err.text);
    return config;
}

static void note_order(const struct effect *effect)
{
    const char *verb = effect->kind == EFFECT_LAUNCH ? "launch" : effect->cause == STOP_CAUSE__STALE ? "kill" : "stop";
    if (effect->kind == EFFECT_LAUNCH || effect->kind == EFFECT_STOP)
        text_printf(&world.orders, "%s %u.%u%s%s; ", verb, effect->run.job, effect->run.attempt,
                    effect->node ? " on " : "", effect->node ? effect->node->name : "");
}

void settle(void)
{
    sched_settle(world.cluster, world.now);
    for (size_t i = 0; i < world.cluster->changes.effect_count; i++)
        note_order(&world.cluster->changes.effects[i]);
    cluster_clear_effects(world.cluster);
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

static void set_option(Submit *message, const char *key, char *value)
{
    Resources *asked = message->resources;
    const struct {
        const char *key;
        char **string;
        uint32_t *count;
        uint64_t *mib;
        protobuf_c_boolean *flag;
    } options[] = {
        { "p", .string = &asked->partition },
        { "w", .string = &asked->required_nodes },
        { "x", .string = &asked->excluded_nodes },
        { "C", .string = &asked->constraint },
        { "d", .string = &message->dependency },
        { "N", .count = &asked->min_nodes, .flag = &asked->has_min_nodes },
        { "N", .count = &asked->max_nodes, .flag = &asked->has_max_nodes },
        { "up-to", .count = &asked->max_nodes, .flag = &asked->has_max_nodes },
        { "n", .count = &asked->tasks, .flag = &asked->has_tasks },
        { "each", .count = &asked->tasks_per_node, .flag = &asked->has_tasks_per_node },
        { "c", .count = &asked->cpus_per_task, .flag = &asked->has_cpus_per_task },
        { "t", .count = &asked->minutes, .flag = &asked->has_minutes },
        { "mem", &asked->memory_as_typed, .mib = &asked->memory_per_node_mib, .flag = &asked->has_memory_per_node_mib },
        { "cpu-mem", &asked->memory_as_typed, .mib = &asked->memory_per_cpu_mib,
          .flag = &asked->has_memory_per_cpu_mib },
        { "exclusive", .flag = &asked->exclusive },
        { "exclusive", .flag = &asked->has_exclusive },
        { "hold", .flag = &message->hold },
        { "no-requeue", .flag = &message->has_requeue },
    };
    bool is_known = false;
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        if (strcmp(options[i].key, key) != 0)
            continue;
        is_known = true;
        if (options[i].string)
            *options[i].string = value;
        if (options[i].count)
            ck_assert_int_eq(parse_u32(value, 1, UINT32_MAX, options[i].count, &world.err), 0);
        if (options[i].mib)
            ck_assert_int_eq(parse_memory(value, options[i].mib, &world.err), 0);
        if (options[i].flag)
            *options[i].flag = true;
    }
    if (strcmp(key, "srun") == 0)
        message->has_script = false;
    else
        ck_assert_msg(is_known, "the test has no option %s", key);
}

uint32_t submit(const char *options)
{
    AUTO_STRINGS struct strings words = { 0 }, warnings = { 0 };
    Resources resources = RESOURCES__INIT;
    Setup setup = SETUP__INIT;
    Submit message = SUBMIT__INIT;
    setup.folder = "/";
    message.name = "test";
    message.resources = &resources;
    message.setup = &setup;
    message.has_script = true;
    strings_split(&words, options, " ");
    for (size_t i = 0; i < words.count; i++) {
        char *value = words.items[i];
        const char *key = strsep(&value, "=");
        set_option(&message, key, value);
    }

    struct job *made =
        admit(world.cluster, &(struct submission){ .submit = &message, .uid = 1000 }, &warnings, &world.err);
    if (made && !made->is_batch)
        job_set_attended(world.cluster, made, true);
    text_clear(&world.warnings);
    for (size_t i = 0; i < warnings.count; i++)
        text_add_item(&world.warnings, "\n", warnings.items[i]);
    settle();
    return made ? made->id : 0;
}

struct job *job(uint32_t id)
{
    struct job *found = job_find(world.cluster, id);
    ck_assert_msg(found, "there is no job %u; the last error was: %s", id, world.err.text);
    return found;
}

const char *state_of(uint32_t id)
{
    return arena_take(&world.arena, xasprintf("%s %s", job_state_name(job(id)->state), reason_word(job(id))));
}

const char *why(uint32_t id)
{
    return arena_take(&world.arena, reason_sentences(world.cluster, job(id)));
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
