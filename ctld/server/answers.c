/* answers.c - fetches what an explanation needs. A request goes the way of a submission, short of making a job. */
#include "ctld/server/answers.h"

#include "ctld/sched/backlog.h"
#include "ctld/sched/why.h"
#include "ctld/sched/zones.h"
#include "ctld/server/history.h"
#include "ctld/server/privacy.h"
#include "ctld/server/screen.h"
#include "ctld/server/submit.h"

#include <sys/param.h>

enum { ROWS_IN_A_PART = 200 };

static bool element_is_at_hand(struct call *call)
{
    const ExplainJob *asked = call->request->explain_job;
    const struct array *array = past_find_array(call->server->cluster, &call->past, asked->job);
    if (!array)
        return true;
    uint32_t index = asked->has_index ? asked->index : why_telling_element(array);
    return array_find_element(array, index) || history_has_element(call, array->id, index, answers_job);
}

/* Others' jobs are still named by their ids, but not with whose they are or what they hold. */
static void send_explanation(struct call *call)
{
    Explanation *message = call->reply.explanation;
    size_t kept = 0;
    for (size_t i = 0; i < message->n_holders; i++)
        if (message->holders[i]->uid == call->uid || !privacy_hides(call, SECRET_JOBS))
            message->holders[kept++] = message->holders[i];
    message->n_holders = kept;
    call_succeed(call);
}

void answers_job(struct call *call)
{
    const ExplainJob *asked = call->request->explain_job;
    struct error err;
    if (!history_is_at_hand(call, &asked->job, 1, answers_job) || !element_is_at_hand(call))
        return;
    server_touch_fully(call->server);
    if (past_check_kept(&call->past, asked->job, ERR_NO_JOB, &err) == 0 &&
        privacy_check_job(call, asked->job, &err) == 0)
        call->reply.explanation = why_job(call->server->cluster, asked, &call->past, &call->memory, &err);
    if (call->reply.explanation)
        send_explanation(call);
    else
        call_fail(call, &err);
}

static void answer_with_suggestions(struct call *call)
{
    const struct advice *advice = call->state;
    Explanation *message = call->reply.explanation;
    AUTO_TEXT struct text lines = { 0 };
    text_add(&lines, message->summary);
    screen_tell_changes(call, &lines);
    message->summary = lines.data;
    if (advice->list.count)
        message->suggestions = suggestions_describe(&advice->list, &message->n_suggestions, &call->memory);
    send_explanation(call);
}

void answers_request(struct call *call)
{
    const Submit *submit = call->request->explain_request;
    struct petition petition;
    if (!submit_is_prepared(call, answers_request, &petition))
        return;
    server_touch_fully(call->server);
    call->state = petition.advice =
        arena_memdup(&call->memory, &(struct advice){ &call->memory }, sizeof(struct advice));
    call->reply.explanation = why_request(call->server->cluster, submit, &petition, &call->memory);
    screen_suggestions(call, &petition.advice->list, answer_with_suggestions);
}

void answers_waiting(struct call *call)
{
    bool is_only_mine = call->request->list_waiting->only_mine;
    const uint32_t *uid = is_only_mine || privacy_hides(call, SECRET_JOBS) ? &call->uid : NULL;
    size_t left;
    server_touch_fully(call->server);
    WaitingRow **rows = backlog_list(call->server->cluster, uid, &left, &call->memory);
    for (;; rows += ROWS_IN_A_PART, left -= ROWS_IN_A_PART) {
        call->reply.waiting = rows;
        call->reply.n_waiting = MIN(left, ROWS_IN_A_PART);
        if (left <= ROWS_IN_A_PART)
            break;
        call_send_part(call);
    }
    if (!is_only_mine && !privacy_hides(call, SECRET_NODES))
        call->reply.zones = zones_list(call->server->cluster, NULL, &call->reply.n_zones, &call->memory);
    call_succeed(call);
}
