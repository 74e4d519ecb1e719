/* script.c - runs a script, and leaves how it went in the spool. */
#include "noded/step/script.h"

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/program.h"
#include "common/base/signals.h"
#include "common/base/users.h"
#include "noded/spool.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

int script_run(const SiteScript *script, const char *node, const char *config_path, struct strings *environment,
               struct error *err)
{
    /* A rotation of the log may signal all that is called musterd. The script itself gets the defaults. */
    signals_reset();
    signal(SIGUSR2, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    strings_add(environment, "PATH=" SYSTEM_PATH);
    strings_add_take(environment, xasprintf("SLURMD_NODENAME=%s", node));
    strings_add_take(environment, xasprintf("SLURM_CONF=%s", config_path));
    const struct program program = { script->path, .environment = environment->items, .timeout_s = script->timeout_s };
    if (*script->path &&
        (chdir("/") < 0 ? error_errno(err, ERR_SYSTEM, "cannot enter /") : program_run_each(&program, err)) < 0)
        return error_prefix(err, "%s error", script->key);
    return 0;
}

_Noreturn void script_supervise(const struct site *site, const Launch *launch, int claim)
{
    struct strings environment = { 0 };
    struct error failure, err;
    RunEnded status = RUN_ENDED__INIT;
    Exit exit = EXIT__INIT;
    AUTO_FREE char *user = user_name(launch->uid);
    for (size_t i = 0; i < launch->n_variables; i++)
        strings_add(&environment, launch->variables[i]);
    strings_add_take(&environment, xasprintf("SLURM_JOB_USER=%s", user));
    strings_add_take(&environment, xasprintf(RUN_MARK "=%s", site->folder));
    bool has_failed = script_run(launch->site_script, site->node, site->config_path, &environment, &failure) < 0;
    status.run = launch->run;
    status.outcome = has_failed ? RUN_OUTCOME__UNSTARTED : RUN_OUTCOME__EXITED;
    status.exit = &exit;
    status.at_ms = clock_wall_ms();
    status.trouble = has_failed ? xstrndup(failure.text, SPOOL_MAX_TROUBLE_BYTES) : NULL;
    if (spool_write_status(claim, &status, &err) < 0)
        log_error("job %u: %s", launch->run->job, err.text);
    _exit(EXIT_SUCCESS);
}
