/* supervisor.c - starts a run's tasks, stops them when told to, and leaves nothing behind but the status. */
#include "noded/step/supervisor.h"

#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/loop.h"
#include "common/base/signals.h"
#include "common/base/units.h"
#include "common/wire/sockets.h"
#include "noded/cgroups.h"
#include "noded/spool.h"
#include "noded/step/epilogs.h"
#include "noded/step/meter.h"
#include "noded/step/relay.h"
#include "noded/step/script.h"
#include "noded/step/tree.h"
#include "noded/step/warden.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SRUN_ARRIVAL_MS = 60000,
    SRUN_FAREWELL_MS = 5000,  /* for the last output of a run that was stopped */
    LEFTOVER_GRACE_MS = 2000, /* for a tee or a gzip that is still draining the output of a task */
    FREEZE_MS = 2000,         /* for a launcher to pass SIGTSTP on to its ranks */
    HANG_UP_MS = 2000,        /* after SIGTERM, which a shell at a terminal ignores */
    KILL_AGAIN_MS = 100,
};

struct supervisor {
    const struct site *site;
    const Launch *launch;
    struct event_base *base;
    struct signals *signals;
    struct acceptor *acceptor;
    struct event *orders, *kill, *deadline, *freeze, *hang_up, *limit;
    struct relay *relay;   /* NULL for a batch script */
    struct meter *meter;   /* NULL until tasks start */
    struct warden *warden; /* these two may be NULL */
    struct epilogs *epilogs;
    int claim, feedback, job_errors;

    pid_t *tasks; /* 0 once ended */
    size_t running;
    pid_t *terminal_task; /* among them, or NULL */
    int64_t limit_ms;     /* steady time; or while the step is suspended, what is left */
    int64_t killed_ms;    /* steady time of the first SIGKILL for all that are there now, or 0 */
    bool has_started, is_stopping, is_empty, is_suspended;
    RunEnded status;
    Exit worst;
    Excess excess;
};

static void note_trouble(struct supervisor *supervisor, const char *trouble)
{
    if (trouble && !supervisor->status.trouble)
        supervisor->status.trouble = xstrndup(trouble, SPOOL_MAX_TROUBLE_BYTES);
}

static void read_feedback(struct supervisor *supervisor)
{
    char text[sizeof(struct error)];
    int passed;
    for (ssize_t length; (length = packet_receive(supervisor->feedback, text, sizeof text - 1, &passed)) > 0;) {
        text[length] = '\0';
        if (passed >= 0)
            supervisor->job_errors = passed;
        else if (*text) /* or it came with a descriptor that there was no room for */
            note_trouble(supervisor, text);
    }
}

/* Through srun, or into the job's error file. */
static void tell_user(struct supervisor *supervisor, char *notice)
{
    if (supervisor->relay) {
        relay_notice(supervisor->relay, notice);
        return;
    }
    /* The user opened this file. Anything but a regular one could block us for ever. */
    struct stat file;
    AUTO_FREE char *line = xasprintf("musterd-%s: error: %s\n", supervisor->site->node, notice);
    read_feedback(supervisor);
    if (supervisor->job_errors >= 0 && fstat(supervisor->job_errors, &file) == 0 && S_ISREG(file.st_mode))
        write_all(supervisor->job_errors, line, strlen(line));
}

static void write_status(struct supervisor *supervisor)
{
    struct error err;
    read_feedback(supervisor);
    if (supervisor->meter)
        supervisor->status.usage = meter_read(supervisor->meter);
    if (spool_write_status(supervisor->claim, &supervisor->status, &err) < 0)
        log_error("job %u: %s", supervisor->launch->run->job, err.text);
}

static _Noreturn void finish(struct supervisor *supervisor)
{
    write_status(supervisor);
    _exit(EXIT_SUCCESS);
}

static void on_deadline(evutil_socket_t fd, short what, void *self)
{
    struct supervisor *supervisor = self;
    if (!supervisor->has_started)
        supervisor->status.outcome = RUN_OUTCOME__ABANDONED;
    finish(supervisor);
}

