/* program.c - posix_spawn(), which is safe beside threads and costs nothing for a large controller. */
#include "common/base/program.h"

#include "common/base/clock.h"
#include "common/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    BLOCK_BYTES = 65536, /* all that a pipe holds */
    MAX_OUTPUT_BYTES = 1 << 20,
    MAX_LINE_BYTES = 200,
    LONGEST_LOOK_MS = 100,
    STOPPED_AFTER_MS = 1000,
    DYING_MS = 1000,
};

struct child {
    const struct program *program;
    pid_t pid;
    int printed; /* a pipe, or -1 */
    struct text heard;
    int64_t *left_ms;
};

static pid_t spawn(const struct program *program, int printed, struct error *err)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    pid_t child = -1;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_adddup2(&files, program->end ? STDIN_FILENO : MAX(printed, STDIN_FILENO), STDOUT_FILENO);
    if (!program->output || program->merges_errors)
        posix_spawn_file_actions_adddup2(&files, MAX(printed, STDIN_FILENO), STDERR_FILENO);
    if (program->passed)
        posix_spawn_file_actions_adddup2(&files, program->passed, STDERR_FILENO + 1);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + (program->passed ? 2 : 1));
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
    char *const name[] = { (char *)program->path, NULL };
    int failure = posix_spawn(&child, program->path, &files, &attributes,
                              program->arguments ? program->arguments : name, program->environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    errno = failure;
    return failure ? error_errno(err, ERR_SYSTEM, "cannot run %s", program->path) : child;
}

pid_t program_start(const struct program *program, struct error *err)
{
    return spawn(program, -1, err);
}

/* Returns whether there was any news within that time. */
static bool listen_to(struct child *child, int64_t most_ms)
{
    char block[BLOCK_BYTES];
    if (poll(&(struct pollfd){ child->printed, POLLIN }, 1, (int)most_ms) <= 0)
        return false;
    ssize_t length = read(child->printed, block, sizeof block);
    struct text *text = child->program->output ? child->program->output : &child->heard;
    if (child->heard.length > BLOCK_BYTES)
        text_truncate(&child->heard, 0);
    if (length <= 0)
        close_variable(&child->printed);
    else if (text->length <= MAX_OUTPUT_BYTES)
        text_add_bytes(text, block, (size_t)length);
    return true;
}

/* It is not reaped, so that its id still names its group. */
static bool ends_within(struct child *child, int64_t *left_ms, const _Atomic int64_t *last_ms)
{
    for (int64_t pause_ms = 1, before_ms = clock_steady_ms();;) {
        siginfo_t end = { 0 };
        if (waitid(P_PID, (id_t)child->pid, &end, WEXITED | WNOHANG | WNOWAIT) < 0 || end.si_pid)
            return true;
        int64_t now_ms = clock_steady_ms();
        *left_ms -= MIN(now_ms - before_ms, STOPPED_AFTER_MS);
        before_ms = now_ms;
        if (*left_ms < 0 || (last_ms && now_ms > *last_ms))
            return false;
        pause_ms = listen_to(child, pause_ms) ? 1 : MIN(pause_ms * 2, LONGEST_LOOK_MS);
    }
}

/* NULL if there is none. */
static char *last_line(const struct text *heard)
{
    const char *start = text_get(heard), *end = start + heard->length;
    while (end > start && (unsigned char)end[-1] <= ' ')
        end--;
    const char *line = memrchr(start, '\n', (size_t)(end - start));
    line = line ? line + 1 : start;
    AUTO_FREE char *raw = xstrndup(line, MIN((size_t)(end - line), MAX_LINE_BYTES));
    struct text shown = { 0 };
    if (*raw)
        text_add_printable(&shown, raw);
    return shown.data;
}

static int wait_for(struct child *child, struct error *err)
{
    const struct program *program = child->program;
    bool is_in_time = ends_within(child, child->left_ms, program->last_ms);
    int status = 0;
    if (!is_in_time && program->end && *child->left_ms >= 0)
        return error_set(err, ERR_TIME, "%s is left running", program->path);
    if (!is_in_time || !program->may_linger)
        kill(-child->pid, SIGKILL);
    ends_within(child, &(int64_t){ DYING_MS }, NULL);
    listen_to(child, 0);
    waitpid(child->pid, &status, WNOHANG);
    if (program->end && is_in_time && WIFEXITED(status))
        program->end->status = WEXITSTATUS(status);
    if (!is_in_time)
        error_set(err, ERR_TIME, "%s did not end in time, and was killed", program->path);
    else if (WIFSIGNALED(status))
        error_set(err, ERR_SYSTEM, "%s ended with signal %d", program->path, WTERMSIG(status));
    else if (status)
        error_set(err, ERR_SYSTEM, "%s ended with status %d", program->path, WEXITSTATUS(status));
    else if (program->output && program->output->length > MAX_OUTPUT_BYTES)
        error_set(err, ERR_SYSTEM, "%s printed more than %d bytes", program->path, MAX_OUTPUT_BYTES);
    else
        return 0;
    AUTO_FREE char *line = last_line(&child->heard);
    return line ? error_prefix(err, "%s", line) : -1;
}

/* A file in memory, since what the program leaves running would die of writing into a closed pipe. */
static int run_for_end(struct child child, struct error *err)
{
    char block[BLOCK_BYTES];
    AUTO_CLOSE int errors = memfd_create("errors", MFD_CLOEXEC);
    AUTO_TEXT struct text tail = { 0 };
    struct stat file;
    *child.program->end = (struct program_end){ .status = -1 };
    child.printed = -1;
    child.pid = spawn(child.program, errors, err);
    int rc = child.pid < 0 ? -1 : wait_for(&child, err);
    ssize_t length =
        fstat(errors, &file) < 0 ? 0 : pread(errors, block, sizeof block, MAX(file.st_size - BLOCK_BYTES, 0));
    text_add_bytes(&tail, block, (size_t)MAX(length, 0));
    child.program->end->line = last_line(&tail);
    return rc;
}

static int run(struct child child, struct error *err)
{
    int ends[2] = { -1, -1 };
    if (child.program->end)
        return run_for_end(child, err);
    if (!child.program->may_linger && pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(err, ERR_SYSTEM, "cannot run %s", child.program->path);
    child.printed = ends[0];
    child.pid = spawn(child.program, ends[1], err);
    close_variable(&ends[1]);
    int rc = child.pid < 0 ? -1 : wait_for(&child, err);
    close_variable(&child.printed);
    text_clear(&child.heard);
    return rc;
}

int program_run(const struct program *program, struct error *err)
{
    return run((struct child){ program, .left_ms = &(int64_t){ program->timeout_s * INT64_C(1000) } }, err);
}

int program_run_each(const struct program *program, struct error *err)
{
    struct program each = *program;
    int64_t left_ms = program->timeout_s * INT64_C(1000);
    glob_t found = { 0 };
    int rc = glob(program->path, GLOB_NOMAGIC | GLOB_ERR, NULL, &found);
    rc = rc && rc != GLOB_NOMATCH ? error_errno(err, ERR_SYSTEM, "cannot look for %s", program->path) : 0;
    for (size_t i = found.gl_pathc; rc == 0 && i--;) {
        each.path = found.gl_pathv[i];
        rc = run((struct child){ &each, .left_ms = &left_ms }, err);
    }
    globfree(&found);
    return rc;
}
