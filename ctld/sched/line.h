/*
 * line.h - what the jobs whose turn has come mean for those behind them, during one round over the queue.
 *
 * A job that waits for busy nodes claims those that it could use. Without backfill, no later job gets them. With it,
 * the claim only tells later jobs whom they are behind, and it is the job's plan that keeps them out of its way. It
 * claims its licences too. A job that waits for licences claims only those, and one that waits for anything else,
 * nothing.
 */
#pragma once

#include "ctld/model/job.h"
#include "ctld/sched/gaps.h"
#include "ctld/sched/place.h"

#define ANY_TIER UINT32_MAX

struct line {
    const struct cluster *cluster;
    uint64_t round;
    uint32_t tier; /* only the ways of that tier are looked at */
    struct claims claimed;
    struct claims closed; /* with backfill: to jobs without a time limit, by those for which no plan can be made */
    struct license_claim {
        uint64_t count;
        uint32_t job;
    } * licenses;
    struct gaps gaps;
    struct claims held; /* from all later jobs, by those that also need cloud nodes that are not up; NULL until then */
};

struct placement {
    const struct demand *way;
    struct share *shares; /* NULL if the job cannot start; or else the caller's */
    size_t count;
    const struct demand *refused; /* a way for which there were nodes, but more than a limit allows; or NULL */
    struct standing refusal;
};

/* With nothing claimed. It lives in `arena`. */
struct line line_begin(const struct cluster *cluster, uint64_t round, struct arena *arena);
/* Whether the way fits, is of the tier at hand, and is held up by nothing but busy nodes. */
bool line_is_open(const struct line *line, struct shape *shape, size_t way);
/* The same for a plan, to which a reservation is only a reason to start later. */
bool line_may_open(const struct line *line, struct shape *shape, size_t way);

/* The first way in which the shape's next job can start. `plan` is its own or NULL, and it runs for at most
 * `longest_ms`. */
struct placement line_try(struct line *line, struct shape *shape, const struct plan *plan, int64_t longest_ms);
/* As place(), with a range of nodes cut to what is left of the quotas. */
struct share *line_place(const struct line *line, const struct demand *way, const struct claims *claims,
                         const struct window *window, size_t *count);
/* Forgets the shares if they are more than is left of a quota. Returns whether there are any. */
bool line_hold_to_quota(const struct line *line, struct placement *placement);
/* For a placement that no job takes. */
void line_forget(struct placement *placement);
/* For a job that cannot start: makes its claims, and says what it waits for. */
struct standing line_wait(struct line *line, const struct job *job, const struct placement *tried);
/* For one behind that, of the same shape, that has a plan. */
void line_claim_licenses(const struct line *line, const struct job *job);
/* Keeps a planned job's part of each limit from those behind it. */
void line_promise(const struct line *line, const struct share *shares, size_t count);
/* For a job that waits for nodes, and has no plan as that would need the end of a job without a limit. */
void line_close(struct line *line, const struct job *job);
/* For a job that cannot start: keeps the nodes that appetite.h has set aside for it. */
void line_hold_nodes(struct line *line, const struct job *job);

/* The parts of line_try() and line_wait(), for band.h. The window has no end yet. */
struct window line_window(const struct line *line, const struct plan *plan);
const struct claims *line_claims_to_heed(const struct line *line, const struct plan *plan, const struct window *window);
/* False if a look at no node shows that the way cannot start now. */
bool line_may_have_room(const struct line *line, struct shape *shape, size_t way, const struct claims *claims,
                        int64_t until_ms);
/* The plan's own shares, if its time has come and they are free. */
struct placement line_take_up(const struct line *line, const struct plan *plan, int64_t until_ms);
/* WAIT_BUSY if so much of its quotas, and its licences, are to be had. */
struct standing line_ask(const struct line *line, const struct demand *way, struct measures asked);
/* Of its best way. It claims nothing, and so is behind no job for nodes. */
struct standing line_standing(const struct line *line, struct shape *shape);
/* Returns a job that had claimed any of the same, or 0. */
uint32_t line_claim_nodes(struct line *line, struct shape *shape, uint32_t job);

/* Claims all that the job could use, whether or not it waits for that. */
void line_claim_all(struct line *line, const struct job *job);
/* Whether the first job of a queued shape wants any of the same, and is held up by nothing but other jobs. */
bool line_competes(struct line *line, struct shape *shape);