/* With no descriptor left, /proc cannot be read. The tasks' own process groups are then the best that is known. */
static void signal_all(const struct supervisor *supervisor, int signal)
{
    if (tree_signal(signal))
        return;
    for (size_t i = 0; i < supervisor->launch->n_tasks; i++)
        if (supervisor->tasks[i] > 0)
            kill(-supervisor->tasks[i], signal);
}

static void on_freeze_due(evutil_socket_t fd, short what, void *self)
{
    const struct supervisor *supervisor = self;
    if (supervisor->is_suspended && !supervisor->is_stopping)
        signal_all(supervisor, SIGSTOP);
}

static void on_hang_up_due(evutil_socket_t fd, short what, void *self)
{
    const struct supervisor *supervisor = self;
    if (supervisor->terminal_task && *supervisor->terminal_task > 0)
        kill(*supervisor->terminal_task, SIGHUP);
}

static void become_empty(struct supervisor *supervisor)
{
    supervisor->is_empty = true;
    event_del(supervisor->kill);
    warden_destroy(TAKE(supervisor->warden));
    if (!supervisor->relay && !supervisor->is_stopping && !supervisor->status.stuck)
        event_base_loopbreak(supervisor->base);
    else if (!supervisor->relay || !relay_finish(supervisor->relay))
        finish(supervisor);
    if (supervisor->is_stopping)
        timer_start(supervisor->deadline, SRUN_FAREWELL_MS);
}

/* The controller drains the node. */
static void give_up_killing(struct supervisor *supervisor)
{
    AUTO_FREE char *notice = xasprintf("%s, has outlasted SIGKILL, and is left behind", supervisor->status.stuck);
    tell_user(supervisor, notice);
    if (supervisor->running)
        supervisor->status.at_ms = clock_wall_ms();
    become_empty(supervisor);
}

static void on_kill_due(evutil_socket_t fd, short what, void *self)
{
    struct supervisor *supervisor = self;
    const Bounds *bounds = supervisor->launch->bounds;
    if (!supervisor->is_stopping && !supervisor->killed_ms && supervisor->relay && !supervisor->terminal_task &&
        relay_has_writers(supervisor->relay))
        relay_notice(supervisor->relay, "processes that the tasks left behind still had their output open, and are "
                                        "killed; a task should wait for them");
    supervisor->killed_ms = supervisor->killed_ms ? supervisor->killed_ms : clock_steady_ms();
    cgroup_kill(supervisor->site->cgroup);
    signal_all(supervisor, SIGKILL);
    timer_start(supervisor->kill, KILL_AGAIN_MS);
    if (bounds && clock_steady_ms() - supervisor->killed_ms > bounds->unkillable_s * INT64_C(1000) &&
        (supervisor->status.stuck = tree_name_survivor()))
        give_up_killing(supervisor);
}

static void note_excess(struct supervisor *supervisor, const Excess *excess)
{
    const RunName *run = supervisor->launch->run;
    AUTO_FREE char *notice = xasprintf(
        "StepId=%u.%s is out of memory, and is killed: the %s's limit here is %s, and its peak was %s", run->job,
        supervisor->relay ? format_number(run->step).text : "batch", excess->is_jobs ? "job" : "step",
        format_memory_roughly(excess->limit_mib).text, format_memory_roughly((excess->peak_kib + 1023) / 1024).text);
    supervisor->excess = *excess;
    supervisor->status.excess = &supervisor->excess;
    tell_user(supervisor, notice);
}

static void note_exit(struct supervisor *supervisor, size_t index, int wait_status)
{
    Exit exit = EXIT__INIT;
    exit.code = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 0;
    exit.signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    exit_keep_worst(&supervisor->worst, &exit);
    epilogs_owe(supervisor->epilogs, index, supervisor->tasks[index]);
    supervisor->tasks[index] = 0;
    supervisor->running--;
    supervisor->status.at_ms = clock_wall_ms();
    if (supervisor->relay)
        relay_task_ended(supervisor->relay, index, &exit, supervisor->status.excess && exit.signal == SIGKILL);
}

