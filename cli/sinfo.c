/* sinfo.c - lists nodes, with those that read alike in the chosen format on one line. */
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/listing/nodes.h"
#include "cli/listing/reservations.h"
#include "cli/listing/style.h"
#include "common/base/hostlist.h"

#include <stdio.h>
#include <uthash.h>

struct settings {
    struct style style;
    const char *partitions, *nodes, *states;
    bool by_node, summarize, reasons, exact, dead, responding, all, reservations;
};

#define AT(field) .offset = offsetof(struct settings, field)
static const struct cli_option options[] = {
    { "partition", 'p', "NAMES", option_string, AT(partitions), "PARTITION", "only these partitions" },
    { "nodes", 'n', "NODES", option_string, AT(nodes), NULL, "only these nodes" },
    { "states", 't', "STATES", option_string, AT(states), NULL, "only nodes in these states" },
    { "dead", 'd', NULL, option_flag, AT(dead), NULL, "only nodes that do not respond" },
    { "responding", 'r', NULL, option_flag, AT(responding), NULL, "only nodes that do" },
    { "Node", 'N', NULL, option_flag, AT(by_node), NULL, "a line for each node" },
    { "summarize", 's', NULL, option_flag, AT(summarize), NULL, "a line for each partition" },
    { "list-reasons", 'R', NULL, option_flag, AT(reasons), NULL, "why nodes are down, drained or too small" },
    { "exact", 'e', NULL, option_flag, AT(exact), NULL, "keep nodes of different sizes apart" },
    { "reservation", 'T', NULL, option_flag, AT(reservations), NULL, "list the reservations instead", 3 },
    { "all", 'a', NULL, option_flag, AT(all), NULL, "no effect: no partition is hidden" },
    { 0 },
};

static const struct cli_syntax syntax = {
    .program = "sinfo",
    .summary = "Lists partitions and nodes.",
    .version = SLURM_VERSION_LINE,
    .tables = { { options }, { style_option_rows, offsetof(struct settings, style) } },
};

struct keyed_group {
    struct node_group group;
    UT_hash_handle hh;
};

struct listing {
    struct settings settings;
    struct format format;
    struct strings nodes, states; /* asked for */
    struct keyed_group *groups;
    struct arena arena;
};

static const char *usual_format(const struct settings *settings)
{
    bool is_long = settings->style.is_long;
    if (settings->reasons)
        return is_long ? "%20E %12U %19H %6t %N" : "%20E %9u %19H %N";
    if (settings->by_node)
        return is_long ? "%#N %.6D %.#P %.11T %4c %.8z %.6m %.8d %.6w %.8f %20E" : "%#N %.6D %.#P %6t";
    if (settings->summarize)
        return "%#P %.5a %.10l %.16F %N";
    return is_long ? "%#P %.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %N" : "%#P %.5a %.10l %.6D %.6t %N";
}

static bool is_in_state(const NodeRow *node, const char *state)
{
    NodeRow undrained = *node;
    undrained.drained = undrained.in_reservation = undrained.in_maintenance = false;
    const char *const words[] = {
        node_state_word(node, true),
        node_state_word(node, false),
        node_state_word(&undrained, true),
        node_state_word(&undrained, false),
        node->drained ? "drain" : "",
        node->in_maintenance ? "maint" : "",
        node->in_reservation ? "resv" : "",
        node->in_reservation ? "reserved" : "",
        node->not_responding ? "no_respond" : "",
        node->has_power ? "cloud" : "",
        node->is_to_power_down ? "power_down" : "",
        node_power_word(node),
        "all",
    };
    return is_any_of(state, words, COUNT_OF(words));
}

static int check_state(const char *state, struct error *err)
{
    /* No node is ever in those from "comp" on, and scripts ask for them all the same. */
    static const char *const known[] = {
        "all",      "idle",  "mix",        "mixed",         "alloc",         "allocated",        "down",  "drain",
        "drained",  "drng",  "draining",   "unk",           "unknown",       "no_respond",       "maint", "resv",
        "reserved", "cloud", "power_down", "powering_down", "powered_down",  "powering_up",      "comp",  "completing",
        "fail",     "futr",  "future",     "planned",       "reboot_issued", "reboot_requested",
    };
    if (is_any_of(state, known, COUNT_OF(known)))
        return 0;
    return error_set(err, ERR_INVALID,
                     "Invalid node state specified: %.80s\nthe states are idle, mixed, allocated, down, drain, "
                     "draining, drained, maint, reserved, unknown, no_respond, cloud, powered_down, powering_up, "
                     "powering_down and power_down",
                     state);
}

static bool is_wanted(const struct listing *listing, const NodeRow *node)
{
    const struct settings *settings = &listing->settings;
    bool is_silent = node->not_responding || node->state == NODE_STATE__UNKNOWN;
    bool has_state = !listing->states.count;
    for (size_t i = 0; i < listing->states.count; i++)
        has_state |= is_in_state(node, listing->states.items[i]);
    return has_state && (!settings->nodes || hostlist_contains(&listing->nodes, node->name)) &&
           (!settings->reasons || node->reason) && !(is_silent ? settings->responding : settings->dead);
}

/* What must read the same for two nodes to share a line. */
static char *key_of(const struct listing *listing, const struct node_group *alone)
{
    struct cell key = { 0 };
    unsigned shared = OF_GROUP | (listing->settings.exact ? 0 : BLURS);
    text_printf(&key.text, "%s\n%s\n", alone->partition ? alone->partition->name : "",
                listing->settings.by_node && alone->node ? alone->node->name : "");
    for (const struct field *field = listing->format.fields; field < listing->format.fields + listing->format.count;
         field++) {
        if (field->column && !(field->column->traits & shared))
            column_render(field->column, alone, &key);
        text_add(&key.text, "\n");
    }
    return text_take(&key.text);
}

