/* store.c - all that writes to the database. Records are opaque protobuf; columns exist only to find them by. */
#include "ctld/store/store.h"

#include "common/base/files.h"
#include "ctld/store/keys.h"
#include "ctld/store/schema.h"

#include <openssl/sha.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>

enum payload_part { PART_SCRIPT, PART_ENVIRONMENT };

enum statement {
    BEGIN,
    COMMIT,
    PUT_CLUSTER,
    PUT_NODE,
    PUT_PARTITION,
    PUT_MEMBERSHIP,
    PUT_RULE,
    PUT_JOB,
    PUT_JOB_RECORD,
    PUT_ARRAY,
    PUT_ELEMENT,
    PUT_ATTEMPT,
    PUT_STEP,
    PUT_PURGED,
    PUT_BLOB,
    PUT_PAYLOAD,
    PUT_RECEIPT,
    DROP_NODE,
    DROP_PARTITION,
    DROP_RULE,
    DROP_PAYLOAD,
    DROP_RECEIPTS,
    DROP_STEPS,
    DROP_ATTEMPTS,
    DROP_JOB,
    DROP_ELEMENT,
    DROP_ARRAY,
    DROP_ELEMENTS,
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
    GET_BLOB,
    GET_PAYLOAD,
    GET_RECEIPTS,
    GET_OLDEST,
    GET_PURGED,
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
    [PUT_JOB] = ("INSERT INTO jobs VALUES (?1, 1, ?2, ?3, ?4, ?5, ?6, ?7)"
                 "  ON CONFLICT (id) DO UPDATE SET record = ?2, element = ?4, last_element = ?5, end_ms = ?7"),
    [PUT_JOB_RECORD] =
        "UPDATE jobs SET record = ?2 WHERE id = ?1 AND element = ?4 AND last_element = ?5 AND end_ms = ?7",
    [PUT_ARRAY] = "REPLACE INTO arrays VALUES (?, 1, ?)",
    [PUT_ELEMENT] = "INSERT OR IGNORE INTO elements VALUES (?, ?, ?)",
    [PUT_ATTEMPT] = "REPLACE INTO attempts VALUES (?1, ?3, ?2)",
    [PUT_STEP] = "REPLACE INTO steps VALUES (?1, ?3, ?4, ?2)",
    [PUT_PURGED] = ("INSERT INTO purged VALUES (1, ?1, ?1)"
                    "  ON CONFLICT (id) DO UPDATE SET first_job = min(first_job, ?1), last_job = max(last_job, ?1)"),
    [PUT_BLOB] = "INSERT INTO blobs (hash, data) VALUES (?, ?)",
    [PUT_PAYLOAD] = "INSERT OR IGNORE INTO payloads VALUES (?, ?, ?)",
    [PUT_RECEIPT] = "REPLACE INTO receipts VALUES (?, ?, ?, ?)",
    [DROP_NODE] = "DELETE FROM nodes WHERE name = ?",
    [DROP_PARTITION] = "DELETE FROM partitions WHERE name = ?",
    [DROP_RULE] = "DELETE FROM rules WHERE name = ?",
    /* An array's elements share the payload of its id. */
    [DROP_PAYLOAD] =
        "DELETE FROM payloads WHERE job = ?1 AND NOT EXISTS (SELECT 1 FROM arrays WHERE id = ?1 AND in_memory)",
    [DROP_RECEIPTS] = "DELETE FROM receipts WHERE expires_ms <= ?",
    /* These six take a job, its family, its element and a number of rows. */
    [DROP_STEPS] = ("DELETE FROM steps WHERE (job, attempt, step) IN"
                    "  (SELECT job, attempt, step FROM steps WHERE job = ?1 LIMIT ?4)"),
    [DROP_ATTEMPTS] = "DELETE FROM attempts WHERE job = ?1",
    [DROP_JOB] = "DELETE FROM jobs WHERE id = ?1",
    [DROP_ELEMENT] = "DELETE FROM elements WHERE array = ?2 AND element = ?3 AND job = ?1",
    [DROP_ARRAY] =
        "DELETE FROM arrays WHERE id = ?2 AND NOT in_memory AND NOT EXISTS (SELECT 1 FROM jobs WHERE family = ?2)",
    [DROP_ELEMENTS] = "DELETE FROM elements WHERE array = ?2 AND NOT EXISTS (SELECT 1 FROM arrays WHERE id = ?2)",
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
    [GET_ELEMENT] = "SELECT record FROM elements JOIN jobs ON id = job WHERE array = ? AND elements.element = ?",
    [GET_BLOB] = "SELECT id FROM blobs WHERE hash = ?",
    [GET_PAYLOAD] = "SELECT data FROM payloads JOIN blobs ON id = blob WHERE job = ? AND part = ?",
    [GET_RECEIPTS] = "SELECT reply, token, uid, expires_ms FROM receipts ORDER BY expires_ms",
    [GET_OLDEST] = "SELECT id, family, element FROM jobs WHERE NOT in_memory AND end_ms < ? ORDER BY end_ms LIMIT 1",
    [GET_PURGED] = "SELECT ? BETWEEN first_job AND last_job FROM purged",
};

