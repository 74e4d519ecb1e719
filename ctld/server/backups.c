/* backups.c - the command writes the file, so it may be on any host and needs no rights of SlurmUser's. */
#include "ctld/server/backups.h"

#include "common/base/files.h"
#include "ctld/server/workers.h"
#include "ctld/store/backup.h"

#include <unistd.h>

enum { PIECE_BYTES = 1 << 20 };

struct backups {
    struct workers *thread;
    char *folder;
};

/* It lives in the call's memory. */
struct transfer {
    const char *folder;
    int fd; /* -1 until the copy is made */
    uint64_t offset;
    ssize_t length;
    struct error err;
    uint8_t piece[PIECE_BYTES];
};

struct backups *backups_create(struct server *server)
{
    struct backups *backups = xcalloc(1, sizeof *backups);
    *backups = (struct backups){ workers_create(server->base, 1), xstrdup(server->config->state_folder) };
    return backups;
}

void backups_destroy(struct backups *backups)
{
    if (!backups)
        return;
    workers_destroy(backups->thread);
    free(backups->folder);
    free(backups);
}

/* On the thread. */
static void read_piece(void *self)
{
    struct transfer *transfer = ((struct call *)self)->state;
    if (transfer->fd < 0 && (transfer->fd = backup_make(transfer->folder, &transfer->err)) < 0)
        return;
    if ((transfer->length = pread(transfer->fd, transfer->piece, PIECE_BYTES, (off_t)transfer->offset)) < 0)
        error_errno(&transfer->err, ERR_STORAGE, "cannot read the copy");
}

static void ask_for_piece(struct call *call);

static void on_piece(void *self)
{
    struct call *call = self;
    struct transfer *transfer = call->state;
    server_touch(call->server);
    call->is_with_worker = false;
    if (transfer->err.code) {
        call_fail(call, &transfer->err);
        return;
    }
    SET(&call->reply, data, ((ProtobufCBinaryData){ (size_t)transfer->length, transfer->piece }));
    SET(&call->reply, data_offset, transfer->offset);
    transfer->offset += (uint64_t)transfer->length;
    call->on_drained = ask_for_piece;
    (transfer->length && call->link ? call_send_part : call_succeed)(call);
}

static void ask_for_piece(struct call *call)
{
    call->on_drained = NULL;
    call->is_with_worker = true;
    workers_run(call->server->backups->thread, read_piece, on_piece, call);
}

static void close_copy(struct call *call)
{
    close_variable(&((struct transfer *)call->state)->fd);
}

void backups_send(struct call *call)
{
    struct transfer *transfer = call->state = arena_alloc(&call->memory, 1, sizeof *transfer);
    transfer->folder = call->server->backups->folder;
    transfer->fd = -1;
    call->on_end = close_copy;
    log_info("uid %u at %s takes a backup", call->uid, link_origin(call->link));
    ask_for_piece(call);
}
