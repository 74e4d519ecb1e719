/* roll.c - finds the ranks that others on this node would wait for in vain. srun does the same between nodes. */
#include "noded/step/mpi/roll.h"

struct rank {
    uint32_t number;
    uint64_t rounds;
    bool is_inside;
};

struct roll {
    roll_tell_fn *tell;
    void *context;
    struct rank *ranks;
    uint64_t most_rounds;
    const struct rank *dropout; /* of those that have ended, the one with the fewest rounds */
    bool is_hushed, is_swamped;
};

struct roll *roll_create(const Launch *launch, roll_tell_fn *tell, void *context)
{
    struct roll *roll = xcalloc(1, sizeof *roll);
    *roll = (struct roll){ tell, context, xcalloc(launch->n_tasks, sizeof *roll->ranks) };
    for (size_t i = 0; i < launch->n_tasks; i++)
        roll->ranks[i].number = launch->tasks[i];
    return roll;
}

static void check_dropout(struct roll *roll)
{
    if (roll->dropout && roll->dropout->rounds < roll->most_rounds)
        roll_fail(roll, "rank %u has ended without entering the barrier that other ranks wait in",
                  roll->dropout->number);
}

void roll_set_inside(struct roll *roll, size_t index, bool is_inside)
{
    roll->ranks[index].is_inside = is_inside;
}

void roll_note_round(struct roll *roll, size_t index)
{
    if (++roll->ranks[index].rounds > roll->most_rounds)
        roll->most_rounds++;
    check_dropout(roll);
}

void roll_note_end(struct roll *roll, size_t index, uint32_t world_size)
{
    const struct rank *rank = &roll->ranks[index];
    if (rank->is_inside && world_size > 1)
        roll_fail(roll, "rank %u has ended without calling MPI_Finalize", rank->number);
    if (!roll->dropout || rank->rounds < roll->dropout->rounds)
        roll->dropout = rank;
    check_dropout(roll);
}

void roll_send_fence(struct roll *roll, MpiFence *fence)
{
    if (roll->is_swamped || roll->tell(roll->context, FROM_TASKS__BODY_FENCE, fence) == 0)
        return;
    roll->is_swamped = true;
    roll_fail(roll, "the ranks send MPI start-up data faster than srun takes it");
}

void roll_abort(struct roll *roll, MpiAbort *abort)
{
    if (!roll->is_hushed)
        roll->tell(roll->context, FROM_TASKS__BODY_ABORT, abort);
    roll_hush(roll);
}

void roll_fail(struct roll *roll, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *why = xvasprintf(format, arguments);
    va_end(arguments);
    MpiFence fence = MPI_FENCE__INIT;
    fence.failure = why;
    if (!roll->is_hushed)
        roll->tell(roll->context, FROM_TASKS__BODY_FENCE, &fence);
    roll_hush(roll);
}

void roll_hush(struct roll *roll)
{
    roll->is_hushed = true;
}
