/* inventory.h - the NodeName and DownNodes lines of a configuration that is being read. */
#pragma once

#include "common/config/config.h"
#include "common/config/lines.h"

struct inventory {
    struct config *config;
    struct remarks *remarks;
    struct node_config node_default; /* what the DEFAULT lines have said so far */
    struct node_config *down_lines;  /* each with a host list for a name */
    size_t down_count;
};

void inventory_add_nodes(struct inventory *inventory, const struct line *line);
void inventory_add_down_nodes(struct inventory *inventory, const struct line *line);
/* After the last line. */
void inventory_finish(struct inventory *inventory);

/* A copy of the configuration that also has these nodes, whose names are new to it. It borrows from both, and lives in
 * `arena`. */
NEVER_NULL const struct config *inventory_extend(const struct config *config, const struct node_config *nodes,
                                                 size_t count, struct arena *arena);

/* Names end up in paths, lists and listings. */
int inventory_check_name(const char *name, const char *kind, struct error *err);
/* Works out what follows from the keys that `scontrol update` can change. The result lives in `arena`. */
int inventory_complete(struct node_config *node, struct arena *arena, struct error *err);
/* NodeAddr, NodeHostname and Port give one value for all the nodes of a line, or one for each. */
int inventory_expand_beside(const char *key, const char *list, size_t nodes, struct strings *values, struct error *err);
