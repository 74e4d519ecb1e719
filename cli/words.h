/* words.h - the KEY=VALUE words of sacctmgr and scontrol, and their abbreviations. */
#pragma once

#include "common/wire/message.h"

struct word {
    char *key, *value; /* the second is NULL if there is no = */
    ListAction action; /* by =, += or -= */
};

/* The parts are copies. Quotes around the value are dropped. */
struct word word_split(const char *text, struct arena *arena);
/* Whether `typed` is `name` in any letter case, or no fewer than `shortest` of its first letters. */
bool word_abbreviates(const char *typed, const char *name, size_t shortest);
/* Appends the word's list to `edits`. Items that begin with + or - are added or removed if `has_signs`. */
void word_add_edits(struct word word, bool has_signs, ListEdit ***edits, size_t *count, struct arena *arena);
/* Fails for += and -=. */
int word_check_plain(struct word word, struct error *err);
