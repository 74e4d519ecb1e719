/* submit.c - fetches what admission needs from the history, and stores what it accepts. */
#include "ctld/server/submit.h"

#include "ctld/sched/admit.h"
#include "ctld/server/journal.h"
#include "ctld/server/sessions.h"
#include "ctld/server/workers.h"

/* It lives in the call's memory. */
struct history {
    struct store *store;
    uint32_t *ids;
    struct fate *fates;
    size_t id_count, fate_count;
    struct error err;
};

static void accept_or_refuse(struct call *call, const struct history *history)
{
    const Submit *submit = call->request->submit;
    struct identity who = call->link->identity;
    struct submission submission = { submit, who.uid, who.gid, history->fates, history->fate_count };
    struct error err;
    struct job *job = admit(call->server->cluster, &submission, &call->warnings, &err);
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

/* On the disk's thread. */
static void read_history(void *self)
{
    struct call *call = self;
    struct history *history = call->state;
    for (size_t i = 0; i < history->id_count; i++) {
        AUTO_ARENA struct arena scratch = { 0 };
        JobRecord *record;
        if (store_read_job(history->store, history->ids[i], &scratch, &record, &history->err) < 0)
            return;
        if (record)
            history->fates[history->fate_count++] = (struct fate){ record->id, record->state, record->end_reason,
                                                                   arena_strdup(&call->memory, record->why) };
    }
}

static void on_history(void *self)
{
    struct call *call = self;
    struct history *history = call->state;
    call->is_with_worker = false;
    server_touch(call->server);
    if (!call->link)
        call_end(call);
    else if (history->err.code)
        call_fail(call, &history->err);
    else if (journal_failure(call->server->journal)) /* the history may lack the end of a job */
        call_refuse(call, ERR_STORAGE, "nothing was changed: %s", journal_failure(call->server->journal));
    else if (!call_repeat_answer(call))
        submit_job(call);
}

void submit_job(struct call *call)
{
    size_t count;
    AUTO_FREE uint32_t *ids = admit_needs_history(call->server->cluster, call->request->submit, &count);
    struct history *history = call->state;
    /* More jobs may have left memory while the disk was being read. */
    if (count == (history ? history->id_count : 0)) {
        accept_or_refuse(call, history ? history : &(struct history){ 0 });
        return;
    }
    history = call->state = arena_alloc(&call->memory, 1, sizeof *history);
    history->store = call->server->store;
    history->ids = arena_memdup(&call->memory, ids, count * sizeof *ids);
    history->id_count = count;
    history->fates = arena_alloc(&call->memory, count, sizeof *history->fates);
    call->is_with_worker = true;
    workers_run(call->server->disk, read_history, on_history, call);
}
