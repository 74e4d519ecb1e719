/*
 * cgroups.h - the agent's part of the cgroup v2 tree. Nothing outside the one cgroup that it takes over is touched.
 *
 *   agent/                            what ran there: in the agent's own, it, its supervisors and the site's scripts
 *   job-EPOCH-JOB.ATTEMPT/step-STEP/  the tasks of one run; both levels have limits
 */
#pragma once

#include "noded/cpus.h"

struct cgroups {
    char *root;     /* NULL if none are used */
    char *why_none; /* or NULL, if that was not tried */
    bool has_memory, has_cpuset;
    struct strings busy; /* those that are still to be removed */
};

/*
 * Takes over the cgroup `given`, a folder that may be relative to the agent's own; for NULL the agent's own, if nothing
 * else runs there. Logs what jobs will have to do without.
 */
void cgroups_open(struct cgroups *cgroups, const char *given);
/* Tells `muster doctor` what has come of that, or that it was not tried. */
void cgroups_leave_note(const struct cgroups *cgroups, const char *spool);
/* The folder of a run's cgroup, or NULL if none are used. */
char *cgroups_path(const struct cgroups *cgroups, const RunName *name);
int cgroups_create(const struct cgroups *cgroups, const char *path, const Bounds *bounds, const struct cpus *cpus,
                   struct error *err);
/* Takes `path`, or NULL. It goes, with its job's if that is then empty; at a later call if anything is still dying. */
void cgroups_remove(struct cgroups *cgroups, char *path);
void cgroups_close(struct cgroups *cgroups);

/* These take such a folder, and do nothing for NULL. */
int cgroup_join(const char *path, struct error *err);
void cgroup_kill(const char *path);
/* Whether the kernel has killed anything in it for memory. If so, fills in `excess`. */
bool cgroup_has_exceeded(const char *path, const Bounds *bounds, Excess *excess);
