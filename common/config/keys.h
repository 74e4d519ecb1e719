/* keys.h - the tables of configuration keys. Reading, defaults, `scontrol show config` and reconfigure walk them. */
#pragma once

#include "common/config/config.h"
#include "common/config/lines.h"

enum key_type {
    KEY_IGNORED, /* Slurm needs it, and Muster does not */
    KEY_STRING,
    KEY_PATH, /* a relative one is under the configuration's folder */
    KEY_BOOL,
    KEY_NUMBER,
    KEY_LIMIT, /* a number, or UNLIMITED as 0 */
    KEY_SECONDS,
    KEY_MINUTES,
    KEY_MEMORY,
    KEY_CHOICE,
};

struct choice {
    const char *word;
    uint32_t value;
};

struct key {
    const char *name, *old_name;
    size_t offset;
    const char *fallback;
    const struct choice *choices; /* ends with a NULL word; the first word for a value is the one shown */
    enum key_type type;
    uint32_t min, max; /* a max of 0 means no bound; seconds with no bound may be INFINITE */
    bool for_commands; /* read by commands too */
    bool needs_restart;
};

/* Each ends with a NULL name. They describe struct config, struct node_config and struct partition_config. */
extern const struct key cluster_keys[], node_keys[], partition_keys[];
extern const struct choice partition_states[];

/* In any letter case. NULL if there is no such key. */
const struct key *key_find(const struct key *table, const char *name);
/* Stores a value in `target`, the table's struct. Strings are borrowed. An empty value restores the default. */
int key_set(const struct key *key, void *target, const char *value, struct error *err);
/* The same for each pair of a line. `kind` names the line in an error. */
int key_set_all(const struct key *table, const char *kind, void *target, const struct pair *pairs, size_t count,
                struct error *err);
void key_set_defaults(const struct key *table, void *target);
/* The value as `scontrol show config` prints it. */
NEVER_NULL char *key_show(const struct key *key, const void *target);
const char *choice_word(const struct choice *choices, uint32_t value);
