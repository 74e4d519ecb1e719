/* options.h - command lines, read by tables. Parsing, environment variables and --help all walk the same rows. */
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/base/text.h"

#include <stdbool.h>

struct cli_option;
/* `field` is the row's offset into the program's settings. `value` is NULL for a flag, and outlives the settings. */
typedef int option_fn(void *field, const char *value, struct error *err);

enum option_standing {
    OPTION_HONOURED,
    OPTION_IDLE,    /* a hint of Slurm's that Muster does not follow: one warning */
    OPTION_REFUSED, /* ignoring it would change the result: an error */
};

struct cli_option {
    const char *name;
    char letter;          /* or 0 */
    const char *argument; /* as --help shows it; NULL for a flag, and as [=THIS] if it may be left out */
    option_fn *set;       /* of an idle or refused option, it checks the value, and may be NULL */
    size_t offset;
    const char *variable; /* the environment variable that also sets it, less the program's prefix */
    /* Of an idle or refused option, the reason. NULL makes the row another name for the one before it. */
    const char *help;
    int generation; /* from 0, by release: an abbreviation stays with the option that had it first */
    enum option_standing standing;
    /* The values of an idle or refused option that ask for what Muster does anyway, with commas. So does "". */
    const char *harmless;
};

/* A row that puts the rest of its table under a heading in --help. Several tables may add to one heading. */
#define OPTION_GROUP(heading) "", .help = (heading)

/* The options that have been taken, for a command that reads them from several places. Starts as {0}. */
struct option_log {
    struct taken_option {
        const struct cli_option *row;
        const char *value;
        const char *origin; /* "SBATCH_QOS" or "job.sh, line 3"; NULL for the command line */
    } * items;
    size_t count;
    const char *origin; /* of the words that are about to be parsed */
    struct arena memory;
};

/* Adds rows for what the program's other tables hold, such as its fields; see help.h. */
typedef void tabulate_fn(struct text *page);

struct cli_syntax {
    const char *program, *summary;
    const char *operands;  /* as --help shows them; NULL if there are none */
    const char *epilogue;  /* more for --help */
    const char *version;   /* NULL for "PROGRAM VERSION" */
    tabulate_fn *tabulate; /* may be NULL */
    bool stops_at_operand; /* what follows the first operand is not ours, as a script's arguments */
    struct {
        const struct cli_option *rows; /* ends with a NULL name */
        size_t offset;                 /* of the struct that its rows describe, within the settings */
    } tables[8];
    struct option_log *log; /* if this is set, the warnings wait for option_log_warn() */
};

/*
 * Returns the index of the first operand; the operands are moved to the end. Long names may be abbreviated. --help,
 * --usage and --version print and exit. An error has the code ERR_USAGE, unless an option's own function gave another.
 */
int options_parse(const struct cli_syntax *syntax, int argc, char **argv, void *settings, struct error *err);
/* Applies PREFIX_VARIABLE for each row that has a variable. A flag is set by "", "yes" or a number other than 0. */
int options_from_environment(const struct cli_syntax *syntax, const char *prefix, void *settings, struct error *err);
/* The same for one variable whose name follows no rule. */
int options_from_variable(const struct cli_syntax *syntax, const char *variable, const char *option, void *settings,
                          struct error *err);

#define AUTO_OPTION_LOG __attribute__((cleanup(option_log_clear)))
void option_log_clear(struct option_log *log);
/* How the option was last given, or NULL. */
const struct taken_option *option_log_find(const struct option_log *log, const char *name);
/* Prints one warning for each idle option. */
void option_log_warn(const struct option_log *log, const char *program);

/* For a bool, and for a const char *. An empty string clears the setting. */
option_fn option_flag, option_string;
/* For a const char *, which keeps an empty string. */
option_fn option_verbatim;
/* Adds Slurm's own line for a bad value, and returns -1. */
int option_invalid(const char *name, struct error *err);

/* Prints each line to standard error as "PROGRAM: KIND: LINE". `kind` may be NULL. On a terminal, it is wrapped. */
void report_lines(const char *program, const char *kind, const char *lines);
void report(const char *program, const char *kind, const char *format, ...) PRINTF_LIKE(3, 4);
