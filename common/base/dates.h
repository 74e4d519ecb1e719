/* dates.h - moments, as --begin and --deadline take them. */
#pragma once

#include "common/base/error.h"

#include <stdint.h>

/*
 * now[+COUNT[UNIT]], or a day, a time of day or both, in local time. A time with no day is the next such time, and a
 * day with no year the next such day.
 */
int parse_date(const char *text, int64_t now_ms, int64_t *wall_ms, struct error *err);
/* The same, but a time with no day is today's, and a day with no year is this year's. It may lie before 1970. */
int parse_past_date(const char *text, int64_t now_ms, int64_t *wall_ms, struct error *err);
