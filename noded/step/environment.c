/* environment.c - the login's variables if they are wanted, then the submitter's, the controller's and the task's own.
 */
#include "noded/step/environment.h"

#include "common/base/daemon.h"
#include "common/base/files.h"
#include "common/base/units.h"
#include "common/base/users.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LOGIN_PATIENCE_S = 60, LOGIN_DESCRIPTOR = 9 };

static void replace_with(ProtobufCBinaryData block)
{
    struct strings entries = { 0 };
    strings_split_block(&entries, block.data, block.len);
    environ = entries.items;
}

static void add(ProtobufCBinaryData block)
{
    struct strings entries = { 0 };
    strings_split_block(&entries, block.data, block.len);
    for (size_t i = 0; i < entries.count; i++)
        putenv(entries.items[i]);
}

/* Through a file of its own, since a profile may print things and leave processes behind. */
static _Noreturn void print_login_environment(const char *shell, const char *home, int file)
{
    dup2(file, LOGIN_DESCRIPTOR);
    standard_streams_silence();
    alarm(LOGIN_PATIENCE_S);
    if (chdir(home) == 0 || chdir("/") == 0)
        execl(shell, xasprintf("-%s", basename(shell)), "-c",
              xasprintf("exec /usr/bin/env -0 >/dev/fd/%d", LOGIN_DESCRIPTOR), NULL);
    _exit(EXIT_FAILURE);
}

/* A user whose shell does not let them log in keeps the few variables that it would have started with. */
static void log_in(const char *user)
{
    const struct passwd *entry = getpwuid(getuid());
    const char *shell = entry && *entry->pw_shell ? entry->pw_shell : "/bin/sh", *home = entry ? entry->pw_dir : "/";
    const char *const basics[][2] = {
        { "HOME", home },
        { "LOGNAME", user },
        { "USER", user },
        { "SHELL", shell },
        { "PATH", "/usr/local/bin:/usr/bin:/bin" },
    };
    environ = NULL;
    for (size_t i = 0; i < COUNT_OF(basics); i++)
        setenv(basics[i][0], basics[i][1], 1);

    AUTO_CLOSE int file = memfd_create("login", 0);
    AUTO_TEXT struct text block = { 0 };
    pid_t child = file < 0 ? -1 : fork();
    if (child == 0)
        print_login_environment(shell, home, file);
    if (child > 0 && waitpid(child, NULL, 0) > 0 &&
        read_all(file, "", WIRE_MAX_ENVIRONMENT_BYTES, &block, &(struct error){ 0 }) == 0)
        add(bytes_of_text(&block));
}

/* glibc's putenv() removes a variable that is given with no '='. */
static void put_all(char **entries, size_t count)
{
    for (size_t i = 0; i < count; i++)
        putenv(entries[i]);
}

void environment_set(const struct task_plan *plan, const char *user, const char *folder)
{
    const Launch *launch = plan->launch;
    if (plan->setup->login_environment) {
        log_in(user);
        add(plan->environment);
    } else {
        replace_with(plan->environment);
    }
    put_all(launch->variables, launch->n_variables);
    if (plan->start)
        put_all(plan->start->kept_variables, plan->start->n_kept_variables);
    if (plan->index < launch->n_task_variables)
        put_all(launch->task_variables[plan->index]->entries, launch->task_variables[plan->index]->n_entries);

    struct brief rank = format_number(launch->tasks[plan->index]), local = format_number(plan->index);
    struct brief pid = format_number((uint64_t)getpid()), mask = briefly("%04o", plan->setup->umask & 0777);
    AUTO_FREE char *host = host_short_name();
    const char *const variables[][2] = {
        { "SLURM_PROCID", rank.text },
        { "SLURM_LOCALID", local.text },
        { "SLURM_TASK_PID", pid.text },
        { "SLURM_JOB_USER", user },
        { "SLURM_SUBMIT_DIR", plan->setup->submit_folder },
        { "SLURM_SUBMIT_HOST", plan->setup->submit_host },
        { "SLURM_LAUNCH_NODE_IPADDR", plan->srun_address },
        { "SLURM_SRUN_COMM_HOST", plan->srun_address },
        { "SLURM_UMASK", plan->start ? mask.text : NULL },
        { "SLURMD_NODENAME", plan->site->node },
        { "SLURM_TOPOLOGY_ADDR", plan->site->node },
        { "SLURM_TOPOLOGY_ADDR_PATTERN", "node" },
        { "SLURM_PRIO_PROCESS", "0" },
        { "SLURM_CONF", plan->site->config_path },
        { "MUSTER_CONF", getenv("MUSTER_CONF") ? plan->site->config_path : NULL },
        { "HOSTNAME", launch->run->step == STEP_BATCH ? host : NULL },
        { "TMPDIR", getenv("TMPDIR") ? NULL : "/tmp" },
        { "PWD", folder },
        { RUN_MARK, plan->site->folder },
    };
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (variables[i][1])
            setenv(variables[i][0], variables[i][1], 1);
    if (plan->mpi_variables)
        put_all(plan->mpi_variables->items, plan->mpi_variables->count);
}
