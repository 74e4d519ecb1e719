/* jobs.c - the subcommands of scontrol that look at jobs on their way in and out. */
#include "cli/scontrol/scontrol.h"
#include "common/base/clock.h"
#include "common/base/options.h"
#include "common/base/units.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

enum { FIRST_PAUSE_MS = 20, LONGEST_PAUSE_MS = 2000 };

static const Reply *list(struct invocation *invocation, const struct job_choice *choice, struct error *err)
{
    ListJobs request = LIST_JOBS__INIT;
    request.filter = choice_filter(choice, true, &invocation->arena, err);
    return request.filter ? client_call(invocation->client, REQUEST__BODY_LIST_JOBS, &request, err) : NULL;
}

int scontrol_completing(struct invocation *invocation)
{
    struct error err;
    const Reply *reply = list(invocation, &(struct job_choice){ .states = "CG" }, &err);
    if (!reply)
        return client_report("scontrol", &err, "slurm_load_jobs error");
    for (size_t i = 0; i < reply->n_jobs; i++) {
        const JobRow *job = reply->jobs[i];
        printf("JobId=%u EndTime=%s CompletingTime=%s Nodes(COMPLETING)=%s\n", job->id, format_date(job->end_ms).text,
               format_duration(MAX(clock_wall_ms() - job->end_ms, 0) / 1000).text,
               job->node_list ? job->node_list : "");
    }
    return EXIT_SUCCESS;
}

/* A job's nodes are up before it starts, so a script that asks about itself is answered at once. */
int scontrol_wait_job(struct invocation *invocation)
{
    struct error err;
    if (invocation->count != 1) {
        error_set(&err, ERR_USAGE, "expected the id of one job");
        return client_report("scontrol", &err, NULL);
    }
    for (int pause_ms = FIRST_PAUSE_MS;; pause_ms = MIN(2 * pause_ms, LONGEST_PAUSE_MS)) {
        const Reply *reply = list(invocation, &(struct job_choice){ .ids = invocation->words[0] }, &err);
        const JobRow *job = reply && reply->n_jobs ? reply->jobs[0] : NULL;
        if (!reply)
            return client_report("scontrol", &err, "slurm_load_jobs error");
        if (job && job->state == JOB_STATE__RUNNING && !same_string(job->reason, "Prolog")) {
            report("scontrol", NULL, "Nodes are ready for job %u", job->id);
            return EXIT_SUCCESS;
        }
        if (!job || (job->state != JOB_STATE__PENDING && job->state != JOB_STATE__RUNNING)) {
            report("scontrol", "error", "Job %.80s no longer running", invocation->words[0]);
            return EXIT_FAILURE;
        }
        client_forget_replies(invocation->client);
        poll(NULL, 0, pause_ms);
    }
}
