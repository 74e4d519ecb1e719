/* receipts.h - the answers to recent changes, by user and token, so that a request sent twice has one effect. */
#pragma once

#include "ctld/store/store.h"

/* Well past the longest time for which a command retries. */
enum { RECEIPT_LIFE_MS = 15 * 60 * 1000 };

struct receipts;

struct receipts *receipts_create(void);
void receipts_destroy(struct receipts *receipts);
/* `self` is the receipts, so that the store can call this. It copies. Receipts come in order of expiry. */
void receipts_add(void *self, const struct receipt *receipt);
/* The reply, borrowed. Its data is NULL if there is none. It also drops those that have expired. */
ProtobufCBinaryData receipts_find(struct receipts *receipts, const struct receipt_key *key, int64_t service_ms);
