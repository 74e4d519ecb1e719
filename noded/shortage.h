/* shortage.h - a lack of spool space, descriptors or processes has kept a run from starting: finds out when it is over.
 */
#pragma once

#include "noded/agent.h"

/* It looks at once, since an earlier agent may have told the controller of a shortage that still goes on. */
struct shortage *shortage_create(struct agent *agent);
/* Accepts NULL. */
void shortage_destroy(struct shortage *shortage);

/* It lasts until a run with such a script could start. Its end is told to the controller. */
void shortage_begin(struct shortage *shortage, size_t script_bytes);
bool shortage_goes_on(const struct shortage *shortage);

/* Whether a run may start, and still leave the agent what it needs to serve the others. */
int shortage_check_descriptors(struct error *err);
