/* test_store.c - the database itself. */
#include "common/base/files.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

#include <sqlite3.h>

static int ask_database(const char *sql)
{
    AUTO_FREE char *path = path_join(world.folder, "muster.db");
    sqlite3 *db;
    sqlite3_stmt *statement;
    ck_assert_int_eq(sqlite3_open(path, &db), SQLITE_OK);
    ck_assert_int_eq(sqlite3_prepare_v2(db, sql, -1, &statement, NULL), SQLITE_OK);
    int answer = sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int(statement, 0) : -1;
    sqlite3_finalize(statement);
    sqlite3_close(db);
    return answer;
}

static ProtobufCBinaryData bytes(const char *text)
{
    return (ProtobufCBinaryData){ strlen(text), (uint8_t *)text };
}

static void store_now(struct transaction transaction)
{
    transaction.cluster = record_of_cluster(world.cluster);
    ck_assert_msg(store_commit(world.store, &transaction, &world.err) == 0, "%s", world.err.text);
}

START_TEST(equal_scripts_are_stored_once_and_go_with_their_last_job)
{
    struct payload payloads[] = { { 1, bytes("script"), bytes("A=1") }, { 2, bytes("script"), bytes("") } },
                   read = { .job = 2 };
    start("");
    store_now((struct transaction){ .payloads = payloads, .payload_count = 2 });
    ck_assert_int_eq(ask_database("SELECT count(*) FROM blobs"), 3);

    store_now((struct transaction){ .records = &(struct record){ .id = 1 }, .record_count = 1 });
    ck_assert_int_eq(store_read_payload(world.store, &read, &world.err), 0);
    ck_assert(read.script.len == 6 && memcmp(read.script.data, "script", 6) == 0 && read.environment.len == 0);
    payload_clear(&read);
    store_now((struct transaction){ .records = &(struct record){ .id = 2 }, .record_count = 1 });
    ck_assert_int_eq(ask_database("SELECT count(*) FROM blobs"), 0);
}
END_TEST

START_TEST(a_receipt_is_kept_until_it_expires)
{
    start("");
    store_now((struct transaction){ .receipts = &(struct receipt){ .expires_ms = 10 }, .receipt_count = 1 });
    pass_time(9);
    commit();
    ck_assert_int_eq(ask_database("SELECT count(*) FROM receipts"), 1);
    pass_time(1);
    commit();
    ck_assert_int_eq(ask_database("SELECT count(*) FROM receipts"), 0);
}
END_TEST

static const char *const spoilings[][2] = {
    { "PRAGMA user_version = 99", "has format 99, from a newer Muster" },
    { "PRAGMA application_id = 1", "is not a Muster database" },
    { "UPDATE jobs SET record = x'ff'", "a job's record is damaged" },
};

START_TEST(a_database_that_cannot_be_read_is_refused_with_the_cause)
{
    start("NodeName=n1\nPartitionName=p Nodes=n1 Default=YES");
    submit("");
    commit();
    ask_database(spoilings[_i][0]);
    struct store *store = store_open(world.folder, &world.err);
    ck_assert_ptr_null(store ? store_load(store, world.config, 0, 0, &world.err) : NULL);
    assert_contains(world.err.text, spoilings[_i][1]);
    store_close(store);
}
END_TEST

void store_cases(TCase *cases)
{
    tcase_add_test(cases, equal_scripts_are_stored_once_and_go_with_their_last_job);
    tcase_add_test(cases, a_receipt_is_kept_until_it_expires);
    add_table_test(cases, a_database_that_cannot_be_read_is_refused_with_the_cause, spoilings);
}
