/* show.c - `sacctmgr show`. The usual columns are Slurm's, with blanks for what Muster does not have. */
#include "cli/listing/table.h"
#include "cli/sacctmgr/limits.h"
#include "cli/sacctmgr/sacctmgr.h"
#include "common/base/units.h"

#include <stdlib.h>
#include <string.h>

struct shown {
    const struct order *order;
    const struct listed_rule *rule;
};

enum rule_field {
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

static const char *association_field(const struct listed_rule *rule, enum rule_field field, struct brief *number)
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

static const char *qos_field(const struct listed_rule *rule, enum rule_field field, struct brief *number)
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

static void of_rule(struct cell *cell, const void *row)
{
    const struct shown *shown = row;
    struct brief number;
    const char *value =
        (shown->rule->qos ? qos_field : association_field)(shown->rule, cell->column->detail[0], &number);
    if (cell->column->detail[0] == ACCOUNT && shown->order->as_tree)
        text_printf(&cell->text, "%*s", (int)shown->rule->row->depth, "");
    text_add(&cell->text, value ? value : "");
}

static const struct config *config_of(const void *row)
{
    return client_config(((const struct shown *)row)->order->client);
}

static void cluster_name(struct cell *cell, const void *row)
{
    text_add(&cell->text, config_of(row)->cluster_name);
}

static void controller_host(struct cell *cell, const void *row)
{
    text_add(&cell->text, config_of(row)->controller_host);
}

static void controller_port(struct cell *cell, const void *row)
{
    text_add(&cell->text, format_number(config_of(row)->controller_port).text);
}

static void limit(struct cell *cell, const void *row)
{
    const struct shown *shown = row;
    limits_render(&cell->text, cell->column, shown->rule, !shown->order->without_inherited);
}

#define FIELD(which) of_rule, .detail = { which }
static const struct column columns[] = {
    { 0, "Account", "Account", FIELD(ACCOUNT), .width = 10, .shortest = 2 },
    { 0, "Acct", "Account", FIELD(ACCOUNT), .width = 10, .shortest = 4 },
    { 0, "AdminLevel", "Admin", FIELD(ADMIN_LEVEL), .width = 9, .shortest = 2 },
    { 0, "Clusters", "Cluster", cluster_name, .width = 10, .shortest = 1 },
    { 0, "ControlHost", "ControlHost", controller_host, .width = 15, .shortest = 8 },
    { 0, "ControlPort", "ControlPort", controller_port, .width = 12, .shortest = 8 },
    { 0, "DefaultAccount", "Def Acct", FIELD(DEFAULT_ACCOUNT), .width = 10, .shortest = 8 },
    { 0, "DefaultQOS", "Def QOS", FIELD(DEFAULT_QOS), .width = 9, .shortest = 8 },
    { 0, "Description", "Descr", FIELD(DESCRIPTION), .width = 20, .shortest = 1 },
    { 0, "FairShare", "Share", FIELD(SHARES), .width = 9, .shortest = 1 },
    { 0, "Shares", "Share", FIELD(SHARES), .width = 9, .shortest = 1 },
    { 0, "Flags", "Flags", FIELD(FLAGS), .width = 20, .shortest = 2 },
    { 0, "Name", "Name", FIELD(NAME), .width = 10, .shortest = 1 },
    { 0, "Organization", "Org", FIELD(ORGANIZATION), .width = 20, .shortest = 1 },
    { 0, "ParentName", "ParentName", FIELD(PARENT), .width = 10, .shortest = 4 },
    { 0, "Priority", "Priority", FIELD(PRIORITY), .width = 10, .shortest = 3 },
    { 0, "QOSLevel", "QOS", FIELD(QOS), .width = 20, .shortest = 1 },
    { 0, "Users", "User", FIELD(USER), .width = 10, .shortest = 1 },

    { 0, "GraceTime", "GraceTime", .fixed = "00:00:00", .width = 10, .shortest = 3 },
    { 0, "GrpCPUMins", "GrpCPUMins", .width = 11, .shortest = 7 },
    { 0, "GrpTRESMins", "GrpTRESMins", .width = 13, .shortest = 8 },
    { 0, "GrpTRESRunMins", "GrpTRESRunMins", .width = 13, .shortest = 8 },
    { 0, "MaxCPUMinsPerJob", "MaxCPUMins", .width = 11, .shortest = 7 },
    { 0, "MaxTRESMinsPerJob", "MaxTRESMins", .width = 13, .shortest = 8 },
    { 0, "MaxTRESPerNode", "MaxTRESPerNode", .width = 14, .shortest = 11 },
    { 0, "MinTRESPerJob", "MinTRES", .width = 13, .shortest = 4 },
    { 0, "Partition", "Partition", .width = 10, .shortest = 4 },
    { 0, "Preempt", "Preempt", .width = 10, .shortest = 7 },
    { 0, "PreemptExemptTime", "PreemptExemptTime", .width = 19, .shortest = 8 },
    { 0, "PreemptMode", "PreemptMode", .fixed = "cluster", .width = 11, .shortest = 8 },
    { 0, "RPC", "RPC", .width = 5, .shortest = 3 },
    { 0, "UsageFactor", "UsageFactor", .fixed = "1.000000", .width = 11, .shortest = 6 },
    { 0, "UsageThreshold", "UsageThres", .width = 10, .shortest = 6 },
    { 0 },
};

void sacctmgr_tabulate_fields(struct text *page)
{
    columns_tabulate(columns, "field", page);
}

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

static const struct column *find_column(const char *name, void *context, struct error *err)
{
    enum { TREE_WIDTH = -20 };
    struct order *order = context;
    struct column *column = arena_alloc(&order->memory, 1, sizeof *column);
    const struct column *listed = format_find_in_table(name, (void *)columns, err);
    if (listed) {
        *column = *listed;
        if (order->as_tree && column->detail[0] == ACCOUNT)
            column->width = TREE_WIDTH;
        return column;
    }
    if (!limits_find(name, column, &order->memory))
        return NULL;
    column->render = limit;
    return column;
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
    const char *fields = order->format ? order->format : usual_format(order);
    struct format format;
    struct error err;
    size_t count;
    /* An account is found by one of its users only among the associations. */
    bool with_associations = order->with_associations || order->conditions[BY_USER];
    if (format_parse_sheet(&format, fields, find_column, order, &order->memory, &err) < 0 ||
        !(rules = sacctmgr_select(order, with_associations, &count, &err)))
        return client_report("sacctmgr", &err, NULL);
    bool is_by_name = order->entity & (USERS | ACCOUNTS);
    if (is_by_name && (!order->as_tree || order->entity == USERS))
        qsort_r(rules, count, sizeof(struct listed_rule *), compare_names, &order->entity);
    format_delimit(&format, order->style.parsability, "|");
    if (!order->style.no_heading)
        table_print_heading(&format);
    const struct listed_rule *last = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct listed_rule *rule = rules[i];
        if (is_by_name && !order->with_associations && rule->association->user)
            rule = order->entity == USERS ? rule->usual : rule->parent;
        if (rule != last)
            table_print_row(&format, &(struct shown){ order, last = rule });
    }
    return EXIT_SUCCESS;
}
