/* hooks.c - a few workers serve the usual load. More are started only for tasks that slow ones keep waiting. */
#include "ctld/server/hooks.h"

#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/loop.h"
#include "common/base/program.h"
#include "common/wire/channel.h"
#include "ctld/hook/worker.h"

#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utlist.h>

enum {
    USUAL_WORKERS = 4,
    MAX_WORKERS = 48,
    MAX_WORKERS_OF_USERS = 40, /* the rest are for the jobs that scripts themselves submit */
    MAX_WORKERS_OF_USER = 24,
    QUEUE_PATIENCE_MS = 100,
    SPARE_LIFE_MS = 10000,
    SHUN_MS = 5000, /* then a script that has thrown as it loaded is tried again */
    REAP_MS = 5,
};

struct question {
    HookTask *task;
    struct link *const *asker; /* or NULL */
    ruling_fn *done;
    void *context;
    int64_t asked_ms;
    bool is_repeated;
    struct question *prev, *next;
};

struct worker {
    struct hooks *hooks;
    pid_t pid;
    struct channel *channel; /* NULL once it has been killed, and waits to be reaped */
    struct event *timer;     /* for its task, its idleness or its reaping */
    struct question *question;
    char *loading; /* the stamp of the script that it is trying */
    bool is_open, is_outdated;
    struct worker *prev, *next;
};

struct hooks {
    struct server *server;
    struct worker *workers;
    struct question *queue;
    struct event *turn;
    char *shunned;
    int64_t shunned_until_ms;
    char *commands; /* the folder of those that belong with this controller */
};

static void answer(struct question *question, HookRuling *ruling, struct arena *memory)
{
    question->done(question->context, ruling, memory);
    free(question);
}

static void fail(struct question *question, const char *why)
{
    AUTO_ARENA struct arena memory = { 0 };
    HookRuling *ruling = message_new(&hook_ruling__descriptor, &memory);
    ruling->failure = arena_strdup(&memory, why);
    SET(ruling, is_workers_failure, true);
    answer(question, ruling, &memory);
}

static void shun(struct worker *worker, const char *why, int64_t until_ms)
{
    worker->hooks->shunned_until_ms = until_ms;
    if (!same_string(worker->hooks->shunned, worker->loading))
        log_error(CONFIG_HOOK_FILE " does not load, and the last one that did stays in force: %s", why);
    free(worker->hooks->shunned);
    worker->hooks->shunned = TAKE(worker->loading);
}

/* A script that hangs or crashes as it loads is only another that does not load. */
static void lose_question(struct worker *worker, const char *why)
{
    struct question *question = TAKE(worker->question);
    bool was_loading = worker->loading;
    if (was_loading)
        shun(worker, why, NEVER_MS);
    if (question && was_loading && !question->is_repeated) {
        question->is_repeated = true;
        DL_PREPEND(worker->hooks->queue, question);
    } else if (question) {
        fail(question, why);
    }
}

static void kill_worker(struct worker *worker)
{
    kill(-worker->pid, SIGKILL);
    channel_destroy(TAKE(worker->channel));
    timer_start(worker->timer, REAP_MS);
    event_active(worker->hooks->turn, EV_TIMEOUT, 0);
}

static void free_worker(struct worker *worker)
{
    DL_DELETE(worker->hooks->workers, worker);
    event_free(worker->timer);
    free(worker->loading);
    free(worker);
}

static void reap(struct worker *worker)
{
    int status = 0;
    if (waitpid(worker->pid, &status, WNOHANG) == 0) {
        timer_start(worker->timer, REAP_MS);
        return;
    }
    AUTO_FREE char *why = WIFSIGNALED(status) ? xasprintf("it ended with signal %d", WTERMSIG(status))
                                              : xasprintf("it exited with status %d", WEXITSTATUS(status));
    lose_question(worker, why);
    event_active(worker->hooks->turn, EV_TIMEOUT, 0);
    free_worker(worker);
}

static void on_timer(evutil_socket_t fd, short what, void *self)
{
    struct worker *worker = self;
    if (!worker->channel) {
        reap(worker);
        return;
    }
    AUTO_FREE char *why =
        xasprintf("it did not finish within JobSubmitTimeout=%u s", worker->hooks->server->config->hook_timeout_s);
    kill_worker(worker);
    lose_question(worker, why);
}

