/* keys.h - the keys that Muster honours. Reading, listing, comparing, `scontrol update` and the manual walk them. */
#pragma once

#include "common/config/config.h"

enum key_type {
    KEY_STRING,
    KEY_PATH, /* a relative one is under the configuration's folder */
    KEY_BOOL,
    KEY_NUMBER,
    KEY_LIMIT, /* a number, or UNLIMITED as 0 */
    KEY_SECONDS,
    KEY_MINUTES,
    KEY_SPAN, /* minutes, where 0 is 0 */
    KEY_AGE,  /* hours, written as months, days or hours; 0 for NONE */
    KEY_MEMORY,
    KEY_CHOICE,
};

enum key_trait {
    FOR_COMMANDS = 1, /* commands read it too, and so do agents */
    FOR_AGENTS = 2,
    NEEDS_RESTART = 4, /* of the controller */
    NEEDS_AGENT_RESTART = 8,
    UPDATABLE = 16,     /* by `scontrol update` */
    ZERO_IS_NEVER = 32, /* so that INFINITE is 0 */
    PLAIN = 64,         /* all that follows a colon or a dash is left out: FORCE:4, or a range of ports */
};

struct choice {
    const char *word; /* the part before a slash may be left out */
    uint32_t value;
    const char *caution; /* for a word that is taken for another */
};

struct key {
    const char *name;
    enum key_type type;
    size_t offset;
    const char *meaning; /* in Markdown */
    const char *old_name, *fallback;
    const char *rival;            /* a key of a partition that this one replaces */
    const struct choice *choices; /* ends with a NULL word; the first word for a value is the one shown */
    uint32_t min, max;            /* a max of 0 means no bound, and the value may then be INFINITE */
    unsigned traits;
};

/* Each ends with a NULL name. They describe struct config, struct node_config and struct partition_config. */
extern const struct key cluster_keys[], node_keys[], partition_keys[];
extern const struct choice partition_states[], mpi_kinds[];

/* In any letter case. NULL if there is no such key. */
const struct key *key_find(const struct key *table, const char *name);
/* Stores a value in `target`, the table's struct. Strings are borrowed. An empty value restores the default. */
int key_set(const struct key *key, void *target, const char *value, struct error *err);
void key_set_defaults(const struct key *table, void *target);
/* The value as `scontrol show config` prints it. */
NEVER_NULL char *key_show(const struct key *key, const void *target);
/* Whether it has any value but the one that stands for none. */
bool key_is_set(const struct key *key, const void *target);
/* NULL if the key has no such choice, or none at all. */
const struct choice *key_choice(const struct key *key, const char *word);
const char *choice_word(const struct choice *choices, uint32_t value);
/* Adds the word that is shown for each value. Accepts NULL. */
void choices_list(const struct choice *choices, struct text *list);
