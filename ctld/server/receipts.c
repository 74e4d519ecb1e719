/* receipts.c - a hash table whose order of insertion is also its order of expiry. */
#include "ctld/server/receipts.h"

#include <uthash.h>

struct entry {
    struct receipt receipt;
    UT_hash_handle hh;
    uint8_t reply[];
};

struct receipts {
    struct entry *entries;
};

struct receipts *receipts_create(void)
{
    return xcalloc(1, sizeof(struct receipts));
}

static void expire(struct receipts *receipts, int64_t service_ms)
{
    while (receipts->entries && receipts->entries->receipt.expires_ms <= service_ms) {
        AUTO_FREE struct entry *oldest = receipts->entries;
        HASH_DEL(receipts->entries, oldest);
    }
}

void receipts_destroy(struct receipts *receipts)
{
    expire(receipts, NEVER_MS);
    free(receipts);
}

void receipts_add(void *self, const struct receipt *receipt)
{
    struct receipts *receipts = self;
    struct entry *entry = xcalloc(1, sizeof *entry + receipt->reply.len);
    entry->receipt = (struct receipt){ receipt->key, receipt->expires_ms, { receipt->reply.len, entry->reply } };
    if (receipt->reply.len)
        memcpy(entry->reply, receipt->reply.data, receipt->reply.len);
    HASH_ADD(hh, receipts->entries, receipt.key, sizeof receipt->key, entry);
}

const struct receipt *receipts_find(struct receipts *receipts, const struct receipt_key *key, int64_t service_ms)
{
    struct entry *entry;
    expire(receipts, service_ms);
    HASH_FIND(hh, receipts->entries, key, sizeof *key, entry);
    return entry ? &entry->receipt : NULL;
}
