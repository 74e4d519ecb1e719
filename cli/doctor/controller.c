/* controller.c - what the ping has shown: whether the controller answers, and what its clock says. */
#include "cli/doctor/checks.h"
#include "common/base/files.h"
#include "common/wire/dial.h"

#include <munge.h>
#include <stdlib.h>

/* Racing endings are ordered by the clocks of their hosts; and MUNGE usually refuses from five minutes. */
enum { TOLERATED_SKEW_MS = 1000, GRAVE_SKEW_MS = 60000 };

#define CLOCK_ADVICE "keep the time of both hosts with NTP; `timedatectl` tells whether that is done"

static void advise_on_silence(const struct patient *patient, struct chart *chart)
{
    const struct config *config = patient->config;
    pid_t holder = patient->roles & ROLE_CONTROLLER ? folder_holder(config->state_folder) : 0;
    if (holder > 0)
        chart_advise(chart,
                     "it runs as process %d, and may be stopped, be loading its state, wait for its disk or have "
                     "been started with another SlurmctldPort; see %s",
                     holder, config->controller_log_file ? config->controller_log_file : "its log");
    else if (patient->is_personal)
        chart_advise(chart, "run `muster up`");
    else if (patient->roles & ROLE_CONTROLLER)
        chart_advise(chart, "start musterctld on this host; if it cannot start, it says why");
    else
        chart_advise(chart, "run `muster doctor` on %s; if all is well there, let TCP port %u through its firewall",
                     config->controller_host, config->controller_port);
}

static void advise_on_failure(const struct patient *patient, struct chart *chart)
{
    enum error_code code = patient->ping_failure.code;
    if (code == ERR_UNREACHABLE)
        advise_on_silence(patient, chart);
    else if (code == ERR_CONFIG)
        chart_advise(chart, "make that name resolve, or write SlurmctldHost=NAME(ADDRESS)");
    else if (code == ERR_PROTOCOL)
        chart_advise(chart, "see that what listens there is musterctld, and not Slurm's controller or another program");
    else if (patient_was_refused_for(patient, EMUNGE_CRED_UNAUTHORIZED))
        chart_advise(chart, "give every host the same SlurmUser, with the same uid; here it is %u",
                     patient->config->controller_uid);
    else if (code == ERR_TOO_FAST || code == ERR_TOO_MANY)
        chart_advise(chart, "end what else this user has calling the controller, or raise that limit");
    else
        chart_advise(chart, "run `muster doctor` as root on %s", patient->config->controller_host);
}

static bool is_refused_for_clock(const struct patient *patient)
{
    return patient_was_refused_for(patient, EMUNGE_CRED_EXPIRED) ||
           patient_was_refused_for(patient, EMUNGE_CRED_REWOUND);
}

void check_controller(struct patient *patient, struct chart *chart)
{
    AUTO_FREE char *name = dial_controller_name(patient->config);
    if (patient->munge_failure.code) {
        chart_note(chart, GRADE_UNCHECKED, "it cannot be called without munged");
    } else if (is_refused_for_clock(patient) || patient_was_refused_for(patient, EMUNGE_CRED_INVALID)) {
        chart_note(chart, GRADE_UNCHECKED, "it is up at %s, and refuses this host for its %s", name,
                   is_refused_for_clock(patient) ? "clock" : "key");
    } else if (!patient->ping) {
        chart_note(chart, GRADE_ERROR, "%s", patient->ping_failure.text);
        advise_on_failure(patient, chart);
    } else if (patient->ping->n_warnings) {
        chart_note(chart, GRADE_ERROR, "%s", patient->ping->warnings[0]);
        chart_advise(chart, "make room for StateSaveLocation on %s, or mend its disk; it then goes on by itself",
                     patient->config->controller_host);
    } else {
        chart_note(chart, GRADE_OK, "it answers at %s", name);
    }
}

/* The controller read its clock at some time during the ping, so this is the least by which we are ahead. */
static int64_t certain_skew_ms(const struct patient *patient)
{
    int64_t theirs_ms = patient->ping->now_ms;
    if (theirs_ms < patient->asked_ms)
        return patient->asked_ms - theirs_ms;
    return theirs_ms > patient->answered_ms ? patient->answered_ms - theirs_ms : 0;
}

void check_clock(struct patient *patient, struct chart *chart)
{
    if (is_refused_for_clock(patient)) {
        chart_note(chart, GRADE_ERROR, "this host is so far %s the controller that MUNGE refuses it",
                   patient_was_refused_for(patient, EMUNGE_CRED_REWOUND) ? "ahead of" : "behind");
        chart_advise(chart, CLOCK_ADVICE);
        return;
    }
    if (!patient->ping || !patient->ping->has_now_ms) {
        chart_note(chart, GRADE_UNCHECKED, "the controller %s",
                   patient->ping ? "is too old to tell its time" : "has not answered");
        return;
    }
    int64_t skew_ms = certain_skew_ms(patient), size_ms = llabs(skew_ms);
    if (size_ms <= TOLERATED_SKEW_MS) {
        chart_note(chart, GRADE_OK, "it agrees with the controller's");
        return;
    }
    chart_note(chart, size_ms < GRAVE_SKEW_MS ? GRADE_WARNING : GRADE_ERROR, "this host is %.1f s %s the controller",
               (double)size_ms / 1000, skew_ms > 0 ? "ahead of" : "behind");
    chart_advise(chart, CLOCK_ADVICE);
}
