/* people.h - what users and administrators ask for. */
#pragma once

#include "common/wire/message.h"

/* Each of these starts one command, drawn at random. */
void people_submit(void);
void people_control(void);
void people_look(void);
void people_administer(void);

/* As root. */
void people_control_job(JobAction action, uint32_t id);
void people_update_node(NodeAction action, const char *name);
