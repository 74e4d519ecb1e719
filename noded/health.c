/* health.c - a child of the agent waits for the program, and writes into a pipe what has gone wrong. */
#include "noded/health.h"

#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/loop.h"
#include "noded/child.h"
#include "noded/step/script.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct health {
    struct event *watch;
    void (*then)(struct agent *agent);
};

void health_release(struct agent *agent)
{
    AUTO_FREE struct health *health = TAKE(agent->health);
    if (!health)
        return;
    AUTO_CLOSE int fd = event_get_fd(health->watch);
    event_free(health->watch);
}

static void on_over(evutil_socket_t fd, short what, void *self)
{
    struct agent *agent = self;
    void (*then)(struct agent *) = agent->health->then;
    char trouble[ERROR_MAX_BYTES] = "";
    if (read(fd, trouble, sizeof trouble - 1) > 0)
        log_warning("node %s: %s", agent->name, trouble);
    health_release(agent);
    if (then)
        then(agent);
}

static _Noreturn void check(const struct agent *agent, const SiteScript *script, int report)
{
    struct strings environment = { 0 };
    struct error err;
    report = child_leave_agent(report);
    if (script_run(script, agent->name, agent->config->path, &environment, &err) < 0)
        write_all(report, err.text, strlen(err.text));
    _exit(EXIT_SUCCESS);
}

void health_check(struct agent *agent, const SiteScript *script, void (*then)(struct agent *agent))
{
    int ends[2] = { -1, -1 };
    if (agent->health)
        return;
    pid_t child = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();
    if (child == 0)
        check(agent, script, ends[1]);
    AUTO_CLOSE int near = ends[0];
    int cause = errno;
    close_variable(&ends[1]);
    if (child < 0) {
        log_warning("node %s: %s cannot be run: %s", agent->name, script->key, strerror(cause));
        if (then)
            then(agent);
        return;
    }
    agent->health = xcalloc(1, sizeof *agent->health);
    *agent->health = (struct health){ must(event_new(agent->base, take_fd(&near), EV_READ, on_over, agent)), then };
    event_add(agent->health->watch, NULL);
}
