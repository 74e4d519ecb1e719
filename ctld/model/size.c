/* size.c - the FastSchedule table. */
#include "ctld/model/size.h"

#include <inttypes.h>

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

struct sizing size_judge(const struct config *config, struct size configured, const struct size *reported)
{
    struct amount cpus = judge(config->size_rule, configured.cpus, reported ? &reported->cpus : NULL, 100);
    struct amount memory = judge(config->size_rule, configured.memory_mib, reported ? &reported->memory_mib : NULL,
                                 config->min_memory_percent);
    return (struct sizing){
        .size = { cpus.value, memory.value },
        .cpus_open = cpus.is_open,
        .memory_open = memory.is_open,
        .is_undersized = cpus.is_short || memory.is_short,
        .uses_report = cpus.uses_report || memory.uses_report,
    };
}

char *size_describe_shortfall(const struct config *config, struct size configured, struct size reported)
{
    struct text text = { 0 };
    if (falls_short(reported.memory_mib, configured.memory_mib, config->min_memory_percent))
        text_printf(&text, "Low RealMemory (reported %" PRIu64 "M, configured %" PRIu64 "M)", reported.memory_mib,
                    configured.memory_mib);
    if (falls_short(reported.cpus, configured.cpus, 100))
        text_printf(&text, "%sLow CPUs (reported %" PRIu64 ", configured %" PRIu64 ")", text.length ? ", " : "",
                    reported.cpus, configured.cpus);
    return text_take(&text);
}
