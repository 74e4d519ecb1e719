/* commands.c - the conversations of sbatch, srun and salloc, as cli/allocate.c and its callers hold them. */
#include "testsuite/sim/storm/commands.h"

#include "cli/client.h"

#include <stdio.h>
#include <utlist.h>

enum { SESSION_MS = 6000 };

struct command {
    struct client *client;
    struct event_base *base;
    struct event *exit, *leaving; /* the second is when salloc's command ends */
    struct order *order;
    Submit *submit;
    CreateStep *ask;
    RunName within; /* the script or the allocation that it runs in; or with no step, that it has made */
    RunName *runs[WIRE_MAX_COMPONENTS];
    size_t run_count;
    struct command *prev, *next;
};

static struct command *commands;
static uint32_t last_pid;

static void destroy(struct command *command)
{
    DL_DELETE(commands, command);
    for (size_t i = 0; i < command->run_count; i++)
        supervisors_lose_srun(command->runs[i]);
    event_free(command->exit);
    event_drop(&command->leaving);
    client_close(&command->client);
    free(command);
}

static void on_exit_due(evutil_socket_t fd, short what, void *command)
{
    trace("exits");
    destroy(command);
}

/* Not at once, as its client is still at work. */
static void leave(void *self, Reply *reply, const struct error *err)
{
    struct command *command = self;
    if (!reply && err->code == ERR_UNREACHABLE)
        tally("commands that gave up");
    event_drop(&command->leaving);
    timer_start(command->exit, 0);
}

static struct command *spawn(const char *program, struct host *host, uid_t uid, gid_t gid)
{
    struct command *command = xcalloc(1, sizeof *command);
    command->client = must(client_open(program, NULL, &(struct error){ 0 }));
    command->base = client_base(command->client);
    *command->base = (struct event_base){ .host = host, .uid = uid, .gid = gid };
    snprintf(command->base->name, sizeof command->base->name, "%s %u", program, ++last_pid);
    command->exit = timer_new(command->base, on_exit_due, command);
    DL_APPEND(commands, command);
    return command;
}

static void await(struct command *command, JobState leaving, client_fn *done)
{
    Await request = AWAIT__INIT;
    request.job = command->within.job;
    request.leaving = leaving;
    if (leaving == JOB_STATE__PENDING) {
        SET(&request, attempt, command->within.attempt);
        SET_UNLESS_0(&request, with_variables, command->submit->is_salloc);
    }
    client_begin(command->client, PATIENCE_ENDLESS, REQUEST__BODY_AWAIT, &request, done, command);
}

/* ---- Steps */

static void on_step(void *self, Reply *reply, const struct error *err)
{
    struct command *command = self;
    if (!reply && err->code == ERR_NODES_BUSY && !command->ask->waits) {
        SET(command->ask, waits, true);
        client_begin(command->client, PATIENCE_ENDLESS, REQUEST__BODY_CREATE_STEP, command->ask, on_step, command);
        return;
    }
    if (!reply) {
        leave(command, reply, err);
        return;
    }
    tally("steps granted");
    for (size_t i = 0; i <= reply->n_other_steps; i++) {
        command->runs[command->run_count++] = (i ? reply->other_steps[i - 1] : reply->step)->run;
        supervisors_meet_srun(command->runs[i]);
    }
    AwaitStep request = AWAIT_STEP__INIT;
    request.runs = command->runs;
    request.n_runs = command->run_count;
    if (command->ask->leads)
        await(command, JOB_STATE__RUNNING, leave);
    else
        client_begin(command->client, PATIENCE_ENDLESS, REQUEST__BODY_AWAIT_STEP, &request, leave, command);
}

static CreateStep *describe_step(const struct command *command, Resources *resources, bool leads)
{
    CreateStep *ask = NEW(create_step);
    ask->job = command->within.job;
    ask->resources = resources;
    ask->origin = arena_strdup(&storm.arena, command->base->name);
    SET_UNLESS_0(ask, leads, leads);
    SET_UNLESS_0(ask, holds, leads || !one_in(4));
    return ask;
}

static void ask_for_leading_step(struct command *command)
{
    const Submit *submit = command->submit;
    CreateStep *ask = command->ask = describe_step(command, submit->resources, true);
    ask->others = arena_alloc(&storm.arena, ask->n_others = submit->n_components, sizeof(CreateStep *));
    ask->has_group = submit->n_components > 0;
    for (uint32_t i = 0; i < submit->n_components; i++) {
        ask->others[i] = describe_step(command, submit->components[i]->resources, true);
        SET(ask->others[i], group, i + 1);
    }
    client_begin(command->client, PATIENCE_USUAL, REQUEST__BODY_CREATE_STEP, ask, on_step, command);
}

