/*
 * formats.c - the listing commands, on a few made-up rows. The first line names one, and each other line is an
 * argument; but one that begins with S and has a = is a variable, such as SLURM_TIME_FORMAT.
 */
#include "cli/commands.h"
#include "testsuite/fuzz/commands/commands.h"
#include "testsuite/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    command_fn *main;
} commands[] = { { "squeue", squeue_main }, { "sinfo", sinfo_main }, { "sacct", sacct_main } };

static void list(void *context)
{
    struct strings *arguments = context;
    for (size_t i = 0; arguments->count && i < COUNT_OF(commands); i++)
        if (strcmp(arguments->items[0], commands[i].name) == 0)
            commands[i].main((int)arguments->count, arguments->items);
}

void fuzz_one(char *text, size_t size)
{
    AUTO_STRINGS struct strings arguments = { 0 };
    for (char *line; (line = strsep(&text, "\n"));) {
        if (*line == 'S' && strchr(line, '='))
            putenv(line);
        else if (text || *line)
            strings_add(&arguments, line);
    }
    command_run(list, &arguments);
}
