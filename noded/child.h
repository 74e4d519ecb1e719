/* child.h - what a freshly forked child of the agent does first. */
#pragma once

#define CHILD_NAME "muster-step"

/* Starts a session, and closes all that it has of the agent's but for `kept`, whose new number it returns. */
int child_leave_agent(int kept);
