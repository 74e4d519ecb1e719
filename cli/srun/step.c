/* step.c - sends input and signals to the tasks, and takes their output and exits. */
#include "cli/srun/step.h"

#include "cli/srun/barriers.h"
#include "cli/srun/exits.h"
#include "common/base/loop.h"
#include "common/base/options.h"
#include "common/base/signals.h"
#include "common/wire/dial.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    DIAL_PATIENCE_MS = 45000, /* an agent may be restarting; its supervisor waits a little longer than this */
    LAST_DIAL_MS = 1000,      /* once the step has been given up */
    REDIAL_MS = 200,
    INPUT_BLOCK_BYTES = 65536,
    INPUT_RETRY_MS = 500,
    SECOND_INTERRUPT_MS = 1000,
    GATHER_EXITS_MS = 200,
    LAST_WORD_MS = 2000, /* for the controller to hear that the step is over */
};

enum phase { DIALLING, TALKING, FINISHED };

struct peer {
    struct step *step;
    const struct step_part *part;
    const StepNode *node;
    struct dial *dial;
    struct event *redial;
    enum phase phase;
    bool has_input_pending, wants_no_input, is_done;
};

struct step {
    const struct step_plan *plan;
    struct event_base *base;
    struct peer *peers;
    size_t peer_count, unfinished;
    size_t input_waits_for; /* peers that are being dialled, or have not taken the last block */
    struct event *input, *input_retry, *tell_exits, *stop_dialling, *stop_waiting;
    struct exits exits;
    struct barriers *barriers; /* NULL without MPI */
    uint32_t mpi_status;       /* 0 unless MPI has ended the step */
    int64_t dial_until_ms, interrupted_ms;
    int abandon_signal;  /* 0 until srun gives the step up */
    bool is_failure;     /* it has done so because of how a task ended */
    int stopped_by;      /* the signal that made it do so, or 0 */
    size_t reached;      /* peers that have been talked to */
    const char *job_why; /* how the job ended, if the controller has said */
    bool has_failed, has_lost_node, is_awaiting;
};

static struct brief label(const struct step *step)
{
    const RunName *run = step->plan->parts->grant->run;
    return briefly("StepId=%u.%u", run->job, run->step);
}

static void tell_peer(struct peer *peer, ToTasks message)
{
    message.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&to_tasks__descriptor);
    if (peer->phase == TALKING)
        channel_send(dial_channel(peer->dial), &message);
}

static void tell_all(struct step *step, ToTasks message)
{
    for (size_t i = 0; i < step->peer_count; i++)
        tell_peer(&step->peers[i], message);
}

static ToTasks abandonment(const struct step *step)
{
    return (ToTasks){ .body_case = TO_TASKS__BODY_ABANDON,
                      .abandon = (uint32_t)step->abandon_signal,
                      .trouble = step->plan->trouble,
                      .has_is_failure = true,
                      .is_failure = step->is_failure,
                      .has_exit_code = true,
                      .exit_code = step->mpi_status };
}

static void abandon(struct step *step, int signal)
{
    step->abandon_signal = signal;
    timer_start(step->stop_dialling, LAST_DIAL_MS);
    tell_all(step, abandonment(step));
}

/* For -K and --wait. */
static void cut_short(struct step *step, int signal)
{
    if (step->abandon_signal || step->exits.count == step->plan->task_count)
        return;
    exits_tell(&step->exits);
    report("srun", NULL, "Terminating %s", label(step).text);
    step->is_failure = true;
    abandon(step, signal);
}

/* Whatever else the tasks end with then follows from this, and would only hide it. */
static void end_for_mpi(struct step *step, const char *why, uint32_t status, int signal)
{
    if (step->abandon_signal)
        return;
    exits_tell(&step->exits);
    report_lines("srun", "error", why);
    report("srun", NULL, "Terminating %s", label(step).text);
    step->mpi_status = status ? status : EXIT_FAILURE;
    step->is_failure = true;
    abandon(step, signal);
}

static void take_abort(struct peer *peer, const MpiAbort *abort)
{
    bool has_text = abort->text && *abort->text && strcmp(abort->text, "N/A") != 0; /* Open MPI's word for none */
    AUTO_FREE char *why = xasprintf("%s: rank %u has called MPI_Abort with code %d%s%s", peer->node->name, abort->task,
                                    abort->code, has_text ? ": " : "", has_text ? abort->text : "");
    end_for_mpi(peer->step, why, (uint8_t)abort->code, SIGKILL);
}

