/* label.c - a process between the task and its file. It is the supervisor's child, so the task never waits for it. */
#include "noded/step/label.h"

#include "common/base/files.h"
#include "common/base/lines.h"
#include "common/base/options.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BLOCK_BYTES = 65536 };

/* Signals to the step are meant for its tasks, whose last words must still get through. */
static _Noreturn void copy_lines(int from, int to, int width, unsigned rank)
{
    struct text unfinished = { 0 };
    char block[BLOCK_BYTES];
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    dup2(from, STDIN_FILENO);
    dup2(to, STDOUT_FILENO);
    closefrom(STDERR_FILENO + 1);
    for (ssize_t got = 1; got > 0;) {
        AUTO_TEXT struct text whole = { 0 }, labelled = { 0 };
        got = read(STDIN_FILENO, block, sizeof block);
        lines_gather(&unfinished, block, got > 0 ? (size_t)got : 0, &whole);
        text_add_labelled(&labelled, width, rank, whole.data, whole.length);
        if (write_all(STDOUT_FILENO, labelled.data, labelled.length) < 0) {
            report("musterd", "error", "cannot write the output of task %u: %s", rank, strerror(errno));
            break;
        }
    }
    _exit(EXIT_SUCCESS);
}

int label_stream(int stream, int width, unsigned rank, struct error *err)
{
    int ends[2], status = 0;
    pid_t child = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();
    if (child == 0) {
        pid_t grandchild = fork();
        if (grandchild == 0)
            copy_lines(ends[0], stream, width, rank);
        _exit(grandchild < 0);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0 || status || dup2(ends[1], stream) < 0)
        return error_set(err, ERR_SYSTEM, "cannot start the process that labels the output");
    close(ends[0]);
    close(ends[1]);
    return 0;
}
