/*
 * meter.c - the kernel knows exactly the peak of the largest process of a task, but not that of several together.
 * So their sum is sampled as well, often at first and then seldom, and the higher figure counts.
 */
#include "noded/step/meter.h"

#include "common/base/loop.h"
#include "noded/step/tree.h"

#include <stdlib.h>
#include <sys/param.h>

enum { FIRST_SAMPLE_MS = 500, LONGEST_SAMPLE_MS = 30000 };

struct meter {
    const Launch *launch;
    const pid_t *pids;
    uint64_t *peaks_kib; /* beside them */
    struct event *timer;
    int64_t period_ms;
    Usage usage;
};

static void note_size(struct meter *meter, size_t task, uint64_t kib)
{
    meter->peaks_kib[task] = MAX(meter->peaks_kib[task], kib);
}

static void on_sample_due(evutil_socket_t fd, short what, void *self)
{
    struct meter *meter = self;
    for (size_t i = 0; i < meter->launch->n_tasks; i++)
        if (meter->pids[i] > 0)
            note_size(meter, i, tree_resident_kib(meter->pids[i]));
    meter->period_ms = MIN(meter->period_ms * 5 / 4, LONGEST_SAMPLE_MS);
    timer_start(meter->timer, meter->period_ms);
}

struct meter *meter_create(struct event_base *base, const Launch *launch, const pid_t *pids)
{
    struct meter *meter = xcalloc(1, sizeof *meter);
    *meter = (struct meter){
        .launch = launch,
        .pids = pids,
        .peaks_kib = xcalloc(launch->n_tasks, sizeof *meter->peaks_kib),
        .timer = timer_new(base, on_sample_due, meter),
        .period_ms = FIRST_SAMPLE_MS,
        .usage = USAGE__INIT,
    };
    timer_start(meter->timer, meter->period_ms);
    return meter;
}

void meter_destroy(struct meter *meter)
{
    event_free(meter->timer);
    free(meter->peaks_kib);
    free(meter);
}

static uint64_t microseconds(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000 + (uint64_t)time.tv_usec;
}

void meter_note_end(struct meter *meter, pid_t pid, const struct rusage *used)
{
    size_t task = 0; /* also for an orphan, whose task is no longer known */
    for (size_t i = 0; i < meter->launch->n_tasks; i++)
        if (meter->pids[i] == pid)
            task = i;
    note_size(meter, task, (uint64_t)used->ru_maxrss);
    meter->usage.user_us += microseconds(used->ru_utime);
    meter->usage.system_us += microseconds(used->ru_stime);
}

Usage *meter_read(struct meter *meter)
{
    Usage *usage = &meter->usage;
    usage->tasks = (uint32_t)meter->launch->n_tasks;
    usage->peak_sum_kib = 0;
    for (size_t i = 0; i < usage->tasks; i++) {
        usage->peak_sum_kib += meter->peaks_kib[i];
        if (meter->peaks_kib[i] > usage->peak_kib) {
            usage->peak_kib = meter->peaks_kib[i];
            usage->peak_task = meter->launch->tasks[i];
        }
    }
    return usage;
}
