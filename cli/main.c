/* main.c - muster: picks the command by the name that it was called under, or by its first argument. */
#include "cli/commands.h"
#include "common/base/daemon.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct command {
    const char *name;
    command_fn *run;
    const char *help;
} commands[] = {
    { "up", up_main, "start a personal cluster on this machine" },
    { "down", down_main, "stop it" },
    { "why", why_main, "explain a job, your waiting jobs, or a request" },
    { "demand", demand_main, "list the work that waits, by what it asks for" },
    { "doctor", doctor_main, "check this host, and say what to do about each finding" },
    { "sbatch", sbatch_main, "submit a batch script" },
    { "srun", srun_main, "run a program on the cluster, and wait for it" },
    { "salloc", salloc_main, "get an allocation, and run a command or a shell that can use it" },
    { "squeue", squeue_main, "list jobs" },
    { "sinfo", sinfo_main, "list partitions and nodes" },
    { "sacct", sacct_main, "list past and present jobs and their steps, with what they used" },
    { "scancel", scancel_main, "cancel or signal jobs" },
    { "scontrol", scontrol_main, "show and change jobs, nodes and the configuration" },
    { "sacctmgr", sacctmgr_main, "show and change accounts, users and qualities of service" },
    { "sshare", sshare_main, "list the shares and the usage of accounts and users" },
    { "sprio", sprio_main, "list what the priorities of waiting jobs are made of" },
    { "sdiag", sdiag_main, "show how busy the controller is" },
};

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(commands[i].name, name) == 0)
            return &commands[i];
    return NULL;
}

static int print_usage(FILE *out, int status)
{
    fputs("Usage: muster COMMAND [ARGUMENT...]\n\n", out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-10s%s\n", commands[i].name, commands[i].help);
    fputs("\nThe Slurm-named commands also work by their own names. Each takes --help.\n", out);
    return status;
}

static int run(int argc, char **argv)
{
    const struct command *command = argc ? find_command(basename(argv[0])) : NULL;
    if (command)
        return command->run(argc, argv);
    if (argc < 2)
        return print_usage(stderr, EXIT_FAILURE);
    if ((command = find_command(argv[1])))
        return command->run(argc - 1, argv + 1);
    if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0)
        return puts("muster " PACKAGE_VERSION) < 0;
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0)
        return print_usage(stdout, EXIT_SUCCESS);
    fprintf(stderr, "muster: error: there is no command '%s'\n", argv[1]);
    return print_usage(stderr, EXIT_FAILURE);
}

int main(int argc, char **argv)
{
    standard_streams_ensure();
    signal(SIGPIPE, SIG_IGN);
    int status = run(argc, argv);
    /* A reader that has had enough, such as head, is no error. A full disk is. */
    if ((fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE) {
        fprintf(stderr, "%s: error: cannot write the output: %s\n", program_invocation_short_name, strerror(errno));
        return EXIT_FAILURE;
    }
    return status;
}
