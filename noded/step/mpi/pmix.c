/* pmix.c - PMIx: libpmix runs in muster-pmix, as the user. So nothing that comes from there is trusted. */
#include "common/base/files.h"
#include "common/base/loop.h"
#include "common/base/units.h"
#include "common/base/users.h"
#include "common/wire/channel.h"
#include "common/wire/frame.h"
#include "noded/step/mpi/parley.h"
#include "noded/step/mpi/scratch.h"
#include "noded/step/mpi/service.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { START_PATIENCE_S = 60, MAX_UNSENT_BYTES = 512 << 20, PIPE_BYTES = 65536 };

struct server {
    const struct venue *venue;
    char *folder;
    int socket, pipe;
    struct channel *channel; /* it has the socket once all tasks have their variables; NULL again at the end */
    struct event *presence;
    struct strings defaults; /* for every task */
};

static const char *find_value(const struct strings *environment, const char *prefix)
{
    for (size_t i = 0; i < environment->count; i++)
        if (starts_with(environment->items[i], prefix))
            return environment->items[i] + strlen(prefix);
    return NULL;
}

/* Open MPI 4 and 5 would leave these files behind when they are killed, and name them alike for agents on one host. */
static void choose_defaults(struct server *server, const struct strings *environment)
{
    static const char *const prefixes[] = { "OMPI_MCA_btl_vader_backing_directory=",
                                            "OMPI_MCA_btl_sm_backing_directory=", "OMPI_MCA_osc_sm_backing_directory=",
                                            "OMPI_MCA_osc_rdma_backing_directory=" };
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        const char *given = find_value(environment, prefixes[i]);
        if (!given || scratch_is(given))
            strings_add_take(&server->defaults, xasprintf("%s%s", prefixes[i], server->folder));
    }
}

static int open_program(struct error *err)
{
    char own[PATH_MAX] = "";
    if (readlink("/proc/self/exe", own, sizeof own - 1) < 0)
        return error_errno(err, ERR_SYSTEM, "cannot read /proc/self/exe");
    AUTO_FREE char *path = path_join(dirname(own), "muster-pmix");
    int fd = open(path, O_PATH | O_CLOEXEC);
    return fd >= 0 ? fd
                   : error_errno(err, ERR_NOT_SUPPORTED, "--mpi=pmix needs a build with libpmix, and its %s", path);
}

/* With all signals blocked, it outlasts those that are sent to the whole step. */
static _Noreturn void become_server(const struct server *server, const struct strings *environment, int socket,
                                    int pipe)
{
    const Launch *launch = server->venue->launch;
    struct brief index = format_number(launch->node_index);
    char *arguments[] = { "muster-pmix", index.text, NULL };
    struct strings kept = { 0 };
    struct error err;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    pipe = fcntl(pipe, F_DUPFD, PARLEY_PIPE + 1);
    dup2(socket, PARLEY_SOCKET);
    dup2(pipe, PARLEY_PIPE);
    fcntl(PARLEY_SOCKET, F_SETFD, 0);
    closefrom(PARLEY_PIPE + 1);

    strings_add(&kept, "PATH=/usr/bin:/bin");
    for (size_t i = 0; i < environment->count; i++)
        if (starts_with(environment->items[i], "PMIX_MCA_") || starts_with(environment->items[i], "HOME="))
            strings_add(&kept, environment->items[i]);
    int program = open_program(&err);
    if (program >= 0 && user_become(launch->uid, launch->gid, &err) == 0) {
        fexecve(program, arguments, kept.items);
        error_errno(&err, ERR_SYSTEM, "cannot run muster-pmix");
    }
    FromTasks failure = FROM_TASKS__INIT;
    failure.body_case = FROM_TASKS__BODY_NOTICE;
    failure.notice = err.text;
    frame_send(PARLEY_SOCKET, &failure);
    _exit(EXIT_FAILURE);
}

