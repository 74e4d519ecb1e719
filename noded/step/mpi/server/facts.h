/* facts.h - what libpmix must know of a step before its ranks ask. */
#pragma once

#include "noded/step/mpi/world.h"

#include <pmix_server.h>

struct facts {
    pmix_nspace_t name;
    struct world world;
    uint32_t node_index;
    const StepNode *node;
    const char *folder;
};

/* Starts libpmix's server, and registers the step. */
int facts_register(const struct facts *facts, pmix_server_module_t *module, struct error *err);
/* Registers one of this node's tasks, whose callbacks get its entry in node->tasks. Adds its variables, with NULs. */
int facts_register_task(const struct facts *facts, size_t index, struct text *variables, struct error *err);
