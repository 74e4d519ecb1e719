/* checks.h - the checks of `muster doctor`. All but the first need a patient that has a configuration. */
#pragma once

#include "cli/doctor/chart.h"
#include "cli/doctor/patient.h"

typedef void check_fn(struct patient *patient, struct chart *chart);

check_fn check_configuration, check_settings, check_munged, check_munge_key, check_controller, check_clock;
check_fn check_versions, check_folders, check_agents, check_cgroups, check_hardware;
