/* oracle_sizes.c - weighs a node's line against its report. */
#include "testsuite/unit/oracle_sizes.h"

#include <sys/param.h>

enum { AS_REPORTED, AS_CONFIGURED, CONFIG_OVERRIDES };
enum { PLENTY = 1 << 28 };

static uint32_t weigh(uint32_t mode, uint32_t line, uint32_t report)
{
    if (!line || mode == AS_REPORTED)
        return report;
    return mode == AS_CONFIGURED ? MIN(line, report) : line;
}

static struct amounts after_report(uint32_t mode, const struct amounts *line, const struct amounts *report)
{
    bool has_drifted = mode == AS_CONFIGURED && report->memory_mib * 100 >= line->memory_mib * 99;
    struct amounts size = *line;
    size.cpus = weigh(mode, line->cpus, report->cpus);
    size.memory_mib = weigh(has_drifted ? CONFIG_OVERRIDES : mode, line->memory_mib, report->memory_mib);
    if (mode == CONFIG_OVERRIDES)
        return size;
    size.tmp_mib = weigh(mode, line->tmp_mib, report->tmp_mib);
    for (int type = 0; type < GPU_TYPES; type++) {
        bool is_learned = mode == AS_REPORTED || !gpus_total(line->gpus);
        size.gpus[type] = MIN(report->gpus[type], is_learned ? PLENTY : line->gpus[type] + line->gpus[UNTYPED]);
    }
    return size;
}

static struct room at_best(const struct sketch *sketch, const struct sketch_node *node)
{
    const struct amounts *line = &node->line;
    uint32_t mode = sketch->fast_schedule;
    struct room room = { *line, node->nics };
    room.amounts.cpus = weigh(mode, line->cpus, PLENTY);
    room.amounts.memory_mib = weigh(mode, line->memory_mib, PLENTY);
    if (mode == CONFIG_OVERRIDES)
        return room;
    room.amounts.tmp_mib = weigh(mode, line->tmp_mib, PLENTY);
    room.nics = weigh(mode, node->nics, PLENTY);
    room.types_are_open = true;
    if (gpus_total(line->gpus) ? mode == AS_REPORTED : sketch->expects_gpus)
        room.amounts.gpus[UNTYPED] = PLENTY;
    return room;
}

struct room oracle_room(const struct sketch *sketch, uint32_t index, bool hopes)
{
    const struct sketch_node *node = &sketch->nodes[index];
    struct room room = { node->line, node->nics };
    if (node->has_reported)
        room.amounts = after_report(sketch->fast_schedule, &node->line, &node->report);
    else if (hopes && !sketch->is_overdue)
        room = at_best(sketch, node);
    room.amounts.cpus -= MIN(room.amounts.cpus, node->spec_cores);
    room.amounts.memory_mib -= MIN(room.amounts.memory_mib, node->spec_memory_mib);
    return room;
}
