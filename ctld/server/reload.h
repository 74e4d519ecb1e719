/* reload.h - reads the configuration again. It takes all of it, or nothing. */
#pragma once

#include "ctld/server/call.h"

void reload_for_call(struct call *call);
/* Only says what would change. */
void reload_preview(struct call *call);
void reload_for_signal(struct server *server);
