/* configuration.c - whether this host's files are sound, and are the ones that the controller runs with. */
#include "cli/doctor/checks.h"
#include "common/config/devices.h"
#include "common/config/keys.h"

#include <string.h>

static void take_remark(struct strings *list, const char *line, const char *prefix)
{
    if (starts_with(line, prefix))
        strings_add(list, line + strlen(prefix));
}

/* It also compiles the hook and looks for the site's programs. Returns whether it has given its opinion. */
static bool ask_musterctld(const struct patient *patient, struct remarks *remarks)
{
    AUTO_TEXT struct text output = { 0 };
    AUTO_STRINGS struct strings lines = { 0 };
    int rc =
        patient_run("musterctld", (const char *[3]){ "--check", "-f", patient->path }, &output, &(struct error){ 0 });
    strings_split(&lines, text_get(&output), "\n");
    for (size_t i = 0; i < lines.count; i++) {
        take_remark(&remarks->errors, lines.items[i], "musterctld: error: ");
        take_remark(&remarks->warnings, lines.items[i], "musterctld: warning: ");
    }
    return rc == 0 || remarks->errors.count;
}

static void read_remarks(const struct patient *patient, struct remarks *remarks)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct config *config = config_read(patient->path, CONFIG_WHOLE);
    devices_read(config, NULL, &(struct devices){ 0 }, &arena, &config->remarks);
    remarks_clear(remarks);
    *remarks = config->remarks;
    config->remarks = (struct remarks){ 0 };
    config_destroy(config);
}

static void note_each(struct chart *chart, enum grade grade, const struct strings *lines, const char *advice)
{
    for (size_t i = 0; i < lines->count; i++)
        chart_note(chart, grade, "%s", lines->items[i]);
    chart->is_shown = lines->count;
    chart_advise(chart, "%s", advice);
}

void check_configuration(struct patient *patient, struct chart *chart)
{
    AUTO_REMARKS struct remarks remarks = { 0 };
    if (patient->path && !(patient->roles & ROLE_CONTROLLER && ask_musterctld(patient, &remarks)))
        read_remarks(patient, &remarks);
    if (!patient->config && !remarks.errors.count)
        strings_add(&remarks.errors, patient->config_failure.text);
    note_each(chart, GRADE_ERROR, &remarks.errors,
              patient->path ? "correct that; until then the controller neither starts nor reconfigures with these files"
                            : "or copy the cluster's configuration to one of those places");
    note_each(chart, GRADE_WARNING, &remarks.warnings,
              "correct or remove what is named; the cluster runs in spite of it");
    if (!patient->config)
        chart_note(chart, GRADE_UNCHECKED, "all else, for which it takes a configuration");
    else if (chart_is_blank(chart))
        chart_note(chart, GRADE_OK, "%s", patient->config->path);
}

static void add_difference(struct text *list, const char *key, const char *ours, const char *theirs)
{
    if (strcmp(ours, theirs) != 0)
        text_printf(list, "%s%s is %.200s here, and %.200s for the controller", list->length ? "\n" : "", key,
                    *ours ? ours : "not set", *theirs ? theirs : "not set");
}

static void compare_line(const struct ward *ward, struct text *list)
{
    if (!ward->row || !ward->line->origin)
        return;
    AUTO_FREE char *cpus = xasprintf("CPUs of %s", ward->line->name);
    AUTO_FREE char *memory = xasprintf("RealMemory of %s", ward->line->name);
    add_difference(list, cpus, format_number(ward->line->cpus).text, format_number(ward->row->configured_cpus).text);
    add_difference(list, memory, format_number(ward->line->memory_mib).text,
                   format_number(ward->row->configured_memory_mib).text);
}

void check_settings(struct patient *patient, struct chart *chart)
{
    AUTO_TEXT struct text differences = { 0 };
    struct error err;
    const Reply *reply =
        patient->is_config_whole ? patient_ask(patient, REQUEST__BODY_LIST_SETTINGS, NULL, &err) : NULL;
    if (!reply) {
        chart_note(chart, GRADE_UNCHECKED, "%s", patient->is_config_whole ? err.text : "the configuration has errors");
        return;
    }
    for (size_t i = 0; i < reply->n_settings; i++) {
        const struct key *key = key_find(cluster_keys, reply->settings[i]->key);
        AUTO_FREE char *ours = key ? key_show(key, patient->config) : NULL;
        if (ours)
            add_difference(&differences, key->name, ours, reply->settings[i]->value);
    }
    for (size_t i = 0; i < patient->ward_count; i++)
        compare_line(&patient->wards[i], &differences);
    if (!differences.length) {
        chart_note(chart, GRADE_OK, "the controller runs with those of this file");
        return;
    }
    chart_note(chart, GRADE_WARNING, "%s", differences.data);
    chart_advise(chart, "give every host the same file, and run `scontrol reconfigure`");
}
