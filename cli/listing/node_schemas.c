/* node_schemas.c - one row for each member of the JSON of a node, a partition and a reservation. */
#include "cli/listing/nodes.h"
#include "cli/listing/reservations.h"
#include "cli/listing/schemas.h"

#include <inttypes.h>
#include <sys/param.h>

static void base_state(struct cell *cell, const void *node)
{
    text_add(&cell->text, node_base_word(node));
}

static void state_flags(struct cell *cell, const void *node)
{
    node_add_flags(node, ",", &cell->text);
}

static void idle_cpus(struct cell *cell, const void *field)
{
    const NodeRow *node = field;
    cell_set_number(cell, node->size->cpus - MIN(node->used_cpus, node->size->cpus));
}

static void one(struct cell *cell, const void *row)
{
    cell_set_number(cell, 1);
}

#define NODE(function)                                                                                                 \
    {                                                                                                                  \
        .render = (function), VIA(struct node_group, node)                                                             \
    }

static const struct member node_members[] = {
    { "name", AS_TEXT, FROM("NodeList") },
    { "hostname", AS_TEXT, FROM("NodeHost") },
    { "address", AS_TEXT, FROM("NodeAddr") },
    { "port", AS_NUMBER, FROM("Port") },
    { "partitions", AS_LIST, FROM("Partitions") },
    { "state", AS_TEXT, NODE(base_state) },
    { "state_flags", AS_LIST, NODE(state_flags) },
    { "reason", AS_TEXT, FROM("Reason") },
    { "reason_changed_at", AS_DATE, FROM("TimeStamp") },
    { "reason_set_by_user", AS_TEXT_OR_NULL, FROM("User") },
    { "comment", AS_TEXT, FROM("Comment") },
    { "features", AS_TEXT, FROM("Features") },
    { "active_features", AS_TEXT, FROM("features_act") },
    { "weight", AS_NUMBER, FROM("Weight") },
    { "cpus", AS_NUMBER, FROM("CPUs") },
    { "sockets", AS_NUMBER, FROM("Sockets") },
    { "cores", AS_NUMBER, FROM("Cores") },
    { "threads", AS_NUMBER, FROM("Threads") },
    { "real_memory", AS_NUMBER, FROM("Memory") },
    { "temporary_disk", AS_NUMBER, FROM("Disk") },
    { "gres", AS_TEXT, FROM("Gres") },
    { "tres", AS_TEXT, FROM("CfgTRES") },
    { "size_from", AS_TEXT, FROM("SizeFrom") },
    { "alloc_cpus", AS_NUMBER, FROM("AllocCPUs") },
    { "idle_cpus", AS_NUMBER, NODE(idle_cpus) },
    { "alloc_memory", AS_NUMBER, FROM("AllocMem") },
    { "gres_used", AS_TEXT, FROM("GresUsed") },
    { "tres_used", AS_TEXT_OR_NULL, FROM("AllocTRES") },
    { "tres_weighted", AS_REAL, FROM("AllocCPUs") },
    { "slurmd_version", AS_TEXT, FROM("Version") },
    { "slurmd_start_time", AS_DATE, FROM("SlurmdStartTime") },
    { "boards", AS_NUMBER, { .render = one } },
    { "gres_drained", AS_TEXT, { .fixed = "N/A" } },
    { "next_state_after_reboot", AS_TEXT, { .fixed = "invalid" } },

    /* What Muster lacks. */
    { "architecture", AS_TEXT },
    { "boot_time", AS_NUMBER },
    { "burstbuffer_network_address", AS_TEXT },
    { "cpu_binding", AS_NUMBER },
    { "cpu_load", AS_NUMBER_OR_NULL },
    { "extra", AS_TEXT },
    { "free_memory", AS_NUMBER_OR_NULL },
    { "last_busy", AS_NUMBER },
    { "mcs_label", AS_TEXT },
    { "next_state_after_reboot_flags", AS_LIST },
    { "operating_system", AS_TEXT },
    { "owner", AS_NUMBER_OR_NULL },
    { 0 },
};

const struct schema node_schema = { "nodes", node_columns, node_members };

static void partition_flags(struct cell *cell, const void *field)
{
    const PartitionRow *partition = field;
    const char *const words[] = {
        partition->is_default ? "default" : NULL,
        partition->bars_root ? "no_root" : NULL,
        partition->is_root_only ? "root_only" : NULL,
        partition->needs_reservation ? "reservation_required" : NULL,
    };
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (words[i])
            text_add_item(&cell->text, ",", words[i]);
}

