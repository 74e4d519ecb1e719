/* decree.c - tries the settings on a copy of the line, with the reader of the file, and only then lays them over it. */
#include "ctld/sched/decree.h"

#include "common/base/hostlist.h"
#include "common/config/inventory.h"
#include "common/config/partitions.h"
#include "common/config/vocabulary.h"
#include "ctld/model/node.h"
#include "ctld/model/partition.h"
#include "ctld/model/roster.h"

enum { MAX_REASON_BYTES = 1024, MAX_SETTINGS = 100, MAX_VALUE_BYTES = 1 << 20, MAX_NODE_VALUE_BYTES = 4096 };

static int try_settings(const struct vocabulary *vocabulary, void *copy, Setting *const *settings, size_t count,
                        struct strings *warnings, struct error *err)
{
    AUTO_REMARKS struct remarks remarks = { 0 };
    size_t most_bytes = vocabulary == &node_vocabulary ? MAX_NODE_VALUE_BYTES : MAX_VALUE_BYTES;
    if (count > MAX_SETTINGS)
        return error_set(err, ERR_INVALID, "an update has at most %d keys", MAX_SETTINGS);
    for (size_t i = 0; i < count; i++) {
        struct pair pair = { settings[i]->key, settings[i]->value };
        const struct key *key = key_find(vocabulary->keys, pair.key);
        if (key && !(key->traits & UPDATABLE))
            remark_error(&remarks, NULL, "%s is changed only by editing the line, and `scontrol reconfigure`",
                         key->name);
        else if (strlen(pair.value) > most_bytes)
            remark_error(&remarks, NULL, "%.80s is longer than %zu bytes", pair.key, most_bytes);
        else
            vocabulary_take(vocabulary, copy, pair, NULL, &remarks);
    }
    if (remarks_check(&remarks, err) < 0)
        return error_set(err, ERR_INVALID, "%s", err->text);
    for (size_t i = 0; i < remarks.warnings.count; i++)
        strings_add(warnings, remarks.warnings.items[i]);
    if (remarks.idle.count)
        strings_add_take(warnings, remarks_describe_idle(&remarks));
    return 0;
}

static bool changes_state(const UpdateNodes *update)
{
    return update->action != NODE_ACTION__SET_REASON || update->reason || !update->n_settings;
}

static int check_action(const UpdateNodes *update, struct error *err)
{
    bool lifts = update->action == NODE_ACTION__RESUME || update->action == NODE_ACTION__UNDRAIN ||
                 update->action >= NODE_ACTION__POWER_UP;
    if (!enum_name(&node_action__descriptor, update->action))
        return error_set(err, ERR_NODE_STATE, "this controller does not know that state");
    if (changes_state(update) && !lifts && (!update->reason || !*update->reason))
        return error_set(err, ERR_INVALID, "a node that is drained or set down needs a Reason");
    if (update->reason && strlen(update->reason) > MAX_REASON_BYTES)
        return error_set(err, ERR_INVALID, "Reason is longer than %d bytes", MAX_REASON_BYTES);
    return 0;
}

/* As on a line, these give one value for all the nodes, or one for each. */
static int list_values(const Setting *setting, size_t nodes, struct strings *values, struct error *err)
{
    if (!list_contains_any_case("NodeAddr,NodeHostname", setting->key))
        return 0;
    return inventory_expand_beside(setting->key, setting->value, nodes, values, err);
}

static int check_node_settings(const UpdateNodes *update, size_t count, struct strings *warnings, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct node_config copy = { 0 };
    if (try_settings(&node_vocabulary, &copy, update->settings, update->n_settings, warnings, err) < 0)
        return -1;
    for (size_t i = 0; i < update->n_settings; i++) {
        AUTO_STRINGS struct strings values = { 0 };
        if (list_values(update->settings[i], count, &values, err) < 0)
            return -1;
    }
    return inventory_complete(&copy, &arena, err);
}

static void override_nodes(struct cluster *cluster, const char *list, const Setting *setting, uint32_t uid)
{
    const struct key *key = key_find(node_keys, setting->key);
    AUTO_STRINGS struct strings names = { 0 }, values = { 0 };
    struct error checked_before;
    if (!key)
        return;
    if (strcasecmp(list, "ALL") != 0) /* in the order typed, which is that of the values */
        hostlist_expand(list, &names, &checked_before);
    size_t count = names.count ? names.count : cluster->config->node_count;
    list_values(setting, count, &values, &checked_before);
    for (size_t i = 0; i < count; i++)
        node_override(cluster, names.count ? cluster_find_node(cluster, names.items[i]) : cluster->nodes[i], key,
                      values.count > 1 ? values.items[i % values.count] : setting->value);
    if (key->offset == offsetof(struct node_config, weight))
        partition_sort_all(cluster);
    cluster_log(cluster, LEVEL_INFO, "node %.200s: %s=%.200s by uid %u", list, key->name, setting->value, uid);
}

/* People resume a whole rack of which a few nodes are out. The others are passed over, unless that leaves none. */
static int choose_fit_nodes(const struct cluster *cluster, NodeAction action, struct node **nodes, size_t *count,
                            struct strings *warnings, struct error *err)
{
    enum { MOST_WARNINGS = 10 };
    bool lifts = action == NODE_ACTION__RESUME || action == NODE_ACTION__UNDRAIN;
    size_t kept = 0;
    AUTO_STRINGS struct strings causes = { 0 };
    for (size_t i = 0; i < *count; i++) {
        if (node_check_action(cluster, nodes[i], action, err) == 0)
            nodes[kept++] = nodes[i];
        else if (!lifts || err->code != ERR_NODE_STATE)
            return -1;
        else if (causes.count < MOST_WARNINGS)
            strings_add(&causes, err->text);
    }
    if (!kept && *count)
        return -1;
    for (size_t i = 0; i < causes.count; i++)
        strings_add(warnings, causes.items[i]);
    if (*count - kept > causes.count)
        strings_add_take(warnings, xasprintf("%zu more were passed over", *count - kept - causes.count));
    *count = kept;
    return 0;
}

