/* options.h - command lines, read by tables. Parsing, environment variables and --help all walk the same rows. */
#pragma once

#include "common/base/error.h"

#include <stdbool.h>

struct cli_option;
/* `field` is the row's offset into the program's settings. `value` is NULL for a flag, and outlives the settings. */
typedef int option_fn(void *field, const char *value, struct error *err);

struct cli_option {
    const char *name;
    char letter;          /* or 0 */
    const char *argument; /* as --help shows it; NULL for a flag, and as [=THIS] if it may be left out */
    option_fn *set;
    size_t offset;
    const char *variable; /* the environment variable that also sets it, less the program's prefix */
    const char *help;
    int generation; /* from 0, by release: an abbreviation stays with the option that had it first */
};

struct cli_syntax {
    const char *program, *summary;
    const char *operands;  /* as --help shows them; NULL if there are none */
    const char *epilogue;  /* more for --help */
    const char *version;   /* NULL for "PROGRAM VERSION" */
    bool stops_at_operand; /* what follows the first operand is not ours, as a script's arguments */
    struct {
        const struct cli_option *rows; /* ends with a NULL name */
        size_t offset;                 /* of the struct that its rows describe, within the settings */
    } tables[4];
};

/*
 * Returns the index of the first operand; the operands are moved to the end. Long names may be abbreviated. --help
 * and --version print and exit. An error has the code ERR_USAGE, unless an option's own function gave another.
 */
int options_parse(const struct cli_syntax *syntax, int argc, char **argv, void *settings, struct error *err);
/* Applies PREFIX_VARIABLE for each row that has a variable. A flag is left alone if that is "0" or "no". */
int options_from_environment(const struct cli_syntax *syntax, const char *prefix, void *settings, struct error *err);

/* For a bool, and for a const char *. An empty string clears the setting. */
option_fn option_flag, option_string;
/* For a const char *, which keeps an empty string. */
option_fn option_verbatim;
/* Adds Slurm's own line for a bad value, and returns -1. */
int option_invalid(const char *name, struct error *err);

/* Prints each line to standard error as "PROGRAM: KIND: LINE". `kind` may be NULL. On a terminal, it is wrapped. */
void report_lines(const char *program, const char *kind, const char *lines);
void report(const char *program, const char *kind, const char *format, ...) PRINTF_LIKE(3, 4);
