/* cgroups.c - goes by the note in which each agent says which cgroup it has taken over, and looks at that. */
#include "cli/doctor/checks.h"
#include "common/base/files.h"
#include "common/config/locate.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define MOUNT "/sys/fs/cgroup"

enum { MAX_FILE_BYTES = 65536 };

static void check_controllers(const char *node, const char *root, struct chart *chart)
{
    static const char *const needed[] = { "memory", "cpuset" };
    AUTO_FREE char *path = path_join(root, "cgroup.subtree_control");
    AUTO_STRINGS struct strings enabled = { 0 };
    AUTO_TEXT struct text content = { 0 }, missing = { 0 };
    struct error err;
    if (access(root, F_OK) < 0 && errno == ENOENT) {
        chart_note(chart, GRADE_ERROR, "%s: its cgroup, %s, is gone, so no job can start", node, root);
        chart_advise(chart, "restart the agent; under systemd, that starts muster-jobs.service too");
        return;
    }
    if (file_read(path, MAX_FILE_BYTES, &content, &err) < 0) {
        chart_note(chart, GRADE_UNCHECKED, "%s: %s", node, err.text);
        return;
    }
    strings_split(&enabled, text_get(&content), " \n");
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (!strings_contain(enabled.items, enabled.count, needed[i]))
            text_add_item(&missing, " and ", needed[i]);
    if (!missing.length) {
        chart_note(chart, GRADE_OK, "%s: jobs are contained beneath %s", node, root);
        return;
    }
    chart_note(chart, GRADE_ERROR, "%s: %s is without %s", node, root, missing.data);
    chart_advise(chart, "have the cgroup above hand that down, as Delegate=yes in muster-jobs.service does, and "
                        "restart the agent");
}

static void note_failure(const char *node, const char *why, struct chart *chart)
{
    chart_note(chart, GRADE_ERROR, "%s: jobs are not contained: %s", node, why);
    chart_advise(chart, "start the agent by musterd.service, with muster-jobs.service installed, or name a delegated "
                        "cgroup with `musterd --cgroup`");
    if (access(MOUNT "/cgroup.controllers", F_OK) < 0)
        chart_advise(chart, MOUNT " is no cgroup v2 tree, so first boot with systemd.unified_cgroup_hierarchy=1");
}

static void check_agent(const struct ward *ward, struct chart *chart)
{
    const char *node = ward->line->name;
    AUTO_FREE char *path = path_join(ward->spool, AGENT_CGROUP_NOTE);
    AUTO_TEXT struct text note = { 0 };
    struct error err;
    if (!ward_is_heard(ward) && !folder_holder(ward->spool)) {
        chart_note(chart, GRADE_UNCHECKED, "%s: it takes a running agent to tell", node);
    } else if (access(ward->spool, X_OK) == 0 && access(path, F_OK) < 0) {
        chart_note(chart, GRADE_ERROR, "%s: its agent was started before the configuration asked for cgroups", node);
        chart_advise(chart, "restart it; jobs run on");
    } else if (file_read(path, MAX_FILE_BYTES, &note, &err) < 0) {
        chart_note(chart, GRADE_UNCHECKED, "%s: %s", node, err.text);
    } else if (starts_with(text_get(&note), AGENT_NO_CGROUP)) {
        note_failure(node, note.data + strlen(AGENT_NO_CGROUP), chart);
    } else {
        check_controllers(node, text_get(&note), chart);
    }
}

void check_cgroups(struct patient *patient, struct chart *chart)
{
    if (!patient->config->wants_cgroups) {
        chart_note(chart, GRADE_OK, "the configuration asks for none");
        return;
    }
    for (size_t i = 0; i < patient->ward_count; i++)
        check_agent(&patient->wards[i], chart);
}
