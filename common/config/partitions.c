/* partitions.c - ties partitions to their nodes, which may come later in the file. */
#include "common/config/partitions.h"

#include "common/base/hostlist.h"
#include "common/base/units.h"
#include "common/config/inventory.h"
#include "common/config/parameters.h"
#include "common/config/vocabulary.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_PARTITIONS = 4096, MAX_NODE_SETS = 4096 };

static const struct key node_set_keys[] = {
    { "Feature", KEY_STRING, offsetof(struct node_set, feature), "The set has the nodes whose lines give this feature",
      "Features" },
    { "Nodes", KEY_STRING, offsetof(struct node_set, node_list), "It has these too" },
    { 0 },
};

const struct vocabulary node_set_vocabulary = { "NodeSet", node_set_keys, NULL, (const char *const[]){ NULL } };

void partitions_normalise(struct partition_config *partition)
{
    const char **const allowed[] = { &partition->groups, &partition->accounts.allowed, &partition->qos.allowed };
    for (size_t i = 0; i < COUNT_OF(allowed); i++)
        if (*allowed[i] && strcasecmp(*allowed[i], "ALL") == 0)
            *allowed[i] = NULL;
    if (!partition->max_minutes) /* as with --time=0 */
        partition->max_minutes = MINUTES_UNLIMITED;
}

int partitions_set(const struct key *key, void *partition, const char *value, struct error *err)
{
    if (key_set(key, partition, value, err) < 0)
        return -1;
    if (key->rival && key_is_set(key, partition))
        key_set(key_find(partition_keys, key->rival), partition, NULL, err);
    partitions_normalise(partition);
    return 0;
}

void partitions_remark_on(const struct config *config, const struct partition_config *partition, const char *origin,
                          struct remarks *remarks)
{
    if (!config->enforces_accounts && (partition->accounts.allowed || partition->accounts.denied))
        remark_warning(remarks, origin, "partition %s goes by accounts, and any user may name ANY account",
                       partition->name);
    if (!config->enforces_qos && (partition->qos.allowed || partition->qos.denied))
        remark_warning(remarks, origin, "partition %s goes by QOS, and any user may name ANY QOS", partition->name);
    if (partition->own_qos && !config->enforces_limits)
        remark_warning(remarks, origin,
                       "the limits of partition %s's QOS are NOT HONOURED without AccountingStorageEnforce=limits",
                       partition->name);
}

/* A line's own size for each CPU replaces a default for each node, and the other way round. */
static void inherit(struct memory_rule *rule, struct memory_rule before)
{
    if (rule->per_node_mib == before.per_node_mib && rule->per_cpu_mib && rule->per_cpu_mib != before.per_cpu_mib)
        rule->per_node_mib = 0;
    else if (rule->per_node_mib && rule->per_cpu_mib == before.per_cpu_mib)
        rule->per_cpu_mib = 0;
}

/* Two values that a template with a gap in it gives. */
static void mind_blanks(struct partition_config *partition, const struct line *line, struct remarks *remarks)
{
    for (const struct pair *pair = line->pairs; !partition->groups && pair < line->pairs + line->count; pair++) {
        if (strcasecmp(pair->key, "AllowGroups") == 0 && same_string(pair->value, "")) {
            partition->groups = "";
            remark_warning(remarks, line->origin,
                           "AllowGroups is empty, so only root and SlurmUser may use the partition");
        }
    }
    if (!partition->max_minutes)
        remark_warning(remarks, line->origin, "MaxTime=0 is NOT HONOURED: it is taken for UNLIMITED");
}

static int append(struct config *config, struct partition_config partition, struct error *err)
{
    if (inventory_check_name(partition.name, "partition", err) < 0)
        return -1;
    if (config->partition_count == MAX_PARTITIONS)
        return error_set(err, ERR_CONFIG, "there are more than %d partitions", MAX_PARTITIONS);
    for (size_t i = 0; i < config->partition_count; i++) {
        struct partition_config *earlier = &config->partitions[i];
        if (strcmp(earlier->name, partition.name) == 0)
            return error_set(err, ERR_CONFIG, "partition %s is already defined at %s", partition.name, earlier->origin);
        if (partition.is_default && earlier->is_default)
            remark_warning(&config->remarks, partition.origin, "the default partition is %s, and no longer %s",
                           partition.name, earlier->name);
        earlier->is_default &= !partition.is_default;
    }
    ARRAY_PUSH(config->partitions, config->partition_count, partition);
    return 0;
}

