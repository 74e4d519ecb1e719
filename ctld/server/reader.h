/* reader.h - answers sacct from a thread and a connection of its own. The loop only passes each page on. */
#pragma once

#include "ctld/server/call.h"

struct reader *reader_create(struct server *server);
/* Before the store closes. Accepts NULL. */
void reader_destroy(struct reader *reader);
void reader_list_history(struct call *call);
