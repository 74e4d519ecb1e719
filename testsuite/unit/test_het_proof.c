/* test_het_proof.c - random heterogeneous jobs: their verdicts against brute force, and their lives against invariants.
 */
#include "ctld/model/het.h"
#include "ctld/model/node.h"
#include "ctld/model/reconcile.h"
#include "ctld/sched/backlog.h"
#include "testsuite/unit/sbatch.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

enum { NODES = 6, MOST_PARTS = 3, SEEDS = 40, REQUESTS = 60, DEEDS = 150 };

#define FORMAT(...) ((const char *)arena_take(&world.arena, xasprintf(__VA_ARGS__)))
#define ONE_OF(choices) (choices)[roll(COUNT_OF(choices))]

static uint64_t seed;
static struct machine {
    uint32_t cpus, gpus;
    bool is_red;
} machines[NODES];

/* Counts of 0 and nodes of -1 are left out. */
struct part {
    uint32_t nodes, tasks, cpus_per_task, gpus;
    bool needs_red;
    int named, excluded;
};

static uint32_t roll(uint32_t sides)
{
    return draw(&seed, sides);
}

static void enlist_machine(int i)
{
    enlist_gpus(FORMAT("n%d", i), machines[i].cpus, 1000, machines[i].gpus ? FORMAT("gpu:%u", machines[i].gpus) : NULL);
}

static void invent_cluster(int number, const char *more)
{
    static const uint32_t sizes[] = { 1, 2, 4, 4, 6 };
    AUTO_TEXT struct text lines = { 0 };
    seed = (uint64_t)number;
    for (int i = 0; i < NODES; i++) {
        machines[i].cpus = ONE_OF(sizes);
        machines[i].gpus = i ? roll(3) : 1;
        machines[i].is_red = !i || roll(2);
        text_printf(&lines, "NodeName=n%d CPUs=%u RealMemory=1000%s%s\n", i, machines[i].cpus,
                    machines[i].gpus ? FORMAT(" Gres=gpu:%u", machines[i].gpus) : "",
                    machines[i].is_red ? " Features=red" : "");
    }
    start(FORMAT("%sGresTypes=gpu\nDefMemPerCPU=1\nSlurmdTimeout=0\nPartitionName=p Nodes=ALL Default=YES\n%s",
                 lines.data, more));
    for (int i = 0; i < NODES; i++)
        enlist_machine(i);
}

static const char *invent_part(struct part *part, int named)
{
    *part = (struct part){ .named = named, .excluded = -1 };
    part->tasks = 1 + roll(6);
    part->nodes = roll(3) ? 0 : 1 + roll(part->tasks < 3 ? part->tasks : 3);
    part->cpus_per_task = roll(3) ? 1 : 2;
    part->gpus = roll(4) ? 0 : 1 + roll(part->tasks);
    part->needs_red = !roll(3);
    part->excluded = named < 0 && !roll(4) ? (int)roll(NODES) : -1;
    return FORMAT("-t5 -n%u -c%u %s %s %s %s %s", part->tasks, part->cpus_per_task,
                  part->nodes ? FORMAT("-N%u", part->nodes) : "", part->gpus ? FORMAT("-G%u", part->gpus) : "",
                  part->needs_red ? "-C red" : "", named >= 0 ? FORMAT("-w n%d", named) : "",
                  part->excluded >= 0 ? FORMAT("-x n%d", part->excluded) : "");
}

/* `owners` has for each node the part that gets it. */
static bool is_met(const struct part *part, int place, const int *owners)
{
    uint32_t nodes = 0, tasks = 0, gpus = 0;
    for (int i = 0; i < NODES; i++) {
        if (owners[i] != place)
            continue;
        if (machines[i].cpus < part->cpus_per_task || (part->needs_red && !machines[i].is_red) || i == part->excluded ||
            (part->gpus && !machines[i].gpus))
            return false;
        nodes++;
        tasks += machines[i].cpus / part->cpus_per_task;
        gpus += machines[i].gpus;
    }
    return (part->named < 0 || owners[part->named] == place) && (!part->nodes || nodes == part->nodes) &&
           nodes <= part->tasks && (!part->gpus || nodes <= part->gpus) && tasks >= part->tasks && gpus >= part->gpus;
}

