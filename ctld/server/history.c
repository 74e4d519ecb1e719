/* history.c - reads on the disk's thread, behind any commit that is under way. */
#include "ctld/server/history.h"

#include "ctld/model/dependency.h"
#include "ctld/server/journal.h"
#include "ctld/server/workers.h"

/* It lives in the call's memory. */
struct fetch {
    struct call *call;
    struct store *store;
    void (*handle)(struct call *call);
    struct error err;
};

/* On the disk's thread. */
static void read_history(void *self)
{
    struct fetch *fetch = self;
    store_read_past(fetch->store, &fetch->call->past, &fetch->err);
}

static void on_history(void *self)
{
    struct fetch *fetch = self;
    struct call *call = fetch->call;
    const char *failure = journal_failure(call->server->journal); /* the history may then lack the end of a job */
    server_touch(call->server);
    call->is_with_worker = false;
    if (!call->link)
        call_end(call);
    else if (fetch->err.code)
        call_fail(call, &fetch->err);
    else if (failure)
        call_refuse(call, ERR_STORAGE, "nothing was changed: %s", failure);
    else if (!call_repeat_answer(call))
        fetch->handle(call);
}

bool history_is_at_hand(struct call *call, const uint32_t *ids, size_t count, void (*handle)(struct call *call))
{
    struct past needed = { 0 };
    past_prepare(&needed, call->server->cluster, ids, count);
    /* More jobs may have left memory while the disk was being read. */
    if (needed.count == call->past.count) {
        past_clear(&needed);
        return true;
    }
    past_clear(&call->past);
    call->past = needed;
    call->is_with_worker = true;
    struct fetch *fetch = arena_alloc(&call->memory, 1, sizeof *fetch);
    *fetch = (struct fetch){ call, call->server->store, handle };
    workers_run(call->server->disk, read_history, on_history, fetch);
    return false;
}

bool history_covers_dependency(struct call *call, const char *dependency, void (*handle)(struct call *call))
{
    AUTO_DEPENDENCIES struct dependencies list = { 0 };
    if (!dependency || dependencies_parse(dependency, &list, &(struct error){ 0 }) < 0)
        return true;
    AUTO_FREE uint32_t *ids = xcalloc(list.count, sizeof *ids);
    for (uint32_t i = 0; i < list.count; i++)
        ids[i] = list.items[i].job;
    return history_is_at_hand(call, ids, list.count, handle);
}
