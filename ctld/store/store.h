/* store.h - the controller's state on disk. Every call blocks, and one thread at a time may use a store. */
#pragma once

#include "ctld/model/past.h"
#include "ctld/model/record.h"

/* What a batch job needs only at launch. */
struct payload {
    uint32_t job; /* or its array */
    ProtobufCBinaryData script, environment;
};

/* The answer to a request that changed something, kept in case the request comes again. */
struct receipt {
    struct receipt_key {
        uint32_t uid;
        uint8_t token[WIRE_TOKEN_BYTES];
    } key;
    int64_t expires_ms;        /* service time */
    ProtobufCBinaryData reply; /* packed */
};

/* It owns all that it points to. */
struct transaction {
    ClusterRecord cluster;
    struct record *records;
    struct payload *payloads;
    struct receipt *receipts;
    size_t record_count, payload_count, receipt_count;
};

void transaction_clear(struct transaction *transaction);
void payload_clear(struct payload *payload);

struct store;

/* Creates the database if there is none. A file that is damaged, not Muster's or from a newer release is left as it is.
 */
struct store *store_open(const char *folder, struct error *err);
/* Accepts NULL. */
void store_close(struct store *store);
/* Whether the folder is on a network file system, where SQLite's locks and syncs cannot be trusted. */
bool store_is_remote(const char *folder);

/* The cluster as it was last stored, or a new one. That, and a backup, get `new_epoch`. Service time goes on. */
struct cluster *store_load(struct store *store, const struct config *config, int64_t wall_ms, uint64_t new_epoch,
                           struct error *err);
/* In order of expiry. The receipt is borrowed. */
int store_load_receipts(struct store *store, void (*take)(void *context, const struct receipt *), void *context,
                        struct error *err);

/* All of it is on the disk when this returns 0, and none of it otherwise. It may then be tried again. */
int store_commit(struct store *store, const struct transaction *transaction, struct error *err);
/*
 * Deletes about that many rows of jobs that ended before that time and have left memory, the oldest first, with their
 * steps and attempts. An array goes with its last member. Returns 1 if there may be more, 0 if there are not, or -1.
 */
int store_purge(struct store *store, int64_t before_ms, int rows, struct error *err);

/* Fills in the payload of payload->job. Its data stays NULL if the job has left memory. */
int store_read_payload(struct store *store, struct payload *payload, struct error *err);
/* Fills in each item from its id, and the element if one is named, out of all of history. */
int store_read_past(struct store *store, struct past *past, struct error *err);
