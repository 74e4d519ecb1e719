/* uplink.h - the agent's link to the controller. It is dialled again for as long as it takes. */
#pragma once

#include "noded/agent.h"

struct uplink *uplink_create(struct agent *agent);
/* Accepts NULL. */
void uplink_destroy(struct uplink *uplink);
/* Does nothing while the link is down: all ends are reported again after each registration. */
void uplink_report(struct agent *agent, RunEnded *end);
/* Ahead of its time, as it has news. The same holds. */
void uplink_send_heartbeat(struct agent *agent);
