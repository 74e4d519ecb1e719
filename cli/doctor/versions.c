/* versions.c - holds the releases that run against each other, and against what is installed. */
#include "cli/doctor/checks.h"

#include <string.h>

/* NULL, with a finding, if it will not say. */
static char *installed_version(const char *daemon, struct chart *chart)
{
    AUTO_TEXT struct text output = { 0 };
    AUTO_STRINGS struct strings words = { 0 };
    struct error err = { .text = "it gives no version" };
    if (patient_run(daemon, (const char *[3]){ "--version" }, &output, &err) == 0)
        strings_split(&words, text_get(&output), " \n");
    if (words.count)
        return xstrdup(words.items[words.count - 1]);
    chart_note(chart, GRADE_UNCHECKED, "the installed %s: %s", daemon, err.text);
    return NULL;
}

static void compare_with_installed(const char *daemon, const char *running, const char *installed, struct chart *chart)
{
    if (!running || !installed || strcmp(running, installed) == 0)
        return;
    chart_note(chart, GRADE_WARNING, "%s runs %s, and %s is installed", daemon, running, installed);
    chart_advise(chart, "restart it; jobs run on");
}

/* An older controller ignores some of what it is asked for. */
static void compare_with_controller(const char *program, const char *version, const char *controllers,
                                    struct chart *chart)
{
    int order = version && controllers ? strverscmp(version, controllers) : 0;
    if (!order)
        return;
    chart_note(chart, order > 0 ? GRADE_ERROR : GRADE_WARNING, "%s is %s, and the controller is %s", program, version,
               controllers);
    chart_advise(chart, "%s",
                 order > 0 ? "upgrade the controller, which must never be the older" : "upgrade this host");
}

void check_versions(struct patient *patient, struct chart *chart)
{
    const char *controllers = patient->ping ? patient->ping->version : NULL;
    AUTO_FREE char *musterctld = patient->roles & ROLE_CONTROLLER ? installed_version("musterctld", chart) : NULL;
    AUTO_FREE char *musterd = patient->roles & ROLE_NODE ? installed_version("musterd", chart) : NULL;
    if (!patient->ping) {
        chart_note(chart, GRADE_UNCHECKED, "the controller has not answered");
    } else if (!controllers) {
        chart_note(chart, GRADE_ERROR, "muster is " PACKAGE_VERSION ", and the controller is too old to tell its own");
        chart_advise(chart, "upgrade the controller, which must never be the older");
    }
    compare_with_installed("the controller", controllers, musterctld, chart);
    compare_with_controller("muster", PACKAGE_VERSION, controllers, chart);
    for (const struct ward *ward = patient->wards; ward < patient->wards + patient->ward_count; ward++) {
        AUTO_FREE char *agent = xasprintf("the agent of %s", ward->line->name);
        const char *running = ward_is_heard(ward) ? ward->row->report->version : NULL;
        compare_with_installed(agent, running, musterd, chart);
        if (!running || !musterd || strcmp(running, musterd) == 0)
            compare_with_controller(agent, running ? running : musterd, controllers, chart);
    }
    if (chart_is_blank(chart))
        chart_note(chart, GRADE_OK, "all are " PACKAGE_VERSION);
}
