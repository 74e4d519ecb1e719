/* mail.c - calls the program as Slurm does, `MailProg -s SUBJECT ADDRESS`, with an environment built from nothing. */
#include "ctld/server/mail.h"

#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/base/users.h"
#include "ctld/model/notice.h"
#include "ctld/server/variables.h"
#include "ctld/server/workers.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_WAITING = 100000, PATIENCE_MS = 60000, FAREWELL_MS = 5000, FIRST_LOOK_US = 500, LONGEST_LOOK_US = 100000 };

struct mailer {
    struct workers *workers; /* one, so that a job's mails keep their order */
    size_t waiting;
    _Atomic int64_t last_ms; /* on the steady clock, once the controller is stopping */
};

struct mail {
    struct mailer *mailer;
    uint32_t job, uid;
    char *program, *subject, *address, *domain;
    struct strings environment;
    struct error err;
};

struct mail *mail_compose(const struct cluster *cluster, const struct effect *effect)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct job *job = job_find(cluster, effect->run.job);
    const Setup *setup = job ? message_unpack(&setup__descriptor, job->setup, &arena) : NULL;
    if (!setup || (setup->mail_user && !notice_is_address(setup->mail_user)))
        return NULL;
    struct mail *mail = xcalloc(1, sizeof *mail);
    *mail = (struct mail){
        .job = job->id,
        .uid = job->uid,
        .program = xstrdup(cluster->config->mail_program),
        .subject = xstrdup(effect->text),
        .address = xstrdup(setup->mail_user),
        .domain = xstrdup(cluster->config->mail_domain),
    };
    variables_of_mail(&mail->environment, cluster, job, setup, effect->occasion);
    return mail;
}

void mail_destroy(struct mail *mail)
{
    if (!mail)
        return;
    strings_clear(&mail->environment);
    free(mail->program);
    free(mail->subject);
    free(mail->address);
    free(mail->domain);
    free(mail);
}

/* In a process group of its own, with nothing of the controller's. Returns an errno. */
static int spawn(char *const *arguments, char *const *environment, pid_t *child)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&files);
    for (int stream = 0; stream < 3; stream++)
        posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
    int failure = posix_spawn(child, arguments[0], &files, &attributes, arguments, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

static int wait_for(struct mail *mail, pid_t child)
{
    int64_t deadline_ms = clock_steady_ms() + PATIENCE_MS;
    int status = 0;
    for (useconds_t pause_us = FIRST_LOOK_US; waitpid(child, &status, WNOHANG) == 0;
         pause_us += pause_us < LONGEST_LOOK_US ? pause_us / 2 : 0) {
        if (clock_steady_ms() > deadline_ms || clock_steady_ms() > mail->mailer->last_ms) {
            kill(-child, SIGKILL);
            waitpid(child, NULL, 0);
            return error_set(&mail->err, ERR_SYSTEM, "%s did not end in time, and was killed", mail->program);
        }
        usleep(pause_us);
    }
    if (WIFSIGNALED(status))
        return error_set(&mail->err, ERR_SYSTEM, "%s ended with signal %d", mail->program, WTERMSIG(status));
    return status ? error_set(&mail->err, ERR_SYSTEM, "%s ended with status %d", mail->program, WEXITSTATUS(status))
                  : 0;
}

/* On the mailer's thread. */
static void deliver(void *self)
{
    struct mail *mail = self;
    if (clock_steady_ms() > mail->mailer->last_ms) {
        error_set(&mail->err, ERR_SYSTEM, "the controller is stopping");
        return;
    }
    AUTO_FREE char *user = user_name(mail->uid);
    const char *given = mail->address ? mail->address : user;
    AUTO_FREE char *address =
        mail->domain && !strchr(given, '@') ? xasprintf("%s@%s", given, mail->domain) : xstrdup(given);
    strings_add_take(&mail->environment, xasprintf("SLURM_JOB_USER=%s", user));
    pid_t child;
    int failure =
        spawn((char *const[]){ mail->program, "-s", mail->subject, address, NULL }, mail->environment.items, &child);
    if (failure)
        error_set(&mail->err, ERR_SYSTEM, "cannot run MailProg=%s: %s", mail->program, strerrordesc_np(failure));
    else
        wait_for(mail, child);
}

static void on_delivered(void *self)
{
    struct mail *mail = self;
    if (mail->err.code)
        log_warning("a mail about job %u may be lost: %s", mail->job, mail->err.text);
    mail->mailer->waiting--;
    mail_destroy(mail);
}

void mail_send(struct mailer *mailer, struct mail *mail)
{
    mail->mailer = mailer;
    if (mailer->waiting++ < MAX_WAITING) {
        workers_run(mailer->workers, deliver, on_delivered, mail);
        return;
    }
    error_set(&mail->err, ERR_SYSTEM, "%d others are waiting for MailProg", MAX_WAITING);
    on_delivered(mail);
}

struct mailer *mailer_create(struct event_base *base)
{
    struct mailer *mailer = xcalloc(1, sizeof *mailer);
    mailer->workers = workers_create(base, 1);
    mailer->last_ms = NEVER_MS;
    return mailer;
}

void mailer_destroy(struct mailer *mailer)
{
    mailer->last_ms = clock_steady_ms() + FAREWELL_MS;
    workers_destroy(mailer->workers);
    free(mailer);
}
