/* error.h - a code for programs and a sentence for people. */
#pragma once

#include "common/base/alloc.h"

#include <stdbool.h>

/* The numbers travel on the wire: add to the end, and never reuse one. */
enum error_code {
    ERR_NONE = 0,
    ERR_INVALID = 1,
    ERR_SYSTEM = 2,
    ERR_UNREACHABLE = 3, /* trying again may help */
    ERR_AUTHENTICATION = 4,
    ERR_PROTOCOL = 5,
    ERR_NOT_OWNER = 6,
    ERR_NOT_ADMIN = 7,
    ERR_STORAGE = 8,
    ERR_NO_JOB = 9,
    ERR_NO_NODE = 10,
    ERR_NO_PARTITION = 11,
    ERR_NO_DEFAULT_PARTITION = 12,
    ERR_JOB_ENDED = 13,
    ERR_JOB_PENDING = 14,
    ERR_NODE_STATE = 15,
    ERR_HARDWARE = 16,
    ERR_FEATURE = 17,
    ERR_TIME_LIMIT = 18,
    ERR_NODE_COUNT = 19,
    ERR_PARTITION_CLOSED = 20,
    ERR_DEPENDENCY = 21,
    ERR_STEP_TOO_LARGE = 22,
    ERR_QUEUE_FULL = 23,
    ERR_CONFIG = 24,
    ERR_USAGE = 25,
    ERR_NODE_AWAY = 26,
    ERR_ARRAY = 27,
    ERR_GRES = 28,
    ERR_LICENSE = 29,
    ERR_PREFER = 30,
    ERR_TIME_MIN = 31,
    ERR_NICE = 32,
    ERR_ACCOUNT = 33,
    ERR_QOS = 34,
    ERR_RESERVATION = 35,
    ERR_CIRCULAR = 36,
    ERR_JOB_STARTED = 37,
    ERR_NOT_SUSPENDED = 38,
    ERR_NO_REQUEUE = 39,
    ERR_GROUP = 40,
    ERR_MEMORY = 41,
    ERR_HOOK = 42,
    ERR_POLICY = 43,
    ERR_TASK_COUNT = 44,
    ERR_CPU_COUNT = 45,
    ERR_NO_SIZE = 46,
    ERR_PATH = 47,
    ERR_WCKEY = 48,
    ERR_GRES_BY_RULE = 49,
    ERR_NOT_SUPPORTED = 50,
    ERR_IN_USE = 51,
    ERR_RESERVATION_IN_USE = 52,
    ERR_RESERVATION_OVERLAP = 53,
    ERR_RESERVATION_NAME = 54,
    ERR_NODES_BUSY = 55,
    ERR_TIME = 56,
    ERR_STEP_IN_WAY = 57, /* unlike ERR_NODES_BUSY, waiting will not help */
    ERR_COMPONENT = 58,
    ERR_RESERVATION_ACCESS = 60,
    ERR_TOO_FAST = 70, /* nothing was done, and a later try will be taken */
    ERR_TOO_MANY = 71,
};

enum { ERROR_MAX_BYTES = 2048 };

struct error {
    enum error_code code;
    char text[ERROR_MAX_BYTES]; /* one or more lines, with no newline at the end */
    bool is_shortage;           /* errno told of a lack of space, descriptors, processes or memory, which may pass */
};

/* Each of these returns -1, so that a failing function can end with `return error_set(...)`. */
int error_set(struct error *err, enum error_code code, const char *format, ...) PRINTF_LIKE(3, 4);
/* Appends the text of errno. */
int error_errno(struct error *err, enum error_code code, const char *format, ...) PRINTF_LIKE(3, 4);
/* Puts "CONTEXT: " in front. */
int error_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* The short phrase that Slurm prints for this kind of error, which users' scripts match. */
const char *error_phrase(enum error_code code);
