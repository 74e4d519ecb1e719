/* test_proof.c - random requests on random small clusters, held against the oracle. A test's number is its seed. */
#include "ctld/model/node.h"
#include "ctld/model/plan.h"
#include "ctld/model/shape.h"
#include "ctld/model/timing.h"
#include "ctld/sched/explain.h"
#include "ctld/sched/sched.h"
#include "ctld/sched/vet.h"
#include "testsuite/unit/invent.h"
#include "testsuite/unit/oracle.h"
#include "testsuite/unit/sbatch.h"
#include "testsuite/unit/site.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

#include <sys/param.h>

enum { USUAL_SEEDS = 2, MAX_SEEDS = 6, CLUSTERS = 20, REQUESTS = 100, MAX_SUGGESTIONS = 3 };

static int test_seed;
static uint64_t seed;
static struct sketch sketch;

#define REQUIRE(condition, options, format, ...)                                                                       \
    do {                                                                                                               \
        if (!(condition))                                                                                              \
            ck_abort_msg("seed %d:\n%ssbatch%s\n" format, test_seed, sketch_describe(&sketch), options, __VA_ARGS__);  \
    } while (0)

struct outcome {
    const Resources *request;
    uint32_t id;        /* 0 if it was refused */
    enum answer answer; /* Muster's */
};

static enum answer verdict_of(uint32_t id)
{
    enum verdict verdict = job(id)->shape->verdict;
    return verdict == VERDICT_FITS ? ANSWER_FITS : verdict == VERDICT_UNDECIDED ? ANSWER_UNDECIDED : ANSWER_NEVER;
}

static struct outcome ask(const char *options)
{
    const Submit *message = sbatch_parse(options);
    REQUIRE(message, options, "%s", world.err.text);
    struct outcome outcome = { message->resources, submit_message(message), ANSWER_NEVER };
    if (outcome.id)
        outcome.answer = verdict_of(outcome.id);
    else if (demand_check(outcome.request, &(struct error){ 0 }) < 0)
        outcome.answer = ANSWER_MALFORMED;
    REQUIRE(!outcome.id || outcome.answer != ANSWER_NEVER, options, "it was accepted as %s", state_of(outcome.id));
    return outcome;
}

static void withdraw(uint32_t id)
{
    if (id && job(id)->allocation)
        finish(id);
    else if (id)
        cancel(id);
}

static enum answer require_agreement(const char *options, struct outcome outcome)
{
    enum answer right = oracle_judge(&sketch, outcome.request);
    REQUIRE(outcome.answer == right, options, "the oracle says %s, and Muster %s: %s", answer_name(right),
            answer_name(outcome.answer), outcome.id ? text_get(&world.warnings) : world.err.text);
    return right;
}

/* Each call of `check` has a new cluster, and counts what it met, so that no test passes for lack of cases. */
static void for_each_cluster(int number, void (*check)(int *counts), int *counts)
{
    test_seed = number;
    seed = (uint64_t)number;
    for (int i = 0; i < CLUSTERS; i++) {
        sketch = invent_cluster(&seed);
        sketch_start(&sketch);
        check(counts);
        world_tear_down();
        world_set_up();
    }
}

static void assert_share(int count, int least_percent)
{
    int percent = count * 100 / (CLUSTERS * REQUESTS);
    ck_assert_int_ge(percent, least_percent);
}

static void check_verdicts(int *answers)
{
    for (int i = 0; i < REQUESTS; i++) {
        const char *options = invent_request(&seed, &sketch);
        struct outcome outcome = ask(options);
        answers[require_agreement(options, outcome)]++;
        withdraw(outcome.id);
    }
}

START_TEST(the_verdict_is_that_of_a_full_search)
{
    int answers[ANSWER_MALFORMED + 1] = { 0 };
    for_each_cluster(_i, check_verdicts, answers);
    assert_share(answers[ANSWER_FITS], 15);
    assert_share(answers[ANSWER_UNDECIDED], 1);
    assert_share(answers[ANSWER_NEVER], 30);
    assert_share(answers[ANSWER_MALFORMED], 5);
}
END_TEST

static void bring_all_into_service(void)
{
    for (uint32_t i = 0; i < sketch.node_count; i++) {
        struct sketch_node *each = &sketch.nodes[i];
        if (!each->has_reported || sketch.fast_schedule == 1)
            each->report = invent_good_report(&seed, &each->line);
        each->has_reported = true;
        sketch_enlist(&sketch, i);
    }
}

