/*
 * journal.h - commit before reply.
 *
 * Whatever the controller says waits here until the state that it was said in is on the disk. One batch is being
 * written while the next one fills, so the slower the disk, the more each sync carries.
 */
#pragma once

#include "ctld/server/mail.h"
#include "ctld/server/site.h"
#include "ctld/store/store.h"

struct journal *journal_create(struct server *server);
/* After the disk's worker has stopped. Accepts NULL. */
void journal_destroy(struct journal *journal);

/* Takes a packed Reply. It is dropped if the link has closed by then. */
void journal_send(struct journal *journal, uint64_t link, ProtobufCBinaryData reply);
/* The same for a batch job's launch, which gets its script and environment from the disk on the way. */
void journal_send_launch(struct journal *journal, uint64_t link, ProtobufCBinaryData reply, uint32_t job);
/* The same for an answer that promises nothing. While the disk refuses it goes at once, with a warning. */
void journal_send_reading(struct journal *journal, uint64_t link, ProtobufCBinaryData reply);
/* Takes a mail, which may be NULL. */
void journal_send_mail(struct journal *journal, struct mail *mail);
void journal_send_errand(struct journal *journal, struct errand *errand);
/* These copy, and store with the next commit. */
void journal_add_payload(struct journal *journal, const struct payload *payload);
void journal_add_receipt(struct journal *journal, const struct receipt *receipt);
/* Makes the next flush commit even if only service time has changed. */
void journal_save_clock(struct journal *journal);
int64_t journal_clock_lag_ms(const struct journal *journal);

/* The cluster is settled. Starts a commit, unless one is under way or there is nothing to store. */
void journal_flush(struct journal *journal);
/* Why the disk is refusing, or NULL while it is not. The batch is tried again until it goes through. */
const char *journal_failure(const struct journal *journal);
