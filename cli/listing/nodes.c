/* nodes.c - one row for each thing that can be shown of nodes and partitions. */
#include "cli/listing/nodes.h"

#include "common/base/hostlist.h"
#include "common/base/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

static const struct state_words {
    const char *upper, *lower, *brief;
    uint64_t rank; /* sinfo lists the highest first */
} states[] = {
    [NODE_STATE__UNKNOWN] = { "UNKNOWN", "unknown", "unk", 0 },
    [NODE_STATE__IS_DOWN] = { "DOWN", "down", "down", 1 },
    [NODE_STATE__IDLE] = { "IDLE", "idle", "idle", 2 },
    [NODE_STATE__ALLOCATED] = { "ALLOCATED", "allocated", "alloc", 3 },
    [NODE_STATE__MIXED] = { "MIXED", "mixed", "mix", 4 },
};

static const struct state_words *words_of(const NodeRow *node)
{
    return &states[enum_name(&node_state__descriptor, node->state) ? node->state : NODE_STATE__UNKNOWN];
}

static const struct power_words {
    const char *flag, *mark;
    uint64_t rank;
} powers[] = {
    [POWER__POWERED_UP] = { "", "", 0 },
    [POWER__POWERED_DOWN] = { "POWERED_DOWN", "~", 1024 },
    [POWER__ASKED_FOR] = { "POWERING_UP", "#", 512 },
    [POWER__BOOTING] = { "POWERING_UP", "#", 512 },
    [POWER__POWERING_DOWN] = { "POWERING_DOWN", "%", 256 },
};

static const struct power_words *power_of(const NodeRow *node)
{
    return &powers[node->has_power && enum_name(&power__descriptor, node->power) ? node->power : POWER__POWERED_UP];
}

const char *node_power_word(const NodeRow *node)
{
    return power_of(node)->flag;
}

static bool shows_maintenance(const NodeRow *node)
{
    return node->in_maintenance && !node->drained && !node->used_cpus && node->state != NODE_STATE__IS_DOWN;
}

const char *node_state_word(const NodeRow *node, bool is_short)
{
    if (shows_maintenance(node))
        return "maint";
    if (node->in_reservation && !node->drained && node->state == NODE_STATE__IDLE)
        return is_short ? "resv" : "reserved";
    if (node->drained && node->used_cpus)
        return is_short ? "drng" : "draining";
    if (node->drained)
        return is_short ? "drain" : "drained";
    return is_short ? words_of(node)->brief : words_of(node)->lower;
}

static void widen(struct spread *spread, uint64_t value, bool is_first)
{
    spread->least = is_first ? value : MIN(spread->least, value);
    spread->most = MAX(spread->most, value);
}

void node_group_add(struct node_group *group, const NodeRow *node)
{
    bool is_out = node->drained || node->not_responding || node->state == NODE_STATE__IS_DOWN ||
                  node->state == NODE_STATE__UNKNOWN;
    uint64_t used = MIN(node->used_cpus, node->size->cpus);
    const uint64_t amounts[SPREAD_COUNT] = {
        [SPREAD_CPUS] = node->size->cpus,
        [SPREAD_MEMORY] = node->size->memory_mib,
        [SPREAD_DISK] = node->tmp_disk_mib,
        [SPREAD_WEIGHT] = node->weight,
        [SPREAD_SOCKETS] = node->size->sockets,
        [SPREAD_CORES] = node->size->cores_per_socket,
        [SPREAD_THREADS] = node->size->threads_per_core,
    };
    for (size_t i = 0; i < SPREAD_COUNT; i++)
        widen(&group->spreads[i], amounts[i], !group->node);
    if (!group->node) {
        group->node = node;
        group->size = node->size;
        group->report = node->report;
    }
    strings_add(&group->names, node->name);
    group->nodes[used ? USAGE_ALLOCATED : is_out ? USAGE_OTHER : USAGE_IDLE]++;
    group->cpus[USAGE_ALLOCATED] += used;
    group->cpus[is_out ? USAGE_OTHER : USAGE_IDLE] += node->size->cpus - used;
}

