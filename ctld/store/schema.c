/* schema.c - nothing is written to a file before it has been looked over. */
#include "ctld/store/schema.h"

#include "common/base/files.h"
#include "ctld/store/keys.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NEW_FILE DATABASE_FILE ".new"

enum { APPLICATION_ID = 0x4d737472 };
enum { MOST_BYTES_CHECKED = 256 << 20 }; /* beyond that a restart would wait for the history to be read */

/* migrations[n] takes the schema from version n to n + 1. Released ones never change. */
static const char *const migrations[] = {
    "CREATE TABLE cluster (id INTEGER PRIMARY KEY CHECK (id = 1), record BLOB NOT NULL);"
    "CREATE TABLE nodes (name TEXT PRIMARY KEY, record BLOB NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE jobs (id INTEGER PRIMARY KEY, in_memory INTEGER NOT NULL, record BLOB NOT NULL);"
    "CREATE INDEX jobs_in_memory ON jobs (id) WHERE in_memory;"
    "CREATE TABLE blobs (id INTEGER PRIMARY KEY, hash BLOB NOT NULL UNIQUE, data BLOB NOT NULL);"
    "CREATE TABLE payloads (job INTEGER, part INTEGER, blob INTEGER NOT NULL, PRIMARY KEY (job, part)) WITHOUT ROWID;"
    "CREATE INDEX payloads_by_blob ON payloads (blob);"
    "CREATE TRIGGER drop_unused_blob AFTER DELETE ON payloads BEGIN"
    "  DELETE FROM blobs WHERE id = old.blob AND NOT EXISTS (SELECT 1 FROM payloads WHERE blob = old.blob);"
    "END;"
    "CREATE TABLE receipts (expires_ms INTEGER, uid INTEGER, token BLOB, reply BLOB NOT NULL,"
    "  PRIMARY KEY (expires_ms, uid, token)) WITHOUT ROWID;",

    "CREATE TABLE arrays (id INTEGER PRIMARY KEY, in_memory INTEGER NOT NULL, record BLOB NOT NULL);"
    "CREATE INDEX arrays_in_memory ON arrays (id) WHERE in_memory;",

    "CREATE TABLE partitions (name TEXT PRIMARY KEY, record BLOB NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE memberships (name TEXT PRIMARY KEY, record BLOB NOT NULL) WITHOUT ROWID;",

    "CREATE TABLE elements (array INTEGER, element INTEGER, job INTEGER, PRIMARY KEY (array, element, job))"
    "  WITHOUT ROWID;",

    "ALTER TABLE jobs ADD family INTEGER; ALTER TABLE jobs ADD element INTEGER;"
    "ALTER TABLE jobs ADD last_element INTEGER; ALTER TABLE jobs ADD uid INTEGER; ALTER TABLE jobs ADD end_ms INTEGER;"
    "UPDATE jobs SET family = job_key(id, record, 0), element = job_key(id, record, 1),"
    "  last_element = job_key(id, record, 2), uid = job_key(id, record, 3), end_ms = job_key(id, record, 4);"
    "CREATE INDEX jobs_in_order ON jobs (family, element, last_element, uid, end_ms);"
    "CREATE INDEX jobs_by_end ON jobs (end_ms, family, in_memory) WHERE NOT in_memory;"
    "CREATE TABLE attempts (job INTEGER, attempt INTEGER, record BLOB NOT NULL, PRIMARY KEY (job, attempt))"
    "  WITHOUT ROWID;"
    "CREATE TABLE steps (job INTEGER, attempt INTEGER, step INTEGER, record BLOB NOT NULL,"
    "  PRIMARY KEY (job, attempt, step)) WITHOUT ROWID;"
    "CREATE TABLE purged (id INTEGER PRIMARY KEY CHECK (id = 1), first_job INTEGER NOT NULL, last_job INTEGER NOT "
    "NULL);"
    "CREATE TABLE rules (name TEXT PRIMARY KEY, record BLOB NOT NULL) WITHOUT ROWID;",

    "", /* only records have grown, but by what an earlier release must not pass over, such as heterogeneous jobs */
};

