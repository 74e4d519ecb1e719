/* relay.c - moves bytes between pipes and srun. A slow reader at either end slows the writer, and fills no memory. */
#include "noded/step/relay.h"

#include "common/base/files.h"
#include "common/base/loop.h"
#include "common/wire/channel.h"
#include "common/wire/greeting.h"
#include "common/wire/sockets.h"
#include "common/wire/tls.h"
#include "noded/step/mpi/mpi.h"
#include "noded/step/pty.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BLOCK_BYTES = 65536, MAX_UNSENT_BYTES = 4 * BLOCK_BYTES, MAX_CALLERS = 64 };
enum { MAX_UNSENT_FENCE_BYTES = 64 << 20 };
enum { MAX_TERMINAL_BYTES = 1 << 20 }; /* more than the kernel keeps for one */

/* Our end of one pipe or terminal. */
struct stream {
    struct relay *relay;
    uint32_t task;
    int number; /* 0, 1 or 2 */
    int fd;
    struct event *ready; /* NULL unless the pipe is open */
    size_t written;      /* of the relay's input */
};

struct caller {
    struct relay *relay;
    struct channel *channel;
    char *address; /* NULL on a Unix socket */
};

struct relay {
    struct event_base *base;
    const Launch *launch;
    const struct relay_handler *handler;
    void *context;
    size_t caller_count;
    struct caller *srun;
    struct mpi *mpi;
    bool has_had_srun, has_started, is_paused;

    struct stream *streams; /* three for each task */
    size_t stream_count;
    struct stream *terminal; /* its input, or NULL */
    ProtobufCBinaryData input;
    size_t input_waits_for; /* tasks that have not taken all of it */
};

static void tell(struct relay *relay, FromTasks__BodyCase kind, void *body)
{
    FromTasks message = FROM_TASKS__INIT;
    message.body_case = kind;
    message.output = body; /* a union of pointers */
    if (relay->srun)
        channel_send(relay->srun->channel, &message);
}

static int tell_for_mpi(void *self, FromTasks__BodyCase kind, void *body)
{
    struct relay *relay = self;
    tell(relay, kind, body);
    return relay->srun && channel_unsent_bytes(relay->srun->channel) > MAX_UNSENT_FENCE_BYTES ? -1 : 0;
}

static void close_stream(struct stream *stream)
{
    if (!stream->ready)
        return;
    event_drop(&stream->ready);
    close_variable(&stream->fd);
}

static void set_paused(struct relay *relay, bool is_paused)
{
    if (relay->is_paused == is_paused)
        return;
    relay->is_paused = is_paused;
    for (struct stream *stream = relay->streams; stream < relay->streams + relay->stream_count; stream++) {
        if (stream->ready && stream->number != STDIN_FILENO && is_paused)
            event_del(stream->ready);
        else if (stream->ready && stream->number != STDIN_FILENO)
            event_add(stream->ready, NULL);
    }
}

static void send_output(struct stream *stream, uint8_t *data, size_t length)
{
    TaskOutput output = TASK_OUTPUT__INIT;
    output.task = stream->task;
    output.is_error = stream->number == STDERR_FILENO;
    output.data = (ProtobufCBinaryData){ length, data };
    tell(stream->relay, FROM_TASKS__BODY_OUTPUT, &output);
    if (!length)
        close_stream(stream);
}

/* Returns how much it has passed on. */
static size_t pass_output(struct stream *stream)
{
    uint8_t block[BLOCK_BYTES];
    ssize_t got = read(stream->fd, block, sizeof block);
    size_t length = got > 0 ? (size_t)got : 0;
    if (got >= 0 || errno != EAGAIN)
        send_output(stream, block, length);
    return length;
}

static void on_output(evutil_socket_t fd, short what, void *self)
{
    struct stream *stream = self;
    struct relay *relay = stream->relay;
    pass_output(stream);
    if (relay->srun && channel_unsent_bytes(relay->srun->channel) > MAX_UNSENT_BYTES)
        set_paused(relay, true);
}

/* Only what is there now: another process may go on writing. A terminal does not tell how much is on its way. */
static void flush_output(struct stream *stream)
{
    int waiting = 0;
    if (!stream->ready || stream->number == STDIN_FILENO)
        return;
    if (isatty(stream->fd))
        waiting = MAX_TERMINAL_BYTES;
    else
        ioctl(stream->fd, FIONREAD, &waiting);
    for (size_t passed = 0, more = 1; passed < (size_t)waiting && more; passed += more)
        more = pass_output(stream);
}