static void add_state(struct cell *cell, const NodeRow *node, bool is_short)
{
    cell_set(cell, node_state_word(node, is_short),
             words_of(node)->rank + (node->drained ? 8 : 0) + (node->not_responding ? 16 : 0) +
                 (node->in_reservation ? 32 : 0) + (node->in_maintenance ? 64 : 0) +
                 (node->is_to_power_down ? 128 : 0) + power_of(node)->rank);
    text_add(&cell->text, node->in_maintenance && !shows_maintenance(node) ? "$" : "");
    const char *mark = power_of(node)->mark;
    text_add(&cell->text, *mark ? mark : node->is_to_power_down ? "!" : node->not_responding ? "*" : "");
}

static void state_long(struct cell *cell, const void *node)
{
    add_state(cell, node, false);
}

static void state_short(struct cell *cell, const void *node)
{
    add_state(cell, node, true);
}

const char *node_base_word(const NodeRow *node)
{
    return words_of(node)->lower;
}

void node_add_flags(const NodeRow *node, const char *separator, struct text *text)
{
    const struct {
        bool holds;
        const char *word;
    } flags[] = {
        { node->has_power, "CLOUD" },
        { node->drained, "DRAIN" },
        { node->is_dynamic, "DYNAMIC_NORM" },
        { node->in_maintenance, "MAINTENANCE" },
        { node->in_reservation, "RESERVED" },
        { node->is_to_power_down, "POWER_DOWN" },
        { *node_power_word(node) != '\0', node_power_word(node) },
        { node->not_responding, "NOT_RESPONDING" },
    };
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (flags[i].holds)
            text_add_item(text, separator, flags[i].word);
}

static void state_with_flags(struct cell *cell, const void *node)
{
    text_add(&cell->text, words_of(node)->upper);
    node_add_flags(node, "+", &cell->text);
}

static void lower_state_with_flags(struct cell *cell, const void *node)
{
    state_with_flags(cell, node);
    for (char *c = cell->text.data; *c; c++)
        *c = (char)tolower((unsigned char)*c);
}

static void name_list(struct cell *cell, const void *field)
{
    const struct strings *names = field;
    AUTO_FREE char *list = hostlist_fold(names->items, names->count);
    text_add(&cell->text, list);
}

static void name_count(struct cell *cell, const void *field)
{
    cell_set_number(cell, ((const struct strings *)field)->count);
}

static void usage_two(struct cell *cell, const void *field)
{
    const uint64_t *counts = field;
    text_printf(&cell->text, "%" PRIu64 "/%" PRIu64, counts[USAGE_ALLOCATED], counts[USAGE_IDLE]);
}

static void usage_four(struct cell *cell, const void *field)
{
    const uint64_t *counts = field;
    usage_two(cell, field);
    text_printf(&cell->text, "/%" PRIu64 "/%" PRIu64, counts[USAGE_OTHER],
                counts[USAGE_ALLOCATED] + counts[USAGE_IDLE] + counts[USAGE_OTHER]);
}

static void at_least(struct cell *cell, const void *field)
{
    const struct spread *spread = field;
    cell_set_number(cell, spread->least);
    text_add(&cell->text, spread->most > spread->least ? "+" : "");
}

/* For the spreads of the sockets, the cores and the threads, which follow one another. */
static void topology(struct cell *cell, const void *field)
{
    const struct spread *spreads = field;
    for (size_t i = 0; i < 3; i++) {
        text_add(&cell->text, i ? ":" : "");
        at_least(cell, &spreads[i]);
    }
    cell->rank = spreads[0].least << 40 | spreads[1].least << 20 | spreads[2].least;
}

/* An older controller sends no ids. */
static void used_gres_with_ids(struct cell *cell, const void *field)
{
    const NodeRow *node = field;
    cell_string(cell, node->used_gres_with_ids ? &node->used_gres_with_ids : &node->used_gres);
}

