/* override.h - what `scontrol update` has laid over a line. Each stands until that key of the line is edited. */
#pragma once

#include "common/config/keys.h"
#include "common/wire/message.h"

struct override {
    const struct key *key;
    char *value;
    char *line_value; /* what the line said at the time */
};

/* Starts as {0}. The latest is last. */
struct overrides {
    struct override *items;
    size_t count;
};

void overrides_clear(struct overrides *list);
/* In these, `line` is the struct that the key describes, as the file has it. */
void overrides_put(struct overrides *list, const struct key *key, const char *value, const void *line);
/* Returns whether there were any. */
bool overrides_drop_edited(struct overrides *list, const void *line);
bool overrides_drop(struct overrides *list, const struct key *key);
const struct override *overrides_find(const struct overrides *list, const struct key *key);

Override **overrides_describe(const struct overrides *list, size_t *count, struct arena *arena);
/* Returns whether they are sound. */
bool overrides_restore(struct overrides *list, const struct key *table, Override *const *records, size_t count);
