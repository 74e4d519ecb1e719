/* tree.h - the processes of a run. Their supervisor is a subreaper, so none can leave its tree by forking. */
#pragma once

#include "common/base/error.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Whether this kernel can list the children of a process, without which no job could be stopped. */
int tree_check_kernel(struct error *err);
/* Signals every descendant of this process, once. Returns whether it has found any. */
bool tree_signal(int signal);
/* The memory that a process and its descendants have now. A page that several share counts for each. */
uint64_t tree_resident_kib(pid_t root);
/* What the descendants of this process have that the kernel cannot drop: all but the pages of files. A page that
 * several share counts for each, unless `is_exact`, which has the kernel walk their page tables. */
uint64_t tree_memory_kib(bool is_exact);
/* As "process 7 (dd), in state D", for a descendant that is not merely waiting for another. NULL if there is none. */
char *tree_name_survivor(void);
/* For a run whose supervisor has died, and its tree with it: kills whatever carries the run's mark or is in its
 * session. `session` is 0 unless the supervisor has died just now, since its pid may be used again. */
void tree_kill_remains(const char *folder, pid_t session);
