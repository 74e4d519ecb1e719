/* sketch.c - writes a sketch as slurm.conf, and plays its agents. */
#include "testsuite/unit/sketch.h"

#include "ctld/model/node.h"
#include "testsuite/unit/site.h"
#include "testsuite/unit/world.h"

const char *const sketch_features[] = { "red", "blue", "fast" };
const char *const sketch_licenses[] = { "solver", "viewer" };
const char *const sketch_gpu_types[] = { [UNTYPED] = "", [A100] = "a100", [T4] = "t4" };

uint32_t gpus_total(const uint32_t gpus[GPU_TYPES])
{
    return gpus[UNTYPED] + gpus[A100] + gpus[T4];
}

static void add_number(struct text *text, const char *key, uint32_t value)
{
    if (value)
        text_printf(text, " %s=%u", key, value);
}

static char *gres_list(const struct amounts *amounts, uint32_t nics)
{
    struct text list = { 0 };
    for (int type = 0; type < GPU_TYPES; type++)
        if (amounts->gpus[type])
            text_printf(&list, "%sgpu:%s%s%u", list.length ? "," : "", sketch_gpu_types[type], type ? ":" : "",
                        amounts->gpus[type]);
    if (nics)
        text_printf(&list, "%snic:%u", list.length ? "," : "", nics);
    return arena_take(&world.arena, text_take(&list));
}

static void add_amounts(struct text *text, const struct amounts *amounts, uint32_t nics)
{
    add_number(text, "CPUs", amounts->cpus);
    add_number(text, "RealMemory", amounts->memory_mib);
    add_number(text, "TmpDisk", amounts->tmp_mib);
    if (gpus_total(amounts->gpus) || nics)
        text_printf(text, " Gres=%s", gres_list(amounts, nics));
}

static void add_node(struct text *text, const struct sketch_node *node, uint32_t index)
{
    const char *separator = " Features=";
    text_printf(text, "NodeName=n%u", index);
    add_amounts(text, &node->line, node->nics);
    add_number(text, "CoreSpecCount", node->spec_cores);
    add_number(text, "MemSpecLimit", node->spec_memory_mib);
    add_number(text, "Weight", node->weight);
    for (int i = 0; i < SKETCH_FEATURES; i++) {
        if (node->features >> i & 1) {
            text_printf(text, "%s%s", separator, sketch_features[i]);
            separator = ",";
        }
    }
    if (node->has_reported) {
        text_add(text, " # reports");
        add_amounts(text, &node->report, 0);
    }
    text_add(text, "\n");
}

static void add_partition(struct text *text, const struct sketch_partition *partition, uint32_t index)
{
    const char *separator = " Nodes=";
    text_printf(text, "PartitionName=p%u%s", index, index ? "" : " Default=YES");
    for (int i = 0; i < SKETCH_NODES; i++) {
        if (partition->nodes >> i & 1) {
            text_printf(text, "%sn%d", separator, i);
            separator = ",";
        }
    }
    add_number(text, "MaxTime", partition->max_minutes);
    add_number(text, "MaxNodes", partition->max_nodes);
    add_number(text, "MaxMemPerNode", partition->max_memory_mib);
    add_number(text, "DefMemPerCPU", partition->default_cpu_memory_mib);
    add_number(text, "DefMemPerNode", partition->default_node_memory_mib);
    if (partition->allowed_account)
        text_printf(text, " AllowAccounts=%s", partition->allowed_account);
    text_add(text, partition->is_root_only ? " RootOnly=YES\n" : "\n");
}

static bool has_limits(const struct sketch *sketch)
{
    return sketch->limits.minutes || sketch->limits.nodes || sketch->limits.cpus || sketch->limits.gpus;
}

const char *sketch_describe(const struct sketch *sketch)
{
    struct text text = { 0 };
    text_printf(&text, "FastSchedule=%u GresTypes=nic%s Licenses=%s:%u,%s:%u%s\n", sketch->fast_schedule,
                sketch->expects_gpus ? ",gpu" : "", sketch_licenses[0], sketch->licenses[0], sketch_licenses[1],
                sketch->licenses[1], sketch->is_overdue ? " # RegistrationTimeout has passed" : "");
    if (has_limits(sketch))
        text_printf(&text, "AccountingStorageEnforce=limits # %u minutes, %u nodes, %u CPUs, %u GPUs\n",
                    sketch->limits.minutes, sketch->limits.nodes, sketch->limits.cpus, sketch->limits.gpus);
    if (sketch->reserved_nodes)
        text_printf(&text, "# reservation r has the nodes %#x\n", sketch->reserved_nodes);
    for (uint32_t i = 0; i < sketch->node_count; i++)
        add_node(&text, &sketch->nodes[i], i);
    for (uint32_t i = 0; i < sketch->partition_count; i++)
        add_partition(&text, &sketch->partitions[i], i);
    return arena_take(&world.arena, text_take(&text));
}

void sketch_enlist(const struct sketch *sketch, uint32_t index)
{
    const struct amounts *report = &sketch->nodes[index].report;
    Enlist *message = enlistment(world.cluster->nodes[index]->name, report->cpus, report->memory_mib);
    Hardware *hardware = message->report->hardware;
    hardware->sockets = hardware->threads_per_core = 1;
    hardware->cores_per_socket = report->cpus;
    hardware->gres = gpus_total(report->gpus) ? gres_list(report, 0) : NULL;
    SET(hardware, knows_gres, true);
    SET(hardware, tmp_mib, report->tmp_mib);
    enlist_with(message);
}

static void add_limits(const struct sketch *sketch)
{
    static const char *const accounts[] = { "other", "physics", "biology" };
    const uint32_t amounts[MEASURE_COUNT] = {
        [MEASURE__WALL_MINUTES] = sketch->limits.minutes,
        [MEASURE__NODES] = sketch->limits.nodes,
        [MEASURE__CPUS] = sketch->limits.cpus,
        [MEASURE__GPUS] = sketch->limits.gpus,
    };
    for (size_t i = 0; i < COUNT_OF(accounts); i++) {
        site_add_account(accounts[i], "root", 1);
        site_add_user(accounts[i], USER, NULL);
    }
    for (Measure measure = 0; measure < (Measure)MEASURE_COUNT; measure++)
        if (amounts[measure])
            site_limit(rules_qos(world.cluster, "normal"), SCOPE__PER_JOB, measure, amounts[measure]);
}

static void add_reservation(const struct sketch *sketch)
{
    AUTO_TEXT struct text nodes = { 0 };
    for (int i = 0; i < SKETCH_NODES; i++)
        if (sketch->reserved_nodes >> i & 1)
            text_add_item(&nodes, ",", briefly("n%d", i).text);
    site_reserve("r", nodes.data, 100 * HOUR, 101 * HOUR, USER);
}

void sketch_start(const struct sketch *sketch)
{
    start(sketch_describe(sketch));
    if (has_limits(sketch))
        add_limits(sketch);
    if (sketch->reserved_nodes)
        add_reservation(sketch);
    for (uint32_t i = 0; i < sketch->node_count; i++)
        if (sketch->nodes[i].has_reported)
            sketch_enlist(sketch, i);
    if (sketch->is_overdue)
        pass_time(11 * MINUTE);
}
