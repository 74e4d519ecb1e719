/* complaints.c - a repeated line takes no room of its kind's, so one caller in a loop does not hide the next. */
#include "ctld/server/complaints.h"

#include "common/base/loop.h"
#include "common/base/text.h"

#include <inttypes.h>
#include <stdlib.h>

struct kind {
    const char *format;
    enum log_level level;
    struct strings logged;
    uint64_t left_out;
    char *last; /* of those */
};

struct complaints {
    int64_t period_ms;
    struct event *period; /* runs while there are kinds */
    struct kind *kinds;
    size_t kind_count;
};

static void end_period(evutil_socket_t fd, short what, void *self)
{
    struct complaints *complaints = self;
    for (size_t i = 0; i < complaints->kind_count; i++) {
        struct kind *kind = &complaints->kinds[i];
        if (kind->left_out)
            log_at(kind->level, "left out %" PRIu64 " more line%s like this: %s", kind->left_out,
                   plural(kind->left_out), kind->last);
        strings_clear(&kind->logged);
        free(kind->last);
    }
    free(TAKE(complaints->kinds));
    complaints->kind_count = 0;
}

static struct kind *find_or_add(struct complaints *complaints, enum log_level level, const char *format)
{
    for (size_t i = 0; i < complaints->kind_count; i++)
        if (complaints->kinds[i].format == format)
            return &complaints->kinds[i];
    if (!complaints->kind_count)
        timer_start(complaints->period, complaints->period_ms);
    ARRAY_PUSH(complaints->kinds, complaints->kind_count, (struct kind){ format, level });
    return &complaints->kinds[complaints->kind_count - 1];
}

void complaints_log(struct complaints *complaints, enum log_level level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *line = xvasprintf(format, arguments);
    va_end(arguments);
    struct kind *kind = find_or_add(complaints, level, format);
    if (kind->logged.count == COMPLAINTS_OF_A_KIND || strings_contain(kind->logged.items, kind->logged.count, line)) {
        kind->left_out++;
        xstrset(&kind->last, line);
        return;
    }
    log_at(level, "%s", line);
    strings_add(&kind->logged, line);
}

struct complaints *complaints_create(struct event_base *base, int64_t period_ms)
{
    struct complaints *complaints = xcalloc(1, sizeof *complaints);
    *complaints = (struct complaints){ period_ms, timer_new(base, end_period, complaints) };
    return complaints;
}

void complaints_destroy(struct complaints *complaints)
{
    end_period(-1, 0, complaints);
    event_free(complaints->period);
    free(complaints);
}
