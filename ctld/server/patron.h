/*
 * patron.h - what one user takes of the controller, so that none can crowd the others out.
 *
 * Root, SlurmUser and SlurmdUser have no limits, but their listings too take turns.
 */
#pragma once

#include "ctld/server/call.h"

struct patron;

/* Counts one more connection, or fails. */
struct patron *patron_admit(struct server *server, uint32_t uid, struct error *err);
void patron_leave(struct patron *patron);
/* Memory for requests that are being read or served. */
int patron_borrow(struct patron *patron, size_t bytes, struct error *err);
void patron_return(struct patron *patron, size_t bytes);
/* Counts one more request toward MaxUserRequestRate, or fails. */
int patron_spend(struct patron *patron, struct error *err);

/* Runs `work` now or later: a user gets about a millisecond of each round of the loop, however many calls are waiting.
 */
void patron_take_turn(struct call *call, void (*work)(struct call *call));
/* For a call that ends. */
void patron_drop_turn(struct call *call);
/* After the links have gone. */
void patron_destroy_all(struct server *server);
