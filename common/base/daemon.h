/* daemon.h - what both daemons do on their way up. */
#pragma once

#include "common/base/error.h"

#include <stdbool.h>
#include <sys/resource.h>

struct daemon {
    int starter;         /* a pipe to the process that waits in the terminal, or -1 */
    const char *manager; /* the socket on which a service manager waits, or NULL */
    char *pid_file;
    struct rlimit inherited_files; /* the limit on descriptors before it was raised */
};

/*
 * Unless in the foreground, this returns in a child. The parent exits with 0 at daemon_ready(), and with 1 if the child
 * ends first. Until then standard error is still the terminal, so that a daemon that cannot start says why.
 */
int daemon_begin(struct daemon *daemon, bool foreground, struct error *err);
/* `path` may be NULL. */
int daemon_write_pid(struct daemon *daemon, const char *path, struct error *err);
/* Also tells a service manager that has set NOTIFY_SOCKET, which no program that the daemon runs gets to see. */
void daemon_ready(struct daemon *daemon);
void daemon_end(struct daemon *daemon);
/* Opens /dev/null on any of descriptors 0 to 2 that is closed, so that no socket is taken for standard output. */
void standard_streams_ensure(void);
/* Points all three at /dev/null. */
void standard_streams_silence(void);
/* As far as it goes. Returns the limit as it was. */
struct rlimit descriptor_limit_raise(void);
