/* document.h - rows as Slurm's JSON: "meta", "errors" and one list, which is printed an item at a time. */
#pragma once

#include "cli/json.h"
#include "cli/listing/columns.h"

/* What is made of a cell. The comments say what an empty one gives. */
enum member_kind {
    AS_TEXT,           /* "" */
    AS_TEXT_OR_NULL,   /* null */
    AS_NUMBER,         /* 0; any other gives its rank */
    AS_NUMBER_OR_NULL, /* null */
    AS_REAL,           /* 0.0 */
    AS_MINUTES,        /* null, as for no limit */
    AS_DATE,           /* 0; any other gives seconds since 1970 */
    AS_FLAG,           /* false, as for 0 */
    AS_LIST,           /* []; any other is split at commas */
};

struct member {
    const char *path; /* "time.start" stands in the object "time" */
    enum member_kind kind;
    struct column source; /* a name alone is that of a column of the schema. With nothing, the cell is empty */
    json_t *(*make)(const void *row); /* in place of those two; NULL leaves the member out */
};

#define FROM(column_name)                                                                                              \
    {                                                                                                                  \
        .name = (column_name)                                                                                          \
    }

struct schema {
    const char *key; /* of the list */
    const struct column *columns;
    const struct member *members; /* ends with a NULL path */
    bool is_history;              /* Slurm names another plugin for its database */
};

struct document {
    const struct schema *schema;
    const struct column **sources; /* one for each member */
    struct manner manner;
    size_t count; /* of the items so far */
};

/* It lives in `arena`, and prints nothing yet. */
struct document document_prepare(const struct schema *schema, const char *cluster, struct arena *arena);
NEVER_NULL json_t *document_describe(const struct document *document, const void *row);
/* Prints the item, and takes it. */
void document_add(struct document *document, json_t *item);
void document_finish(const struct document *document);

/* All of the above. */
void document_print(const struct schema *schema, const char *cluster, void *const *rows, size_t count);
/* With one value, which it takes, in place of the list. */
void document_print_value(const char *key, json_t *value);
