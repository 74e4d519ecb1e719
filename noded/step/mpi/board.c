/* board.c - a hash table of bounded size. News is a key, a NUL, a value and a NUL for each entry. */
#include "noded/step/mpi/board.h"

#include "noded/step/mpi/service.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>

enum { MAX_BOARD_BYTES = 128 << 20 };

struct board_entry {
    UT_hash_handle hh;
    char *value;
    char key[];
};

static struct board_entry *find(const struct board *board, const char *key)
{
    struct board_entry *entry;
    HASH_FIND_STR(board->entries, key, entry);
    return entry;
}

const char *board_get(const struct board *board, const char *key)
{
    const struct board_entry *entry = find(board, key);
    return entry ? entry->value : NULL;
}

int board_set(struct board *board, const char *key, const char *value, struct error *err)
{
    size_t key_length = strlen(key), value_length = strlen(value);
    if (key_length >= BOARD_KEY_BYTES || value_length >= BOARD_VALUE_BYTES)
        return error_set(err, ERR_INVALID, "a key may have %d bytes and a value %d, but %.80s has %zu and %zu",
                         BOARD_KEY_BYTES - 1, BOARD_VALUE_BYTES - 1, key, key_length, value_length);
    struct board_entry *entry = find(board, key);
    size_t bytes =
        value_length + (entry ? board->bytes - strlen(entry->value) : board->bytes + sizeof *entry + key_length);
    if (bytes > MAX_BOARD_BYTES)
        return error_set(err, ERR_INVALID, "the step's keys and values take more than %d MiB", MAX_BOARD_BYTES >> 20);
    board->bytes = bytes;
    if (!entry) {
        entry = xcalloc(1, sizeof *entry + key_length + 1);
        memcpy(entry->key, key, key_length + 1);
        HASH_ADD_KEYPTR(hh, board->entries, entry->key, key_length, entry);
    }
    xstrset(&entry->value, value);
    return 0;
}

int board_put(struct board *board, const char *key, const char *value, struct error *err)
{
    if (board->news.length + BOARD_KEY_BYTES + BOARD_VALUE_BYTES > SERVICE_MAX_FENCE_BYTES)
        return error_set(err, ERR_INVALID, "this node's ranks have put more than %d MiB since the last barrier",
                         SERVICE_MAX_FENCE_BYTES >> 20);
    if (board_set(board, key, value, err) < 0)
        return -1;
    text_add_bytes(&board->news, key, strlen(key) + 1);
    text_add_bytes(&board->news, value, strlen(value) + 1);
    return 0;
}

int board_merge(struct board *board, struct text *rest, ProtobufCBinaryData piece, struct error *err)
{
    AUTO_TEXT struct text news = *rest;
    *rest = (struct text){ 0 };
    if (piece.len)
        text_add_bytes(&news, piece.data, piece.len);
    const char *key = text_get(&news), *end = key + news.length;
    for (const char *value; (value = strchr(key, '\0') + 1) < end && strchr(value, '\0') < end;) {
        if (board_set(board, key, value, err) < 0)
            return -1;
        key = strchr(value, '\0') + 1;
    }
    if (end - key > BOARD_KEY_BYTES + BOARD_VALUE_BYTES)
        return error_set(err, ERR_PROTOCOL, "srun has sent a key or a value with no end");
    text_add_bytes(rest, key, (size_t)(end - key));
    return 0;
}
