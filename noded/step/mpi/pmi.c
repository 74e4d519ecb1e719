/* pmi.c - PMI-1: each task has a socket, on which it sends a line such as "cmd=get key=K" and waits for one. */
#include "common/base/files.h"
#include "common/base/loop.h"
#include "noded/step/mpi/board.h"
#include "noded/step/mpi/service.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum { MAX_LINE_BYTES = 4096, MAX_FIELDS = 8, NAME_BYTES = 256, MAX_LAST_READS = 64 };

struct client {
    struct pmi *pmi;
    size_t index;
    uint32_t rank;
    int fd;
    struct event *readable; /* NULL unless the socket is open */
    struct text unfinished;
    bool is_waiting;
};

struct pmi {
    const struct venue *venue;
    struct client *clients;
    size_t waiting;
    struct board board;
    struct text unmerged;
};

struct request {
    struct client *client;
    struct {
        const char *name, *value;
    } fields[MAX_FIELDS];
    size_t count;
};

static const char *field(const struct request *request, const char *name)
{
    for (size_t i = 0; i < request->count; i++)
        if (strcmp(request->fields[i].name, name) == 0)
            return request->fields[i].value;
    return NULL;
}

/* A client waits for each answer, so there is room for it. One that has gone is dealt with when its task ends. */
PRINTF_LIKE(3, 4) static int answer(const struct client *client, struct error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *line = xvasprintf(format, arguments);
    va_end(arguments);
    ssize_t sent = send(client->fd, line, strlen(line), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0 ? errno == EAGAIN : (size_t)sent < strlen(line))
        return error_set(err, ERR_PROTOCOL, "it does not read the answers");
    return 0;
}

static int obey_init(const struct request *request, struct error *err)
{
    const struct client *client = request->client;
    if (!same_string(field(request, "pmi_version"), "1"))
        return error_set(err, ERR_NOT_SUPPORTED, "it asks for version %.8s, and only 1 is spoken here; try --mpi=pmix",
                         field(request, "pmi_version"));
    roll_set_inside(client->pmi->venue->roll, client->index, true);
    return answer(client, err, "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0\n");
}

static int obey_finalize(const struct request *request, struct error *err)
{
    const struct client *client = request->client;
    roll_set_inside(client->pmi->venue->roll, client->index, false);
    return answer(client, err, "cmd=finalize_ack rc=0\n");
}

static int obey_abort(const struct request *request, struct error *err)
{
    const char *code = field(request, "exitcode");
    MpiAbort abort = MPI_ABORT__INIT;
    abort.task = request->client->rank;
    abort.code = code ? (int32_t)strtol(code, NULL, 10) : EXIT_FAILURE;
    roll_abort(request->client->pmi->venue->roll, &abort);
    return 0;
}

static int obey_get_maxes(const struct request *request, struct error *err)
{
    return answer(request->client, err, "cmd=maxes rc=0 kvsname_max=%d keylen_max=%d vallen_max=%d\n", NAME_BYTES,
                  BOARD_KEY_BYTES, BOARD_VALUE_BYTES);
}

static int obey_get_appnum(const struct request *request, struct error *err)
{
    const struct client *client = request->client;
    return answer(client, err, "cmd=appnum rc=0 appnum=%u\n",
                  world_program_of(&client->pmi->venue->world, client->rank));
}

static int obey_get_universe_size(const struct request *request, struct error *err)
{
    return answer(request->client, err, "cmd=universe_size rc=0 size=%u\n", request->client->pmi->venue->world.size);
}

static int obey_get_my_kvsname(const struct request *request, struct error *err)
{
    return answer(request->client, err, "cmd=my_kvsname rc=0 kvsname=%s\n", request->client->pmi->venue->name);
}

static int obey_put(const struct request *request, struct error *err)
{
    if (board_put(&request->client->pmi->board, field(request, "key"), field(request, "value"), err) < 0)
        return -1;
    return answer(request->client, err, "cmd=put_result rc=0 msg=success\n");
}

static int obey_get(const struct request *request, struct error *err)
{
    const char *value = board_get(&request->client->pmi->board, field(request, "key"));
    return value ? answer(request->client, err, "cmd=get_result rc=0 msg=success value=%s\n", value)
                 : answer(request->client, err, "cmd=get_result rc=-1 msg=no_such_key value=unknown\n");
}

static int obey_barrier_in(const struct request *request, struct error *err)
{
    struct client *client = request->client;
    struct pmi *pmi = client->pmi;
    if (client->is_waiting)
        return error_set(err, ERR_PROTOCOL, "it enters a barrier that it is already in");
    client->is_waiting = true;
    roll_note_round(pmi->venue->roll, client->index);
    if (++pmi->waiting < pmi->venue->launch->n_tasks)
        return 0;
    MpiFence fence = MPI_FENCE__INIT;
    fence.data = bytes_of_text(&pmi->board.news);
    roll_send_fence(pmi->venue->roll, &fence);
    text_clear(&pmi->board.news);
    return 0;
}

static const struct command {
    const char *name;
    int (*obey)(const struct request *request, struct error *err);
    const char *needs[2];
    const char *refusal; /* in place of `obey`: the answer in which it fails */
} commands[] = {
    { "init", obey_init, { "pmi_version" } },
    { "finalize", obey_finalize },
    { "abort", obey_abort },
    { "get_maxes", obey_get_maxes },
    { "get_appnum", obey_get_appnum },
    { "get_universe_size", obey_get_universe_size },
    { "get_my_kvsname", obey_get_my_kvsname },
    { "put", obey_put, { "key", "value" } },
    { "get", obey_get, { "key" } },
    { "barrier_in", obey_barrier_in },
    { "publish_name", .refusal = "publish_result" },
    { "unpublish_name", .refusal = "unpublish_result" },
    { "lookup_name", .refusal = "lookup_result" },
};

