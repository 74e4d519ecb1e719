/* agent.c - whether each of this host's nodes has an agent, and takes jobs. */
#include "cli/doctor/checks.h"
#include "common/base/files.h"

#include <unistd.h>

static bool could_see_lock(const struct patient *patient)
{
    return geteuid() == 0 || geteuid() == patient->config->agent_uid;
}

static void advise_start(const struct patient *patient, const struct ward *ward, struct chart *chart)
{
    if (patient->is_personal)
        chart_advise(chart, "run `muster up`");
    else
        chart_advise(chart, "start musterd as %s, as node %s; if it cannot start, it says why",
                     patient->config->agent_user, ward->line->name);
}

static void check_unheard(const struct patient *patient, const struct ward *ward, struct chart *chart)
{
    const char *name = ward->line->name;
    AUTO_FREE char *log = config_node_path(patient->config->agent_log_file, ward->line);
    bool runs = folder_holder(ward->spool);
    if (ward->why_no_row->code == ERR_NO_NODE) {
        chart_note(chart, GRADE_ERROR, "the controller has no node %s", name);
        chart_advise(chart,
                     "add the line that `musterd -C` prints to its configuration, and run `scontrol reconfigure`");
    } else if (!runs && (ward->row || could_see_lock(patient))) {
        chart_note(chart, GRADE_ERROR, "%s: %s", name,
                   could_see_lock(patient) ? "no agent runs" : "the controller does not hear from its agent");
        advise_start(patient, ward, chart);
    } else if (ward->row) {
        chart_note(chart, GRADE_ERROR, "%s: its agent runs, and the controller does not hear from it", name);
        chart_advise(chart, "it says why in %s", log ? log : "its log");
    } else {
        chart_note(chart, GRADE_UNCHECKED, "%s: whether its agent%s is heard: %s", name, runs ? ", which runs," : "",
                   ward->why_no_row->text);
    }
}

void check_agents(struct patient *patient, struct chart *chart)
{
    for (const struct ward *ward = patient->wards; ward < patient->wards + patient->ward_count; ward++) {
        const NodeRow *row = ward->row;
        if (!ward_is_heard(ward)) {
            check_unheard(patient, ward, chart);
        } else if (row->drained || row->state == NODE_STATE__IS_DOWN) {
            chart_note(chart, GRADE_WARNING, "%s is %s: %s", row->name, row->drained ? "drained" : "down",
                       row->reason ? row->reason : "no reason is given");
            chart_advise(chart,
                         "mend that; unless it then returns by itself, run `scontrol update NodeName=%s State=RESUME`",
                         row->name);
        } else {
            chart_note(chart, GRADE_OK, "%s is in service", row->name);
        }
    }
}
