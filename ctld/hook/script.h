/* script.h - one job_submit.lua, loaded into a Lua state of its own. It may do anything, so only a worker runs it. */
#pragma once

#include "common/base/log.h"
#include "common/wire/message.h"

enum { SCRIPT_MAX_BYTES = 4 << 20, SCRIPT_MAX_MEMORY_MIB = 256 };

struct script;
typedef void script_log_fn(enum log_level level, const char *text);

/* Compiles the file and runs nothing, so the controller may call it. */
int script_check(const char *path, struct error *err);
/* Runs the top level of `source`, which is known by task->script. NULL if that fails or defines no slurm_job_submit. */
struct script *script_load(const struct text *source, const HookTask *task, script_log_fn *log, struct error *err);
/* Accepts NULL. */
void script_destroy(struct script *script);
/* The ruling lives in `arena`, and borrows the task's request. Returns whether the script is fit for another task. */
bool script_rule(struct script *script, HookTask *task, HookRuling *ruling, struct arena *arena);
