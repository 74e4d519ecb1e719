/* weather.c - each seed has only some kinds of fault, as one kind can hide what another would show. */
#include "testsuite/sim/storm/weather.h"

#include "testsuite/sim/fake/disk.h"
#include "testsuite/sim/fake/network.h"
#include "testsuite/sim/fake/threads.h"
#include "testsuite/sim/storm/calm.h"
#include "testsuite/sim/storm/commands.h"
#include "testsuite/sim/storm/controller.h"
#include "testsuite/sim/storm/lines.h"
#include "testsuite/sim/storm/people.h"
#include "testsuite/sim/storm/steward.h"

#include <sys/param.h>

enum { TURNS = 40, PAUSE_MS = 4000, MOMENT_MS = 20 };
enum { BRIEF_MS = 3000, PAST_TIMEOUT_MS = 25000, PAST_PATIENCE_MS = 70000, CLOCK_STEP_MS = 7200000 };

static bool is_gentle;
static uint32_t turns_left;

int64_t weather_outage_ms(void)
{
    return one_in(30) ? PAST_PATIENCE_MS : some_ms(BRIEF_MS);
}

/* For what a node can be blamed for, if it lasts. */
static int64_t trouble_ms(void)
{
    return !is_gentle && one_in(3) ? PAST_TIMEOUT_MS + roll(BRIEF_MS) : some_ms(BRIEF_MS);
}

static void kill_controller(struct machine *unused)
{
    storm.head.is_off = !is_gentle && one_in(4);
    controller_kill(weather_outage_ms());
}

static void doom_controller(struct machine *unused)
{
    disk.fatal_commit = 1 + roll(6);
    disk.is_fatal_one_kept = one_in(2);
}

static void stop_controller(struct machine *unused)
{
    controller_stop(weather_outage_ms());
}

static void stall_controller(struct machine *unused)
{
    storm.controller.stalled_until_ms = now_ms + trouble_ms();
}

static void fill_disk(struct machine *unused)
{
    disk.refuses_until_ms = now_ms + trouble_ms();
}

static void break_connection(struct machine *unused)
{
    network_break_one();
}

static void on_last_blow(void *unused)
{
    controller_kill(weather_outage_ms());
}

static void on_second_blow(void *unused)
{
    network_break_all();
    loop_call(&storm.fate, roll(BRIEF_MS / 2), on_last_blow, NULL);
}

/* So that requests come again while their first answers wait for a commit that never happens. */
static void strike_thrice(struct machine *unused)
{
    disk.refuses_until_ms = now_ms + BRIEF_MS;
    people_submit();
    loop_call(&storm.fate, some_ms(BRIEF_MS / 2), on_second_blow, NULL);
}

static void kill_command(struct machine *unused)
{
    commands_kill_one();
}

static void reconfigure(struct machine *unused)
{
    lines_edit();
    if (!one_in(4)) /* or else the next controller finds it */
        commands_ask(0, REQUEST__BODY_RECONFIGURE, NULL, NULL);
}

static void step_clock(struct machine *unused)
{
    int64_t step_ms = some_ms(CLOCK_STEP_MS);
    step_ms *= one_in(2) ? 1 : -1;
    trace("by %+.3f s", (double)step_ms / SECOND_MS);
    storm.head.wall_offset_ms += step_ms;
    storm.latest_offset_ms = MAX(storm.latest_offset_ms, storm.head.wall_offset_ms);
    for (size_t i = one_in(3) ? MACHINE_COUNT : 0; i < MACHINE_COUNT; i++)
        machines[i].host.wall_offset_ms = storm.head.wall_offset_ms;
}

static void restart_agent(struct machine *machine)
{
    machine_restart_agent(machine, trouble_ms());
}

static void doom_agent(struct machine *machine)
{
    machine->dies_at_fork = true;
}

static void stall_agent(struct machine *machine)
{
    machine->process.stalled_until_ms = now_ms + trouble_ms();
}

static void cut_off(struct machine *machine)
{
    machine->host.cut_until_ms = now_ms + trouble_ms();
}