/* For what is left once the tasks have ended. */
static int64_t grace_ms(const struct supervisor *supervisor)
{
    int64_t epilogs_ms = epilogs_patience_ms(supervisor->epilogs);
    return LEFTOVER_GRACE_MS +
           (supervisor->is_stopping ? MIN(epilogs_ms, supervisor->launch->kill_wait_ms) : epilogs_ms);
}

static void reap(struct supervisor *supervisor)
{
    pid_t pid;
    struct rusage used;
    Excess excess = EXCESS__INIT;
    bool has_new_grace = false;
    for (int wait_status; (pid = wait4(-1, &wait_status, WNOHANG, &used)) > 0;) {
        if (!supervisor->status.excess &&
            cgroup_has_exceeded(supervisor->site->cgroup, supervisor->launch->bounds, &excess))
            note_excess(supervisor, &excess);
        meter_note_end(supervisor->meter, pid, &used);
        has_new_grace |= epilogs_note_end(supervisor->epilogs, pid);
        for (size_t i = 0; i < supervisor->launch->n_tasks; i++)
            if (supervisor->tasks[i] == pid)
                note_exit(supervisor, i, wait_status);
    }
    if (supervisor->is_empty)
        return;
    /* While all that moves is being killed, epilogs wait until nothing is left. */
    bool has_children = pid == 0, is_calm = !supervisor->is_stopping && !supervisor->killed_ms;
    if ((is_calm || !has_children) && epilogs_start(supervisor->epilogs)) {
        has_children = has_new_grace = true;
        supervisor->killed_ms = 0;
    }
    if (!has_children)
        become_empty(supervisor);
    else if (!supervisor->running && (has_new_grace || !evtimer_pending(supervisor->kill, NULL)))
        timer_start(supervisor->kill, grace_ms(supervisor));
}

/* The first reason stands, and tasks that have already ended keep their own outcome. */
static void stop(struct supervisor *supervisor, RunOutcome outcome, int signal)
{
    if (supervisor->is_stopping && signal != SIGKILL)
        return;
    if (!supervisor->is_stopping && (supervisor->running || !supervisor->has_started))
        supervisor->status.outcome = outcome;
    supervisor->is_stopping = true;
    if (supervisor->is_empty) {
        timer_start(supervisor->deadline, SRUN_FAREWELL_MS);
        return;
    }
    signal_all(supervisor, signal);
    signal_all(supervisor, SIGCONT);
    timer_start(supervisor->hang_up, outcome == RUN_OUTCOME__ABANDONED ? 0 : HANG_UP_MS);
    if (supervisor->running || epilogs_patience_ms(supervisor->epilogs))
        timer_start(supervisor->kill, signal == SIGKILL ? KILL_AGAIN_MS : supervisor->launch->kill_wait_ms);
    supervisor->has_started = true;
    reap(supervisor);
}

static void on_excess(void *self, const Excess *excess)
{
    struct supervisor *supervisor = self;
    if (supervisor->running && !supervisor->is_stopping)
        note_excess(supervisor, excess);
    stop(supervisor, RUN_OUTCOME__EXITED, SIGKILL);
}

