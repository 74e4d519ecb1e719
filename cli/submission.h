/* submission.h - makes a Submit of the options, and reports what becomes of it. */
#pragma once

#include "cli/request.h"

/*
 * Completes the options, and fills in a Submit with its Resources and Setup, all but the script. They borrow from the
 * options and from `arena`.
 */
Submit *submission_build(const char *program, struct request_options *options, struct command_line command,
                         struct arena *arena, struct error *err);
void submission_add_component(Submit *whole, Submit *component, struct arena *arena);
/* For --uid and --gid. It must come before the first request, which tells the controller who calls. */
int submission_assume_user(const struct request_options *options, struct error *err);
/* Fills in what the options leave to the configuration, and checks them against it. */
int submission_follow_config(const char *program, Submit *submit, const struct request_options *options,
                             const struct config *config, struct error *err);

/* Adds what only the command can know: where an option came from, that a suggested one stands among the program's
 * arguments, or that a component has inherited one. */
void submission_annotate_refusal(const Submit *submit, const struct option_log *log, struct error *err);
/* 1, unless $SLURM_EXIT_ERROR or $SLURM_EXIT_IMMEDIATE names another. */
int submission_failure_status(const struct error *err);
/* Prints the error. Slurm's commands exit with 255 for a bad option, and with 1 for anything else. */
int submission_report(const char *program, const struct error *err);
