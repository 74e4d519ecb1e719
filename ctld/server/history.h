/* history.h - lets a handler see jobs that have left memory, without blocking the loop. */
#pragma once

#include "ctld/server/call.h"

/*
 * Returns whether call->past has all of those ids that have left memory. If not, the handler must return at once: it
 * is called again when they have been fetched, unless the call has ended by then.
 */
bool history_is_at_hand(struct call *call, const uint32_t *ids, size_t count, void (*handle)(struct call *call));
/* The same for the jobs that some values of --dependency name. Any of those may be NULL. */
bool history_covers_dependencies(struct call *call, char *const *lists, size_t count,
                                 void (*handle)(struct call *call));
/* The same for call->past.element. */
bool history_has_element(struct call *call, uint32_t array, uint32_t index, void (*handle)(struct call *call));
/* Answers with the script of a job that is in memory, to its owner or an administrator. */
void history_send_script(struct call *call);
