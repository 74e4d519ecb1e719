/* invent.c - no expression draws twice, so that a seed means the same to every compiler. */
#include "testsuite/unit/invent.h"

#include "testsuite/unit/world.h"

#include <sys/param.h>

static bool one_in(uint64_t *seed, uint32_t odds)
{
    return draw(seed, odds) == 0;
}

static uint32_t up_to(uint64_t *seed, uint32_t most)
{
    return 1 + draw(seed, most);
}

/* 0, or once in `odds` times a number from 1 to `most`. */
static uint32_t maybe(uint64_t *seed, uint32_t odds, uint32_t most)
{
    return one_in(seed, odds) ? up_to(seed, most) : 0;
}

/* ---- Clusters */

static struct amounts invent_line(uint64_t *seed)
{
    struct amounts line = { 0 };
    line.cpus = one_in(seed, 5) ? 0 : 1 + up_to(seed, 7);
    line.memory_mib = one_in(seed, 5) ? 0 : 1000 * up_to(seed, 8);
    line.tmp_mib = 100 * maybe(seed, 2, 4);
    if (one_in(seed, 5)) {
        line.gpus[UNTYPED] = up_to(seed, 4);
    } else {
        line.gpus[A100] = maybe(seed, 3, 4);
        line.gpus[T4] = maybe(seed, 2, 4);
    }
    return line;
}

struct amounts invent_good_report(uint64_t *seed, const struct amounts *line)
{
    struct amounts report = *line;
    report.cpus += line->cpus ? maybe(seed, 3, 3) : 1 + up_to(seed, 7);
    report.memory_mib += 1000 * (line->memory_mib ? maybe(seed, 3, 2) : up_to(seed, 8));
    report.tmp_mib += 100 * maybe(seed, 2, 3);
    enum gpu_type type = one_in(seed, 2) ? A100 : T4;
    report.gpus[UNTYPED] = 0;
    report.gpus[type] += line->gpus[UNTYPED] + maybe(seed, 3, 2);
    return report;
}

/* One part is smaller. Memory lands on either side of the 1% that it may fall short. */
static void shrink(uint64_t *seed, struct amounts *report, const struct amounts *line)
{
    uint32_t *gpus = &report->gpus[report->gpus[A100] ? A100 : T4];
    switch (draw(seed, 5)) {
    case 0:
        report->cpus = up_to(seed, report->cpus);
        break;
    case 1:
        report->memory_mib /= 2;
        break;
    case 2:
        report->memory_mib = MAX(line->memory_mib, 1000) / 100 * 99 - draw(seed, 2);
        break;
    case 3:
        report->tmp_mib /= 2;
        break;
    default:
        *gpus /= 2;
    }
}

static struct sketch_node invent_node(uint64_t *seed)
{
    struct sketch_node node = { .line = invent_line(seed) };
    node.report = invent_good_report(seed, &node.line);
    if (one_in(seed, 3))
        shrink(seed, &node.report, &node.line);
    node.has_reported = !one_in(seed, 3);
    node.features = draw(seed, 1U << SKETCH_FEATURES);
    node.nics = maybe(seed, 2, 2);
    node.spec_cores = maybe(seed, 6, 1);
    node.spec_memory_mib = 250 * maybe(seed, 6, 2);
    node.weight = draw(seed, 3);
    return node;
}

static struct sketch_partition invent_partition(uint64_t *seed, uint32_t node_count)
{
    struct sketch_partition partition = { .nodes = 1 };
    for (uint32_t i = 1; i < node_count; i++)
        partition.nodes |= (unsigned)!one_in(seed, 4) << i;
    partition.max_minutes = 30 * maybe(seed, 2, 4);
    partition.max_nodes = maybe(seed, 3, 4);
    partition.max_memory_mib = 1000 * maybe(seed, 3, 6);
    if (one_in(seed, 2))
        partition.default_cpu_memory_mib = 250 * maybe(seed, 2, 4);
    else
        partition.default_node_memory_mib = 1000 * maybe(seed, 2, 4);
    partition.is_root_only = one_in(seed, 15);
    partition.allowed_account = one_in(seed, 10) ? "physics" : NULL;
    return partition;
}

struct sketch invent_cluster(uint64_t *seed)
{
    struct sketch sketch = { .node_count = 1 + up_to(seed, SKETCH_NODES - 1) };
    sketch.partition_count = 1 + up_to(seed, SKETCH_PARTITIONS - 1);
    sketch.fast_schedule = draw(seed, 3);
    sketch.expects_gpus = !one_in(seed, 4);
    sketch.is_overdue = one_in(seed, 6);
    for (uint32_t i = 0; i < SKETCH_LICENSES; i++)
        sketch.licenses[i] = up_to(seed, 4);
    for (uint32_t i = 0; i < sketch.node_count; i++)
        sketch.nodes[i] = invent_node(seed);
    for (uint32_t i = 0; i < sketch.partition_count; i++)
        sketch.partitions[i] = invent_partition(seed, sketch.node_count);
    sketch.partitions[0].is_root_only = false;
    if (one_in(seed, 3)) {
        sketch.limits.minutes = 30 * draw(seed, 3);
        sketch.limits.nodes = draw(seed, 4);
        sketch.limits.cpus = 4 * draw(seed, 4);
        sketch.limits.gpus = draw(seed, 4);
    }
    sketch.reserved_nodes = one_in(seed, 3) ? draw(seed, 1U << sketch.node_count) : 0;
    return sketch;
}

/* ---- Requests */

static void add_number(struct text *line, const char *option, uint32_t value)
{
    if (value)
        text_printf(line, " %s%u", option, value);
}

