/* site.c - writes the records itself, so that the scheduler's tests do not rest on sacctmgr's. */
#include "testsuite/unit/site.h"

#include "testsuite/unit/world.h"

static struct rule *put(QosRecord *qos, AssociationRecord *association, ReservationRecord *reservation)
{
    RuleRecord record = RULE_RECORD__INIT;
    record.qos = qos;
    record.association = association;
    record.reservation = reservation;
    struct rule *rule = rules_put(world.cluster, &record);
    cluster_refresh(world.cluster);
    settle();
    return rule;
}

struct rule *site_add_qos(const char *name, uint32_t priority)
{
    QosRecord record = QOS_RECORD__INIT;
    record.name = (char *)name;
    SET(&record, priority, priority);
    return put(&record, NULL, NULL);
}

struct rule *site_add_account(const char *name, const char *parent, uint32_t shares)
{
    AssociationRecord record = ASSOCIATION_RECORD__INIT;
    record.account = (char *)name;
    record.parent = (char *)parent;
    SET(&record, shares, shares);
    return put(NULL, &record, NULL);
}

struct rule *site_add_user(const char *account, uint32_t uid, const char *qos)
{
    AssociationRecord record = ASSOCIATION_RECORD__INIT;
    record.account = (char *)account;
    record.user = arena_strdup(&world.arena, briefly("u%u", uid).text);
    record.qos = (char *)qos;
    SET(&record, uid, uid);
    SET(&record, is_default, !rules_default_association(world.cluster, uid));
    return put(NULL, &record, NULL);
}

void site_limit(struct rule *rule, Scope scope, Measure measure, uint64_t amount)
{
    RuleRecord *record = message_copy(rule->record, &world.arena);
    Limit ***limits = record->qos ? &record->qos->limits : &record->association->limits;
    size_t *count = record->qos ? &record->qos->n_limits : &record->association->n_limits;
    Limit **list = arena_alloc(&world.arena, *count + 1, sizeof(Limit *));
    list[0] = message_new(&limit__descriptor, &world.arena);
    list[0]->scope = scope;
    list[0]->measure = measure;
    SET(list[0], amount, amount);
    for (size_t i = 0; i < *count; i++)
        list[i + 1] = (*limits)[i];
    *limits = list;
    ++*count;
    put(record->qos, record->association, NULL);
}

struct rule *site_reserve(const char *name, const char *nodes, int64_t from_ms, int64_t until_ms, uint32_t uid)
{
    ReservationRecord record = RESERVATION_RECORD__INIT;
    record.name = (char *)name;
    record.nodes = (char *)nodes;
    record.start_ms = world.now.wall_ms + from_ms;
    record.end_ms = world.now.wall_ms + until_ms;
    SET(&record, is_maintenance, uid == NO_USER);
    record.uids = &(uint32_t){ uid == NO_USER ? 0 : uid };
    record.n_uids = 1;
    record.users = uid == NO_USER ? "root" : "someone";
    return put(NULL, NULL, &record);
}

void site_drop(struct rule *rule)
{
    rules_drop(world.cluster, rule);
    cluster_refresh(world.cluster);
    settle();
}
