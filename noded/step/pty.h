/* pty.h - pseudo-terminals for tasks. */
#pragma once

#include "common/wire/message.h"

/* ends[0] is the supervisor's, and ends[1] the task's. With no `terminal`, bytes pass unchanged. Returns -1 with errno
 * set. */
int pty_open(const Terminal *terminal, int ends[2]);
void pty_resize(int fd, const Terminal *terminal);