static void add(struct listing *listing, const PartitionRow *partition, size_t index, const NodeRow *node)
{
    struct node_group alone = { .partition = partition, .partition_index = index };
    if (node)
        node_group_add(&alone, node);
    AUTO_FREE char *key = key_of(listing, &alone);
    strings_clear(&alone.names);
    struct keyed_group *entry;
    HASH_FIND_STR(listing->groups, key, entry);
    if (!entry) {
        const char *kept = arena_strdup(&listing->arena, key);
        entry = arena_alloc(&listing->arena, 1, sizeof *entry);
        entry->group = (struct node_group){ .partition = partition, .partition_index = index };
        HASH_ADD_KEYPTR(hh, listing->groups, kept, strlen(kept), entry);
    }
    if (node)
        node_group_add(&entry->group, node);
}

static void gather(struct listing *listing, const Reply *partitions, const Reply *nodes)
{
    const struct settings *settings = &listing->settings;
    bool per_partition = settings->by_node || format_has_trait(&listing->format, OF_PARTITION);
    bool *is_listed = arena_alloc(&listing->arena, nodes->n_nodes, sizeof *is_listed);
    for (size_t p = 0; p < partitions->n_partitions; p++) {
        const PartitionRow *partition = partitions->partitions[p];
        size_t length = strlen(partition->name), found = 0;
        if (settings->partitions && !list_contains(settings->partitions, partition->name, length))
            continue;
        for (size_t n = 0; n < nodes->n_nodes; n++) {
            if (!list_contains(nodes->nodes[n]->partitions, partition->name, length) ||
                !is_wanted(listing, nodes->nodes[n]))
                continue;
            if (per_partition || !is_listed[n])
                add(listing, per_partition ? partition : NULL, p, nodes->nodes[n]);
            is_listed[n] = true;
            found++;
        }
        if (!found && per_partition && !settings->by_node && !settings->reasons)
            add(listing, partition, p, NULL);
    }
}

static int print(struct listing *listing, struct error *err)
{
    const struct settings *settings = &listing->settings;
    AUTO_FREE void **rows = NULL;
    size_t count = 0;
    for (struct keyed_group *entry = listing->groups; entry; entry = entry->hh.next) {
        hostlist_sort(&entry->group.names);
        ARRAY_PUSH(rows, count, &entry->group);
    }
    const char *usual_sort = settings->reasons ? "E" : "#P,-t";
    return style_print(&settings->style, node_columns, settings->by_node ? "N" : usual_sort, &listing->format, rows,
                       count, err);
}

static int prepare(struct listing *listing, int argc, char **argv, struct error *err)
{
    struct settings *settings = &listing->settings;
    if (options_from_environment(&syntax, "SINFO", settings, err) < 0 ||
        options_parse(&syntax, argc, argv, settings, err) < 0 ||
        (settings->nodes && hostlist_expand(settings->nodes, &listing->nodes, err) < 0))
        return -1;
    hostlist_sort(&listing->nodes);
    strings_split(&listing->states, settings->states ? settings->states : "", ",");
    for (size_t i = 0; i < listing->states.count; i++)
        if (check_state(listing->states.items[i], err) < 0)
            return -1;
    return style_format(&settings->style, node_columns, usual_format(settings), &listing->format, &listing->arena, err);
}

static int list_reservations(struct listing *listing, struct client *client)
{
    struct format format;
    struct error err;
    const Reply *reply = client_call(client, REQUEST__BODY_LIST_RESERVATIONS, NULL, &err);
    if (!reply ||
        format_parse(&format, reservation_columns, "%#n  %.8T  %.19S  %.19e  %.11l  %N", &listing->arena, &err) < 0)
        return client_report("sinfo", &err, "slurm_load_reservations");
    if (!reply->n_reservations && !listing->settings.style.no_heading)
        puts("No reservations in the system");
    else
        rows_print(&format, (void **)reply->reservations, reply->n_reservations, !listing->settings.style.no_heading);
    return EXIT_SUCCESS;
}

static int run(struct listing *listing, int argc, char **argv)
{
    AUTO_CLIENT struct client *client = NULL;
    ListNodes all_nodes = LIST_NODES__INIT;
    struct error err;
    if (prepare(listing, argc, argv, &err) < 0 || !(client = client_open("sinfo", NULL, &err)))
        return client_report("sinfo", &err, NULL);
    if (listing->settings.reservations)
        return list_reservations(listing, client);
    const Reply *partitions = client_call(client, REQUEST__BODY_LIST_PARTITIONS, NULL, &err);
    const Reply *nodes = partitions ? client_call(client, REQUEST__BODY_LIST_NODES, &all_nodes, &err) : NULL;
    if (!nodes)
        return client_report("sinfo", &err, "slurm_load_partitions");
    gather(listing, partitions, nodes);
    return print(listing, &err) < 0 ? client_report("sinfo", &err, NULL) : EXIT_SUCCESS;
}

int sinfo_main(int argc, char **argv)
{
    struct listing listing = { 0 };
    int status = run(&listing, argc, argv);
    for (struct keyed_group *entry = listing.groups; entry; entry = entry->hh.next)
        strings_clear(&entry->group.names);
    HASH_CLEAR(hh, listing.groups);
    strings_clear(&listing.nodes);
    strings_clear(&listing.states);
    arena_clear(&listing.arena);
    return status;
}
