/* keys.c - one way to find them, for new records and for those of earlier formats. */
#include "ctld/store/keys.h"

#include "ctld/model/record.h"

#include <stdlib.h>

void keys_of_job(uint32_t id, ProtobufCBinaryData record, struct value keys[JOB_KEY_COUNT])
{
    static const JobRecord damaged = JOB_RECORD__INIT;
    AUTO_ARENA struct arena arena = { 0 };
    const JobRecord *sound = message_unpack(&job_record__descriptor, record, &arena), *job = sound ? sound : &damaged;
    AUTO_INDEXES struct indexes indexes = record_indexes(job);
    struct index_range span = indexes.count ? indexes_span(&indexes) : (struct index_range){ 0 };
    bool has_ended = job->end_ms && job->state != JOB_STATE__COMPLETING;
    keys[JOB_KEY_FAMILY] = (struct value){ .number = job->array ? job->array : job->het ? job->het->id : id };
    keys[JOB_KEY_ELEMENT] = (struct value){ .number = span.first };
    keys[JOB_KEY_LAST_ELEMENT] = (struct value){ .number = span.last };
    keys[JOB_KEY_UID] = (struct value){ .number = job->uid };
    keys[JOB_KEY_END] = (struct value){ .number = has_ended ? job->end_ms : NEVER_MS };
}

/* SQL asks for each key of a job in turn. */
struct last_job {
    int64_t id;
    struct value keys[JOB_KEY_COUNT];
};

static void job_key(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    struct last_job *last = sqlite3_user_data(context);
    int64_t id = sqlite3_value_int64(arguments[0]);
    uint8_t *data = (uint8_t *)sqlite3_value_blob(arguments[1]);
    if (last->id != id)
        keys_of_job((uint32_t)id, (ProtobufCBinaryData){ (size_t)sqlite3_value_bytes(arguments[1]), data }, last->keys);
    last->id = id;
    sqlite3_result_int64(context, last->keys[(unsigned)sqlite3_value_int(arguments[2]) % JOB_KEY_COUNT].number);
}

void keys_define_function(struct database *database)
{
    sqlite3_create_function_v2(database->handle, "job_key", 3, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                               xcalloc(1, sizeof(struct last_job)), job_key, NULL, NULL, free);
}

int64_t keys_of_step(uint32_t step)
{
    return step == STEP_BATCH ? -1 : (int64_t)step;
}
