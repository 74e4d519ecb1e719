/* shortage.c - goes through the motions of starting a run, until they succeed. */
#include "noded/shortage.h"

#include "common/base/log.h"
#include "common/base/loop.h"
#include "noded/spool.h"
#include "noded/uplink.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum { SPARE_DESCRIPTORS = 16, FIRST_PAUSE_MS = 250, LONGEST_PAUSE_MS = 300000, LOOK_AGAIN_MS = 1000 };

struct shortage {
    struct agent *agent;
    struct event *look;
    bool goes_on;
    size_t script_bytes;
    int64_t pause_ms, ended_ms; /* of the last shortage; the second is steady time */
};

int shortage_check_descriptors(struct error *err)
{
    int fds[SPARE_DESCRIPTORS];
    size_t count = 0;
    while (count < COUNT_OF(fds) && (fds[count] = open("/", O_PATH | O_CLOEXEC)) >= 0)
        count++;
    int rc = count < COUNT_OF(fds) ? error_errno(err, ERR_SYSTEM, "the agent has no file descriptors to spare") : 0;
    while (count)
        close(fds[--count]);
    return rc;
}

static bool has_enough(const struct shortage *shortage)
{
    struct error err;
    return shortage_check_descriptors(&err) == 0 &&
           spool_check_room(shortage->agent->spool, shortage->script_bytes, &err) == 0;
}

static bool can_fork(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(EXIT_SUCCESS);
    return child > 0;
}

static void on_look_due(evutil_socket_t fd, short what, void *self)
{
    struct shortage *shortage = self;
    if (!has_enough(shortage) || !can_fork()) {
        timer_start(shortage->look, LOOK_AGAIN_MS);
        return;
    }
    log_info("node %s: the shortage is over, and jobs can start again", shortage->agent->name);
    shortage->goes_on = false;
    shortage->script_bytes = 0;
    shortage->ended_ms = clock_steady_ms();
    uplink_send_heartbeat(shortage->agent);
}

/* Each return that proves too early costs some job an attempt, so the pause grows while shortages follow each other. */
void shortage_begin(struct shortage *shortage, size_t script_bytes)
{
    shortage->script_bytes = MAX(shortage->script_bytes, script_bytes);
    if (shortage->goes_on)
        return;
    bool is_relapse = shortage->pause_ms && clock_steady_ms() - shortage->ended_ms < LONGEST_PAUSE_MS;
    shortage->pause_ms = is_relapse ? MIN(shortage->pause_ms * 2, LONGEST_PAUSE_MS) : FIRST_PAUSE_MS;
    shortage->goes_on = true;
    timer_start(shortage->look, shortage->pause_ms);
}

bool shortage_goes_on(const struct shortage *shortage)
{
    return shortage->goes_on;
}

struct shortage *shortage_create(struct agent *agent)
{
    struct shortage *shortage = xcalloc(1, sizeof *shortage);
    *shortage = (struct shortage){ agent, timer_new(agent->base, on_look_due, shortage) };
    if (!has_enough(shortage))
        shortage_begin(shortage, 0);
    return shortage;
}

void shortage_destroy(struct shortage *shortage)
{
    if (shortage)
        event_free(shortage->look);
    free(shortage);
}
