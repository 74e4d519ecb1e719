/* archive.c - walks an index in the order of the listing, and unpacks only the records that its columns let through. */
#include "ctld/store/archive.h"

#include "common/base/units.h"
#include "ctld/model/entry.h"
#include "ctld/model/inquiry.h"
#include "ctld/model/record.h"
#include "ctld/store/keys.h"

#include <stdlib.h>
#include <sys/param.h>

enum statement { BEGIN, GET_FIRST_FAMILY, GET_MEMBER, GET_JOBS, GET_ATTEMPTS, GET_STEPS, GET_ARRAY, STATEMENT_COUNT };

static const char *const statements[STATEMENT_COUNT] = {
    [BEGIN] = "BEGIN",
    [GET_FIRST_FAMILY] = "SELECT min(first) FROM (SELECT min(id) AS first FROM jobs WHERE in_memory"
                         "  UNION ALL SELECT min(id) FROM arrays WHERE in_memory UNION ALL"
                         "  SELECT min(family) FROM jobs INDEXED BY jobs_by_end WHERE NOT in_memory AND end_ms >= ?)",
    [GET_MEMBER] = "SELECT family, record FROM jobs WHERE id = ? AND family != id",
    [GET_JOBS] = "SELECT family, element, id, record FROM jobs INDEXED BY jobs_in_order"
                 "  WHERE (family, element) >= (?1, ?2) AND (family, element) <= (?3, ?4) AND last_element >= ?5"
                 "  AND uid BETWEEN ?6 AND ?7 AND end_ms >= ?8 ORDER BY family, element",
    [GET_ATTEMPTS] = "SELECT record FROM attempts WHERE job = ? AND attempt >= ? ORDER BY attempt",
    [GET_STEPS] = "SELECT step, record FROM steps WHERE job = ? AND attempt = ? AND step >= ? ORDER BY step",
    [GET_ARRAY] = "SELECT record FROM arrays WHERE id = ?",
};

struct archive {
    struct database database;
};

/* The making of one page. */
struct search {
    struct database *database;
    const struct inquiry *inquiry;
    const struct quarry *quarries; /* of the family at hand */
    size_t quarry_count;
    HistoryPlace from, at;
    int64_t now_ms;
    size_t bytes, records; /* so far */

    struct arena *arena;
    JobEntry **jobs;
    uint32_t *damaged;
    size_t job_count, damaged_count;
    uint32_t id; /* of the job at hand */
};

/* One attempt, whose steps are being gathered. */
struct gathering {
    struct search *search;
    const struct portion *portion;
    JobEntry *entry;
    Stint **steps;
};

struct archive *archive_open(const char *folder, struct error *err)
{
    struct archive *archive = xcalloc(1, sizeof *archive);
    if (database_open(&archive->database, folder, DATABASE_FILE, SQLITE_OPEN_READONLY, err) == 0 &&
        database_prepare(&archive->database, statements, STATEMENT_COUNT, err) == 0)
        return archive;
    archive_close(archive);
    return NULL;
}

void archive_close(struct archive *archive)
{
    if (archive)
        database_close(&archive->database);
    free(archive);
}

static bool is_full(const struct search *search)
{
    return search->bytes >= ARCHIVE_PAGE_BYTES || search->records >= ARCHIVE_PAGE_RECORDS;
}

static bool is_at_first_job(const struct search *search)
{
    return search->at.family == search->from.family && search->at.element == search->from.element;
}

static int note_damage(struct search *search)
{
    ARRAY_PUSH(search->damaged, search->damaged_count, search->id);
    return 0;
}

static int take_step(void *context, sqlite3_stmt *row, struct error *err)
{
    struct gathering *gathering = context;
    struct search *search = gathering->search;
    if (is_full(search)) {
        SET(&search->at, step, sqlite3_column_int64(row, 0));
        return ROWS_ENOUGH;
    }
    search->records++;
    Stint *step = message_unpack(&stint__descriptor, column_bytes(row, 1), search->arena);
    if (!step)
        return note_damage(search);
    search->bytes += column_bytes(row, 1).len;
    entry_close_step(gathering->entry, step);
    if (inquiry_wants_step(search->inquiry, gathering->portion, step))
        ARRAY_PUSH(gathering->steps, gathering->entry->n_steps, step);
    return 0;
}