void partitions_add(struct config *config, struct partition_config *defaults, const struct line *line)
{
    struct partition_config partition = *defaults;
    struct error err;
    vocabulary_take_line(&partition_vocabulary, &partition, line, 1, &config->remarks);
    partition.name = line->pairs[0].value;
    partition.origin = line->origin;
    inherit(&partition.memory, defaults->memory);
    inherit(&partition.max_memory, defaults->max_memory);
    parameters_settle_memory(&partition.memory, "Def", line->origin, &config->remarks);
    parameters_settle_memory(&partition.max_memory, "Max", line->origin, &config->remarks);
    mind_blanks(&partition, line, &config->remarks);
    partitions_normalise(&partition);
    if (strcasecmp(partition.name, "DEFAULT") == 0)
        *defaults = partition;
    else if (append(config, partition, &err) < 0)
        remark_error(&config->remarks, line->origin, "%s", err.text);
}

static const struct node_set *find_set(const struct config *config, const char *name)
{
    for (size_t i = 0; i < config->node_set_count; i++)
        if (strcmp(config->node_sets[i].name, name) == 0)
            return &config->node_sets[i];
    return NULL;
}

void partitions_add_node_set(struct config *config, const struct line *line)
{
    struct node_set set = { line->pairs[0].value, line->origin };
    const struct node_set *earlier = find_set(config, set.name);
    struct error err;
    vocabulary_take_line(&node_set_vocabulary, &set, line, 1, &config->remarks);
    if (inventory_check_name(set.name, "node set", &err) < 0)
        remark_error(&config->remarks, line->origin, "%s", err.text);
    else if (earlier)
        remark_error(&config->remarks, line->origin, "node set %s is already defined at %s", set.name, earlier->origin);
    else if (config->node_set_count == MAX_NODE_SETS)
        remark_error(&config->remarks, line->origin, "there are more than %d node sets", MAX_NODE_SETS);
    else
        ARRAY_PUSH(config->node_sets, config->node_set_count, set);
}

/* Marks the nodes of a list, which may name sets unless it is a set's own. */
static int mark(const struct config *config, const char *list, bool takes_sets, bool *marks, struct error *err)
{
    AUTO_STRINGS struct strings names = { 0 }, unknown = { 0 };
    if (list && hostlist_expand(list, &names, err) < 0)
        return -1;
    hostlist_sort(&names);
    for (size_t i = 0; i < names.count; i++) {
        const struct node_config *node = config_find_node(config, names.items[i]);
        const struct node_set *set = node || !takes_sets ? NULL : find_set(config, names.items[i]);
        if (node) {
            marks[node - config->nodes] = true;
        } else if (set) {
            mark(config, set->node_list, false, marks, err); /* its own line is blamed for any fault */
            for (size_t each = 0; set->feature && each < config->node_count; each++)
                marks[each] |= list_contains(config->nodes[each].features, set->feature, strlen(set->feature));
        } else if (strcasecmp(names.items[i], "ALL") == 0) {
            memset(marks, true, config->node_count);
        } else if (!hostlist_contains(&config->future_nodes, names.items[i])) {
            strings_add(&unknown, names.items[i]);
        }
    }
    AUTO_FREE char *folded = hostlist_fold(unknown.items, unknown.count);
    if (unknown.count)
        return error_set(err, ERR_NO_NODE, "names node%s %.200s, which %s no NodeName line", plural(unknown.count),
                         folded, unknown.count > 1 ? "have" : "has");
    return 0;
}

static int blame(const char *kind, const char *name, struct error *err)
{
    return error_set(err, err->code, "%s %s%s %s", kind, name, err->code == ERR_NO_NODE ? "" : ":", err->text);
}

int partitions_find_members(const struct config *config, struct partition_config *partition, struct arena *arena,
                            struct error *err)
{
    AUTO_FREE bool *marks = xcalloc(config->node_count, sizeof *marks);
    AUTO_FREE uint32_t *members = NULL;
    int rc = mark(config, partition->node_list, true, marks, err);
    partition->member_count = 0;
    for (uint32_t i = 0; i < config->node_count; i++)
        if (marks[i])
            ARRAY_PUSH(members, partition->member_count, i);
    partition->members = arena_memdup(arena, members, partition->member_count * sizeof *members);
    return rc < 0 ? blame("partition", partition->name, err) : 0;
}

void partitions_finish(struct config *config)
{
    AUTO_FREE bool *marks = xcalloc(config->node_count, sizeof *marks);
    struct error err;
    for (size_t i = 0; i < config->node_set_count; i++) {
        const struct node_set *set = &config->node_sets[i];
        if (config_find_node(config, set->name))
            remark_error(&config->remarks, set->origin, "%s names both a node and a node set", set->name);
        if (mark(config, set->node_list, false, marks, &err) < 0 && blame("node set", set->name, &err))
            remark_error(&config->remarks, set->origin, "%s", err.text);
    }
    for (size_t i = 0; i < config->partition_count; i++) {
        struct partition_config *partition = &config->partitions[i];
        if (partitions_find_members(config, partition, &config->arena, &err) < 0)
            remark_error(&config->remarks, partition->origin, "%s", err.text);
        partitions_remark_on(config, partition, partition->origin, &config->remarks);
    }
}
