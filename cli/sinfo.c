/* sinfo.c - lists nodes, with those that read alike in the chosen format on one line. */
#include "cli/commands.h"
#include "cli/listing/nodes.h"
#include "cli/listing/reservations.h"
#include "cli/listing/schemas.h"
#include "cli/listing/style.h"
#include "common/base/hostlist.h"

#include <stdio.h>
#include <uthash.h>

struct settings {
    struct style style;
    const char *partitions, *nodes, *states;
    bool by_node, summarize, reasons, exact, dead, responding, reservations;
    struct strings node_names, state_names; /* of those two lists; the first is sorted */
};

#define AT(field) .offset = offsetof(struct settings, field)
static const struct cli_option options[] = {
    { OPTION_GROUP("Choosing nodes") },
    { "partition", 'p', "NAMES", option_string, AT(partitions), "PARTITION", "only these partitions" },
    { "nodes", 'n', "NODES", option_string, AT(nodes), NULL, "only these nodes" },
    { "states", 't', "STATES", option_string, AT(states), NULL, "only nodes in any of these states, or with & in all" },
    { "dead", 'd', NULL, option_flag, AT(dead), NULL, "only nodes that do not respond" },
    { "responding", 'r', NULL, option_flag, AT(responding), NULL, "only nodes that do" },
    { "all", 'a', .help = "no effect: no partition is hidden" },
    { "hide", .help = "the same", 6 },
    { OPTION_GROUP("Views") },
    { "Node", 'N', NULL, option_flag, AT(by_node), NULL, "a line for each node" },
    { "summarize", 's', NULL, option_flag, AT(summarize), NULL, "a line for each partition" },
    { "list-reasons", 'R', NULL, option_flag, AT(reasons), NULL, "why nodes are down, drained or too small" },
    { "exact", 'e', NULL, option_flag, AT(exact), NULL, "keep nodes of different sizes apart" },
    { "reservation", 'T', NULL, option_flag, AT(reservations), NULL, "list the reservations instead", 3 },
    { 0 },
};

static void tabulate(struct text *page)
{
    columns_tabulate(node_columns, "field", page);
}

static const struct cli_syntax syntax = {
    .program = "sinfo",
    .summary = "Lists partitions and nodes.",
    .version = SLURM_VERSION_LINE,
    .tabulate = tabulate,
    .tables = { { options },
                { style_option_rows, offsetof(struct settings, style) },
                { watch_option_rows, offsetof(struct settings, style) },
                { json_option_rows, offsetof(struct settings, style.is_json) },
                { cluster_option_rows, offsetof(struct settings, style.clusters) } },
};

struct keyed_group {
    struct node_group group;
    UT_hash_handle hh;
};

/* The rows that a node has been counted in. */
struct membership {
    const struct keyed_group *entry;
    struct membership *next;
};

struct listing {
    const struct settings *settings;
    struct format format;
    struct keyed_group *groups;
    struct arena arena;
};

static void listing_clear(struct listing *listing)
{
    for (struct keyed_group *entry = listing->groups; entry; entry = entry->hh.next)
        strings_clear(&entry->group.names);
    HASH_CLEAR(hh, listing->groups);
    arena_clear(&listing->arena);
}

static const char *usual_format(const struct settings *settings)
{
    bool is_long = settings->style.is_long;
    if (settings->summarize)
        return "%#P %.5a %.10l %.16F %N";
    if (settings->by_node)
        return is_long ? "%#N %.6D %.#P %.11T %4c %.8z %.6m %.8d %.6w %.8f %20E" : "%#N %.6D %.#P %6t";
    if (settings->reasons)
        return is_long ? "%20E %12U %19H %6t %N" : "%20E %9u %19H %N";
    return is_long ? "%#P %.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %N" : "%#P %.5a %.10l %.6D %.6t %N";
}

static struct view view_of(const struct settings *settings)
{
    const char *sort = settings->by_node || settings->style.is_json ? "N" : settings->reasons ? "E" : "#P,-t";
    return (struct view){ node_columns, usual_format(settings), sort,
                          !settings->summarize && !settings->by_node && !settings->reasons, " " };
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
        node->used_cpus ? "alloc" : "", /* as in Slurm, also in part */
        node->used_cpus ? "allocated" : "",
        "all",
    };
    return is_any_of(state, words, COUNT_OF(words));
}