static void start_tasks(struct supervisor *supervisor, struct task_plan plan)
{
    int ends[2] = { -1, -1 };
    plan.barrier[0] = plan.barrier[1] = -1;
    bool is_sound = (supervisor->relay ? pipe2(plan.barrier, O_CLOEXEC)
                                       : socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)) == 0;
    supervisor->feedback = ends[0];
    plan.feedback = ends[1];
    supervisor->has_started = true;
    supervisor->meter = meter_create(supervisor->base, supervisor->launch, supervisor->tasks);
    supervisor->warden =
        warden_create(supervisor->base, supervisor->site, supervisor->launch->bounds, on_excess, supervisor);
    supervisor->epilogs = epilogs_create(&plan);
    event_del(supervisor->deadline);

    for (; is_sound && plan.index < supervisor->launch->n_tasks; plan.index++) {
        plan.streams[0] = plan.streams[1] = plan.streams[2] = -1;
        is_sound = (!supervisor->relay || relay_plumb(supervisor->relay, &plan) == 0) &&
                   (supervisor->tasks[plan.index] = task_start(&plan)) > 0;
        supervisor->running += is_sound;
        if (plan.has_terminal)
            supervisor->terminal_task = &supervisor->tasks[plan.index];
        for (size_t i = 0; i < COUNT_OF(plan.streams); i++)
            close_variable(&plan.streams[i]);
        if (plan.mpi_socket)
            close(plan.mpi_socket);
        plan.mpi_socket = 0;
    }
    close_variable(&plan.feedback);
    close_variable(&plan.barrier[0]);
    close_variable(&plan.barrier[1]);
    if (supervisor->is_suspended)
        signal_all(supervisor, SIGSTOP);
    if (is_sound)
        return;
    struct error err;
    error_errno(&err, ERR_SYSTEM, "cannot start a task");
    note_trouble(supervisor, err.text);
    if (supervisor->relay)
        relay_notice(supervisor->relay, err.text);
    supervisor->worst.code = EXIT_FAILURE;
    supervisor->status.outcome = supervisor->relay ? RUN_OUTCOME__EXITED : RUN_OUTCOME__UNSTARTED;
    SET_UNLESS_0(&supervisor->status, is_shortage, err.is_shortage && !supervisor->relay);
    stop(supervisor, supervisor->status.outcome, SIGKILL);
}

static void announce(struct supervisor *supervisor, StopCause cause)
{
    const RunName *run = supervisor->launch->run;
    const char *node = supervisor->site->node;
    static const char *const causes[] = {
        [STOP_CAUSE__TIME_LIMIT] = " DUE TO TIME LIMIT",
        [STOP_CAUSE__NODE_FAILURE] = " DUE TO NODE FAILURE",
        [STOP_CAUSE__JOB_REQUEUED] = " DUE TO JOB REQUEUE",
        [STOP_CAUSE__MEMORY_LIMIT] = " DUE TO MEMORY LIMIT",
        [STOP_CAUSE__STALE] = " BECAUSE THE CONTROLLER HAS GIVEN IT UP",
    };
    const char *because = (size_t)cause < COUNT_OF(causes) && causes[cause] ? causes[cause] : "";
    AUTO_FREE char *what =
        supervisor->relay ? xasprintf("STEP %u.%u", run->job, run->step) : xasprintf("JOB %u", run->job);
    AUTO_FREE char *notice =
        xasprintf("*** %s ON %s CANCELLED AT %s%s ***", what, node, format_date(clock_wall_ms()).text, because);
    if (supervisor->launch->node_index == supervisor->launch->first_node)
        tell_user(supervisor, notice);
}

static void deliver(struct supervisor *supervisor, int signal, bool whole_tree)
{
    if (whole_tree)
        signal_all(supervisor, signal);
    for (size_t i = 0; !whole_tree && i < supervisor->launch->n_tasks; i++)
        if (supervisor->tasks[i] > 0)
            kill(supervisor->tasks[i], signal);
}

static void stop_for(struct supervisor *supervisor, StopCause cause)
{
    /* A later attempt may be writing to a stale script's file. An srun may not have heard from the controller yet. */
    bool is_stale = cause == STOP_CAUSE__STALE;
    if (supervisor->running && !supervisor->is_stopping && (!is_stale || supervisor->relay))
        announce(supervisor, cause);
    if (supervisor->relay)
        relay_note_stop(supervisor->relay);
    stop(supervisor, RUN_OUTCOME__STOPPED, is_stale || cause == STOP_CAUSE__STEP_CANCELLED ? SIGKILL : SIGTERM);
}

static void on_limit(evutil_socket_t fd, short what, void *supervisor)
{
    stop_for(supervisor, STOP_CAUSE__TIME_LIMIT);
}

