/* size.c - the FastSchedule table. */
#include "ctld/model/size.h"

#include <inttypes.h>
#include <sys/param.h>

struct amount {
    uint64_t value;
    bool is_open, is_short, uses_report;
};

static bool falls_short(uint64_t reported, uint64_t configured, uint32_t percent)
{
    return (unsigned __int128)reported * 100 < (unsigned __int128)configured * percent;
}

static struct amount judge(enum size_rule rule, uint64_t configured, const uint64_t *reported, uint32_t percent)
{
    bool asks_node = rule == SIZE_AS_REPORTED || !configured;
    if (!reported)
        return (struct amount){ .value = configured, .is_open = asks_node };
    bool is_short = rule != SIZE_AS_CONFIGURED && falls_short(*reported, configured, percent);
    if (asks_node || is_short)
        return (struct amount){ .value = *reported, .is_short = is_short, .uses_report = true };
    return (struct amount){ .value = configured };
}

/* Few lines give it, so under config_overrides a line without it means none. An old agent does not report it. */
static struct amount judge_tmp(const struct config *config, uint64_t configured, const Hardware *reported)
{
    if (config->size_rule == SIZE_AS_CONFIGURED || (reported && !reported->has_tmp_mib))
        return (struct amount){ .value = configured };
    return judge(config->size_rule, configured, reported ? &reported->tmp_mib : NULL, config->min_memory_percent);
}

struct sizing size_judge(const struct config *config, const struct node_config *line, const Hardware *reported)
{
    uint64_t reported_cpus = reported ? reported->cpus : 0;
    struct amount cpus = judge(config->size_rule, line->cpus, reported ? &reported_cpus : NULL, 100);
    struct amount memory =
        judge(config->size_rule, line->memory_mib, reported ? &reported->memory_mib : NULL, config->min_memory_percent);
    struct amount tmp = judge_tmp(config, line->tmp_disk_mib, reported);
    struct grain grain =
        reported && cpus.uses_report
            ? topology_grain(cpus.value, reported->sockets, reported->cores_per_socket, reported->threads_per_core)
            : topology_grain(cpus.value, line->sockets, line->cores_per_socket, line->threads_per_core);
    uint64_t reserved_cpus = MIN(topology_reserved_cpus(line, grain), cpus.value);
    return (struct sizing){
        .total = { cpus.value, memory.value, tmp.value },
        .size = { cpus.value - reserved_cpus, memory.value - MIN(line->reserved_memory_mib, memory.value), tmp.value },
        .grain = grain,
        .cpus_open = cpus.is_open,
        .memory_open = memory.is_open,
        .tmp_open = tmp.is_open,
        .is_undersized = cpus.is_short || memory.is_short || tmp.is_short,
        .uses_report = cpus.uses_report || memory.uses_report,
        .uses_reported_tmp = tmp.uses_report,
        .uses_reported_topology = cpus.uses_report,
    };
}

char *size_describe_shortfall(const struct config *config, const struct node_config *line, const Hardware *reported)
{
    const struct {
        const char *key, *unit;
        uint64_t reported, configured;
        uint32_t percent;
    } rows[] = {
        { "RealMemory", "M", reported->memory_mib, line->memory_mib, config->min_memory_percent },
        { "CPUs", "", reported->cpus, line->cpus, 100 },
        { "TmpDisk", "M", reported->tmp_mib, reported->has_tmp_mib ? line->tmp_disk_mib : 0,
          config->min_memory_percent },
    };
    struct text text = { 0 };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (falls_short(rows[i].reported, rows[i].configured, rows[i].percent))
            text_printf(&text, "%sLow %s (reported %" PRIu64 "%s, configured %" PRIu64 "%s)", text.length ? ", " : "",
                        rows[i].key, rows[i].reported, rows[i].unit, rows[i].configured, rows[i].unit);
    return text_take(&text);
}

uint64_t size_sockets(const struct sizing *sizing)
{
    return sizing->total.cpus / sizing->grain.socket;
}

uint64_t size_socket_cores(const struct sizing *sizing)
{
    return sizing->grain.socket / sizing->grain.core;
}
