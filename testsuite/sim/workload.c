/* workload.c - many small jobs and a few very wide ones, with loose time limits, and more of them by day. */
#include "testsuite/sim/workload.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

static double draw(uint64_t *seed)
{
    *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (double)(*seed >> 11) / 0x1p53;
}

/* Each doubling is as likely as the next. */
static double draw_between(uint64_t *seed, double low, double high)
{
    return low * pow(high / low, draw(seed));
}

static const struct kind {
    double part;
    uint32_t least_nodes, most_nodes, least_cpus, most_cpus; /* the last two on each node */
    bool has_gpus;
} kinds[] = {
    { 0.0005, 400, 800, NODE_CPUS, NODE_CPUS }, { 0.015, 32, 128, NODE_CPUS, NODE_CPUS },
    { 0.15, 2, 16, NODE_CPUS, NODE_CPUS },      { 0.09, 1, 2, 8, NODE_CPUS, true },
    { 0.3, 1, 1, NODE_CPUS, NODE_CPUS },        { 1, 1, 1, 1, 16 },
};

static Resources invent_request(uint64_t *seed)
{
    static char *const gpus[NODE_GPUS] = { "gpu:1", "gpu:2", "gpu:3", "gpu:4" };
    const struct kind *kind = kinds;
    for (double left = draw(seed); left >= kind->part; kind++)
        left -= kind->part;
    Resources request = RESOURCES__INIT;
    SET(&request, min_nodes, (uint32_t)lround(draw_between(seed, kind->least_nodes, kind->most_nodes)));
    SET(&request, max_nodes, request.min_nodes);
    SET(&request, cpus_per_task, (uint32_t)lround(draw_between(seed, kind->least_cpus, kind->most_cpus)));
    SET(&request, memory_per_cpu_mib, request.cpus_per_task <= 16 && draw(seed) < 0.1 ? 8000 : 3000);
    request.partition = kind->has_gpus ? "gpu" : "main";
    request.gres = kind->has_gpus ? gpus[(request.cpus_per_task - 1) / (NODE_CPUS / NODE_GPUS)] : NULL;
    return request;
}

static int64_t invent_moment(uint64_t *seed)
{
    for (;;) {
        double at = draw(seed);
        if (draw(seed) < 0.75 + 0.25 * sin(at * 7 * 2 * M_PI))
            return (int64_t)(at * (double)WEEK_MS);
    }
}

static int compare_moments(const void *left, const void *right)
{
    const struct work *a = left, *b = right;
    return (a->submit_ms > b->submit_ms) - (a->submit_ms < b->submit_ms);
}

struct work *workload_invent(uint64_t seed, double load)
{
    struct work *all = xcalloc(JOBS, sizeof *all);
    double cpu_ms = 0;
    for (struct work *work = all; work < all + JOBS; work++) {
        work->submit_ms = invent_moment(&seed);
        work->run_ms = (int64_t)draw_between(&seed, 120000, 8 * (double)HOUR_MS);
        work->uid = FIRST_UID + (uint32_t)(draw(&seed) * ACCOUNTS * USERS_EACH);
        work->request = invent_request(&seed);
        cpu_ms += (double)work->run_ms * work->request.min_nodes * work->request.cpus_per_task;
    }
    for (struct work *work = all; work < all + JOBS; work++) {
        work->run_ms = (int64_t)((double)work->run_ms * load * NODES * NODE_CPUS * (double)WEEK_MS / cpu_ms);
        SET(&work->request, minutes, ((uint32_t)((double)work->run_ms * draw_between(&seed, 1, 4) / 600000) + 1) * 10);
    }
    qsort(all, JOBS, sizeof *all, compare_moments);
    return all;
}

uint32_t workload_account(uint32_t uid)
{
    return (uid - FIRST_UID) / USERS_EACH;
}