static void count_input_taken(struct relay *relay)
{
    if (--relay->input_waits_for)
        return;
    Empty empty = EMPTY__INIT;
    bytes_clear(&relay->input);
    for (size_t i = 0; i < relay->stream_count; i += 3) {
        if (relay->streams[i].ready) {
            tell(relay, FROM_TASKS__BODY_INPUT_TAKEN, &empty);
            return;
        }
    }
    tell(relay, FROM_TASKS__BODY_INPUT_CLOSED, &empty);
}

static void on_input_wanted(evutil_socket_t fd, short what, void *self)
{
    struct stream *stream = self;
    struct relay *relay = stream->relay;
    ssize_t written = write(fd, relay->input.data + stream->written, relay->input.len - stream->written);
    stream->written += written > 0 ? (size_t)written : 0;
    if (written < 0 && errno != EAGAIN)
        close_stream(stream);
    if (stream->ready && stream->written < relay->input.len)
        event_add(stream->ready, NULL);
    else
        count_input_taken(relay);
}

static void take_input(struct relay *relay, ProtobufCBinaryData data)
{
    if (relay->input_waits_for)
        return;
    if (!data.len) {
        for (size_t i = 0; i < relay->stream_count && !relay->terminal; i += 3)
            close_stream(&relay->streams[i]);
        return;
    }
    relay->input = bytes_copy(data);
    relay->input_waits_for = 1;
    for (size_t i = 0; i < relay->stream_count; i += 3) {
        relay->streams[i].written = 0;
        if (relay->streams[i].ready && event_add(relay->streams[i].ready, NULL) == 0)
            relay->input_waits_for++;
    }
    count_input_taken(relay);
}

/* Takes both ends. */
static int connect_stream(struct relay *relay, struct task_plan *plan, int number, int near, int far)
{
    struct stream *stream = &relay->streams[3 * plan->index + (size_t)number];
    bool is_input = number == STDIN_FILENO;
    plan->streams[number] = far;
    *stream = (struct stream){ relay, relay->launch->tasks[plan->index], number, .fd = near };
    /* Without the new owner, a task that is not root could not open /dev/stdout. */
    if (fcntl(near, F_SETFL, O_NONBLOCK) < 0 || (geteuid() == 0 && fchown(far, relay->launch->uid, (gid_t)-1) < 0))
        return -1;
    stream->ready = must(is_input ? event_new(relay->base, near, EV_WRITE, on_input_wanted, stream)
                                  : event_new(relay->base, near, EV_READ | EV_PERSIST, on_output, stream));
    return is_input ? 0 : event_add(stream->ready, NULL);
}

