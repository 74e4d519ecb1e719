/* receipts.c - there is one for each recent job, so they are packed tightly, and dropped a minute's worth at a time. */
#include "ctld/server/receipts.h"

#include "common/base/hashset.h"

#include <stdlib.h>
#include <string.h>

enum { BUNDLE_MS = 60000 };

struct entry {
    struct receipt_key key;
    int32_t expires_after_ms; /* the first of its bundle */
    uint32_t length;
    uint8_t reply[];
};

struct bundle {
    int64_t first_expires_ms;
    struct hashset entries;
    struct arena memory;
    struct bundle *older;
};

struct receipts {
    struct bundle *newest;
};

struct receipts *receipts_create(void)
{
    return xcalloc(1, sizeof(struct receipts));
}

static void expire(struct receipts *receipts, int64_t service_ms)
{
    for (struct bundle **link = &receipts->newest; *link;) {
        struct bundle *bundle = *link;
        if (bundle->first_expires_ms + BUNDLE_MS > service_ms) {
            link = &bundle->older;
            continue;
        }
        *link = bundle->older;
        hashset_clear(&bundle->entries);
        arena_clear(&bundle->memory);
        free(bundle);
    }
}

void receipts_destroy(struct receipts *receipts)
{
    expire(receipts, NEVER_MS);
    free(receipts);
}

static uint32_t hash_of(const struct receipt_key *key)
{
    return hashset_hash(key->token, sizeof key->token, key->uid);
}

void receipts_add(void *self, const struct receipt *receipt)
{
    struct receipts *receipts = self;
    struct bundle *bundle = receipts->newest;
    if (!bundle || receipt->expires_ms >= bundle->first_expires_ms + BUNDLE_MS)
        bundle = receipts->newest = xmemdup(&(struct bundle){ receipt->expires_ms, .older = bundle }, sizeof *bundle);
    struct entry *entry = arena_alloc(&bundle->memory, 1, sizeof *entry + receipt->reply.len);
    entry->key = receipt->key;
    entry->expires_after_ms = (int32_t)(receipt->expires_ms - bundle->first_expires_ms);
    if ((entry->length = (uint32_t)receipt->reply.len))
        memcpy(entry->reply, receipt->reply.data, receipt->reply.len);
    hashset_add(&bundle->entries, hash_of(&receipt->key), entry);
}

static bool has_key(const void *entry, const void *key)
{
    return memcmp(&((const struct entry *)entry)->key, key, sizeof(struct receipt_key)) == 0;
}

ProtobufCBinaryData receipts_find(struct receipts *receipts, const struct receipt_key *key, int64_t service_ms)
{
    uint32_t hash = hash_of(key);
    expire(receipts, service_ms);
    for (const struct bundle *bundle = receipts->newest; bundle; bundle = bundle->older) {
        struct entry *entry = hashset_find(&bundle->entries, hash, has_key, key);
        if (entry && bundle->first_expires_ms + entry->expires_after_ms > service_ms)
            return (ProtobufCBinaryData){ entry->length, entry->reply };
    }
    return (ProtobufCBinaryData){ 0 };
}
