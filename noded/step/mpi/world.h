/* world.h - where the ranks of a step are, in all of its components. */
#pragma once

#include "common/wire/message.h"

struct world {
    const MpiWorld *layout;
    uint32_t size;
    uint32_t *node_of; /* by rank: an index into layout->nodes */
};

/* Borrows the layout. It comes from srun, and is refused unless each rank has one node and one program. */
int world_read(struct world *world, const MpiWorld *layout, struct arena *arena, struct error *err);
/* The component that a rank belongs to, which MPI calls its application. */
uint32_t world_program_of(const struct world *world, uint32_t rank);
/* As "(vector,(0,2,4))": 2 nodes from node 0, with 4 ranks each, and round again. NULL if it is over `max_bytes`. */
char *world_mapping(const struct world *world, size_t max_bytes);
