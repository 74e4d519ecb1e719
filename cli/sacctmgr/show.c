/* show.c - `sacctmgr show`. The usual columns are Slurm's, with blanks for what Muster does not have. */
#include "cli/sacctmgr/limits.h"
#include "cli/sacctmgr/sacctmgr.h"
#include "common/base/units.h"

#include <stdlib.h>
#include <string.h>

struct shown {
    const struct order *order;
    const struct listed_rule *rule;
};

enum field {
    NAME,
    DESCRIPTION,
    PRIORITY,
    FLAGS,
    ACCOUNT,
    USER,
    PARENT,
    ORGANIZATION,
    SHARES,
    QOS,
    DEFAULT_QOS,
    DEFAULT_ACCOUNT,
    ADMIN_LEVEL,
};

static const char *association_field(const struct listed_rule *rule, enum field field, struct brief *number)
{
    const AssociationRecord *record = rule->association;
    *number = format_number(record->shares);
    const char *const values[] = {
        [NAME] = record->user ? record->user : record->account,
        [DESCRIPTION] = listed_rule_description(rule),
        [ACCOUNT] = record->account,
        [USER] = record->user,
        [PARENT] = record->parent,
        [ORGANIZATION] = listed_rule_organization(rule),
        [SHARES] = number->text,
        [QOS] = listed_rule_qos(rule),
        [DEFAULT_QOS] = listed_rule_default_qos(rule),
        [DEFAULT_ACCOUNT] = rule->usual ? rule->usual->association->account : NULL,
        [ADMIN_LEVEL] = !record->user ? NULL
                        : record->uid ? "None"
                                      : "Administrator",
    };
    return values[field];
}

static const char *qos_field(const struct listed_rule *rule, enum field field, struct brief *number)
{
    *number = format_number(rule->qos->priority);
    const char *const values[ADMIN_LEVEL + 1] = {
        [NAME] = rule->qos->name,
        [QOS] = rule->qos->name,
        [DESCRIPTION] = listed_rule_description(rule),
        [PRIORITY] = number->text,
        [FLAGS] = rule->qos->outranks_partition ? "OverPartQOS" : NULL,
    };
    return values[field];
}

static void of_rule(struct text *text, const void *row, const struct sheet_column *column)
{
    const struct shown *shown = row;
    struct brief number;
    const char *value = (shown->rule->qos ? qos_field : association_field)(shown->rule, column->detail[0], &number);
    if (column->detail[0] == ACCOUNT && shown->order->as_tree)
        text_printf(text, "%*s", (int)shown->rule->row->depth, "");
    text_add(text, value ? value : "");
}

static const struct config *config_of(const void *row)
{
    return client_config(((const struct shown *)row)->order->client);
}

static void cluster_name(struct text *text, const void *row, const struct sheet_column *column)
{
    text_add(text, config_of(row)->cluster_name);
}

static void controller_host(struct text *text, const void *row, const struct sheet_column *column)
{
    text_add(text, config_of(row)->controller_host);
}

static void controller_port(struct text *text, const void *row, const struct sheet_column *column)
{
    text_add(text, format_number(config_of(row)->controller_port).text);
}

static void limit(struct text *text, const void *row, const struct sheet_column *column)
{
    const struct shown *shown = row;
    limits_render(text, column, shown->rule, !shown->order->without_inherited);
}

#define FIELD(which) of_rule, .detail = { which }
static const struct sheet_column columns[] = {
    { "Account", 2, "Account", 10, FIELD(ACCOUNT) },
    { "Acct", 4, "Account", 10, FIELD(ACCOUNT) },
    { "AdminLevel", 2, "Admin", 9, FIELD(ADMIN_LEVEL) },
    { "Clusters", 1, "Cluster", 10, cluster_name },
    { "ControlHost", 8, "ControlHost", 15, controller_host },
    { "ControlPort", 8, "ControlPort", 12, controller_port },
    { "DefaultAccount", 8, "Def Acct", 10, FIELD(DEFAULT_ACCOUNT) },
    { "DefaultQOS", 8, "Def QOS", 9, FIELD(DEFAULT_QOS) },
    { "Description", 1, "Descr", 20, FIELD(DESCRIPTION) },
    { "FairShare", 1, "Share", 9, FIELD(SHARES) },
    { "Shares", 1, "Share", 9, FIELD(SHARES) },
    { "Flags", 2, "Flags", 20, FIELD(FLAGS) },
    { "Name", 1, "Name", 10, FIELD(NAME) },
    { "Organization", 1, "Org", 20, FIELD(ORGANIZATION) },
    { "ParentName", 4, "ParentName", 10, FIELD(PARENT) },
    { "Priority", 3, "Priority", 10, FIELD(PRIORITY) },
    { "QOSLevel", 1, "QOS", 20, FIELD(QOS) },
    { "Users", 1, "User", 10, FIELD(USER) },

    { "GraceTime", 3, "GraceTime", 10, .fixed = "00:00:00" },
    { "GrpCPUMins", 7, "GrpCPUMins", 11 },
    { "GrpTRESMins", 8, "GrpTRESMins", 13 },
    { "GrpTRESRunMins", 8, "GrpTRESRunMins", 13 },
    { "MaxCPUMinsPerJob", 7, "MaxCPUMins", 11 },
    { "MaxTRESMinsPerJob", 8, "MaxTRESMins", 13 },
    { "MaxTRESPerNode", 11, "MaxTRESPerNode", 14 },
    { "MinTRESPerJob", 4, "MinTRES", 13 },
    { "Partition", 4, "Partition", 10 },
    { "Preempt", 7, "Preempt", 10 },
    { "PreemptExemptTime", 8, "PreemptExemptTime", 19 },
    { "PreemptMode", 8, "PreemptMode", 11, .fixed = "cluster" },
    { "RPC", 3, "RPC", 5 },
    { "UsageFactor", 6, "UsageFactor", 11, .fixed = "1.000000" },
    { "UsageThreshold", 6, "UsageThres", 10 },
    { 0 },
};

