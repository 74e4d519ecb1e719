/* log.h - a daemon's log: one line for each event. There is one log in a process, and one thread writes it. */
#pragma once

#include "common/base/error.h"

#include <stdbool.h>

enum log_level { LEVEL_QUIET, LEVEL_ERROR, LEVEL_WARNING, LEVEL_INFO, LEVEL_DEBUG };

/* Until this is called, lines go to standard error. A background daemon sends to syslog what no file takes. */
int log_open(const char *path, bool foreground, struct error *err);
/* After the file has been rotated. */
void log_reopen(void);
/* For a child that may outlive a rotation. It closes all of the log's descriptors, and opens the file for each line. */
void log_let_go(void);
/* After that, opens the file once more, for a process that is about to lose the right to. */
void log_hold(void);
void log_set_level(enum log_level level);
void log_at(enum log_level level, const char *format, ...) PRINTF_LIKE(2, 3);
/* The log file's descriptor, or -1. */
int log_descriptor(void);

#define log_error(...) log_at(LEVEL_ERROR, __VA_ARGS__)
#define log_warning(...) log_at(LEVEL_WARNING, __VA_ARGS__)
#define log_info(...) log_at(LEVEL_INFO, __VA_ARGS__)
#define log_debug(...) log_at(LEVEL_DEBUG, __VA_ARGS__)
