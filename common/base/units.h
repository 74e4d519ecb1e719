/* units.h - counts, memory sizes, durations and dates, as Slurm's users write and read them. */
#pragma once

#include "common/base/error.h"

#include <stdint.h>

#define MINUTES_UNLIMITED UINT32_MAX
#define MEMORY_MAX_MIB ((uint64_t)INT64_MAX)

/* Digits only, within [min, max]. */
int parse_u32(const char *text, uint32_t min, uint32_t max, uint32_t *number, struct error *err);
/* A number of megabytes, or one with K, M, G, T or P and perhaps B, in either case. Kilobytes round up. */
int parse_memory(const char *text, uint64_t *mib, struct error *err);
/* M, M:S, H:M:S, D-H, D-H:M, D-H:M:S, UNLIMITED or INFINITE. Seconds round up. */
int parse_minutes(const char *text, uint32_t *minutes, struct error *err);
/* USR1, SIGUSR1 or 10. */
int parse_signal(const char *text, uint32_t *signal, struct error *err);

/* These stop at UINT64_MAX instead of wrapping. */
uint64_t saturating_add(uint64_t a, uint64_t b);
uint64_t saturating_multiply(uint64_t a, uint64_t b);
/* For qsort() and bsearch(). */
int compare_u32(const void *a, const void *b);

/* Returned by value, so that `format_memory(mib).text` can be an argument with nothing to free. */
struct brief {
    char text[48];
};

struct brief briefly(const char *format, ...) PRINTF_LIKE(1, 2);
struct brief format_number(uint64_t number);
/* Exact, in the largest unit that divides it: 1500M, 2G. */
struct brief format_memory(uint64_t mib);
/* Like format_memory(), but rounded from a terabyte up: 97.66T. */
struct brief format_memory_roughly(uint64_t mib);
/* [D-]HH:MM:SS */
struct brief format_duration(int64_t seconds);
/* [[D-]H:]M:SS, as listings have it. */
struct brief format_duration_short(int64_t seconds);
/* Either of the above, or UNLIMITED. */
struct brief format_limit(uint32_t minutes);
struct brief format_limit_short(uint32_t minutes);
/* 2026-01-31T08:31:02, in local time. */
struct brief format_date(int64_t wall_ms);
/* Only 08:31:02 if that is on the same day as now_ms. */
struct brief format_date_near(int64_t wall_ms, int64_t now_ms);
