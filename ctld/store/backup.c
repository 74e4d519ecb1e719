/* backup.c - VACUUM INTO reads within one transaction, so the copy is the state after some commit. */
#include "ctld/store/backup.h"

#include "common/base/files.h"
#include "ctld/store/database.h"

#include <fcntl.h>
#include <unistd.h>

#define COPY_FILE "backup.tmp"

static int copy(const char *folder, const char *path, struct error *err)
{
    static const char *const statements[] = { "VACUUM INTO ?" };
    struct database database = { 0 };
    bool is_done = database_open(&database, folder, DATABASE_FILE, SQLITE_OPEN_READONLY, err) == 0 &&
                   database_prepare(&database, statements, COUNT_OF(statements), err) == 0 &&
                   database_run(&database, 0, VALUES({ .text = path }), err) == 0;
    database_close(&database);
    return is_done ? 0 : -1;
}

static int take_record(void *marked, sqlite3_stmt *row, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    ClusterRecord *record = message_unpack(&cluster_record__descriptor, column_bytes(row, 0), &arena);
    if (!record)
        return error_set(err, ERR_STORAGE, "the cluster's record is damaged");
    SET(record, is_backup, true);
    *(ProtobufCBinaryData *)marked = message_pack(record);
    return 0;
}

static int mark(const char *folder, struct error *err)
{
    enum { GET, PUT };
    static const char *const statements[] = {
        [GET] = "SELECT record FROM cluster", [PUT] = "UPDATE cluster SET record = ?"
    };
    struct database database = { 0 };
    AUTO_BYTES ProtobufCBinaryData record = { 0 };
    bool is_done = database_open(&database, folder, COPY_FILE, SQLITE_OPEN_READWRITE, err) == 0 &&
                   database_execute(&database, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF", err) == 0 &&
                   database_prepare(&database, statements, COUNT_OF(statements), err) == 0 &&
                   database_query(&database, GET, NULL, take_record, &record, err) == 0 &&
                   database_run(&database, PUT, VALUES({ .bytes = &record }), err) == 0;
    database_close(&database);
    return is_done ? 0 : -1;
}

int backup_make(const char *folder, struct error *err)
{
    AUTO_FREE char *path = path_join(folder, COPY_FILE);
    unlink(path);
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(err, ERR_STORAGE, "cannot create %s", path);
    bool is_made = copy(folder, path, err) == 0 && mark(folder, err) == 0;
    unlink(path);
    return is_made ? take_fd(&fd) : error_prefix(err, "cannot make a copy in %s", folder);
}
