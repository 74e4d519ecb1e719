/* child.c - holding any of the agent's sockets would keep them open after the agent's death. */
#include "noded/child.h"

#include "common/base/daemon.h"
#include "common/base/log.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

int child_leave_agent(int kept)
{
    const int lowest = STDERR_FILENO + 1;
    log_let_go();
    if (kept != lowest && dup3(kept, lowest, O_CLOEXEC) < 0)
        abort();
    closefrom(lowest + 1);
    standard_streams_silence();
    setsid();
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_NAME, CHILD_NAME);
    return lowest;
}
