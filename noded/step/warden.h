/* warden.h - holds a run to its memory, by samples, where the kernel does not. */
#pragma once

#include "noded/step/task.h"

#include <event2/event.h>

struct warden;
typedef void excess_fn(void *context, const Excess *excess);

/* NULL if there is no limit to keep. `exceed` is called once at most, and may destroy it. */
struct warden *warden_create(struct event_base *base, const struct site *site, const Bounds *bounds, excess_fn *exceed,
                             void *context);
/* For when the run has no process left. Accepts NULL. */
void warden_destroy(struct warden *warden);
