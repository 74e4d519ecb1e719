/* people.c - submissions go through the commands' own parser. */
#include "testsuite/sim/storm/people.h"

#include "cli/submission.h"
#include "testsuite/sim/storm/commands.h"
#include "testsuite/sim/storm/lines.h"
#include "testsuite/sim/storm/steward.h"

#include <signal.h>
#include <sys/param.h>

enum { RECENT_ORDERS = 6, MAX_ELEMENTS = 5 };

/* One of the latest that has an id, or NULL. */
static struct order *some_order(void)
{
    size_t count = ledger.order_count;
    struct order *order = count ? &ledger.orders[count - 1 - roll(MIN(count, RECENT_ORDERS))] : NULL;
    return order && order->id ? order : NULL;
}

static char *some_dependency(void)
{
    static const char *const words[] = { "afterok", "afterany", "afternotok", "after", "aftercorr" };
    const struct order *order = some_order();
    if (!order || one_in(8))
        return "singleton";
    const char *word = ONE_OF(words), *element = order->is_array && one_in(3) ? "_1" : "";
    char *first = FORMAT("%s:%u%s", word, order->id, element);
    if (!one_in(5))
        return first;
    char *rest = some_dependency();
    return FORMAT("%s%c%s", first, strchr(rest, '?') || (!strchr(rest, ',') && one_in(3)) ? '?' : ',', rest);
}

static Submit *some_component(void)
{
    static const struct cli_syntax syntax = { .program = "sbatch", .tables = { { request_option_rows } } };
    static const char *const sizes[] = { "",
                                         "",
                                         "-c2",
                                         "-c4",
                                         "-N2",
                                         "-N3",
                                         "-n5",
                                         "-N1-3 -n3",
                                         "--exclusive",
                                         "--mem=3000",
                                         "--gres=gpu:1",
                                         "--gpus=2",
                                         "-n2 --gpus-per-task=1",
                                         "--mem=0" };
    static const char *const extras[] = { "",
                                          "",
                                          "",
                                          "",
                                          "",
                                          "-t1",
                                          "-t1",
                                          "-t2 -Jtwin",
                                          "-Jtwin",
                                          "-pshort",
                                          "-pshort,main",
                                          "-Llic",
                                          "-Cfast",
                                          "-wn2",
                                          "-xn1",
                                          "--begin=now+5",
                                          "--nice=9",
                                          "--prefer=fast",
                                          "-t2 --time-min=1",
                                          "-t1 --deadline=now+70",
                                          "-t1 --signal=B:USR1@58" };
    struct request_options options = REQUEST_OPTIONS_INIT;
    AUTO_STRINGS struct strings words = { 0 };
    struct error err;
    strings_add(&words, "sbatch");
    strings_split(&words, ONE_OF(sizes), " ");
    if (lines.has_cloud && one_in(3))
        strings_add(&words, "-Ccloud");
    else if (lines.has_dynamic && one_in(4))
        strings_add(&words, one_in(2) ? "-Cspot" : "-wd1");
    else if (lines.has_reservation && one_in(3))
        strings_add(&words, "--reservation=" RESERVATION);
    else
        strings_split(&words, ONE_OF(extras), " ");
    Submit *submit = options_parse(&syntax, (int)words.count, words.items, &options, &err) < 0
                         ? NULL
                         : submission_build("job", &options, (struct command_line){ 0 }, &storm.arena, &err);
    if (!submit)
        violated("setup: %s", err.text);
    *submit->setup = (Setup)SETUP__INIT; /* which has things of this machine's */
    submit->setup->folder = "/";
    return message_copy(submit, &storm.arena);
}

void people_submit(void)
{
    struct order *order = ledger_add_order(FIRST_USER + roll(USERS));
    if (!order)
        return;
    Submit *submit = some_component();
    order->size = 1;
    if (one_in(4)) {
        SET_UNLESS_0(submit, is_salloc, one_in(2));
    } else {
        SET(submit, script, ((ProtobufCBinaryData){ sizeof order->gid, (uint8_t *)&order->gid }));
        SET(submit, requeue, !one_in(5));
        SET_UNLESS_0(submit, hold, one_in(12));
    }
    submit->dependency = one_in(4) ? some_dependency() : NULL;
    if (submit->dependency && submit->has_script && one_in(4)) {
        submit->wishes = submit->wishes ? submit->wishes : NEW(wishes);
        SET(submit->wishes, outlives_dependency, true);
    }
    if (submit->has_script && one_in(5)) {
        order->is_array = true;
        order->size += roll(MAX_ELEMENTS);
        submit->array = FORMAT("1-%u%s", order->size, one_in(3) ? "%2" : "");
    }
    for (; !order->is_array && one_in(6); order->size++)
        submission_add_component(submit, some_component(), &storm.arena);
    commands_submit(order, submit);
}

