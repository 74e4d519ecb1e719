/* remarks.h - all that there is to say about a configuration. Reading goes on after an error, to find the next. */
#pragma once

#include "common/base/error.h"
#include "common/base/text.h"

/* Starts as {0}. */
struct remarks {
    struct strings errors, warnings;
    struct strings idle; /* the keys, and the words of keys, that have no effect; each once */
};

#define AUTO_REMARKS __attribute__((cleanup(remarks_clear)))
void remarks_clear(struct remarks *remarks);

/* `origin` is "FILE:LINE", or NULL. After a few hundred of a kind, the rest are dropped. */
void remark_error(struct remarks *remarks, const char *origin, const char *format, ...) PRINTF_LIKE(3, 4);
void remark_warning(struct remarks *remarks, const char *origin, const char *format, ...) PRINTF_LIKE(3, 4);
void remark_idle(struct remarks *remarks, const char *format, ...) PRINTF_LIKE(2, 3);
/* Whether there is no point in looking for more errors. */
bool remarks_are_full(const struct remarks *remarks);

/* Fails with as many of the errors as fit, if there are any. */
int remarks_check(const struct remarks *remarks, struct error *err);
/* "no effect: A, B", or NULL. */
char *remarks_describe_idle(const struct remarks *remarks);
