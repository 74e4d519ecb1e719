/* resolve.c - partitions, then the request's own sense, then its other names. */
#include "ctld/sched/resolve.h"

#include "common/config/keys.h"
#include "ctld/model/partition.h"
#include "ctld/model/policy.h"
#include "ctld/sched/names.h"

#include <sys/param.h>

/* Lists each once, less those that take no new jobs. */
static int choose_partitions(const struct cluster *cluster, const char *list, struct text *chosen, struct error *err)
{
    AUTO_STRINGS struct strings names = { 0 };
    strings_split(&names, list ? list : "", ", ");
    if (names.count > DEMAND_MAX_WAYS)
        return error_set(err, ERR_NO_PARTITION, "a job can name at most %d partitions", DEMAND_MAX_WAYS);
    for (size_t i = 0; i < MAX(names.count, 1); i++) {
        const char *name = names.count ? names.items[i] : NULL;
        const struct partition *partition = cluster_find_partition(cluster, name);
        if (!partition)
            return partition_refuse_name(cluster, name, err);
        const struct partition_config *config = partition->config;
        if (config->state == PARTITION_DRAIN || config->state == PARTITION_INACTIVE)
            error_set(err, ERR_PARTITION_CLOSED, "partition %s takes no new jobs: its state is %s", config->name,
                      choice_word(partition_states, config->state));
        else if (!list_contains(chosen->data, config->name, strlen(config->name)))
            text_add_item(chosen, ",", config->name);
    }
    return chosen->length ? 0 : -1;
}

/* A slip in --exclude or --prefer would otherwise pass unnoticed, and put the job where it is not meant to go. */
static int check_names(const struct cluster *cluster, const Resources *request, struct error *err)
{
    size_t count;
    AUTO_FREE struct node **nodes =
        cluster_name_nodes(cluster, request->excluded_nodes ? request->excluded_nodes : "", &count, err);
    if (!nodes)
        return error_prefix(err, "--exclude");
    AUTO_FREE char *unknown = request->prefer ? names_unknown_feature(cluster, request->prefer) : NULL;
    if (unknown) {
        AUTO_TEXT struct text hint = { 0 };
        names_add_feature_hint(cluster, unknown, &hint);
        return error_set(err, ERR_PREFER, "--prefer=%.200s: no node has the feature %.80s%s", request->prefer, unknown,
                         text_get(&hint));
    }
    return 0;
}

Resources *resolve_request(const struct cluster *cluster, const Resources *request, struct owner owner,
                           struct arena *arena, struct error *err)
{
    AUTO_TEXT struct text partitions = { 0 };
    Resources *resolved = arena_memdup(arena, request, sizeof *request);
    if (choose_partitions(cluster, request->partition, &partitions, err) < 0)
        return NULL;
    resolved->partition = arena_strdup(arena, partitions.data);
    if (demand_check(resolved, err) < 0 || check_names(cluster, request, err) < 0)
        return NULL;
    policy_fill_in(cluster, resolved, owner.uid);
    return resolved;
}

static bool has_no_alternative(const struct shape *shape, size_t place)
{
    const struct feature_rule *rule = &shape->ways[place].features;
    for (size_t i = place - rule->alternative; i < place - rule->alternative + rule->alternative_count; i++)
        if (shape->way_verdicts[i] != VERDICT_NEVER)
            return false;
    return true;
}

const struct demand *resolve_breach(const struct cluster *cluster, const struct shape *shape)
{
    for (size_t i = 0; i < shape->way_count; i++) {
        if (shape->ways[i].is_preferred || !has_no_alternative(shape, i))
            continue;
        enum clause clause = verdict_survey(cluster, &shape->ways[i], OUTLOOK_AWAITED).clause;
        if (clause == CLAUSE_MAX_TIME || clause == CLAUSE_MAX_NODES || clause == CLAUSE_MAX_MEMORY ||
            (clause == CLAUSE_ACCESS && cluster->config->enforce_partition_limits == LIMITS_OF_ALL))
            return &shape->ways[i];
    }
    return NULL;
}

const struct demand *resolve_veto(const struct cluster *cluster, const struct shape *shape)
{
    bool needs_all =
        cluster->config->enforce_partition_limits == LIMITS_OF_ALL && strchr(shape->request->partition, ',');
    return needs_all ? resolve_breach(cluster, shape) : NULL;
}
