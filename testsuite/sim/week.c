/* week.c - replays one week under several policies, and checks the schedule. It prints TAP. Arguments name scenarios,
 * and WEEK_SEED draws another week. */
#include "testsuite/sim/replay.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define WEIGHED                                                                                                        \
    "PriorityType=priority/multifactor PriorityWeightAge=1000 PriorityMaxAge=1-0 PriorityDecayHalfLife=2-0 "           \
    "PriorityWeightFairshare=1000 "
#define BACKFILL "SchedulerType=sched/backfill SchedulerParameters=bf_interval=900 "

static const struct scenario {
    const char *name, *lines;
    double load, longest_wait_hours;
    uint32_t most_jobs;
    bool plans;
} scenarios[] = {
    { "in-order", "SchedulerType=sched/builtin", 0.9, 36 },
    { "backfill", BACKFILL, 0.9, 36, .plans = true },
    { "multifactor", WEIGHED BACKFILL, 0.9, 36, .plans = true },
    { "overloaded", WEIGHED BACKFILL "PriorityMaxAge=7-0 PriorityWeightAge=2500", 2, 144, 60, .plans = true },
};

struct tally {
    const char *scenario;
    int count, failed;
};

static void check(struct tally *tally, bool holds, const char *claim)
{
    printf("%s %d - %s: %s\n", holds ? "ok" : "not ok", ++tally->count, tally->scenario, claim);
    tally->failed += !holds;
}

static double hours(int64_t ms)
{
    return (double)ms / (double)HOUR_MS;
}

static double total_of(const struct outcome *outcome)
{
    double cpu_ms = 0;
    for (int i = 0; i < ACCOUNTS; i++)
        cpu_ms += outcome->cpu_ms[i];
    return cpu_ms;
}

static void report(const struct outcome *outcome)
{
    const int64_t *waits = outcome->waits_ms;
    size_t count = outcome->started;
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += hours(waits[i]);
    printf("# %zu jobs, %.1f%% of the CPUs in use; hours of waiting: mean %.2f, median %.2f, 95th percentile %.1f, "
           "longest %.1f, of the widest %.1f\n",
           count, 100 * total_of(outcome) / NODES / NODE_CPUS / (double)(WEEK_MS - 24 * HOUR_MS), sum / (double)count,
           hours(waits[count / 2]), hours(waits[count * 95 / 100]), hours(waits[count - 1]),
           hours(outcome->wide_wait_ms));
    printf("# planned starts: %zu kept, %zu given up for a job ahead, %zu delayed\n", outcome->audit.kept,
           outcome->audit.displaced, outcome->audit.delayed);
}

/* The accounts ask for the same, and each for more than its share. One of the widest jobs is worth a few points. */
static bool shares_have_converged(const struct outcome *outcome)
{
    double all_shares = 0, worst = 0;
    bool is_in_order = true;
    for (int i = 0; i < ACCOUNTS; i++)
        all_shares += account_shares[i];
    for (int i = 0; i < ACCOUNTS; i++) {
        double due = account_shares[i] / all_shares, got = outcome->cpu_ms[i] / total_of(outcome);
        printf("# account %d is due %.1f%%, and has had %.1f%%\n", i, 100 * due, 100 * got);
        worst = fmax(worst, fabs(got - due));
        is_in_order &= !i || outcome->cpu_ms[i] > outcome->cpu_ms[i - 1];
    }
    return is_in_order && worst < 0.04;
}

static void play(const struct scenario *scenario, struct tally *tally)
{
    const char *seed = getenv("WEEK_SEED");
    AUTO_FREE struct work *work = workload_invent(seed ? strtoull(seed, NULL, 10) : 1, scenario->load);
    AUTO_FREE struct outcome *outcome = replay(scenario->lines, work, scenario->most_jobs);
    tally->scenario = scenario->name;
    report(outcome);
    check(tally, !outcome->audit.overallocations, "nothing is given out twice");
    check(tally,
          outcome->started == JOBS - (scenario->most_jobs ? outcome->refused : 0) &&
              hours(outcome->waits_ms[outcome->started - 1]) < scenario->longest_wait_hours,
          "no job starves");
    if (scenario->plans)
        check(tally, !outcome->audit.delayed && outcome->audit.kept > JOBS / 100, "backfill delays no planned start");
    if (scenario->most_jobs)
        check(tally, shares_have_converged(outcome), "each account gets its share, to within four points");
}

int main(int argc, char **argv)
{
    struct tally tally = { 0 };
    for (const struct scenario *each = scenarios; each < scenarios + COUNT_OF(scenarios); each++)
        if (argc == 1 || strings_contain(argv + 1, (size_t)argc - 1, each->name))
            play(each, &tally);
    printf("1..%d\n", tally.count);
    return tally.failed || !tally.count;
}
