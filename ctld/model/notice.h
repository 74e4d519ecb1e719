/* notice.h - which mail a job's events call for. Each function emits at most the mail that the job asked for. */
#pragma once

#include "ctld/model/job.h"

/* These two speak of an array as a whole, unless the job asked for ARRAY_TASKS. */
void notice_start(struct cluster *cluster, const struct job *job);
void notice_end(struct cluster *cluster, const struct job *job);
void notice_send(struct cluster *cluster, const struct job *job, MailEvent event);

/* Whether MailProg could take it for nothing but addresses: not for an option, a file or a command. */
bool notice_is_address(const char *list);