/* One of the names PREFIX0, PREFIX1, ..., or two. */
static void add_names(uint64_t *seed, struct text *line, const char *option, char prefix, uint32_t count)
{
    uint32_t first = draw(seed, count);
    text_printf(line, " %s %c%u", option, prefix, first);
    if (one_in(seed, 3))
        text_printf(line, ",%c%u", prefix, (first + up_to(seed, count - 1)) % count);
}

static void add_tasks(uint64_t *seed, struct text *line)
{
    uint32_t nodes = maybe(seed, 3, 4);
    add_number(line, "-N ", nodes);
    if (nodes && one_in(seed, 3))
        text_printf(line, "-%u", nodes + up_to(seed, 3));
    add_number(line, "-n ", maybe(seed, 2, 12));
    add_number(line, "--ntasks-per-node=", maybe(seed, 6, 4));
    add_number(line, "--mincpus=", maybe(seed, 8, 8));
}

/* [TYPE:]N, and sometimes a second such item. */
static void add_gpu_counts(uint64_t *seed, struct text *line, const char *option, const char *name, uint32_t most)
{
    enum gpu_type type = one_in(seed, 2) ? UNTYPED : up_to(seed, GPU_TYPES - 1);
    text_printf(line, " %s=%s%s%s%u", option, name, sketch_gpu_types[type], type ? ":" : "", up_to(seed, most));
    if (!one_in(seed, type == A100 ? 3 : 20))
        return;
    type = one_in(seed, 5) ? UNTYPED : T4;
    text_printf(line, ",%s%s%s%u", name, sketch_gpu_types[type], type ? ":" : "", up_to(seed, most));
}

/* Returns whether it asks for GPUs. */
static bool add_gres(uint64_t *seed, struct text *line)
{
    bool in_all = one_in(seed, 5), per_node = one_in(seed, 6), per_task = one_in(seed, 9);
    uint32_t nics = maybe(seed, 8, 2);
    if (per_node && one_in(seed, 2)) {
        add_gpu_counts(seed, line, "--gres", "gpu:", 4);
        if (nics)
            text_printf(line, ",nic:%u", nics);
    } else {
        if (per_node)
            add_gpu_counts(seed, line, "--gpus-per-node", "", 4);
        add_number(line, "--gres=nic:", nics);
    }
    if (in_all)
        add_gpu_counts(seed, line, "--gpus", "", 8);
    if (per_task)
        add_gpu_counts(seed, line, "--gpus-per-task", "", 2);
    return in_all || per_node || per_task;
}

static void add_sizes(uint64_t *seed, struct text *line, bool has_gpus)
{
    if (one_in(seed, has_gpus ? 3 : 60))
        add_number(line, "--cpus-per-gpu=", up_to(seed, 3));
    else
        add_number(line, "-c ", maybe(seed, 3, 5));
    if (one_in(seed, has_gpus ? 4 : 60))
        add_number(line, "--mem-per-gpu=", 500 * up_to(seed, 6));
    else if (one_in(seed, 3))
        text_printf(line, " --mem=%u", 500 * draw(seed, 18));
    else
        add_number(line, "--mem-per-cpu=", 250 * maybe(seed, 3, 10));
    add_number(line, "--tmp=", 50 * maybe(seed, 9, 8));
}

/* In a form, a letter stands for a feature and # for a count. */
static void add_constraint(uint64_t *seed, struct text *line)
{
    static const char *const forms[] = { "a",         "a",       "a&b",     "a|b",    "a|b&c",   "a&(b|c)",
                                         "[a|b]",     "c&[a|b]", "[a|b|c]", "a*#",    "a*#&b*#", "a*#&b",
                                         "[a*#&b*#]", "[a]",     "[a*#]",   "(a|b)*#" };
    uint32_t first = draw(seed, SKETCH_FEATURES);
    text_add(line, " -C '");
    for (const char *at = forms[draw(seed, COUNT_OF(forms))]; *at; at++) {
        if (*at == '#')
            text_printf(line, "%u", up_to(seed, 2));
        else if (*at >= 'a' && *at <= 'c')
            text_add(line, one_in(seed, 20) ? "rde" : sketch_features[(first + *at - 'a') % SKETCH_FEATURES]);
        else
            text_add_bytes(line, at, 1);
    }
    text_add(line, "'");
}

static void add_licenses(uint64_t *seed, struct text *line)
{
    text_printf(line, " -L %s", one_in(seed, 15) ? "sovler" : sketch_licenses[0]);
    text_printf(line, ":%u", up_to(seed, 3));
    if (one_in(seed, 3))
        text_printf(line, ",%s:%u", sketch_licenses[1], up_to(seed, 3));
}

const char *invent_request(uint64_t *seed, const struct sketch *sketch)
{
    struct text line = { 0 };
    if (one_in(seed, 2))
        add_names(seed, &line, "-p", 'p', sketch->partition_count);
    add_tasks(seed, &line);
    add_sizes(seed, &line, add_gres(seed, &line));
    if (one_in(seed, 4))
        add_constraint(seed, &line);
    if (one_in(seed, 8))
        add_names(seed, &line, "-w", 'n', sketch->node_count);
    if (one_in(seed, 8))
        add_names(seed, &line, "-x", 'n', sketch->node_count);
    if (one_in(seed, 9))
        add_licenses(seed, &line);
    if (one_in(seed, 5))
        text_printf(&line, " -t %u", 15 * draw(seed, 8));
    if (one_in(seed, sketch->reserved_nodes ? 3 : 50))
        text_add(&line, " --reservation=r");
    if (one_in(seed, 3))
        text_add(&line, one_in(seed, 4) ? " -A biology" : " -A physics");
    return arena_take(&world.arena, text_take(&line));
}
