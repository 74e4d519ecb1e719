/* daemon.c - detaches from the terminal, or tells the service manager, once it is known that the daemon works. */
#include "common/base/daemon.h"

#include "common/base/files.h"
#include "common/base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

void standard_streams_ensure(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            abort();
}

void standard_streams_silence(void)
{
    AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = 0; null >= 0 && fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
}

struct rlimit descriptor_limit_raise(void)
{
    struct rlimit before = { 0 };
    if (getrlimit(RLIMIT_NOFILE, &before) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ before.rlim_max, before.rlim_max });
    return before;
}

/* Returns the starter's exit status. A daemon that fails says why itself, unless a signal has ended it. */
static int await_readiness(pid_t child, int from_child)
{
    char ready;
    int status;
    if (TEMP_FAILURE_RETRY(read(from_child, &ready, 1)) == 1)
        return EXIT_SUCCESS;
    if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && WIFSIGNALED(status))
        fprintf(stderr, "%s: error: it was ended by signal %d (%s) before it was ready\n",
                program_invocation_short_name, WTERMSIG(status), strsignal(WTERMSIG(status)));
    return EXIT_FAILURE;
}

int daemon_begin(struct daemon *daemon, bool foreground, struct error *err)
{
    *daemon = (struct daemon){ .starter = -1, .manager = getenv("NOTIFY_SOCKET") };
    unsetenv("NOTIFY_SOCKET"); /* which leaves the text where it is */
    standard_streams_ensure();
    umask(022);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a write past the limit then fails like any other */
    signal(SIGCHLD, SIG_DFL);
    daemon->inherited_files = descriptor_limit_raise();
    if (foreground)
        return 0;

    /* Whoever reads a pipe that we inherited would wait for as long as we run. */
    closefrom(STDERR_FILENO + 1);
    int ends[2];
    pid_t child = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();
    if (child < 0)
        return error_errno(err, ERR_SYSTEM, "cannot start in the background");
    close(ends[child ? 1 : 0]);
    if (child)
        _exit(await_readiness(child, ends[0]));
    setsid();
    daemon->starter = ends[1];
    return 0;
}

int daemon_write_pid(struct daemon *daemon, const char *path, struct error *err)
{
    if (!path)
        return 0;
    AUTO_FREE char *line = xasprintf("%d\n", getpid());
    if (file_replace(path, line, strlen(line), 0644, err) < 0)
        return -1;
    daemon->pid_file = realpath(path, NULL);
    return 0;
}

/* systemd's protocol is one datagram. Its library would be loaded by every command too. */
static int notify(const char *name, const char *message)
{
    struct sockaddr_un address = { AF_UNIX };
    size_t length = strlen(name);
    if (length > sizeof address.sun_path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    memcpy(address.sun_path, name, length);
    if (name[0] == '@') /* an abstract name */
        address.sun_path[0] = '\0';
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, offsetof(struct sockaddr_un, sun_path) + length) < 0)
        return -1;
    return write_all(fd, message, strlen(message));
}

void daemon_ready(struct daemon *daemon)
{
    if (daemon->manager && *daemon->manager && notify(daemon->manager, "READY=1") < 0)
        log_warning("cannot tell the service manager at %s that the daemon is ready: %s", daemon->manager,
                    strerror(errno));
    if (daemon->starter < 0)
        return;
    standard_streams_silence();
    if (chdir("/") < 0) /* so as not to hold a file system busy */
        abort();
    write_all(daemon->starter, "", 1);
    close_variable(&daemon->starter);
}

void daemon_end(struct daemon *daemon)
{
    if (daemon->pid_file)
        unlink(daemon->pid_file);
    free(TAKE(daemon->pid_file));
}
