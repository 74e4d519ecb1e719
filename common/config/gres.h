/* gres.h - lists of counted things: "gpu:t4:2,scratch:10G" on a node or in a request, and "solver:2" for licences. */
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/base/text.h"
#include "common/base/units.h"

#include <stdint.h>

#define GRES_GPU "gpu"
enum { GRES_MAX_BYTES = 256 << 10, GRES_MAX_GPUS = 1024, GRES_MAX_NODE_ITEMS = 64 /* these two on one node */ };

struct gres {
    const char *name;
    const char *type; /* NULL if none is given */
    uint64_t count;
    bool is_never_used_up; /* no_consume */
};

struct gres_list {
    struct gres *items;
    size_t count;
};

/* Each item is NAME[:TYPE][:COUNT]; or [TYPE:]COUNT if `name` is given. NULL is the empty list. It lives in `arena`. */
int gres_parse(const char *text, const char *name, struct gres_list *list, struct arena *arena, struct error *err);
/* The same for what a node has, which is bounded. */
int gres_parse_node(const char *text, struct gres_list *list, struct arena *arena, struct error *err);
/* Each item is NAME[:COUNT]. Those of one name are added up. */
int gres_parse_licenses(const char *text, struct gres_list *list, struct arena *arena, struct error *err);
/* A whole number, perhaps with K, M, G, T or P for powers of 1024. */
int gres_parse_count(const char *text, uint64_t *count, struct error *err);
int gres_check_word(const char *word, struct error *err);

/* In the largest unit that divides it. */
struct brief gres_format_count(uint64_t count);
/* Adds an item to a comma-separated list, as gres_parse() reads it. */
void gres_format(struct text *list, const struct gres *gres);
/* The same as [TYPE:]COUNT. */
void gres_format_nameless(struct text *list, const struct gres *gres);
/* NULL for an empty list. */
char *gres_format_list(struct gres_list list);

bool gres_is_gpu(const char *name);
/* Letter case does not matter in a type. NULL equals only NULL. */
bool gres_same_type(const char *a, const char *b);
/* Whether `gres` has that name and, unless `type` is NULL, that type. */
bool gres_is(const struct gres *gres, const char *name, const char *type);
/* The sum over the items that gres_is() takes. */
uint64_t gres_count(struct gres_list list, const char *name, const char *type);
bool gres_mentions(struct gres_list list, const char *name);
