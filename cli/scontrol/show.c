/* show.c - `scontrol show` and `scontrol ping`. It fetches the rows, and records.c prints them. */
#include "cli/choice.h"
#include "cli/commands.h"
#include "cli/listing/nodes.h"
#include "cli/listing/steps.h"
#include "cli/scontrol/scontrol.h"
#include "common/base/clock.h"
#include "common/base/hostlist.h"
#include "common/base/units.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Slurm says this on standard output, where a reader of JSON must not find it. */
static int not_found(const struct invocation *invocation, const char *kind)
{
    AUTO_TEXT struct text printable = { 0 };
    text_add_printable(&printable, invocation->words[0]);
    fprintf(invocation->style.is_json ? stderr : stdout, "%s %s not found\n", kind, printable.data);
    return EXIT_FAILURE;
}

/* `if_none` may be NULL. */
static int present(const struct invocation *invocation, const struct record_kind *kind, void *const *rows, size_t count,
                   const char *if_none)
{
    records_print(kind, invocation->style, client_config(invocation->client)->cluster_name, rows, count);
    if (!count && if_none && !invocation->style.is_json)
        puts(if_none);
    return EXIT_SUCCESS;
}

static int show_jobs(struct invocation *invocation)
{
    struct error err;
    ListJobs request = LIST_JOBS__INIT;
    SET(&request, with_setup, true);
    SET(&request, with_why, true);
    SET(&request, with_shares, invocation->style.with_details || invocation->style.is_json);
    request.filter = choice_filter(&(struct job_choice){ .ids = invocation->words[0] }, true, &invocation->arena, &err);
    const Reply *reply =
        request.filter ? client_call(invocation->client, REQUEST__BODY_LIST_JOBS, &request, &err) : NULL;
    if (!reply)
        return client_report("scontrol", &err, "slurm_load_jobs error");
    if (!reply->n_jobs && request.filter->n_indexes)
        return not_found(invocation, "Job");
    return present(invocation, &job_records, (void **)reply->jobs, reply->n_jobs, "No jobs in the system");
}

static int show_steps(struct invocation *invocation)
{
    struct error err;
    size_t count;
    const char *ids = invocation->words[0];
    void **rows = steps_fetch(invocation->client, (struct job_choice){ .ids = ids }, &count, &invocation->arena, &err);
    if (!rows)
        return client_report("scontrol", &err, NULL);
    if (!count && ids)
        return not_found(invocation, "Job step");
    return present(invocation, &step_records, rows, count, "No job steps in the system");
}

static int show_nodes(struct invocation *invocation)
{
    struct error err;
    ListNodes request = LIST_NODES__INIT;
    request.names = invocation->words[0];
    const Reply *reply = client_call(invocation->client, REQUEST__BODY_LIST_NODES, &request, &err);
    if (!reply && err.code == ERR_NO_NODE && request.names) {
        client_report("scontrol", &err, NULL);
        return not_found(invocation, "Node");
    }
    if (!reply)
        return client_report("scontrol", &err, "slurm_load_node error");
    void **rows = arena_alloc(&invocation->arena, reply->n_nodes, sizeof *rows);
    for (size_t i = 0; i < reply->n_nodes; i++)
        node_group_add(rows[i] = arena_alloc(&invocation->arena, 1, sizeof(struct node_group)), reply->nodes[i]);
    int status = present(invocation, &node_records, rows, reply->n_nodes, NULL);
    for (size_t i = 0; i < reply->n_nodes; i++)
        strings_clear(&((struct node_group *)rows[i])->names);
    return status;
}

static bool is_named(const struct invocation *invocation, const char *name)
{
    return !invocation->count || strcmp(invocation->words[0], name) == 0;
}

static int show_partitions(struct invocation *invocation)
{
    AUTO_FREE void **rows = NULL;
    size_t count = 0;
    struct error err;
    const Reply *reply = client_call(invocation->client, REQUEST__BODY_LIST_PARTITIONS, NULL, &err);
    if (!reply)
        return client_report("scontrol", &err, "slurm_load_partitions error");
    for (size_t i = 0; i < reply->n_partitions; i++) {
        struct node_group empty = { .partition = reply->partitions[i] };
        if (is_named(invocation, empty.partition->name))
            ARRAY_PUSH(rows, count, arena_memdup(&invocation->arena, &empty, sizeof empty));
    }
    if (!count && invocation->count)
        return not_found(invocation, "Partition");
    return present(invocation, &partition_records, rows, count, NULL);
}

static int show_licenses(struct invocation *invocation)
{
    AUTO_FREE void **rows = NULL;
    size_t count = 0;
    struct error err;
    const Reply *reply = client_call(invocation->client, REQUEST__BODY_LIST_LICENSES, NULL, &err);
    if (!reply)
        return client_report("scontrol", &err, "slurm_load_licenses error");
    for (size_t i = 0; i < reply->n_licenses; i++)
        if (is_named(invocation, reply->licenses[i]->name))
            ARRAY_PUSH(rows, count, reply->licenses[i]);
    if (!count && invocation->count)
        return not_found(invocation, "License");
    return present(invocation, &license_records, rows, count, "No licenses configured in Slurm.");
}

