/* test_shake.c - random requests about arrays and dependencies, with what must hold checked after each. */
#include "ctld/model/depend.h"
#include "ctld/model/lifecycle.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

#include <sys/param.h>

enum { SEEDS = 100, STEPS = 120, LAST_INDEX = 7 };

#define FORMAT(...) ((const char *)arena_take(&world.arena, xasprintf(__VA_ARGS__)))
#define ONE_OF(choices) (choices)[roll(COUNT_OF(choices))]

static uint64_t seed;
static uint32_t submitted[STEPS], submitted_count;

static uint32_t roll(uint32_t sides)
{
    return draw(&seed, sides);
}

static const char *describe_jobs(void)
{
    struct text text = { 0 };
    for (struct job *each = world.cluster->jobs; each; each = each->hh.next) {
        AUTO_FREE char *awaited = depend_describe(each);
        text_printf(&text, "%u %s %s %s attempt=%u hold=%d queued=%d %s\n", each->id, job_label(each).text, each->name,
                    job_state_name(job_shown_state(each)), each->attempt, each->hold, each->place_in_queue.position > 0,
                    awaited ? awaited : "");
    }
    return arena_take(&world.arena, text_take(&text));
}

/* ---- What must hold */

static void check_array(const struct array *array)
{
    AUTO_INDEXES struct indexes all = { 0 };
    uint32_t count = 0;
    for (struct job *each = world.cluster->jobs; each; each = each->hh.next) {
        if (!each->member || each->member->array != array)
            continue;
        const struct indexes *own = &each->member->indexes;
        AUTO_INDEXES struct indexes failed = indexes_common(own, &array->failed);
        ck_assert(each->allocation ? own->count == 1 : own->count > 0);
        ck_assert_uint_eq(failed.count, job_has_ended(each) && each->state != JOB_STATE__COMPLETED ? own->count : 0);
        indexes_add(&all, own);
        count += own->count;
    }
    ck_assert_msg(count && count == all.count, "members of array %u overlap", array->id);
    ck_assert_msg(world.config->min_job_age_s || count == array->all.count, "array %u has lost elements", array->id);
    ck_assert(!array->failed.count == !array->first_failure);
}

static bool has_namesake_ahead(const struct job *waiting)
{
    for (struct job *each = world.cluster->jobs; each; each = each->hh.next) {
        bool is_ahead = each->state != JOB_STATE__PENDING || job_seniority(each) < job_seniority(waiting);
        if (!job_has_ended(each) && strcmp(each->name, waiting->name) == 0 && is_ahead &&
            job_seniority(each) != job_seniority(waiting))
            return true;
    }
    return false;
}

static bool is_live(const struct job *other)
{
    return other && !job_has_ended(other);
}

static bool can_come_true(const struct job *waiting, const struct dependency *dependency)
{
    const struct array *array = array_find(world.cluster, dependency->is_array ? dependency->job : dependency->array);
    const struct job *other = job_find(world.cluster, dependency->job);
    if (dependency->condition == CONDITION__SINGLETON)
        return has_namesake_ahead(waiting);
    if (!dependency->is_array)
        return is_live(other) && (!dependency->array || (other == array_find_element(array, dependency->index) &&
                                                         other->member->indexes.count == 1));
    bool is_paired = waiting->member && dependency->condition == CONDITION__AFTER_CORRESPONDING;
    for (uint32_t index = 0; array && is_paired && index <= LAST_INDEX; index++)
        if (indexes_contain(&waiting->member->indexes, index) && !is_live(array_find_element(array, index)))
            return false;
    return array && !array_has_ended(array);
}

static void check_all(void)
{
    const char *before = describe_jobs();
    for (const struct array *array = world.cluster->arrays; array; array = array->hh.next)
        check_array(array);
    for (struct job *each = world.cluster->jobs; each; each = each->hh.next) {
        if (each->state != JOB_STATE__PENDING)
            continue;
        ck_assert(!depend_is_dead(each) || each->wishes->outlives_dependency);
        for (uint32_t i = 0; i < each->dependency_count; i++) {
            const struct dependency *dependency = &each->dependencies[i];
            ck_assert_msg(dependency->is_dead || dependency->due_ms || can_come_true(each, dependency),
                          "job %u waits in vain for %s", each->id, dependency_text(dependency).text);
        }
    }
    world.cluster->needs_pass = true;
    settle();
    ck_assert_msg(strcmp(before, describe_jobs()) == 0, "one more pass has started a job");
}

/* ---- What happens */

static const char *some_id(bool may_be_range)
{
    uint32_t id = submitted[submitted_count - 1 - roll(MIN(submitted_count, 5))], index = 1 + roll(5);
    uint32_t form = array_find(world.cluster, id) || !roll(8) ? roll(2 + may_be_range) : 0;
    if (form == 2)
        return FORMAT("%u_%u-%u", id, index, index + roll(3));
    return form ? FORMAT("%u_%u", id, index) : FORMAT("%u", id);
}

static const char *some_ids(void)
{
    const char *first = some_id(true);
    return roll(4) ? first : FORMAT("%s %s", first, some_id(true));
}