static int check_state(const char *state, struct error *err)
{
    /* No node is ever in those from "comp" on, and scripts ask for them all the same. */
    static const char *const known[] = {
        "all",        "idle",          "mix",          "mixed",       "alloc",         "allocated",
        "down",       "drain",         "drained",      "drng",        "draining",      "unk",
        "unknown",    "no_respond",    "maint",        "resv",        "reserved",      "cloud",
        "power_down", "powering_down", "powered_down", "powering_up", "comp",          "completing",
        "fail",       "futr",          "future",       "planned",     "reboot_issued", "reboot_requested",
        "reboot",     "reboot^",       "npc",          "perfctrs",    "failing",       "inval",
    };
    if (is_any_of(state, known, COUNT_OF(known)))
        return 0;
    return error_set(err, ERR_INVALID,
                     "Invalid node state specified: %.80s\nthe states are idle, mixed, allocated, down, drain, "
                     "draining, drained, maint, reserved, unknown, no_respond, cloud, powered_down, powering_up, "
                     "powering_down and power_down",
                     state);
}

static bool is_wanted(const struct settings *settings, const NodeRow *node)
{
    bool is_silent = node->not_responding || node->state == NODE_STATE__UNKNOWN;
    size_t asked = settings->state_names.count, met = 0;
    for (size_t i = 0; i < asked; i++)
        met += is_in_state(node, settings->state_names.items[i]);
    bool has_state = !asked                          ? !settings->reasons || node->reason
                     : strchr(settings->states, '&') ? met == asked
                                                     : met > 0;
    return has_state && (!settings->nodes || hostlist_contains(&settings->node_names, node->name)) &&
           !(is_silent ? settings->responding : settings->dead);
}

/* What must read the same for two nodes to share a line. */
static char *key_of(const struct listing *listing, const struct node_group *alone)
{
    const struct settings *settings = listing->settings;
    struct text key = { 0 };
    struct cell cell = { .manner = listing->format.manner };
    unsigned shared = OF_GROUP | (settings->exact ? 0 : BLURS);
    if (alone->node && settings->style.is_json)
        return xstrdup(alone->node->name);
    if (alone->node && settings->by_node)
        return xasprintf("%s %s", alone->node->name, alone->partition->name);
    for (const struct field *field = listing->format.fields; field < listing->format.fields + listing->format.count;
         field++) {
        if (!field->column || field->column->traits & shared)
            continue;
        column_render(field->column, alone, &cell);
        text_add(&key, text_get(&cell.text));
        text_add(&key, "\n");
    }
    text_clear(&cell.text);
    return text_take(&key);
}

/* Adds the row for a node, or for an empty partition if that is NULL, unless there is one that reads the same. */
static struct keyed_group *row_for(struct listing *listing, const PartitionRow *partition, size_t index,
                                   const NodeRow *node)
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
    return entry;
}

/* Partitions that read alike share a row, in which a node of both counts once. */
static void join(struct keyed_group *entry, const NodeRow *node, struct membership **memberships, struct arena *arena)
{
    for (const struct membership *known = *memberships; known; known = known->next)
        if (known->entry == entry)
            return;
    *memberships = arena_memdup(arena, &(struct membership){ entry, *memberships }, sizeof **memberships);
    node_group_add(&entry->group, node);
}

static void gather(struct listing *listing, const Reply *partitions, const Reply *nodes)
{
    const struct settings *settings = listing->settings;
    bool lists_empty = format_traits(&listing->format) & OF_PARTITION && !settings->by_node && !settings->reasons &&
                       !settings->style.is_json;
    struct membership **memberships = arena_alloc(&listing->arena, nodes->n_nodes, sizeof(struct membership *));
    for (size_t p = 0; p < partitions->n_partitions; p++) {
        const PartitionRow *partition = partitions->partitions[p];
        size_t length = strlen(partition->name), found = 0;
        if (settings->partitions && !list_contains(settings->partitions, partition->name, length))
            continue;
        for (size_t n = 0; n < nodes->n_nodes; n++) {
            const NodeRow *node = nodes->nodes[n];
            if (!list_contains(node->partitions, partition->name, length) || !is_wanted(settings, node))
                continue;
            join(row_for(listing, partition, p, node), node, &memberships[n], &listing->arena);
            found++;
        }
        if (!found && lists_empty)
            row_for(listing, partition, p, NULL);
    }
    /* JSON also has the nodes that are in no partition. */
    for (size_t n = 0; settings->style.is_json && !settings->partitions && n < nodes->n_nodes; n++)
        if (!memberships[n] && is_wanted(settings, nodes->nodes[n]))
            node_group_add(&row_for(listing, NULL, 0, nodes->nodes[n])->group, nodes->nodes[n]);
}

