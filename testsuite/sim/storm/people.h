/* people.h - what users ask for. */
#pragma once

#include "common/wire/message.h"

/* Each of these starts one command, drawn at random. */
void people_submit(void);
void people_control(void);
void people_look(void);

/* As root. */
void people_control_job(JobAction action, uint32_t id);
