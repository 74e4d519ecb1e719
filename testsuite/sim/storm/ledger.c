/* ledger.c - the invariants that are judged from outside the controller. */
#include "testsuite/sim/storm/ledger.h"

enum { FIRST_GID = 5000 };

struct deed {
    const Launch *launch;
    const struct machine *machine;
    bool has_exited; /* by itself */
    uint32_t code;
};

struct ledger ledger;
static uint32_t gids_by_id[MAX_IDS];
static struct deed *deeds;
static size_t deed_count;

void ledger_begin(void)
{
    ledger.order_count = deed_count = 0;
    ledger.has_suspensions = false;
    memset(gids_by_id, 0, sizeof gids_by_id);
    free(TAKE(deeds));
}

struct order *ledger_add_order(uint32_t uid)
{
    if (ledger.order_count == MAX_ORDERS)
        return NULL;
    ledger.orders[ledger.order_count] = (struct order){ FIRST_GID + (uint32_t)ledger.order_count, uid };
    return &ledger.orders[ledger.order_count++];
}

struct order *ledger_order_of(uint32_t gid)
{
    if (gid - FIRST_GID >= ledger.order_count)
        violated("one job for each token: a job of group %u was never asked for", gid);
    return &ledger.orders[gid - FIRST_GID];
}

void ledger_check_id(uint32_t id, const struct order *order)
{
    if (id >= MAX_IDS)
        violated("one job for each token: there are %u jobs", id);
    if (gids_by_id[id] && gids_by_id[id] != order->gid)
        violated("id reused: %u was a job of group %u, and is now one of group %u", id, gids_by_id[id], order->gid);
}

static void note_id(uint32_t id, const struct order *order)
{
    ledger_check_id(id, order);
    gids_by_id[id] = order->gid;
}

void ledger_note_answer(struct order *order, uint32_t id)
{
    tally("jobs acknowledged");
    note_id(order->id = id, order);
}

static bool is_same_job(const Launch *a, const Launch *b)
{
    return a->run->job == b->run->job || (a->element && b->element && a->element->array == b->element->array &&
                                          a->element->index == b->element->index);
}

static void check_first_time(const Launch *launch, const struct machine *machine)
{
    const RunName *run = launch->run;
    for (const struct deed *each = deeds; each && each < deeds + deed_count; each++)
        if (is_same_job(each->launch, launch) && each->launch->run->attempt == run->attempt &&
            each->launch->run->step == run->step && (run->step == STEP_BATCH || each->machine == machine))
            violated("attempt started twice: step %d of attempt %u of job %u, on %s and now on %s", (int)run->step,
                     run->attempt, run->job, each->machine->name, machine->name);
}

static void check_earlier_attempts(const Launch *launch)
{
    for (const struct supervisor *each = supervisors; each && !storm.has_harmed; each = each->next)
        if (each->is_alive && each->launch->run->job == launch->run->job &&
            each->launch->run->attempt != launch->run->attempt)
            violated("attempts overlap: %s is still running, though no node was lost", each->folder);
}

/* A job that is resumed takes back its CPUs whoever has them, so this is only for runs in which none was suspended. */
static void check_room(const struct supervisor *newcomer)
{
    uint32_t jobs[MACHINE_CPUS + 1], count = 0, cpus = 0;
    if (ledger.has_suspensions)
        return;
    for (const struct supervisor *each = supervisors; each && cpus <= MACHINE_CPUS; each = each->next) {
        bool counts = each == newcomer || (each->machine == newcomer->machine && each->is_alive && !each->is_stopping);
        for (uint32_t i = 0; i < count; i++)
            counts &= jobs[i] != each->launch->run->job;
        if (counts && each->launch->bounds) {
            jobs[count++] = each->launch->run->job;
            cpus += each->launch->bounds->job_cpus;
        }
    }
    if (cpus > MACHINE_CPUS)
        violated("overallocation: with %s, the jobs on that machine have %u CPUs", newcomer->folder, cpus);
}

void ledger_note_start(const struct supervisor *supervisor)
{
    const Launch *launch = supervisor->launch;
    const struct order *order = ledger_order_of(launch->gid);
    tally("runs started");
    note_id(launch->run->job, order);
    check_first_time(launch, supervisor->machine);
    check_earlier_attempts(launch);
    check_room(supervisor);
    if (launch->run->step == STEP_BATCH &&
        (launch->script.len != sizeof order->gid || memcmp(launch->script.data, &order->gid, sizeof order->gid) != 0))
        violated("wrong script: job %u is started with one of %zu bytes", launch->run->job, launch->script.len);
    ARRAY_PUSH(deeds, deed_count, (struct deed){ launch, supervisor->machine });
}

void ledger_note_end(const struct supervisor *supervisor)
{
    for (struct deed *each = deeds; each && each < deeds + deed_count; each++) {
        if (each->launch == supervisor->launch) {
            each->has_exited = supervisor->status.outcome == RUN_OUTCOME__EXITED;
            each->code = supervisor->exit.code;
        }
    }
}

void ledger_check_outcome(const JobRecord *job)
{
    const struct order *order = ledger_order_of(job->gid);
    const struct deed *script = NULL;
    for (const struct deed *each = deeds; each && each < deeds + deed_count; each++) {
        const RunName *run = each->launch->run;
        script = run->job == job->id && run->attempt == job->attempt && run->step == STEP_BATCH ? each : script;
    }
    bool has_script = job->batch && (!job->het || job->het->id == job->id);
    bool claims_exit = job->state == JOB_STATE__COMPLETED || job->end_reason == END_REASON__NON_ZERO_EXIT;
    if (has_script && claims_exit && !(script && script->has_exited && script->code == job->exit->code))
        violated("wrong outcome: job %u is %s with code %u, and its script did not end so", job->id,
                 enum_name(&job_state__descriptor, job->state), job->exit->code);
    if (!storm.has_harmed && ((job->attempt && !order->may_run_again) || job->state == JOB_STATE__NODE_FAIL))
        violated("lost without cause: job %u is %s in attempt %u, though no node has failed", job->id,
                 enum_name(&job_state__descriptor, job->state), job->attempt);
}
