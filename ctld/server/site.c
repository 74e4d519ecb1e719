/* site.c - a thread waits for each script, so a slow one holds up only its own job. */
#include "ctld/server/site.h"

#include "common/base/program.h"
#include "common/base/users.h"
#include "ctld/model/lifecycle.h"
#include "ctld/model/power.h"
#include "ctld/server/variables.h"
#include "ctld/server/workers.h"

#include <stdatomic.h>
#include <sys/param.h>
#include <unistd.h>

enum { THREADS = 32, MOST_NODE_THREADS = 256, LEAST_PATIENCE_S = 600 };

struct site {
    struct server *server;
    struct workers *workers;      /* NULL until the first script */
    struct workers *node_workers; /* apart, since ResumeTimeout runs while a call waits for a thread */
    _Atomic int64_t last_ms;      /* on the steady clock, once the controller is stopping */
};

struct errand {
    struct site *site;
    uint32_t job, attempt, uid, gid, timeout_s;
    ControllerScript script;
    char *path;  /* NULL if it has left the configuration since */
    char *nodes; /* NULL for a job's script */
    enum effect_kind kind;
    struct program_end end;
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

/* They get the controller's environment, as in Slurm, since that is where sites keep the provider's credentials. */
struct errand *errand_for_nodes(const struct cluster *cluster, const struct effect *effect)
{
    const struct config *config = cluster->config;
    const char *const paths[] = { [EFFECT_RESUME] = config->resume_program,
                                  [EFFECT_RESUME_FAIL] = config->resume_fail_program,
                                  [EFFECT_POWER_DOWN] = config->suspend_program };
    if (!paths[effect->kind])
        return NULL;
    struct power_times times = power_times(cluster, effect->node);
    struct errand *errand = xcalloc(1, sizeof *errand);
    *errand = (struct errand){
        .timeout_s =
            effect->kind == EFFECT_RESUME ? times.resume_timeout_s : MAX(times.suspend_timeout_s, LEAST_PATIENCE_S),
        .path = xstrdup(paths[effect->kind]),
        .nodes = xstrdup(effect->text),
        .kind = effect->kind,
    };
    for (char *const *entry = environ; *entry; entry++)
        if (!starts_with(*entry, "SLURM_CONF=") && !starts_with(*entry, "MUSTER_ZONE="))
            strings_add(&errand->environment, *entry);
    strings_add_take(&errand->environment, xasprintf("SLURM_CONF=%s", config->path));
    if (effect->kind != EFFECT_POWER_DOWN)
        strings_add_take(&errand->environment, xasprintf("MUSTER_ZONE=%s", node_zone(effect->node)));
    return errand;
}

void errand_destroy(struct errand *errand)
{
    if (!errand)
        return;
    strings_clear(&errand->environment);
    free(errand->path);
    free(errand->nodes);
    free(errand->end.line);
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

/* On one of the threads. A call that has been stored is made even if the controller is stopping. */
static void run_for_nodes(void *self)
{
    struct errand *errand = self;
    const struct program program = { errand->path,
                                     (char *const[]){ errand->path, errand->nodes, NULL },
                                     errand->environment.items,
                                     .timeout_s = errand->timeout_s,
                                     .last_ms = &errand->site->last_ms,
                                     .may_linger = true,
                                     .end = &errand->end };
    program_run(&program, &errand->err);
}

/* One that has outlasted ResumeTimeout may have started machines, and is dealt with as those are. */
static void report_for_nodes(const struct errand *errand)
{
    struct server *server = errand->site->server;
    const char *words = errand->end.line ? errand->end.line : errand->err.code ? errand->err.text : NULL;
    server_touch(server);
    if (errand->kind != EFFECT_RESUME_FAIL)
        power_end_call(server->cluster, errand->nodes);
    if (errand->kind == EFFECT_RESUME && errand->err.code != ERR_TIME) {
        power_answer(server->cluster, errand->nodes, errand->end.status, words);
    } else if (errand->err.code) {
        AUTO_FREE char *trouble = xasprintf("%s%s%s", errand->err.text, errand->end.line ? ": " : "",
                                            errand->end.line ? errand->end.line : "");
        log_warning("node %.200s: %s", errand->nodes, trouble);
        if (errand->kind == EFFECT_RESUME)
            power_cut_off(server->cluster, errand->nodes, trouble);
    }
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
        (errand->nodes ? report_for_nodes : report_end)(errand);
    errand_destroy(errand);
}

void errand_run(struct site *site, struct errand *errand)
{
    struct workers **workers = errand->nodes ? &site->node_workers : &site->workers;
    if (!*workers)
        *workers = workers_create(site->server->base, errand->nodes ? 1 : THREADS);
    if (errand->nodes)
        workers_grow(*workers, MOST_NODE_THREADS);
    errand->site = site;
    workers_run(*workers, errand->nodes ? run_for_nodes : run, on_done, errand);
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
    workers_destroy(site->node_workers);
    free(site);
}
