/* access.c - the rules of a partition's line, in the order in which they are tried. */
#include "ctld/model/access.h"

#include "ctld/model/job.h"
#include "ctld/model/policy.h"
#include "ctld/model/rules.h"

const struct membership *access_find(const struct cluster *cluster, struct owner owner)
{
    struct membership *found;
    HASH_FIND(hh, cluster->memberships, &owner, sizeof owner, found);
    return found;
}

bool access_learn(struct cluster *cluster, struct owner owner, const char *groups)
{
    struct membership *entry = (struct membership *)access_find(cluster, owner);
    if (!entry) {
        entry = xcalloc(1, sizeof *entry);
        entry->owner = owner;
        HASH_ADD(hh, cluster->memberships, owner, sizeof owner, entry);
    }
    bool is_news = !same_string(entry->groups, groups);
    if (is_news)
        ARRAY_PUSH(cluster->changes.owners, cluster->changes.owner_count, owner);
    xstrset(&entry->groups, groups);
    entry->learned_ms = cluster->now.service_ms;
    return is_news;
}

void access_forget_all(struct cluster *cluster)
{
    struct membership *entry = cluster->memberships;
    HASH_CLEAR(hh, cluster->memberships);
    for (struct membership *next; entry; entry = next) {
        next = entry->hh.next;
        free(entry->groups);
        free(entry);
    }
}

static bool is_member(const struct cluster *cluster, struct owner owner, const char *allowed)
{
    const struct membership *known = access_find(cluster, owner);
    for (size_t length; known && *allowed; allowed += length + (allowed[length] == ','))
        if ((length = strcspn(allowed, ",")) && list_contains(known->groups, allowed, length))
            return true;
    return false;
}

enum bar access_bar(const struct cluster *cluster, const struct partition_config *partition, struct owner owner)
{
    if (owner.uid == 0)
        return (partition->root_rule ? partition->root_rule == ROOT_BARRED : cluster->config->bars_root) ? BAR_ROOT
                                                                                                         : BAR_NONE;
    if (partition->is_root_only)
        return BAR_NOT_ROOT;
    if (partition->groups && owner.uid != cluster->config->controller_uid &&
        !is_member(cluster, owner, partition->groups))
        return BAR_GROUP;
    return BAR_NONE;
}

static bool permits(struct name_rule rule, const char *name)
{
    if (rule.allowed)
        return name && list_contains_any_case(rule.allowed, name);
    return !name || !list_contains_any_case(rule.denied, name);
}

enum bar access_bar_to_way(const struct cluster *cluster, const struct demand *way, struct owner owner)
{
    const struct partition_config *partition = way->partition->config;
    enum bar bar = access_bar(cluster, partition, owner);
    if (bar || (bar = policy_bar(cluster, way, owner.uid)))
        return bar;
    if (!permits(partition->accounts, way->account))
        return BAR_ACCOUNT;
    if (owner.uid != 0 && !permits(partition->qos, way->qos_name))
        return BAR_QOS;
    return partition->needs_reservation && !way->reservation ? BAR_RESERVATION : BAR_NONE;
}

/* As a shape has them. `bars` is filled with zeros. */
static void find_bars(const struct cluster *cluster, const struct shape *shape, struct owner owner, char *bars)
{
    bool is_barred = false;
    for (size_t i = 0; i < shape->way_count; i++) {
        enum bar bar = shape->ways[i].partition ? access_bar_to_way(cluster, &shape->ways[i], owner) : BAR_NONE;
        bars[i] = (char)('0' + bar);
        is_barred |= bar != BAR_NONE;
    }
    bars[is_barred ? shape->way_count : 0] = '\0';
}

uint32_t access_user(const struct cluster *cluster, struct owner owner)
{
    return cluster->has_accounts ? owner.uid : NO_USER;
}

struct shape *access_shape(struct cluster *cluster, const struct shape *shape, struct owner owner)
{
    char bars[DEMAND_MAX_WAYS + 1];
    uint32_t uid = access_user(cluster, owner);
    struct shape *own = uid == shape->uid ? shape_retain(shape) : shape_acquire(cluster, shape->request, "", uid);
    find_bars(cluster, own, owner, bars);
    if (strcmp(bars, own->bars) == 0)
        return own;
    struct shape *barred = shape_acquire(cluster, shape->request, bars, uid);
    shape_release(cluster, own);
    return barred;
}

bool access_is_open_to_all(const struct cluster *cluster, const struct shape *shape)
{
    /* No one has fewer rights than a stranger, except root where it is barred. */
    const struct owner root = { 0, 0 }, stranger = { NO_USER, NO_USER };
    if (cluster->has_accounts || shape->uid != NO_USER || *shape->bars)
        return false;
    for (const struct demand *way = shape->ways; way < shape->ways + shape->way_count; way++)
        if (way->partition &&
            (way->reservation || access_bar_to_way(cluster, way, root) || access_bar_to_way(cluster, way, stranger)))
            return false;
    return true;
}

void access_review(struct cluster *cluster)
{
    const struct shape *in_doubt = cluster->shapes;
    while (in_doubt && access_is_open_to_all(cluster, in_doubt))
        in_doubt = in_doubt->hh.next;
    for (struct job *job = cluster->jobs; job && in_doubt; job = job->hh.next) {
        struct shape *shape = access_shape(cluster, job->shape, job_owner(job));
        if (shape == job->shape) {
            shape_release(cluster, shape);
            continue;
        }
        job_set_shape(cluster, job, shape);
        job_sync(cluster, job);
        cluster->needs_review = cluster->is_reconfigured = true;
    }
}

static void explain_name(const char *option, const char *key, struct name_rule rule, const char *name, struct text *out)
{
    if (rule.allowed)
        text_printf(out, "takes only the jobs of Allow%s=%.200s", key, rule.allowed);
    else
        text_printf(out, "takes no jobs of Deny%s=%.200s", key, rule.denied);
    text_printf(out, ", and this one has %s--%s%s%.80s", name ? "" : "no ", option, name ? "=" : "", name ? name : "");
}

enum error_code access_explain(const struct demand *way, struct text *out)
{
    const struct partition_config *partition = way->partition->config;
    if (way->bar >= BAR_NO_ASSOCIATION)
        return policy_explain_bar(way, out);
    text_printf(out, "partition %s ", partition->name);
    switch (way->bar) {
    case BAR_GROUP:
        text_printf(out, "is for the members of AllowGroups=%.200s, and the job's user is not known to be one",
                    partition->groups);
        return ERR_GROUP;
    case BAR_ACCOUNT:
        explain_name("account", "Accounts", partition->accounts, way->account, out);
        return ERR_ACCOUNT;
    case BAR_QOS:
        explain_name("qos", "Qos", partition->qos, way->qos_name, out);
        return ERR_QOS;
    case BAR_ROOT:
        text_add(out, "takes no jobs of root's: DisableRootJobs is set");
        return ERR_NOT_ADMIN;
    case BAR_RESERVATION:
        text_add(out, "takes only jobs in a reservation: ReqResv is set");
        return ERR_NOT_OWNER;
    default:
        text_add(out, "is for root alone: RootOnly is set");
        return ERR_NOT_OWNER;
    }
}
