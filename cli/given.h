/* given.h - tells the user of sbatch, srun or salloc about the options that were taken, and where each came from. */
#pragma once

#include "common/base/options.h"

/* Once all have been read: the warnings, and with --verbose the whole list. */
void given_report(const char *program, const struct option_log *log);
/* Adds a line for each option that the error is about, unless that was on the command line. */
void given_note_origins(const struct option_log *log, struct error *err);