static struct portion portion_of(const struct share *share)
{
    struct portion portion = { share->tasks, .amounts = { share->size.cpus, share->size.memory_mib } };
    for (size_t i = 0; share->stock && i < share->stock->list.count; i++) {
        const struct gres *item = &share->stock->list.items[i];
        enum gpu_type type = !item->type ? UNTYPED : same_string(item->type, sketch_gpu_types[A100]) ? A100 : T4;
        *(same_string(item->name, "gpu") ? &portion.amounts.gpus[type] : &portion.nics) += item->count;
    }
    return portion;
}

static void require_good_start(const char *options, struct outcome outcome)
{
    const struct job *started = job(outcome.id);
    struct portion portions[SKETCH_NODES] = { 0 };
    AUTO_TEXT struct text shown = { 0 };
    REQUIRE(started->state == JOB_STATE__RUNNING, options, "it fits, but waits: %s", why(outcome.id));
    for (size_t i = 0; started->allocation && i < started->allocation->share_count; i++) {
        const struct share *share = &started->allocation->shares[i];
        const struct portion *portion = &portions[share->node->index];
        portions[share->node->index] = portion_of(share);
        text_printf(&shown, "; %s: %u tasks, %u CPUs, %uM, %u GPUs", share->node->name, portion->tasks,
                    portion->amounts.cpus, portion->amounts.memory_mib, gpus_total(portion->amounts.gpus));
    }
    REQUIRE(oracle_accepts(&sketch, outcome.request, job_partition(started), portions), options,
            "the oracle rejects its allocation in %s%s", job_partition(started), text_get(&shown));
}

static void check_starts(int *starts)
{
    if (sketch.reserved_nodes)
        site_drop(rules_reservation(world.cluster, "r"));
    sketch.reserved_nodes = 0;
    bring_all_into_service();
    for (int i = 0; i < REQUESTS; i++) {
        const char *options = invent_request(&seed, &sketch);
        struct outcome outcome = ask(options);
        require_agreement(options, outcome);
        if (outcome.id)
            require_good_start(options, outcome);
        *starts += outcome.id != 0;
        withdraw(outcome.id);
    }
}

START_TEST(what_fits_starts_at_once_on_an_idle_cluster_with_what_it_asked_for)
{
    int starts = 0;
    for_each_cluster(_i, check_starts, &starts);
    assert_share(starts, 15);
}
END_TEST

static void find_suggestions(const char *refusal, struct strings *suggestions)
{
    static const char *const openings[] = { "it would fit with ", "or with " };
    AUTO_STRINGS struct strings lines = { 0 };
    strings_split(&lines, refusal, "\n");
    for (size_t line = 0; line < lines.count; line++)
        for (size_t i = 0; i < COUNT_OF(openings); i++)
            if (starts_with(lines.items[line], openings[i]))
                strings_add(suggestions, lines.items[line] + strlen(openings[i]));
}

static void require_fit(const char *options, const char *suggestion)
{
    AUTO_FREE char *amended = xasprintf("%s %s", options, suggestion);
    struct outcome outcome = ask(amended);
    REQUIRE(outcome.answer == ANSWER_FITS, amended, "%s was suggested, but the verdict is %s: %s", suggestion,
            answer_name(outcome.answer), outcome.id ? text_get(&world.warnings) : world.err.text);
    require_agreement(amended, outcome);
    withdraw(outcome.id);
}

static void check_suggestions(int *followed)
{
    for (int i = 0; i < REQUESTS; i++) {
        AUTO_STRINGS struct strings suggestions = { 0 };
        const char *options = invent_request(&seed, &sketch);
        struct outcome outcome = ask(options);
        if (!outcome.id)
            find_suggestions(world.err.text, &suggestions);
        withdraw(outcome.id);
        REQUIRE(suggestions.count <= MAX_SUGGESTIONS, options, "too many suggestions: %s", world.err.text);
        for (size_t each = 0; each < suggestions.count; each++)
            require_fit(options, suggestions.items[each]);
        *followed += (int)suggestions.count;
    }
}

START_TEST(every_suggestion_is_accepted)
{
    int followed = 0;
    for_each_cluster(_i, check_suggestions, &followed);
    assert_share(followed, 10);
}
END_TEST

