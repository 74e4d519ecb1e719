/* machine.c - does what noded/main.c does, and stands in for the agent's hardware, door and checks. */
#include "testsuite/sim/storm/machine.h"

#include "noded/door.h"
#include "noded/health.h"
#include "noded/runs.h"
#include "noded/shortage.h"
#include "noded/survey.h"
#include "noded/uplink.h"
#include "testsuite/sim/storm/commands.h"
#include "testsuite/sim/storm/lines.h"
#include "testsuite/sim/storm/supervisor.h"

#include <stdio.h>

enum { BOOT_MS = 3000 };

struct machine machines[MACHINE_COUNT];

static Report *describe(const struct machine *machine)
{
    Report *report = NEW(report);
    Hardware *hardware = report->hardware = NEW(hardware);
    uint32_t divisor = machine->is_shrunk ? 2 : 1;
    hardware->cpus = hardware->cores_per_socket = MACHINE_CPUS / divisor;
    hardware->sockets = hardware->threads_per_core = 1;
    hardware->memory_mib = MACHINE_MEMORY_MIB / divisor;
    hardware->gres = machine->has_gpus ? FORMAT("gpu:%u", MACHINE_GPUS / divisor) : NULL;
    SET(hardware, knows_gres, true);
    report->boot_id = FORMAT("boot%u", machine->boots);
    report->spool_id = FORMAT("spool%u", machine->spools);
    report->started_ms = clock_wall_ms();
    report->version = "0";
    return report;
}

static void on_revival_due(evutil_socket_t fd, short what, void *self)
{
    static const struct config config = { .path = CONFIG_PATH, .folder = FOLDER };
    struct machine *machine = self;
    machine->boots += machine->host.is_off;
    machine->host.is_off = false;
    if (machine->agent.uplink)
        return;
    running = &machine->process;
    running->is_dead = false;
    running->stalled_until_ms = 0;
    trace("starts");
    machine->agent = (struct agent){ .base = running,
                                     .config = &config,
                                     .name = machine->name,
                                     .spool = machine->name,
                                     .line = machine->kind == MACHINE_DYNAMIC ? "Features=spot" : NULL,
                                     .report = describe(machine) };
    if (runs_recover(&machine->agent, &machine->agent.fatal) < 0)
        violated("setup: %s", machine->agent.fatal.text);
    machine->agent.uplink = uplink_create(&machine->agent);
}

static void kill_agent(struct machine *machine)
{
    machine->process.is_dead = true;
    uplink_destroy(TAKE(machine->agent.uplink));
    runs_release(&machine->agent);
}

void machine_revive(struct machine *machine, int64_t delay_ms)
{
    timer_start(machine->revival, delay_ms);
}

void machine_restart_agent(struct machine *machine, int64_t outage_ms)
{
    trace("the agent of %s is killed", machine->name);
    kill_agent(machine);
    machine_revive(machine, outage_ms);
}

void machine_halt(struct machine *machine)
{
    trace("%s halts", machine->name);
    machine->host.is_off = true;
    event_del(machine->revival);
    kill_agent(machine);
    supervisors_halt(machine);
    commands_kill_on(&machine->host);
}

void machine_wipe_spool(struct machine *machine)
{
    machine->spools++;
    supervisors_wipe(machine);
}

void machines_bury_agents(void)
{
    for (struct machine *each = machines; each < machines + MACHINE_COUNT; each++)
        if (each->process.is_dead && each->agent.uplink)
            machine_restart_agent(each, some_ms(BOOT_MS));
}

struct machine *machine_find(const char *name)
{
    for (struct machine *each = machines; each < machines + MACHINE_COUNT; each++)
        if (strcmp(each->name, name) == 0)
            return each;
    violated("protocol: there is no machine %s", name);
}

struct machine *machine_any(void)
{
    struct machine *chosen = NULL;
    uint32_t count = 0;
    for (struct machine *each = machines; each < machines + MACHINE_COUNT; each++)
        if (!each->host.is_off && one_in(++count))
            chosen = each;
    return chosen;
}

void machines_begin(void)
{
    static const struct machine models[MACHINE_COUNT] = {
        { "n1", MACHINE_FIXED, true },   { "n2", MACHINE_FIXED },   { "n3", MACHINE_FIXED },
        { "d1", MACHINE_DYNAMIC, true }, { "d2", MACHINE_DYNAMIC }, { "c1", MACHINE_CLOUD },
        { "c2", MACHINE_CLOUD },         { "c3", MACHINE_CLOUD },
    };
    for (size_t i = 0; i < MACHINE_COUNT; i++) {
        struct machine *machine = &machines[i];
        *machine = models[i];
        machine->is_there = machine->kind == MACHINE_FIXED || (machine->kind == MACHINE_DYNAMIC && lines.has_dynamic);
        machine->host.is_off = true;
        machine->kernel.host = machine->process.host = &machine->host;
        snprintf(machine->host.address, sizeof machine->host.address, "%s.net", machine->name);
        snprintf(machine->kernel.name, sizeof machine->kernel.name, "%s", machine->name);
        snprintf(machine->process.name, sizeof machine->process.name, "agent %s", machine->name);
        machine->revival = timer_new(&machine->kernel, on_revival_due, machine);
        if (machine->is_there)
            machine_revive(machine, some_ms(BOOT_MS));
    }
}

void machines_end(void)
{
    for (struct machine *each = machines; each < machines + MACHINE_COUNT; each++) {
        kill_agent(each);
        event_free(each->revival);
    }
}

bool survey_update(struct survey *survey, const struct devices *devices, const char *tmp_folder)
{
    return false;
}

void health_check(struct agent *agent, const SiteScript *script, void (*then)(struct agent *agent))
{
}

/* A full spool lasts for one run here, so a shortage is over as soon as it has begun. */
void shortage_begin(struct shortage *shortage, size_t script_bytes)
{
}

bool shortage_goes_on(const struct shortage *shortage)
{
    return false;
}

int shortage_check_descriptors(struct error *err)
{
    return 0;
}

void door_expect(struct door *door, const RunName *name)
{
}
