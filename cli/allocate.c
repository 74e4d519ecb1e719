/* allocate.c - says in Slurm's words that a job waits, and in Muster's why. */
#include "cli/allocate.h"

#include "cli/given.h"
#include "cli/submission.h"
#include "common/base/units.h"
#include "common/wire/phrase.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int set_impatience(void *field, const char *value, struct error *err)
{
    struct impatience *impatience = field;
    *impatience = (struct impatience){ .is_set = true };
    return value && *value && parse_u32(value, 0, INT32_MAX, &impatience->seconds, err) < 0
               ? option_invalid("immediate", err)
               : 0;
}

const struct cli_option impatience_rows[] = {
    { GROUP_TIME },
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

static const Reply *fail(struct asker *asker, const struct error *err)
{
    client_report(asker->program, err, asker->failed);
    asker->status = submission_failure_status(err);
    return NULL;
}

static const Reply *tell_of_end(struct asker *asker, const JobRow *job)
{
    struct error err;
    error_set(&err, ERR_HARDWARE, "job %u: %s", job->id, job->why ? job->why : job->reason);
    if ((job->has_outcome ? job->outcome : job->state) == JOB_STATE__FAILED)
        return fail(asker, &err);
    report_lines(asker->program, "error", err.text);
    fprintf(stderr, "%s: Job allocation %u has been revoked\n", asker->program, job->id);
    asker->status = submission_failure_status(&err);
    return NULL;
}

const Reply *allocate(struct client *client, Submit *submit, struct asker *asker)
{
    struct error err;
    const Reply *reply = client_call(client, REQUEST__BODY_SUBMIT, submit, &err);
    if (!reply) {
        submission_annotate_refusal(submit, asker->log, &err);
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

int allocate_rehearse(struct client *client, Submit *submit, const char *program, const struct option_log *log)
{
    struct error err;
    const Reply *reply = client_call(client, REQUEST__BODY_EXPLAIN_REQUEST, submit, &err);
    const Explanation *answer = reply ? reply->explanation : NULL;
    AUTO_TEXT struct text lines = { 0 };
    if (answer && answer->has_start_ms) {
        fprintf(stderr, "%s: Job %u to start at %s using %" PRIu64 " processors on nodes %s in partition %s\n", program,
                answer->next_job, format_date(answer->start_ms).text, answer->start_cpus, answer->start_nodes,
                answer->start_partition);
        return EXIT_SUCCESS;
    }
    if (answer && answer->accepted) {
        text_printf(&lines, "%s\nJob %u would be accepted; its start cannot be foreseen", answer->summary,
                    answer->next_job);
        report_lines(program, NULL, lines.data);
        return EXIT_SUCCESS;
    }
    if (answer) {
        text_add(&lines, answer->summary);
        phrase_suggestions(answer->suggestions, answer->n_suggestions, false, &lines);
        error_set(&err, (enum error_code)answer->refusal, "%s", lines.data);
    }
    given_note_origins(log, &err);
    client_report(program, &err, "allocation failure");
    return submission_failure_status(&err);
}