static void follow_barriers(struct peer *peer, const FromTasks *message)
{
    struct step *step = peer->step;
    size_t node = (size_t)(peer - step->peers);
    struct error err = { 0 };
    if (message->body_case == FROM_TASKS__BODY_FENCE)
        barriers_enter(step->barriers, node, message->fence, &err);
    else if (message->body_case == FROM_TASKS__BODY_EXIT)
        barriers_note_end(step->barriers, node, message->exit->task, &err);
    else if (message->body_case == FROM_TASKS__BODY_DONE)
        barriers_note_done(step->barriers, node, &err);
    if (err.code)
        end_for_mpi(step, err.text, step->exits.worst_status, SIGTERM);
}

static void send_fence(void *self, size_t node, MpiFence *fence)
{
    tell_peer(&((struct step *)self)->peers[node], (ToTasks){ .body_case = TO_TASKS__BODY_FENCED, .fenced = fence });
}

static void on_stop_waiting(evutil_socket_t fd, short what, void *self)
{
    struct step *step = self;
    if (!step->abandon_signal && step->exits.count < step->plan->task_count)
        report("srun", NULL, "First task exited %us ago", step->plan->wait_s);
    cut_short(step, SIGKILL);
}

static void fail(struct step *step)
{
    step->has_failed = true;
    if (!step->abandon_signal)
        abandon(step, SIGTERM);
}

static void note_input_taken(struct peer *peer)
{
    struct step *step = peer->step;
    if (!peer->has_input_pending)
        return;
    peer->has_input_pending = false;
    if (--step->input_waits_for == 0 && step->input)
        event_add(step->input, NULL);
}

static void on_input(evutil_socket_t fd, short what, void *self)
{
    struct step *step = self;
    uint8_t block[INPUT_BLOCK_BYTES];
    ssize_t got = read(fd, block, sizeof block);
    /* In the background of a terminal, reading fails with EIO until we are in the foreground again. */
    if (got < 0 && (errno == EAGAIN || errno == EINTR || (errno == EIO && isatty(fd)))) {
        timer_start(step->input_retry, errno == EIO ? INPUT_RETRY_MS : 0);
        return;
    }
    ToTasks message = { .body_case = TO_TASKS__BODY_INPUT, .input = { got > 0 ? (size_t)got : 0, block } };
    for (struct peer *peer = step->peers; peer < step->peers + step->peer_count; peer++) {
        if (peer->phase != TALKING || peer->wants_no_input)
            continue;
        tell_peer(peer, message);
        peer->has_input_pending = got > 0;
        step->input_waits_for += got > 0;
    }
}

static void on_input_retry(evutil_socket_t fd, short what, void *self)
{
    event_add(((struct step *)self)->input, NULL);
}

static void on_tell_exits(evutil_socket_t fd, short what, void *self)
{
    exits_tell(&((struct step *)self)->exits);
}

static void finish_peer(struct peer *peer)
{
    if (peer->phase == FINISHED)
        return;
    peer->phase = FINISHED;
    dial_destroy(TAKE(peer->dial));
    event_drop(&peer->redial);
    note_input_taken(peer);
    if (--peer->step->unfinished == 0)
        event_base_loopbreak(peer->step->base);
}

static void finish_all(struct step *step, enum phase up_to)
{
    for (size_t i = 0; i < step->peer_count; i++)
        if (step->peers[i].phase <= up_to)
            finish_peer(&step->peers[i]);
}

static void on_stop_dialling(evutil_socket_t fd, short what, void *step)
{
    finish_all(step, DIALLING);
}

static void start_peer(struct peer *peer)
{
    const struct step_part *part = peer->part;
    const struct terminal *terminal = peer->step->plan->terminal;
    AUTO_ARENA struct arena arena = { 0 };
    StartTasks start = *part->start;
    start.mpi = peer->step->plan->mpi;
    start.n_commands = part->programs ? peer->node->n_tasks : 0;
    start.commands = arena_alloc(&arena, start.n_commands, sizeof(Variables *));
    for (size_t i = 0; i < start.n_commands; i++)
        start.commands[i] = programs_command(part->programs, peer->node->tasks[i] - part->first_rank, &arena);
    Terminal description = terminal ? terminal_describe(terminal) : (Terminal){ 0 };
    start.terminal = terminal ? &description : NULL;
    tell_peer(peer, (ToTasks){ .body_case = TO_TASKS__BODY_START, .start = &start });
}

