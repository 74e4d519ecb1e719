/* site.h - runs PrologSlurmctld and EpilogSlurmctld, on threads, and tells their jobs how they have ended. */
#pragma once

#include "ctld/server/server.h"

struct job;
struct site;
struct errand;

NEVER_NULL struct site *site_create(struct server *server);
/* Kills the scripts that are running. They run again after a restart. Accepts NULL. */
void site_destroy(struct site *site);

/* The script that the job is in now, or NULL. */
struct errand *errand_compose(const struct cluster *cluster, const struct job *job);
/* Takes it. */
void errand_run(struct site *site, struct errand *errand);
/* Accepts NULL. */
void errand_destroy(struct errand *errand);
