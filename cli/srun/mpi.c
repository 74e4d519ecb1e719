/* mpi.c - --mpi takes the words of MpiDefault. */
#include "cli/srun/mpi.h"

#include "common/config/keys.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef HAVE_PMIX
#define HAVE_PMIX 0
#endif

/* As Slurm has it, since scripts search it. */
static _Noreturn void print_kinds(void)
{
    printf("MPI plugin types are...\n\tnone\n\tpmi2\n%s", HAVE_PMIX ? "\tpmix\n" : "");
    fflush(stdout);
    _Exit(EXIT_SUCCESS);
}

int mpi_set_kind(void *field, const char *value, struct error *err)
{
    const struct choice *choice = key_choice(&(struct key){ .type = KEY_CHOICE, .choices = mpi_kinds }, value);
    if (strcmp(value, "list") == 0)
        print_kinds();
    if (!*value)
        return 0;
    if (!choice || choice->caution)
        return error_set(err, ERR_INVALID, "%s%sInvalid MPI type '%.80s', --mpi=list for acceptable types",
                         choice ? choice->caution : "", choice ? "\n" : "", value);
    *(uint32_t *)field = choice->value;
    return 0;
}

int mpi_check_kind(uint32_t kind, struct error *err)
{
    if (kind == MPI_BY_PMIX && !HAVE_PMIX)
        return error_set(err, ERR_INVALID,
                         "--mpi or MpiDefault asks for pmix, but Muster was built without libpmix; "
                         "use mpirun, --mpi=pmi2 or --mpi=none");
    return 0;
}

MpiWorld *mpi_describe_world(uint32_t kind, const struct step_part *parts, size_t count, struct arena *arena)
{
    if (kind == MPI_WITHOUT)
        return NULL;
    MpiWorld *world = message_new(&mpi_world__descriptor, arena);
    size_t node_count = 0;
    for (size_t i = 0; i < count; i++)
        node_count += parts[i].grant->n_nodes;
    world->kind = kind == MPI_BY_PMIX ? MPI_KIND__MPI_PMIX : MPI_KIND__MPI_PMI2;
    SET(world, job, parts->grant->run->job);
    SET(world, step, parts->grant->run->step);
    world->nodes = arena_alloc(arena, node_count, sizeof(StepNode *));
    world->program_sizes = arena_alloc(arena, world->n_program_sizes = count, sizeof *world->program_sizes);
    for (size_t i = 0; i < count; i++) {
        for (size_t node = 0; node < parts[i].grant->n_nodes; node++) {
            world->nodes[world->n_nodes++] = parts[i].grant->nodes[node];
            world->program_sizes[i] += (uint32_t)parts[i].grant->nodes[node]->n_tasks;
        }
    }
    return world;
}
