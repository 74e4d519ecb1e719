/* manner.c - SLURM_TIME_FORMAT, --units and --noconvert. */
#include "cli/listing/manner.h"

#include "common/base/options.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

const char *manner_time_format(const char *program)
{
    const char *format = getenv("SLURM_TIME_FORMAT");
    if (!format || !*format || strcmp(format, "standard") == 0)
        return NULL;
    if (strcmp(format, "relative") == 0 || strchr(format, '%'))
        return format;
    report(program, "warning", "SLURM_TIME_FORMAT is standard, relative or a format such as '%%a %%T', not '%.80s'",
           format);
    return NULL;
}

static time_t day_number(struct tm fields)
{
    return timegm(&fields) / 86400;
}

static const char *relative_format(const struct tm *then, int64_t now_ms)
{
    struct tm now;
    if (!localtime_r(&(time_t){ now_ms / 1000 }, &now))
        return "%-d %b %Y";
    time_t days = day_number(*then) - day_number(now);
    if (days >= -1 && days <= 1)
        return days < 0 ? "Ystday %H:%M" : days ? "Tomorr %H:%M" : "%H:%M:%S";
    if (days > 1 && days < 7)
        return "%a %H:%M";
    return then->tm_year == now.tm_year ? "%-d %b %H:%M" : "%-d %b %Y";
}

void manner_add_date(const struct manner *manner, int64_t wall_ms, int64_t now_ms, struct text *text)
{
    const char *format = manner->time_format;
    char date[256];
    struct tm fields;
    if (!format || !localtime_r(&(time_t){ wall_ms / 1000 }, &fields)) {
        text_add(text, format_date(wall_ms).text);
        return;
    }
    if (strcmp(format, "relative") == 0)
        format = relative_format(&fields, now_ms);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" /* a date's format takes no arguments */
    text_add_bytes(text, date, strftime(date, sizeof date, format, &fields));
#pragma GCC diagnostic pop
}

/* As in Slurm, the unit moves up while the amount stays whole or ends in .50. */
struct brief manner_memory(const struct manner *manner, uint64_t amount, char unit)
{
    static const char units[] = "KMGTP";
    const char *at = strchr(units, unit), *wanted = manner->unit ? strchr(units, manner->unit) : NULL;
    if (!amount)
        return briefly("0");
    if (wanted) {
        double scaled = (double)amount;
        for (; at < wanted; at++)
            scaled /= 1024;
        for (; at > wanted; at--)
            scaled *= 1024;
        return briefly("%.*f%c", scaled < 0x1p63 && scaled != (double)(uint64_t)scaled ? 2 : 0, scaled, *at);
    }
    for (; !manner->keeps_units && at[1] && amount >= 1024 && amount % 512 == 0; at++, amount /= 1024)
        if (amount % 1024)
            return briefly("%" PRIu64 ".50%c", amount / 1024, at[1]);
    return briefly("%" PRIu64 "%c", amount, *at);
}
