/* statistics.c - each series of durations is a sum, a maximum and a count for each power of two. */
#include "ctld/server/statistics.h"

#include "common/base/clock.h"
#include "ctld/model/array.h"
#include "ctld/model/shape.h"
#include "ctld/server/privacy.h"

#include <sys/param.h>

static void add(struct series *series, int64_t duration_us)
{
    uint64_t us = (uint64_t)MAX(duration_us, 1);
    series->count++;
    series->total_us += series->last_us = us;
    series->max_us = MAX(series->max_us, us);
    series->below[MIN(64 - __builtin_clzll(us), SERIES_BUCKETS - 1)]++;
}

static struct series *find_or_add(struct series **table, uint32_t id)
{
    struct series *series;
    HASH_FIND(hh, *table, &id, sizeof id, series);
    if (!series) {
        series = xcalloc(1, sizeof *series);
        series->id = id;
        HASH_ADD(hh, *table, id, sizeof id, series);
    }
    return series;
}

static void clear_table(struct series **table)
{
    while (*table) {
        AUTO_FREE struct series *series = *table;
        HASH_DEL(*table, series);
    }
}

static void start_afresh(struct statistics *statistics)
{
    clear_table(&statistics->requests);
    clear_table(&statistics->users);
    *statistics = (struct statistics){ clock_wall_ms() };
}

struct statistics *statistics_create(void)
{
    struct statistics *statistics = xcalloc(1, sizeof *statistics);
    start_afresh(statistics);
    return statistics;
}

void statistics_destroy(struct statistics *statistics)
{
    start_afresh(statistics);
    free(statistics);
}

void statistics_note_request(struct statistics *statistics, Request__BodyCase kind, uint32_t uid, int64_t us)
{
    add(find_or_add(&statistics->requests, kind), us);
    add(find_or_add(&statistics->users, uid), us);
}

void statistics_note_scheduling(struct statistics *statistics, int64_t us)
{
    add(&statistics->scheduling, us);
}

void statistics_note_commit(struct statistics *statistics, size_t records, int64_t us)
{
    add(&statistics->commits, us);
    statistics->committed_records += records;
}

void statistics_note_throttled(struct statistics *statistics)
{
    statistics->throttled++;
}

const char *statistics_request_name(uint32_t id)
{
    const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field(&request__descriptor, id);
    return field ? field->name : "unknown";
}

static Timing *describe(const struct series *series, struct arena *arena)
{
    Timing *timing = message_new(&timing__descriptor, arena);
    size_t bucket = 0;
    for (uint64_t seen = series->below[0]; seen < series->count - series->count / 100;)
        seen += series->below[++bucket];
    timing->count = series->count;
    timing->total_us = series->total_us;
    timing->last_us = series->last_us;
    timing->max_us = series->max_us;
    timing->p99_us = MIN(UINT64_C(1) << bucket, series->max_us);
    return timing;
}

/* `only` is NULL, or the one id that is wanted. */
static Timing **describe_table(const struct series *table, const uint32_t *only, size_t *count, struct arena *arena)
{
    Timing **timings = arena_alloc(arena, HASH_COUNT(table), sizeof(Timing *));
    for (const struct series *series = table; series; series = series->hh.next) {
        if (only && series->id != *only)
            continue;
        Timing *timing = timings[(*count)++] = describe(series, arena);
        SET(timing, id, series->id);
    }
    return timings;
}

static JobCounts *count_jobs(const struct cluster *cluster, struct arena *arena)
{
    JobCounts *counts = arena_memdup(arena, &cluster->tally, sizeof *counts);
    for (const struct job *job = cluster->jobs; job; job = job->hh.next) {
        counts->pending += job->state == JOB_STATE__PENDING ? array_element_count(job) : 0;
        counts->in_line += job->place_in_queue.position ? array_element_count(job) : 0;
        counts->running += job->state == JOB_STATE__RUNNING;
    }
    return counts;
}

void statistics_send(struct call *call)
{
    const struct server *server = call->server;
    const struct statistics *statistics = server->statistics;
    struct arena *arena = &call->memory;
    Statistics *message = call->reply.statistics = message_new(&statistics__descriptor, arena);
    message->since_ms = statistics->since_ms;
    message->now_ms = server->cluster->now.wall_ms;
    message->connections = HASH_COUNT(server->links);
    message->agents = HASH_CNT(by_node, server->agents);
    for (const struct shape *shape = server->cluster->queued_shapes; shape; shape = shape->next)
        message->queued_shapes++;
    message->jobs = count_jobs(server->cluster, arena);
    message->scheduling = describe(&statistics->scheduling, arena);
    message->commits = describe(&statistics->commits, arena);
    message->committed_records = statistics->committed_records;
    message->throttled = statistics->throttled;
    message->requests = describe_table(statistics->requests, NULL, &message->n_requests, arena);
    for (size_t i = 0; i < message->n_requests; i++)
        message->requests[i]->name = (char *)statistics_request_name(message->requests[i]->id);
    const uint32_t *only = privacy_hides(call, SECRET_JOBS | SECRET_USERS) ? &call->uid : NULL;
    message->users = describe_table(statistics->users, only, &message->n_users, arena);
    call_succeed(call);
}

void statistics_reset(struct call *call)
{
    call_stop_clock(call);
    start_afresh(call->server->statistics);
    job_counts__init(&call->server->cluster->tally);
    call_succeed(call);
}
