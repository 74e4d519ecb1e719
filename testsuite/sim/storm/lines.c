/* lines.c - timeouts are short, as each simulated second costs a commit. */
#include "testsuite/sim/storm/lines.h"

#include "common/base/files.h"
#include "testsuite/sim/storm/storm.h"

static const char fixed[] = "AuthType=auth/local\nStateSaveLocation=" FOLDER "\nGresTypes=gpu\n"
                            "SlurmdTimeout=20\nKillWait=2\nUnkillableStepTimeout=5\nPrologEpilogTimeout=10\n"
                            "InfeasibleTimeout=15\nRegistrationTimeout=10\nMaxBatchRequeue=2\nDefMemPerCPU=500\n"
                            "PartitionName=main Nodes=ALL Default=YES\n";

static const char cloud[] = "ResumeProgram=/resume\nSuspendProgram=/suspend\nResumeFailProgram=/resume-fail\n"
                            "ResumeTimeout=10\nResumeBackoff=2\nResumeBackoffMax=8\n"
                            "NodeName=c[1-2] State=CLOUD CPUs=4 RealMemory=4000 Zone=east Features=cloud\n"
                            "NodeName=c3 State=CLOUD CPUs=4 RealMemory=4000 Zone=west Weight=2 Features=cloud\n";

#define NODE "CPUs=4 RealMemory=4000"

/* The file has one line from each row. */
static const struct {
    const char *lines[4];
    bool harms; /* a change may take a node from under a job */
} choices[] = {
    { { "NodeName=n1 " NODE " Gres=gpu:2", "NodeName=n1 " NODE " Gres=gpu:2 Weight=5",
        "NodeName=n1 " NODE " Gres=gpu:2", "NodeName=n1 " NODE " Gres=gpu:1" } },
    { { "NodeName=n2 " NODE, "NodeName=n2 " NODE " Features=fast", "NodeName=n2",
        "NodeName=n2 CPUs=2 RealMemory=2000" } },
    { { "NodeName=n3 " NODE " Features=fast", "NodeName=n3 " NODE " Features=fast", "NodeName=n3 " NODE, "" }, true },
    { { "PartitionName=short Nodes=n[1-2] MaxTime=2", "PartitionName=short Nodes=n2 PriorityTier=2",
        "PartitionName=short Nodes=ALL MaxNodes=1", "" } },
    { { "FastSchedule=0", "FastSchedule=1", "FastSchedule=1", "FastSchedule=2" } },
    { { "ReturnToService=0", "ReturnToService=1", "ReturnToService=1", "ReturnToService=2" } },
    { { "MinJobAge=2", "MinJobAge=2", "MinJobAge=10", "MinJobAge=0" } },
    { { "Licenses=lic:2", "Licenses=lic:2", "Licenses=lic:2", "Licenses=lic:1" } },
    { { "", "", "SchedulerType=sched/builtin", "PriorityType=priority/multifactor\nPriorityWeightFairshare=100" } },
    { { "SuspendTime=4", "SuspendTime=4", "SuspendTime=1", "SuspendTime=8\nResumeRate=2" } },
    { { "SuspendTimeout=3", "SuspendTimeout=3", "SuspendTimeout=3", "SuspendTimeout=1" } },
    { { "", "", "", "EnforcePartLimits=NO" } },
    { { "", "", "", "Prolog=/prolog" } },
    { { "", "", "", "Epilog=/epilog" } },
    { { "", "", "", "PrologSlurmctld=/prolog" } },
    { { "", "", "", "EpilogSlurmctld=/epilog" } },
};

struct lines lines;
static const char *chosen[COUNT_OF(choices)];

static void write_file(void)
{
    AUTO_TEXT struct text text = { 0 };
    struct error err;
    for (size_t i = 0; i < COUNT_OF(chosen); i++)
        text_add_item(&text, "\n", chosen[i]);
    trace("configuration: %s", text.data);
    text_printf(&text, "\n%s%s%s", lines.has_cloud ? cloud : "",
                lines.has_accounts ? "AccountingStorageEnforce=limits\n" : "", fixed);
    if (file_replace(CONFIG_PATH, text.data, text.length, 0600, &err) < 0)
        violated("setup: %s", err.text);
}

void lines_begin(void)
{
    lines = (struct lines){ .has_cloud = one_in(3) };
    lines.has_dynamic = one_in(3);
    lines.has_accounts = one_in(4);
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        chosen[i] = ONE_OF(choices[i].lines);
    write_file();
}

void lines_edit(void)
{
    size_t row = roll(COUNT_OF(choices));
    chosen[row] = ONE_OF(choices[row].lines);
    storm.has_harmed |= choices[row].harms;
    write_file();
}