static void on_opened(void *self)
{
    struct peer *peer = self;
    struct step *step = peer->step;
    peer->phase = TALKING;
    step->reached++;
    if (step->abandon_signal)
        tell_peer(peer, abandonment(step));
    else
        start_peer(peer);
    note_input_taken(peer);
}

static void take_output(struct step *step, const TaskOutput *output)
{
    if (step->plan->streams && streams_write(step->plan->streams, output) < 0)
        fail(step);
}

static void take_exit(struct step *step, const char *node, const TaskExit *exit)
{
    exits_add(&step->exits, node, exit);
    if (!evtimer_pending(step->tell_exits, NULL))
        timer_start(step->tell_exits, GATHER_EXITS_MS);
    if (step->exits.count == 1 && step->plan->wait_s)
        timer_start(step->stop_waiting, step->plan->wait_s * INT64_C(1000));
    if (step->exits.worst_status && step->plan->kills_on_bad_exit)
        cut_short(step, SIGTERM);
}

/* A node whose tasks have all ended well must still hear that MPI has failed, or the job would count as completed. */
static void finish_if_done(void *self)
{
    struct peer *peer = self;
    if (peer->is_done && (!peer->step->mpi_status || !channel_unsent_bytes(dial_channel(peer->dial))))
        finish_peer(peer);
}

static void on_message(void *self, void *received, struct arena *memory)
{
    struct peer *peer = self;
    struct step *step = peer->step;
    const FromTasks *message = received;
    if (message->body_case == FROM_TASKS__BODY_OUTPUT) {
        take_output(step, message->output);
    } else if (message->body_case == FROM_TASKS__BODY_EXIT) {
        take_exit(step, peer->node->name, message->exit);
    } else if (message->body_case == FROM_TASKS__BODY_INPUT_TAKEN ||
               message->body_case == FROM_TASKS__BODY_INPUT_CLOSED) {
        peer->wants_no_input = message->body_case == FROM_TASKS__BODY_INPUT_CLOSED;
        note_input_taken(peer);
    } else if (message->body_case == FROM_TASKS__BODY_NOTICE) {
        AUTO_FREE char *speaker = xasprintf("musterd-%s", peer->node->name);
        report_lines(speaker, "error", message->notice);
    } else if (message->body_case == FROM_TASKS__BODY_ABORT) {
        take_abort(peer, message->abort);
    }
    if (step->barriers && message->body_case != FROM_TASKS__BODY_OUTPUT)
        follow_barriers(peer, message);
    peer->is_done |= message->body_case == FROM_TASKS__BODY_DONE;
    finish_if_done(peer);
}

static void on_closed(void *self, const struct error *why)
{
    struct peer *peer = self;
    struct step *step = peer->step;
    if (peer->phase == DIALLING && why->code == ERR_UNREACHABLE && !step->abandon_signal &&
        clock_steady_ms() < step->dial_until_ms) {
        dial_destroy(TAKE(peer->dial));
        timer_start(peer->redial, clock_jitter(REDIAL_MS));
        return;
    }
    if (!step->abandon_signal && !step->job_why)
        report("srun", "error", "%s %s: %s",
               peer->phase == DIALLING ? "cannot start the tasks on" : "lost the tasks on", peer->node->name,
               why->text);
    finish_peer(peer);
    fail(step);
}

static void on_dial_due(evutil_socket_t fd, short what, void *self)
{
    static const struct channel_handler handler = { &from_tasks__descriptor, on_opened, on_message, finish_if_done,
                                                    on_closed };
    struct peer *peer = self;
    const struct step_plan *plan = peer->step->plan;
    peer->dial =
        dial_step(peer->step->base, client_config(plan->client), peer->part->grant, peer->node, &handler, peer);
}

/* What the script's supervisor sends to the whole job reaches our tasks through their own supervisors. */
static bool is_from_supervisor(const struct step *step, pid_t sender)
{
    return !step->plan->owns_job && sender == getsid(0) && getenv(RUN_MARK) && !getenv("SLURM_STEP_ID");
}

