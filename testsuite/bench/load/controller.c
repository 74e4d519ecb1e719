/* controller.c - what it uses is read from /proc. */
#include "testsuite/bench/load/controller.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

pid_t shell_start(const char *command)
{
    pid_t pid = fork();
    if (pid < 0)
        bench_fail("cannot fork");
    if (pid)
        return pid;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execl("/bin/sh", "sh", "-c", command, NULL);
    _exit(127);
}

bool shell_has_ended(pid_t pid)
{
    int status = 0;
    bool has_ended = waitpid(pid, &status, WNOHANG) == pid;
    if (status)
        bench_fail("a command has failed");
    return has_ended;
}

struct question {
    struct dial *dial;
    Request__BodyCase kind;
    bool is_over, is_answered;
    JobCounts counts;
};

static void on_opened(void *self)
{
    struct question *question = self;
    bench_send(question->dial, question->kind, &(Empty)EMPTY__INIT);
}

static void on_reply(void *self, void *message, struct arena *memory)
{
    struct question *question = self;
    const Reply *reply = message;
    if (reply->statistics)
        question->counts = *reply->statistics->jobs;
    question->is_over = true;
    question->is_answered = !reply->failure;
}

static void on_closed(void *self, const struct error *why)
{
    ((struct question *)self)->is_over = true;
}

static JobCounts ask(struct bench *bench, Request__BodyCase kind)
{
    static const struct channel_handler handler = { &reply__descriptor, on_opened, on_reply, NULL, on_closed };
    for (int64_t deadline_ms = bench_deadline_ms();; bench_spin(bench, deadline_ms, "the controller")) {
        struct question question = { .kind = kind };
        question.dial = dial_controller(bench->base, bench->config, &handler, &question);
        while (!question.is_over)
            bench_spin(bench, deadline_ms, "the controller");
        dial_destroy(question.dial);
        if (question.is_answered)
            return question.counts;
        if (shell_has_ended(bench->controller))
            bench_fail("the controller has ended");
    }
}

void controller_start(struct bench *bench)
{
    AUTO_FREE char *command = xasprintf("%s exec musterctld -D 2>>controller.log", bench->settings.shell);
    bench->controller = shell_start(command);
    ask(bench, REQUEST__BODY_PING);
}

void controller_kill(struct bench *bench, int signal)
{
    int status;
    if (!bench->controller)
        return;
    if (kill(bench->controller, signal) < 0 || waitpid(bench->controller, &status, 0) < 0 ||
        (signal == SIGTERM && status))
        bench_fail("the controller did not stop cleanly");
    bench->controller = 0;
}

JobCounts controller_count_jobs(struct bench *bench)
{
    return ask(bench, REQUEST__BODY_READ_STATISTICS);
}

/* `place` counts from 0. */
static double read_number(pid_t pid, const char *file, int place)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/%s", pid, file);
    char line[256], *rest = line;
    FILE *stream = fopen(path, "re");
    if (!stream || !fgets(line, sizeof line, stream))
        bench_fail("cannot read %s", path);
    fclose(stream);
    while (place--)
        strtod(rest, &rest);
    return strtod(rest, NULL);
}

struct footprint controller_footprint(const struct bench *bench)
{
    clockid_t clock;
    struct timespec used;
    if (!bench->controller || clock_getcpuclockid(bench->controller, &clock) != 0 || clock_gettime(clock, &used) < 0)
        return (struct footprint){ 0 };
    return (struct footprint){ (double)used.tv_sec + (double)used.tv_nsec / 1e9,
                               read_number(bench->controller, "schedstat", 0) / 1e9,
                               read_number(bench->controller, "statm", 1) * (double)sysconf(_SC_PAGESIZE) };
}
