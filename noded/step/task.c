/* task.c - becomes the user first, and only then touches anything that the user named. */
#include "noded/step/task.h"

#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/options.h"
#include "common/base/pattern.h"
#include "common/base/rlimits.h"
#include "common/base/signals.h"
#include "common/base/units.h"
#include "common/base/users.h"
#include "common/wire/sockets.h"
#include "noded/cgroups.h"
#include "noded/spool.h"
#include "noded/step/binding.h"
#include "noded/step/environment.h"
#include "noded/step/label.h"
#include "noded/step/task_scripts.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

static void complain(const struct task_plan *plan, const struct error *err)
{
    AUTO_FREE char *program = xasprintf("musterd-%s", plan->site->node);
    report_lines(program, "error", err->text);
}

static _Noreturn void give_up(const struct task_plan *plan, const struct error *err, int status)
{
    complain(plan, err);
    if (plan->feedback >= 0)
        packet_send(plan->feedback, err->text, strlen(err->text), -1);
    _exit(status);
}

static int redirect(const struct task_plan *plan, int stream, const char *path, struct error *err)
{
    AUTO_CLOSE int fd =
        stream == STDIN_FILENO ? file_open_input(path, err) : file_open_output(path, plan->setup->append, err);
    if (fd < 0 || dup2(fd, stream) < 0)
        return -1;
    int width = plan->start && stream != STDIN_FILENO ? (int)plan->start->label_width : 0;
    return width ? label_stream(stream, width, plan->launch->tasks[plan->index], err) : 0;
}

static int open_files(const struct task_plan *plan, const char *user, struct error *err)
{
    const Setup *setup = plan->setup;
    const Launch *launch = plan->launch;
    bool is_batch = launch->run->step == STEP_BATCH;
    struct brief step = format_number(launch->run->step);
    const struct pattern_facts facts = {
        .job = launch->run->job,
        .array = launch->element ? launch->element->array : 0,
        .index = launch->element ? launch->element->index : 0,
        .step = is_batch ? "batch" : step.text,
        .node_index = launch->node_index,
        .task = launch->tasks[plan->index],
        .job_name = launch->job_name,
        .user = user,
        .node = plan->site->node,
    };
    const char *output_pattern = is_batch && !setup->output ? pattern_default_output(&facts) : setup->output;
    AUTO_FREE char *output = output_pattern ? pattern_expand(output_pattern, setup->folder, &facts) : NULL;
    AUTO_FREE char *errors = setup->errors ? pattern_expand(setup->errors, setup->folder, &facts) : NULL;
    AUTO_FREE char *input = setup->input ? pattern_expand(setup->input, setup->folder, &facts) : NULL;

    if (output && redirect(plan, STDOUT_FILENO, output, err) < 0)
        return -1;
    if (output && (same_string(output, errors) || (is_batch && !errors)))
        dup2(STDOUT_FILENO, STDERR_FILENO);
    else if (errors && redirect(plan, STDERR_FILENO, errors, err) < 0)
        return -1;
    if (plan->feedback >= 0)
        packet_send(plan->feedback, "", 1, STDERR_FILENO);
    return input ? redirect(plan, STDIN_FILENO, input, err) : 0;
}

static bool is_relative(const char *pattern)
{
    return pattern && pattern[0] != '/';
}

/* As in Slurm, a folder that this node lacks stops a task only if one of its files was to be there. */
static const char *enter_folder_and_open_files(const struct task_plan *plan, const char *user)
{
    const Setup *setup = plan->setup;
    struct error missing = { 0 }, err;
    if (chdir(setup->folder) < 0)
        error_errno(&missing, ERR_SYSTEM, "cannot enter the folder %s", setup->folder);
    bool needs_folder = is_relative(setup->input) || is_relative(setup->output) || is_relative(setup->errors) ||
                        (plan->launch->run->step == STEP_BATCH && !setup->output);
    if (missing.code && (needs_folder || chdir("/tmp") < 0))
        give_up(plan, &missing, EXIT_FAILURE);
    if (open_files(plan, user, &err) < 0)
        give_up(plan, &err, EXIT_FAILURE);
    if (!missing.code)
        return setup->folder;
    error_set(&missing, ERR_SYSTEM, "%s; going to /tmp instead", missing.text);
    complain(plan, &missing);
    return "/tmp";
}

