/* programs.c - stands in for what the controller runs: the cloud's provider, and the site's scripts. */
#include "common/base/hostlist.h"
#include "common/base/program.h"
#include "testsuite/sim/fake/threads.h"
#include "testsuite/sim/storm/machine.h"

enum { CALL_MS = 2000, BOOT_MS = 6000 };

static bool goes_wrong(uint32_t one_time_in)
{
    return storm.programs_fail && one_in(one_time_in);
}

static void start_machine(struct machine *machine)
{
    if (machine->is_there)
        violated("machine started twice: %s has not been stopped since it was last started", machine->name);
    tally("cloud machines started");
    machine->is_there = true;
    machine->is_shrunk = goes_wrong(10);
    machine_wipe_spool(machine);
    if (!goes_wrong(8))
        machine_revive(machine, some_ms(BOOT_MS));
}

static void stop_machine(struct machine *machine)
{
    if (machine->is_there)
        machine_halt(machine);
    machine->is_there = false;
}

WRAPPED(program_run);
int fake_program_run(const struct program *program, struct error *err)
{
    static const int refusals[] = { 75, 77, 1 };
    AUTO_STRINGS struct strings names = { 0 };
    bool starts = strcmp(program->path, "/resume") == 0, stops = strcmp(program->path, "/suspend") == 0;
    if (running->is_dead || (!starts && !stops))
        return 0;
    threads_linger(some_ms(CALL_MS));
    program->end->status = starts && goes_wrong(4) ? ONE_OF(refusals) : 0;
    trace("runs %s %s, which exits with %d", program->path, program->arguments[1], program->end->status);
    if (program->end->status) {
        tally("refusals by the provider");
        return error_set(err, ERR_SYSTEM, "it has failed");
    }
    hostlist_expand(program->arguments[1], &names, err);
    for (size_t i = 0; i < names.count; i++)
        (starts ? start_machine : stop_machine)(machine_find(names.items[i]));
    return 0;
}

WRAPPED(program_run_each);
int fake_program_run_each(const struct program *program, struct error *err)
{
    threads_linger(some_ms(CALL_MS));
    if (running->is_dead || !goes_wrong(10))
        return 0;
    storm.has_harmed = true;
    return error_set(err, ERR_SYSTEM, "it has failed");
}
