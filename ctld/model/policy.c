/* policy.c - as in Slurm, the first to set a limit decides it: the partition's QOS, the job's, then the association. */
#include "ctld/model/policy.h"

#include "ctld/model/node.h"
#include "ctld/model/quota.h"

enum { SCOPE_COUNT = SCOPE__FOR_GROUP + 1 };

void policy_fill_in(const struct cluster *cluster, Resources *request, uint32_t uid)
{
    if (!cluster->has_accounts)
        return;
    const struct rule *association =
        request->account ? rules_association(cluster, request->account, uid) : rules_default_association(cluster, uid);
    if (association)
        request->account = association->record->association->account;
    const struct rule *qos = rules_qos(cluster, request->qos ? request->qos : rules_default_qos(association));
    if (qos)
        request->qos = qos->record->qos->name;
}

/* ---- Limits */

struct gathering {
    const struct cluster *cluster;
    struct demand *way;
    bool is_decided[SCOPE_COUNT][MEASURE_COUNT];
};

static struct meter *add_meter(struct gathering *gathering, const struct rule *rule, const char *whose)
{
    struct demand *way = gathering->way;
    struct meter *meter = quota_meter(gathering->cluster, rule, whose);
    ARRAY_PUSH(way->meters, way->meter_count, meter);
    return meter;
}

/* `decides` is false for the limits of an account on its group, which all hold beside each other. */
static void add_limits(struct gathering *gathering, const struct rule *rule, Scope scope, struct meter *meter,
                       bool decides)
{
    struct demand *way = gathering->way;
    for (Measure measure = 0; measure < (Measure)MEASURE_COUNT; measure++) {
        uint64_t amount = gathering->is_decided[scope][measure] ? NO_LIMIT : rules_limit(rule, scope, measure);
        if (amount == NO_LIMIT)
            continue;
        ARRAY_PUSH(way->quotas, way->quota_count, ((struct quota){ rule, scope, measure, amount, meter }));
        gathering->is_decided[scope][measure] = decides;
    }
}

static void add_qos(struct gathering *gathering, const struct rule *qos)
{
    const struct demand *way = gathering->way;
    AUTO_FREE char *account = xasprintf("account %s", way->account ? way->account : "");
    add_limits(gathering, qos, SCOPE__PER_JOB, NULL, true);
    add_limits(gathering, qos, SCOPE__PER_USER, add_meter(gathering, qos, format_number(way->uid).text), true);
    add_limits(gathering, qos, SCOPE__PER_ACCOUNT, add_meter(gathering, qos, account), true);
    add_limits(gathering, qos, SCOPE__FOR_GROUP, add_meter(gathering, qos, ""), true);
}

static void add_association(struct gathering *gathering, const struct rule *association)
{
    struct meter *own = NULL;
    for (const struct rule *rule = association; rule; rule = rule->parent) {
        struct meter *meter = add_meter(gathering, rule, "");
        own = own ? own : meter;
        add_limits(gathering, rule, SCOPE__PER_JOB, NULL, true);
        add_limits(gathering, rule, SCOPE__PER_USER, own, true);
        add_limits(gathering, rule, SCOPE__FOR_GROUP, meter, false);
    }
}

static void attach_limits(const struct cluster *cluster, struct demand *way, struct arena *arena)
{
    struct gathering gathering = { cluster, way };
    const char *name = way->partition ? way->partition->config->own_qos : NULL;
    const struct rule *of_partition = name ? rules_qos(cluster, name) : NULL;
    bool job_goes_first = way->qos && way->qos->record->qos->outranks_partition;
    const struct rule *first = job_goes_first ? way->qos : of_partition,
                      *second = job_goes_first ? of_partition : way->qos;
    if (first)
        add_qos(&gathering, first);
    if (second && second != first)
        add_qos(&gathering, second);
    add_association(&gathering, way->association);

    AUTO_FREE struct quota *quotas = way->quotas;
    AUTO_FREE struct meter **meters = way->meters;
    way->quotas = arena_memdup(arena, quotas, way->quota_count * sizeof *quotas);
    way->meters = arena_memdup(arena, meters, way->meter_count * sizeof(struct meter *));
    for (const struct quota *quota = way->quotas; quota < way->quotas + way->quota_count; quota++)
        if (!way->caps[quota->measure] || quota->amount < way->caps[quota->measure]->amount)
            way->caps[quota->measure] = quota;
}

/* ---- Reservations */