static const char *knob_option(enum knob knob)
{
    char *option = arena_take(&world.arena, knob_type(&(Resources)RESOURCES__INIT, knob));
    option[strlen(option) - 1] = '\0';
    return option;
}

static void require_minimal(const char *options, const struct conflict *conflict)
{
    const Resources *part = conflict->way->request;
    REQUIRE(oracle_judge(&sketch, part) == ANSWER_NEVER, options, "the conflict %#x can hold", conflict->knobs);
    for (enum knob knob = 0; knob < KNOB_COUNT; knob++) {
        Resources less = *part;
        knobs_loosen(&less, KNOB_BIT(knob));
        REQUIRE(!(conflict->knobs & KNOB_BIT(knob)) || oracle_judge(&sketch, &less) != ANSWER_NEVER, options,
                "the conflict %#x does not need %s", conflict->knobs, knob_option(knob));
    }
}

static void require_named(const char *options, const struct conflict *conflict, const char *refusal)
{
    for (enum knob knob = 0; knob < KNOB_COUNT; knob++)
        REQUIRE(
            !(conflict->knobs & KNOB_BIT(knob)) ||
                strstr(refusal, knob_is_given(conflict->way->request, knob) ? knob_option(knob) : "the default Def"),
            options, "%s is not named in: %s", knob_option(knob), refusal);
}

static void check_conflicts(int *of_several)
{
    bring_all_into_service();
    for (int i = 0; i < REQUESTS; i++) {
        const char *options = invent_request(&seed, &sketch);
        struct outcome outcome = ask(options);
        withdraw(outcome.id);
        if (outcome.answer != ANSWER_NEVER)
            continue;
        struct shape *shape =
            vet_shape(world.cluster, outcome.request, (struct owner){ USER, USER }, &(struct error){ 0 });
        size_t count = 0;
        const struct conflict *conflicts = shape ? explain_conflicts(world.cluster, shape, &count, &world.arena) : NULL;
        for (size_t each = 0; each < count && !conflicts[each].way->bar; each++) {
            require_minimal(options, &conflicts[each]);
            *of_several += __builtin_popcount(conflicts[each].knobs) > 1;
        }
        if (count)
            require_named(options, conflicts, world.err.text);
        if (shape)
            shape_release(world.cluster, shape);
    }
}

START_TEST(a_conflict_cannot_hold_and_has_no_option_to_spare)
{
    int of_several = 0;
    for_each_cluster(_i, check_conflicts, &of_several);
    assert_share(of_several, 5);
}
END_TEST

static void check_foresight(int *waiting)
{
    for (int i = 0; i < REQUESTS; i++) {
        const char *options = invent_request(&seed, &sketch);
        const Explanation *before = explain_request(sbatch_parse(options));
        struct outcome outcome = ask(options);
        REQUIRE(before->accepted == (outcome.id != 0), options, "it was foretold wrongly: %s", before->summary);
        if (!outcome.id)
            continue;
        const Explanation *after = explain(format_number(outcome.id).text);
        bool waits = job(outcome.id)->state == JOB_STATE__PENDING;
        REQUIRE(same_string(before->verdict, after->verdict) && same_string(before->cause, after->cause) &&
                    (!waits || same_string(before->summary, after->summary)),
                options, "it was foretold as %s (%s), and is %s (%s)", before->cause, before->summary, after->cause,
                after->summary);
        REQUIRE(!same_string(after->cause, "priority") || after->ahead_count, options, "no job is ahead: %s",
                after->summary);
        REQUIRE(!same_string(after->cause, "busy") || after->holder_count, options, "no job is in its way: %s",
                after->summary);
        *waiting += waits;
    }
}

START_TEST(what_is_said_of_a_request_is_true_of_the_job)
{
    int waiting = 0;
    for_each_cluster(_i, check_foresight, &waiting);
    assert_share(waiting, 10);
}
END_TEST

