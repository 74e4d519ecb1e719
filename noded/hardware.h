/* hardware.h - what this machine has. */
#pragma once

#include "common/wire/message.h"

/* `overrides`, such as "CPUs=8 RealMemory=15947" or NULL, replaces the parts that it names. The result is in `arena`.
 */
Hardware *hardware_detect(const char *overrides, struct arena *arena, struct error *err);
/* As a line for slurm.conf. */
NEVER_NULL char *hardware_node_line(const char *name, const Hardware *hardware);
/* The kernel's id for this boot, in `arena`. */
char *hardware_boot_id(struct arena *arena, struct error *err);
