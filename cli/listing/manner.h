/* manner.h - how dates and amounts of memory read, throughout one listing. */
#pragma once

#include "common/base/text.h"
#include "common/base/units.h"

/* {0} is the usual manner. */
struct manner {
    const char *cluster;     /* for the columns that name it */
    const char *time_format; /* "relative", one for strftime(), or NULL */
    char unit;               /* of memory: one of KMGTP, or 0 */
    bool keeps_units;
};

/* $SLURM_TIME_FORMAT. It is NULL for the standard one, and after a warning for one that makes no sense. */
const char *manner_time_format(const char *program);
void manner_add_date(const struct manner *manner, int64_t wall_ms, int64_t now_ms, struct text *text);
/* `unit` is the one that the amount is in. */
struct brief manner_memory(const struct manner *manner, uint64_t amount, char unit);
