/* ledger.h - what has happened to each job, as seen from outside the controller. Anything that happens twice fails. */
#pragma once

#include <stdint.h>

enum milestone { ACKNOWLEDGED, LAUNCHED, ENDED, FORGOTTEN, MILESTONE_COUNT };

struct ledger {
    uint8_t *marks; /* by job: a bit for each milestone */
    uint32_t capacity;
    uint64_t counts[MILESTONE_COUNT];
    uint64_t numbers; /* that submissions have been given */
};

void ledger_mark(struct ledger *ledger, uint32_t job, enum milestone milestone);
/* While no submission is under way: fails if a job has been launched that nobody was told of. */
void ledger_audit(const struct ledger *ledger);
