/* error.c - builds error sentences. */
#include "common/base/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const char *const phrases[] = {
    [ERR_INVALID] = "Invalid argument",
    [ERR_UNREACHABLE] = "Unable to contact slurm controller (connect failure)",
    [ERR_AUTHENTICATION] = "Protocol authentication error",
    [ERR_PROTOCOL] = "Incompatible versions of client and server code",
    [ERR_NOT_OWNER] = "Access/permission denied",
    [ERR_NOT_ADMIN] = "Invalid user id",
    [ERR_STORAGE] = "The controller cannot save its state",
    [ERR_NO_JOB] = "Invalid job id specified",
    [ERR_NO_NODE] = "Invalid node name specified",
    [ERR_NO_PARTITION] = "Invalid partition name specified",
    [ERR_NO_DEFAULT_PARTITION] = "No partition specified or system default partition",
    [ERR_JOB_ENDED] = "Job/step already completing or completed",
    [ERR_JOB_PENDING] = "Job is pending execution",
    [ERR_NODE_STATE] = "Invalid node state specified",
    [ERR_HARDWARE] = "Requested node configuration is not available",
    [ERR_FEATURE] = "Invalid feature specification",
    [ERR_TIME_LIMIT] = "Requested time limit is invalid (missing or exceeds some limit)",
    [ERR_NODE_COUNT] = "Node count specification invalid",
    [ERR_PARTITION_CLOSED] = "Required partition not available (inactive or drain)",
    [ERR_DEPENDENCY] = "Job dependency problem",
    [ERR_STEP_TOO_LARGE] = "More processors requested than permitted",
    [ERR_QUEUE_FULL] = "Resource temporarily unavailable",
    [ERR_NODE_AWAY] = "Required node not available (down, drained or reserved)",
    [ERR_CONFIG] = "Invalid configuration",
    [ERR_ARRAY] = "Invalid job array specification",
    [ERR_GRES] = "Invalid generic resource (gres) specification",
    [ERR_LICENSE] = "Invalid license specification",
    [ERR_PREFER] = "Invalid preferred feature specification",
    [ERR_TIME_MIN] = "Invalid time-min specification (exceeds job's time or other limits)",
    [ERR_NICE] = "Invalid --nice value",
    [ERR_ACCOUNT] = "Invalid account or account/partition combination specified",
    [ERR_QOS] = "Invalid qos specification",
    [ERR_RESERVATION_ACCESS] = "Access denied to requested reservation",
    [ERR_RESERVATION] = "Requested reservation is invalid",
    [ERR_CIRCULAR] = "Circular job dependency",
    [ERR_JOB_STARTED] = "Job is no longer pending execution",
    [ERR_NOT_SUSPENDED] = "Job is not suspended",
    [ERR_NO_REQUEUE] = "Requested operation is presently disabled",
    [ERR_GROUP] = "User's group not permitted to use this partition",
    [ERR_MEMORY] = "Memory required by task is not available",
    [ERR_POLICY] = "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)",
    [ERR_TASK_COUNT] = "Task count specification invalid",
    [ERR_CPU_COUNT] = "CPU count specification invalid",
    [ERR_NO_SIZE] = "Job size specification needs to be provided",
    [ERR_PATH] = "Pathname of a file, directory or other parameter too long",
    [ERR_WCKEY] = "Invalid wckey specification",
    [ERR_GRES_BY_RULE] = "Invalid generic resource (gres) specification",
    [ERR_NOT_SUPPORTED] = "Requested operation not supported on this system",
    [ERR_IN_USE] = "Device or resource busy",
    [ERR_RESERVATION_IN_USE] = "Requested reservation is in use",
    [ERR_RESERVATION_OVERLAP] = "Requested reservation overlaps with another reservation",
    [ERR_RESERVATION_NAME] = "Duplicate reservation name",
    [ERR_NODES_BUSY] = "Requested nodes are busy",
    [ERR_TOO_FAST] = "Resource temporarily unavailable",
    [ERR_TOO_MANY] = "Resource temporarily unavailable",
    [ERR_TIME] = "Invalid time specified",
    [ERR_STEP_IN_WAY] = "Requested nodes are busy",
    [ERR_COMPONENT] = "Operation not permitted on individual component of heterogeneous job",
};

const char *error_phrase(enum error_code code)
{
    return (size_t)code < COUNT_OF(phrases) && phrases[code] ? phrases[code] : "Unspecified error";
}

/* The arguments may point into err->text. */
PRINTF_LIKE(4, 0)
static void compose(struct error *err, enum error_code code, const char *cause, const char *format, va_list arguments)
{
    AUTO_FREE char *head = xvasprintf(format, arguments);
    AUTO_FREE char *whole = cause ? xasprintf("%s: %s", head, cause) : TAKE(head);
    err->code = code;
    snprintf(err->text, sizeof err->text, "%s", whole);
}

int error_set(struct error *err, enum error_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(err, code, NULL, format, arguments);
    va_end(arguments);
    err->is_shortage = false;
    return -1;
}

int error_errno(struct error *err, enum error_code code, const char *format, ...)
{
    const char *cause = strerror(errno);
    err->is_shortage = errno == ENOSPC || errno == EDQUOT || errno == EFBIG || errno == EMFILE || errno == ENFILE ||
                       errno == EAGAIN || errno == ENOMEM;
    va_list arguments;
    va_start(arguments, format);
    compose(err, code, cause, format, arguments);
    va_end(arguments);
    return -1;
}

int error_prefix(struct error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(err, err->code, err->text, format, arguments);
    va_end(arguments);
    return -1;
}
