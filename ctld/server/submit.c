/* submit.c - fetches what the core will need, puts the request before it, and stores what it accepts. */
#include "ctld/server/submit.h"

#include "ctld/sched/admit.h"
#include "ctld/sched/control.h"
#include "ctld/server/history.h"
#include "ctld/server/journal.h"
#include "ctld/server/sessions.h"

void submit_job(struct call *call)
{
    const Submit *submit = call->request->submit;
    if (!history_covers_dependency(call, submit->dependency, submit_job))
        return;
    struct petition petition = call_petition(call);
    struct error err;
    struct job *job = admit(call->server->cluster, submit, &petition, &err);
    if (!job) {
        call_fail(call, &err);
        return;
    }
    SET(&call->reply, job, job->id);
    if (job->is_batch) {
        journal_add_payload(call->server->journal, &(struct payload){ job->id, submit->script, submit->environment });
        call_succeed(call);
        return;
    }
    sessions_attach(call->link, job);
    server_touch(call->server); /* so that srun hears whether it has to wait */
    sessions_answer(call, job);
}

void submit_control(struct call *call)
{
    const ControlJobs *request = call->request->control_jobs;
    if (request->update && !history_covers_dependency(call, request->update->dependency, submit_control))
        return;
    struct petition petition = call_petition(call);
    struct error err;
    if (control_jobs(call->server->cluster, request, &petition, &call->reply, &call->memory, &err) < 0)
        call_fail(call, &err);
    else
        call_succeed(call);
}
