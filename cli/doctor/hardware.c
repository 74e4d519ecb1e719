/* hardware.c - holds a node's line against what its agent reports or, if that is not heard, against `musterd -C`. */
#include "cli/doctor/checks.h"

#include <inttypes.h>
#include <string.h>

enum { SPARE_MEMORY_PERCENT = 10 }; /* lines commonly leave some to the system */

struct comparison {
    struct text less, more, unlike; /* lists of "CPUs=4 for 8" */
};

static void comparison_clear(struct comparison *comparison)
{
    text_clear(&comparison->less);
    text_clear(&comparison->more);
    text_clear(&comparison->unlike);
}

static void add_pair(struct text *list, const char *key, uint64_t found, uint64_t promised)
{
    text_printf(list, "%s%s%" PRIu64 " for %" PRIu64, list->length ? ", " : "", key, found, promised);
}

/* What a line leaves out is learned from the agent. */
static void compare_amount(struct comparison *comparison, const char *key, uint64_t found, uint64_t promised,
                           uint64_t least_percent, uint64_t most_percent)
{
    unsigned __int128 scaled = (unsigned __int128)found * 100;
    if (scaled < (unsigned __int128)promised * least_percent)
        add_pair(&comparison->less, key, found, promised);
    else if (promised && most_percent && scaled > (unsigned __int128)promised * most_percent)
        add_pair(&comparison->more, key, found, promised);
}

static void compare_cpus(struct comparison *comparison, const struct node_config *line, const Hardware *found)
{
    bool counts_cores = line->cpus == found->sockets * found->cores_per_socket;
    if (!counts_cores)
        compare_amount(comparison, "CPUs=", found->cpus, line->cpus, 100, 100);
    /* A line that gives only CPUs has a socket for each, and means nothing by that. */
    if (line->cpus != found->cpus || !found->sockets || (line->cores_per_socket <= 1 && line->threads_per_core <= 1))
        return;
    if (line->sockets != found->sockets)
        add_pair(&comparison->unlike, "Sockets=", found->sockets, line->sockets);
    if (line->threads_per_core != found->threads_per_core)
        add_pair(&comparison->unlike, "ThreadsPerCore=", found->threads_per_core, line->threads_per_core);
}

/* By name only. Types are the controller's to match, and it drains a node with the reason. */
static void compare_gres(struct comparison *comparison, const struct node_config *line, const Hardware *found)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct gres_list has, promises = line->gres_list;
    if (gres_parse_node(found->gres, &has, &arena, &(struct error){ 0 }) < 0)
        return;
    for (size_t i = 0; i < promises.count; i++) {
        const char *name = promises.items[i].name;
        bool is_told = gres_mentions((struct gres_list){ promises.items, i }, name);
        AUTO_FREE char *key = xasprintf("Gres=%s:", name);
        if (!is_told && (gres_mentions(has, name) || (found->knows_gres && gres_is_gpu(name))))
            compare_amount(comparison, key, gres_count(has, name, NULL), gres_count(promises, name, NULL), 100, 100);
    }
}

static void note(const struct config *config, const struct node_config *line, bool is_heard,
                 const struct comparison *comparison, struct chart *chart)
{
    static const char *const outcomes[] = {
        [SIZE_AS_REPORTED] = "scheduled at the smaller size",
        [SIZE_AT_LEAST_CONFIGURED] = "drained for that",
        [SIZE_AS_CONFIGURED] = "given jobs as if it had it all",
    };
    const char *source = is_heard ? "its agent reports" : "`musterd -C` finds";
    bool is_wasted = comparison->more.length && config->size_rule != SIZE_AS_REPORTED;
    if (comparison->less.length) {
        chart_note(chart, config->size_rule == SIZE_AT_LEAST_CONFIGURED ? GRADE_ERROR : GRADE_WARNING,
                   "%s has less than its line, and %s %s: %s %s", line->name, is_heard ? "is" : "would be",
                   outcomes[config->size_rule], source, comparison->less.data);
        chart_advise(chart, "repair the machine, or put that into %s and run `scontrol reconfigure`", line->origin);
    }
    if (is_wasted) {
        chart_note(chart, GRADE_WARNING, "%s has more than its line, which no job gets: %s %s", line->name, source,
                   comparison->more.data);
        chart_advise(chart, "to use it, put that into %s and run `scontrol reconfigure`", line->origin);
    }
    if (comparison->unlike.length) {
        chart_note(chart, GRADE_WARNING, "%s is not laid out as its line says: %s %s", line->name, source,
                   comparison->unlike.data);
        chart_advise(chart, "put what `musterd -C` prints into %s and run `scontrol reconfigure`", line->origin);
    }
    if (!comparison->less.length && !is_wasted && !comparison->unlike.length)
        chart_note(chart, GRADE_OK, "%s has what its line promises", line->name);
}

/* That does not read gres.conf, so the GPUs that it leaves out may be there. */
static int detect(struct patient *patient, Hardware *hardware, struct error *err)
{
    const char *printed = patient_machine(patient, err);
    struct node_config machine;
    if (!printed || config_parse_node(strchrnul(printed, ' '), &machine, &patient->arena, err) < 0)
        return -1;
    hardware->cpus = machine.cpus;
    hardware->memory_mib = machine.memory_mib;
    hardware->sockets = machine.sockets;
    hardware->cores_per_socket = machine.cores_per_socket;
    hardware->threads_per_core = machine.threads_per_core;
    hardware->gres = (char *)machine.gres;
    return 0;
}

static void check_ward(struct patient *patient, const struct ward *ward, struct chart *chart)
{
    __attribute__((cleanup(comparison_clear))) struct comparison comparison = { 0 };
    const struct node_config *line = ward->line;
    uint32_t percent = patient->config->min_memory_percent;
    Hardware found = ward_is_heard(ward) ? *ward->row->report->hardware : (Hardware)HARDWARE__INIT;
    struct error err;
    if (!line->origin) {
        chart_note(chart, GRADE_UNCHECKED, "%s has no line in %s", line->name, patient->config->path);
        return;
    }
    if (!ward_is_heard(ward) && detect(patient, &found, &err) < 0) {
        chart_note(chart, GRADE_UNCHECKED, "%s: %s", line->name, err.text);
        return;
    }
    compare_cpus(&comparison, line, &found);
    compare_amount(&comparison, "RealMemory=", found.memory_mib, line->memory_mib, percent, 100 + SPARE_MEMORY_PERCENT);
    if (found.has_tmp_mib)
        compare_amount(&comparison, "TmpDisk=", found.tmp_mib, line->tmp_disk_mib, percent, 0);
    compare_gres(&comparison, line, &found);
    note(patient->config, line, ward_is_heard(ward), &comparison, chart);
    if (!ward_is_heard(ward) && ((line->gres && !found.gres) || line->tmp_disk_mib))
        chart_note(chart, GRADE_UNCHECKED, "%s: Gres and TmpDisk, which only a running agent reports", line->name);
}

void check_hardware(struct patient *patient, struct chart *chart)
{
    for (size_t i = 0; i < patient->ward_count; i++)
        check_ward(patient, &patient->wards[i], chart);
}
