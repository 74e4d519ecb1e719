/* main.c - muster-pmix: libpmix's server for one step on one node. Its callbacks run on a thread of the library's. */
#include "common/base/files.h"
#include "common/base/units.h"
#include "common/wire/frame.h"
#include "noded/step/mpi/parley.h"
#include "noded/step/mpi/scratch.h"
#include "noded/step/mpi/server/facts.h"
#include "noded/step/mpi/service.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>
#include <utlist.h>

struct barrier {
    struct barrier *next;
    struct text name;
    pmix_modex_cbfunc_t release;
    void *context;
};

/* The callbacks are given no context. */
static struct {
    struct facts facts;
    pthread_mutex_t sending, listing;
    struct barrier *barriers; /* oldest first */
} server = { .sending = PTHREAD_MUTEX_INITIALIZER, .listing = PTHREAD_MUTEX_INITIALIZER };

static void tell(FromTasks__BodyCase kind, void *body)
{
    FromTasks message = FROM_TASKS__INIT;
    message.body_case = kind;
    message.output = body; /* a union of pointers */
    pthread_mutex_lock(&server.sending);
    frame_send(PARLEY_SOCKET, &message);
    pthread_mutex_unlock(&server.sending);
}

static pmix_status_t tell_presence(const uint32_t *task, bool is_inside)
{
    if (task) {
        struct parley_presence presence = { (uint32_t)(task - server.facts.node->tasks), is_inside };
        write_all(PARLEY_PIPE, &presence, sizeof presence);
    }
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_connected(const pmix_proc_t *proc, void *task, pmix_op_cbfunc_t done, void *context)
{
    return tell_presence(task, true);
}

static pmix_status_t on_finalized(const pmix_proc_t *proc, void *task, pmix_op_cbfunc_t done, void *context)
{
    return tell_presence(task, false);
}

/* The rank gets no answer, so that it does not end before srun has heard why. */
static pmix_status_t on_abort(const pmix_proc_t *proc, void *task, int status, const char text[], pmix_proc_t procs[],
                              size_t count, pmix_op_cbfunc_t done, void *context)
{
    AUTO_FREE char *cut = text ? xstrndup(text, ERROR_MAX_BYTES / 2) : NULL;
    MpiAbort abort = MPI_ABORT__INIT;
    abort.task = proc->rank;
    abort.code = status;
    abort.text = cut;
    tell(FROM_TASKS__BODY_ABORT, &abort);
    return PMIX_SUCCESS;
}

/* A barrier of some ranks is named by them. One of all has neither a name nor a list of nodes. */
static pmix_status_t describe_members(const pmix_proc_t procs[], size_t count, MpiFence *fence, struct text *name,
                                      struct arena *arena)
{
    const struct world *world = &server.facts.world;
    bool *has_rank = arena_alloc(arena, world->size, sizeof(bool));
    bool *has_node = arena_alloc(arena, world->layout->n_nodes, sizeof(bool));
    bool has_all = !count;
    for (size_t i = 0; i < count; i++) {
        if (strncmp(procs[i].nspace, server.facts.name, sizeof procs[i].nspace) != 0 ||
            (procs[i].rank >= world->size && procs[i].rank != PMIX_RANK_WILDCARD))
            return PMIX_ERR_NOT_SUPPORTED;
        if (procs[i].rank == PMIX_RANK_WILDCARD)
            has_all = true;
        else
            has_rank[procs[i].rank] = has_node[world->node_of[procs[i].rank]] = true;
    }
    if (has_all || !memchr(has_rank, false, world->size))
        return PMIX_SUCCESS;
    for (uint32_t rank = 0; rank < world->size; rank++)
        if (has_rank[rank])
            text_printf(name, "%u,", rank);
    fence->nodes = arena_alloc(arena, world->layout->n_nodes, sizeof *fence->nodes);
    for (uint32_t node = 0; node < world->layout->n_nodes; node++)
        if (has_node[node])
            fence->nodes[fence->n_nodes++] = node;
    SET(fence, name, bytes_of_text(name));
    return PMIX_SUCCESS;
}

static pmix_status_t on_fence(const pmix_proc_t procs[], size_t count, const pmix_info_t info[], size_t info_count,
                              char *data, size_t length, pmix_modex_cbfunc_t release, void *context)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct barrier barrier = { .release = release, .context = context };
    MpiFence fence = MPI_FENCE__INIT;
    pmix_status_t status = describe_members(procs, count, &fence, &barrier.name, &arena);
    if (status != PMIX_SUCCESS)
        return status;
    if (length > SERVICE_MAX_FENCE_BYTES)
        fence.failure = arena_take(&arena, xasprintf("this node's ranks bring more than %d MiB to one barrier",
                                                     SERVICE_MAX_FENCE_BYTES >> 20));
    else
        fence.data = (ProtobufCBinaryData){ length, (uint8_t *)data };
    /* Only our own message can complete it, so its name lasts until that is packed. */
    struct barrier *kept = xmemdup(&barrier, sizeof barrier);
    pthread_mutex_lock(&server.listing);
    LL_APPEND(server.barriers, kept);
    pthread_mutex_unlock(&server.listing);
    tell(FROM_TASKS__BODY_FENCE, &fence);
    return PMIX_SUCCESS;
}

