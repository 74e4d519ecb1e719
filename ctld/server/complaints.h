/*
 * complaints.h - the log lines that a caller can cause at will, bounded so that none can fill the disk.
 *
 * Lines with the same format are of one kind. In each period the first few different lines of a kind are logged. The
 * rest are counted, and one line at the end of the period gives their number and the last of them.
 */
#pragma once

#include "common/base/log.h"

#include <event2/event.h>

enum { COMPLAINTS_OF_A_KIND = 10 };

struct complaints;

/* A period begins with its first complaint. */
NEVER_NULL struct complaints *complaints_create(struct event_base *base, int64_t period_ms);
/* Ends the period. */
void complaints_destroy(struct complaints *complaints);
/* `format` is a literal. */
void complaints_log(struct complaints *complaints, enum log_level level, const char *format, ...) PRINTF_LIKE(3, 4);