static void reboot(struct machine *machine)
{
    machine_halt(machine);
    machine_revive(machine, trouble_ms());
}

static void resize(struct machine *machine)
{
    machine->is_shrunk = !machine->is_shrunk;
    (one_in(2) ? reboot : restart_agent)(machine);
}

static void lose_spool(struct machine *machine)
{
    restart_agent(machine);
    machine_wipe_spool(machine);
}

static void fill_spool(struct machine *machine)
{
    machine->is_spool_full = true;
}

/* One in the cloud is taken back by its provider, and any other is replaced once it is calm. */
static void take_away(struct machine *machine)
{
    machine_halt(machine);
    machine_wipe_spool(machine);
    machine->is_there = machine->kind != MACHINE_CLOUD;
}

static void kill_supervisor(struct machine *unused)
{
    supervisors_kill_one();
}

static void change_node(struct machine *unused)
{
    steward_change_node();
}

static void change_policy(struct machine *unused)
{
    steward_change_policy();
}

static const struct fault {
    const char *name;
    void (*strike)(struct machine *machine);
    uint32_t weight;
    bool harms; /* however brief it is */
} faults[] = {
    { "controller killed", kill_controller, 3 },
    { "controller doomed to die at a commit", doom_controller, 5 },
    { "controller stopped", stop_controller, 1 },
    { "controller stalled", stall_controller, 1 },
    { "disk refusing", fill_disk, 2 },
    { "connection broken", break_connection, 6 },
    { "disk refusing, all connections broken, and controller killed", strike_thrice, 1 },
    { "command killed", kill_command, 1 },
    { "configuration edited", reconfigure, 3 },
    { "wall clock stepped", step_clock, 2 },
    { "agent killed", restart_agent, 3 },
    { "agent stalled", stall_agent, 1 },
    { "node cut off", cut_off, 2 },
    { "node changed by an administrator", change_node, 4 },
    { "partition, limit or reservation changed", change_policy, 3 },
    { "agent doomed to die before a fork", doom_agent, 1, true },
    { "node rebooted", reboot, 2, true },
    { "node resized", resize, 1, true },
    { "spool lost", lose_spool, 1, true },
    { "spool full", fill_spool, 1, true },
    { "node taken away", take_away, 1, true },
    { "supervisor killed", kill_supervisor, 1, true },
};

static uint32_t weights[COUNT_OF(faults)];

static void strike(void)
{
    const struct fault *fault = NULL;
    struct machine *machine = machine_any();
    for (uint32_t i = 0, sum = 0; i < COUNT_OF(faults); i++)
        fault = weights[i] && roll(sum += weights[i]) < weights[i] ? &faults[i] : fault;
    if (!fault || !machine)
        return;
    trace("FAULT: %s (%s)", fault->name, machine->name);
    tally(fault->name);
    fault->strike(machine);
}

/* Half of the pauses are of the length of a commit, so that faults fall into the midst of requests. */
static void on_turn(void *unused)
{
    static void (*const happenings[])(void) = { people_submit,  people_submit,  people_submit, people_submit,
                                                people_control, people_control, people_look,   strike,
                                                strike,         strike,         strike };
    if (!turns_left--) {
        calm_begin();
        return;
    }
    ONE_OF(happenings)();
    loop_call(&storm.fate, one_in(2) ? roll(MOMENT_MS) : some_ms(PAUSE_MS), on_turn, NULL);
}

void weather_begin(void)
{
    is_gentle = one_in(3);
    storm.has_harmed = !is_gentle;
    storm.programs_fail = !is_gentle && one_in(2);
    network_slowness = !is_gentle && one_in(2) ? 10 : 0;
    storm.work_ms = one_in(6) ? PAST_PATIENCE_MS : 2 * BRIEF_MS;
    threads_slowness_ms = one_in(2) ? 4 : 100;
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        weights[i] = one_in(2) && !(is_gentle && faults[i].harms) ? faults[i].weight : 0;
    if (lines.has_accounts)
        steward_enrol();
    turns_left = TURNS / 2 + roll(TURNS);
    loop_call(&storm.fate, some_ms(PAUSE_MS), on_turn, NULL);
}
