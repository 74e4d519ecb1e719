/* units.c - parsing that never wraps around, and Slurm's ways to print amounts. */
#include "common/base/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <time.h>

static const char memory_units[] = "MGTP";

uint64_t saturating_add(uint64_t a, uint64_t b)
{
    uint64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? UINT64_MAX : sum;
}

uint64_t saturating_multiply(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

int compare_u32(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* Reads the digits at *cursor, if there are any. */
static bool scan_digits(const char **cursor, uint64_t *number)
{
    const char *start = *cursor;
    for (*number = 0; isdigit((unsigned char)**cursor); ++*cursor)
        *number = saturating_add(saturating_multiply(*number, 10), (uint64_t)(**cursor - '0'));
    return *cursor != start;
}

int parse_u32(const char *text, uint32_t min, uint32_t max, uint32_t *number, struct error *err)
{
    const char *rest = text;
    uint64_t value;
    if (!scan_digits(&rest, &value) || *rest)
        return error_set(err, ERR_INVALID, "'%.80s' is not a whole number", text);
    if (value < min || value > max)
        return error_set(err, ERR_INVALID, "%.80s is not between %u and %u", text, min, max);
    *number = (uint32_t)value;
    return 0;
}

int parse_memory(const char *text, uint64_t *mib, struct error *err)
{
    const char *rest = text;
    uint64_t value;
    bool has_digits = scan_digits(&rest, &value);
    int letter = *rest ? toupper((unsigned char)*rest++) : 'M';
    const char *unit = strchr(memory_units, letter);
    if (!has_digits || (!unit && letter != 'K') || (*rest && strcasecmp(rest, "b") != 0))
        return error_set(err, ERR_INVALID, "'%.80s' is not a memory size, such as 500M or 4G", text);
    if (unit)
        value = saturating_multiply(value, UINT64_C(1) << (10 * (unit - memory_units)));
    else if (value != UINT64_MAX)
        value = value / 1024 + (value % 1024 != 0);
    if (value > MEMORY_MAX_MIB)
        return error_set(err, ERR_INVALID, "%.80s is too large: sizes end at %" PRIu64 "M", text, MEMORY_MAX_MIB);
    *mib = value;
    return 0;
}

/* The seconds in "A[:B[:C]]". Without days, one or two fields begin with minutes; otherwise with hours. */
static bool scan_clock(const char *text, bool after_days, uint64_t *seconds)
{
    size_t fields = 0;
    *seconds = 0;
    do {
        uint64_t field;
        if (++fields > 3 || !scan_digits(&text, &field))
            return false;
        *seconds = saturating_add(saturating_multiply(*seconds, 60), field);
    } while (*text == ':' && *++text);
    for (size_t wanted = after_days ? 3 : 2; fields < wanted; fields++)
        *seconds = saturating_multiply(*seconds, 60);
    return !*text && text[-1] != ':';
}

int parse_minutes(const char *text, uint32_t *minutes, struct error *err)
{
    if (strcasecmp(text, "UNLIMITED") == 0 || strcasecmp(text, "INFINITE") == 0 || strcmp(text, "-1") == 0) {
        *minutes = MINUTES_UNLIMITED;
        return 0;
    }
    const char *rest = text;
    uint64_t days, seconds;
    bool has_days = scan_digits(&rest, &days) && *rest == '-';
    if (!scan_clock(has_days ? rest + 1 : text, has_days, &seconds))
        return error_set(err, ERR_INVALID, "'%.80s' is not a time, such as 30, 2:00:00 or 1-12", text);
    if (has_days)
        seconds = saturating_add(seconds, saturating_multiply(days, 86400));
    uint64_t rounded = saturating_add(seconds, 59) / 60;
    if (rounded >= MINUTES_UNLIMITED)
        return error_set(err, ERR_INVALID, "%.80s is too long; UNLIMITED asks for no limit", text);
    *minutes = (uint32_t)rounded;
    return 0;
}

int parse_signal(const char *text, uint32_t *signal, struct error *err)
{
    const char *name = strncasecmp(text, "SIG", 3) == 0 ? text + 3 : text;
    for (int number = 1; number < NSIG; number++) {
        if (sigabbrev_np(number) && strcasecmp(sigabbrev_np(number), name) == 0) {
            *signal = (uint32_t)number;
            return 0;
        }
    }
    if (parse_u32(text, 1, NSIG - 1, signal, err) < 0)
        return error_set(err, ERR_INVALID, "Unknown job signal: %.80s", text);
    return 0;
}

struct brief briefly(const char *format, ...)
{
    struct brief brief;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(brief.text, sizeof brief.text, format, arguments);
    va_end(arguments);
    return brief;
}

struct brief format_number(uint64_t number)
{
    /* Most cells of a listing are numbers, and printf() would take most of its time. */
    struct brief brief = { "" };
    size_t length = 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10)
        length++;
    for (uint64_t rest = number; length; rest /= 10)
        brief.text[--length] = (char)('0' + rest % 10);
    return brief;
}

struct brief format_memory(uint64_t mib)
{
    const char *unit = memory_units;
    for (; mib && mib % 1024 == 0 && unit[1]; unit++)
        mib /= 1024;
    return briefly("%" PRIu64 "%c", mib, *unit);
}

struct brief format_memory_roughly(uint64_t mib)
{
    const uint64_t tib = UINT64_C(1) << 20, pib = UINT64_C(1) << 30;
    uint64_t unit = mib >= pib ? pib : tib;
    if (mib < tib || mib % unit == 0)
        return format_memory(mib);
    return briefly("%.2f%c", (double)mib / (double)unit, unit == pib ? 'P' : 'T');
}

struct brief format_duration(int64_t seconds)
{
    int hours = (int)(seconds / 3600 % 24), minutes = (int)(seconds / 60 % 60), rest = (int)(seconds % 60);
    if (seconds >= 86400)
        return briefly("%" PRId64 "-%02d:%02d:%02d", seconds / 86400, hours, minutes, rest);
    return briefly("%02d:%02d:%02d", hours, minutes, rest);
}

struct brief format_duration_short(int64_t seconds)
{
    if (seconds >= 86400)
        return format_duration(seconds);
    if (seconds >= 3600)
        return briefly("%d:%02d:%02d", (int)(seconds / 3600), (int)(seconds / 60 % 60), (int)(seconds % 60));
    return briefly("%d:%02d", (int)(seconds / 60), (int)(seconds % 60));
}

struct brief format_limit(uint32_t minutes)
{
    return minutes == MINUTES_UNLIMITED ? briefly("UNLIMITED") : format_duration(minutes * INT64_C(60));
}

struct brief format_limit_short(uint32_t minutes)
{
    return minutes == MINUTES_UNLIMITED ? briefly("UNLIMITED") : format_duration_short(minutes * INT64_C(60));
}

struct brief format_date(int64_t wall_ms)
{
    struct brief brief = { "" };
    struct tm fields;
    time_t seconds = wall_ms / 1000;
    if (localtime_r(&seconds, &fields))
        strftime(brief.text, sizeof brief.text, "%Y-%m-%dT%H:%M:%S", &fields);
    return brief;
}

struct brief format_date_near(int64_t wall_ms, int64_t now_ms)
{
    const size_t day_length = sizeof "2026-01-31T" - 1;
    struct brief date = format_date(wall_ms);
    return strncmp(date.text, format_date(now_ms).text, day_length) == 0 ? briefly("%s", date.text + day_length) : date;
}
