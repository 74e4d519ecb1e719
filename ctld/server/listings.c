/* listings.c - a long list of jobs goes out a chunk at a time, each when the last has been taken. */
#include "ctld/server/listings.h"

#include "common/config/keys.h"
#include "ctld/model/node.h"
#include "ctld/sched/filter.h"
#include "ctld/sched/forecast.h"
#include "ctld/server/privacy.h"
#include "ctld/server/rows.h"
#include "ctld/server/rule_rows.h"

enum { CHUNK_ROWS = 500, CHUNK_BYTES = 1 << 20, STRETCH_JOBS = 30000 };
enum { CHUNK_EXPLANATIONS = 100 }; /* they take longer to find than to send */

struct cursor {
    struct stretch stretch;
    struct selection selection; /* from the last of that */
    struct arena memory;        /* of the selection */
    size_t next;
    const struct forecast *forecasts;
    size_t forecast_count;
};

static void add_forecast(const struct cursor *cursor, JobRow *row)
{
    const struct forecast *found = cursor->forecast_count ? bsearch(&row->id, cursor->forecasts, cursor->forecast_count,
                                                                    sizeof *found, compare_u32)
                                                          : NULL;
    if (!found || row->state != JOB_STATE__PENDING)
        return;
    SET(row, expected_start_ms, found->start_ms);
    row->expected_nodes = found->nodes;
}

static int select_more(struct call *call, struct error *err)
{
    struct cursor *cursor = call->state;
    arena_clear(&cursor->memory);
    cursor->next = 0;
    return filter_select_stretch(call->server->cluster, call->request->list_jobs->filter, &cursor->stretch,
                                 &cursor->selection, &cursor->memory, err);
}

static void drop_selection(struct call *call)
{
    arena_clear(&((struct cursor *)call->state)->memory);
}

static void send_jobs(struct call *call)
{
    const ListJobs *request = call->request->list_jobs;
    const struct cluster *cluster = call->server->cluster;
    struct cursor *cursor = call->state;
    unsigned extras = (request->with_setup ? ROW_WITH_SETUP : 0) | (request->with_why ? ROW_WITH_WHY : 0) |
                      (request->with_steps ? ROW_WITH_STEPS : 0) | (request->with_shares ? ROW_WITH_SHARES : 0);
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_FREE JobRow **rows = NULL;
    for (size_t bytes = 0;
         cursor->next < cursor->selection.count && call->reply.n_jobs < CHUNK_ROWS && bytes < CHUNK_BYTES;) {
        struct pick pick = cursor->selection.picks[cursor->next++];
        const struct job *job = job_find(cluster, pick.job);
        if (!job || !filter_wants_state(request->filter, job))
            continue;
        AUTO_INDEXES struct indexes meant = job->member ? filter_elements(pick, job) : (struct indexes){ 0 };
        if (job->member && !meant.count)
            continue;
        JobRow *row = rows_job(cluster, job, extras, &arena);
        row->array = job->member ? rows_array_part(job, &meant, &arena) : NULL;
        if (request->with_factors)
            rule_rows_add_factors(cluster, job, row, &arena);
        add_forecast(cursor, row);
        ARRAY_PUSH(rows, call->reply.n_jobs, row);
        bytes += job_row__get_packed_size(row) + (request->with_why ? CHUNK_BYTES / CHUNK_EXPLANATIONS : 0);
    }
    call->reply.jobs = rows;
    struct error err;
    bool is_used_up = cursor->next == cursor->selection.count;
    if (is_used_up && cursor->stretch.from == cursor->stretch.end)
        call_succeed(call);
    else if (is_used_up && select_more(call, &err) < 0)
        call_fail(call, &err);
    else
        call_send_part(call);
}

void listings_jobs(struct call *call)
{
    JobFilter *filter = call->request->list_jobs->filter;
    struct cursor *cursor = call->state = arena_alloc(&call->memory, 1, sizeof *cursor);
    struct error err;
    cursor->stretch = (struct stretch){ 0, call->server->cluster->next_job_id, STRETCH_JOBS };
    call->on_end = drop_selection;
    privacy_narrow(call, &filter->uids, &filter->n_uids);
    if ((filter->n_ids == 1 && privacy_check_job(call, filter->ids[0], &err) < 0) || select_more(call, &err) < 0) {
        call_fail(call, &err);
    } else if (filter->n_ids == 1 && !cursor->selection.targets->is_found &&
               !array_find(call->server->cluster, filter->ids[0])) {
        call_refuse(call, ERR_NO_JOB, "there is no job %s", filter_label(cursor->selection.targets).text);
    } else {
        if (call->request->list_jobs->with_start) {
            server_touch_fully(call->server);
            cursor->forecasts = forecast_all(call->server->cluster, &cursor->forecast_count, &call->memory);
        }
        call->on_drained = send_jobs;
        send_jobs(call);
    }
}

void listings_nodes(struct call *call)
{
    const struct cluster *cluster = call->server->cluster;
    const char *names = call->request->list_nodes->names;
    size_t count = cluster->config->node_count;
    struct error err;
    AUTO_FREE struct node **named = names ? cluster_select_nodes(cluster, names, &count, &err) : NULL;
    if (names && !named) {
        call_fail(call, &err);
        return;
    }
    NodeRow **rows = arena_alloc(&call->memory, CHUNK_ROWS, sizeof(NodeRow *));
    if (named && count == 1 && named[0]->left_ms && strcasecmp(names, "ALL") != 0) {
        call_refuse(call, ERR_NO_NODE, "node %s left the cluster at %s", named[0]->name,
                    format_date(named[0]->left_ms).text);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        if ((named ? named[i] : cluster->nodes[i])->left_ms)
            continue;
        if (call->reply.n_nodes == CHUNK_ROWS)
            call_send_part(call);
        call->reply.nodes = rows;
        rows[call->reply.n_nodes++] = rows_node(cluster, named ? named[i] : cluster->nodes[i], &call->memory);
    }
    call_succeed(call);
}

void listings_partitions(struct call *call)
{
    const struct cluster *cluster = call->server->cluster;
    Reply *reply = &call->reply;
    reply->n_partitions = cluster->config->partition_count;
    reply->partitions = arena_alloc(&call->memory, reply->n_partitions, sizeof(PartitionRow *));
    for (size_t i = 0; i < reply->n_partitions; i++)
        reply->partitions[i] = rows_partition(cluster, &cluster->partitions[i], &call->memory);
    call_succeed(call);
}

void listings_licenses(struct call *call)
{
    const struct cluster *cluster = call->server->cluster;
    Reply *reply = &call->reply;
    reply->n_licenses = cluster->config->license_list.count;
    reply->licenses = arena_alloc(&call->memory, reply->n_licenses, sizeof(LicenseRow *));
    for (size_t i = 0; i < reply->n_licenses; i++) {
        LicenseRow *row = reply->licenses[i] = message_new(&license_row__descriptor, &call->memory);
        row->name = (char *)cluster->config->license_list.items[i].name;
        row->total = cluster->config->license_list.items[i].count;
        row->used = cluster->licenses_used[i];
    }
    call_succeed(call);
}

void listings_settings(struct call *call)
{
    AUTO_FREE Setting **settings = NULL;
    for (const struct key *key = cluster_keys; key->name; key++) {

        Setting *setting = message_new(&setting__descriptor, &call->memory);
        setting->key = (char *)key->name;
        setting->value = arena_take(&call->memory, key_show(key, call->server->config));
        ARRAY_PUSH(settings, call->reply.n_settings, setting);
    }
    call->reply.settings = settings;
    call_succeed(call);
}
