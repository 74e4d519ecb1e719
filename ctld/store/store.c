/* store.c - the only SQL in Muster. Records are opaque protobuf; columns exist only to find them by. */
#include "ctld/store/store.h"

#include "common/base/files.h"

#include <fcntl.h>
#include <openssl/sha.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>

enum { APPLICATION_ID = 0x4d737472, BUSY_TIMEOUT_MS = 2000 };
enum payload_part { PART_SCRIPT, PART_ENVIRONMENT };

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

    "CREATE TABLE rules (name TEXT PRIMARY KEY, record BLOB NOT NULL) WITHOUT ROWID;",
};

enum statement {
    BEGIN,
    COMMIT,
    PUT_CLUSTER,
    PUT_NODE,
    PUT_PARTITION,
    PUT_MEMBERSHIP,
    PUT_RULE,
    PUT_JOB,
    PUT_ARRAY,
    PUT_ELEMENT,
    PUT_BLOB,
    PUT_PAYLOAD,
    PUT_RECEIPT,
    DROP_NODE,
    DROP_PARTITION,
    DROP_RULE,
    DROP_PAYLOAD,
    DROP_RECEIPTS,
    RETIRE_JOB,
    RETIRE_ARRAY,
    GET_CLUSTER,
    GET_NODES,
    GET_PARTITIONS,
    GET_MEMBERSHIPS,
    GET_RULES,
    GET_JOBS,
    GET_JOB,
    GET_ARRAYS,
    GET_ARRAY,
    GET_ELEMENT,
    GET_PAYLOAD,
    GET_RECEIPTS,
    STATEMENT_COUNT,
};

static const char *const statements[STATEMENT_COUNT] = {
    [BEGIN] = "BEGIN IMMEDIATE",
    [COMMIT] = "COMMIT",
    [PUT_CLUSTER] = "REPLACE INTO cluster VALUES (1, ?)",
    [PUT_NODE] = "REPLACE INTO nodes VALUES (?, ?)",
    [PUT_PARTITION] = "REPLACE INTO partitions VALUES (?, ?)",
    [PUT_MEMBERSHIP] = "REPLACE INTO memberships VALUES (?, ?)",
    [PUT_RULE] = "REPLACE INTO rules VALUES (?, ?)",
    [PUT_JOB] = "INSERT INTO jobs VALUES (?, 1, ?) ON CONFLICT (id) DO UPDATE SET record = excluded.record",
    [PUT_ARRAY] = "REPLACE INTO arrays VALUES (?, 1, ?)",
    [PUT_ELEMENT] = "INSERT OR IGNORE INTO elements VALUES (?, ?, ?)",
    [PUT_BLOB] = "INSERT INTO blobs (hash, data) VALUES (?, ?) ON CONFLICT (hash) DO NOTHING",
    [PUT_PAYLOAD] = "INSERT OR IGNORE INTO payloads SELECT ?, ?, id FROM blobs WHERE hash = ?",
    [PUT_RECEIPT] = "REPLACE INTO receipts VALUES (?, ?, ?, ?)",
    [DROP_NODE] = "DELETE FROM nodes WHERE name = ?",
    [DROP_PARTITION] = "DELETE FROM partitions WHERE name = ?",
    [DROP_RULE] = "DELETE FROM rules WHERE name = ?",
    /* An array's elements share the payload of its id. */
    [DROP_PAYLOAD] =
        "DELETE FROM payloads WHERE job = ?1 AND NOT EXISTS (SELECT 1 FROM arrays WHERE id = ?1 AND in_memory)",
    [DROP_RECEIPTS] = "DELETE FROM receipts WHERE expires_ms <= ?",
    [RETIRE_JOB] = "UPDATE jobs SET in_memory = 0 WHERE id = ?",
    [RETIRE_ARRAY] = "UPDATE arrays SET in_memory = 0 WHERE id = ?",
    [GET_CLUSTER] = "SELECT record FROM cluster",
    [GET_NODES] = "SELECT record FROM nodes",
    [GET_PARTITIONS] = "SELECT record FROM partitions",
    [GET_MEMBERSHIPS] = "SELECT record FROM memberships",
    [GET_RULES] = "SELECT record FROM rules",
    [GET_JOBS] = "SELECT record FROM jobs WHERE in_memory ORDER BY id",
    [GET_JOB] = "SELECT record FROM jobs WHERE id = ?",
    [GET_ARRAYS] = "SELECT record FROM arrays WHERE in_memory",
    [GET_ARRAY] = "SELECT record FROM arrays WHERE id = ?",
    [GET_ELEMENT] = "SELECT record FROM elements JOIN jobs ON id = job WHERE array = ? AND element = ?",
    [GET_PAYLOAD] = "SELECT data FROM payloads JOIN blobs ON id = blob WHERE job = ? AND part = ?",
    [GET_RECEIPTS] = "SELECT reply, token, uid, expires_ms FROM receipts ORDER BY expires_ms",
};