static void host_name(struct cell *cell, const void *field)
{
    const NodeRow *node = field;
    text_add(&cell->text, node->hostname ? node->hostname : node->name);
}

static void address(struct cell *cell, const void *field)
{
    const NodeRow *node = field;
    text_add(&cell->text, node->address ? node->address : node->name);
}

static void reason_user(struct cell *cell, const void *field)
{
    const NodeRow *node = field;
    if (node->has_reason_uid)
        cell_user(cell, &node->reason_uid);
}

static void reason_user_and_id(struct cell *cell, const void *field)
{
    const NodeRow *node = field;
    reason_user(cell, node);
    if (node->has_reason_uid)
        text_printf(&cell->text, "(%u)", node->reason_uid);
}

static void node_tres(struct cell *cell, const void *field)
{
    const Hardware *size = field;
    text_printf(&cell->text, "cpu=%u,mem=%s,billing=%u", size->cpus, format_memory(size->memory_mib).text, size->cpus);
    cell_add_tres(cell, size->gres);
}

static void used_tres(struct cell *cell, const void *field)
{
    const NodeRow *node = field;
    if (node->used_cpus)
        text_printf(&cell->text, "cpu=%" PRIu64, node->used_cpus);
    if (node->used_memory_mib)
        text_printf(&cell->text, ",mem=%s", format_memory(node->used_memory_mib).text);
    cell_add_tres(cell, node->used_gres);
}

static void effective_cpus(struct cell *cell, const void *field)
{
    const NodeRow *node = field;
    cell_set_number(cell, node->size->cpus - node->reserved_cpus);
}

static void reserved(struct cell *cell, const void *field)
{
    const NodeRow *node = field;
    if (node->reserved_cpus)
        text_printf(&cell->text, "CoreSpecCount=%u", node->reserved_cores);
    if (node->reserved_memory_mib)
        text_printf(&cell->text, "%sMemSpecLimit=%" PRIu64, node->reserved_cpus ? " " : "", node->reserved_memory_mib);
}

static void reported_size(struct cell *cell, const void *field)
{
    const Hardware *hardware = ((const Report *)field)->hardware;
    text_printf(&cell->text, "cpu=%u,mem=%" PRIu64 "M", hardware->cpus, hardware->memory_mib);
    cell_add_tres(cell, hardware->gres);
}

static void starred_name(struct cell *cell, const void *field)
{
    const PartitionRow *partition = field;
    text_printf(&cell->text, "%s%s", partition->name, partition->is_default ? "*" : "");
}

static void availability(struct cell *cell, const void *field)
{
    const char *state = ((const PartitionRow *)field)->state;
    for (size_t i = 0; state[i] && i < strlen("inact"); i++)
        text_printf(&cell->text, "%c", tolower((unsigned char)state[i]));
}

static void limit_or_infinite(struct cell *cell, const void *field)
{
    uint32_t minutes = *(const uint32_t *)field;
    cell_set(cell, minutes == MINUTES_UNLIMITED ? "infinite" : format_limit_short(minutes).text, minutes);
}

static void default_time(struct cell *cell, const void *field)
{
    if (*(const uint32_t *)field)
        limit_or_infinite(cell, field);
}

static void job_size(struct cell *cell, const void *field)
{
    uint32_t most = *(const uint32_t *)field;
    if (most)
        text_printf(&cell->text, "%s%u", most > 1 ? "1-" : "", most);
}

static void default_memory(struct cell *cell, const void *field)
{
    const PartitionRow *partition = field;
    if (partition->has_default_memory_per_cpu_mib)
        text_printf(&cell->text, "DefMemPerCPU=%" PRIu64, partition->default_memory_per_cpu_mib);
    else if (partition->has_default_memory_per_node_mib)
        text_printf(&cell->text, "DefMemPerNode=%" PRIu64, partition->default_memory_per_node_mib);
}

