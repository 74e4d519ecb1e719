/* hostlist.c - refuses the lists that are sound but long. They teach nothing new, and would take all the time. */
#include "common/base/hostlist.h"

#include "testsuite/fuzz/doubles/doubles.h"

enum { FEW_NAMES = 300 };

int expand_any(const char *expression, struct strings *names, struct error *err) ORIGINAL(hostlist_expand);
int expand_few(const char *expression, struct strings *names, struct error *err) WRAPS(hostlist_expand);

int expand_few(const char *expression, struct strings *names, struct error *err)
{
    uint64_t count = hostlist_count(expression);
    if (count > FEW_NAMES && count <= HOSTLIST_MAX_NAMES)
        return error_set(err, ERR_INVALID, "too long to be worth fuzzing");
    return expand_any(expression, names, err);
}
