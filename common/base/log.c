/* log.c - writes log lines to a file, standard error or syslog. */
#include "common/base/log.h"

#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "common/base/units.h"

#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <syslog.h>
#include <unistd.h>

enum { STUCK_MS = 1000 };

static const struct {
    const char *label;
    int priority;
} levels[] = {
    [LEVEL_ERROR] = { "error: ", LOG_ERR },
    [LEVEL_WARNING] = { "warning: ", LOG_WARNING },
    [LEVEL_INFO] = { "", LOG_INFO },
    [LEVEL_DEBUG] = { "debug: ", LOG_DEBUG },
};

static struct {
    enum log_level level;
    int file;
    bool to_stderr;
    char *path;
    atomic_uint dropped; /* lines that standard error has not taken since the last that it has */
} sink = { LEVEL_INFO, -1, true };

static int open_file(const char *path)
{
    return path ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0600) : -1;
}

int log_open(const char *path, bool foreground, struct error *err)
{
    int file = open_file(path);
    if (path && file < 0)
        return error_errno(err, ERR_SYSTEM, "cannot open the log file %s", path);
    close_variable(&sink.file);
    sink.file = file;
    sink.to_stderr = foreground;
    xstrset(&sink.path, path);
    openlog(NULL, LOG_PID, LOG_DAEMON);
    return 0;
}

void log_reopen(void)
{
    struct error err;
    if (log_open(sink.path, sink.to_stderr, &err) < 0)
        log_error("%s; the log goes on where it was", err.text);
}

void log_let_go(void)
{
    close_variable(&sink.file);
    sink.to_stderr = false;
    closelog(); /* or syslog() would go on writing to that number, whatever had it by then */
}

void log_hold(void)
{
    if (sink.file < 0)
        sink.file = open_file(sink.path);
}

void log_set_level(enum log_level level)
{
    sink.level = level;
}

int log_descriptor(void)
{
    return sink.file;
}

/* A reader that has stalled must not stall the daemon, which would then not even heed SIGTERM. */
static void write_to_stderr(const struct text *line, size_t stamp_length)
{
    if (poll(&(struct pollfd){ .fd = STDERR_FILENO, .events = POLLOUT }, 1, sink.dropped ? 0 : STUCK_MS) == 0) {
        sink.dropped++;
        return;
    }
    AUTO_TEXT struct text whole = { 0 };
    unsigned dropped = atomic_exchange(&sink.dropped, 0);
    if (dropped)
        text_printf(&whole, "%.*swarning: %u line%s of the log could not be written, as nothing was reading it\n",
                    (int)stamp_length, line->data, dropped, plural(dropped));
    text_add_bytes(&whole, line->data, line->length);
    write_all(STDERR_FILENO, whole.data, whole.length);
}

void log_at(enum log_level level, const char *format, ...)
{
    if (level > sink.level)
        return;
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = xvasprintf(format, arguments);
    va_end(arguments);

    int64_t now_ms = clock_wall_ms();
    AUTO_TEXT struct text line = { 0 };
    text_printf(&line, "[%s.%03d] ", format_date(now_ms).text, (int)(now_ms % 1000));
    size_t stamp_length = line.length;
    text_add(&line, levels[level].label);
    text_add_printable(&line, message);
    text_add(&line, "\n");
    AUTO_CLOSE int borrowed = sink.file < 0 ? open_file(sink.path) : -1;
    int file = sink.file < 0 ? borrowed : sink.file;
    bool is_filed = file >= 0 && write_all(file, line.data, line.length) == 0;
    if (sink.to_stderr)
        write_to_stderr(&line, stamp_length);
    else if (!is_filed)
        syslog(LOG_DAEMON | levels[level].priority, "%s", line.data + stamp_length);
}
