/* hostlist.c - host lists: what is expanded, folded and expanded again is the same names. */
#include "common/base/hostlist.h"

#include "testsuite/fuzz/fuzz.h"

#include <inttypes.h>

static void check_folding(const struct strings *names)
{
    AUTO_STRINGS struct strings again = { 0 };
    AUTO_FREE char *folded = hostlist_fold(names->items, names->count), *first = hostlist_first(folded);
    struct error err;
    REQUIRE(hostlist_expand(folded, &again, &err) == 0, "%s", err.text);
    REQUIRE(again.count == names->count, "%s", folded);
    REQUIRE(hostlist_count(folded) == names->count, "%s", folded);
    for (size_t i = 0; i < names->count; i++)
        REQUIRE_SAME(names->items[i], again.items[i]);
    REQUIRE_SAME(first, names->count ? names->items[0] : "");
}

void fuzz_one(char *text, size_t size)
{
    AUTO_STRINGS struct strings names = { 0 }, sorted = { 0 };
    uint64_t count = hostlist_count(text);
    if (hostlist_expand(text, &names, &(struct error){ 0 }) < 0)
        return;
    REQUIRE(count == names.count, "%" PRIu64 " counted, and %zu there", count, names.count);
    check_folding(&names);
    hostlist_expand(text, &sorted, &(struct error){ 0 });
    hostlist_sort(&sorted);
    check_folding(&sorted);
    for (size_t i = 0; i < names.count; i++)
        REQUIRE(hostlist_contains(&sorted, names.items[i]), "%s", names.items[i]);
}
