/*
 * network.h - stands in for channel.h, dial.h and the controller's listener.
 *
 * As with TCP, a connection keeps its messages in order and may lose only the last ones. Each end learns of a break
 * in its own time, and what was under way may arrive after its sender has given up and sent it again.
 */
#pragma once

#include "testsuite/sim/fake/loop.h"

/* One message in so many is held up for seconds; 0 for none. */
extern uint32_t network_slowness;

/* Breaks one connection, if there is any. */
void network_break_one(void);
void network_break_all(void);
