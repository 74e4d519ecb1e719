/* workers.h - threads for whatever would block the event loop. */
#pragma once

#include <event2/event.h>

struct workers;
typedef void work_fn(void *context);

/* With one thread, work is done in the order given. */
struct workers *workers_create(struct event_base *base, unsigned threads);
/* Finishes all work, `done` included. Accepts NULL. */
void workers_destroy(struct workers *workers);
/* `work` runs on a thread, and touches nothing but its context. Then `done` runs in the event loop. */
void workers_run(struct workers *workers, work_fn *work, work_fn *done, void *context);
/* Adds a thread if the next work would have to wait, and there are fewer than that. */
void workers_grow(struct workers *workers, size_t most_threads);
/* Blocks until no work is left, running each `done` and whatever work that adds. */
void workers_drain(struct workers *workers);
/* Blocks until some work has been done, but no longer than that. */
void workers_wait(struct workers *workers, int most_ms);
