/* sentence.h - one conflict in words: each of its options, the amount asked, the most there is, and how that is known.
 */
#pragma once

#include "ctld/sched/conflict.h"

/* Returns the code of Slurm's phrase for it. */
enum error_code sentence_tell(const struct cluster *cluster, const struct conflict *conflict, struct text *lines);
