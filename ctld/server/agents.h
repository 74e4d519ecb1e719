/* agents.h - the links of agents: one for each node, kept alive by heartbeats. */
#pragma once

#include "ctld/server/call.h"

void agents_enlist(struct call *call);
void agents_run_ended(struct call *call);
void agents_heartbeat(struct call *call);

struct link *agents_find(const struct server *server, const char *node);
/* Any message shows that the agent is alive. */
void agents_heard(struct link *link);
/* The link is closing. */
void agents_lost(struct link *link, const char *why);
void agents_reconfigured(struct server *server);
/* How long an agent's link may be silent. */
int64_t agents_silence_ms(const struct server *server);
/* Tells the agents of nodes that have been deleted. Their links are no longer those of any node. */
void agents_dismiss_strangers(struct server *server);
