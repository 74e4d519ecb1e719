/* streams.c - keeps the lines of different tasks apart. */
#include "cli/srun/streams.h"

#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/base/lines.h"
#include "common/base/options.h"
#include "common/base/pattern.h"
#include "common/base/units.h"
#include "common/base/users.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STUCK_MS = 1000, GLANCE_MS = 100 };
#define ALL_TASKS UINT32_MAX

struct streams {
    int fds[3];
    bool is_broken[3];
    uint32_t task_count;
    uint32_t only[3]; /* the one task that each stream is for, or ALL_TASKS */
    int label_width;  /* 0 for no labels */
    bool by_lines, is_in_a_hurry;
    FILE *plain_errors;      /* what stderr was */
    struct text unsaid;      /* of srun's own words */
    struct signals *signals; /* or NULL */
    struct text *unfinished; /* two for each task */
};

static cookie_write_function_t say_or_keep;

static int open_stream(char **pattern, int stream, const Setup *setup, const struct pattern_facts *facts,
                       struct error *err)
{
    AUTO_FREE char *path = pattern_expand(TAKE(*pattern), ".", facts); /* as in Slurm, whatever --chdir says */
    return stream == STDIN_FILENO ? file_open_input(path, err) : file_open_output(path, setup->append, err);
}

/* "all" and a task's number are no files, and are taken out of the pattern. */
static int choose_task(struct streams *streams, int stream, char **pattern, struct error *err)
{
    static const char *const options[] = { "input", "output", "error" };
    if (*pattern && strcasecmp(*pattern, "all") == 0)
        *pattern = NULL;
    if (!*pattern || (*pattern)[strspn(*pattern, "0123456789")])
        return 0;
    if (parse_u32(*pattern, 0, streams->task_count - 1, &streams->only[stream], err) < 0)
        return error_set(err, ERR_INVALID, "--%s=%.80s names no task, as the step has %u; for a file, write ./%.80s",
                         options[stream], *pattern, streams->task_count, *pattern);
    *pattern = NULL;
    return 0;
}

static int open_all(struct streams *streams, Setup *setup, const char *job_name, const StepGrant *grant,
                    struct error *err)
{
    const RunName *run = grant->run;
    char **patterns[] = { &setup->input, &setup->output, &setup->errors };
    bool has_errors = setup->errors;
    for (int stream = 0; stream < 3; stream++)
        if (choose_task(streams, stream, patterns[stream], err) < 0)
            return -1;
    /* As in Slurm, errors follow the output unless -e says otherwise. */
    if (!has_errors)
        streams->only[STDERR_FILENO] = streams->only[STDOUT_FILENO];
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

struct streams *streams_open(const struct streams_plan *plan, StartTasks *start, struct error *err)
{
    struct streams *streams = xcalloc(1, sizeof *streams);
    uint32_t only = plan->has_terminal ? 0 : ALL_TASKS;
    *streams = (struct streams){ .fds = { -1, -1, -1 }, .task_count = plan->task_count, .only = { only, only, only } };
    streams->unfinished = xcalloc(2 * (size_t)streams->task_count, sizeof *streams->unfinished);
    if (!plan->has_terminal) {
        streams->label_width = plan->labels ? (int)strlen(format_number(streams->task_count - 1).text) : 0;
        streams->by_lines = plan->labels || (streams->task_count > 1 && !plan->is_unbuffered);
    }
    if (open_all(streams, start->setup, plan->job_name, plan->grant, err) < 0) {
        streams_close(streams);
        return NULL;
    }
    if (streams->only[STDIN_FILENO] != ALL_TASKS)
        SET(start, input_task, streams->only[STDIN_FILENO]);
    SET_UNLESS_0(start, label_width, (uint32_t)streams->label_width);
    SET_UNLESS_0(start, is_unbuffered, plan->is_unbuffered);
    streams->plain_errors = stderr;
    stderr = must(fopencookie(streams, "w", (cookie_io_functions_t){ .write = say_or_keep }));
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    return streams;
}

/* For when nobody watches signals any more, and they stay blocked. */
static bool is_told_to_terminate(void)
{
    sigset_t pending;
    return sigpending(&pending) == 0 && (sigismember(&pending, SIGTERM) || sigismember(&pending, SIGHUP) ||
                                         sigismember(&pending, SIGQUIT) || sigismember(&pending, SIGINT));
}

static bool takes_more(int fd, int within_ms)
{
    return poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, within_ms) != 0;
}