static JobUpdate *some_update(void)
{
    JobUpdate *update = NEW(job_update);
    Resources *resources = NEW(resources);
    switch (roll(7)) {
    case 0:
        update->dependency = one_in(3) ? "" : some_dependency();
        return update;
    case 1:
        SET(update, throttle, roll(3));
        return update;
    case 2:
        update->name = "twin";
        return update;
    case 3:
        SET(resources, minutes, 1 + roll(2));
        break;
    case 4:
        SET(resources, cpus_per_task, 1 + roll(MACHINE_CPUS));
        break;
    case 5:
        resources->partition = one_in(2) ? "short" : "main";
        break;
    default:
        resources->constraint = one_in(2) ? "fast" : "";
        break;
    }
    update->resources = resources;
    return update;
}

static ControlJobs *describe_control(JobAction action, uint32_t id)
{
    ControlJobs *request = NEW(control_jobs);
    request->action = action;
    request->filter = NEW(job_filter);
    request->filter->ids = arena_memdup(&storm.arena, &id, sizeof id);
    request->filter->n_ids = 1;
    return request;
}

void people_control(void)
{
    static const JobAction actions[] = { JOB_ACTION__CANCEL,  JOB_ACTION__CANCEL,       JOB_ACTION__SIGNAL,
                                         JOB_ACTION__HOLD,    JOB_ACTION__RELEASE,      JOB_ACTION__UPDATE,
                                         JOB_ACTION__UPDATE,  JOB_ACTION__REQUEUE,      JOB_ACTION__REQUEUE,
                                         JOB_ACTION__SUSPEND, JOB_ACTION__REQUEUE_HOLD, JOB_ACTION__CONTINUE };
    static char *parts[][2] = { { "+0", "+1" }, { "1", "2-3" } };
    struct order *order = some_order();
    if (!order)
        return;
    JobAction action = ONE_OF(actions);
    ControlJobs *request = describe_control(action, order->id);
    JobFilter *filter = request->filter;
    if (order->size > 1 && one_in(2)) {
        filter->indexes = &ONE_OF(parts[order->is_array]);
        filter->n_indexes = 1;
    }
    filter->has_step = action == JOB_ACTION__CANCEL && one_in(5);
    SET_UNLESS_0(request, signal, action == JOB_ACTION__SIGNAL ? SIGUSR1 : 0);
    request->update = action == JOB_ACTION__UPDATE ? some_update() : NULL;
    order->may_run_again |= action == JOB_ACTION__REQUEUE || action == JOB_ACTION__REQUEUE_HOLD;
    ledger.has_suspensions |= action == JOB_ACTION__SUSPEND;
    bool cancels_all = action == JOB_ACTION__CANCEL && !filter->n_indexes && !filter->has_step;
    commands_ask(one_in(2) ? order->uid : 0, REQUEST__BODY_CONTROL_JOBS, request, cancels_all ? order : NULL);
}

void people_control_job(JobAction action, uint32_t id)
{
    commands_ask(0, REQUEST__BODY_CONTROL_JOBS, describe_control(action, id), NULL);
}

/* Nothing is checked in the answers. They are for the sanitizers, and for the assertions on their way. */
void people_look(void)
{
    const struct order *order = some_order();
    ListJobs *jobs = NEW(list_jobs);
    ExplainJob *why = NEW(explain_job);
    jobs->filter = NEW(job_filter);
    jobs->has_with_why = jobs->with_why = jobs->has_with_start = jobs->with_start = true;
    why->job = order ? order->id : 1;
    const struct {
        Request__BodyCase kind;
        void *body;
    } requests[] = {
        { REQUEST__BODY_LIST_JOBS, jobs },
        { REQUEST__BODY_EXPLAIN_JOB, why },
        { REQUEST__BODY_LIST_NODES, NEW(list_nodes) },
        { REQUEST__BODY_LIST_WAITING, NEW(list_waiting) },
        { REQUEST__BODY_LIST_HISTORY, NEW(list_history) },
    };
    size_t row = roll(COUNT_OF(requests));
    commands_ask(FIRST_USER, requests[row].kind, requests[row].body, NULL);
}
