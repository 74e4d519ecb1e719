/* streams.c - keeps the lines of different tasks apart. */
#include "cli/srun/streams.h"

#include "common/base/files.h"
#include "common/base/pattern.h"
#include "common/base/units.h"
#include "common/base/users.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_LINE_BYTES = 1 << 20, /* a longer line is passed on in pieces */
    STUCK_MS = 1000,
};

struct streams {
    int fds[3];
    bool is_broken[3];
    uint32_t task_count;
    int label_width; /* 0 for no labels */
    bool by_lines, is_in_a_hurry;
    struct text *unfinished; /* two for each task */
};

static int open_stream(char **pattern, int stream, const Setup *setup, const struct pattern_facts *facts,
                       struct error *err)
{
    AUTO_FREE char *path = pattern_expand(TAKE(*pattern), setup->folder, facts);
    return stream == STDIN_FILENO ? file_open_input(path, err) : file_open_output(path, setup->append, err);
}

static int open_all(struct streams *streams, Setup *setup, const char *job_name, const StepGrant *grant,
                    struct error *err)
{
    const RunName *run = grant->run;
    char **patterns[] = { &setup->input, &setup->output, &setup->errors };
    bool has_errors = setup->errors;
    for (int stream = 0; stream < 3; stream++)
        if (*patterns[stream] && strcasecmp(*patterns[stream], "all") == 0)
            *patterns[stream] = NULL;
    /* As in Slurm, errors follow the output unless -e says otherwise. */
    bool is_joint = setup->output && (!has_errors || same_string(setup->errors, setup->output));
    AUTO_FREE char *user = setup->input || setup->output || setup->errors ? user_name(geteuid()) : NULL;
    struct brief step = format_number(run->step);
    const struct pattern_facts facts = {
        .job = run->job,
        .array = grant->element ? grant->element->array : 0,
        .index = grant->element ? grant->element->index : 0,
        .step = step.text,
        .job_name = job_name,
        .user = user,
    };

    for (int stream = 0; stream < 3; stream++) {
        if (stream == STDERR_FILENO && is_joint) {
            setup->errors = setup->output;
            streams->fds[stream] = dup(setup->output ? STDERR_FILENO : streams->fds[STDOUT_FILENO]);
        } else if (*patterns[stream] && !pattern_is_per_task(*patterns[stream])) {
            if ((streams->fds[stream] = open_stream(patterns[stream], stream, setup, &facts, err)) < 0)
                return -1;
        } else if (stream != STDIN_FILENO || !setup->input) {
            streams->fds[stream] = dup(stream);
        }
    }
    return 0;
}

struct streams *streams_open(Setup *setup, const char *job_name, const StepGrant *grant, bool labels, bool unbuffered,
                             struct error *err)
{
    struct streams *streams = xcalloc(1, sizeof *streams);
    *streams = (struct streams){ .fds = { -1, -1, -1 } };
    for (size_t i = 0; i < grant->n_nodes; i++)
        streams->task_count += (uint32_t)grant->nodes[i]->n_tasks;
    streams->unfinished = xcalloc(2 * (size_t)streams->task_count, sizeof *streams->unfinished);
    streams->label_width = labels ? (int)strlen(format_number(streams->task_count - 1).text) : 0;
    streams->by_lines = labels || (streams->task_count > 1 && !unbuffered);
    if (open_all(streams, setup, job_name, grant, err) == 0)
        return streams;
    streams_close(streams);
    return NULL;
}

static bool is_told_to_terminate(void)
{
    sigset_t pending;
    return sigpending(&pending) == 0 &&
           (sigismember(&pending, SIGTERM) || sigismember(&pending, SIGHUP) || sigismember(&pending, SIGQUIT));
}

/* Signals wait while we block. So that they can still end srun, a pipe is given only what it is sure to take. */
static int write_patiently(const struct streams *streams, int fd, const char *data, size_t length)
{
    struct stat file;
    if (length > PIPE_BUF && fstat(fd, &file) == 0 && S_ISREG(file.st_mode))
        return write_all(fd, data, length);
    for (size_t done = 0, some; done < length; done += some) {
        while (poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, STUCK_MS) == 0) {
            errno = EPIPE;
            if (streams->is_in_a_hurry || is_told_to_terminate())
                return -1;
        }
        if (write_all(fd, data + done, some = MIN(length - done, PIPE_BUF)) < 0)
            return -1;
    }
    return 0;
}

static int put(struct streams *streams, uint32_t task, int stream, const char *data, size_t length)
{
    AUTO_TEXT struct text labelled = { 0 };
    for (size_t at = 0, line; streams->label_width && at < length; at += line) {
        const char *end = memchr(data + at, '\n', length - at);
        line = end ? (size_t)(end - data) + 1 - at : length - at;
        text_printf(&labelled, "%*u: ", streams->label_width, task);
        text_add_bytes(&labelled, data + at, line);
        if (!end)
            text_add(&labelled, "\n");
    }
    if (streams->is_broken[stream] ||
        write_patiently(streams, streams->fds[stream], labelled.data ? labelled.data : data,
                        labelled.data ? labelled.length : length) == 0)
        return 0;
    streams->is_broken[stream] = true;
    return -1;
}

int streams_write(struct streams *streams, const TaskOutput *output)
{
    if (output->task >= streams->task_count)
        return 0;
    int stream = output->is_error ? STDERR_FILENO : STDOUT_FILENO;
    const char *data = output->data.len ? (const char *)output->data.data : "";
    if (!streams->by_lines)
        return put(streams, output->task, stream, data, output->data.len);

    struct text *unfinished = &streams->unfinished[2 * (size_t)output->task + (stream == STDERR_FILENO)];
    const char *last_end = memrchr(data, '\n', output->data.len);
    size_t whole = last_end ? (size_t)(last_end - data) + 1 : 0;
    int rc = 0;
    text_add_bytes(unfinished, data, whole);
    if (whole || !output->data.len || unfinished->length > MAX_LINE_BYTES) {
        rc = put(streams, output->task, stream, unfinished->data, unfinished->length);
        text_truncate(unfinished, 0);
    }
    text_add_bytes(unfinished, data + whole, output->data.len - whole);
    return rc;
}

void streams_hurry(struct streams *streams)
{
    streams->is_in_a_hurry = true;
}

int streams_input(const struct streams *streams)
{
    return streams->fds[STDIN_FILENO];
}

void streams_close(struct streams *streams)
{
    if (!streams)
        return;
    for (size_t i = 0; i < 2 * (size_t)streams->task_count; i++) {
        struct text *rest = &streams->unfinished[i];
        put(streams, (uint32_t)(i / 2), i % 2 ? STDERR_FILENO : STDOUT_FILENO, text_get(rest), rest->length);
        text_clear(rest);
    }
    for (size_t i = 0; i < COUNT_OF(streams->fds); i++)
        close_variable(&streams->fds[i]);
    free(streams->unfinished);
    free(streams);
}
