/* preview.c - reconfigures a copy of the cluster, with the code that would do it in earnest, and compares the two. */
#include "ctld/sched/preview.h"

#include "common/base/hostlist.h"
#include "ctld/model/access.h"
#include "ctld/model/job.h"
#include "ctld/model/node.h"
#include "ctld/model/record.h"
#include "ctld/model/rules.h"
#include "ctld/sched/explain.h"
#include "ctld/sched/together.h"
#include "ctld/sched/verdict.h"

enum { MAX_JOBS_NAMED = 200, MAX_LINES = 1000 };

void preview_clear(struct preview *preview)
{
    strings_clear(&preview->changes);
    strings_clear(&preview->delays);
    strings_clear(&preview->overruled);
    strings_clear(&preview->gains);
    strings_clear(&preview->losses);
}

static void add_line(struct strings *lines, char *line)
{
    AUTO_FREE char *owned = line;
    if (lines->count <= MAX_LINES)
        strings_add(lines, lines->count < MAX_LINES ? owned : "there is more, which is not listed");
}

/* "KillWait: 30 sec -> 60 sec", or NULL if it stays. */
static char *compare_key(const struct key *key, const void *old, const void *new)
{
    AUTO_FREE char *before = key_show(key, old), *after = key_show(key, new);
    if (strcmp(before, after) == 0)
        return NULL;
    return xasprintf("%s: %.200s -> %.200s", key->name, key_is_set(key, old) ? before : "not set",
                     key_is_set(key, new) ? after : "not set");
}

static void note_delay(const struct key *key, struct preview *preview)
{
    AUTO_FREE char *line = xasprintf("the new %s takes effect when an agent is next started", key->name);
    if (key->traits & NEEDS_AGENT_RESTART && !strings_contain(preview->delays.items, preview->delays.count, line))
        strings_add(&preview->delays, line);
}

static int compare_clusters(const struct config *old, const struct config *new, struct preview *preview,
                            struct error *err)
{
    AUTO_TEXT struct text refusals = { 0 };
    for (const struct key *key = cluster_keys; key->name; key++) {
        char *change = compare_key(key, old, new);
        if (!change)
            continue;
        if (key->traits & NEEDS_RESTART)
            text_printf(&refusals, "%s%s, which takes a restart of the controller", refusals.length ? "\n" : "",
                        change);
        note_delay(key, preview);
        add_line(&preview->changes, change);
    }
    if (!same_string(old->gres_file, new->gres_file))
        add_line(&preview->changes,
                 xstrdup("gres.conf: edited; the jobs that wait are judged again as the agents report"));
    return refusals.length ? error_set(err, ERR_CONFIG, "%s", refusals.data) : 0;
}

/* What happens to a node, which may be new; or NULL. */
static char *compare_node(const struct node *old, const struct node *new, struct preview *preview)
{
    struct text text = { 0 };
    if (!old || !new)
        return xstrdup(old ? "removed" : "added");
    for (const struct key *key = node_keys; key->name; key++) {
        AUTO_FREE char *change = compare_key(key, old->config, new->config);
        if (!change)
            continue;
        text_add_item(&text, "; ", change);
        note_delay(key, preview);
    }
    return text.data;
}

/* Neighbours that fare alike share a line. With `goes`, it looks only at the nodes that `other` lacks. */
static void compare_nodes(const struct cluster *cluster, const struct cluster *other, bool goes,
                          struct preview *preview)
{
    AUTO_STRINGS struct strings names = { 0 };
    AUTO_FREE char *shared = NULL;
    for (size_t i = 0; i <= cluster->config->node_count; i++) {
        const struct node *node = i < cluster->config->node_count ? cluster->nodes[i] : NULL;
        const struct node *twin = node ? cluster_find_node(other, node->name) : NULL;
        AUTO_FREE char *change = NULL;
        if (node && !(goes && twin))
            change = goes ? compare_node(node, NULL, preview) : compare_node(twin, node, preview);
        if (names.count && (!node || (change && !same_string(change, shared)))) {
            AUTO_FREE char *list = hostlist_fold(names.items, names.count);
            add_line(&preview->changes, xasprintf("node%s %s: %s", plural(names.count), list, shared));
            strings_clear(&names);
        }
        if (change) {
            strings_add(&names, node->name);
            xstrset(&shared, change);
        }
    }
}