static int migrate(struct database *database, int version, struct error *err)
{
    const int newest = COUNT_OF(migrations);
    AUTO_TEXT struct text sql = { 0 };
    if (version == newest)
        return 0;
    for (text_add(&sql, "BEGIN;"); version < newest; version++)
        text_add(&sql, migrations[version]);
    text_printf(&sql, "PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT", APPLICATION_ID, newest);
    keys_define_function(database);
    return database_execute(database, sql.data, err);
}

static void remove_file(const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    unlink(path);
}

/* Under another name first, so that an empty file is never of our making. It holds users' scripts and environments, and
 * SQLite gives its side files the same mode. */
static int create(const char *folder, const char *path, struct error *err)
{
    static const char *const leftovers[] = { NEW_FILE, NEW_FILE "-journal", DATABASE_FILE "-wal",
                                             DATABASE_FILE "-shm" };
    AUTO_FREE char *draft = path_join(folder, NEW_FILE);
    struct database database = { 0 };
    for (size_t i = 0; i < COUNT_OF(leftovers); i++)
        remove_file(folder, leftovers[i]);
    int fd = open(draft, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0 || close(fd) < 0)
        return error_errno(err, ERR_STORAGE, "cannot create %s", draft);
    int rc =
        database_open(&database, folder, NEW_FILE, SQLITE_OPEN_READWRITE, err) < 0 ? -1 : migrate(&database, 0, err);
    database_close(&database);
    return rc < 0 || rename(draft, path) == 0 ? rc : error_errno(err, ERR_STORAGE, "cannot create %s", path);
}

static int check_pages(struct database *database, struct error *err)
{
    AUTO_FREE char *finding = database_read_text(database, "PRAGMA quick_check(1)", err);
    if (!finding)
        return -1;
    const char *line = strrchr(finding, '\n');
    return strcmp(finding, "ok") == 0
               ? 0
               : error_set(err, ERR_STORAGE, "%s is damaged: %s", database->path, line ? line + 1 : finding);
}

/* Returns its format. */
static int look_over(struct database *database, off_t bytes, struct error *err)
{
    const int newest = COUNT_OF(migrations);
    int application, version;
    if (database_read_number(database, "PRAGMA application_id", &application, err) < 0 ||
        database_read_number(database, "PRAGMA user_version", &version, err) < 0)
        return -1;
    if (version < 1 || application != APPLICATION_ID)
        return error_set(err, ERR_STORAGE, "%s is not a Muster database", database->path);
    if (version > newest)
        return error_set(err, ERR_STORAGE, "%s has format %d, from a newer Muster; this one reads up to %d",
                         database->path, version, newest);
    return (version < newest || bytes <= MOST_BYTES_CHECKED) && check_pages(database, err) < 0 ? -1 : version;
}

int schema_open(struct database *database, const char *folder, struct error *err)
{
    AUTO_FREE char *path = path_join(folder, DATABASE_FILE), *log = path_join(folder, DATABASE_FILE "-wal");
    struct stat file;
    if (access(path, F_OK) < 0 && errno == ENOENT && create(folder, path, err) < 0)
        return -1;
    if (stat(path, &file) < 0)
        return error_errno(err, ERR_STORAGE, "cannot open %s", path);
    if (!file.st_size)
        return error_set(err, ERR_STORAGE, "%s is empty; restore a backup, or remove it to start afresh", path);
    bool has_log = access(log, F_OK) == 0;
    if (database_open(database, folder, DATABASE_FILE, SQLITE_OPEN_READWRITE, err) < 0)
        return -1;
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log, NULL);
    int version = look_over(database, file.st_size, err);
    /* A migration puts all of the history into the log, which would otherwise keep that size. */
    if (version < 0 || database_execute(database, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL", err) < 0 ||
        database_execute(database, "PRAGMA journal_size_limit = 67108864", err) < 0)
        return -1;
    return migrate(database, version, err);
}

void schema_accept(struct database *database)
{
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
}