static int start_server(struct server *server, const struct strings *environment, struct error *err)
{
    const struct timeval patience = { START_PATIENCE_S };
    int sockets[2] = { -1, -1 }, pipes[2] = { -1, -1 };
    bool is_sound = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0 && pipe2(pipes, O_CLOEXEC) == 0;
    AUTO_CLOSE int far_socket = sockets[1], far_pipe = pipes[1];
    server->socket = sockets[0];
    server->pipe = pipes[0];
    pid_t child = is_sound ? fork() : -1;
    if (child == 0)
        become_server(server, environment, far_socket, far_pipe);
    if (child < 0)
        return error_errno(err, ERR_SYSTEM, "cannot start muster-pmix");
    setsockopt(server->socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(server->socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    return fcntl(server->pipe, F_SETFL, O_NONBLOCK);
}

/* Children that the supervisor has forked may hold the socket too, so closing it would not do. */
static void close_server(void *self)
{
    struct server *server = self;
    if (server->channel)
        shutdown(server->socket, SHUT_RDWR);
    channel_destroy(TAKE(server->channel));
    event_drop(&server->presence);
}

/* libpmix tells of a barrier only once all ranks here are in it. But every MPI_Init has one, so that is a round. */
static void catch_up(void *self, size_t index)
{
    struct server *server = self;
    struct parley_presence news[PIPE_BYTES / sizeof(struct parley_presence)];
    ssize_t got = read(server->pipe, news, sizeof news);
    if (got == 0)
        event_drop(&server->presence);
    for (ssize_t i = 0; i < got / (ssize_t)sizeof *news && news[i].index < server->venue->launch->n_tasks; i++) {
        roll_set_inside(server->venue->roll, news[i].index, news[i].is_inside);
        if (news[i].is_inside)
            roll_note_round(server->venue->roll, news[i].index);
    }
}

static void on_presence(evutil_socket_t fd, short what, void *server)
{
    catch_up(server, 0);
}

static void on_message(void *self, void *received, struct arena *memory)
{
    const struct server *server = self;
    const FromTasks *message = received;
    if (message->body_case == FROM_TASKS__BODY_FENCE)
        roll_send_fence(server->venue->roll, message->fence);
    else if (message->body_case == FROM_TASKS__BODY_ABORT)
        roll_abort(server->venue->roll, message->abort);
}

static void on_closed(void *self, const struct error *why)
{
    struct server *server = self;
    roll_fail(server->venue->roll, "the PMIx server, muster-pmix, has ended before the tasks");
    close_server(server);
}

static void take_fence(void *self, MpiFence *fence)
{
    struct server *server = self;
    ToTasks message = TO_TASKS__INIT;
    message.body_case = TO_TASKS__BODY_FENCED;
    message.fenced = fence;
    if (server->channel && channel_unsent_bytes(server->channel) > MAX_UNSENT_BYTES)
        roll_fail(server->venue->roll, "the PMIx server, muster-pmix, has stopped reading");
    else if (server->channel)
        channel_send(server->channel, &message);
}

static void listen_to_server(struct server *server)
{
    static const struct channel_handler handler = { &from_tasks__descriptor, NULL, on_message, NULL, on_closed };
    struct event_base *base = server->venue->base;
    evutil_make_socket_nonblocking(server->socket);
    server->channel = channel_create(base, server->socket, NULL, &handler, server);
    server->presence = must(event_new(base, server->pipe, EV_READ | EV_PERSIST, on_presence, server));
    event_add(server->presence, NULL);
}

static int plumb(void *self, struct task_plan *plan, struct strings *variables, struct error *err)
{
    struct server *server = self;
    AUTO_ARENA struct arena arena = { 0 };
    const FromTasks *message = frame_receive(server->socket, &from_tasks__descriptor, &arena);
    if (message && message->body_case == FROM_TASKS__BODY_NOTICE)
        return error_set(err, ERR_SYSTEM, "%s", message->notice);
    if (!message || message->body_case != FROM_TASKS__BODY_OUTPUT)
        return error_set(err, ERR_SYSTEM, "muster-pmix has ended, or has not answered within %d s", START_PATIENCE_S);
    strings_split_block(variables, message->output->data.data, message->output->data.len);
    for (size_t i = 0; i < server->defaults.count; i++)
        strings_add(variables, server->defaults.items[i]);
    if (plan->index + 1 == plan->launch->n_tasks)
        listen_to_server(server);
    return 0;
}

/* The server does this itself, unless it is killed with the tasks. */
static void tidy(void *self)
{
    const struct server *server = self;
    scratch_remove_as(server->folder, server->venue->launch->uid, server->venue->launch->gid);
}

static void *open_server(const struct venue *venue, const StartTasks *start, struct error *err)
{
    AUTO_STRINGS struct strings environment = { 0 };
    AUTO_FREE struct server *server = xcalloc(1, sizeof *server);
    strings_split_block(&environment, start->environment.data, start->environment.len);
    server->venue = venue;
    if (!(server->folder = scratch_create(venue->name, venue->launch->uid, venue->launch->gid, err)))
        return NULL;
    if (start_server(server, &environment, err) < 0) {
        tidy(server);
        free(server->folder);
        return NULL;
    }
    choose_defaults(server, &environment);

    Setup setup = SETUP__INIT;
    StartTasks layout = START_TASKS__INIT;
    ToTasks message = TO_TASKS__INIT;
    setup.folder = server->folder;
    layout.setup = &setup;
    layout.mpi = start->mpi;
    message.body_case = TO_TASKS__BODY_START;
    message.start = &layout;
    frame_send(server->socket, &message); /* if this fails, the first answer says why */
    return TAKE(server);
}

const struct service pmix_service = { "pmix", open_server, plumb, take_fence, catch_up, close_server, tidy };
