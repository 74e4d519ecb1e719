/*
 * band.h - a job in line with all of its components. For one that has no others, these are those of line.h.
 *
 * A heterogeneous job has one turn, one plan and one standing. They are those of its leader, whose shape is passed
 * here.
 */
#pragma once

#include "ctld/sched/line.h"

struct placement band_try(struct line *line, struct shape *shape, const struct plan *plan, int64_t longest_ms);
/* Takes the shares. */
void band_start(struct cluster *cluster, struct job *job, struct placement placement);
struct standing band_wait(struct line *line, const struct job *job, const struct placement *tried);
void band_close(struct line *line, const struct job *job);
void band_promise(const struct line *line, const struct plan *plan);
bool band_may_open(const struct line *line, const struct plan *plan, struct shape *shape);

/* For a heterogeneous job's plan: shares for all components during the window, whose end it sets. */
struct placement band_place(const struct line *line, struct shape *shape, struct window window);
/* When the last of the components that have these shares is over at the latest. */
int64_t band_end(const struct share *shares, size_t count, int64_t start_ms);
/* How many of the shares are those of the first component among them. */
size_t band_part(const struct share *shares, size_t count);
