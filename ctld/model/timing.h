/* timing.h - the moments of wall time at which something is due for a job. NEVER_MS stands for none. */
#pragma once

#include "ctld/model/job.h"

/* What comes ahead of the time limit. allocation->warnings_given has a bit for each. */
enum warning { WARNING_AT_50, WARNING_AT_80, WARNING_AT_90, WARNING_SIGNAL, WARNING_COUNT };

/* After this, a job that has not started cannot end by its deadline. */
int64_t timing_latest_start(const Resources *request, const Wishes *wishes);
/* The limit of a job that starts now, cut short to meet its deadline and to end with its reservation. */
uint32_t timing_minutes_granted(const struct cluster *cluster, const struct job *job, uint32_t minutes);

/* For a job that has started. The time for which it was suspended does not count. */
int64_t timing_elapsed_ms(const struct cluster *cluster, const struct job *job);
int64_t timing_limit(const struct job *job);
/* The same, or its end if it is completing. */
int64_t timing_latest_end(const struct job *job);
/* Whether or not it has been given. */
int64_t timing_warning(const struct job *job, enum warning warning);
/* The mail that goes with a warning, or 0. */
MailEvent timing_warning_mail(enum warning warning);

int64_t timing_next_alarm(const struct cluster *cluster, const struct job *job);
