/* partitions.h - the PartitionName and NodeSet lines of a configuration. */
#pragma once

#include "common/config/vocabulary.h"

extern const struct vocabulary node_set_vocabulary;

/* These three are for config.c, and leave their remarks with the configuration. The last follows the last line. */
void partitions_add(struct config *config, struct partition_config *defaults, const struct line *line);
void partitions_add_node_set(struct config *config, const struct line *line);
void partitions_finish(struct config *config);

/* Turns ALL into NULL, and MaxTime=0 into no limit. */
void partitions_normalise(struct partition_config *partition);
/* As key_set(), and then that. Of a size for each CPU and one for each node, the one that is set last stands. */
int partitions_set(const struct key *key, void *partition, const char *value, struct error *err);
/* Fills in the members, in `arena`. Those that exist are there also after a failure. */
int partitions_find_members(const struct config *config, struct partition_config *partition, struct arena *arena,
                            struct error *err);
/* Says what an administrator should know of its access rules. */
void partitions_remark_on(const struct config *config, const struct partition_config *partition, const char *origin,
                          struct remarks *remarks);
