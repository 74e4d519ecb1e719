/* supervisor.c - follows noded/step/supervisor.c in what it makes of each order. No process is started or signalled. */
#include "testsuite/sim/storm/supervisor.h"

#include "common/wire/sockets.h"
#include "noded/crew.h"
#include "noded/spool.h"
#include "noded/step/tree.h"
#include "testsuite/sim/storm/commands.h"
#include "testsuite/sim/storm/ledger.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>
#include <utlist.h>

enum { SRUN_ARRIVAL_MS = 60000, SCRIPT_MS = 1000, ENDLESS_MS = 1000000000 };
enum { FIRST_FD = 1 << 30 }; /* the agent closes these, so no file must have one */

struct supervisor *supervisors;
static struct supervisor *recorded;
static int last_fd = FIRST_FD;

static bool is_site_script(const struct supervisor *supervisor)
{
    return supervisor->launch->site_script;
}

static void vanish(struct supervisor *supervisor)
{
    if (!supervisor->is_alive)
        return;
    supervisor->is_alive = false;
    event_del(supervisor->timer);
    loop_signal(supervisor->fd);
    if (supervisor->launch->run->step == STEP_BATCH)
        commands_kill_under(supervisor->launch->run);
}

static void on_end(evutil_socket_t fd, short what, void *self)
{
    struct supervisor *supervisor = self;
    if (!supervisor->has_started && !supervisor->is_stopping)
        supervisor->status.outcome = RUN_OUTCOME__ABANDONED;
    supervisor->status.at_ms = clock_wall_ms();
    supervisor->has_status = true;
    trace("%s ends as %s", supervisor->folder, enum_name(&run_outcome__descriptor, supervisor->status.outcome));
    ledger_note_end(supervisor);
    vanish(supervisor);
}

static void start_tasks(struct supervisor *supervisor)
{
    int64_t work_ms = is_site_script(supervisor) ? some_ms(SCRIPT_MS) : roll(storm.work_ms);
    supervisor->has_started = true;
    supervisor->exit.code = !is_site_script(supervisor) && one_in(5) ? 1 + roll(3) : 0;
    if (is_site_script(supervisor) && storm.programs_fail && one_in(10)) {
        tally("site scripts that failed");
        storm.has_harmed = true;
        supervisor->status.outcome = RUN_OUTCOME__UNSTARTED;
        supervisor->status.trouble = "the script has failed";
    }
    if (!is_site_script(supervisor) && one_in(50)) {
        supervisor->status.excess = NEW(excess);
        supervisor->status.excess->is_jobs = one_in(2);
    }
    work_ms >>= roll(4);
    supervisor->is_endless = supervisor->launch->run->step == STEP_BATCH && !storm.is_calm && one_in(8);
    work_ms = supervisor->is_endless ? ENDLESS_MS : work_ms;
    if (supervisor->left_ms < 0)
        timer_start(supervisor->timer, work_ms);
    else
        supervisor->left_ms = work_ms;
}

static void stop(struct supervisor *supervisor, RunOutcome outcome, int signal)
{
    if (!supervisor->is_alive || (supervisor->is_stopping && signal != SIGKILL))
        return;
    if (!supervisor->is_stopping)
        supervisor->status.outcome = outcome;
    supervisor->is_stopping = true;
    supervisor->status.excess = NULL;
    supervisor->status.stuck = storm.programs_fail && one_in(20) ? "a process" : NULL;
    supervisor->exit.code = 0;
    supervisor->exit.signal = (uint32_t)signal;
    timer_start(supervisor->timer, signal == SIGKILL ? 0 : some_ms(supervisor->launch->kill_wait_ms));
}

static void set_suspended(struct supervisor *supervisor, bool is_suspended)
{
    if (supervisor->is_stopping || is_suspended == (supervisor->left_ms >= 0))
        return;
    if (is_suspended)
        event_del(supervisor->timer);
    else
        timer_start(supervisor->timer, supervisor->has_started ? supervisor->left_ms : SRUN_ARRIVAL_MS);
    supervisor->left_ms = !is_suspended ? -1 : supervisor->is_endless ? ENDLESS_MS : some_ms(storm.work_ms);
}

static void obey(struct supervisor *supervisor, const Order *order)
{
    StopCause cause = order->body_case == ORDER__BODY_STOP ? order->stop->cause : 0;
    if (order->body_case == ORDER__BODY_DELIVER && order->deliver->has_suspends)
        set_suspended(supervisor, order->deliver->suspends);
    else if (cause == STOP_CAUSE__SRUN_GONE && !supervisor->has_started)
        stop(supervisor, RUN_OUTCOME__ABANDONED, SIGKILL);
    else if (cause == STOP_CAUSE__STALE || cause == STOP_CAUSE__STEP_CANCELLED)
        stop(supervisor, RUN_OUTCOME__STOPPED, SIGKILL);
    else if (cause && cause != STOP_CAUSE__SRUN_GONE)
        stop(supervisor, RUN_OUTCOME__STOPPED, SIGTERM);
    if (cause == STOP_CAUSE__STALE)
        tally("stale runs killed");
}

void supervisors_meet_srun(const RunName *name)
{
    for (struct supervisor *each = supervisors; each; each = each->next)
        if (each->is_alive && !each->has_started && !each->is_stopping && run_name_equal(each->launch->run, name))
            start_tasks(each);
}

void supervisors_lose_srun(const RunName *name)
{
    for (struct supervisor *each = supervisors; each; each = each->next)
        if (each->has_started && run_name_equal(each->launch->run, name))
            stop(each, RUN_OUTCOME__ABANDONED, SIGTERM);
}