static int copy_fd(int fd)
{
    return fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

static int plumb_terminal(struct relay *relay, struct task_plan *plan)
{
    int ends[2];
    if (pty_open(plan->start->terminal, ends) < 0 || connect_stream(relay, plan, STDIN_FILENO, ends[0], ends[1]) < 0 ||
        connect_stream(relay, plan, STDOUT_FILENO, copy_fd(ends[0]), copy_fd(ends[1])) < 0)
        return -1;
    relay->terminal = &relay->streams[3 * plan->index];
    return (plan->streams[STDERR_FILENO] = copy_fd(ends[1])) < 0 ? -1 : 0;
}

int relay_plumb(struct relay *relay, struct task_plan *plan)
{
    const StartTasks *start = plan->start;
    uint32_t rank = relay->launch->tasks[plan->index];
    if (mpi_plumb(relay->mpi, plan) < 0)
        return -1;
    if ((plan->has_terminal = start->terminal && rank == 0))
        return plumb_terminal(relay, plan);
    for (int number = 0; number < 3; number++) {
        bool is_input = number == STDIN_FILENO;
        int ends[2];
        if ((number == STDOUT_FILENO && start->is_unbuffered ? pty_open(NULL, ends) : pipe2(ends, O_CLOEXEC)) < 0 ||
            connect_stream(relay, plan, number, ends[is_input], ends[!is_input]) < 0)
            return -1;
    }
    if (start->has_input_task && start->input_task != rank)
        close_stream(&relay->streams[3 * plan->index]);
    return 0;
}

static void on_message(void *self, void *received, struct arena *memory)
{
    const struct caller *caller = self;
    struct relay *relay = caller->relay;
    const ToTasks *message = received;
    if (message->body_case == TO_TASKS__BODY_START && !relay->has_started) {
        relay->has_started = true;
        relay->handler->start(relay->context, message->start, caller->address ? caller->address : "127.0.0.1");
    } else if (message->body_case == TO_TASKS__BODY_INPUT) {
        take_input(relay, message->input);
    } else if (message->body_case == TO_TASKS__BODY_SIGNAL) {
        relay->handler->signal(relay->context, (int)message->signal);
    } else if (message->body_case == TO_TASKS__BODY_ABANDON) {
        mpi_hush(relay->mpi);
        relay->handler->abandon(relay->context, message);
    } else if (message->body_case == TO_TASKS__BODY_FENCED) {
        mpi_take_fence(relay->mpi, message->fenced);
    } else if (message->body_case == TO_TASKS__BODY_RESIZE && relay->terminal) {
        pty_resize(relay->terminal->fd, message->resize);
    }
}

static void on_closed(void *self, const struct error *why)
{
    AUTO_FREE struct caller *caller = self;
    struct relay *relay = caller->relay;
    channel_destroy(caller->channel);
    free(caller->address);
    relay->caller_count--;
    if (caller != relay->srun)
        return;
    /* Output is still read, and dropped, so that tasks can tidy up without blocking or dying of SIGPIPE. */
    relay->srun = NULL;
    set_paused(relay, false);
    relay->handler->gone(relay->context);
}

static void on_opened(void *self)
{
    struct caller *caller = self;
    if (caller->relay->has_had_srun) {
        on_closed(caller, NULL);
        return;
    }
    caller->relay->srun = caller;
    caller->relay->has_had_srun = true;
}

static void on_drained(void *self)
{
    set_paused(((struct caller *)self)->relay, false);
}

void relay_accept(struct relay *relay, int fd)
{
    static const struct channel_handler handler = { &to_tasks__descriptor, on_opened, on_message, on_drained,
                                                    on_closed };
    if (relay->has_had_srun || relay->caller_count == MAX_CALLERS) {
        close(fd);
        return;
    }
    struct caller *caller = xcalloc(1, sizeof *caller);
    greeting_answer(fd, NULL);
    caller->relay = relay;
    caller->address = socket_peer_address(fd);
    caller->channel =
        channel_create(relay->base, fd, tls_create(TLS_CALLEE, relay->launch->key.data), &handler, caller);
    relay->caller_count++;
}

bool relay_has_had_srun(const struct relay *relay)
{
    return relay->has_had_srun;
}

void relay_task_ended(struct relay *relay, size_t index, Exit *exit, bool is_out_of_memory)
{
    TaskExit message = TASK_EXIT__INIT;
    message.task = relay->launch->tasks[index];
    message.exit = exit;
    SET_UNLESS_0(&message, is_out_of_memory, is_out_of_memory);
    flush_output(&relay->streams[3 * index + STDOUT_FILENO]);
    flush_output(&relay->streams[3 * index + STDERR_FILENO]);
    tell(relay, FROM_TASKS__BODY_EXIT, &message);
    mpi_task_ended(relay->mpi, index);
}

void relay_note_stop(struct relay *relay)
{
    mpi_hush(relay->mpi);
}

bool relay_has_writers(const struct relay *relay)
{
    for (const struct stream *stream = relay->streams; stream < relay->streams + relay->stream_count; stream++) {
        struct pollfd pipe = { stream->fd };
        if (stream->ready && stream->number != STDIN_FILENO && poll(&pipe, 1, 0) == 0) /* it has not been hung up */
            return true;
    }
    return false;
}

void relay_notice(struct relay *relay, char *text)
{
    tell(relay, FROM_TASKS__BODY_NOTICE, text);
}

bool relay_finish(struct relay *relay)
{
    Empty empty = EMPTY__INIT;
    relay->has_started = true;
    mpi_finish(relay->mpi);
    for (struct stream *stream = relay->streams; stream < relay->streams + relay->stream_count; stream++) {
        flush_output(stream);
        close_stream(stream);
    }
    tell(relay, FROM_TASKS__BODY_DONE, &empty);
    return relay->srun;
}

struct relay *relay_create(struct event_base *base, const Launch *launch, const struct relay_handler *handler,
                           void *context)
{
    struct relay *relay = xcalloc(1, sizeof *relay);
    *relay = (struct relay){ .base = base, .launch = launch, .handler = handler, .context = context };
    relay->streams = xcalloc(relay->stream_count = 3 * launch->n_tasks, sizeof *relay->streams);
    relay->mpi = mpi_create(base, launch, tell_for_mpi, relay);
    return relay;
}
