/* scontrol.c - finds the subcommand. */
#include "cli/scontrol/scontrol.h"

#include "cli/commands.h"
#include "common/base/options.h"

#include <string.h>
#include <strings.h>

struct settings {
    struct record_style style;
    const char *clusters;
    bool is_dry_run, ignored;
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
    { "quiet", 'Q', NULL, option_flag, offsetof(struct settings, ignored), NULL, "no effect" },
    { "all", 'a', NULL, option_flag, offsetof(struct settings, ignored), NULL, "no effect: nothing is hidden" },
    { 0 },
};

static const struct cli_syntax syntax = {
    .program = "scontrol",
    .summary = "Shows and changes jobs, nodes, partitions, reservations and the configuration.",
    .operands = "COMMAND",
    .version = SLURM_VERSION_LINE,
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
                "  reconfigure [--dry-run]\n",
    .tables = { { options } },
};

int scontrol_dispatch(const struct subcommand *table, const char *kind, struct invocation *invocation)
{
    const char *word = invocation->count ? invocation->words[0] : "";
    AUTO_TEXT struct text valid = { 0 };
    struct error err;
    for (; table->word; table++) {
        text_add_item(&valid, ", ", table->word);
        if (strlen(word) < table->shortest || strncasecmp(table->word, word, strlen(word)) != 0)
            continue;
        if (invocation->is_dry_run && table->run != scontrol_reconfigure) {
            error_set(&err, ERR_USAGE, "--dry-run goes only with reconfigure");
            return client_report("scontrol", &err, NULL);
        }
        if (table->needs_client &&
            (!(invocation->client = client_open("scontrol", NULL, &err)) ||
             choice_check_clusters(invocation->clusters, client_config(invocation->client)->cluster_name, &err) < 0))
            return client_report("scontrol", &err, NULL);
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

int scontrol_main(int argc, char **argv)
{
    static const struct subcommand subcommands[] = {
        { "ping", 3, scontrol_ping, true },
        { "show", 3, scontrol_show, false },
        { "update", 1, scontrol_update, true },
        { "create", 2, scontrol_create, true },
        { "delete", 3, scontrol_delete, true },
        { "hold", 4, scontrol_hold, true },
        { "uhold", 5, scontrol_user_hold, true },
        { "release", 3, scontrol_release, true },
        { "requeue", 3, scontrol_requeue, true },
        { "requeuehold", 8, scontrol_requeue_hold, true },
        { "suspend", 3, scontrol_suspend, true },
        { "resume", 3, scontrol_resume, true },
        { "reconfigure", 3, scontrol_reconfigure, true },
        { 0 },
    };
    struct settings settings = { 0 };
    struct error err;
    int operand = options_parse(&syntax, argc, argv, &settings, &err);
    if (operand < 0)
        return client_report("scontrol", &err, NULL);
    struct invocation invocation = { .words = argv + operand,
                                     .count = (size_t)(argc - operand),
                                     .style = settings.style,
                                     .clusters = settings.clusters,
                                     .is_dry_run = settings.is_dry_run };
    int status = scontrol_dispatch(subcommands, "keyword", &invocation);
    client_close(&invocation.client);
    arena_clear(&invocation.arena);
    return status;
}
