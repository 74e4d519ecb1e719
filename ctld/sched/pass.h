/* pass.h - starts jobs, in order of priority. */
#pragma once

#include "ctld/model/cluster.h"

/* Starts every job that can start, and leaves in each shape the reason why the rest cannot. */
void pass_run(struct cluster *cluster);