static int add_steps(struct search *search, JobEntry *entry, const struct portion *portion, int64_t first,
                     struct error *err)
{
    struct gathering gathering = { search, portion, entry };
    int rc = database_query(search->database, GET_STEPS,
                            VALUES({ .number = search->id }, { .number = entry->attempt }, { .number = first }),
                            take_step, &gathering, err);
    entry->steps = arena_memdup(search->arena, gathering.steps, entry->n_steps * sizeof(Stint *));
    free(gathering.steps);
    return rc;
}

static int take_throttle(void *part, sqlite3_stmt *row, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const ArrayRecord *array = message_unpack(&array_record__descriptor, column_bytes(row, 0), &arena);
    ((ArrayPart *)part)->throttle = array ? array->throttle : 0;
    return 0;
}

/* If the attempt is wanted, the page adopts `memory`, in which the record lives. */
static int add_attempt(struct search *search, const JobRecord *record, bool is_earlier, struct arena *memory,
                       struct error *err)
{
    AUTO_PORTION struct portion portion = { 0 };
    search->at.attempt = record->attempt;
    if (is_full(search))
        return ROWS_ENOUGH;
    search->records++;
    if (!inquiry_choose_portion(search->quarries, search->quarry_count, record, &portion))
        return 0;
    JobEntry *entry = entry_of_record(record, is_earlier, search->now_ms, memory);
    if (!entry)
        return note_damage(search);
    if (!inquiry_wants_job(search->inquiry, entry))
        return 0;

    bool goes_on = is_at_first_job(search) && search->from.has_step && search->from.attempt == record->attempt;
    SET(entry, is_only_for_steps, goes_on || !portion.is_whole);
    if (record->array)
        entry_set_elements(entry, record, &portion.elements, portion.has_all_elements, memory);
    if (entry->array && entry->array->is_folded &&
        database_query(search->database, GET_ARRAY, VALUES({ .number = record->array }), take_throttle, entry->array,
                       err) < 0)
        return -1;
    arena_adopt(search->arena, memory);
    ARRAY_PUSH(search->jobs, search->job_count, entry);
    /* Its own size counts last, so that a page that goes on with its steps always has room for one. */
    size_t bytes = job_entry__get_packed_size(entry);
    int rc = search->inquiry->request->with_steps && record->start_ms
                 ? add_steps(search, entry, &portion, goes_on ? search->from.step : INT64_MIN, err)
                 : 0;
    search->bytes += bytes;
    return rc;
}

/* A large record costs as much time and memory as many small ones, however little of it is sent. */
static void count_size(struct search *search, ProtobufCBinaryData record)
{
    search->records += record.len / 1024;
}

static int take_attempt(void *context, sqlite3_stmt *row, struct error *err)
{
    AUTO_ARENA struct arena memory = { 0 };
    const JobRecord *record = message_unpack(&job_record__descriptor, column_bytes(row, 0), &memory);
    int rc = record ? add_attempt(context, record, true, &memory, err) : note_damage(context);
    count_size(context, column_bytes(row, 0));
    return rc;
}

static int take_job(void *context, sqlite3_stmt *row, struct error *err)
{
    struct search *search = context;
    AUTO_ARENA struct arena memory = { 0 };
    search->at.family = column_u32(row, 0);
    search->at.element = column_u32(row, 1);
    search->id = column_u32(row, 2);
    const JobRecord *record = message_unpack(&job_record__descriptor, column_bytes(row, 3), &memory);
    if (!record)
        return note_damage(search);
    int rc = 0;
    if (record->attempt && search->inquiry->request->with_earlier_attempts)
        rc = database_query(
            search->database, GET_ATTEMPTS,
            VALUES({ .number = search->id }, { .number = is_at_first_job(search) ? search->from.attempt : 0 }),
            take_attempt, search, err);
    rc = rc ? rc : add_attempt(search, record, false, &memory, err);
    count_size(search, column_bytes(row, 3));
    return rc;
}