/* The nodes outside it are excluded, so that verdicts and placement need know nothing of it. */
static void confine(const struct cluster *cluster, struct demand *way, struct arena *arena)
{
    const struct rule *reservation = way->reservation;
    struct node **excluded = arena_alloc(arena, cluster->config->node_count, sizeof(struct node *));
    size_t count = 0, next = 0;
    for (size_t i = 0; i < cluster->config->node_count; i++) {
        struct node *node = cluster->nodes[i];
        bool is_inside = next < reservation->node_count && reservation->nodes[next] == node;
        next += is_inside;
        if (!is_inside && demand_requires(way, node))
            way->unreserved_node = node;
        else if (!is_inside || demand_excludes(way, node))
            excluded[count++] = node;
    }
    way->excluded = excluded;
    way->excluded_count = count;
}

void policy_attach(const struct cluster *cluster, struct demand *way, struct arena *arena)
{
    Resources request = *way->request;
    if (request.reservation && (way->reservation = rules_reservation(cluster, request.reservation)))
        confine(cluster, way, arena);
    if (way->uid != NO_USER)
        policy_fill_in(cluster, &request, way->uid);
    way->account = request.account;
    way->qos_name = request.qos ? request.qos : RULES_NORMAL;
    if (way->uid == NO_USER)
        return;
    way->association = request.account ? rules_association(cluster, request.account, way->uid) : NULL;
    way->qos = rules_qos(cluster, way->qos_name);
    if (cluster->config->enforces_limits)
        attach_limits(cluster, way, arena);
}

/* ---- Bars */

static bool is_open_to(const ReservationRecord *reservation, const struct demand *way, uint32_t uid)
{
    bool is_listed = !reservation->n_uids;
    for (size_t i = 0; i < reservation->n_uids; i++)
        is_listed |= reservation->uids[i] == uid;
    const char *account = way->account ? way->account : uid ? "" : RULES_ROOT;
    return is_listed && (!reservation->accounts || !*reservation->accounts ||
                         list_contains_any_case(reservation->accounts, account));
}

enum bar policy_bar(const struct cluster *cluster, const struct demand *way, uint32_t uid)
{
    const struct config *config = cluster->config;
    if (config->enforces_accounts && !way->association)
        return BAR_NO_ASSOCIATION;
    if (config->enforces_accounts && !way->qos)
        return BAR_NO_QOS;
    if (config->enforces_qos && uid && !list_contains_any_case(rules_allowed_qos(way->association), way->qos_name))
        return BAR_FOREIGN_QOS;
    if (way->request->reservation && !way->reservation)
        return BAR_NO_RESERVATION;
    return way->reservation && !is_open_to(way->reservation->record->reservation, way, uid) ? BAR_FOREIGN_RESERVATION
                                                                                            : BAR_NONE;
}

enum error_code policy_explain_bar(const struct demand *way, struct text *out)
{
    const ReservationRecord *reservation = way->reservation ? way->reservation->record->reservation : NULL;
    if (way->bar == BAR_NO_ASSOCIATION) {
        text_printf(out,
                    "AccountingStorageEnforce is set, and uid %u is in no account%s%.80s; an administrator adds users "
                    "with sacctmgr",
                    way->uid, way->account ? " named " : "", way->account ? way->account : "");
        return ERR_ACCOUNT;
    }
    if (way->bar == BAR_NO_QOS)
        text_printf(out, "--qos=%.80s: there is no such QOS; ", way->qos_name);
    else if (way->bar == BAR_FOREIGN_QOS)
        text_printf(out, "--qos=%.80s is not open to it; ", way->qos_name);
    if (way->bar == BAR_NO_QOS || way->bar == BAR_FOREIGN_QOS) {
        const char *allowed = rules_allowed_qos(way->association);
        text_printf(out, "in account %s, uid %u may use %.200s", way->account, way->uid, *allowed ? allowed : "none");
        return ERR_QOS;
    }
    if (!reservation) {
        text_printf(out, "--reservation=%.80s: there is no such reservation, or it has ended",
                    way->request->reservation);
        return ERR_RESERVATION;
    }
    text_printf(out, "--reservation=%s is only for", reservation->name);
    if (reservation->n_uids)
        text_printf(out, " Users=%.200s", reservation->users ? reservation->users : "");
    if (reservation->accounts && *reservation->accounts)
        text_printf(out, " Accounts=%.200s", reservation->accounts);
    return ERR_RESERVATION_ACCESS;
}