static void follow_terminal(struct step *step, int signal)
{
    const struct terminal *terminal = step->plan->terminal;
    if (signal == SIGTSTP)
        terminal_suspend(terminal);
    if (signal != SIGWINCH)
        terminal_retake(terminal);
    Terminal size = terminal_describe(terminal);
    tell_all(step, (ToTasks){ .body_case = TO_TASKS__BODY_RESIZE, .resize = &size });
}

static bool is_first_interrupt(struct step *step)
{
    int64_t before_ms = step->interrupted_ms;
    step->interrupted_ms = clock_steady_ms();
    return !step->plan->quits_on_interrupt && (!before_ms || step->interrupted_ms - before_ms > SECOND_INTERRUPT_MS);
}

static void on_signal(void *self, int signal, pid_t sender)
{
    struct step *step = self;
    if (is_from_supervisor(step, sender))
        return;
    if (signal == SIGWINCH || signal == SIGTSTP || signal == SIGCONT) {
        follow_terminal(step, signal);
    } else if (signal != SIGINT && signal != SIGTERM && signal != SIGHUP && signal != SIGQUIT) {
        tell_all(step, (ToTasks){ .body_case = TO_TASKS__BODY_SIGNAL, .signal = (uint32_t)signal });
    } else if (step->abandon_signal == SIGKILL || !step->unfinished) {
        finish_all(step, TALKING);
        streams_hurry(step->plan->streams);
    } else if (step->abandon_signal) {
        report("srun", NULL, "killing %s", label(step).text);
        abandon(step, SIGKILL);
        streams_hurry(step->plan->streams);
    } else if (signal == SIGINT && is_first_interrupt(step)) {
        report("srun", NULL, "interrupt (one more within 1 sec to abort)\n%s: %zu of %u task%s running",
               label(step).text, step->plan->task_count - step->exits.count, step->plan->task_count,
               plural(step->plan->task_count));
    } else {
        report("srun", NULL, "sending SIG%s to %s", sigabbrev_np(signal), label(step).text);
        abandon(step, step->stopped_by = signal);
        streams_hurry(step->plan->streams);
    }
}

/* Supervisors report any other end themselves, after the last output. A dead node reports nothing. */
static void on_word_of_end(void *self, Reply *reply, const struct error *err)
{
    struct step *step = self;
    const JobRow *job = reply && reply->n_jobs ? reply->jobs[0] : NULL;
    step->is_awaiting = false;
    if (!job)
        return;
    JobState fate = job->has_outcome ? job->outcome : job->state;
    step->job_why = fate == JOB_STATE__PENDING ? "it is requeued" : job->why;
    step->has_lost_node = fate == JOB_STATE__NODE_FAIL || (fate == JOB_STATE__PENDING && !job->has_outcome);
    finish_all(step, step->has_lost_node ? TALKING : DIALLING);
}

static void await_end(struct step *step)
{
    const struct step_plan *plan = step->plan;
    AUTO_FREE RunName **runs = xcalloc(plan->part_count, sizeof(RunName *));
    Await job = AWAIT__INIT;
    AwaitStep own = AWAIT_STEP__INIT;
    job.job = plan->parts->grant->run->job;
    job.leaving = JOB_STATE__RUNNING;
    for (own.runs = runs; own.n_runs < plan->part_count; own.n_runs++)
        runs[own.n_runs] = plan->parts[own.n_runs].grant->run;
    step->is_awaiting = true;
    client_hush(plan->client); /* the tasks run on without the controller */
    client_begin(plan->client, PATIENCE_ENDLESS, plan->owns_job ? REQUEST__BODY_AWAIT : REQUEST__BODY_AWAIT_STEP,
                 plan->owns_job ? (void *)&job : &own, on_word_of_end, step);
}

static void on_last_word_due(evutil_socket_t fd, short what, void *self)
{
    ((struct step *)self)->is_awaiting = false;
}

/* Or the next srun of a script could find this step in its way, and say that it waits. */
static void let_controller_catch_up(struct step *step)
{
    struct event *patience = timer_new(step->base, on_last_word_due, step);
    timer_start(patience, LAST_WORD_MS);
    while (step->is_awaiting && !step->plan->owns_job)
        event_base_loop(step->base, EVLOOP_ONCE);
    event_free(patience);
}

