/* ledger.c - a byte for each job id. */
#include "testsuite/bench/load/ledger.h"

#include "testsuite/bench/load/bench.h"

#include <string.h>

void ledger_mark(struct ledger *ledger, uint32_t job, enum milestone milestone)
{
    static const char *const words[] = { "acknowledged", "launched", "ended", "forgotten" };
    if (job >= ledger->capacity) {
        uint32_t capacity = 2 * job + 1;
        ledger->marks = xreallocarray(ledger->marks, capacity, 1);
        memset(ledger->marks + ledger->capacity, 0, capacity - ledger->capacity);
        ledger->capacity = capacity;
    }
    if (ledger->marks[job] & 1U << milestone)
        bench_fail("job %u was %s twice", job, words[milestone]);
    ledger->marks[job] |= 1U << milestone;
    ledger->counts[milestone]++;
}

void ledger_audit(const struct ledger *ledger)
{
    for (uint32_t job = 0; job < ledger->capacity; job++)
        if (ledger->marks[job] && !(ledger->marks[job] & 1U << ACKNOWLEDGED))
            bench_fail("job %u was launched, and never acknowledged", job);
}