void supervisors_kill_one(void)
{
    struct supervisor *chosen = NULL;
    uint32_t count = 0;
    for (struct supervisor *each = supervisors; each; each = each->next)
        if (each->is_alive && one_in(++count))
            chosen = each;
    if (chosen) {
        trace("the supervisor of %s is killed", chosen->folder);
        vanish(chosen);
    }
}

static void destroy(struct supervisor *supervisor)
{
    vanish(supervisor);
    LL_DELETE(supervisors, supervisor);
    event_free(supervisor->timer);
    free(supervisor->folder);
    free(supervisor);
}

/* Nothing in a spool is synced. */
void supervisors_halt(const struct machine *machine)
{
    for (struct supervisor *each = supervisors, *next; each; each = next) {
        next = each->next;
        if (each->machine != machine)
            continue;
        vanish(each);
        each->has_status &= one_in(2);
        if (one_in(2))
            destroy(each);
    }
}

void supervisors_wipe(const struct machine *machine)
{
    for (struct supervisor *each = supervisors, *next; each; each = next) {
        next = each->next;
        if (each->machine == machine)
            destroy(each);
    }
}

void supervisors_end(void)
{
    while (supervisors)
        destroy(supervisors);
    last_fd = FIRST_FD;
}

/* ---- spool.h. A spool is named after its machine, and a file after its folder. */

static struct supervisor *find(const char *folder)
{
    struct supervisor *each = supervisors;
    while (each && strcmp(each->folder, folder) != 0)
        each = each->next;
    return each;
}

char *spool_run_folder(const char *spool, const RunName *name)
{
    return xasprintf("%s/%u.%u.%d-%02x", spool, name->job, name->attempt, (int)name->step, (uint8_t)name->epoch);
}

char *spool_path(const char *folder, enum spool_file file)
{
    return xstrdup(folder);
}

int spool_list(const char *spool, RunName **names, size_t *count, struct error *err)
{
    for (const struct supervisor *each = supervisors; each; each = each->next)
        if (strcmp(each->machine->name, spool) == 0)
            ARRAY_PUSH(*names, *count, *each->launch->run);
    return 0;
}

int spool_record(const char *spool, size_t *spare_count, const char *folder, const Launch *launch, struct error *err)
{
    struct machine *machine = CONTAINER_OF(running, struct machine, process);
    if (machine->is_spool_full) {
        machine->is_spool_full = false;
        storm.has_harmed = true;
        error_set(err, ERR_SYSTEM, "the spool is full");
        err->is_shortage = true;
        return -1;
    }
    Launch kept = *launch;
    kept.n_variables = kept.n_task_variables = 0;
    recorded = xcalloc(1, sizeof *recorded);
    *recorded = (struct supervisor){ machine,           xstrdup(folder), message_copy(&kept, &storm.arena),
                                     ++last_fd,         .left_ms = -1,   .status = RUN_ENDED__INIT,
                                     .exit = EXIT__INIT };
    recorded->status.run = recorded->launch->run;
    recorded->status.outcome = RUN_OUTCOME__EXITED;
    recorded->status.exit = &recorded->exit;
    recorded->timer = timer_new(&machine->kernel, on_end, recorded);
    LL_APPEND(supervisors, recorded);
    return 0;
}

void spool_forget(const char *spool, size_t *spare_count, const char *folder)
{
    struct supervisor *supervisor = find(folder);
    if (supervisor)
        destroy(supervisor);
}

bool spool_is_unclaimed(const char *folder)
{
    return !find(folder)->has_claimed;
}

RunEnded *spool_read_status(const char *folder, struct arena *arena, struct error *err)
{
    const struct supervisor *supervisor = find(folder);
    if (supervisor && supervisor->has_status)
        return message_copy(&supervisor->status, arena);
    error_set(err, ERR_SYSTEM, "no status was left");
    return NULL;
}

/* ---- Processes and their sockets */

WRAPPED(socket_listen_unix);
int fake_socket_listen_unix(const char *path, int type, mode_t mode, struct error *err)
{
    return FIRST_FD;
}

WRAPPED(socket_connect_unix);
int fake_socket_connect_unix(const char *path, int type, struct error *err)
{
    const struct supervisor *supervisor = find(path);
    return supervisor && (supervisor->is_alive || supervisor == recorded)
               ? supervisor->fd
               : error_set(err, ERR_UNREACHABLE, "nobody listens");
}

pid_t crew_assign(struct agent *agent, const struct site *site, const Launch *launch, int listener, struct error *err)
{
    struct supervisor *supervisor = TAKE(recorded);
    launch = supervisor->launch; /* the copy, which lasts */
    if (supervisor->machine->dies_at_fork) {
        supervisor->machine->dies_at_fork = false;
        storm.has_harmed = running->is_dead = true;
        return supervisor->fd;
    }
    ledger_note_start(supervisor);
    supervisor->has_claimed = supervisor->is_alive = true;
    if (launch->has_key && !commands_have_step(launch->run))
        timer_start(supervisor->timer, SRUN_ARRIVAL_MS);
    else
        start_tasks(supervisor);
    while (launch->run->step == STEP_BATCH && one_in(3))
        commands_start_step(&supervisor->machine->host, launch->uid, launch->run);
    return supervisor->fd;
}

WRAPPED(packet_send);
int fake_packet_send(int fd, const void *data, size_t length, int passed)
{
    AUTO_ARENA struct arena arena = { 0 };
    for (struct supervisor *each = supervisors; each; each = each->next) {
        if (each->fd == fd && each->is_alive) {
            obey(each, message_unpack(&order__descriptor, (ProtobufCBinaryData){ length, (uint8_t *)data }, &arena));
            return 0;
        }
    }
    errno = EPIPE;
    return -1;
}

void tree_kill_remains(const char *folder, pid_t session)
{
}
