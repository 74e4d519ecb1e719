/* terminal.h - the user's terminal, on standard input, while `srun --pty` passes every key on. */
#pragma once

#include "common/wire/message.h"

struct terminal;

/* It is put back as it was however this process ends, even by SIGKILL. Call it before starting threads. */
struct terminal *terminal_take(struct error *err);
/* Accepts NULL. */
void terminal_release(struct terminal *terminal);
/* Stops this process as Ctrl-Z would, with the terminal as it was meanwhile. */
void terminal_suspend(const struct terminal *terminal);
/* After a stop of any kind, during which a shell has had it. */
void terminal_retake(const struct terminal *terminal);
/* With its size as it is now. */
Terminal terminal_describe(const struct terminal *terminal);
