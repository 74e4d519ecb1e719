/* terminal.c - raw mode, and a second process that ends it if srun cannot. */
#include "cli/srun/terminal.h"

#include "common/base/files.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

struct terminal {
    struct termios usual, raw;
    pid_t guard;
    int lifeline; /* a pipe to the guard, which closes when srun ends */
};

/* A shell that has been quicker, and has set the modes for its own prompt, keeps them. */
static _Noreturn void stand_guard(const struct terminal *terminal, int lifeline)
{
    struct termios now;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, "muster-tty");
    dup2(lifeline, STDOUT_FILENO);
    closefrom(STDERR_FILENO); /* above all the link to the controller, which must close with srun */
    if (read(STDOUT_FILENO, &(char){ 0 }, 1) == 0 && tcgetattr(STDIN_FILENO, &now) == 0 &&
        now.c_oflag == terminal->raw.c_oflag && now.c_lflag == terminal->raw.c_lflag)
        tcsetattr(STDIN_FILENO, TCSANOW, &terminal->usual);
    _exit(EXIT_SUCCESS);
}

struct terminal *terminal_take(struct error *err)
{
    AUTO_FREE struct terminal *terminal = xcalloc(1, sizeof *terminal);
    int ends[2];
    /* In the background, the modes are the shell's. tcdrain() stops us until we are in the foreground. */
    if (tcdrain(STDIN_FILENO) < 0 || tcgetattr(STDIN_FILENO, &terminal->usual) < 0 || pipe2(ends, O_CLOEXEC) < 0) {
        error_errno(err, ERR_SYSTEM, "cannot use the terminal");
        return NULL;
    }
    AUTO_CLOSE int far = ends[0], near = ends[1];
    terminal->raw = terminal->usual;
    cfmakeraw(&terminal->raw);
    if ((terminal->guard = fork()) == 0)
        stand_guard(terminal, far);
    if (terminal->guard < 0) {
        error_errno(err, ERR_SYSTEM, "cannot fork");
        return NULL;
    }
    terminal->lifeline = take_fd(&near);
    terminal_retake(terminal);
    return TAKE(terminal);
}

void terminal_release(struct terminal *terminal)
{
    if (!terminal)
        return;
    tcsetattr(STDIN_FILENO, TCSANOW, &terminal->usual);
    close(terminal->lifeline);
    waitpid(terminal->guard, NULL, 0);
    free(terminal);
}

void terminal_suspend(const struct terminal *terminal)
{
    tcsetattr(STDIN_FILENO, TCSANOW, &terminal->usual);
    raise(SIGSTOP);
}

void terminal_retake(const struct terminal *terminal)
{
    tcsetattr(STDIN_FILENO, TCSANOW, &terminal->raw);
}

Terminal terminal_describe(const struct terminal *terminal)
{
    Terminal description = TERMINAL__INIT;
    struct winsize size = { 0 };
    ioctl(STDIN_FILENO, TIOCGWINSZ, &size);
    description.rows = size.ws_row;
    description.columns = size.ws_col;
    SET(&description, erase_key, terminal->usual.c_cc[VERASE]);
    SET(&description, is_utf8, (terminal->usual.c_iflag & IUTF8) != 0);
    return description;
}