static int list_nodes(struct client *client, const void *context)
{
    const struct settings *settings = context;
    const struct view view = view_of(settings);
    __attribute__((cleanup(listing_clear))) struct listing listing = { settings };
    AUTO_FREE void **rows = NULL;
    size_t count = 0;
    ListNodes all_nodes = LIST_NODES__INIT;
    struct error err;
    if (style_format(&settings->style, &view, &listing.format, &listing.arena, &err) < 0)
        return client_report("sinfo", &err, NULL);
    if (!settings->style.clusters) /* as in Slurm */
        listing.format.manner.cluster = NULL;
    const Reply *partitions = client_call(client, REQUEST__BODY_LIST_PARTITIONS, NULL, &err);
    const Reply *nodes = partitions ? client_call(client, REQUEST__BODY_LIST_NODES, &all_nodes, &err) : NULL;
    if (!nodes)
        return client_report("sinfo", &err, "slurm_load_partitions");
    gather(&listing, partitions, nodes);
    for (struct keyed_group *entry = listing.groups; entry; entry = entry->hh.next) {
        hostlist_sort(&entry->group.names);
        ARRAY_PUSH(rows, count, &entry->group);
    }
    if (style_sort(&settings->style, &view, rows, count, &err) < 0)
        return client_report("sinfo", &err, NULL);
    if (settings->style.is_json)
        document_print(&node_schema, settings->style.manner.cluster, rows, count);
    else
        style_print(&settings->style, &listing.format, rows, count);
    return EXIT_SUCCESS;
}

static int list_reservations(struct client *client, const void *context)
{
    struct style style = ((const struct settings *)context)->style;
    AUTO_ARENA struct arena arena = { 0 };
    struct format format;
    struct error err;
    const Reply *reply = client_call(client, REQUEST__BODY_LIST_RESERVATIONS, NULL, &err);
    if (!reply || format_parse(&format, reservation_columns, "%#n  %.8T  %.19S  %.19e  %.11l  %N", &arena, &err) < 0)
        return client_report("sinfo", &err, "slurm_load_reservations");
    format.manner = style.manner;
    style.is_long = false;
    if (style.is_json)
        document_print(&reservation_schema, style.manner.cluster, (void **)reply->reservations, reply->n_reservations);
    else if (!reply->n_reservations && !style.no_heading)
        puts("No reservations in the system");
    else
        style_print(&style, &format, (void **)reply->reservations, reply->n_reservations);
    return EXIT_SUCCESS;
}

static void settings_clear(struct settings *settings)
{
    strings_clear(&settings->node_names);
    strings_clear(&settings->state_names);
}

static int read_settings(int argc, char **argv, struct settings *settings, struct error *err)
{
    if (style_read(&syntax, "SINFO", argc, argv, settings, &settings->style, err) < 0 ||
        (settings->nodes && hostlist_expand(settings->nodes, &settings->node_names, err) < 0))
        return -1;
    hostlist_sort(&settings->node_names);
    strings_split(&settings->state_names, settings->states ? settings->states : "", ",&");
    for (size_t i = 0; i < settings->state_names.count; i++)
        if (check_state(settings->state_names.items[i], err) < 0)
            return -1;
    return 0;
}

int sinfo_main(int argc, char **argv)
{
    __attribute__((cleanup(settings_clear))) struct settings settings = { 0 };
    AUTO_CLIENT struct client *client = NULL;
    struct error err;
    if (read_settings(argc, argv, &settings, &err) < 0 || !(client = style_connect(&settings.style, "sinfo", &err)))
        return client_report("sinfo", &err, NULL);
    return style_repeat(&settings.style, client, settings.reservations ? list_reservations : list_nodes, &settings);
}
