/* scontrol.c - finds the subcommand. */
#include "cli/scontrol/scontrol.h"

#include "cli/commands.h"
#include "cli/words.h"
#include "common/base/help.h"
#include "common/base/options.h"
#include "common/config/lines.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <unistd.h>

struct settings {
    struct record_style style;
    const char *clusters;
    bool is_dry_run;
};

static const struct cli_option options[] = {
    { "oneliner", 'o', NULL, option_flag, offsetof(struct settings, style.one_line), NULL,
      "print each record on one line" },
    { "details", 'd', NULL, option_flag, offsetof(struct settings, style.with_details), NULL,
      "show what jobs hold of each node" },
    { "json", 0, NULL, option_flag, offsetof(struct settings, style.is_json), NULL, "with show: print JSON", 6 },
    { "clusters", 'M', "NAME", option_string, offsetof(struct settings, clusters), NULL, "this cluster's name", 6 },
    { "dry-run", 0, NULL, option_flag, offsetof(struct settings, is_dry_run), NULL,
      "with reconfigure: only say what would change", 2 },
    { "quiet", 'Q', .help = "no effect" },
    { "all", 'a', .help = "no effect: nothing is hidden" },
    { "hide", .help = "the same", 7 },
    { "future", 'F', .help = "no effect: no node is in the state FUTURE", 7 },
    { "verbose", 'v', .help = "no effect", 7 },
    { "local", .help = "no effect: there is one cluster", 7 },
    { "federation", .help = "the same", 7 },
    { "sibling", .help = "the same", 7 },
    { 0 },
};

static tabulate_fn tabulate;

static const struct cli_syntax syntax = {
    .program = "scontrol",
    .summary = "Shows and changes jobs, nodes, partitions, reservations and the configuration.",
    .operands = "COMMAND",
    .version = SLURM_VERSION_LINE,
    .tabulate = tabulate,
    .epilogue = "Commands:\n"
                "  ping\n"
                "  show job [ID] | node [NODES] | partition [NAME] | licenses [NAME] | reservation [NAME] | config\n"
                "  show step [ID[.STEP]] | hostnames [NODES] | hostlist NODES | hostlistsorted NODES\n"
                "  update NodeName=NODES State=DRAIN|DOWN|RESUME|UNDRAIN [Reason=TEXT]\n"
                "  update NodeName=NODES State=POWER_UP|POWER_DOWN[_ASAP|_FORCE]\n"
                "  update NodeName=NODES | PartitionName=NAME KEY=VALUE...\n"
                "  update JobId=IDS KEY=VALUE...\n"
                "  create NodeName=NODES [KEY=VALUE...]\n"
                "  create reservation KEY=VALUE...\n"
                "  update ReservationName=NAME KEY=VALUE...\n"
                "  delete NodeName=NODES | ReservationName=NAME\n"
                "  hold | uhold | release | requeue | requeuehold | suspend | resume IDS\n"
                "  wait_job ID | completing | write batch_script ID [FILE|-]\n"
                "  reconfigure [--dry-run] | backup FILE | version | help\n"
                "With no command, it reads one from each line of its input.\n",
    .tables = { { options } },
};

int scontrol_dispatch(const struct subcommand *table, const char *kind, struct invocation *invocation)
{
    const char *word = invocation->count ? invocation->words[0] : "";
    AUTO_TEXT struct text valid = { 0 };
    struct error err;
    for (; table->word; table++) {
        if (!table->lack)
            text_add_item(&valid, ", ", table->word);
        if (!word_abbreviates(word, table->word, table->shortest))
            continue;
        if (table->lack) {
            error_set(&err, ERR_NOT_SUPPORTED, "Muster has no %s: %s", table->word, table->lack);
            return client_report("scontrol", &err, NULL);
        }
        if (invocation->is_dry_run && table->run != scontrol_reconfigure) {
            error_set(&err, ERR_USAGE, "--dry-run goes only with reconfigure");
            return client_report("scontrol", &err, NULL);
        }
        if (table->needs_client &&
            (!(invocation->client = client_open("scontrol", NULL, &err)) ||
             choice_check_clusters(invocation->clusters, client_config(invocation->client)->cluster_name, &err) < 0))
            return client_report("scontrol", &err, NULL);
        invocation->action = table->action;
        invocation->words++;
        invocation->count--;
        return table->run(invocation);
    }
    if (*word)
        error_set(&err, ERR_USAGE, "invalid %s: %.80s\nexpected one of %s", kind, word, valid.data);
    else
        error_set(&err, ERR_USAGE, "expected one of %s", valid.data);
    return client_report("scontrol", &err, NULL);
}

void scontrol_tabulate(const struct subcommand *table, const char *set, struct text *page)
{
    for (const struct subcommand *row = table; row->word; row++)
        if (row->run && (row == table || row->run != row[-1].run || row->action)) /* or else it is another spelling */
            help_add_word(page, set, row->word);
}

static int print_version(struct invocation *invocation)
{
    puts(SLURM_VERSION_LINE);
    return EXIT_SUCCESS;
}

