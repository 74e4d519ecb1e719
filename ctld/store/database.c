/* database.c - binds, steps, and words SQLite's errors. */
#include "ctld/store/database.h"

#include "common/base/files.h"

#include <stdlib.h>
#include <string.h>

enum { BUSY_TIMEOUT_MS = 2000 };

static int failed(struct database *database, struct error *err)
{
    int code = sqlite3_errcode(database->handle), system = sqlite3_system_errno(database->handle);
    bool has_cause = system && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN);
    return error_set(err, ERR_STORAGE, "%s: %s%s%s", database->path, sqlite3_errmsg(database->handle),
                     has_cause ? ": " : "", has_cause ? strerror(system) : "");
}

int database_open(struct database *database, const char *folder, const char *name, int flags, struct error *err)
{
    database->path = path_join(folder, name);
    if (sqlite3_open_v2(database->path, &database->handle, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        return failed(database, err);
    sqlite3_busy_timeout(database->handle, BUSY_TIMEOUT_MS);
    return 0;
}

int database_prepare(struct database *database, const char *const *statements, size_t count, struct error *err)
{
    database->prepared = xcalloc(database->statement_count = count, sizeof(sqlite3_stmt *));
    for (size_t i = 0; i < count; i++)
        if (sqlite3_prepare_v3(database->handle, statements[i], -1, SQLITE_PREPARE_PERSISTENT, &database->prepared[i],
                               NULL) != SQLITE_OK)
            return failed(database, err);
    return 0;
}

void database_close(struct database *database)
{
    for (size_t i = 0; i < database->statement_count; i++)
        sqlite3_finalize(database->prepared[i]);
    sqlite3_close(database->handle);
    free(database->prepared);
    free(database->path);
    *database = (struct database){ 0 };
}

static void bind_value(sqlite3_stmt *statement, int index, struct value value)
{
    if (value.text)
        sqlite3_bind_text(statement, index, value.text, -1, SQLITE_STATIC);
    else if (value.bytes) /* SQLite takes a NULL pointer for NULL, not for no bytes */
        sqlite3_bind_blob64(statement, index, value.bytes->len ? (const void *)value.bytes->data : "", value.bytes->len,
                            SQLITE_STATIC);
    else
        sqlite3_bind_int64(statement, index, value.number);
}

int database_query(struct database *database, size_t which, const struct value *values, row_fn *take, void *context,
                   struct error *err)
{
    sqlite3_stmt *statement = database->prepared[which];
    for (int i = 0; values && i < sqlite3_bind_parameter_count(statement); i++)
        bind_value(statement, i + 1, values[i]);
    int rc = 0;
    for (int step; rc == 0 && (step = sqlite3_step(statement)) != SQLITE_DONE;) {
        if (step != SQLITE_ROW || !take)
            rc = failed(database, err);
        else if ((rc = take(context, statement, err)) < 0 && !starts_with(err->text, database->path))
            error_prefix(err, "%s", database->path);
    }
    sqlite3_reset(statement);
    return rc;
}

int database_run(struct database *database, size_t which, const struct value *values, struct error *err)
{
    return database_query(database, which, values, NULL, NULL, err);
}

int database_execute(struct database *database, const char *sql, struct error *err)
{
    return sqlite3_exec(database->handle, sql, NULL, NULL, NULL) == SQLITE_OK ? 0 : failed(database, err);
}

char *database_read_text(struct database *database, const char *sql, struct error *err)
{
    sqlite3_stmt *statement = NULL;
    bool is_read = sqlite3_prepare_v2(database->handle, sql, -1, &statement, NULL) == SQLITE_OK &&
                   sqlite3_step(statement) == SQLITE_ROW;
    char *text = is_read ? xstrdup((const char *)sqlite3_column_text(statement, 0)) : NULL;
    if (!text)
        failed(database, err);
    sqlite3_finalize(statement);
    return text;
}

int database_read_number(struct database *database, const char *sql, int *number, struct error *err)
{
    AUTO_FREE char *text = database_read_text(database, sql, err);
    *number = text ? (int)strtol(text, NULL, 10) : 0;
    return text ? 0 : -1;
}

void database_roll_back(struct database *database)
{
    /* After some errors SQLite has rolled back by itself. */
    if (!sqlite3_get_autocommit(database->handle))
        sqlite3_exec(database->handle, "ROLLBACK", NULL, NULL, NULL);
}

ProtobufCBinaryData column_bytes(sqlite3_stmt *row, int column)
{
    uint8_t *data = (uint8_t *)sqlite3_column_blob(row, column);
    return (ProtobufCBinaryData){ (size_t)sqlite3_column_bytes(row, column), data };
}

uint32_t column_u32(sqlite3_stmt *row, int column)
{
    return (uint32_t)sqlite3_column_int64(row, column);
}

int column_take_number(void *context, sqlite3_stmt *row, struct error *err)
{
    if (sqlite3_column_type(row, 0) != SQLITE_NULL)
        *(int64_t *)context = sqlite3_column_int64(row, 0);
    return 0;
}
