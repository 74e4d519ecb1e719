/* fairshare.h - what each association has used, and its place by the Fair Tree rule. */
#pragma once

#include "ctld/model/rules.h"

/* A user's jobs take that many more CPUs from now on, or fewer. */
void fairshare_count(struct cluster *cluster, struct rule *association, int64_t cpus);
/* For cluster.c, before it counts all running jobs again. */
void fairshare_restart(struct cluster *cluster);
/* Works out `fair` for each association, as of now. */
void fairshare_rank(const struct cluster *cluster);
