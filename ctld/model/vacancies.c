/* vacancies.c - for each partition and each of a few counts of CPUs, a row of times. It catches up when it is asked. */
#include "ctld/model/vacancies.h"

#include "common/base/minima.h"
#include "ctld/model/allocation.h"
#include "ctld/model/node.h"
#include "ctld/model/timing.h"

#include <stdlib.h>
#include <sys/param.h>

/* A request is rounded down to one of these. The last row is for nodes that are wholly idle. */
static const uint32_t counts[] = { 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128 };
enum { IDLE_ROW = COUNT_OF(counts), ROW_COUNT };

struct board {
    struct minima rows[ROW_COUNT];
    uint32_t *places; /* in the partition, by a node's index */
};

struct vacancies {
    struct arena memory;
    struct board *boards; /* beside the partitions. NULL until they are asked for */
    bool *is_stale;       /* by a node's index */
    uint32_t *stale;
    size_t stale_count;
};

struct vacancies *vacancies_create(void)
{
    return xcalloc(1, sizeof(struct vacancies));
}

void vacancies_destroy(struct vacancies *vacancies)
{
    arena_clear(&vacancies->memory);
    free(vacancies);
}

void vacancies_reset(struct cluster *cluster)
{
    arena_clear(&cluster->vacancies->memory);
    *cluster->vacancies = (struct vacancies){ 0 };
}

void vacancies_note(struct cluster *cluster, const struct node *node)
{
    struct vacancies *vacancies = cluster->vacancies;
    if (!vacancies->boards || vacancies->is_stale[node->index])
        return;
    vacancies->is_stale[node->index] = true;
    vacancies->stale[vacancies->stale_count++] = node->index;
}

static void set_up(const struct cluster *cluster, struct vacancies *vacancies)
{
    struct arena *memory = &vacancies->memory;
    size_t node_count = cluster->config->node_count;
    vacancies->boards = arena_alloc(memory, cluster->config->partition_count, sizeof *vacancies->boards);
    for (size_t i = 0; i < cluster->config->partition_count; i++) {
        const struct partition *partition = &cluster->partitions[i];
        struct board *board = &vacancies->boards[i];
        for (size_t row = 0; row < ROW_COUNT; row++)
            board->rows[row] = minima_create(partition->node_count, memory);
        board->places = arena_alloc(memory, node_count, sizeof *board->places);
        for (uint32_t place = 0; place < partition->node_count; place++)
            board->places[partition->nodes[place]->index] = place;
    }
    vacancies->is_stale = arena_alloc(memory, node_count, sizeof *vacancies->is_stale);
    vacancies->stale = arena_alloc(memory, node_count, sizeof *vacancies->stale);
    for (uint32_t i = 0; i < node_count; i++)
        vacancies->stale[vacancies->stale_count++] = i;
}

struct tenancy {
    int64_t end_ms;
    uint64_t cpus;
};

static int compare_ends(const void *left, const void *right)
{
    const struct tenancy *a = left, *b = right;
    return (a->end_ms > b->end_ms) - (a->end_ms < b->end_ms);
}

static void find_times(const struct node *node, int64_t times_ms[ROW_COUNT])
{
    AUTO_FREE struct tenancy *tenancies = NULL;
    size_t count = 0, gone = 0;
    uint64_t used = 0, size = node->sizing.size.cpus;
    for (const struct share *share = node->load.shares; share; share = share->next) {
        if (share->job && !job_is_suspended(share->job)) {
            ARRAY_PUSH(tenancies, count, (struct tenancy){ timing_latest_end(share->job), share->size.cpus });
            used += share->size.cpus;
        }
    }
    if (count > 1)
        qsort(tenancies, count, sizeof *tenancies, compare_ends);
    for (size_t row = 0; row < ROW_COUNT; row++) {
        uint64_t wanted = row == IDLE_ROW ? size : counts[row];
        while (wanted <= size && gone < count && used + wanted > size)
            used -= tenancies[gone++].cpus;
        times_ms[row] = !node->in_service || wanted > size ? NEVER_MS : gone ? tenancies[gone - 1].end_ms : VACANT_NOW;
    }
}

static void catch_up(const struct cluster *cluster, struct vacancies *vacancies)
{
    if (!vacancies->boards)
        set_up(cluster, vacancies);
    while (vacancies->stale_count) {
        const struct node *node = cluster->nodes[vacancies->stale[--vacancies->stale_count]];
        int64_t times_ms[ROW_COUNT];
        vacancies->is_stale[node->index] = false;
        find_times(node, times_ms);
        for (size_t i = 0; i < node->partition_count; i++) {
            struct board *board = &vacancies->boards[node->partitions[i] - cluster->partitions];
            for (size_t row = 0; row < ROW_COUNT; row++)
                minima_set(&board->rows[row], board->places[node->index], times_ms[row]);
        }
    }
}

static size_t row_for(const struct demand *way)
{
    uint64_t least = MAX(demand_cpus(way, way->min_node_tasks, 0, 1), way->cpus_per_task);
    size_t row = 0;
    while (row + 1 < COUNT_OF(counts) && counts[row + 1] <= least)
        row++;
    return way->terms.is_exclusive ? IDLE_ROW : row;
}

size_t vacancies_next(const struct cluster *cluster, const struct demand *way, size_t from, int64_t by_ms)
{
    catch_up(cluster, cluster->vacancies);
    const struct board *board = &cluster->vacancies->boards[way->partition - cluster->partitions];
    return minima_next(&board->rows[row_for(way)], from, by_ms);
}
