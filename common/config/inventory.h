/* inventory.h - the NodeName and PartitionName lines of a configuration that is being read. */
#pragma once

#include "common/config/config.h"
#include "common/config/lines.h"

/* What the DEFAULT lines have said so far. */
struct inventory {
    struct config *config;
    struct node_config node_default;
    struct partition_config partition_default;
};

void inventory_begin(struct inventory *inventory, struct config *config);
int inventory_add_nodes(struct inventory *inventory, const struct line *line, struct error *err);
int inventory_add_partition(struct inventory *inventory, const struct line *line, struct error *err);
/* After the last line, since a partition may come before its nodes. */
int inventory_finish(struct inventory *inventory, struct error *err);
