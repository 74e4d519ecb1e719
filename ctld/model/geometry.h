/* geometry.h - what -N, -n, --ntasks-per-node, -w, counted features and the counts of GPUs mean together. */
#pragma once

#include "ctld/model/demand.h"

/* Fills in the demand's counts and bounds, from its request, needs and features. Fails if they contradict each other.
 */
int geometry_derive(struct demand *demand, struct error *err);
