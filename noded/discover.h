/* discover.h - this node's GPUs and other counted resources, from gres.conf and from the driver. */
#pragma once

#include "common/config/devices.h"
#include "common/wire/message.h"

/* Fills in that part of `hardware`, from `arena`. A list that --report has put there stays. */
void discover_gres(Hardware *hardware, const struct devices *devices, struct strings *warnings, struct arena *arena);
