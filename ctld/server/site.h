/* site.h - runs the site's programs for jobs and for cloud nodes, on threads, and reports how they have ended. */
#pragma once

#include "ctld/server/server.h"

struct job;
struct site;
struct errand;

NEVER_NULL struct site *site_create(struct server *server);
/* Kills the jobs' scripts, which run again after a restart, and leaves the others running. Accepts NULL. */
void site_destroy(struct site *site);

/* The script that the job is in now, or NULL. */
struct errand *errand_compose(const struct cluster *cluster, const struct job *job);
/* The program that an effect on cloud nodes calls for, or NULL if the site has none. */
struct errand *errand_for_nodes(const struct cluster *cluster, const struct effect *effect);
/* Takes it. */
void errand_run(struct site *site, struct errand *errand);
/* Accepts NULL. */
void errand_destroy(struct errand *errand);