void commands_start_step(struct host *host, uid_t uid, const RunName *within)
{
    struct command *command = spawn("srun", host, uid, uid);
    Resources *resources = NEW(resources);
    SET_UNLESS_0(resources, tasks, roll(3));
    command->within = *within;
    command->ask = describe_step(command, resources, false);
    SET_UNLESS_0(command->ask, is_exact, one_in(2));
    if (within->step == STEP_BATCH)
        SET(command->ask, attempt, within->attempt);
    client_begin(command->client, PATIENCE_USUAL, REQUEST__BODY_CREATE_STEP, command->ask, on_step, command);
}

/* ---- Submissions */

static void on_session_over(evutil_socket_t fd, short what, void *self)
{
    struct command *command = self;
    Relinquish request = RELINQUISH__INIT;
    Exit exit = EXIT__INIT;
    request.job = command->within.job;
    request.exit = &exit;
    client_begin(command->client, PATIENCE_USUAL, REQUEST__BODY_RELINQUISH, &request, leave, command);
}

static void on_allocation(void *self, Reply *reply, const struct error *err)
{
    struct command *command = self;
    const JobRow *job = reply && reply->n_jobs ? reply->jobs[0] : NULL;
    if (job && job->attempt != command->within.attempt) {
        command->within.attempt = job->attempt;
        await(command, JOB_STATE__PENDING, on_allocation);
    } else if (!job || (job->state != JOB_STATE__RUNNING && job->state != JOB_STATE__SUSPENDED)) {
        leave(command, reply, err);
    } else if (command->submit->is_salloc) {
        while (one_in(2))
            commands_start_step(&storm.login, command->base->uid, &command->within);
        command->leaving = timer_new(command->base, on_session_over, command);
        timer_start(command->leaving, roll(SESSION_MS));
        await(command, JOB_STATE__RUNNING, leave);
    } else {
        ask_for_leading_step(command);
    }
}

static void on_submitted(void *self, Reply *reply, const struct error *err)
{
    struct command *command = self;
    Watch watch = WATCH__INIT;
    if (reply)
        ledger_note_answer(command->order, watch.job = command->within.job = reply->job);
    command->order->is_refused = !reply && err->code != ERR_UNREACHABLE;
    if (reply && !command->submit->has_script) {
        command->within.attempt = reply->jobs[0]->attempt;
        await(command, JOB_STATE__PENDING, on_allocation);
    } else if (reply && one_in(10)) {
        client_begin(command->client, PATIENCE_ENDLESS, REQUEST__BODY_WATCH, &watch, leave, command);
    } else {
        leave(command, reply, err);
    }
}

void commands_submit(struct order *order, Submit *submit)
{
    const char *program = submit->has_script ? "sbatch" : submit->is_salloc ? "salloc" : "srun";
    struct command *command = spawn(program, &storm.login, order->uid, order->gid);
    command->order = order;
    command->submit = submit;
    client_begin(command->client, PATIENCE_USUAL, REQUEST__BODY_SUBMIT, submit, on_submitted, command);
}

/* ---- Others */

static void on_answer(void *self, Reply *reply, const struct error *err)
{
    struct command *command = self;
    if (command->order && reply && !reply->n_job_failures)
        command->order->is_cancelled = true;
    leave(command, reply, err);
}

void commands_ask(uid_t uid, Request__BodyCase kind, void *body, struct order *order)
{
    struct command *command = spawn("scontrol", &storm.login, uid, uid);
    command->order = order;
    client_begin(command->client, PATIENCE_USUAL, kind, body, on_answer, command);
}

bool commands_have_step(const RunName *name)
{
    for (const struct command *each = commands; each; each = each->next)
        for (size_t i = 0; i < each->run_count; i++)
            if (run_name_equal(each->runs[i], name))
                return true;
    return false;
}

const char *commands_name_one(void)
{
    return commands ? commands->base->name : NULL;
}

static void kill_command(struct command *command)
{
    trace("%s is killed", command->base->name);
    command->base->is_dead = true;
    destroy(command);
}

void commands_kill_one(void)
{
    struct command *chosen = NULL;
    uint32_t count = 0;
    for (struct command *each = commands; each; each = each->next)
        chosen = one_in(++count) ? each : chosen;
    if (chosen)
        kill_command(chosen);
}

void commands_kill_on(const struct host *host)
{
    for (struct command *each = commands, *next; each; each = next) {
        next = each->next;
        if (each->base->host == host)
            kill_command(each);
    }
}

void commands_kill_under(const RunName *script)
{
    for (struct command *each = commands, *next; each; each = next) {
        next = each->next;
        if (run_name_equal(&each->within, script))
            kill_command(each);
    }
}

void commands_end(void)
{
    while (commands)
        destroy(commands);
    last_pid = 0;
}