/* libpmix removes the files that ranks register with it, but only for a host that has this callback. */
static pmix_status_t on_job_control(const pmix_proc_t *proc, const pmix_proc_t targets[], size_t target_count,
                                    const pmix_info_t directives[], size_t count, pmix_info_cbfunc_t done,
                                    void *context)
{
    return PMIX_ERR_NOT_SUPPORTED;
}

static struct barrier *take_barrier(ProtobufCBinaryData name)
{
    pthread_mutex_lock(&server.listing);
    struct barrier **link = &server.barriers;
    while (*link &&
           ((*link)->name.length != name.len || (name.len && memcmp((*link)->name.data, name.data, name.len) != 0)))
        link = &(*link)->next;
    struct barrier *barrier = *link;
    if (barrier)
        *link = barrier->next;
    pthread_mutex_unlock(&server.listing);
    return barrier;
}

static void take_fence(const MpiFence *fence, struct text *gathered)
{
    if (fence->data.len)
        text_add_bytes(gathered, fence->data.data, fence->data.len);
    if (fence->is_partial)
        return;
    AUTO_FREE struct barrier *barrier = take_barrier(fence->name);
    size_t length = gathered->length;
    char *data = text_take(gathered);
    if (!barrier) {
        free(data);
        return;
    }
    text_clear(&barrier->name);
    barrier->release(PMIX_SUCCESS, data, length, barrier->context, free, data);
}

static int start(const char *node_index, const StartTasks *order, struct arena *arena, struct error *err)
{
    static pmix_server_module_t module = {
        .client_connected = on_connected,
        .client_finalized = on_finalized,
        .abort = on_abort,
        .fence_nb = on_fence,
        .job_control = on_job_control,
    };
    struct facts *facts = &server.facts;
    if (world_read(&facts->world, order->mpi, arena, err) < 0 ||
        parse_u32(node_index, 0, (uint32_t)order->mpi->n_nodes - 1, &facts->node_index, err) < 0)
        return -1;
    snprintf(facts->name, sizeof facts->name, "muster.%u.%u", order->mpi->job, order->mpi->step);
    facts->node = order->mpi->nodes[facts->node_index];
    facts->folder = order->setup->folder;
    /* The stores in shared memory differ between releases of libpmix, and a rank may have brought its own. */
    setenv("PMIX_MCA_gds", "hash", 0);
    if (facts_register(facts, &module, err) < 0)
        return -1;

    /* No task runs before the last is forked, so no other message comes between these. */
    for (size_t i = 0; i < facts->node->n_tasks; i++) {
        AUTO_TEXT struct text variables = { 0 };
        TaskOutput output = TASK_OUTPUT__INIT;
        if (facts_register_task(facts, i, &variables, err) < 0)
            return -1;
        output.data = bytes_of_text(&variables);
        tell(FROM_TASKS__BODY_OUTPUT, &output);
    }
    return 0;
}

static void serve(void)
{
    AUTO_TEXT struct text gathered = { 0 };
    for (;;) {
        AUTO_ARENA struct arena arena = { 0 };
        const ToTasks *message = frame_receive(PARLEY_SOCKET, &to_tasks__descriptor, &arena);
        if (!message || message->body_case != TO_TASKS__BODY_FENCED)
            return;
        take_fence(message->fenced, &gathered);
    }
}

int main(int argc, char **argv)
{
    struct arena arena = { 0 };
    struct error err;
    const ToTasks *order = argc == 2 ? frame_receive(PARLEY_SOCKET, &to_tasks__descriptor, &arena) : NULL;
    if (!order || order->body_case != TO_TASKS__BODY_START || !order->start->mpi) {
        fputs("muster-pmix: only musterd starts this, for srun --mpi=pmix\n", stderr);
        _exit(EXIT_FAILURE);
    }
    prctl(PR_SET_NAME, "muster-pmix");
    if (start(argv[1], order->start, &arena, &err) < 0) {
        tell(FROM_TASKS__BODY_NOTICE, err.text);
        _exit(EXIT_FAILURE);
    }
    serve();
    scratch_remove(server.facts.folder);
    PMIx_server_finalize();
    _exit(EXIT_SUCCESS);
}
