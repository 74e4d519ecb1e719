/* controller.c - a killed controller goes through its usual end, to free its memory, cut off from disk and network. */
#include "testsuite/sim/storm/controller.h"

#include "testsuite/sim/storm/inspect.h"
#include "testsuite/sim/storm/storm.h"

static void on_start_due(void *unused)
{
    controller_start();
}

void controller_start(void)
{
    struct error err;
    if (storm.server)
        return;
    storm.head.is_off = false;
    storm.controller = (struct event_base){ "controller", &storm.head };
    running = &storm.controller;
    trace("starts");
    struct config *config = config_load(CONFIG_PATH, CONFIG_WHOLE, &err);
    if (!config || config_find_users(config, &err) < 0 || !(storm.server = server_create(running, config, &err)))
        violated("restart: the controller does not start: %s", err.text);
    storm.lives++;
    inspect_step();
}

void controller_stop(int64_t outage_ms)
{
    if (!storm.server)
        return;
    running = &storm.controller;
    trace(running->is_dead ? "is gone" : "stops");
    server_destroy(TAKE(storm.server));
    loop_call(&storm.fate, outage_ms, on_start_due, NULL);
}

void controller_kill(int64_t outage_ms)
{
    if (storm.server && !storm.controller.is_dead)
        inspect_stored();
    storm.controller.is_dead = true;
    controller_stop(outage_ms);
}
