/* dates.h - moments, as --begin and --deadline take them. */
#pragma once

#include "common/base/error.h"

#include <stdint.h>

/*
 * now[+COUNT[UNIT]], or a day, a time of day or both, in local time. A time with no day is the next such time, and a
 * day with no year the next such day.
 */
int parse_date(const char *text, int64_t now_ms, int64_t *wall_ms, struct error *err);
