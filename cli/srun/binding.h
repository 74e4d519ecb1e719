/* binding.h - --cpu-bind. */
#pragma once

#include "common/base/options.h"
#include "common/wire/message.h"

/* Starts as {0}. The option changes only what it names, so SLURM_CPU_BIND=verbose goes with --cpu-bind=cores. */
struct binding_wish {
    const char *words; /* the last that named a kind of binding */
    bool is_verbose;
};

/* For a struct binding_wish. "help" prints and exits. */
option_fn binding_set;
/* NULL if nothing is asked for. */
Binding *binding_describe(const struct binding_wish *wish, struct arena *arena);