static const char *some_dependency(void)
{
    static const char *const words[] = { "afterok", "afterany", "afternotok", "after", "aftercorr", "aftercorr" };
    const char *joint = roll(4) ? "," : "?";
    struct text text = { 0 };
    for (uint32_t left = roll(2) ? 1 : 1 + roll(3); left; left--) {
        const char *word = submitted_count && roll(7) ? ONE_OF(words) : NULL;
        text_add_item(&text, joint, word ? FORMAT("%s:%s", word, some_id(false)) : "singleton");
        text_add(&text, same_string(word, "after") && roll(2) ? "+1" : "");
    }
    return FORMAT("d=%s", (char *)arena_take(&world.arena, text.data));
}

static void submit_something(void)
{
    static const char *const choices[][6] = {
        { "J=a", "J=a", "J=b", "J=b", "J=c", "J=c" },
        { "", "", "a=1-5", "a=1-5%1", "a=2-6%2", "a=1-7:2" },
        { "", "", "", "", "", "hold" },
        { "", "", "", "", "", "outlives_dependency" },
        { "", "", "", "", "begin_ms=70", "deadline_ms=400" },
    };
    const char *options = roll(3) ? some_dependency() : "";
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        options = FORMAT("%s %s", options, ONE_OF(choices[i]));
    submitted[submitted_count] = submit(FORMAT("%s t=3", options));
    submitted_count += submitted[submitted_count] != 0;
}

static void end_something(void)
{
    const struct job *chosen = NULL;
    uint32_t count = 0;
    for (struct job *each = world.cluster->jobs; each; each = each->hh.next) {
        if (each->allocation && each->allocation->steps && !roll(++count))
            chosen = each;
    }
    RunOutcome outcome = roll(12) ? RUN_OUTCOME__EXITED : RUN_OUTCOME__LOST;
    if (chosen)
        end_script(chosen->id, outcome, !roll(4));
}

static void control_something(void)
{
    static const JobAction actions[] = {
        JOB_ACTION__CANCEL,  JOB_ACTION__CANCEL,       JOB_ACTION__HOLD,    JOB_ACTION__RELEASE,  JOB_ACTION__REQUEUE,
        JOB_ACTION__REQUEUE, JOB_ACTION__REQUEUE_HOLD, JOB_ACTION__SUSPEND, JOB_ACTION__CONTINUE,
    };
    JobAction action = ONE_OF(actions);
    control(action, some_ids(), "root");
}

static void update_something(void)
{
    static const char *const changes[] = {
        "J=a", "J=b", "d=", "throttle=0", "throttle=1", "c=1", "c=3", "t=2", "nice=5"
    };
    const char *dependency = roll(4) ? "" : some_dependency(), *change = ONE_OF(changes);
    control(JOB_ACTION__UPDATE, some_ids(), FORMAT("%s %s", change, dependency));
}

static void wait_a_while(void)
{
    pass_time((1 + roll(90)) * SECOND);
}

static void enlist_all(void)
{
    enlist("n1", 3, 1000);
    enlist("n2", 1, 1000);
}

static void restart_and_compare(void)
{
    const char *before = describe_jobs();
    restart(0, NULL);
    ck_assert_msg(strcmp(before, describe_jobs()) == 0, "a restart has changed a job");
    enlist_all();
}

/* Returns whether any job is left. */
static bool clear_the_way(void)
{
    bool any_is_live = false;
    for (struct job *each = world.cluster->jobs; each; each = each->hh.next) {
        any_is_live |= is_live(each);
        if (is_live(each) && each->hold)
            release(each->id);
        if (each->state == JOB_STATE__PENDING && depend_is_dead(each))
            cancel(each->id);
    }
    return any_is_live;
}

START_TEST(whatever_is_done_to_jobs_none_waits_for_ever_and_no_element_is_lost)
{
    static void (*const deeds[])(void) = {
        submit_something,  submit_something,  submit_something,  submit_something,    end_something,
        end_something,     end_something,     end_something,     control_something,   control_something,
        control_something, control_something, control_something, control_something,   update_something,
        update_something,  update_something,  wait_a_while,      restart_and_compare,
    };
    seed = (uint64_t)_i;
    submitted_count = 0;
    start(
        FORMAT("MinJobAge=%d\nSlurmdTimeout=0\nDefMemPerCPU=1\nNodeName=n[1-2]\nPartitionName=p Nodes=ALL Default=YES",
               _i % 2 * 100));
    enlist_all();
    for (int step = 0; step < STEPS; step++) {
        (submitted_count ? ONE_OF(deeds) : submit_something)();
        if (!roll(4))
            commit();
        check_all();
    }
    for (int round = 0; clear_the_way(); round++) {
        ck_assert_msg(round < 1000, "jobs wait for ever");
        end_something();
        pass_time(round % 4 ? 0 : 30 * SECOND);
    }
}
END_TEST

void shake_cases(TCase *cases)
{
    tcase_add_loop_test(cases, whatever_is_done_to_jobs_none_waits_for_ever_and_no_element_is_lost, 0, SEEDS);
}
