/* sbatch.c - submits a batch script. */
#include "cli/commands.h"
#include "cli/request.h"
#include "cli/sbatch/compose.h"
#include "common/base/units.h"
#include "common/wire/phrase.h"

#include <inttypes.h>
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

static int test_only(const struct composition *job)
{
    struct error err;
    const Reply *reply = client_call(job->client, REQUEST__BODY_EXPLAIN_REQUEST, job->submit, &err);
    const Explanation *answer = reply ? reply->explanation : NULL;
    AUTO_TEXT struct text lines = { 0 };
    if (answer && answer->has_start_ms) {
        fprintf(stderr, "sbatch: Job %u to start at %s using %" PRIu64 " processors on nodes %s in partition %s\n",
                answer->next_job, format_date(answer->start_ms).text, answer->start_cpus, answer->start_nodes,
                answer->start_partition);
        return EXIT_SUCCESS;
    }
    if (answer && answer->accepted) {
        text_printf(&lines, "%s\nJob %u would be accepted; its start cannot be foreseen", answer->summary,
                    answer->next_job);
        report_lines("sbatch", NULL, lines.data);
        return EXIT_SUCCESS;
    }
    if (answer) {
        text_add(&lines, answer->summary);
        phrase_suggestions(answer->suggestions, answer->n_suggestions, false, &lines);
        error_set(&err, (enum error_code)answer->refusal, "%s", lines.data);
    }
    return client_report("sbatch", &err, "allocation failure");
}

int sbatch_main(int argc, char **argv)
{
    AUTO_COMPOSITION struct composition job = { 0 };
    struct error err;
    if (compose("sbatch", argc, argv, true, &job, &err) < 0)
        return request_report("sbatch", &err);
    if (job.is_test)
        return test_only(&job);
    const Reply *reply = client_call(job.client, REQUEST__BODY_SUBMIT, job.submit, &err);
    if (!reply)
        request_annotate_refusal(job.submit, &err);
    if (!reply) /* Slurm's sbatch finds a fault in --gres by itself, and so words it differently */
        return client_report("sbatch", &err,
                             err.code == ERR_GRES ? "sbatch: error" : "sbatch: error: Batch job submission failed");
    if (job.is_parsable)
        printf("%u\n", reply->job);
    else if (!job.is_quiet)
        printf("Submitted batch job %u\n", reply->job);
    return job.waits ? wait_for_end(job.client, reply->job) : EXIT_SUCCESS;
}