/* The step's own time limit is counted here, so that it holds while the controller is away. */
static void run_clock(struct supervisor *supervisor, bool runs)
{
    if (!supervisor->launch->minutes)
        return;
    if (runs)
        timer_start(supervisor->limit, supervisor->limit_ms);
    else
        event_del(supervisor->limit);
    supervisor->limit_ms += runs ? clock_steady_ms() : -clock_steady_ms();
}

/* The order comes again whenever the agent connects. An srun within the job is stopped too, and so may be late. */
static void set_suspended(struct supervisor *supervisor, bool is_suspended)
{
    if (supervisor->is_suspended == is_suspended || supervisor->is_stopping)
        return;
    supervisor->is_suspended = is_suspended;
    run_clock(supervisor, !is_suspended);
    signal_all(supervisor, is_suspended ? SIGTSTP : SIGCONT);
    timer_start(supervisor->freeze, FREEZE_MS);
    if (is_suspended)
        event_del(supervisor->deadline);
    else if (!supervisor->has_started)
        timer_start(supervisor->deadline, SRUN_ARRIVAL_MS);
}

static void obey(struct supervisor *supervisor, const Order *order)
{
    if (order->body_case == ORDER__BODY_DELIVER && order->deliver->has_suspends)
        set_suspended(supervisor, order->deliver->suspends);
    else if (order->body_case == ORDER__BODY_DELIVER)
        deliver(supervisor, (int)order->deliver->signal, order->deliver->whole_tree);
    if (order->body_case != ORDER__BODY_STOP)
        return;
    if (order->stop->cause != STOP_CAUSE__SRUN_GONE)
        stop_for(supervisor, order->stop->cause);
    else if (supervisor->relay && !relay_has_had_srun(supervisor->relay))
        stop(supervisor, RUN_OUTCOME__ABANDONED, SIGKILL);
}

static void drop_agent(struct supervisor *supervisor)
{
    AUTO_CLOSE int fd = supervisor->orders ? event_get_fd(supervisor->orders) : -1;
    event_drop(&supervisor->orders);
}

static void on_packet(evutil_socket_t fd, short what, void *self)
{
    struct supervisor *supervisor = self;
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_CLOSE int passed = -1;
    uint8_t packet[1024];
    ssize_t length = packet_receive(fd, packet, sizeof packet, &passed);
    const Order *order =
        length > 0 ? message_unpack(&order__descriptor, (ProtobufCBinaryData){ (size_t)length, packet }, &arena) : NULL;
    if (length == 0 || (length < 0 && errno != EAGAIN))
        drop_agent(supervisor);
    else if (passed >= 0 && supervisor->relay)
        relay_accept(supervisor->relay, take_fd(&passed));
    else if (order)
        obey(supervisor, order);
}

static void on_agent(void *self, int fd)
{
    struct supervisor *supervisor = self;
    drop_agent(supervisor);
    supervisor->orders = must(event_new(supervisor->base, fd, EV_READ | EV_PERSIST, on_packet, supervisor));
    event_add(supervisor->orders, NULL);
}

static void on_signal(void *self, int signal, pid_t sender)
{
    struct supervisor *supervisor = self;
    if (signal == SIGCHLD) {
        reap(supervisor);
        return;
    }
    /* The machine is being shut down: that is the node's failure, not the job's. */
    if (supervisor->running && !supervisor->is_stopping)
        note_trouble(supervisor, "its supervisor was told to terminate");
    stop(supervisor, RUN_OUTCOME__LOST, SIGTERM);
}

static void on_srun_start(void *self, const StartTasks *start, const char *address)
{
    struct supervisor *supervisor = self;
    start_tasks(supervisor, (struct task_plan){ supervisor->site, supervisor->launch, start->setup, start->environment,
                                                start, address });
}

static void on_srun_signal(void *supervisor, int signal)
{
    deliver(supervisor, signal, true);
}

