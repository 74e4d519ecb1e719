/*
 * faults.c - plays seeds of the simulation that docs/reliability.md describes, and reports in TAP.
 *
 * A child process plays them, so that a crash or a hang is one failed seed like any other.
 */
#include "common/base/options.h"
#include "testsuite/sim/storm/storm.h"

#include <inttypes.h>
#include <malloc.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { USUAL_SEEDS = 400, REPEATED_SEEDS = 20, HANG_S = 30 };

struct arguments {
    uint32_t first, count, most_failures;
    bool traces;
};

static int set_number(void *field, const char *value, struct error *err)
{
    return parse_u32(value, 1, INT32_MAX, field, err);
}

#define AT(field) .offset = offsetof(struct arguments, field)
static const struct cli_option options[] = {
    { "seed", 's', "N", set_number, AT(first), .help = "begin with this seed, and not with 1" },
    { "count", 'n', "N", set_number, AT(count), .help = "play so many seeds" },
    { "failures", 'f', "N", set_number, AT(most_failures), .help = "stop after so many have failed, and not after 10" },
    { "trace", 't', NULL, option_flag, AT(traces), .help = "play one seed, and print all that happens" },
    { 0 },
};

static const struct cli_syntax syntax = { .program = "faults",
                                          .summary = "Runs the controller, agents and commands under simulated faults.",
                                          .tables = { { options } } };

static uint64_t play(uint64_t seed)
{
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_sec = HANG_S }, NULL);
    storm_play(seed);
    return score->digest;
}

static void play_range(uint64_t first, uint64_t end)
{
    for (uint64_t seed = first; seed < end; seed++)
        play(seed);
}

/* The second time backwards, so that no run finds the heap or any variable as it did before. */
static void play_twice(uint64_t first, uint64_t end)
{
    uint64_t digests[REPEATED_SEEDS];
    for (uint64_t seed = first; seed < end; seed++)
        digests[seed - first] = play(seed);
    for (uint64_t seed = end; seed-- > first;)
        if (play(seed) != digests[seed - first])
            violated("determinism: the second run differs from the first");
}

/* Returns whether all went well. If not, the score has the seed, which has been reported. */
static bool in_child(void (*act)(uint64_t first, uint64_t end), uint64_t first, uint64_t end, const char *program)
{
    int status = -1;
    score->failure[0] = '\0';
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        act(first, end);
        exit(EXIT_SUCCESS);
    }
    if (child > 0 && waitpid(child, &status, 0) == child && status == 0)
        return true;
    if (!score->failure[0])
        snprintf(score->failure, sizeof score->failure, "crash: %s",
                 WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "see above");
    printf("# seed %" PRIu64 ": %.*s\n#   replay: %s --seed %" PRIu64 " --trace\n", score->seed,
           (int)strcspn(score->failure, "\n"), score->failure, program, score->seed);
    return false;
}

static bool play_all(const struct arguments *arguments, const char *program)
{
    uint64_t seed = arguments->first, end = seed + arguments->count;
    uint32_t failures = 0;
    for (; seed < end && failures < arguments->most_failures; seed = score->seed + 1)
        failures += !in_child(play_range, seed, end, program);
    for (const struct tally *row = score->tallies; row->what && !is_tracing; row++)
        printf("# %10" PRIu64 " %s\n", row->count, row->what);
    printf("%s 1 - every invariant holds in seeds %u to %" PRIu64, failures ? "not ok" : "ok", arguments->first,
           seed - 1);
    printf(failures ? ", but for %u\n" : "\n", failures);
    return !failures;
}

int main(int argc, char **argv)
{
    struct arguments arguments = { 1, USUAL_SEEDS, 10 };
    struct error err;
    int operand = options_parse(&syntax, argc, argv, &arguments, &err);
    if (operand < 0 || argv[operand]) {
        fprintf(stderr, "faults: %s\n", operand < 0 ? err.text : "it takes only options; see --help");
        return EXIT_FAILURE;
    }
    AUTO_FREE char *folder = xasprintf("%s/muster-sim.XXXXXX", access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp");
    score = mmap(NULL, sizeof *score, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (score == MAP_FAILED || !mkdtemp(folder) || chdir(folder) < 0) {
        perror("faults");
        return EXIT_FAILURE;
    }
    mallopt(M_TRIM_THRESHOLD, 64 << 20); /* each run would give its heap back, and ask for it again */
    clearenv();
    setenv("TZ", "UTC0", true);
    sqlite3_config(SQLITE_CONFIG_SINGLETHREAD);
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, false);
    if ((is_tracing = arguments.traces))
        arguments.count = 1;

    bool holds = play_all(&arguments, argv[0]), repeats = true;
    if (holds && !is_tracing) {
        repeats =
            in_child(play_twice, arguments.first, arguments.first + MIN(arguments.count, REPEATED_SEEDS), argv[0]);
        printf("%s 2 - a seed gives the same run each time\n", repeats ? "ok" : "not ok");
    }
    printf("1..%d\n", holds && !is_tracing ? 2 : 1);
    unlink("muster.conf");
    unlink("muster.db");
    rmdir(folder);
    return holds && repeats ? EXIT_SUCCESS : EXIT_FAILURE;
}
