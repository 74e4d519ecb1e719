/* programs.h - the file of --multi-prog: on each line some ranks, a program and its arguments. */
#pragma once

#include "common/wire/message.h"

struct programs;

/* `extra` are arguments for every program, and are borrowed. The result lives in `arena`. */
struct programs *programs_read(const char *path, char **extra, size_t extra_count, struct arena *arena,
                               struct error *err);
/* One more than the highest rank that it names; or 0 if a line is for all the rest. */
uint32_t programs_count(const struct programs *programs);
/* A copy for so many tasks. Fails unless each has just one program. */
struct programs *programs_deal(const struct programs *programs, uint32_t tasks, struct arena *arena, struct error *err);
/* From such a copy, what that task is to run. */
Variables *programs_command(const struct programs *programs, uint32_t rank, struct arena *arena);