static int print_help(struct invocation *invocation)
{
    AUTO_TEXT struct text page = { 0 };
    help_describe(&syntax, &(struct cli_option){ 0 }, &page);
    fputs(text_get(&page), stdout);
    return EXIT_SUCCESS;
}

static const struct subcommand subcommands[] = {
    { "ping", 3, scontrol_ping, true },
    { "show", 3, scontrol_show, false },
    { "update", 1, scontrol_update, true },
    { "create", 2, scontrol_create, true },
    { "delete", 3, scontrol_delete, true },
    { "hold", 4, scontrol_act_on_jobs, true, .action = JOB_ACTION__HOLD },
    { "uhold", 5, scontrol_act_on_jobs, true, .action = JOB_ACTION__USER_HOLD },
    { "release", 3, scontrol_act_on_jobs, true, .action = JOB_ACTION__RELEASE },
    { "requeue", 3, scontrol_act_on_jobs, true, .action = JOB_ACTION__REQUEUE },
    { "requeuehold", 8, scontrol_act_on_jobs, true, .action = JOB_ACTION__REQUEUE_HOLD },
    { "suspend", 3, scontrol_act_on_jobs, true, .action = JOB_ACTION__SUSPEND },
    { "resume", 3, scontrol_act_on_jobs, true, .action = JOB_ACTION__CONTINUE },
    { "reconfigure", 3, scontrol_reconfigure, true },
    { "write", 2, scontrol_write, false },
    { "backup", 6, scontrol_back_up, true },
    { "completing", 3, scontrol_completing, true },
    { "wait_job", 2, scontrol_wait_job, true },
    { "version", 4, print_version, false },
    { "help", 2, print_help, false },
    { "shutdown", 8, .lack = "send SIGTERM to musterctld or musterd, which leave jobs running" },
    { "abort", 5, .lack = "send a signal to musterctld" },
    { "takeover", 8, .lack = "there is one controller" },
    { "setdebug", 8, .lack = "change SlurmctldDebug, and reconfigure" },
    { "setdebugflags", 9, .lack = "change SlurmctldDebug, and reconfigure" },
    { "reboot", 3, .lack = "drain the node, reboot it and resume it" },
    { "cancel_reboot", 3, .lack = "it reboots no nodes" },
    { "top", 3, .lack = "raise the Nice of your other jobs" },
    { "notify", 3, .lack = "signal the job with scancel, or write to its user" },
    { "listpids", 2, .lack = "a job's processes have its SLURM_JOB_ID in their environment" },
    { "pidinfo", 3, .lack = "a job's processes have its SLURM_JOB_ID in their environment" },
    { "token", 3, .lack = "there is no REST interface" },
    { 0 },
};

static void tabulate(struct text *page)
{
    scontrol_tabulate(subcommands, "command", page);
    scontrol_tabulate_entities(page);
    scontrol_tabulate_job_keys(page);
    scontrol_tabulate_line_keys(page);
    scontrol_tabulate_reservation_keys(page);
}

/* A copy, as it leaves a client and an arena behind. */
static int run(struct invocation invocation)
{
    int status = scontrol_dispatch(subcommands, "keyword", &invocation);
    client_close(&invocation.client);
    arena_clear(&invocation.arena);
    return status;
}

/* Returns -1 for the last line. */
static int run_line(struct invocation invocation, char *text)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct line line = { 0 };
    struct error err;
    text[strcspn(text, "\r\n")] = '\0';
    if (lines_split(text, &line, &arena, &err) < 0)
        return client_report("scontrol", &err, NULL);
    if (!line.count || *line.pairs->key == '#')
        return EXIT_SUCCESS;
    if (list_contains_any_case("quit,exit,q", line.pairs->key))
        return -1;
    invocation.words = arena_alloc(&arena, (invocation.count = line.count) + 1, sizeof(char *));
    for (size_t i = 0; i < line.count; i++) {
        const struct pair *pair = &line.pairs[i];
        invocation.words[i] =
            arena_take(&arena, pair->value ? xasprintf("%s=%s", pair->key, pair->value) : xstrdup(pair->key));
    }
    return run(invocation);
}

static int converse(struct invocation invocation)
{
    AUTO_FREE char *text = NULL;
    size_t size = 0;
    int worst = EXIT_SUCCESS;
    for (int status = 0; status >= 0; worst = MAX(worst, status)) {
        fputs(isatty(STDIN_FILENO) ? "scontrol: " : "", stdout);
        fflush(stdout);
        status = getline(&text, &size, stdin) < 0 ? -1 : run_line(invocation, text);
    }
    return worst;
}

int scontrol_main(int argc, char **argv)
{
    struct settings settings = { .clusters = getenv("SLURM_CLUSTERS") };
    struct error err;
    int operand = options_parse(&syntax, argc, argv, &settings, &err);
    if (operand < 0)
        return client_report("scontrol", &err, NULL);
    struct invocation invocation = { .words = argv + operand,
                                     .count = (size_t)(argc - operand),
                                     .style = settings.style,
                                     .clusters = settings.clusters,
                                     .is_dry_run = settings.is_dry_run };
    return invocation.count ? run(invocation) : converse(invocation);
}