static void max_memory(struct cell *cell, const void *field)
{
    const PartitionRow *partition = field;
    if (partition->has_max_memory_per_cpu_mib)
        text_printf(&cell->text, "MaxMemPerCPU=%" PRIu64, partition->max_memory_per_cpu_mib);
    else if (partition->has_max_memory_per_node_mib)
        text_printf(&cell->text, "MaxMemPerNode=%" PRIu64, partition->max_memory_per_node_mib);
}

static void add_rule(struct cell *cell, const char *kind, const char *allowed, const char *denied)
{
    bool denies = denied && !allowed;
    text_printf(&cell->text, "%s%s%s=%s", cell->text.length ? " " : "", denies ? "Deny" : "Allow", kind,
                denies    ? denied
                : allowed ? allowed
                          : "ALL");
}

static void access_rules(struct cell *cell, const void *field)
{
    const PartitionRow *partition = field;
    add_rule(cell, "Groups", partition->allowed_groups, NULL);
    add_rule(cell, "Accounts", partition->allowed_accounts, partition->denied_accounts);
    add_rule(cell, "Qos", partition->allowed_qos, partition->denied_qos);
}

static void root_only(struct cell *cell, const void *field)
{
    text_add(&cell->text, ((const PartitionRow *)field)->is_root_only ? "yes" : "no");
}

static void sharing(struct cell *cell, const void *field)
{
    text_add(&cell->text, ((const PartitionRow *)field)->is_exclusive ? "EXCLUSIVE" : "NO");
}

static void partition_tres(struct cell *cell, const void *field)
{
    const PartitionRow *partition = field;
    text_printf(&cell->text, "cpu=%" PRIu64 ",mem=%s,node=%u,billing=%" PRIu64, partition->cpus,
                format_memory(partition->memory_mib).text, partition->nodes, partition->cpus);
}

#define GROUP(member) .offset = offsetof(struct node_group, member)
#define SPREAD(which) GROUP(spreads[which]), .traits = BLURS
#define NODE VIA(struct node_group, node)
#define NODE_HAS(member) NODE, .offset = offsetof(NodeRow, member)
#define SIZE VIA(struct node_group, size)
#define SIZE_HAS(member) SIZE, .offset = offsetof(Hardware, member)
#define REPORT VIA(struct node_group, report)
#define REPORT_HAS(member) REPORT, .offset = offsetof(Report, member)
#define PARTITION .traits = OF_PARTITION, VIA(struct node_group, partition)
#define PARTITION_HAS(member) PARTITION, .offset = offsetof(PartitionRow, member)