/* A node that we never reached may be dead, and waiting for its word would hold the other nodes too. */
static void cancel_job(const struct step_plan *plan)
{
    JobFilter filter = JOB_FILTER__INIT;
    ControlJobs cancel = CONTROL_JOBS__INIT;
    filter.ids = &plan->parts->grant->run->job;
    filter.n_ids = 1;
    cancel.action = JOB_ACTION__CANCEL;
    cancel.filter = &filter;
    client_call_with(plan->client, PATIENCE_NONE, REQUEST__BODY_CONTROL_JOBS, &cancel, &(struct error){ 0 });
}

static int conclude(struct step *step)
{
    const struct step_plan *plan = step->plan;
    bool is_whole = step->exits.count == plan->task_count;
    exits_tell(&step->exits);
    if (!is_whole && step->job_why && !plan->trouble)
        report("srun", "error", "job %u has ended: %s", plan->parts->grant->run->job, step->job_why);
    else if (plan->owns_job && step->reached < step->peer_count)
        cancel_job(plan);
    if (step->mpi_status)
        return (int)step->mpi_status;
    if (step->has_lost_node && !is_whole) /* whether or not the ends of the other nodes' tasks have come first */
        return EXIT_FAILURE;
    if (step->exits.worst_status)
        return (int)step->exits.worst_status;
    if (step->stopped_by && !is_whole)
        return 128 + step->stopped_by;
    return step->has_failed || !is_whole ? EXIT_FAILURE : EXIT_SUCCESS;
}

static struct signals *watch_signals(struct step *step)
{
    const int numbers[] = { SIGWINCH, SIGTSTP, SIGCONT,           SIGINT, SIGTERM, SIGQUIT, SIGUSR1,
                            SIGUSR2,  SIGALRM, signals_hang_up(), 0 };
    const size_t for_terminal = 3;
    signal(SIGTTIN, SIG_IGN);
    return signals_watch(step->base, numbers + (step->plan->terminal ? 0 : for_terminal), on_signal, step);
}

static void dial_all(struct step *step)
{
    const struct step_plan *plan = step->plan;
    for (size_t i = 0; i < plan->part_count; i++)
        step->peer_count += plan->parts[i].grant->n_nodes;
    step->unfinished = step->input_waits_for = step->peer_count;
    struct peer *peer = step->peers = xcalloc(step->peer_count, sizeof *step->peers);
    for (const struct step_part *part = plan->parts; part < plan->parts + plan->part_count; part++) {
        for (size_t i = 0; i < part->grant->n_nodes; i++, peer++) {
            *peer = (struct peer){ step, part, part->grant->nodes[i],
                                   .redial = timer_new(step->base, on_dial_due, peer), .has_input_pending = true };
            on_dial_due(-1, 0, peer);
        }
    }
}

int step_conduct(const struct step_plan *plan)
{
    struct step step = {
        .plan = plan,
        .base = client_base(plan->client),
        .dial_until_ms = clock_steady_ms() + DIAL_PATIENCE_MS,
        .abandon_signal = plan->trouble ? SIGKILL : 0,
    };
    struct signals *signals = watch_signals(&step);
    streams_attend_to(plan->streams, signals);
    if (!plan->trouble && streams_input(plan->streams) >= 0)
        step.input = must(event_new(step.base, streams_input(plan->streams), EV_READ, on_input, &step));
    step.input_retry = timer_new(step.base, on_input_retry, &step);
    step.stop_dialling = timer_new(step.base, on_stop_dialling, &step);
    step.stop_waiting = timer_new(step.base, on_stop_waiting, &step);
    step.tell_exits = timer_new(step.base, on_tell_exits, &step);
    step.barriers = plan->mpi ? barriers_create(plan->mpi, send_fence, &step) : NULL;
    dial_all(&step);
    await_end(&step);

    while (step.unfinished)
        event_base_dispatch(step.base);
    event_drop(&step.input);
    event_free(step.input_retry);
    event_free(step.stop_waiting);
    let_controller_catch_up(&step);
    event_free(step.tell_exits);
    event_free(step.stop_dialling);
    streams_attend_to(plan->streams, NULL);
    signals_destroy(signals);
    barriers_destroy(step.barriers);
    free(step.peers);
    return conclude(&step);
}
