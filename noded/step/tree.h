/* tree.h - the processes of a run. Their supervisor is a subreaper, so none can leave its tree by forking. */
#pragma once

/* Each task has this variable, set to its run's folder. */
#define TREE_MARK "MUSTER_RUN"

/* Signals every descendant of this process, once. */
void tree_signal(int signal);
/* For a run whose supervisor has died, and its tree with it: kills whatever still carries the run's mark. */
void tree_kill_marked(const char *folder);
