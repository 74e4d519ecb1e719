/* cgroups.c - an agent that has been given a cgroup moves into a leaf of it, and hands the controllers down. */
#include "cli/doctor/checks.h"
#include "common/base/files.h"

#include <string.h>
#include <unistd.h>

#define MOUNT "/sys/fs/cgroup"
#define LEAF "/agent"

enum { MAX_FILE_BYTES = 65536 };

static int read_words(const char *path, const char *separators, struct strings *words, struct error *err)
{
    AUTO_TEXT struct text content = { 0 };
    int rc = file_read(path, MAX_FILE_BYTES, &content, err);
    strings_split(words, text_get(&content), separators);
    return rc;
}

static void check_controllers(const char *node, const char *root, struct chart *chart)
{
    static const char *const needed[] = { "memory", "cpuset" };
    AUTO_FREE char *path = path_join(root, "cgroup.subtree_control");
    AUTO_STRINGS struct strings enabled = { 0 };
    AUTO_TEXT struct text missing = { 0 };
    struct error err;
    if (read_words(path, " \n", &enabled, &err) < 0) {
        chart_note(chart, GRADE_UNCHECKED, "%s: %s", node, err.text);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (!strings_contain(enabled.items, enabled.count, needed[i]))
            text_add_item(&missing, " and ", needed[i]);
    if (!missing.length) {
        chart_note(chart, GRADE_OK, "%s: jobs are contained beneath %s", node, root);
        return;
    }
    chart_note(chart, GRADE_ERROR, "%s: %s is without %s", node, root, missing.data);
    chart_advise(chart,
                 "give the agent's unit Delegate=yes, see that the cgroup above hands that down, and restart it");
}

static void check_agent(const struct ward *ward, struct chart *chart)
{
    const char *node = ward->line->name;
    pid_t agent = folder_holder(ward->spool);
    AUTO_FREE char *path = xasprintf("/proc/%d/cgroup", agent);
    AUTO_STRINGS struct strings lines = { 0 };
    if (agent <= 0 || read_words(path, "\n", &lines, &(struct error){ 0 }) < 0 || !lines.count) {
        chart_note(chart, GRADE_UNCHECKED, "%s: no agent runs that this user may look at", node);
        return;
    }
    const char *last = lines.items[lines.count - 1], *own = starts_with(last, "0::/") ? last + strlen("0::") : "/";
    const char *leaf = strrchr(own, '/');
    if (strcmp(leaf, LEAF) != 0) {
        chart_note(chart, GRADE_ERROR, "%s: the agent has not taken over its cgroup, %s, so jobs are not contained",
                   node, own);
        chart_advise(chart, "restart it in a cgroup of its own; under systemd, give its unit Delegate=yes");
        return;
    }
    AUTO_FREE char *root = xasprintf(MOUNT "%.*s", (int)(leaf - own), own);
    check_controllers(node, root, chart);
}

void check_cgroups(struct patient *patient, struct chart *chart)
{
    if (!patient->config->wants_cgroups) {
        chart_note(chart, GRADE_OK, "the configuration asks for none");
    } else if (access(MOUNT "/cgroup.controllers", F_OK) < 0) {
        chart_note(chart, GRADE_ERROR, MOUNT " is no cgroup v2 tree, so jobs are not contained");
        chart_advise(
            chart, "boot with systemd.unified_cgroup_hierarchy=1, or take cgroup out of ProctrackType and TaskPlugin");
    } else {
        for (size_t i = 0; i < patient->ward_count; i++)
            check_agent(&patient->wards[i], chart);
    }
}