static bool are_all_met(const struct part *parts, int count, const int *owners)
{
    for (int place = 0; place < count; place++)
        if (!is_met(&parts[place], place, owners))
            return false;
    return true;
}

static bool can_be_met(const struct part *parts, int count, int *owners, int node)
{
    if (node == NODES)
        return are_all_met(parts, count, owners);
    for (owners[node] = -1; owners[node] < count; owners[node]++)
        if (can_be_met(parts, count, owners, node + 1))
            return true;
    return false;
}

static void end_runs_of(const struct job *each, RunOutcome outcome, uint32_t code)
{
    if (each->allocation && each->allocation->steps)
        end_script(each->id, outcome, code);
}

START_TEST(a_job_is_accepted_just_if_its_components_can_all_be_met_and_then_starts_on_idle_nodes)
{
    unsigned accepted = 0;
    invent_cluster(_i, "");
    for (int round = 0; round < REQUESTS; round++) {
        AUTO_TEXT struct text request = { 0 };
        struct part parts[MOST_PARTS];
        int count = 2 + (int)roll(MOST_PARTS - 1), owners[NODES];
        for (int i = 0; i < count; i++)
            text_add_item(&request, " : ", invent_part(&parts[i], roll(5) ? -1 : 2 * i + (int)roll(2)));
        uint32_t id = sbatch_as(USER, request.data);
        ck_assert_msg(!id == !can_be_met(parts, count, owners, 0), "%s: %s", request.data,
                      id ? "accepted" : world.err.text);
        if (!id)
            continue;
        for (int i = 0; i < NODES; i++) {
            const struct share *share = world.cluster->nodes[i]->load.shares;
            ck_assert(!share || !share->next);
            owners[i] = share ? (int)(share->job->id - id) : -1;
        }
        ck_assert_msg(are_all_met(parts, count, owners), "%s has not got what it needs", request.data);
        finish(id);
        accepted++;
    }
    ck_assert(accepted > 0 && accepted < REQUESTS);
}
END_TEST

/* ---- Lives */

static const char *describe_jobs(void)
{
    struct text text = { 0 };
    for (struct job *each = world.cluster->jobs; each; each = each->hh.next)
        text_printf(&text, "%s %s %d\n", job_label(each).text, job_state_name(job_shown_state(each)), each->hold);
    return arena_take(&world.arena, text_take(&text));
}

static void check_all(void)
{
    for (int i = 0; i < NODES; i++) {
        const struct load *load = &world.cluster->nodes[i]->load;
        uint64_t gpus = 0;
        for (const struct share *share = load->shares; share; share = share->next) {
            for (size_t gpu = 0; share->stock && gpu < share->stock->gpu_count; gpu++) {
                ck_assert_msg(!(gpus & 1U << share->stock->gpus[gpu].id), "a GPU is given twice");
                gpus |= 1U << share->stock->gpus[gpu].id;
            }
        }
        ck_assert_uint_le(load->used.cpus, machines[i].cpus);
    }
    for (struct job *each = world.cluster->jobs; each; each = each->hh.next) {
        const struct job *leader = het_leader(world.cluster, each);
        if (each->state == JOB_STATE__RUNNING)
            ck_assert(leader->state == JOB_STATE__RUNNING && leader->start_ms == each->start_ms);
        if (each->state == JOB_STATE__PENDING) {
            ck_assert(leader->state == JOB_STATE__PENDING ||
                      (leader->state == JOB_STATE__COMPLETING && leader->outcome == JOB_STATE__PENDING));
            ck_assert(*explain(FORMAT("%u", each->id))->summary);
        }
        ck_assert(!job_has_ended(each) || leader->state != JOB_STATE__PENDING);
    }
    backlog_list(world.cluster, NULL, &(size_t){ 0 }, &world.arena);
    if (world.config->scheduler_type != SCHEDULER_BUILTIN) /* a plan that has moved may leave room for the next pass */
        return;
    const char *before = describe_jobs();
    world.cluster->needs_pass = true;
    settle();
    ck_assert_msg(strcmp(describe_jobs(), before) == 0, "one more pass has started a job");
}

static struct job *some_job(void)
{
    struct job *chosen = NULL;
    uint32_t count = 0;
    for (struct job *each = world.cluster->jobs; each; each = each->hh.next)
        if ((!job_has_ended(each) || !roll(8)) && !roll(++count))
            chosen = each;
    return chosen;
}

