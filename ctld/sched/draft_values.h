/* draft_values.h - the names, texts, lists and limits that go into a rule: what they may be, and how they change. */
#pragma once

#include "common/wire/message.h"

enum { DRAFT_MAX_LIST_ITEMS = 4096 };

/* `kind` says what it names, as in "an account". A name that passes is safe in any list, table or terminal. */
int draft_check_name(const char *kind, const char *name, struct error *err);
NEVER_NULL char *draft_lowered(const char *name, struct arena *arena);

/* Does nothing if `value` is NULL, and clears the slot if it is empty. */
int draft_set_text(char **slot, const char *key, char *value, struct error *err);
/* Sets or lifts each limit of `settings`. */
int draft_set_limits(Limit ***limits, size_t *count, const RuleSettings *settings, bool of_qos, struct arena *arena,
                     struct error *err);

/* Checks the form of the edits, and each name in them. */
int draft_check_edits(const char *kind, ListEdit *const *edits, size_t count, struct error *err);
/* The list, which has commas and may be NULL, after that edit: in lower case, sorted, and NULL if it is empty. */
char *draft_edit_list(const char *list, const ListEdit *edit, struct arena *arena);