struct store {
    sqlite3 *db;
    char *path;
    sqlite3_stmt *prepared[STATEMENT_COUNT];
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

typedef int row_fn(void *context, sqlite3_stmt *row, struct error *err);

static int failed(struct store *store, struct error *err)
{
    int code = sqlite3_errcode(store->db), system = sqlite3_system_errno(store->db);
    bool has_cause = system && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN);
    return error_set(err, ERR_STORAGE, "%s: %s%s%s", store->path, sqlite3_errmsg(store->db), has_cause ? ": " : "",
                     has_cause ? strerror(system) : "");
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

static int query(struct store *store, enum statement which, const struct value *values, row_fn *take, void *context,
                 struct error *err)
{
    sqlite3_stmt *statement = store->prepared[which];
    for (int i = 0; values && i < sqlite3_bind_parameter_count(statement); i++)
        bind_value(statement, i + 1, values[i]);
    int rc = 0;
    for (int step; rc == 0 && (step = sqlite3_step(statement)) != SQLITE_DONE;) {
        if (step != SQLITE_ROW || !take)
            rc = failed(store, err);
        else if (take(context, statement, err) < 0)
            rc = error_prefix(err, "%s", store->path);
    }
    sqlite3_reset(statement);
    return rc;
}

static int run(struct store *store, enum statement which, const struct value *values, struct error *err)
{
    return query(store, which, values, NULL, NULL, err);
}

static ProtobufCBinaryData column_bytes(sqlite3_stmt *row, int column)
{
    uint8_t *data = (uint8_t *)sqlite3_column_blob(row, column);
    return (ProtobufCBinaryData){ (size_t)sqlite3_column_bytes(row, column), data };
}

static int execute(struct store *store, const char *sql, struct error *err)
{
    return sqlite3_exec(store->db, sql, NULL, NULL, NULL) == SQLITE_OK ? 0 : failed(store, err);
}

static int read_number(struct store *store, const char *sql, int *number, struct error *err)
{
    sqlite3_stmt *statement = NULL;
    bool is_read =
        sqlite3_prepare_v2(store->db, sql, -1, &statement, NULL) == SQLITE_OK && sqlite3_step(statement) == SQLITE_ROW;
    int rc = is_read ? 0 : failed(store, err);
    *number = is_read ? sqlite3_column_int(statement, 0) : 0;
    sqlite3_finalize(statement);
    return rc;
}

static int migrate(struct store *store, struct error *err)
{
    const int newest = COUNT_OF(migrations);
    int application, version, tables;
    if (read_number(store, "PRAGMA application_id", &application, err) < 0 ||
        read_number(store, "PRAGMA user_version", &version, err) < 0 ||
        read_number(store, "SELECT count(*) FROM sqlite_master", &tables, err) < 0)
        return -1;
    if (version < 0 || (tables && application != APPLICATION_ID))
        return error_set(err, ERR_STORAGE, "%s is not a Muster database", store->path);
    if (version > newest)
        return error_set(err, ERR_STORAGE, "%s has format %d, from a newer Muster; this one reads up to %d",
                         store->path, version, newest);
    if (execute(store, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL", err) < 0)
        return -1;
    for (; version < newest; version++) {
        AUTO_FREE char *sql = xasprintf("BEGIN; %s PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
                                        migrations[version], APPLICATION_ID, version + 1);
        if (execute(store, sql, err) < 0)
            return -1;
    }
    return 0;
}

static int open_database(struct store *store, struct error *err)
{
    /* It holds users' scripts and environments. SQLite gives its side files the same mode. */
    int fd = open(store->path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(err, ERR_STORAGE, "cannot open %s", store->path);
    close_variable(&fd);
    if (sqlite3_open_v2(store->path, &store->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        return failed(store, err);
    sqlite3_busy_timeout(store->db, BUSY_TIMEOUT_MS);
    if (migrate(store, err) < 0)
        return -1;
    for (size_t i = 0; i < STATEMENT_COUNT; i++)
        if (sqlite3_prepare_v3(store->db, statements[i], -1, SQLITE_PREPARE_PERSISTENT, &store->prepared[i], NULL) !=
            SQLITE_OK)
            return failed(store, err);
    return 0;
}

struct store *store_open(const char *folder, struct error *err)
{
    struct store *store = xcalloc(1, sizeof *store);
    store->path = path_join(folder, "muster.db");
    if (open_database(store, err) == 0)
        return store;
    store_close(store);
    return NULL;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    for (size_t i = 0; i < STATEMENT_COUNT; i++)
        sqlite3_finalize(store->prepared[i]);
    sqlite3_close(store->db);
    free(store->path);
    free(store);
}

bool store_is_remote(const char *folder)
{
    static const uint32_t remote[] = {
        0x6969,     /* NFS */
        0xff534d42, /* CIFS */
        0xfe534d42, /* SMB2 */
        0x00c36400, /* Ceph */
        0x0bd00bd0, /* Lustre */
        0x47504653, /* GPFS */
        0x19830326, /* BeeGFS */
    };
    struct statfs file_system;
    for (size_t i = 0; i < COUNT_OF(remote) && statfs(folder, &file_system) == 0; i++)
        if ((uint32_t)file_system.f_type == remote[i])
            return true;
    return false;
}

/* Where one unpacked record is to go. */
struct wanted {
    const ProtobufCMessageDescriptor *type;
    struct arena *arena;
    void *record;
};

static int take_record(void *context, sqlite3_stmt *row, struct error *err)
{
    struct wanted *wanted = context;
    wanted->record = message_unpack(wanted->type, column_bytes(row, 0), wanted->arena);
    return wanted->record ? 0 : error_set(err, ERR_STORAGE, "a %s is damaged", wanted->type->name);
}

static int take_node(void *cluster, sqlite3_stmt *row, struct error *err)
{
    return record_restore_node(cluster, column_bytes(row, 0), err);
}

static int take_partition(void *cluster, sqlite3_stmt *row, struct error *err)
{
    return record_restore_partition(cluster, column_bytes(row, 0), err);
}

static int take_membership(void *cluster, sqlite3_stmt *row, struct error *err)
{
    return record_restore_membership(cluster, column_bytes(row, 0), err);
}

static int take_rule(void *cluster, sqlite3_stmt *row, struct error *err)
{
    return record_restore_rule(cluster, column_bytes(row, 0), err);
}

static int take_array(void *cluster, sqlite3_stmt *row, struct error *err)
{
    return record_restore_array(cluster, column_bytes(row, 0), err) ? 0 : -1;
}

static int take_job(void *cluster, sqlite3_stmt *row, struct error *err)
{
    return record_restore_job(cluster, column_bytes(row, 0), err);
}

struct cluster *store_load(struct store *store, const struct config *config, int64_t wall_ms, uint64_t new_epoch,
                           struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct wanted wanted = { .type = &cluster_record__descriptor, .arena = &arena };
    if (query(store, GET_CLUSTER, NULL, take_record, &wanted, err) < 0)
        return NULL;
    const ClusterRecord *record = wanted.record;
    if (!record)
        return cluster_create(config, (struct moment){ wall_ms, 0 }, new_epoch);

    struct cluster *cluster = cluster_create(config, (struct moment){ wall_ms, record->service_ms }, record->epoch);
    if (record->next_job > cluster->next_job_id)
        cluster->next_job_id = record->next_job;
    if (query(store, GET_MEMBERSHIPS, NULL, take_membership, cluster, err) == 0 &&
        query(store, GET_RULES, NULL, take_rule, cluster, err) == 0 &&
        query(store, GET_PARTITIONS, NULL, take_partition, cluster, err) == 0 &&
        query(store, GET_NODES, NULL, take_node, cluster, err) == 0 &&
        query(store, GET_ARRAYS, NULL, take_array, cluster, err) == 0 &&
        query(store, GET_JOBS, NULL, take_job, cluster, err) == 0) {
        record_restore_done(cluster);
        return cluster;
    }
    cluster_destroy(cluster);
    return NULL;
}

struct receipt_reader {
    void (*take)(void *context, const struct receipt *);
    void *context;
};

static int take_receipt(void *context, sqlite3_stmt *row, struct error *err)
{
    const struct receipt_reader *reader = context;
    ProtobufCBinaryData token = column_bytes(row, 1);
    struct receipt receipt = {
        .key.uid = (uint32_t)sqlite3_column_int64(row, 2),
        .expires_ms = sqlite3_column_int64(row, 3),
        .reply = column_bytes(row, 0),
    };
    if (token.len != sizeof receipt.key.token)
        return error_set(err, ERR_STORAGE, "a receipt is damaged");
    memcpy(receipt.key.token, token.data, token.len);
    reader->take(reader->context, &receipt);
    return 0;
}

int store_load_receipts(struct store *store, void (*take)(void *context, const struct receipt *), void *context,
                        struct error *err)
{
    return query(store, GET_RECEIPTS, NULL, take_receipt, &(struct receipt_reader){ take, context }, err);
}

static int put_part(struct store *store, uint32_t job, enum payload_part part, ProtobufCBinaryData data,
                    struct error *err)
{
    uint8_t digest[SHA256_DIGEST_LENGTH];
    ProtobufCBinaryData hash = { sizeof digest, must(SHA256(data.data, data.len, digest)) };
    if (run(store, PUT_BLOB, VALUES({ .bytes = &hash }, { .bytes = &data }), err) < 0)
        return -1;
    return run(store, PUT_PAYLOAD, VALUES({ .number = job }, { .number = part }, { .bytes = &hash }), err);
}

static int put_record(struct store *store, const struct record *record, struct error *err)
{
    static const struct {
        enum statement put, drop;
    } kinds[] = {
        [RECORD_JOB] = { PUT_JOB, RETIRE_JOB },   [RECORD_ARRAY] = { PUT_ARRAY, RETIRE_ARRAY },
        [RECORD_NODE] = { PUT_NODE, DROP_NODE },  [RECORD_PARTITION] = { PUT_PARTITION, DROP_PARTITION },
        [RECORD_MEMBERSHIP] = { PUT_MEMBERSHIP }, /* never dropped */
        [RECORD_RULE] = { PUT_RULE, DROP_RULE },
    };
    const struct value *values = VALUES({ .text = record->name, .number = record->id }, { .bytes = &record->bytes });
    if (run(store, record->bytes.data ? kinds[record->kind].put : kinds[record->kind].drop, values, err) < 0)
        return -1;
    if (record->array)
        return run(store, PUT_ELEMENT, VALUES({ .number = record->array }, { .number = record->element }, values[0]),
                   err);
    return record->bytes.data || record->name ? 0 : run(store, DROP_PAYLOAD, values, err);
}

static int put_receipt(struct store *store, struct receipt *receipt, struct error *err)
{
    ProtobufCBinaryData token = { sizeof receipt->key.token, receipt->key.token };
    return run(store, PUT_RECEIPT,
               VALUES({ .number = receipt->expires_ms }, { .number = receipt->key.uid }, { .bytes = &token },
                      { .bytes = &receipt->reply }),
               err);
}

static int put_all(struct store *store, const struct transaction *transaction, struct error *err)
{
    for (size_t i = 0; i < transaction->payload_count; i++) {
        const struct payload *payload = &transaction->payloads[i];
        if (put_part(store, payload->job, PART_SCRIPT, payload->script, err) < 0 ||
            put_part(store, payload->job, PART_ENVIRONMENT, payload->environment, err) < 0)
            return -1;
    }
    for (size_t i = 0; i < transaction->record_count; i++)
        if (put_record(store, &transaction->records[i], err) < 0)
            return -1;
    for (size_t i = 0; i < transaction->receipt_count; i++)
        if (put_receipt(store, &transaction->receipts[i], err) < 0)
            return -1;
    AUTO_BYTES ProtobufCBinaryData cluster = message_pack(&transaction->cluster);
    if (run(store, DROP_RECEIPTS, VALUES({ .number = transaction->cluster.service_ms }), err) < 0)
        return -1;
    return run(store, PUT_CLUSTER, VALUES({ .bytes = &cluster }), err);
}

int store_commit(struct store *store, const struct transaction *transaction, struct error *err)
{
    if (run(store, BEGIN, NULL, err) == 0 && put_all(store, transaction, err) == 0 &&
        run(store, COMMIT, NULL, err) == 0)
        return 0;
    /* After some errors SQLite has rolled back by itself. */
    if (!sqlite3_get_autocommit(store->db))
        sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    return -1;
}

static int take_bytes(void *bytes, sqlite3_stmt *row, struct error *err)
{
    *(ProtobufCBinaryData *)bytes = bytes_copy(column_bytes(row, 0));
    return 0;
}

int store_read_payload(struct store *store, struct payload *payload, struct error *err)
{
    const struct value job = { .number = payload->job };
    payload_clear(payload);
    if (query(store, GET_PAYLOAD, VALUES(job, { .number = PART_SCRIPT }), take_bytes, &payload->script, err) < 0)
        return -1;
    return query(store, GET_PAYLOAD, VALUES(job, { .number = PART_ENVIRONMENT }), take_bytes, &payload->environment,
                 err);
}

static int take_old_array(void *array, sqlite3_stmt *row, struct error *err)
{
    return (*(struct array **)array = record_restore_array(NULL, column_bytes(row, 0), err)) ? 0 : -1;
}

/* A member that was requeued may have given the element to another since. */
static int take_element(void *context, sqlite3_stmt *row, struct error *err)
{
    struct past *past = context;
    AUTO_ARENA struct arena arena = { 0 };
    struct wanted wanted = { .type = &job_record__descriptor, .arena = &arena };
    if (take_record(&wanted, row, err) < 0)
        return -1;
    if (record_has_element(wanted.record, past->element.index))
        past->element.job = message_copy(wanted.record, &past->memory);
    return 0;
}

int store_read_past(struct store *store, struct past *past, struct error *err)
{
    const uint32_t keys[] = { past->element.index, RECORD_MANY_ELEMENTS };
    for (size_t i = 0; i < COUNT_OF(keys) && past->element.array && !past->element.job; i++)
        if (query(store, GET_ELEMENT, VALUES({ .number = past->element.array }, { .number = keys[i] }), take_element,
                  past, err) < 0)
            return -1;
    for (struct memory_of *item = past->items; item < past->items + past->count; item++) {
        struct wanted wanted = { .type = &job_record__descriptor, .arena = &past->memory };
        const struct value id = { .number = item->id };
        if (item->array || item->job)
            continue;
        if (query(store, GET_ARRAY, &id, take_old_array, &item->array, err) < 0 ||
            query(store, GET_JOB, &id, take_record, &wanted, err) < 0)
            return -1;
        item->job = wanted.record;
    }
    return 0;
}

void payload_clear(struct payload *payload)
{
    bytes_clear(&payload->script);
    bytes_clear(&payload->environment);
}

void transaction_clear(struct transaction *transaction)
{
    record_free_all(transaction->records, transaction->record_count);
    for (size_t i = 0; i < transaction->payload_count; i++)
        payload_clear(&transaction->payloads[i]);
    for (size_t i = 0; i < transaction->receipt_count; i++)
        bytes_clear(&transaction->receipts[i].reply);
    free(transaction->payloads);
    free(transaction->receipts);
    *transaction = (struct transaction){ 0 };
}
