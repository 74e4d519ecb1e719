/* site.c - a thread waits for each script, so a slow one holds up only its own job. */
#include "ctld/server/site.h"

#include "common/base/program.h"
#include "common/base/users.h"
#include "ctld/model/lifecycle.h"
#include "ctld/server/variables.h"
#include "ctld/server/workers.h"

#include <stdatomic.h>

enum { THREADS = 32 };

struct site {
    struct server *server;
    struct workers *workers; /* NULL until the first script */
    _Atomic int64_t last_ms; /* on the steady clock, once the controller is stopping */
};

struct errand {
    struct site *site;
    uint32_t job, attempt, uid, gid, timeout_s;
    ControllerScript script;
    char *path; /* NULL if it has left the configuration since */
    struct strings environment;
    struct error err;
};

struct errand *errand_compose(const struct cluster *cluster, const struct job *job)
{
    const struct config *config = cluster->config;
    ControllerScript script = job && job->allocation ? job->allocation->script : CONTROLLER_SCRIPT__NO_SCRIPT;
    bool is_prolog = script == CONTROLLER_SCRIPT__IN_PROLOG;
    if (!is_prolog && script != CONTROLLER_SCRIPT__IN_EPILOG)
        return NULL;
    struct errand *errand = xcalloc(1, sizeof *errand);
    *errand = (struct errand){
        .job = job->id,
        .attempt = job->attempt,
        .uid = job->uid,
        .gid = job->gid,
        .timeout_s = is_prolog ? config->prolog_timeout_s : config->epilog_timeout_s,
        .script = script,
        .path = xstrdup(is_prolog ? config->controller_prolog : config->controller_epilog),
    };
    variables_of_program(&errand->environment, cluster, job, NULL);
    strings_add_take(&errand->environment,
                     xasprintf("SLURM_SCRIPT_CONTEXT=%s_slurmctld", is_prolog ? "prolog" : "epilog"));
    return errand;
}

void errand_destroy(struct errand *errand)
{
    if (!errand)
        return;
    strings_clear(&errand->environment);
    free(errand->path);
    free(errand);
}

/* On one of the threads. */
static void run(void *self)
{
    struct errand *errand = self;
    if (!errand->path || errand->site->last_ms != NEVER_MS)
        return;
    AUTO_FREE char *user = user_name(errand->uid), *group = group_name(errand->gid);
    strings_add_take(&errand->environment, xasprintf("SLURM_JOB_USER=%s", user));
    strings_add_take(&errand->environment, xasprintf("SLURM_JOB_GROUP=%s", group));
    const struct program program = { errand->path, .environment = errand->environment.items,
                                     .timeout_s = errand->timeout_s, .last_ms = &errand->site->last_ms };
    if (program_run_each(&program, &errand->err) < 0)
        error_prefix(&errand->err, "%sSlurmctld error",
                     errand->script == CONTROLLER_SCRIPT__IN_PROLOG ? "Prolog" : "Epilog");
}

static void report_end(const struct errand *errand)
{
    struct server *server = errand->site->server;
    server_touch(server);
    struct job *job = job_find(server->cluster, errand->job);
    if (job && job->attempt == errand->attempt && job->allocation && job->allocation->script == errand->script)
        job_end_controller_script(server->cluster, job, errand->err.code ? errand->err.text : NULL);
}

static void on_done(void *self)
{
    struct errand *errand = self;
    if (errand->site->last_ms == NEVER_MS)
        report_end(errand);
    errand_destroy(errand);
}

void errand_run(struct site *site, struct errand *errand)
{
    if (!site->workers)
        site->workers = workers_create(site->server->base, THREADS);
    errand->site = site;
    workers_run(site->workers, run, on_done, errand);
}

struct site *site_create(struct server *server)
{
    struct site *site = xcalloc(1, sizeof *site);
    site->server = server;
    site->last_ms = NEVER_MS;
    return site;
}

void site_destroy(struct site *site)
{
    if (!site)
        return;
    site->last_ms = 0;
    workers_destroy(site->workers);
    free(site);
}