static const char *nodes_of(const struct partition *partition)
{
    return partition->node_count ? partition->node_list : "none";
}

static void compare_partition(const struct partition *old, const struct partition *new, struct preview *preview)
{
    const char *name = new->config->name;
    if (!old) {
        add_line(&preview->changes, xasprintf("partition %s: added, with Nodes=%s", name, nodes_of(new)));
        return;
    }
    if (strcmp(old->node_list, new->node_list) != 0)
        add_line(&preview->changes, xasprintf("partition %s: Nodes: %s -> %s", name, nodes_of(old), nodes_of(new)));
    for (const struct key *key = partition_keys; key->name; key++) {
        AUTO_FREE char *change = compare_key(key, old->config, new->config);
        if (change && key->offset != offsetof(struct partition_config, node_list))
            add_line(
                &preview->changes,
                xasprintf("partition %s: %s%s", name, change,
                          overrides_find(&old->overrides, key) ? ", in place of what `scontrol update` had set" : ""));
    }
}

static void compare_partitions(const struct cluster *old, const struct cluster *new, struct preview *preview)
{
    for (size_t i = 0; i < old->config->partition_count; i++)
        if (!cluster_find_partition(new, old->config->partitions[i].name))
            add_line(&preview->changes, xasprintf("partition %s: removed", old->config->partitions[i].name));
    for (size_t i = 0; i < new->config->partition_count; i++)
        compare_partition(cluster_find_partition(old, new->config->partitions[i].name), &new->partitions[i], preview);
}

/* NULL if the two agree. */
static char *describe_overruled(const struct key *table, const void *line, const void *in_force)
{
    struct text text = { 0 };
    for (const struct key *key = table; key->name; key++) {
        AUTO_FREE char *change = key->traits & UPDATABLE ? compare_key(key, line, in_force) : NULL;
        if (change)
            text_add_item(&text, "; ", change);
    }
    return text.data;
}

void preview_list_overruled(const struct cluster *cluster, struct strings *lines)
{
    AUTO_STRINGS struct strings names = { 0 };
    for (const struct partition *each = cluster->partitions;
         each < cluster->partitions + cluster->config->partition_count; each++) {
        AUTO_FREE char *what =
            each->overrides.count ? describe_overruled(partition_keys, each->line, each->config) : NULL;
        if (what)
            add_line(lines, xasprintf("`scontrol update` still overrules the file for partition %s: %s",
                                      each->line->name, what));
    }
    for (size_t i = 0; i < cluster->config->node_count; i++) {
        const struct node *node = cluster->nodes[i];
        AUTO_FREE char *what = node->overrides.count ? describe_overruled(node_keys, node->line, node->config) : NULL;
        if (what)
            strings_add(&names, node->name);
    }
    AUTO_FREE char *list = hostlist_fold(names.items, names.count);
    if (names.count)
        add_line(lines,
                 xasprintf("`scontrol update` still overrules the file for node%s %s", plural(names.count), list));
}

/* The waiting jobs of one shape that would have one and the same new shape. */
struct fellows {
    struct shape *shape;
    const struct party *party; /* instead, for a heterogeneous job */
    struct text labels;
    size_t count;
};

