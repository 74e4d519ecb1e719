/* sbatch.c - submits a batch script. */
#include "cli/allocate.h"
#include "cli/commands.h"
#include "cli/sbatch/compose.h"
#include "cli/submission.h"

#include <stdio.h>
#include <stdlib.h>

static int wait_for_end(struct client *client, uint32_t job)
{
    Watch watch = WATCH__INIT;
    struct error err;
    watch.job = job;
    fflush(stdout);
    const Reply *reply = client_call_with(client, PATIENCE_ENDLESS, REQUEST__BODY_WATCH, &watch, &err);
    if (!reply || !reply->ending)
        return client_report("sbatch", &err, NULL);
    return reply->ending->code ? (int)reply->ending->code : !reply->ending->succeeded;
}

int sbatch_main(int argc, char **argv)
{
    AUTO_COMPOSITION struct composition job = { 0 };
    struct error err;
    if (compose("sbatch", argc, argv, true, &job, &err) < 0)
        return submission_report("sbatch", &err);
    if (job.is_test)
        return allocate_rehearse(job.client, job.submit, "sbatch", &job.log);
    const Reply *reply = client_call(job.client, REQUEST__BODY_SUBMIT, job.submit, &err);
    if (!reply) {
        submission_annotate_refusal(job.submit, &job.log, &err);
        /* Slurm's sbatch finds a fault in --gres by itself, and so words it differently. */
        client_report("sbatch", &err,
                      err.code == ERR_GRES ? "sbatch: error" : "sbatch: error: Batch job submission failed");
        return submission_failure_status(&err);
    }
    const char *cluster = job.names_cluster ? client_config(job.client)->cluster_name : "";
    if (job.is_parsable)
        printf("%u%s%s\n", reply->job, *cluster ? ";" : "", cluster);
    else if (!job.is_quiet)
        printf("Submitted batch job %u%s%s\n", reply->job, *cluster ? " on cluster " : "", cluster);
    return job.waits ? wait_for_end(job.client, reply->job) : EXIT_SUCCESS;
}
