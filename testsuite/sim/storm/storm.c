/* storm.c - sets the stage, and checks the invariants after each step. */
#include "testsuite/sim/storm/storm.h"

#include "testsuite/sim/fake/disk.h"
#include "testsuite/sim/storm/calm.h"
#include "testsuite/sim/storm/commands.h"
#include "testsuite/sim/storm/controller.h"
#include "testsuite/sim/storm/inspect.h"
#include "testsuite/sim/storm/ledger.h"
#include "testsuite/sim/storm/lines.h"
#include "testsuite/sim/storm/machine.h"
#include "testsuite/sim/storm/supervisor.h"
#include "testsuite/sim/storm/weather.h"

enum { MAX_STEPS = 2000000 };

struct storm storm;

static void begin(uint64_t seed)
{
    storm = (struct storm){ .head.address = "head", .login.address = "login", .fate = { "", &storm.head } };
    chance_begin(seed);
    loop_begin();
    disk_begin(FOLDER);
    ledger_begin();
    inspect_begin();
    lines_begin();
    machines_begin();
    controller_start();
    weather_begin();
}

static void end(void)
{
    controller_kill(0);
    machines_end();
    commands_end();
    supervisors_end();
    loop_forget_calls();
    disk_end();
    arena_clear(&storm.arena);
}

void storm_play(uint64_t seed)
{
    begin(seed);
    for (uint32_t steps = 0; !storm.is_calm || !calm_is_over(); steps++) {
        if (steps == MAX_STEPS)
            violated("progress: %s spins", running ? running->name : "a command");
        bool was_controller = loop_step() == &storm.controller;
        if (storm.server && storm.controller.is_dead)
            controller_kill(weather_outage_ms());
        else if (was_controller && storm.server)
            inspect_step();
        machines_bury_agents();
    }
    inspect_end();
    tally("seeds");
    end();
}