/* The field named "value" takes the rest of the line, with any spaces. */
static void split(char *line, struct request *request)
{
    while (line && request->count < MAX_FIELDS) {
        char *value = strsep(&line, starts_with(line, "value=") ? "" : " "), *name = strsep(&value, "=");
        request->fields[request->count].name = name;
        request->fields[request->count].value = value;
        request->count += value != NULL;
    }
}

static int obey(struct client *client, const char *line, struct error *err)
{
    AUTO_FREE char *words = xstrdup(line);
    struct request request = { client };
    split(words, &request);
    if (same_string(field(&request, "mcmd"), "spawn"))
        return error_set(err, ERR_NOT_SUPPORTED, "MPI_Comm_spawn needs mpiexec in place of srun");
    for (const struct command *command = commands; command < commands + COUNT_OF(commands); command++) {
        if (!same_string(field(&request, "cmd"), command->name))
            continue;
        for (size_t i = 0; i < COUNT_OF(command->needs); i++)
            if (command->needs[i] && !field(&request, command->needs[i]))
                return error_set(err, ERR_PROTOCOL, "'%.80s' lacks %s=", line, command->needs[i]);
        return command->obey ? command->obey(&request, err)
                             : answer(client, err, "cmd=%s rc=1 msg=not_supported\n", command->refusal);
    }
    return error_set(err, ERR_PROTOCOL, "'%.80s' is no known command", line);
}

static int obey_lines(struct client *client, const char *block, size_t length, struct error *err)
{
    for (const char *end = block + length, *newline; block < end; block = newline + 1) {
        newline = memchr(block, '\n', (size_t)(end - block));
        text_add_bytes(&client->unfinished, block, (size_t)((newline ? newline : end) - block));
        if (client->unfinished.length > MAX_LINE_BYTES)
            return error_set(err, ERR_PROTOCOL, "a line is longer than %d bytes", MAX_LINE_BYTES);
        if (!newline)
            break;
        AUTO_FREE char *line = text_take(&client->unfinished);
        if (obey(client, line, err) < 0)
            return -1;
    }
    return 0;
}

static void hang_up(struct client *client)
{
    event_drop(&client->readable);
    close_variable(&client->fd);
    text_clear(&client->unfinished);
}

static void refuse(struct client *client, const struct error *err)
{
    roll_fail(client->pmi->venue->roll, "cannot serve PMI to rank %u: %s", client->rank, err->text);
    hang_up(client);
}

/* Returns whether there may be more. */
static bool read_some(struct client *client)
{
    char block[MAX_LINE_BYTES];
    struct error err;
    ssize_t got = recv(client->fd, block, sizeof block, MSG_DONTWAIT);
    if (got == 0 || (got < 0 && errno != EAGAIN))
        hang_up(client);
    else if (got > 0 && obey_lines(client, block, (size_t)got, &err) < 0)
        refuse(client, &err);
    return got > 0 && client->readable;
}

static void on_readable(evutil_socket_t fd, short what, void *client)
{
    read_some(client);
}

static void catch_up(void *self, size_t index)
{
    struct client *client = &((struct pmi *)self)->clients[index];
    for (int reads = 0; reads < MAX_LAST_READS && read_some(client);)
        reads++;
    hang_up(client);
}

static void take_fence(void *self, MpiFence *fence)
{
    struct pmi *pmi = self;
    struct error err;
    size_t count = pmi->venue->launch->n_tasks;
    if (pmi->waiting < count)
        return;
    if (board_merge(&pmi->board, &pmi->unmerged, fence->data, &err) < 0) {
        roll_fail(pmi->venue->roll, "cannot serve PMI: %s", err.text);
        pmi->waiting = 0;
        return;
    }
    if (fence->is_partial)
        return;
    pmi->waiting = 0;
    for (struct client *client = pmi->clients; client < pmi->clients + count; client++) {
        client->is_waiting = false;
        if (answer(client, &err, "cmd=barrier_out rc=0\n") < 0)
            refuse(client, &err);
    }
}

static int plumb(void *self, struct task_plan *plan, struct strings *variables, struct error *err)
{
    struct pmi *pmi = self;
    struct client *client = &pmi->clients[plan->index];
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(err, ERR_SYSTEM, "cannot make a socket");
    *client = (struct client){ pmi, plan->index, plan->launch->tasks[plan->index], ends[0] };
    client->readable = must(event_new(pmi->venue->base, client->fd, EV_READ | EV_PERSIST, on_readable, client));
    event_add(client->readable, NULL);
    plan->mpi_socket = ends[1];
    strings_add_take(variables, xasprintf("PMI_FD=%d", plan->mpi_socket));
    strings_add_take(variables, xasprintf("PMI_RANK=%u", client->rank));
    strings_add_take(variables, xasprintf("PMI_SIZE=%u", pmi->venue->world.size));
    strings_add_take(variables, xasprintf("PMI_JOBID=%s", pmi->venue->name));
    return 0;
}

/* Without the mapping, MPICH finds out for itself which ranks share a host. */
static void *open_pmi(const struct venue *venue, const StartTasks *start, struct error *err)
{
    struct pmi *pmi = xcalloc(1, sizeof *pmi);
    AUTO_FREE char *mapping = world_mapping(&venue->world, BOARD_VALUE_BYTES - 1);
    *pmi = (struct pmi){ venue, xcalloc(venue->launch->n_tasks, sizeof *pmi->clients) };
    if (mapping)
        board_set(&pmi->board, "PMI_process_mapping", mapping, err);
    return pmi;
}

const struct service pmi_service = { "pmi2", open_pmi, plumb, take_fence, catch_up };