static void send_task(struct worker *worker)
{
    const struct config *config = worker->hooks->server->config;
    AUTO_FREE char *script = path_join(config->folder, CONFIG_HOOK_FILE);
    AUTO_FREE char *last_good = path_join(config->state_folder, "job_submit.last-good.lua");
    HookTask task = *worker->question->task;
    task.script = script;
    task.last_good = last_good;
    task.shunned = clock_steady_ms() < worker->hooks->shunned_until_ms ? worker->hooks->shunned : NULL;
    task.cluster = (char *)config->cluster_name;
    channel_send(worker->channel, &task);
}

static void on_opened(void *self)
{
    struct worker *worker = self;
    worker->is_open = true;
    send_task(worker);
}

static size_t count_live(const struct worker *worker, const struct worker *end)
{
    size_t count = 0;
    for (; worker != end; worker = worker->next)
        count += worker->channel != NULL;
    return count;
}

static void on_ruling(struct worker *worker, HookRuling *ruling, struct arena *memory)
{
    struct question *question = TAKE(worker->question);
    event_del(worker->timer);
    event_active(worker->hooks->turn, EV_TIMEOUT, 0);
    if (worker->is_outdated || ruling->is_last)
        kill_worker(worker);
    else if (count_live(worker->hooks->workers, worker) >= USUAL_WORKERS)
        timer_start(worker->timer, SPARE_LIFE_MS);
    answer(question, ruling, memory);
}

static void on_news(void *self, void *message, struct arena *memory)
{
    struct worker *worker = self;
    const HookNews *news = message;
    if (news->body_case == HOOK_NEWS__BODY_LOG && news->log->level >= LEVEL_ERROR && news->log->level <= LEVEL_DEBUG)
        log_at(news->log->level, CONFIG_HOOK_FILE ": %s", news->log->text);
    else if (news->body_case == HOOK_NEWS__BODY_LOADING)
        xstrset(&worker->loading, news->loading);
    else if (news->body_case == HOOK_NEWS__BODY_LOADED && *news->loaded)
        shun(worker, news->loaded, clock_steady_ms() + SHUN_MS);
    else if (news->body_case == HOOK_NEWS__BODY_LOADED)
        xstrset(&worker->loading, NULL);
    else if (news->body_case == HOOK_NEWS__BODY_RULING && worker->question)
        on_ruling(worker, news->ruling, memory);
}

static void on_closed(void *worker, const struct error *why)
{
    kill_worker(worker);
}

/* The controller's own, as in Slurm, in which a script's commands are found and find this cluster. */
static void make_environment(const struct hooks *hooks, struct strings *environment)
{
    const char *path = getenv("PATH");
    for (char **entry = environ; entry && *entry; entry++)
        if (!starts_with(*entry, "PATH=") && !starts_with(*entry, "MUSTER_CONF=") &&
            !starts_with(*entry, "SLURM_CONF="))
            strings_add(environment, *entry);
    strings_add_take(environment,
                     xasprintf("PATH=%s:%s", hooks->commands, path ? path : "/usr/local/bin:/usr/bin:/bin"));
    strings_add_take(environment, xasprintf("SLURM_CONF=%s", hooks->server->config->path));
}

/* Through /proc, so that a worker is of this release even while another is being installed. */
static struct worker *start_worker(struct hooks *hooks, struct error *err)
{
    static const struct channel_handler handler = { &hook_news__descriptor, on_opened, on_news, NULL, on_closed };
    AUTO_STRINGS struct strings environment = { 0 };
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        error_errno(err, ERR_SYSTEM, "cannot start a worker");
        return NULL;
    }
    AUTO_CLOSE int ours = ends[0], theirs = ends[1];
    make_environment(hooks, &environment);
    pid_t pid = program_start(
        &(struct program){ "/proc/self/exe", (char *const[]){ WORKER_NAME, NULL }, environment.items, theirs }, err);
    if (pid < 0)
        return NULL;
    struct worker *worker = xcalloc(1, sizeof *worker);
    *worker = (struct worker){ hooks, pid, .timer = timer_new(hooks->server->base, on_timer, worker) };
    evutil_make_socket_nonblocking(ours);
    worker->channel = channel_create(hooks->server->base, take_fd(&ours), NULL, &handler, worker);
    DL_APPEND(hooks->workers, worker);
    return worker;
}