struct store {
    struct database database;
};

static int query(struct store *store, enum statement which, const struct value *values, row_fn *take, void *context,
                 struct error *err)
{
    return database_query(&store->database, which, values, take, context, err);
}

static int run(struct store *store, enum statement which, const struct value *values, struct error *err)
{
    return database_run(&store->database, which, values, err);
}

struct store *store_open(const char *folder, struct error *err)
{
    struct store *store = xcalloc(1, sizeof *store);
    struct database *database = &store->database;
    if (schema_open(database, folder, err) == 0 && database_prepare(database, statements, STATEMENT_COUNT, err) == 0)
        return store;
    store_close(store);
    return NULL;
}

void store_close(struct store *store)
{
    if (store)
        database_close(&store->database);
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

static int take_line(void *cluster, sqlite3_stmt *row, struct error *err)
{
    record_restore_line(cluster, column_bytes(row, 0));
    return 0;
}

static int load_roster(struct store *store, struct cluster *cluster, struct error *err)
{
    int rc = query(store, GET_NODES, NULL, take_line, cluster, err);
    if (cluster->needs_refresh)
        cluster_refresh(cluster);
    return rc;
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

static struct cluster *begin_afresh(struct store *store, const struct config *config, int64_t wall_ms, uint64_t epoch,
                                    struct error *err)
{
    int has_jobs;
    if (database_read_number(&store->database, "SELECT EXISTS (SELECT 1 FROM jobs)", &has_jobs, err) < 0)
        return NULL;
    if (has_jobs) {
        error_set(err, ERR_STORAGE, "%s is damaged: it has jobs, and no record of the cluster", store->database.path);
        return NULL;
    }
    schema_accept(&store->database);
    return cluster_create(config, (struct moment){ wall_ms, 0 }, epoch);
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
        return begin_afresh(store, config, wall_ms, new_epoch, err);

    struct cluster *cluster = cluster_create(config, (struct moment){ wall_ms, record->service_ms },
                                             record->is_backup ? new_epoch : record->epoch);
    if (record->next_job > cluster->next_job_id)
        cluster->next_job_id = record->next_job;
    if (load_roster(store, cluster, err) == 0 &&
        query(store, GET_MEMBERSHIPS, NULL, take_membership, cluster, err) == 0 &&
        query(store, GET_RULES, NULL, take_rule, cluster, err) == 0 &&
        query(store, GET_PARTITIONS, NULL, take_partition, cluster, err) == 0 &&
        query(store, GET_NODES, NULL, take_node, cluster, err) == 0 &&
        query(store, GET_ARRAYS, NULL, take_array, cluster, err) == 0 &&
        query(store, GET_JOBS, NULL, take_job, cluster, err) == 0) {
        schema_accept(&store->database);
        record_restore_done(cluster);
        if (record->is_backup)
            record_distrust_jobs(cluster);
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
        .key.uid = column_u32(row, 2),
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

/* The last of its part in a transaction. Jobs that come together mostly have the same, and it is then not hashed again.
 */
struct blob {
    ProtobufCBinaryData data;
    int64_t id; /* or 0 */
};

static int put_blob(struct store *store, struct blob *blob, struct error *err)
{
    uint8_t digest[SHA256_DIGEST_LENGTH];
    ProtobufCBinaryData hash = { sizeof digest, must(SHA256(blob->data.data, blob->data.len, digest)) };
    if (query(store, GET_BLOB, VALUES({ .bytes = &hash }), column_take_number, &blob->id, err) < 0)
        return -1;
    if (blob->id)
        return 0;
    int rc = run(store, PUT_BLOB, VALUES({ .bytes = &hash }, { .bytes = &blob->data }), err);
    blob->id = sqlite3_last_insert_rowid(store->database.handle);
    return rc;
}

static int put_part(struct store *store, uint32_t job, enum payload_part part, ProtobufCBinaryData data,
                    struct blob *last, struct error *err)
{
    if (!last->id || last->data.len != data.len || (data.len && memcmp(last->data.data, data.data, data.len) != 0)) {
        *last = (struct blob){ data };
        if (put_blob(store, last, err) < 0)
            return -1;
    }
    return run(store, PUT_PAYLOAD, VALUES({ .number = job }, { .number = part }, { .number = last->id }), err);
}

/* SQLite rewrites an index for each column that is set, changed or not, and most changes leave the keys as they are. */
static int put_job(struct store *store, const struct value *values, struct error *err)
{
    if (run(store, PUT_JOB_RECORD, values, err) < 0)
        return -1;
    return sqlite3_changes(store->database.handle) ? 0 : run(store, PUT_JOB, values, err);
}

static int put_record(struct store *store, const struct record *record, struct error *err)
{
    static const struct {
        enum statement put, drop;
    } kinds[] = {
        [RECORD_JOB] = { PUT_JOB, RETIRE_JOB },
        [RECORD_ARRAY] = { PUT_ARRAY, RETIRE_ARRAY },
        [RECORD_NODE] = { PUT_NODE, DROP_NODE },
        [RECORD_PARTITION] = { PUT_PARTITION, DROP_PARTITION },
        [RECORD_MEMBERSHIP] = { PUT_MEMBERSHIP }, /* never dropped */
        [RECORD_RULE] = { PUT_RULE, DROP_RULE },
        [RECORD_ATTEMPT] = { PUT_ATTEMPT }, /* these two are only purged */
        [RECORD_STEP] = { PUT_STEP },
    };
    struct value values[2 + JOB_KEY_COUNT] = {
        { .text = record->name, .number = record->id },
        { .bytes = &record->bytes },
        { .number = record->attempt },
        { .number = keys_of_step(record->step) },
    };
    enum statement which = record->bytes.data ? kinds[record->kind].put : kinds[record->kind].drop;
    if (which == PUT_JOB)
        keys_of_job(record->id, record->bytes, values + 2);
    if ((which == PUT_JOB ? put_job(store, values, err) : run(store, which, values, err)) < 0)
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
    struct blob script = { 0 }, environment = { 0 };
    for (size_t i = 0; i < transaction->payload_count; i++) {
        const struct payload *payload = &transaction->payloads[i];
        if (put_part(store, payload->job, PART_SCRIPT, payload->script, &script, err) < 0 ||
            put_part(store, payload->job, PART_ENVIRONMENT, payload->environment, &environment, err) < 0)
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
    database_roll_back(&store->database);
    return -1;
}

enum { OLDEST_JOB, OLDEST_FAMILY, OLDEST_ELEMENT, OLDEST_ROWS };

static int take_oldest(void *values, sqlite3_stmt *row, struct error *err)
{
    for (int i = OLDEST_JOB; i <= OLDEST_ELEMENT; i++)
        ((struct value *)values)[i].number = sqlite3_column_int64(row, i);
    return ROWS_ENOUGH;
}

/* A job with more steps than there are rows left stays for the next time. */
static int purge_rows(struct store *store, int64_t before_ms, int rows, struct error *err)
{
    static const enum statement rest[] = {
        DROP_ATTEMPTS, DROP_JOB, DROP_ELEMENT, DROP_ARRAY, DROP_ELEMENTS, PUT_PURGED
    };
    for (; rows > 0; rows--) {
        struct value oldest[] = { [OLDEST_ROWS] = { .number = rows } };
        int found = query(store, GET_OLDEST, VALUES({ .number = before_ms }), take_oldest, oldest, err);
        if (found <= 0)
            return found;
        if (run(store, DROP_STEPS, oldest, err) < 0)
            return -1;
        rows -= sqlite3_changes(store->database.handle);
        for (size_t i = 0; rows > 0 && i < COUNT_OF(rest); i++)
            if (run(store, rest[i], oldest, err) < 0)
                return -1;
    }
    return 1;
}

int store_purge(struct store *store, int64_t before_ms, int rows, struct error *err)
{
    int rc = run(store, BEGIN, NULL, err) < 0 ? -1 : purge_rows(store, before_ms, rows, err);
    if (rc >= 0 && run(store, COMMIT, NULL, err) == 0)
        return rc;
    database_roll_back(&store->database);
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
        int64_t is_purged = false;
        if (!item->array && !item->job && query(store, GET_PURGED, &id, column_take_number, &is_purged, err) < 0)
            return -1;
        item->is_purged = is_purged;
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
