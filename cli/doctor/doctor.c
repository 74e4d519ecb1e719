/* doctor.c - `muster doctor`: one row for each check. It changes nothing. */
#include "cli/commands.h"
#include "cli/doctor/checks.h"
#include "common/base/hostlist.h"
#include "common/base/options.h"
#include "common/base/units.h"

#include <stdio.h>
#include <stdlib.h>

#define PROGRAM "muster doctor"

enum { USUAL_PATIENCE_S = 5, MAX_PATIENCE_S = 600 };

static const struct check {
    const char *name;
    check_fn *run;
    unsigned roles; /* any of which makes it apply */
    bool is_for_munge;
} checks[] = {
    { "configuration", check_configuration, ROLE_LOGIN },
    { "munged", check_munged, ROLE_LOGIN, .is_for_munge = true },
    { "munge key", check_munge_key, ROLE_LOGIN, .is_for_munge = true },
    { "controller", check_controller, ROLE_LOGIN },
    { "clock", check_clock, ROLE_LOGIN },
    { "settings", check_settings, ROLE_LOGIN },
    { "versions", check_versions, ROLE_LOGIN },
    { "folders", check_folders, ROLE_CONTROLLER | ROLE_NODE },
    { "agent", check_agents, ROLE_NODE },
    { "cgroups", check_cgroups, ROLE_NODE },
    { "hardware", check_hardware, ROLE_NODE },
};

static int set_patience(void *field, const char *value, struct error *err)
{
    return parse_u32(value, 1, MAX_PATIENCE_S, field, err) < 0 ? error_prefix(err, "--timeout") : 0;
}

#define AT(field) .offset = offsetof(struct patient, field)
static const struct cli_option options[] = {
    { "file", 'f', "CONF", option_string, AT(given_path), .help = "read this configuration" },
    { "name", 'N', "NAME", option_string, AT(given_node),
      .help = "check this host as that node, whatever it is called" },
    { "timeout", 't', "SECONDS", set_patience, AT(patience_s),
      .help = "wait this long for each answer of the controller (default 5)" },
    { 0 },
};

static const struct cli_syntax syntax = {
    .program = PROGRAM,
    .summary = "Checks this host, and says what to do about each finding. It changes nothing.",
    .epilogue = "The exit status is 1 if it finds an error. Some checks take root.\n",
    .tables = { { options } },
};

static void print_roles(const struct patient *patient)
{
    AUTO_STRINGS struct strings names = { 0 };
    AUTO_TEXT struct text line = { 0 };
    for (size_t i = 0; i < patient->ward_count; i++)
        strings_add(&names, patient->wards[i].line->name);
    AUTO_FREE char *nodes = hostlist_fold(names.items, names.count);
    text_printf(&line, "%s in cluster %s: %s", patient->host, patient->config->cluster_name,
                patient->roles & ROLE_CONTROLLER ? "controller, " : "");
    if (names.count)
        text_printf(&line, "node%s %s, ", plural(names.count), nodes);
    text_make_printable(&line, 0);
    printf("%slogin\n", line.data);
}

static bool applies(const struct check *check, const struct patient *patient)
{
    if (!patient->config)
        return check->run == check_configuration;
    return check->roles & patient->roles && (!check->is_for_munge || patient->config->auth_type == AUTH_MUNGE);
}

int doctor_main(int argc, char **argv)
{
    struct patient patient = { .patience_s = USUAL_PATIENCE_S };
    struct chart chart = { 0 };
    struct error err;
    if (options_parse(&syntax, argc, argv, &patient, &err) < 0)
        return client_report(PROGRAM, &err, NULL);
    patient_admit(&patient);
    if (patient.config)
        print_roles(&patient);
    for (const struct check *check = checks; check < checks + COUNT_OF(checks); check++) {
        chart_begin_check(&chart, check->name);
        if (applies(check, &patient))
            check->run(&patient, &chart);
        chart_end_check(&chart);
    }
    unsigned errors = chart.in_all[GRADE_ERROR], warnings = chart.in_all[GRADE_WARNING];
    printf("%u error%s, %u warning%s, %u unchecked\n", errors, plural(errors), warnings, plural(warnings),
           chart.in_all[GRADE_UNCHECKED]);
    patient_discharge(&patient);
    return errors ? EXIT_FAILURE : EXIT_SUCCESS;
}
