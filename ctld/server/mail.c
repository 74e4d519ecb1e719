/* mail.c - calls the program as Slurm does, `MailProg -s SUBJECT ADDRESS`, with an environment built from nothing. */
#include "ctld/server/mail.h"

#include "common/base/clock.h"
#include "common/base/program.h"
#include "common/base/users.h"
#include "ctld/model/notice.h"
#include "ctld/server/variables.h"
#include "ctld/server/workers.h"

#include <stdatomic.h>

enum { MAX_WAITING = 100000, PATIENCE_S = 60, FAREWELL_MS = 5000 };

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
    const Setup *setup = job ? message_unpack(&setup__descriptor, job_setup(job, &arena), &arena) : NULL;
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
    variables_of_program(&mail->environment, cluster, job, NULL);
    strings_add_take(&mail->environment, xasprintf("SLURM_JOB_MAIL_TYPE=%s", effect->occasion));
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
    char *const arguments[] = { mail->program, "-s", mail->subject, address, NULL };
    const struct program program = { mail->program,
                                     arguments,
                                     mail->environment.items,
                                     .timeout_s = PATIENCE_S,
                                     .last_ms = &mail->mailer->last_ms,
                                     .may_linger = true };
    if (program_run(&program, &mail->err) < 0)
        error_prefix(&mail->err, "MailProg");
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