static const struct {
    enum entity entity;
    const char *alone, *with_associations;
} layouts[] = {
    { ACCOUNTS, "Account,Descr,Org",
      "Cluster,ParentName,User,Share,Priority,GrpJobs,GrpNodes,GrpCPUs,GrpMem,GrpSubmit,GrpWall,GrpCPUMins,MaxJobs,"
      "MaxNodes,MaxCPUs,MaxSubmit,MaxWall,MaxCPUMins,QOS,DefaultQOS" },
    { USERS, "User,DefaultAccount,Admin",
      "Cluster,Account,Partition,Share,Priority,MaxJobs,MaxNodes,MaxCPUs,MaxSubmit,MaxWall,MaxCPUMins,QOS,DefaultQOS" },
    { ASSOCIATIONS,
      "Cluster,Account,User,Partition,Share,Priority,GrpJobs,GrpTRES,GrpSubmit,GrpWall,GrpTRESMins,MaxJobs,MaxTRES,"
      "MaxTRESPerNode,MaxSubmit,MaxWall,MaxTRESMins,QOS,DefaultQOS,GrpTRESRunMins",
      "" },
    { QOS_LEVELS,
      "Name,Priority,GraceTime,Preempt,PreemptExemptTime,PreemptMode,Flags%40,UsageThres,UsageFactor,GrpTRES,"
      "GrpTRESMins,GrpTRESRunMins,GrpJobs,GrpSubmit,GrpWall,MaxTRES,MaxTRESPerNode,MaxTRESMins,MaxWall,MaxTRESPU,"
      "MaxJobsPU,MaxSubmitPU,MaxTRESPA,MaxJobsPA,MaxSubmitPA,MinTRES",
      "" },
    { CLUSTERS,
      "Cluster,ControlHost,ControlPort,RPC,Share,GrpJobs,GrpTRES,GrpSubmit,MaxJobs,MaxTRES,MaxSubmit,MaxWall,QOS,"
      "DefaultQOS",
      "" },
};

static const char *usual_format(struct order *order)
{
    size_t i = 0;
    while (layouts[i].entity != order->entity)
        i++;
    return arena_take(&order->memory, xasprintf("%s,%s", layouts[i].alone,
                                                order->with_associations ? layouts[i].with_associations : ""));
}

static bool find_column(const char *name, struct sheet_column *column, const void *context)
{
    enum { TREE_WIDTH = -20 };
    struct order *order = (struct order *)context;
    if (sheet_find(name, column, columns)) {
        if (order->as_tree && column->detail[0] == ACCOUNT)
            column->width = TREE_WIDTH;
        return true;
    }
    if (!limits_find(name, column, &order->memory))
        return false;
    column->render = limit;
    return true;
}

/* Equal names keep the order of the tree. */
static int compare_names(const void *left, const void *right, void *entity)
{
    const struct listed_rule *a = *(const struct listed_rule *const *)left,
                             *b = *(const struct listed_rule *const *)right;
    int order = *(enum entity *)entity == USERS ? strcmp(a->association->user, b->association->user)
                                                : strcmp(a->association->account, b->association->account);
    return order ? order : (a > b) - (a < b);
}

int sacctmgr_show(struct order *order)
{
    const struct listed_rule **rules = NULL;
    const char *format = order->format ? order->format : usual_format(order);
    struct sheet sheet;
    struct error err;
    size_t count;
    /* An account is found by one of its users only among the associations. */
    bool with_associations = order->with_associations || order->conditions[BY_USER];
    if (sheet_parse(&sheet, format, find_column, order, &order->memory, &err) < 0 ||
        !(rules = sacctmgr_select(order, with_associations, &count, &err)))
        return client_report("sacctmgr", &err, NULL);
    bool is_by_name = order->entity & (USERS | ACCOUNTS);
    if (is_by_name && (!order->as_tree || order->entity == USERS))
        qsort_r(rules, count, sizeof(struct listed_rule *), compare_names, &order->entity);
    sheet_print_heading(&sheet, &order->style);
    const struct listed_rule *last = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct listed_rule *rule = rules[i];
        if (is_by_name && !order->with_associations && rule->association->user)
            rule = order->entity == USERS ? rule->usual : rule->parent;
        if (rule != last)
            sheet_print_row(&sheet, &order->style, &(struct shown){ order, last = rule });
    }
    return EXIT_SUCCESS;
}
