/* step.c - an allocation's list of steps, and the ranks of their tasks. */
#include "ctld/model/step.h"

#include "ctld/model/job.h"

#include <utlist.h>

struct step *step_create(struct allocation *allocation, uint32_t id, struct run *runs)
{
    struct step *step = xcalloc(1, sizeof *step);
    *step = (struct step){ .id = id,
                           .within = NO_STEP,
                           .seat = SEAT__INIT,
                           .runs = runs,
                           .outcome = RUN_OUTCOME__EXITED,
                           .exit = EXIT__INIT };
    usage__init(&step->usage);
    for (size_t i = 0; i < allocation->share_count; i++)
        step->live_count += runs[i].is_live;
    DL_APPEND(allocation->steps, step);
    return step;
}

void step_destroy(struct allocation *allocation, struct step *step)
{
    DL_DELETE(allocation->steps, step);
    runs_destroy(step->runs, allocation->share_count);
    free(step->order);
    free(step->gpu_binding);
    free(step->name);
    free(step->origin);
    free(step);
}

void runs_destroy(struct run *runs, size_t count)
{
    for (size_t i = 0; runs && i < count; i++)
        stock_destroy(runs[i].stock);
    free(runs);
}

struct step *step_find(const struct allocation *allocation, uint32_t id)
{
    struct step *step = allocation->steps;
    while (step && step->id != id)
        step = step->next;
    return step;
}

bool step_is_script(const struct step *step)
{
    return step->id == STEP_PROLOG || step->id == STEP_EPILOG;
}

struct run *step_run(const struct step *step, const struct share *share)
{
    return &step->runs[share - share->job->allocation->shares];
}

RunName step_name(const struct cluster *cluster, const struct job *job, const struct step *step)
{
    RunName name = RUN_NAME__INIT;
    name.epoch = cluster->epoch;
    name.job = job->id;
    name.attempt = job->attempt;
    name.step = step->id;
    return name;
}

uint32_t *step_ranks(const struct allocation *allocation, const struct step *step, struct arena *arena)
{
    AUTO_FREE struct hand {
        size_t next, end;
    } *hands = xcalloc(allocation->share_count, sizeof *hands);
    size_t count = allocation->share_count, tasks = 0;
    for (size_t i = 0; i < count; tasks = hands[i++].end)
        hands[i] = (struct hand){ tasks, tasks + step->runs[i].tasks };

    uint32_t *ranks = arena_alloc(arena, tasks, sizeof *ranks), rank = step->seat.first_rank;
    for (size_t i = 0; step->order && i < tasks; i++)
        ranks[hands[step->order[i]].next++] = rank++;
    for (size_t open; count; count = open) {
        open = 0;
        for (struct hand *hand = hands; hand < hands + count; hand++) {
            for (uint32_t dealt = 0; hand->next < hand->end && (!step->plane || dealt < step->plane); dealt++)
                ranks[hand->next++] = rank++;
            if (hand->next < hand->end)
                hands[open++] = *hand;
        }
    }
    return ranks;
}
