/* mpi.c - picks the service that srun asks for, and tells it and the roll what happens to the tasks. */
#include "noded/step/mpi/mpi.h"

#include "noded/step/mpi/service.h"

#include <errno.h>
#include <string.h>

static const struct service *const services[] = {
    [MPI_KIND__MPI_PMI2] = &pmi_service,
    [MPI_KIND__MPI_PMIX] = &pmix_service,
};

struct mpi {
    struct venue venue;
    struct arena arena;
    const struct service *service;
    void *self; /* the service's; NULL unless it is open */
    struct strings variables;
    size_t ended;
};

struct mpi *mpi_create(struct event_base *base, const Launch *launch, roll_tell_fn *tell, void *context)
{
    struct mpi *mpi = xcalloc(1, sizeof *mpi);
    mpi->venue = (struct venue){ base, launch, .roll = roll_create(launch, tell, context) };
    return mpi;
}

static bool agrees(const MpiWorld *layout, const Launch *launch)
{
    const StepNode *own = launch->node_index < layout->n_nodes ? layout->nodes[launch->node_index] : NULL;
    return own && own->n_tasks == launch->n_tasks &&
           memcmp(own->tasks, launch->tasks, own->n_tasks * sizeof *own->tasks) == 0;
}

static int open_service(struct mpi *mpi, const StartTasks *start, struct error *err)
{
    const MpiWorld *layout = message_copy(start->mpi, &mpi->arena);
    if ((size_t)layout->kind >= COUNT_OF(services))
        return error_set(err, ERR_NOT_SUPPORTED, "this agent is too old for that kind of --mpi");
    if (!agrees(layout, mpi->venue.launch))
        return error_set(err, ERR_PROTOCOL, "srun and the controller differ on this node's ranks");
    if (world_read(&mpi->venue.world, layout, &mpi->arena, err) < 0)
        return -1;
    mpi->venue.name = arena_take(&mpi->arena, xasprintf("%u.%u", layout->job, layout->step));
    mpi->service = services[layout->kind];
    return (mpi->self = mpi->service->open(&mpi->venue, start, err)) ? 0 : -1;
}

int mpi_plumb(struct mpi *mpi, struct task_plan *plan)
{
    struct error err;
    if (!plan->start->mpi || plan->start->mpi->kind == MPI_KIND__MPI_NONE)
        return 0;
    strings_clear(&mpi->variables);
    if ((!mpi->self && open_service(mpi, plan->start, &err) < 0) ||
        mpi->service->plumb(mpi->self, plan, &mpi->variables, &err) < 0) {
        roll_fail(mpi->venue.roll, "cannot set up MPI: %s", err.text);
        errno = ECANCELED;
        return -1;
    }
    strings_add_take(&mpi->variables, xasprintf("SLURM_MPI_TYPE=%s", mpi->service->name));
    plan->mpi_variables = &mpi->variables;
    return 0;
}

void mpi_take_fence(struct mpi *mpi, MpiFence *fence)
{
    if (mpi->self)
        mpi->service->take_fence(mpi->self, fence);
}

void mpi_task_ended(struct mpi *mpi, size_t index)
{
    if (!mpi->self)
        return;
    mpi->service->catch_up(mpi->self, index);
    roll_note_end(mpi->venue.roll, index, mpi->venue.world.size);
    if (++mpi->ended == mpi->venue.launch->n_tasks && mpi->service->close)
        mpi->service->close(mpi->self);
}

void mpi_hush(struct mpi *mpi)
{
    roll_hush(mpi->venue.roll);
}

void mpi_finish(struct mpi *mpi)
{
    mpi_hush(mpi);
    if (mpi->self && mpi->service->tidy)
        mpi->service->tidy(mpi->self);
}
