/* peers.h - the users and agents at the other ends of the controller's links. */
#pragma once

#include "ctld/server/server.h"

#define PEER_NAMES "ann ann ann bob root root n1 n2 g1 c1 d1 any any" /* as often as they are to be drawn */

struct peer;

/* NULL if there is none of that name. "any" is the first agent that has a run. */
struct peer *peer_find(const char *name);
/* On its last link; or on a new one, if that is closed or is a command's that waits for an answer. */
void peer_send(struct peer *peer, struct server *server, const Request *request);
/* Closes its oldest link, if it has any. */
void peer_hang_up(struct peer *peer);
/* What an agent knows without being told: its name and its runs, of which the oldest is the one to end. */
void peer_prefill(const struct peer *peer, Request *request, struct arena *arena);
void peers_forget_runs(void);
