/* disk.c - a connection of its own keeps the database alive from one controller to the next. */
#include "testsuite/sim/fake/disk.h"

#include "common/base/files.h"
#include "ctld/store/database.h"
#include "ctld/store/store.h"
#include "testsuite/sim/fake/chance.h"
#include "testsuite/sim/fake/loop.h"

#include <unistd.h>

struct disk disk;
static sqlite3 *keeper;
static sqlite3_stmt *get_job, *get_node;

/* Anything but 0 makes SQLite roll back. */
static int on_commit(void *unused)
{
    if (!running)
        return 0;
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
    if (!running && truncate(path, 1) < 0) /* the store refuses a file that is empty */
        violated("setup: cannot write %s", path);
    int rc = real_sqlite3_open_v2("/state", handle, flags, "memdb");
    sqlite3_commit_hook(*handle, on_commit, NULL);
    return rc;
}

static void copy_database(sqlite3 *to, sqlite3 *from)
{
    sqlite3_backup *backup = sqlite3_backup_init(to, "main", from, "main");
    if (!backup || sqlite3_backup_step(backup, -1) != SQLITE_DONE || sqlite3_backup_finish(backup) != SQLITE_OK)
        violated("setup: %s", sqlite3_errmsg(to));
}

/* The schema is made once, as that would be a tenth of each run. */
void disk_begin(const char *folder)
{
    static sqlite3 *blank;
    struct error err;
    disk = (struct disk){ 0 };
    if (real_sqlite3_open_v2("/state", &keeper, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, "memdb") != SQLITE_OK)
        violated("setup: %s", sqlite3_errmsg(keeper));
    if (blank) {
        copy_database(keeper, blank);
        return;
    }
    AUTO_FREE char *path = path_join(folder, DATABASE_FILE);
    unlink(path);
    struct store *store = store_open(folder, &err);
    if (!store || sqlite3_open(":memory:", &blank) != SQLITE_OK)
        violated("setup: %s", store ? sqlite3_errmsg(blank) : err.text);
    store_close(store);
    copy_database(blank, keeper);
}

void disk_end(void)
{
    sqlite3_finalize(TAKE(get_job));
    sqlite3_finalize(TAKE(get_node));
    sqlite3_close(TAKE(keeper));
}

static sqlite3_stmt *prepare(sqlite3_stmt **statement, const char *sql)
{
    if (!*statement && sqlite3_prepare_v2(keeper, sql, -1, statement, NULL) != SQLITE_OK)
        violated("setup: %s", sqlite3_errmsg(keeper));
    return *statement;
}

static void *read_record(sqlite3_stmt *statement, const ProtobufCMessageDescriptor *type, struct arena *arena)
{
    void *record =
        sqlite3_step(statement) == SQLITE_ROW ? message_unpack(type, column_bytes(statement, 0), arena) : NULL;
    sqlite3_reset(statement);
    return record;
}

JobRecord *disk_read_job_from(uint32_t id, struct arena *arena)
{
    sqlite3_bind_int64(prepare(&get_job, "SELECT record FROM jobs WHERE id >= ? ORDER BY id LIMIT 1"), 1, id);
    return read_record(get_job, &job_record__descriptor, arena);
}

NodeRecord *disk_read_node(const char *name, struct arena *arena)
{
    sqlite3_bind_text(prepare(&get_node, "SELECT record FROM nodes WHERE name = ?"), 1, name, -1, SQLITE_STATIC);
    return read_record(get_node, &node_record__descriptor, arena);
}

JobRecord *disk_read_job(uint32_t id, struct arena *arena)
{
    JobRecord *record = disk_read_job_from(id, arena);
    return record && record->id == id ? record : NULL;
}
