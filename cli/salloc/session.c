/* session.c - the command shares salloc's process group, so the keys of the terminal reach it as they would anyway. */
#include "cli/salloc/session.h"

#include "common/base/options.h"
#include "common/base/signals.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

struct session {
    const struct session_plan *plan;
    pid_t command; /* 0 once it has ended */
    struct session_end end;
};

static _Noreturn void become_command(const struct session_plan *plan, const sigset_t *mask)
{
    signal(SIGPIPE, SIG_DFL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    if (plan->is_shell) /* or it would fight the shell that started salloc for the keyboard */
        prctl(PR_SET_PDEATHSIG, SIGHUP);
    if (chdir(plan->folder) < 0) {
        report("salloc", "error", "cannot enter the folder %s: %s", plan->folder, strerror(errno));
    } else {
        execvp(plan->command[0], plan->command);
        report("salloc", "error", "Unable to exec command \"%s\": %s", plan->command[0], strerror(errno));
    }
    _exit(EXIT_FAILURE);
}

/* As in Slurm, a command that the user has stopped is no failure of salloc's. */
static void note_end(struct session *session, int wait_status)
{
    struct session_end *end = &session->end;
    int signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    bool is_meant = signal == SIGHUP || signal == SIGINT || signal == SIGQUIT || signal == SIGKILL;
    session->command = 0;
    end->code = signal ? 0 : WEXITSTATUS(wait_status);
    end->signal = (uint32_t)signal;
    end->status = signal ? !is_meant : (int)end->code;
}

static void on_signal(void *self, int signal, pid_t sender)
{
    struct session *session = self;
    int wait_status;
    if (!session->command)
        return;
    if (signal == SIGCHLD) {
        if (waitpid(session->command, &wait_status, WNOHANG) > 0)
            note_end(session, wait_status);
    } else if (signal == SIGHUP || (signal == SIGTERM && session->plan->is_shell)) {
        kill(session->command, SIGHUP);
        session->end.is_hung_up = true;
        session->end.status = EXIT_FAILURE;
    } else if (sender) { /* what the terminal sends, the command has had too */
        kill(session->command, signal);
    }
}

static void on_job_over(void *self, Reply *reply, const struct error *err)
{
    struct session *session = self;
    const JobRow *job = reply && reply->n_jobs ? reply->jobs[0] : NULL;
    uint32_t id = session->plan->job;
    if (session->command <= 0)
        return;
    if (job && (job->has_outcome ? job->outcome : job->state) == JOB_STATE__TIMEOUT)
        report("salloc", NULL, "Job %u has exceeded its time limit and its allocation has been revoked.", id);
    else
        report("salloc", NULL, "%s\nJob allocation %u has been revoked.",
               !job       ? err->text
               : job->why ? job->why
                          : "",
               id);
    session->end.is_revoked = true;
    if (session->plan->kill_signal)
        kill(session->command, session->plan->kill_signal);
}

/* A shell that is killed does not give the terminal back. */
static void take_terminal_back(const struct termios *modes)
{
    signal(SIGTTOU, SIG_IGN);
    pid_t holder = tcgetpgrp(STDIN_FILENO);
    if (holder == getpgrp() || (kill(-holder, 0) < 0 && tcsetpgrp(STDIN_FILENO, getpgrp()) == 0))
        tcsetattr(STDIN_FILENO, TCSADRAIN, modes);
}

struct session_end session_run(const struct session_plan *plan)
{
    struct session session = { plan, .end.status = EXIT_FAILURE };
    struct termios modes;
    sigset_t mask;
    bool has_terminal = tcgetpgrp(STDIN_FILENO) == getpgrp() && tcgetattr(STDIN_FILENO, &modes) == 0;
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, NULL, &mask);
    const int numbers[] = { SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, signals_hang_up(), 0 };
    struct signals *signals = signals_watch(client_base(plan->client), numbers, on_signal, &session);
    if ((session.command = fork()) == 0)
        become_command(plan, &mask);
    if (session.command < 0) {
        report("salloc", "error", "cannot fork: %s", strerror(errno));
        session.end.code = EXIT_FAILURE;
    }

    Await await = AWAIT__INIT;
    await.job = plan->job;
    await.leaving = JOB_STATE__RUNNING;
    client_hush(plan->client);
    client_begin(plan->client, PATIENCE_ENDLESS, REQUEST__BODY_AWAIT, &await, on_job_over, &session);
    while (session.command > 0 && !session.end.is_hung_up)
        event_base_loop(client_base(plan->client), EVLOOP_ONCE);
    signals_destroy(signals);
    signal(SIGINT, signal(SIGINT, SIG_IGN)); /* drops one that has ended the command, and is still waiting for us */
    signal(SIGQUIT, signal(SIGQUIT, SIG_IGN));
    sigprocmask(SIG_SETMASK, &mask, NULL);
    if (has_terminal && session.end.signal)
        take_terminal_back(&modes);
    return session.end;
}
