/* suggest.h - the nearest request that would be accepted. */
#pragma once

#include "ctld/sched/verdict.h"

/* An option, such as "--mem=15947M", that makes the demand fit when added at the end. NULL if none is found. */
char *suggest_smaller(const struct cluster *cluster, const struct demand *demand, const struct finding *finding);