/* All that reach their limits first end together, before the next pass. */
static void run_to_next_limit(void)
{
    int64_t next_ms = NEVER_MS;
    for (const struct job *each = world.cluster->jobs; each; each = each->hh.next)
        next_ms = MIN(next_ms, timing_limit(each));
    ck_assert_int_ne(next_ms, NEVER_MS);
    sched_pause(world.cluster);
    pass_time(next_ms - world.now.wall_ms);
    for (uint32_t id = 1; id < world.cluster->next_job_id; id++)
        if (job_find(world.cluster, id) && timing_limit(job(id)) == next_ms)
            finish(id);
    sched_resume(world.cluster, NEVER_MS);
    settle();
}

/* Licences are left out, as a job that waits for them has no plan, and goes ahead of the plans once it has them. */
static void check_plans(int *planned)
{
    int64_t promised_ms[REQUESTS + 1] = { 0 };
    bring_all_into_service();
    reconfigure(arena_take(
        &world.arena, xasprintf("MinJobAge=0 SchedulerParameters=bf_plan_depth=1000\n%s", sketch_describe(&sketch))));
    for (int i = 0; i < REQUESTS; i++) {
        AUTO_FREE char *options =
            xasprintf("%s -t %u --licenses= --reservation=", invent_request(&seed, &sketch), 1 + draw(&seed, 14));
        ask(options);
        for (const struct shape *shape = world.cluster->queued_shapes; shape; shape = shape->next)
            if (shape->plan_count && !promised_ms[shape_first(shape)->id])
                promised_ms[shape_first(shape)->id] = shape->plans[0]->start_ms;
        if (!draw(&seed, 10) && world.cluster->queued_shapes)
            run_to_next_limit();
    }
    while (world.cluster->queued_shapes)
        run_to_next_limit();
    for (uint32_t id = 1; id <= REQUESTS; id++) {
        REQUIRE(!promised_ms[id] || job(id)->start_ms <= promised_ms[id], "",
                "job %u was to start by %s, and did at %s", id, format_date(promised_ms[id]).text,
                format_date(job(id)->start_ms).text);
        *planned += promised_ms[id] != 0;
    }
}

START_TEST(a_job_starts_no_later_than_was_planned)
{
    int planned = 0;
    for_each_cluster(_i, check_plans, &planned);
    assert_share(planned, 5);
}
END_TEST

static void check_restart(int *waiting)
{
    const char *options[REQUESTS];
    struct outcome before[REQUESTS];
    for (int i = 0; i < REQUESTS; i++) {
        options[i] = invent_request(&seed, &sketch);
        before[i] = ask(options[i]);
    }
    restart(HOUR, NULL);
    for (int i = 0; i < REQUESTS; i++) {
        if (before[i].id && job(before[i].id)->state == JOB_STATE__PENDING) {
            enum answer kept = verdict_of(before[i].id);
            REQUIRE(kept == before[i].answer, options[i], "a restart turned the waiting job from %s to %s",
                    answer_name(before[i].answer), answer_name(kept));
            waiting[kept]++;
        }
        enum answer again = ask(options[i]).answer;
        REQUIRE(again == before[i].answer, options[i], "a restart turned the request from %s to %s",
                answer_name(before[i].answer), answer_name(again));
    }
}

START_TEST(a_restart_changes_no_verdict)
{
    int waiting[ANSWER_NEVER] = { 0 };
    for_each_cluster(_i, check_restart, waiting);
    assert_share(waiting[ANSWER_FITS], 10);
    assert_share(waiting[ANSWER_UNDECIDED], 1);
}
END_TEST

/* Each test has seeds of its own. */
#define add_seeded_test(test, place) tcase_add_loop_test(cases, (test), (place)*MAX_SEEDS, (place)*MAX_SEEDS + seeds)

void proof_cases(TCase *cases)
{
    const char *asked = getenv("PROOF_SEEDS");
    int seeds = asked ? (int)MIN(MAX(strtol(asked, NULL, 10), 1), MAX_SEEDS) : USUAL_SEEDS;
    add_seeded_test(the_verdict_is_that_of_a_full_search, 0);
    add_seeded_test(what_fits_starts_at_once_on_an_idle_cluster_with_what_it_asked_for, 1);
    add_seeded_test(every_suggestion_is_accepted, 2);
    add_seeded_test(a_conflict_cannot_hold_and_has_no_option_to_spare, 3);
    add_seeded_test(what_is_said_of_a_request_is_true_of_the_job, 4);
    add_seeded_test(a_job_starts_no_later_than_was_planned, 5);
    add_seeded_test(a_restart_changes_no_verdict, 6);
}
