/* door.c - hands each caller's socket to the supervisor that it asks for. */
#include "noded/door.h"

#include "common/base/files.h"
#include "common/base/loop.h"
#include "common/base/units.h"
#include "common/wire/greeting.h"
#include "common/wire/sockets.h"
#include "noded/runs.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

/* Callers here are not authenticated, so they must not be able to use up the descriptors that jobs need. */
enum { MAX_VISITORS = 512 };

struct visitor {
    struct door *door;
    int fd;
    struct greeting *greeting;
    RunName run;
    struct event *patience; /* set while it waits for its run */
    struct visitor *prev, *next;
};

struct door {
    struct agent *agent;
    struct acceptor *acceptor;
    struct visitor *visitors;
    size_t visitor_count;
    char *path;
};

static void dismiss(struct visitor *visitor)
{
    DL_DELETE(visitor->door->visitors, visitor);
    visitor->door->visitor_count--;
    greeting_cancel(visitor->greeting);
    event_drop(&visitor->patience);
    close_variable(&visitor->fd);
    free(visitor);
}

static void on_patience_over(evutil_socket_t fd, short what, void *visitor)
{
    dismiss(visitor);
}

static void show_in(struct visitor *visitor)
{
    struct agent *agent = visitor->door->agent;
    struct error err;
    int rc = runs_connect(agent, &visitor->run, visitor->fd, &err);
    if (rc < 0 && err.code == ERR_NO_JOB && !visitor->patience) {
        visitor->patience = timer_new(agent->base, on_patience_over, visitor);
        timer_start(visitor->patience, GREETING_TIMEOUT_MS);
        return;
    }
    if (rc < 0)
        greeting_answer(visitor->fd, &err);
    dismiss(visitor);
}

static void on_hello(void *self, void *message, const struct error *err)
{
    struct visitor *visitor = self;
    const Hello *hello = message;
    struct error refusal;
    visitor->greeting = NULL;
    if (hello && hello->run && greeting_check_version(hello->version, &refusal) == 0) {
        visitor->run = run_name_copy(hello->run);
        show_in(visitor);
        return;
    }
    if (hello && !hello->run)
        error_set(&refusal, ERR_PROTOCOL, "this is the agent of node %s, not the controller",
                  visitor->door->agent->name);
    if (hello)
        greeting_answer(visitor->fd, &refusal);
    dismiss(visitor);
}

static void on_accepted(void *self, int fd)
{
    struct door *door = self;
    if (door->visitor_count == MAX_VISITORS)
        dismiss(door->visitors); /* the oldest; an srun tries again */
    struct visitor *visitor = xcalloc(1, sizeof *visitor);
    visitor->door = door;
    visitor->fd = fd;
    visitor->greeting = greeting_await(door->agent->base, fd, &hello__descriptor, on_hello, visitor);
    DL_APPEND(door->visitors, visitor);
    door->visitor_count++;
}

void door_expect(struct door *door, const RunName *name)
{
    for (struct visitor *visitor = door->visitors, *next; visitor; visitor = next) {
        next = visitor->next;
        if (visitor->patience && run_name_equal(&visitor->run, name))
            show_in(visitor);
    }
}

/* Where any port will do, the last agent's comes first: an srun that has been given it may be trying it still. */
static int listen_on_port(const char *spool, uint32_t *port, struct error *err)
{
    if (*port)
        return socket_listen_tcp(port, err);
    AUTO_FREE char *path = path_join(spool, "port");
    AUTO_TEXT struct text last = { 0 };
    if (file_read(path, 8, &last, err) == 0 && parse_u32(text_get(&last), 1, UINT16_MAX, port, err) == 0) {
        int fd = socket_listen_tcp(port, err);
        if (fd >= 0)
            return fd;
    }
    *port = 0;
    int fd = socket_listen_tcp(port, err);
    struct brief number = format_number(*port);
    if (fd >= 0)
        file_replace(path, number.text, strlen(number.text), 0644, err);
    return fd;
}

struct door *door_create(struct agent *agent, uint32_t port, struct error *err)
{
    AUTO_FREE char *path = agent->config->auth_type == AUTH_LOCAL ? path_join(agent->spool, AGENT_SOCKET) : NULL;
    struct error why;
    int fd = path ? socket_listen_unix(path, SOCK_STREAM, 0666, &why) : listen_on_port(agent->spool, &port, &why);
    if (fd < 0) {
        *err = why;
        return NULL;
    }
    struct door *door = xcalloc(1, sizeof *door);
    door->agent = agent;
    door->acceptor = acceptor_create(agent->base, fd, on_accepted, door);
    agent->report->port = path ? 0 : port;
    agent->report->address = door->path = TAKE(path);
    return door;
}

void door_destroy(struct door *door)
{
    if (!door)
        return;
    for (struct visitor *visitor = door->visitors, *next; visitor; visitor = next) {
        next = visitor->next;
        dismiss(visitor);
    }
    acceptor_destroy(door->acceptor);
    free(door->path);
    free(door);
}
