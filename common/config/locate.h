/* locate.h - where the configuration is. */
#pragma once

#include "common/config/config.h"

/* The first of `path`, $MUSTER_CONF, $SLURM_CONF, the caller's running personal cluster and the system's files. */
char *locate_file(const char *path, struct error *err);
/* Loads that. */
struct config *config_locate(const char *path, enum config_scope scope, struct error *err);
/* The name of the variable that says where the configuration is, or NULL if neither is set. */
const char *locate_variable(void);

/* The folder of the caller's `muster up` cluster on this host, whether or not it exists. NULL without a home. */
char *locate_personal_folder(void);
#define PERSONAL_CONFIG "muster.conf"
#define PERSONAL_STATE "state"
#define PERSONAL_SPOOL "spool" /* with a folder for each of the nodes n1, n2 and so on */

/* In the spool of an agent that was asked for cgroups: the folder that it has taken over, or else why it has none. */
#define AGENT_CGROUP_NOTE "cgroup"
#define AGENT_NO_CGROUP "none: " /* begins the latter */
