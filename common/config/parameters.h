/* parameters.h - the cluster's values that have a structure of their own, such as lists of words. */
#pragma once

#include "common/config/config.h"

/* After the last line. `origins` is beside cluster_keys, with NULL for a key that was not given. */
void parameters_read(struct config *config, const char *const *origins, enum config_scope scope);
/* As in Slurm, the size for each node outranks that for each CPU. `prefix` is Def or Max. */
void parameters_settle_memory(struct memory_rule *rule, const char *prefix, const char *origin,
                              struct remarks *remarks);
