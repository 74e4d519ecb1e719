/* commands.h - the processes of users and administrators. Each talks through the real cli/client.c. */
#pragma once

#include "testsuite/sim/storm/ledger.h"

/* sbatch, or srun or salloc if the request has no script. All messages live in the storm's arena. */
void commands_submit(struct order *order, Submit *submit);
/* One request. If it is for an order, a cancel that is acknowledged is noted there. */
void commands_ask(uid_t uid, Request__BodyCase kind, void *body, struct order *order);
/* An srun inside that script or allocation. */
void commands_start_step(struct host *host, uid_t uid, const RunName *within);

/* Whether an srun has been granted that step, and is still there. */
bool commands_have_step(const RunName *name);
/* What one of those that are still running is, or NULL. */
const char *commands_name_one(void);

void commands_kill_one(void);
void commands_kill_on(const struct host *host);
void commands_kill_under(const RunName *script);
void commands_end(void);
