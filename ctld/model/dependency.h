/* dependency.h - one condition of --dependency, and its text. depend.h gives it life. */
#pragma once

#include "common/base/indexes.h"
#include "common/base/units.h"
#include "common/wire/message.h"

enum { DEPEND_MAX_JOBS = 10000 };

struct dependency {
    Condition condition;
    uint32_t job;           /* 0 for singleton */
    uint32_t array, index;  /* the element by which `job` was named, if the first is not 0 */
    uint32_t delay_minutes; /* of after:ID+MINUTES */
    bool is_array;          /* `job` is all of an array */
    bool is_met, is_dead;   /* the first only for a moment: it is then dropped */
    int64_t due_ms;         /* when the delay is over, or 0 until it has begun */
};

/* Starts as {0}. */
struct dependencies {
    struct dependency *items;
    uint32_t count;
    bool needs_one; /* they were joined by ? */
};

#define AUTO_DEPENDENCIES __attribute__((cleanup(dependencies_clear)))
void dependencies_clear(struct dependencies *list);

/* Reads "afterok:1:2_3,after:4+10". NULL is the empty list. In each item, `job` is the number as typed. */
int dependencies_parse(const char *text, struct dependencies *list, struct error *err);
/* "afterok:7_3" */
struct brief dependency_text(const struct dependency *dependency);
/* "7", "7_3" or "7_*" */
struct brief dependency_subject(const struct dependency *dependency);
