/*
 * warden.c - a cheap count that is never too low comes first, and the exact one only if that is over a limit.
 *
 * The runs of one job on a node share its limit. Each leaves its latest counts in the spool for the others, and it is
 * the largest that is stopped.
 */
#include "noded/step/warden.h"

#include "common/base/files.h"
#include "common/base/loop.h"
#include "noded/spool.h"
#include "noded/step/tree.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { FIRST_SAMPLE_MS = 250, LONGEST_SAMPLE_MS = 2000, SECOND_LOOK_MS = 100 };

struct counts {
    uint64_t rough_kib, exact_kib; /* the second is 0 unless it was needed */
};

struct warden {
    const struct site *site;
    const Bounds *bounds;
    excess_fn *exceed;
    void *context;
    struct event *timer;
    int64_t period_ms;
    bool was_over;
    char *path; /* of its counts */
};

static struct counts sum_of(const struct strings *fellows, uint64_t *largest_kib)
{
    struct counts sum = { 0 };
    for (size_t i = 0; i < fellows->count; i++) {
        AUTO_FREE char *path = spool_path(fellows->items[i], SPOOL_MEMORY);
        AUTO_TEXT struct text content = { 0 };
        struct counts each = { 0 };
        if (file_read(path, sizeof each, &content, &(struct error){ 0 }) == 0 && content.length == sizeof each)
            memcpy(&each, content.data, sizeof each);
        sum = (struct counts){ sum.rough_kib + each.rough_kib, sum.exact_kib + each.exact_kib };
        *largest_kib = MAX(*largest_kib, each.exact_kib);
    }
    return sum;
}

/* Returns whether this run is to blame for a limit that is broken. `is_alone` says that it breaks it by itself. */
static bool take_sample(const struct warden *warden, Excess *excess, bool *is_alone)
{
    const Bounds *bounds = warden->bounds;
    uint64_t job_kib = bounds->job_memory_mib * 1024,
             own_kib = bounds->memory_mib ? bounds->memory_mib * 1024 : job_kib;
    uint64_t largest_kib = 0;
    AUTO_STRINGS struct strings fellows = spool_fellows(warden->site->folder);
    struct counts own = { tree_memory_kib(false) }, others = sum_of(&fellows, &largest_kib);
    if (own.rough_kib > own_kib || own.rough_kib + others.rough_kib > job_kib)
        own.exact_kib = tree_memory_kib(true);
    if (fellows.count)
        file_replace(warden->path, &own, sizeof own, 0600, &(struct error){ 0 });
    else
        unlink(warden->path);

    *is_alone = own.exact_kib > own_kib;
    excess->is_sampled = true;
    excess->is_jobs = !*is_alone || !bounds->memory_mib;
    excess->limit_mib = excess->is_jobs ? bounds->job_memory_mib : bounds->memory_mib;
    excess->peak_kib = own.exact_kib + (excess->is_jobs ? others.exact_kib : 0);
    return *is_alone || (excess->peak_kib > job_kib && own.exact_kib >= largest_kib);
}

/* It takes two samples in a row: the processes are not all counted at one instant, and others' counts are old. */
static void on_sample_due(evutil_socket_t fd, short what, void *self)
{
    struct warden *warden = self;
    Excess excess = EXCESS__INIT;
    bool is_alone, is_over = take_sample(warden, &excess, &is_alone);
    if (is_over && warden->was_over) {
        warden->exceed(warden->context, &excess);
        return;
    }
    warden->was_over = is_over;
    warden->period_ms = is_over ? LONGEST_SAMPLE_MS : MIN(warden->period_ms * 5 / 4, LONGEST_SAMPLE_MS);
    timer_start(warden->timer, is_alone ? SECOND_LOOK_MS : warden->period_ms);
}

struct warden *warden_create(struct event_base *base, const struct site *site, const Bounds *bounds, excess_fn *exceed,
                             void *context)
{
    if (!bounds || !bounds->job_memory_mib || site->has_memory_controller)
        return NULL;
    struct warden *warden = xcalloc(1, sizeof *warden);
    *warden = (struct warden){ site,
                               bounds,
                               exceed,
                               context,
                               timer_new(base, on_sample_due, warden),
                               FIRST_SAMPLE_MS,
                               .path = spool_path(site->folder, SPOOL_MEMORY) };
    timer_start(warden->timer, warden->period_ms);
    return warden;
}

void warden_destroy(struct warden *warden)
{
    if (!warden)
        return;
    event_free(warden->timer);
    unlink(warden->path);
    free(warden->path);
    free(warden);
}
