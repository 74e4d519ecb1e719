/* chart.h - the findings of `muster doctor`, which are printed as they come. */
#pragma once

#include "common/base/alloc.h"

#include <stdbool.h>

enum grade { GRADE_OK, GRADE_UNCHECKED, GRADE_WARNING, GRADE_ERROR, GRADE_COUNT };

/* Starts as {0}. */
struct chart {
    const char *check;
    unsigned in_check[GRADE_COUNT], in_all[GRADE_COUNT]; /* findings */
    bool is_shown;                                       /* the latest; of very many alike, the rest are only counted */
};

void chart_begin_check(struct chart *chart, const char *name);
void chart_end_check(struct chart *chart);

void chart_note(struct chart *chart, enum grade grade, const char *format, ...) PRINTF_LIKE(3, 4);
/* What to do about the latest finding. */
void chart_advise(struct chart *chart, const char *format, ...) PRINTF_LIKE(2, 3);
/* Whether this check has noted nothing so far. */
bool chart_is_blank(const struct chart *chart);