static void wait_for_other_tasks(const int barrier[2])
{
    if (barrier[0] < 0)
        return;
    close(barrier[1]);
    while (read(barrier[0], &(char){ 0 }, 1) < 0 && errno == EINTR)
        continue;
}

static _Noreturn void execute(const struct task_plan *plan)
{
    struct strings arguments = { 0 };
    struct error err;
    bool is_batch = plan->launch->run->step == STEP_BATCH;
    if (is_batch)
        strings_add_take(&arguments, spool_path(plan->site->folder, SPOOL_SCRIPT));
    const Variables *own =
        plan->start && plan->index < plan->start->n_commands ? plan->start->commands[plan->index] : NULL;
    for (size_t i = is_batch; i < (own ? own->n_entries : plan->setup->n_arguments); i++)
        strings_add(&arguments, own ? own->entries[i] : plan->setup->arguments[i]);
    const char *program = arguments.count ? arguments.items[0] : "";
    errno = ENOENT;
    if (arguments.count)
        execvp(program, arguments.items);
    /* As in Slurm, the folder that was asked for is tried after PATH; never /tmp in its place, where anyone can write.
     */
    if (arguments.count && errno == ENOENT && !strchr(program, '/'))
        execvp(path_join(plan->setup->folder, program), arguments.items);
    int cause = errno;
    if (is_batch)
        error_errno(&err, ERR_SYSTEM, "cannot run %s, or the interpreter that its first line names", program);
    else
        error_errno(&err, ERR_SYSTEM, "execve(): %s", program);
    give_up(plan, &err, cause);
}

static void become_user(const struct task_plan *plan, pid_t supervisor)
{
    struct error err;
    signals_reset();
    if (cgroup_join(plan->site->cgroup, &err) < 0 || user_become(plan->launch->uid, plan->launch->gid, &err) < 0)
        give_up(plan, &err, EXIT_FAILURE);
    /* A change of user clears this, so it comes after. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != supervisor)
        _exit(EXIT_FAILURE);
    umask(plan->setup->umask & 0777);
}

static _Noreturn void become_task(const struct task_plan *plan, pid_t supervisor)
{
    struct error err;
    if (!plan->has_terminal)
        setpgid(0, 0);
    else if (setsid() > 0)
        ioctl(plan->streams[STDIN_FILENO], TIOCSCTTY, 0);
    for (int stream = 0; stream < 3; stream++)
        if (plan->streams[stream] >= 0)
            dup2(plan->streams[stream], stream);
    become_user(plan, supervisor);
    char *user = user_name(plan->launch->uid);
    environment_set(plan, user, enter_folder_and_open_files(plan, user));
    wait_for_other_tasks(plan->barrier);
    if (binding_apply(plan, &err) < 0 || task_scripts_before(plan, &err) < 0)
        give_up(plan, &err, EXIT_FAILURE);
    if (plan->mpi_socket)
        fcntl(plan->mpi_socket, F_SETFD, 0);
    setrlimit(RLIMIT_NOFILE, &plan->site->files);
    rlimits_adopt();
    execute(plan);
}

pid_t task_start(const struct task_plan *plan)
{
    pid_t supervisor = getpid(), child = fork();
    if (child == 0)
        become_task(plan, supervisor);
    if (child > 0 && !plan->has_terminal)
        setpgid(child, child);
    return child;
}

static _Noreturn void become_epilog(const struct task_plan *plan, pid_t supervisor, pid_t task)
{
    struct error err;
    setpgid(0, 0);
    log_let_go();
    closefrom(STDERR_FILENO + 1);
    log_hold();
    become_user(plan, supervisor);
    const char *folder = chdir(plan->setup->folder) == 0 || chdir("/tmp") < 0 ? plan->setup->folder : "/tmp";
    environment_set(plan, user_name(plan->launch->uid), folder);
    setenv("SLURM_TASK_PID", format_number((uint64_t)task).text, 1);
    if (task_scripts_after(plan, &err) < 0)
        log_warning("job %u: %s", plan->launch->run->job, err.text);
    _exit(EXIT_SUCCESS);
}

pid_t task_start_epilog(const struct task_plan *plan, pid_t task)
{
    pid_t supervisor = getpid(), child = fork();
    if (child == 0)
        become_epilog(plan, supervisor, task);
    if (child > 0)
        setpgid(child, child);
    return child;
}
