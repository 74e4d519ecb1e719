/* database.h - one connection to SQLite, with a table of statements. Only this folder uses it. */
#pragma once

#include "common/wire/message.h"

#include <sqlite3.h>

#define DATABASE_FILE "muster.db"

/* Starts as {0}. */
struct database {
    sqlite3 *handle;
    char *path;
    sqlite3_stmt **prepared;
    size_t statement_count;
};

/* A statement's parameter: text, bytes or else a number. */
struct value {
    const char *text;
    const ProtobufCBinaryData *bytes;
    int64_t number;
};
#define VALUES(...)                                                                                                    \
    (const struct value[])                                                                                             \
    {                                                                                                                  \
        __VA_ARGS__                                                                                                    \
    }

/* Returns 0 for the next row, ROWS_ENOUGH, or -1. It may run other statements. */
typedef int row_fn(void *context, sqlite3_stmt *row, struct error *err);
enum { ROWS_ENOUGH = 1 };

/* Close it also after a failure. `flags` are SQLite's. */
int database_open(struct database *database, const char *folder, const char *name, int flags, struct error *err);
int database_prepare(struct database *database, const char *const *statements, size_t count, struct error *err);
void database_close(struct database *database);

/* `which` is a place in the table. Returns what `take` returned last, or 0. */
int database_query(struct database *database, size_t which, const struct value *values, row_fn *take, void *context,
                   struct error *err);
/* For a statement that gives no rows. */
int database_run(struct database *database, size_t which, const struct value *values, struct error *err);
/* These three take SQL that is used only once. */
char *database_read_text(struct database *database, const char *sql, struct error *err);
int database_execute(struct database *database, const char *sql, struct error *err);
int database_read_number(struct database *database, const char *sql, int *number, struct error *err);
/* Ends the transaction, if there is one, and keeps none of it. */
void database_roll_back(struct database *database);

/* They last until the next row. */
ProtobufCBinaryData column_bytes(sqlite3_stmt *row, int column);
uint32_t column_u32(sqlite3_stmt *row, int column);
/* Stores the first column in the int64_t that is its context, unless it is NULL. */
row_fn column_take_number;