int decree_nodes(struct cluster *cluster, const UpdateNodes *update, const struct petition *petition, struct error *err)
{
    size_t count = 0;
    AUTO_FREE struct node **nodes = NULL;
    if (check_action(update, err) < 0 || !(nodes = cluster_select_nodes(cluster, update->names, &count, err)) ||
        check_node_settings(update, count, petition->warnings, err) < 0)
        return -1;
    if (!count)
        return error_set(err, ERR_NO_NODE, "NodeName is empty");
    for (size_t i = strcasecmp(update->names, "ALL") == 0 ? count : 0; i--;)
        if (nodes[i]->left_ms)
            nodes[i] = nodes[--count];
    if (changes_state(update) && choose_fit_nodes(cluster, update->action, nodes, &count, petition->warnings, err) < 0)
        return -1;
    for (size_t i = 0; i < update->n_settings; i++)
        override_nodes(cluster, update->names, update->settings[i], petition->uid);
    for (size_t i = 0; changes_state(update) && i < count; i++)
        node_apply_action(cluster, nodes[i], update->action, update->reason, petition->uid);
    return 0;
}

int decree_create_nodes(struct cluster *cluster, const CreateNodes *request, const struct petition *petition,
                        struct error *err)
{
    AUTO_STRINGS struct strings names = { 0 };
    if (hostlist_expand(request->names, &names, err) < 0)
        return -1;
    hostlist_sort(&names);
    if (!names.count)
        return error_set(err, ERR_NO_NODE, "NodeName is empty");
    for (size_t i = 0; i < names.count; i++) {
        const struct node *node = cluster_find_node(cluster, names.items[i]);
        if (node && !node->left_ms)
            return error_set(err, ERR_INVALID, "there is a node %s already", node->name);
        if (roster_check(cluster, names.items[i], request->line, names.count, err) < 0)
            return -1;
    }
    for (size_t i = 0; i < names.count; i++) {
        struct node *remembered = cluster_find_node(cluster, names.items[i]);
        roster_put(cluster, names.items[i], request->line);
        if (remembered)
            node_forget_machine(cluster, remembered);
    }
    cluster_log(cluster, LEVEL_INFO, "node %.200s: created by uid %u", request->names, petition->uid);
    cluster_refresh(cluster);
    return 0;
}

static int check_deletion(const struct node *node, struct error *err)
{
    if (!node->line->dynamic_line)
        return error_set(err, ERR_INVALID, "node %s has a line in the configuration; remove that, and reconfigure",
                         node->name);
    if (node->load.shares)
        return error_set(err, ERR_NODES_BUSY, "node %s cannot be deleted while job %u runs on it; drain it first",
                         node->name, node->load.shares->job->id);
    if (node->reservation_count)
        return error_set(err, ERR_NODES_BUSY, "node %s is in reservation %s", node->name, node->reservations[0]->name);
    return 0;
}

int decree_delete_nodes(struct cluster *cluster, const char *names, const struct petition *petition, struct error *err)
{
    size_t count = 0;
    AUTO_FREE struct node **nodes = cluster_name_nodes(cluster, names ? names : "", &count, err);
    if (!nodes)
        return -1;
    if (!count)
        return error_set(err, ERR_NO_NODE, "NodeName is empty");
    for (size_t i = 0; i < count; i++) {
        if (check_deletion(nodes[i], err) < 0)
            return -1;
        if (node_is_cloud(cluster, nodes[i]) && nodes[i]->supply.record.power != POWER__POWERED_DOWN)
            return error_set(err, ERR_NODES_BUSY,
                             "node %s is not powered down, and nothing would ever stop its machine", nodes[i]->name);
    }
    for (size_t i = 0; i < count; i++)
        roster_drop(cluster, nodes[i]->name);
    cluster_log(cluster, LEVEL_INFO, "node %.200s: deleted by uid %u", names, petition->uid);
    cluster_refresh(cluster);
    return 0;
}

static void remark_on_rules(const struct config *config, const struct partition_config *partition,
                            struct strings *warnings)
{
    AUTO_REMARKS struct remarks remarks = { 0 };
    partitions_remark_on(config, partition, NULL, &remarks);
    for (size_t i = 0; i < remarks.warnings.count; i++)
        strings_add(warnings, remarks.warnings.items[i]);
}

int decree_partition(struct cluster *cluster, const UpdatePartition *update, const struct petition *petition,
                     struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct partition *partition = (struct partition *)cluster_find_partition(cluster, update->name);
    struct partition_config copy = { .name = update->name };
    if (!partition)
        return partition_refuse_name(cluster, update->name, err);
    if (try_settings(&partition_vocabulary, &copy, update->settings, update->n_settings, petition->warnings, err) < 0 ||
        partitions_find_members(cluster->config, &copy, &arena, err) < 0)
        return -1;
    partitions_normalise(&copy);
    remark_on_rules(cluster->config, &copy, petition->warnings);
    for (Setting *const *setting = update->settings; setting < update->settings + update->n_settings; setting++) {
        const struct key *key = key_find(partition_keys, (*setting)->key);
        if (!key)
            continue;
        partition_override(cluster, partition, key, (*setting)->value);
        cluster_log(cluster, LEVEL_INFO, "partition %s: %s=%.200s by uid %u", update->name, key->name,
                    (*setting)->value, petition->uid);
    }
    cluster_refresh(cluster);
    return 0;
}
