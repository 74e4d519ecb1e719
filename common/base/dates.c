/* dates.c - tries each way to write a day with each way to write a time. */
#include "common/base/dates.h"

#include "common/base/text.h"
#include "common/base/units.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

enum { HOUR_S = 3600, DAY_S = 24 * HOUR_S, LONGEST_OFFSET_DAYS = 100 * 365 };
enum rollover { STAYS, NEXT_DAY, NEXT_YEAR }; /* if the moment has passed */

static const struct day_form {
    const char *format;
    enum rollover rollover;
    int days_later;
} day_forms[] = {
    { "%Y-%m-%d" },        { "%m/%d/%y" }, { "%m.%d.%y" }, { "%m/%d", NEXT_YEAR },          { "%m.%d", NEXT_YEAR },
    { "%m%d", NEXT_YEAR }, { "%m%d%y" },   { "today" },    { "tomorrow", .days_later = 1 }, { "", NEXT_DAY },
};

static const struct time_form {
    const char *format;
    int hour;
} time_forms[] = {
    { "%H:%M:%S" }, { "%H:%M" },         { "%I:%M:%S %p" }, { "%I:%M %p" },    { "%I %p" }, { "midnight" },
    { "noon", 12 }, { "elevenses", 11 }, { "fika", 15 },    { "teatime", 16 }, { "" },
};

static bool read_offset(const char *text, int64_t *seconds)
{
    static const struct {
        const char *word;
        int64_t seconds;
    } units[] = {
        { "seconds", 1 }, { "minutes", 60 }, { "hours", HOUR_S }, { "days", DAY_S }, { "weeks", DAY_S * 7L }
    };
    char *unit;
    text += strspn(text, " ");
    *seconds = 0;
    if (*text != '+' && *text != '-')
        return !*text;
    const char *digits = text + 1 + strspn(text + 1, " ");
    uint64_t count = strtoull(digits, &unit, 10);
    unit += strspn(unit, " ");
    for (size_t i = 0; isdigit((unsigned char)*digits) && i < COUNT_OF(units); i++) {
        if (strncasecmp(units[i].word, unit, strlen(unit)) == 0) {
            count = saturating_multiply(count, (uint64_t)units[i].seconds);
            *seconds = *text == '-' ? -(int64_t)(count % INT64_MAX) : (int64_t)(count % INT64_MAX);
            return count <= (uint64_t)LONGEST_OFFSET_DAYS * DAY_S;
        }
    }
    return false;
}

/* strptime() takes a single digit for a month or a day, which would read "15" as the fifth of January. */
static bool is_run_together(const struct day_form *day, size_t length)
{
    return starts_with(day->format, "%m%d") && length != strlen(day->format);
}

static bool read_as(const char *text, const struct day_form *day, const struct time_form *clock, time_t now,
                    bool looks_ahead, time_t *moment)
{
    struct tm fields;
    localtime_r(&now, &fields);
    fields.tm_hour = clock->hour;
    fields.tm_min = fields.tm_sec = 0;
    fields.tm_isdst = -1;
    const char *rest = strptime(text, day->format, &fields);
    if (!rest || is_run_together(day, (size_t)(rest - text)))
        return false;
    size_t separators = strspn(rest, "-t ") > 0 && *day->format && *clock->format && strcmp(rest, "teatime") != 0;
    if (isdigit((unsigned char)*rest) && rest > text && isdigit((unsigned char)rest[-1]))
        return false;
    if (!(rest = strptime(rest + separators, clock->format, &fields)) || *rest)
        return false;

    struct tm checked = fields;
    bool has_passed = mktime(&checked) <= now && looks_ahead;
    if (checked.tm_mday != fields.tm_mday) /* the 31st of a short month */
        return false;
    fields.tm_mday += day->days_later + (has_passed && day->rollover == NEXT_DAY);
    fields.tm_year += has_passed && day->rollover == NEXT_YEAR;
    return (*moment = mktime(&fields)) > 0 || !looks_ahead;
}

static int read_date(const char *text, int64_t now_ms, bool looks_ahead, int64_t *wall_ms, struct error *err)
{
    AUTO_FREE char *lower = xstrdup(text);
    for (char *c = lower; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    int64_t offset_s;
    if (starts_with(lower, "now") && read_offset(lower + strlen("now"), &offset_s) && now_ms + offset_s * 1000 > 0) {
        *wall_ms = now_ms + offset_s * 1000;
        return 0;
    }
    for (size_t i = 0; *text && i < COUNT_OF(day_forms) * COUNT_OF(time_forms); i++) {
        time_t moment;
        if (read_as(lower, &day_forms[i / COUNT_OF(time_forms)], &time_forms[i % COUNT_OF(time_forms)], now_ms / 1000,
                    looks_ahead, &moment)) {
            *wall_ms = moment * INT64_C(1000);
            return 0;
        }
    }
    return error_set(err, ERR_INVALID, "'%.80s' is not a moment, such as 16:00, now+2hours or 2030-01-31T08:00", text);
}

int parse_date(const char *text, int64_t now_ms, int64_t *wall_ms, struct error *err)
{
    return read_date(text, now_ms, true, wall_ms, err);
}

int parse_past_date(const char *text, int64_t now_ms, int64_t *wall_ms, struct error *err)
{
    return read_date(text, now_ms, false, wall_ms, err);
}
