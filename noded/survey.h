/* survey.h - all that the agent reports of its machine, kept in line with gres.conf and TmpFS. */
#pragma once

#include "common/config/devices.h"
#include "common/wire/message.h"

struct survey {
    Hardware machine;           /* from hwloc and --report, which need no second look */
    Hardware hardware;          /* that and the rest; its strings are in `memory` */
    char *devices, *tmp_folder; /* what the rest was found by */
    struct arena memory;
};

void survey_clear(struct survey *survey);
/* Looks again at whichever of the two is not what it was, and returns whether there is news. `devices` may be NULL. */
bool survey_update(struct survey *survey, const struct devices *devices, const char *tmp_folder);
