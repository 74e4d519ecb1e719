/* steward.h - what an administrator asks for. Each function starts one command. */
#pragma once

#include "common/wire/message.h"

#define RESERVATION "lab"

/* These two draw it at random. The second is for a partition, a limit or a reservation. */
void steward_change_node(void);
void steward_change_policy(void);

/* Puts the users into an account. */
void steward_enrol(void);
void steward_update_node(NodeAction action, const char *name);
void steward_open_partition(const char *name);