static int show_reservations(struct invocation *invocation)
{
    AUTO_FREE void **rows = NULL;
    size_t count = 0;
    struct error err;
    const Reply *reply = client_call(invocation->client, REQUEST__BODY_LIST_RESERVATIONS, NULL, &err);
    if (!reply)
        return client_report("scontrol", &err, "slurm_load_reservations error");
    for (size_t i = 0; i < reply->n_reservations; i++)
        if (is_named(invocation, reply->reservations[i]->record->name))
            ARRAY_PUSH(rows, count, reply->reservations[i]);
    if (!count && invocation->count)
        return not_found(invocation, "Reservation");
    return present(invocation, &reservation_records, rows, count, "No reservations in the system");
}

int scontrol_ping(struct invocation *invocation)
{
    struct error err;
    bool is_up = client_call_with(invocation->client, PATIENCE_NONE, REQUEST__BODY_PING, NULL, &err);
    printf("Slurmctld(primary) at %s is %s\n", client_config(invocation->client)->controller_host,
           is_up ? "UP" : "DOWN");
    return is_up ? EXIT_SUCCESS : client_report("scontrol", &err, NULL);
}

static int show_config_as_json(const Reply *reply)
{
    json_t *settings = must(json_object());
    for (size_t i = 0; i < reply->n_settings; i++)
        json_object_set_new(settings, reply->settings[i]->key, json_of_text(reply->settings[i]->value));
    document_print_value("config", settings);
    return EXIT_SUCCESS;
}

static int show_config(struct invocation *invocation)
{
    struct error err;
    const Reply *reply = client_call(invocation->client, REQUEST__BODY_LIST_SETTINGS, NULL, &err);
    if (!reply)
        return client_report("scontrol", &err, "slurm_load_ctl_conf error");
    if (invocation->style.is_json)
        return show_config_as_json(reply);
    printf("Configuration data as of %s\n", format_date(clock_wall_ms()).text);
    for (size_t i = 0; i < reply->n_settings; i++) {
        AUTO_TEXT struct text value = { 0 };
        text_add_printable(&value, reply->settings[i]->value);
        printf("%-23s = %s\n", reply->settings[i]->key, value.data);
    }
    printf("%-23s = %s\n", "SLURM_CONF", client_config(invocation->client)->path);
    printf("%-23s = %s\n\n", "SLURM_VERSION", SLURM_RELEASE);
    return scontrol_ping(invocation);
}

static int expand_argument(const char *list, struct strings *names)
{
    struct error err;
    if (!list)
        error_set(&err, ERR_USAGE, "a list of hosts is missing");
    return !list || hostlist_expand(list, names, &err) < 0 ? client_report("scontrol", &err, NULL) : EXIT_SUCCESS;
}

static int show_hostnames(struct invocation *invocation)
{
    AUTO_STRINGS struct strings names = { 0 };
    if (expand_argument(invocation->count ? invocation->words[0] : getenv("SLURM_JOB_NODELIST"), &names) !=
        EXIT_SUCCESS)
        return EXIT_FAILURE;
    for (size_t i = 0; i < names.count; i++)
        puts(names.items[i]);
    return EXIT_SUCCESS;
}

static int fold_argument(const struct invocation *invocation, bool sorted)
{
    AUTO_STRINGS struct strings names = { 0 };
    if (expand_argument(invocation->words[0], &names) != EXIT_SUCCESS)
        return EXIT_FAILURE;
    if (sorted)
        hostlist_sort(&names);
    AUTO_FREE char *list = hostlist_fold(names.items, names.count);
    puts(list);
    return EXIT_SUCCESS;
}

static int show_hostlist(struct invocation *invocation)
{
    return fold_argument(invocation, false);
}

static int show_hostlist_sorted(struct invocation *invocation)
{
    return fold_argument(invocation, true);
}

static const struct subcommand entities[] = {
    { "jobs", 1, show_jobs, true },
    { "jobid", 4, show_jobs, true },
    { "steps", 1, show_steps, true },
    { "nodes", 1, show_nodes, true },
    { "nodename", 5, show_nodes, true },
    { "partitions", 1, show_partitions, true },
    { "partitionname", 10, show_partitions, true },
    { "licenses", 1, show_licenses, true },
    { "reservations", 1, show_reservations, true },
    { "reservationname", 12, show_reservations, true },
    { "config", 1, show_config, true },
    { "hostnames", 5, show_hostnames, false },
    { "hostlist", 5, show_hostlist, false },
    { "hostlistsorted", 9, show_hostlist_sorted, false },
    { "aliases", 2, .lack = "`show node` has each node's NodeHostName" },
    { "assoc_mgr", 2, .lack = "see `sacctmgr show associations` and `sshare`" },
    { "daemons", 1, .lack = "see `ping` for the controller, and `show node` for the agents" },
    { "topology", 1, .lack = "the network is not known to it" },
    { 0 },
};

void scontrol_tabulate_entities(struct text *page)
{
    scontrol_tabulate(entities, "entity", page);
}

int scontrol_show(struct invocation *invocation)
{
    /* "show job=7" is "show job 7". */
    char *split[3] = { 0 };
    if (invocation->count == 1 && strchr(invocation->words[0], '=')) {
        split[1] = invocation->words[0];
        split[0] = strsep(&split[1], "=");
        invocation->words = arena_memdup(&invocation->arena, split, sizeof split);
        invocation->count = 2;
    }
    if (invocation->count > 2) {
        struct error err;
        error_set(&err, ERR_USAGE, "too many arguments for show; a list takes commas");
        return client_report("scontrol", &err, NULL);
    }
    return scontrol_dispatch(entities, "entity", invocation);
}