/* The first idle worker, so that a script that counts in its globals mostly sees one count. */
static void place(struct hooks *hooks, struct question *question, bool may_start)
{
    struct worker *idle = NULL;
    uid_t scripts_uid = hooks->server->config->controller_uid;
    size_t of_user = 0, of_users = 0;
    struct error err;
    for (struct worker *worker = hooks->workers; worker; worker = worker->next) {
        idle = !idle && worker->channel && !worker->question ? worker : idle;
        of_user += worker->question && worker->question->task->uid == question->task->uid;
        of_users += worker->question && worker->question->task->uid != scripts_uid;
    }
    bool has_enough = of_user >= MAX_WORKERS_OF_USER || of_users >= MAX_WORKERS_OF_USERS;
    if ((has_enough && question->task->uid != scripts_uid) || (!idle && !may_start))
        return;
    DL_DELETE(hooks->queue, question);
    if (!idle && !(idle = start_worker(hooks, &err))) {
        fail(question, err.text);
        return;
    }
    idle->question = question;
    timer_start(idle->timer, hooks->server->config->hook_timeout_s * INT64_C(1000));
    if (idle->is_open)
        send_task(idle);
}

static void on_turn(evutil_socket_t fd, short what, void *self)
{
    struct hooks *hooks = self;
    int64_t now_ms = clock_steady_ms();
    for (struct question *question = hooks->queue, *next; question; question = next) {
        size_t live = count_live(hooks->workers, NULL);
        next = question->next;
        if (question->asker && !*question->asker) {
            DL_DELETE(hooks->queue, question);
            answer(question, NULL, NULL);
            continue;
        }
        place(hooks, question, live < (now_ms - question->asked_ms < QUEUE_PATIENCE_MS ? USUAL_WORKERS : MAX_WORKERS));
    }
    if (hooks->queue)
        timer_start(hooks->turn, QUEUE_PATIENCE_MS / 2);
}

void hooks_ask(struct hooks *hooks, HookTask *task, struct link *const *asker, ruling_fn *done, void *context)
{
    struct question *question = xcalloc(1, sizeof *question);
    *question = (struct question){ task, asker, done, context, clock_steady_ms() };
    DL_APPEND(hooks->queue, question);
    event_active(hooks->turn, EV_TIMEOUT, 0);
}

static void on_warm(void *task, HookRuling *ruling, struct arena *memory)
{
    if (ruling && ruling->failure)
        log_error(CONFIG_HOOK_FILE ": no job can be submitted, as %s", ruling->failure);
    free(task);
}

void hooks_renew(struct hooks *hooks)
{
    for (struct worker *worker = hooks->workers; worker; worker = worker->next) {
        worker->is_outdated = true;
        if (worker->channel && !worker->question)
            kill_worker(worker);
    }
    xstrset(&hooks->shunned, NULL);
    if (!hooks->server->config->has_hook)
        return;
    HookTask *task = xmemdup(&(HookTask)HOOK_TASK__INIT, sizeof *task);
    hooks_ask(hooks, task, NULL, on_warm, task);
}

struct hooks *hooks_create(struct server *server)
{
    struct hooks *hooks = xcalloc(1, sizeof *hooks);
    char program[PATH_MAX] = "";
    bool is_found = readlink("/proc/self/exe", program, sizeof program - 1) > 0;
    *hooks = (struct hooks){ server, .turn = timer_new(server->base, on_turn, hooks) };
    hooks->commands = xasprintf("%s/../bin", is_found ? dirname(program) : SBINDIR);
    hooks_renew(hooks);
    return hooks;
}

void hooks_destroy(struct hooks *hooks)
{
    if (!hooks)
        return;
    for (struct worker *worker = hooks->workers, *next; worker; worker = next) {
        next = worker->next;
        if (worker->question)
            DL_APPEND(hooks->queue, worker->question);
        kill_worker(worker);
        waitpid(worker->pid, NULL, 0);
        free_worker(worker);
    }
    for (struct question *question = hooks->queue, *next; question; question = next) {
        next = question->next;
        answer(question, NULL, NULL);
    }
    event_free(hooks->turn);
    free(hooks->shunned);
    free(hooks->commands);
    free(hooks);
}