static int wait_for_reader(const struct streams *streams, int fd)
{
    for (int64_t since_ms = clock_steady_ms(); !takes_more(fd, GLANCE_MS);) {
        if (streams->signals)
            signals_attend(streams->signals);
        bool is_stopping = streams->is_in_a_hurry || (!streams->signals && is_told_to_terminate());
        if (is_stopping && clock_steady_ms() - since_ms >= STUCK_MS) {
            errno = EPIPE;
            return -1;
        }
    }
    return 0;
}

/* Signals wait while a write blocks. So that they can still end srun, a pipe is given only what it is sure to take. */
static int write_patiently(const struct streams *streams, int fd, const char *data, size_t length)
{
    struct stat file;
    if (length > PIPE_BUF && fstat(fd, &file) == 0 && S_ISREG(file.st_mode))
        return write_all(fd, data, length);
    for (size_t done = 0, some; done < length; done += some) {
        some = MIN(length - done, PIPE_BUF);
        if (wait_for_reader(streams, fd) < 0 || write_all(fd, data + done, some) < 0)
            return -1;
    }
    return 0;
}

/* After 2>&1, srun's own words wait for the same reader. Blocking on them would leave it deaf to signals. */
static ssize_t say_or_keep(void *self, const char *data, size_t length)
{
    struct streams *streams = self;
    size_t done = 0;
    for (size_t some; done < length && !streams->unsaid.length && takes_more(STDERR_FILENO, 0); done += some)
        write_all(STDERR_FILENO, data + done, some = MIN(length - done, PIPE_BUF));
    if (done < length)
        text_add_bytes(&streams->unsaid, data + done, length - done);
    return (ssize_t)length;
}

static void say_the_rest(struct streams *streams)
{
    while (streams->unsaid.length) {
        AUTO_TEXT struct text words = streams->unsaid; /* a signal may add more meanwhile */
        streams->unsaid = (struct text){ 0 };
        write_patiently(streams, STDERR_FILENO, words.data, words.length);
    }
}

static int put(struct streams *streams, uint32_t task, int stream, const char *data, size_t length)
{
    AUTO_TEXT struct text labelled = { 0 };
    say_the_rest(streams);
    if (streams->label_width)
        text_add_labelled(&labelled, streams->label_width, task, data, length);
    if (streams->is_broken[stream] ||
        write_patiently(streams, streams->fds[stream], labelled.data ? labelled.data : data,
                        labelled.data ? labelled.length : length) == 0)
        return 0;
    streams->is_broken[stream] = true;
    if (errno != EPIPE)
        report("srun", "error", "cannot write the tasks' output: %s", strerror(errno));
    return -1;
}

int streams_write(struct streams *streams, const TaskOutput *output)
{
    int stream = output->is_error ? STDERR_FILENO : STDOUT_FILENO;
    if (output->task >= streams->task_count ||
        (streams->only[stream] != ALL_TASKS && streams->only[stream] != output->task))
        return 0;
    const char *data = output->data.len ? (const char *)output->data.data : "";
    if (!streams->by_lines)
        return put(streams, output->task, stream, data, output->data.len);
    AUTO_TEXT struct text whole = { 0 };
    lines_gather(&streams->unfinished[2 * (size_t)output->task + (stream == STDERR_FILENO)], data, output->data.len,
                 &whole);
    return put(streams, output->task, stream, text_get(&whole), whole.length);
}

void streams_attend_to(struct streams *streams, struct signals *signals)
{
    if (streams)
        streams->signals = signals;
}

void streams_hurry(struct streams *streams)
{
    if (streams)
        streams->is_in_a_hurry = true;
}

int streams_input(const struct streams *streams)
{
    return streams->fds[STDIN_FILENO];
}

int streams_close(struct streams *streams)
{
    int rc = 0;
    if (!streams)
        return 0;
    for (size_t i = 0; i < 2 * (size_t)streams->task_count; i++) {
        struct text *rest = &streams->unfinished[i];
        rc |= put(streams, (uint32_t)(i / 2), i % 2 ? STDERR_FILENO : STDOUT_FILENO, text_get(rest), rest->length);
        text_clear(rest);
    }
    if (streams->plain_errors) {
        fclose(stderr);
        stderr = streams->plain_errors;
    }
    say_the_rest(streams);
    for (size_t i = 0; i < COUNT_OF(streams->fds); i++)
        close_variable(&streams->fds[i]);
    free(streams->unfinished);
    free(streams);
    return rc;
}