/* Through the jobs from that family to the last, as far as they stand for any of the elements. */
static int walk(struct search *search, int64_t family, int64_t last_family, struct index_range elements,
                struct error *err)
{
    const ListHistory *request = search->inquiry->request;
    uint32_t least_uid = request->n_uids ? UINT32_MAX : 0, most_uid = ~least_uid;
    for (size_t i = 0; i < request->n_uids; i++) {
        least_uid = MIN(least_uid, request->uids[i]);
        most_uid = MAX(most_uid, request->uids[i]);
    }
    uint32_t element = family == search->from.family ? search->from.element : 0;
    return database_query(search->database, GET_JOBS,
                          VALUES({ .number = family }, { .number = element }, { .number = last_family },
                                 { .number = elements.last }, { .number = elements.first }, { .number = least_uid },
                                 { .number = most_uid }, { .number = request->since_ms }),
                          take_job, search, err);
}

static int walk_window(struct search *search, struct error *err)
{
    const ListHistory *request = search->inquiry->request;
    int64_t family = search->from.family;
    if (!request->from && request->since_ms > 0) {
        family = INT64_MAX;
        if (database_query(search->database, GET_FIRST_FAMILY, VALUES({ .number = request->since_ms }),
                           column_take_number, &family, err) < 0)
            return -1;
    }
    return walk(search, family, UINT32_MAX, (struct index_range){ 0, UINT32_MAX }, err);
}

/* The id is that of a member of an array, and stands for its elements. */
static int take_member(void *context, sqlite3_stmt *row, struct error *err)
{
    struct quarry *quarry = context;
    AUTO_ARENA struct arena arena = { 0 };
    const JobRecord *record = message_unpack(&job_record__descriptor, column_bytes(row, 1), &arena);
    if (record) {
        quarry->family = column_u32(row, 0);
        quarry->elements = record_indexes(record);
    }
    return 0;
}

static int walk_quarries(struct search *search, struct quarry *quarries, size_t count, struct error *err)
{
    for (struct quarry *quarry = quarries; quarry < quarries + count; quarry++)
        if (!quarry->elements.count &&
            database_query(search->database, GET_MEMBER, VALUES({ .number = quarry->family }), take_member, quarry,
                           err) < 0)
            return -1;
    qsort(quarries, count, sizeof *quarries, compare_u32);
    int rc = 0;
    for (size_t first = 0, next = 0; rc == 0 && first < count; first = next) {
        uint32_t family = quarries[first].family;
        struct index_range hull = { UINT32_MAX, 0 };
        for (; next < count && quarries[next].family == family; next++) {
            const struct indexes *elements = &quarries[next].elements;
            struct index_range span = elements->count ? indexes_span(elements) : (struct index_range){ 0, UINT32_MAX };
            hull = (struct index_range){ MIN(hull.first, span.first), MAX(hull.last, span.last) };
        }
        search->quarries = quarries + first;
        search->quarry_count = next - first;
        if (family >= search->from.family)
            rc = walk(search, family, family, hull, err);
    }
    return rc;
}

HistoryPage *archive_read_page(struct archive *archive, const ListHistory *request, int64_t now_ms, struct arena *arena,
                               struct error *err)
{
    AUTO_INQUIRY struct inquiry inquiry = { 0 };
    struct search search = { &archive->database, &inquiry, .at = HISTORY_PLACE__INIT, .now_ms = now_ms,
                             .arena = arena };
    if (request->from)
        search.from = *request->from;
    if (inquiry_prepare(&inquiry, request, err) < 0 || database_run(search.database, BEGIN, NULL, err) < 0)
        return NULL;
    int rc = inquiry.quarry_count ? walk_quarries(&search, inquiry.quarries, inquiry.quarry_count, err)
                                  : walk_window(&search, err);
    database_roll_back(search.database);

    HistoryPage *page = message_new(&history_page__descriptor, arena);
    page->now_ms = now_ms;
    page->jobs = arena_memdup(arena, search.jobs, (page->n_jobs = search.job_count) * sizeof(JobEntry *));
    page->damaged = arena_memdup(arena, search.damaged, (page->n_damaged = search.damaged_count) * sizeof(uint32_t));
    page->next = rc == ROWS_ENOUGH ? arena_memdup(arena, &search.at, sizeof search.at) : NULL;
    free(search.jobs);
    free(search.damaged);
    return rc < 0 ? NULL : page;
}
