/* disk.c - a connection of its own keeps the database alive from one controller to the next. */
#include "testsuite/sim/fake/disk.h"

#include "testsuite/sim/fake/chance.h"
#include "testsuite/sim/fake/loop.h"

#include <sqlite3.h>

struct disk disk;
static sqlite3 *keeper;
static sqlite3_stmt *get_job, *get_last;

/* Anything but 0 makes SQLite roll back. */
static int on_commit(void *unused)
{
    if (running->is_dead || disk.refuses_until_ms > now_ms)
        return 1;
    tally("commits");
    if (!disk.fatal_commit || --disk.fatal_commit)
        return 0;
    trace("dies just %s a commit", disk.is_fatal_one_kept ? "after" : "before");
    tally(disk.is_fatal_one_kept ? "controller killed just after a commit" : "controller killed just before a commit");
    running->is_dead = true;
    return !disk.is_fatal_one_kept;
}

WRAPPED(sqlite3_open_v2);
int fake_sqlite3_open_v2(const char *path, sqlite3 **handle, int flags, const char *vfs)
{
    int rc = real_sqlite3_open_v2("/state", handle, flags, "memdb");
    sqlite3_commit_hook(*handle, on_commit, NULL);
    return rc;
}

void disk_begin(void)
{
    disk = (struct disk){ 0 };
    if (real_sqlite3_open_v2("/state", &keeper, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, "memdb") != SQLITE_OK)
        violated("setup: %s", sqlite3_errmsg(keeper));
}

void disk_end(void)
{
    sqlite3_finalize(TAKE(get_job));
    sqlite3_finalize(TAKE(get_last));
    sqlite3_close(TAKE(keeper));
}

static bool find_row(sqlite3_stmt **statement, const char *sql, uint32_t id)
{
    if (!*statement && sqlite3_prepare_v2(keeper, sql, -1, statement, NULL) != SQLITE_OK)
        violated("setup: %s", sqlite3_errmsg(keeper));
    sqlite3_bind_int64(*statement, 1, id);
    return sqlite3_step(*statement) == SQLITE_ROW;
}

JobRecord *disk_read_job(uint32_t id, struct arena *arena)
{
    JobRecord *record = NULL;
    if (find_row(&get_job, "SELECT record FROM jobs WHERE id = ?", id)) {
        uint8_t *data = (uint8_t *)sqlite3_column_blob(get_job, 0);
        ProtobufCBinaryData bytes = { (size_t)sqlite3_column_bytes(get_job, 0), data };
        record = message_unpack(&job_record__descriptor, bytes, arena);
    }
    sqlite3_reset(get_job);
    return record;
}

uint32_t disk_last_job(void)
{
    bool is_found = find_row(&get_last, "SELECT max(id) FROM jobs WHERE id > ?", 0);
    uint32_t id = is_found ? (uint32_t)sqlite3_column_int64(get_last, 0) : 0;
    sqlite3_reset(get_last);
    return id;
}
