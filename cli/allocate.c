/* allocate.c - says in Slurm's words that a job waits, and in Muster's why. */
#include "cli/allocate.h"

#include "cli/request.h"
#include "common/base/units.h"

#include <stdio.h>
#include <string.h>

static int set_impatience(void *field, const char *value, struct error *err)
{
    struct impatience *impatience = field;
    *impatience = (struct impatience){ .is_set = true };
    return value && parse_u32(value, 0, INT32_MAX, &impatience->seconds, err) < 0 ? option_invalid("immediate", err)
                                                                                  : 0;
}

const struct cli_option impatience_rows[] = {
    { "immediate", 'I', "[=SECONDS]", set_impatience, 0, "IMMEDIATE", "give up unless it starts at once, or that soon",
      4 },
    { 0 },
};

static bool was_warned(const Reply *reply, const char *lines)
{
    AUTO_FREE char *first = xstrndup(lines, strcspn(lines, "\n"));
    return strings_contain(reply->warnings, reply->n_warnings, first);
}

static void tell_of_wait(const Submit *submit, const struct asker *asker, const Reply *reply)
{
    const char *why = reply->jobs[0]->why;
    if (submit->is_salloc)
        fprintf(stderr, "%s: Pending job allocation %u\n", asker->program, reply->jobs[0]->id);
    fprintf(stderr, "%s: job %u queued and waiting for resources\n", asker->program, reply->jobs[0]->id);
    if (why && !was_warned(reply, why))
        report_lines(asker->program, NULL, why);
}

static const Reply *fail(const struct asker *asker, const struct error *err)
{
    client_report(asker->program, err, asker->failed);
    return NULL;
}

static const Reply *tell_of_end(const struct asker *asker, const JobRow *job)
{
    struct error err;
    error_set(&err, ERR_HARDWARE, "job %u: %s", job->id, job->why ? job->why : job->reason);
    if ((job->has_outcome ? job->outcome : job->state) == JOB_STATE__FAILED)
        return fail(asker, &err);
    report_lines(asker->program, "error", err.text);
    fprintf(stderr, "%s: Job allocation %u has been revoked\n", asker->program, job->id);
    return NULL;
}

const Reply *allocate(struct client *client, Submit *submit, const struct asker *asker)
{
    struct error err;
    const Reply *reply = client_call(client, REQUEST__BODY_SUBMIT, submit, &err);
    if (!reply) {
        request_annotate_refusal(submit, &err);
        return fail(asker, &err);
    }
    Await await = AWAIT__INIT;
    await.job = reply->job;
    await.leaving = JOB_STATE__PENDING;
    SET_UNLESS_0(&await, with_variables, submit->is_salloc);
    bool has_waited = false;
    do { /* again for each attempt whose prolog has failed */
        const JobRow *waiting = reply->n_jobs && reply->jobs[0]->state == JOB_STATE__PENDING ? reply->jobs[0] : NULL;
        if (waiting && asker->impatience.is_set && !asker->impatience.seconds) {
            error_set(&err, ERR_NODES_BUSY, "the job cannot start at once: %s",
                      waiting->why ? waiting->why : waiting->reason);
            return fail(asker, &err);
        }
        if (waiting && !asker->is_quiet)
            tell_of_wait(submit, asker, reply);
        has_waited |= waiting != NULL;
        SET(&await, attempt, reply->n_jobs ? reply->jobs[0]->attempt : 0);
        reply = client_wait(client, waiting ? asker->impatience.seconds : 0, REQUEST__BODY_AWAIT, &await, &err);
    } while (reply && reply->n_jobs && reply->jobs[0]->attempt != await.attempt);
    if (!reply && err.code == ERR_TIME)
        error_set(&err, ERR_NODES_BUSY, "job %u has not started within --immediate=%u", await.job,
                  asker->impatience.seconds);
    if (!reply || !reply->n_jobs)
        return fail(asker, &err);
    if (reply->jobs[0]->state != JOB_STATE__RUNNING && reply->jobs[0]->state != JOB_STATE__SUSPENDED)
        return tell_of_end(asker, reply->jobs[0]);
    if (has_waited && !asker->is_quiet)
        fprintf(stderr, "%s: job %u has been allocated resources\n", asker->program, await.job);
    return reply;
}