static void on_srun_abandon(void *self, const ToTasks *message)
{
    struct supervisor *supervisor = self;
    note_trouble(supervisor, message->trouble);
    exit_keep_worst(&supervisor->worst, &(Exit){ .code = message->exit_code });
    stop(supervisor, message->is_failure ? RUN_OUTCOME__EXITED : RUN_OUTCOME__ABANDONED, (int)message->abandon);
}

static void on_srun_gone(void *self)
{
    struct supervisor *supervisor = self;
    if (supervisor->is_empty)
        finish(supervisor);
    stop(supervisor, RUN_OUTCOME__ABANDONED, SIGTERM);
}

/* The agent takes the closing of its socket for the end, so that comes last. */
static void let_go(struct supervisor *supervisor)
{
    struct event *timers[] = { supervisor->kill, supervisor->deadline, supervisor->freeze, supervisor->hang_up,
                               supervisor->limit };
    for (size_t i = 0; i < COUNT_OF(timers); i++)
        event_free(timers[i]);
    meter_destroy(supervisor->meter);
    epilogs_destroy(supervisor->epilogs);
    signals_destroy(supervisor->signals);
    free(supervisor->tasks);
    free(supervisor->status.trouble);
    close_variable(&supervisor->feedback);
    close_variable(&supervisor->job_errors);
    close_variable(&supervisor->claim);
    acceptor_destroy(supervisor->acceptor);
    drop_agent(supervisor);
    event_base_free(supervisor->base);
}

void supervisor_run(const struct site *site, const Launch *launch, int listener)
{
    static const struct relay_handler handler = { on_srun_start, on_srun_signal, on_srun_abandon, on_srun_gone };
    struct error err;
    int claim = spool_claim(site->folder, &err);
    if (claim < 0) {
        log_error("job %u: %s", launch->run->job, err.text);
        _exit(EXIT_FAILURE);
    }
    if (launch->site_script)
        script_supervise(site, launch, claim);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    struct supervisor supervisor = {
        .site = site,
        .launch = launch,
        .base = must(event_base_new()),
        .claim = claim,
        .feedback = -1,
        .job_errors = -1,
        .tasks = xcalloc(launch->n_tasks, sizeof(pid_t)),
        .limit_ms = launch->minutes * INT64_C(60000),
        .status = RUN_ENDED__INIT,
        .worst = EXIT__INIT,
    };
    supervisor.status.run = launch->run;
    supervisor.status.at_ms = clock_wall_ms();
    supervisor.status.outcome = RUN_OUTCOME__EXITED;
    supervisor.status.exit = &supervisor.worst;
    supervisor.kill = timer_new(supervisor.base, on_kill_due, &supervisor);
    supervisor.deadline = timer_new(supervisor.base, on_deadline, &supervisor);
    supervisor.freeze = timer_new(supervisor.base, on_freeze_due, &supervisor);
    supervisor.hang_up = timer_new(supervisor.base, on_hang_up_due, &supervisor);
    supervisor.limit = timer_new(supervisor.base, on_limit, &supervisor);
    run_clock(&supervisor, true);
    supervisor.signals = signals_watch(supervisor.base, (const int[]){ SIGCHLD, SIGTERM, 0 }, on_signal, &supervisor);
    supervisor.acceptor = acceptor_create(supervisor.base, listener, on_agent, &supervisor);

    AUTO_ARENA struct arena arena = { 0 };
    const Setup *setup = launch->has_setup ? message_unpack(&setup__descriptor, launch->setup, &arena) : NULL;
    if (launch->key.len == WIRE_KEY_BYTES) {
        supervisor.relay = relay_create(supervisor.base, launch, &handler, &supervisor);
        timer_start(supervisor.deadline, SRUN_ARRIVAL_MS);
    } else if (setup && launch->n_tasks) {
        start_tasks(&supervisor, (struct task_plan){ site, launch, setup, launch->environment });
    } else {
        note_trouble(&supervisor, "the order to launch it was incomplete");
        stop(&supervisor, RUN_OUTCOME__LOST, SIGKILL);
    }
    event_base_dispatch(supervisor.base);
    write_status(&supervisor);
    let_go(&supervisor);
}
