/* board.h - PMI's keys and values. What is put here can be read here at once, and on other nodes after a barrier. */
#pragma once

#include "common/base/error.h"
#include "common/wire/message.h"

/* Both count the NUL at the end, as PMI does. */
enum { BOARD_KEY_BYTES = 64, BOARD_VALUE_BYTES = 1024 };

/* Starts as {0}. */
struct board {
    struct board_entry *entries;
    size_t bytes;
    struct text news; /* what has been put since the last barrier, for board_merge() on every node */
};

/* NULL if there is no such key. */
const char *board_get(const struct board *board, const char *key);
/* For this node alone. A later value replaces an earlier one. */
int board_set(struct board *board, const char *key, const char *value, struct error *err);
/* The same, and adds it to the news. */
int board_put(struct board *board, const char *key, const char *value, struct error *err);
/* Takes the news of all nodes in pieces, which may be cut anywhere. `rest` keeps what belongs with the next. */
int board_merge(struct board *board, struct text *rest, ProtobufCBinaryData piece, struct error *err);
