/* world.c - checks the layout that srun has sent, and writes it as PMI does. */
#include "noded/step/mpi/world.h"

#include <string.h>

int world_read(struct world *world, const MpiWorld *layout, struct arena *arena, struct error *err)
{
    uint64_t size = 0, in_programs = 0;
    for (size_t i = 0; i < layout->n_nodes; i++)
        size += layout->nodes[i]->n_tasks;
    for (size_t i = 0; i < layout->n_program_sizes; i++)
        in_programs += layout->program_sizes[i];
    if (!size || size > WIRE_MAX_COUNT || size != in_programs)
        return error_set(err, ERR_PROTOCOL, "srun's counts of ranks do not add up");

    *world = (struct world){ layout, (uint32_t)size, arena_alloc(arena, size, sizeof *world->node_of) };
    memset(world->node_of, 0xff, size * sizeof *world->node_of);
    for (uint32_t node = 0; node < layout->n_nodes; node++) {
        for (size_t i = 0; i < layout->nodes[node]->n_tasks; i++) {
            uint32_t rank = layout->nodes[node]->tasks[i];
            if (rank >= size || world->node_of[rank] != UINT32_MAX)
                return error_set(err, ERR_PROTOCOL, "srun has given rank %u a place that it cannot have", rank);
            world->node_of[rank] = node;
        }
    }
    return 0;
}

uint32_t world_program_of(const struct world *world, uint32_t rank)
{
    uint32_t program = 0;
    while (rank >= world->layout->program_sizes[program])
        rank -= world->layout->program_sizes[program++];
    return program;
}

/* How many ranks in a row, from `first`, are on that node. */
static uint32_t count_run(const struct world *world, uint32_t first, uint32_t node)
{
    uint32_t rank = first;
    while (rank < world->size && world->node_of[rank] == node)
        rank++;
    return rank - first;
}

static bool repeats_after(const struct world *world, uint32_t period)
{
    return memcmp(world->node_of, world->node_of + period, (world->size - period) * sizeof *world->node_of) == 0;
}

char *world_mapping(const struct world *world, size_t max_bytes)
{
    AUTO_TEXT struct text mapping = { 0 };
    uint32_t covered = 0;
    text_add(&mapping, "(vector");
    do {
        uint32_t first = world->node_of[covered], each = count_run(world, covered, first), nodes = 0;
        for (; count_run(world, covered, first + nodes) == each; nodes++)
            covered += each;
        text_printf(&mapping, ",(%u,%u,%u)", first, nodes, each);
    } while (mapping.length < max_bytes && !repeats_after(world, covered));
    text_add(&mapping, ")");
    return mapping.length <= max_bytes ? text_take(&mapping) : NULL;
}