#define PARTITION(member, function)                                                                                    \
    {                                                                                                                  \
        .render = (function), VIA(struct node_group, partition), .offset = offsetof(PartitionRow, member)              \
    }

static const struct member partition_members[] = {
    { "name", AS_TEXT, FROM("PartitionName") },
    { "state", AS_TEXT, FROM("PartitionState") },
    { "flags", AS_LIST, PARTITION(base, partition_flags) },
    { "nodes", AS_TEXT, FROM("AllNodes") },
    { "total_nodes", AS_NUMBER, FROM("TotalNodes") },
    { "total_cpus", AS_NUMBER, FROM("TotalCPUs") },
    { "tres", AS_TEXT, FROM("TRES") },
    { "qos", AS_TEXT, FROM("QOS") },
    { "priority_job_factor", AS_NUMBER, FROM("PriorityJobFactor") },
    { "priority_tier", AS_NUMBER, FROM("PriorityTier") },
    { "allowed_groups", AS_TEXT, FROM("Groups") },
    { "allowed_accounts", AS_TEXT, PARTITION(allowed_accounts, cell_string) },
    { "denied_accounts", AS_TEXT, PARTITION(denied_accounts, cell_string) },
    { "allowed_qos", AS_TEXT, PARTITION(allowed_qos, cell_string) },
    { "denied_qos", AS_TEXT, PARTITION(denied_qos, cell_string) },
    { "default_time_limit", AS_MINUTES, FROM("DefaultTime") },
    { "max_time_limit", AS_MINUTES, FROM("MaxTime") },
    { "maximum_nodes_per_job", AS_NUMBER_OR_NULL, FROM("MaxNodes") },
    { "maximum_cpus_per_node", AS_NUMBER_OR_NULL, FROM("MaxCPUsPerNode") },
    { "default_memory_per_cpu", AS_NUMBER_OR_NULL, PARTITION(default_memory_per_cpu_mib, cell_u64_unless_0) },
    { "default_memory_per_node", AS_NUMBER_OR_NULL, PARTITION(default_memory_per_node_mib, cell_u64_unless_0) },
    { "maximum_memory_per_cpu", AS_NUMBER_OR_NULL, PARTITION(max_memory_per_cpu_mib, cell_u64_unless_0) },
    { "maximum_memory_per_node", AS_NUMBER_OR_NULL, PARTITION(max_memory_per_node_mib, cell_u64_unless_0) },

    /* What Muster lacks. */
    { "allowed_allocation_nodes", AS_TEXT },
    { "alternative", AS_TEXT },
    { "billing_weights", AS_TEXT },
    { "min_nodes_per_job", AS_NUMBER },
    { "over_time_limit", AS_NUMBER_OR_NULL },
    { "preemption_grace_time", AS_NUMBER },
    { "preemption_mode", AS_LIST },
    { 0 },
};

const struct schema partition_schema = { "partitions", node_columns, partition_members };

static void reserved_tres(struct cell *cell, const void *row)
{
    text_printf(&cell->text, "cpu=%" PRIu64, ((const ReservationRow *)row)->cpus);
}

static const struct member reservation_members[] = {
    { "name", AS_TEXT, FROM("Name") },
    { "state", AS_TEXT, FROM("State") },
    { "start_time", AS_DATE, FROM("StartTime") },
    { "end_time", AS_DATE, FROM("EndTime") },
    { "node_list", AS_TEXT, FROM("NodeList") },
    { "node_count", AS_NUMBER, FROM("Nodes") },
    { "core_count", AS_NUMBER, FROM("Cores") },
    { "tres", AS_TEXT, { .render = reserved_tres } },
    { "partition", AS_TEXT, FROM("Partition") },
    { "flags", AS_LIST, FROM("Flags") },
    { "users", AS_TEXT, FROM("Users") },
    { "accounts", AS_TEXT, FROM("Accounts") },

    /* What Muster lacks. */
    { "burst_buffer", AS_TEXT },
    { "core_spec_cnt", AS_NUMBER },
    { "features", AS_TEXT },
    { "groups", AS_TEXT },
    { "licenses", AS_TEXT },
    { "max_start_delay", AS_NUMBER },
    { "watts", AS_NUMBER_OR_NULL },
    { 0 },
};

const struct schema reservation_schema = { "reservations", reservation_columns, reservation_members };
