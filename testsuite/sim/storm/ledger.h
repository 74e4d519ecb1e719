/* ledger.h - what users have been told and what machines have done, which no controller can take back. */
#pragma once

#include "testsuite/sim/storm/supervisor.h"

enum { MAX_ORDERS = 100, MAX_IDS = 2000 };

/* One submission, under one token. Its jobs are known by their gid, which is its own. */
struct order {
    uint32_t gid, uid;
    uint32_t id;   /* as acknowledged, or 0 */
    uint32_t size; /* its elements or components, or 1 */
    bool is_array;
    bool is_refused;
    bool is_cancelled;  /* and the controller has said so */
    bool may_run_again; /* someone has asked for a requeue */
};

extern struct ledger {
    struct order orders[MAX_ORDERS];
    size_t order_count;
    bool has_suspensions; /* someone has asked for one */
} ledger;

void ledger_begin(void);
struct order *ledger_add_order(uint32_t uid);
struct order *ledger_order_of(uint32_t gid);
/* Fails if that id has been seen, outside the controller, to be another order's. */
void ledger_check_id(uint32_t id, const struct order *order);

void ledger_note_answer(struct order *order, uint32_t id);
/* A supervisor is about to be forked, or has left its status. */
void ledger_note_start(const struct supervisor *supervisor);
void ledger_note_end(const struct supervisor *supervisor);
/* Holds the last record of a job against what has been run. */
void ledger_check_outcome(const JobRecord *job);