const struct column node_columns[] = {
    { 'N', "NodeList", "NODELIST", name_list, GROUP(names), .traits = OF_GROUP | IS_HOST_LIST },
    { 'D', "Nodes", "NODES", name_count, GROUP(names), .traits = OF_GROUP },
    { 'A', "NodeAI", "NODES(A/I)", usage_two, GROUP(nodes), .traits = OF_GROUP },
    { 'F', "NodeAIOT", "NODES(A/I/O/T)", usage_four, GROUP(nodes), .traits = OF_GROUP },
    { 'C', "CPUsState", "CPUS(A/I/O/T)", usage_four, GROUP(cpus), .traits = OF_GROUP },
    { 'c', "CPUs", "CPUS", at_least, SPREAD(SPREAD_CPUS) },
    { 'm', "Memory", "MEMORY", at_least, SPREAD(SPREAD_MEMORY) },
    { 't', "StateCompact", "STATE", state_short, NODE, .fixed = "n/a" },
    { 'T', "StateLong", "STATE", state_long, NODE, .fixed = "n/a" },
    { 0, "StateComplete", "STATECOMPLETE", state_with_flags, NODE, .fixed = "n/a", .traits = ONLY_IN_BRACES },
    { 0, "StateComplete", "STATECOMPLETE", lower_state_with_flags, NODE, .fixed = "n/a" },
    { 'n', "NodeHost", "HOSTNAMES", host_name, NODE },
    { 'o', "NodeAddr", "NODE_ADDR", address, NODE },
    { 'f', "Features", "AVAIL_FEATURES", cell_string, NODE_HAS(features), "(null)", IS_FREE_TEXT },
    { 'b', "features_act", "ACTIVE_FEATURES", cell_string, NODE_HAS(features), "(null)", IS_FREE_TEXT },
    { 'w', "Weight", "WEIGHT", at_least, SPREAD(SPREAD_WEIGHT) },
    { 'd', "Disk", "TMP_DISK", at_least, SPREAD(SPREAD_DISK) },
    { 'E', "Reason", "REASON", cell_string, NODE_HAS(reason), "none", IS_FREE_TEXT },
    { 'H', "TimeStamp", "TIMESTAMP", cell_date, NODE_HAS(reason_ms), "Unknown" },
    { 'u', "User", "USER", reason_user, NODE, .fixed = "Unknown" },
    { 'U', "UserLong", "USER", reason_user_and_id, NODE, .fixed = "Unknown" },
    { 0, "Comment", "COMMENT", cell_string, NODE_HAS(comment), "(null)", IS_FREE_TEXT },
    { 0, "Zone", "ZONE", cell_string, NODE_HAS(zone), "(null)", IS_FREE_TEXT },
    { 0, "EffectiveCPUs", "EFFECTIVE_CPUS", effective_cpus, NODE },
    { 0, "Reserved", "RESERVED", reserved, NODE, .fixed = "" },
    { 0, "AllocCPUs", "ALLOCCPUS", cell_u64, NODE_HAS(used_cpus) },
    { 0, "AllocMem", "ALLOCMEM", cell_u64, NODE_HAS(used_memory_mib) },
    { 0, "AllocTRES", "ALLOC_TRES", used_tres, NODE },
    { 0, "CfgTRES", "CFG_TRES", node_tres, SIZE },
    { 0, "SizeFrom", "SIZE_FROM", cell_string, NODE_HAS(size_from) },
    { 0, "Partitions", "PARTITIONS", cell_string, NODE_HAS(partitions) },
    { 'G', "Gres", "GRES", cell_string, SIZE_HAS(gres), "(null)" },
    { 0, "GresUsed", "GRES_USED", cell_string, NODE_HAS(used_gres), "(null)", ONLY_IN_BRACES },
    { 0, "GresUsed", "GRES_USED", used_gres_with_ids, NODE, .fixed = "(null)" },
    { 0, "GresUsedIds", "GRES_USED", used_gres_with_ids, NODE, .fixed = "(null)" },
    { 'X', "Sockets", "SOCKETS", at_least, SPREAD(SPREAD_SOCKETS) },
    { 'Y', "Cores", "CORES", at_least, SPREAD(SPREAD_CORES) },
    { 'Z', "Threads", "THREADS", at_least, SPREAD(SPREAD_THREADS) },
    { 'z', "SocketCoreThread", "S:C:T", topology, SPREAD(SPREAD_SOCKETS) },
    { 'v', "Version", "VERSION", cell_string, REPORT_HAS(version), "N/A" },
    { 0, "Port", "PORT", cell_u32, REPORT_HAS(port), "N/A", BLURS },
    { 0, "Reported", "REPORTED", reported_size, REPORT, .fixed = "(null)" },
    { 0, "ReportTime", "REPORT_TIME", cell_date, REPORT_HAS(at_ms), "None" },
    { 0, "SlurmdStartTime", "SLURMD_START_TIME", cell_date, REPORT_HAS(started_ms), "None" },
    { 'V', "Cluster", "CLUSTER", cell_cluster, .fixed = "N/A" },

    { 'P', "Partition", "PARTITION", starred_name, PARTITION },
    { 'R', "PartitionName", "PARTITION", cell_string, PARTITION_HAS(name) },
    { 0, "#P", "PARTITION", cell_u64, GROUP(partition_index), .traits = OF_PARTITION }, /* to sort by */
    { 'a', "Available", "AVAIL", availability, PARTITION },
    { 0, "PartitionState", "STATE", cell_string, PARTITION_HAS(state) },
    { 0, "Default", "DEFAULT", cell_yes_no, PARTITION_HAS(is_default) },
    { 0, "AdmitInfeasible", "ADMIT_INFEASIBLE", cell_yes_no, PARTITION_HAS(admit_infeasible) },
    { 'l', "Time", "TIMELIMIT", limit_or_infinite, PARTITION_HAS(max_minutes) },
    { 0, "MaxTime", "MAX_TIME", cell_limit, PARTITION_HAS(max_minutes) },
    { 'L', "DefaultTime", "DEFAULTTIME", default_time, PARTITION_HAS(default_minutes), "n/a" },
    { 0, "DefaultTimeLong", "DEFAULTTIME", cell_limit_unless_0, PARTITION_HAS(default_minutes), "NONE" },
    { 's', "Size", "JOB_SIZE", job_size, PARTITION_HAS(max_nodes), "1-infinite" },
    { 0, "MaxNodes", "MAX_NODES", cell_u32_unless_0, PARTITION_HAS(max_nodes), "UNLIMITED" },
    { 0, "DefaultMemory", "DEFAULT_MEMORY", default_memory, PARTITION, .fixed = "DefMemPerNode=UNLIMITED" },
    { 0, "AllNodes", "ALL_NODES", cell_string, PARTITION_HAS(node_list), "(null)" },
    { 0, "TotalNodes", "TOTAL_NODES", cell_u32, PARTITION_HAS(nodes) },
    { 0, "TotalCPUs", "TOTAL_CPUS", cell_u64, PARTITION_HAS(cpus) },
    { 0, "TRES", "TRES", partition_tres, PARTITION },
    { 0, "MaxMemory", "MAX_MEMORY", max_memory, PARTITION, .fixed = "MaxMemPerNode=UNLIMITED" },
    { 0, "AccessRules", "ACCESS_RULES", access_rules, PARTITION },
    { 'g', "Groups", "GROUPS", cell_string, PARTITION_HAS(allowed_groups), "all" },
    { 'r', "Root", "ROOT", root_only, PARTITION },
    { 0, "RootOnly", "ROOT_ONLY", cell_yes_no, PARTITION_HAS(is_root_only) },
    { 0, "DisableRootJobs", "DISABLE_ROOT_JOBS", cell_yes_no, PARTITION_HAS(bars_root) },
    { 0, "ReqResv", "REQ_RESV", cell_yes_no, PARTITION_HAS(needs_reservation) },
    { 'h', "OverSubscribe", "OVERSUBSCRIBE", sharing, PARTITION },
    { 'B', "MaxCPUsPerNode", "MAX_CPUS_PER_NODE", cell_u32_unless_0, PARTITION_HAS(max_node_cpus), "UNLIMITED" },
    { 'I', "PriorityJobFactor", "PRIO_JOB_FACTOR", cell_u32, PARTITION_HAS(priority_job_factor) },
    { 'p', "PriorityTier", "PRIO_TIER", cell_u32, PARTITION_HAS(priority_tier) },
    { 0, "Priority", "PRIO_TIER", cell_u32, PARTITION_HAS(priority_tier) },
    { 0, "QOS", "QOS", cell_string, PARTITION_HAS(qos), "N/A" },

    /* What Muster lacks reads as it does in Slurm while it is not in use. */
    { 'S', "AllocNodes", "ALLOCNODES", .fixed = "all" },
    { 'O', "CPUsLoad", "CPU_LOAD", .fixed = "N/A" },
    { 0, "Extra", "EXTRA", .fixed = "(null)" },
    { 'e', "FreeMem", "FREE_MEM", .fixed = "N/A" },
    { 'M', "PreemptMode", "PREEMPT_MODE", .fixed = "OFF" },
    { 0 },
};
