/*
 * annals.h - what is written only for the history: steps, and attempts that are over.
 *
 * Each has a record of its own, which leaves memory with the next commit. So the record of a job does not grow with
 * its steps.
 */
#pragma once

#include "ctld/model/job.h"
#include "ctld/model/record.h"

/* For a step that has just been filled in. */
void annals_note_step(struct cluster *cluster, const struct job *job, const struct step *step);
/* The run has been counted as ended in the step's live count, outcome and exit. */
void annals_note_run(struct cluster *cluster, const struct share *share, struct step *step, const RunEnded *end);
/* For a job that is about to wait again. */
void annals_note_attempt(struct cluster *cluster, const struct job *job);

/* Moves what has been noted to the end of `records`, and returns where those are now. */
struct record *annals_collect(struct cluster *cluster, struct record *records, size_t *count);
void annals_discard(struct cluster *cluster);

/* Adds what the request comes to under the present configuration, which may be another when the record is read. */
void annals_describe_request(const struct job *job, JobRecord *record, struct arena *arena);
/* `more` may be NULL. */
void annals_add_usage(Usage *sum, const Usage *more);
/* The step as it is now. It borrows from the step. */
Stint *annals_describe_step(const struct job *job, const struct step *step, struct arena *arena);