static void tell_of_fellows(const struct cluster *copy, enum verdict before, struct fellows *fellows,
                            struct preview *preview)
{
    static const char *const fates[] = {
        [VERDICT_FITS] = "possible",
        [VERDICT_UNDECIDED] = "undecided",
        [VERDICT_NEVER] = "impossible",
    };
    AUTO_TEXT struct text why = { 0 };
    if (!fellows->party)
        verdict_judge(copy, fellows->shape);
    enum verdict after = fellows->party ? together_verdict(copy, fellows->party) : fellows->shape->verdict;
    if (after == before)
        return;
    if (after != VERDICT_FITS) {
        text_add(&why, ": ");
        if (fellows->party)
            explain_party(copy, fellows->party, after, &why);
        else
            explain_shape(copy, fellows->shape, &why);
    }
    if (fellows->count > MAX_JOBS_NAMED)
        text_printf(&fellows->labels, " and %zu more", fellows->count - MAX_JOBS_NAMED);
    add_line(after > before ? &preview->losses : &preview->gains,
             xasprintf("job%s %s become%s %s%.*s", plural(fellows->count), fellows->labels.data,
                       fellows->count > 1 ? "" : "s", fates[after], (int)strcspn(text_get(&why), "\n"),
                       text_get(&why)));
}

static void judge_again(struct cluster *copy, const struct shape *shape, struct preview *preview)
{
    struct shape *plain = shape_acquire(copy, shape->request, "", NO_USER);
    AUTO_FREE struct fellows *groups = NULL;
    size_t count = 0;
    verdict_judge(copy, plain);
    bool stays = access_is_open_to_all(copy, plain) && plain->verdict == shape->verdict;
    for (const struct job *job = shape->pending; job && !stays; job = job->next) {
        struct shape *own = access_shape(copy, plain, job_owner(job));
        size_t i = 0;
        while (i < count && groups[i].shape != own)
            i++;
        if (i == count)
            ARRAY_PUSH(groups, count, (struct fellows){ shape_retain(own) });
        if (groups[i].count++ < MAX_JOBS_NAMED)
            text_add_item(&groups[i].labels, ", ", job_label(job).text);
        shape_release(copy, own);
    }
    for (size_t i = 0; i < count; i++) {
        tell_of_fellows(copy, shape->verdict, &groups[i], preview);
        shape_release(copy, groups[i].shape);
        text_clear(&groups[i].labels);
    }
    shape_release(copy, plain);
}

static void judge_components_again(const struct cluster *cluster, struct cluster *copy, const struct job *leader,
                                   struct preview *preview)
{
    struct party party;
    struct fellows whole = { .party = &party, .count = 1 };
    het_party(cluster, leader->shape, &party);
    for (size_t i = 0; i < party.count; i++) {
        struct shape *plain = shape_acquire(copy, party.shapes[i]->request, "", NO_USER);
        verdict_judge(copy, party.shapes[i] = access_shape(copy, plain, job_owner(leader)));
        shape_release(copy, plain);
    }
    text_add(&whole.labels, format_number(leader->id).text);
    tell_of_fellows(copy, leader->shape->verdict, &whole, preview);
    text_clear(&whole.labels);
    for (size_t i = 0; i < party.count; i++)
        shape_release(copy, party.shapes[i]);
}

int preview_make(const struct cluster *cluster, const struct config *config, struct preview *preview, struct error *err)
{
    if (compare_clusters(cluster->config, config, preview, err) < 0 || cluster_check_config(cluster, config, err) < 0)
        return -1;
    struct cluster *copy = record_copy_inventory(cluster);
    cluster_configure(copy, config, err);
    compare_nodes(cluster, copy, true, preview);
    compare_nodes(copy, cluster, false, preview);
    compare_partitions(cluster, copy, preview);
    preview_list_overruled(copy, &preview->overruled);
    for (const struct shape *shape = cluster->shapes; shape; shape = shape->hh.next)
        if (shape->pending && !shape->component)
            judge_again(copy, shape, preview);
        else if (shape->pending && !het_follows(shape->pending))
            judge_components_again(cluster, copy, shape->pending, preview);
    cluster_destroy(copy);
    return 0;
}