static void submit_something(void)
{
    AUTO_TEXT struct text request = { 0 };
    struct part part;
    for (uint32_t count = 1 + roll(MOST_PARTS); count; count--) {
        const struct job *other = roll(8) ? NULL : some_job();
        text_add_item(&request, " : ", invent_part(&part, roll(3) ? -1 : (int)roll(2)));
        text_printf(&request, " -t%u %s", 1 + roll(5), other ? FORMAT("-d afterok:%u", other->id) : "");
    }
    sbatch_as(USER, request.data);
}

static void end_something(void)
{
    const struct job *chosen = some_job();
    RunOutcome outcome = roll(6) ? RUN_OUTCOME__EXITED : RUN_OUTCOME__LOST;
    if (chosen)
        end_runs_of(het_leader(world.cluster, chosen), outcome, !roll(4));
}

static void control_something(void)
{
    static const JobAction actions[] = { JOB_ACTION__CANCEL,  JOB_ACTION__HOLD,    JOB_ACTION__RELEASE,
                                         JOB_ACTION__REQUEUE, JOB_ACTION__REQUEUE, JOB_ACTION__UPDATE,
                                         JOB_ACTION__UPDATE };
    static const char *const changes[] = { "root t=2",  "root c=1",    "root c=2",        "root n=1",
                                           "root w=n1", "root nice=5", "root d=singleton" };
    const struct job *chosen = some_job();
    JobAction action = ONE_OF(actions);
    const char *change = chosen && !roll(4) ? FORMAT("root d=afterany:%u", chosen->id + roll(4)) : ONE_OF(changes);
    if (chosen)
        control(action, roll(2) ? job_label(chosen).text : format_number(chosen->id).text, change);
}

static void change_node(void)
{
    const char *name = FORMAT("n%u", roll(NODES));
    update_node(name, node(name)->down ? NODE_ACTION__RESUME : roll(3) ? NODE_ACTION__SET_REASON : NODE_ACTION__DOWN);
}

static void wait_a_while(void)
{
    pass_time((1 + roll(90)) * SECOND);
}

static void restart_and_compare(void)
{
    const char *before = describe_jobs();
    restart(0, NULL);
    ck_assert_msg(strcmp(describe_jobs(), before) == 0, "a restart has changed a job");
    for (int i = 0; i < NODES; i++)
        enlist_machine(i);
}

/* Returns whether any job is left. */
static bool clear_the_way(void)
{
    bool any_is_live = false;
    for (struct job *each = world.cluster->jobs; each; each = each->hh.next) {
        any_is_live |= !job_has_ended(each);
        if (!job_has_ended(each) && each->hold)
            release(each->id);
        end_runs_of(each, RUN_OUTCOME__EXITED, 0);
    }
    return any_is_live;
}

START_TEST(whatever_happens_components_run_together_and_none_waits_for_ever)
{
    static void (*const deeds[])(void) = {
        submit_something,  submit_something,  submit_something,  submit_something, end_something, end_something,
        control_something, control_something, control_something, change_node,      wait_a_while,  restart_and_compare
    };
    invent_cluster(_i, FORMAT("MinJobAge=30\nSchedulerType=sched/%s", _i % 3 ? "backfill" : "builtin"));
    for (int step = 0; step < DEEDS; step++) {
        ONE_OF(deeds)();
        if (!roll(4))
            commit();
        check_all();
    }
    for (int i = 0; i < NODES; i++)
        update_node(FORMAT("n%d", i), NODE_ACTION__RESUME);
    for (int round = 0; clear_the_way(); round++)
        ck_assert_msg(round < 500, "jobs wait for ever:\n%s", describe_jobs());
}
END_TEST

void het_proof_cases(TCase *cases)
{
    const char *times = getenv("PROOF_SEEDS");
    int seeds = SEEDS * (times ? (int)strtol(times, NULL, 10) : 2) / 2;
    tcase_add_loop_test(cases, a_job_is_accepted_just_if_its_components_can_all_be_met_and_then_starts_on_idle_nodes, 0,
                        seeds);
    tcase_add_loop_test(cases, whatever_happens_components_run_together_and_none_waits_for_ever, 0, seeds);
}
