/* submit.c - fetches what the core will need, puts the request before it, and stores what it accepts. */
#include "ctld/server/submit.h"

#include "ctld/model/het.h"
#include "ctld/sched/admit.h"
#include "ctld/sched/control.h"
#include "ctld/server/directory.h"
#include "ctld/server/history.h"
#include "ctld/server/journal.h"
#include "ctld/server/privacy.h"
#include "ctld/server/screen.h"
#include "ctld/server/sessions.h"

/* It lives in the call's memory. */
struct refusal {
    struct error err;
    struct suggestions suggestions;
};

static void refuse_with_suggestions(struct call *call)
{
    struct refusal *refusal = call->state;
    AUTO_TEXT struct text lines = { 0 };
    text_add(&lines, refusal->err.text);
    screen_tell_changes(call, &lines);
    error_set(&refusal->err, refusal->err.code, "%s", lines.data);
    suggestions_add_to_error(&refusal->suggestions, false, &refusal->err);
    call_fail(call, &refusal->err);
}

static bool history_covers_submission(struct call *call, void (*handle)(struct call *call))
{
    const Submit *submit = call->request->submit;
    char *lists[WIRE_MAX_COMPONENTS];
    for (size_t i = 0; i <= submit->n_components; i++)
        lists[i] = admit_component(submit, i).dependency;
    return history_covers_dependencies(call, lists, submit->n_components + 1, handle);
}

bool submit_is_prepared(struct call *call, void (*handle)(struct call *call), struct petition *petition)
{
    struct error err;
    *petition = call_petition(call);
    if (!call->screening && admit_check_request(call->request->submit, petition->is_admin, &err) < 0) {
        call_fail(call, &err);
        return false;
    }
    if (!directory_knows_caller(call, handle) || !screen_submission(call, handle) ||
        !history_covers_submission(call, handle))
        return false;
    petition->is_admin |= call->screening != NULL; /* whatever the user may not ask for is now the site's doing */
    return true;
}

void submit_job(struct call *call)
{
    const Submit *submit = call->request->submit;
    struct petition petition;
    struct error err;
    if (!submit_is_prepared(call, submit_job, &petition))
        return;
    struct advice advice = { &call->memory };
    petition.advice = &advice;
    struct job *job = admit(call->server->cluster, submit, &petition, &err);
    if (advice.is_given) {
        struct refusal *refusal = call->state =
            arena_memdup(&call->memory, &(struct refusal){ err, advice.list }, sizeof *refusal);
        screen_suggestions(call, &refusal->suggestions, refuse_with_suggestions);
        return;
    }
    if (!job) {
        call_fail(call, &err);
        return;
    }
    SET(&call->reply, job, job->id);
    call->server->cluster->tally.submitted += job->member ? job->member->array->all.count : het_size(job);
    if (job->is_batch) {
        journal_add_payload(call->server->journal, &(struct payload){ job->id, submit->script, submit->environment });
        call_succeed(call);
        return;
    }
    sessions_attach(call->link, job);
    server_touch_fully(call->server); /* so that srun hears whether it has to wait */
    sessions_answer(call, job);
}

static bool history_covers_update(struct call *call, const JobUpdate *update, const struct rulings *rulings)
{
    AUTO_STRINGS struct strings lists = { 0 };
    if (update && update->dependency)
        strings_add(&lists, update->dependency);
    for (size_t i = 0; rulings && i < rulings->count; i++) {
        const char *list = rulings->items[i].update ? rulings->items[i].update->dependency : NULL;
        if (list && !strings_contain(lists.items, lists.count, list))
            strings_add(&lists, list);
    }
    return history_covers_dependencies(call, lists.items, lists.count, submit_control);
}

void submit_control(struct call *call)
{
    const ControlJobs *request = call->request->control_jobs;
    const struct rulings *rulings;
    /* Or else the refusals would tell which jobs another user has. */
    if (request->filter->n_uids)
        privacy_narrow(call, &request->filter->uids, &request->filter->n_uids);
    if (!screen_control(call, submit_control, &rulings) || !history_covers_update(call, request->update, rulings))
        return;
    struct petition petition = call_petition(call);
    struct error err;
    if (control_jobs(call->server->cluster, request, rulings, &petition, &call->reply, &call->memory, &err) < 0)
        call_fail(call, &err);
    else
        call_succeed(call);
}
