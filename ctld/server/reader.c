/* reader.c - a caller asks for the next page when it has dealt with the last, so callers take turns and none piles up.
 */
#include "ctld/server/reader.h"

#include "ctld/server/privacy.h"
#include "ctld/server/workers.h"
#include "ctld/store/archive.h"

struct reader {
    struct workers *thread;
    char *folder;
    struct archive *archive; /* the thread's; NULL until it is first needed */
};

/* It lives in the call's memory. */
struct reading {
    struct reader *reader;
    struct call *call;
    int64_t now_ms;
    ProtobufCBinaryData page;
    struct error err;
};

struct reader *reader_create(struct server *server)
{
    struct reader *reader = xcalloc(1, sizeof *reader);
    reader->thread = workers_create(server->base, 1);
    reader->folder = xstrdup(server->config->state_folder);
    return reader;
}

void reader_destroy(struct reader *reader)
{
    if (!reader)
        return;
    workers_destroy(reader->thread);
    archive_close(reader->archive);
    free(reader->folder);
    free(reader);
}

/* On the reader's thread. */
static void read_page(void *self)
{
    struct reading *reading = self;
    struct reader *reader = reading->reader;
    AUTO_ARENA struct arena arena = { 0 };
    if (!reader->archive && !(reader->archive = archive_open(reader->folder, &reading->err)))
        return;
    const HistoryPage *page = archive_read_page(reader->archive, reading->call->request->list_history, reading->now_ms,
                                                &arena, &reading->err);
    if (page)
        reading->page = message_pack(page);
}

static void on_page(void *self)
{
    struct reading *reading = self;
    struct call *call = reading->call;
    AUTO_BYTES ProtobufCBinaryData page = reading->page;
    server_touch(call->server);
    SET(&call->reply, history, page);
    if (page.len)
        call_succeed(call);
    else
        call_fail(call, &reading->err);
}

void reader_list_history(struct call *call)
{
    struct reading *reading = arena_alloc(&call->memory, 1, sizeof *reading);
    *reading = (struct reading){ call->server->reader, call, call->server->cluster->now.wall_ms };
    privacy_narrow(call, &call->request->list_history->uids, &call->request->list_history->n_uids);
    call->is_with_worker = true;
    workers_run(reading->reader->thread, read_page, on_page, reading);
}
