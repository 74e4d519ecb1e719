/* shortfall.h - the sentences for an amount that no single node has. */
#pragma once

#include "ctld/sched/story.h"

void shortfall_tell_cpus(const struct story *story);
void shortfall_tell_memory(const struct story *story);
void shortfall_tell_max_memory(const struct story *story);
void shortfall_tell_sockets(const struct story *story);
void shortfall_tell_tmp(const struct story *story);
void shortfall_tell_gres(const struct story *story);
/* Whether neither the configuration nor any node knows a resource of that name. */
bool shortfall_is_unheard_of(const struct cluster *cluster, const struct need *need);
