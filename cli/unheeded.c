/* unheeded.c - one row for each such option. Values are still checked, so that a script that passes here passes Slurm.
 */
#include "cli/unheeded.h"

#include "cli/request.h"
#include "common/base/units.h"

#include <string.h>

/* Each piece between the separators must be one of the words, or a number if `words` has "N". */
static int check_words(const char *option, const char *words, const char *separators, const char *value,
                       struct error *err)
{
    AUTO_STRINGS struct strings pieces = { 0 };
    strings_split(&pieces, value ? value : "", separators);
    for (size_t i = 0; i < pieces.count; i++) {
        const char *piece = pieces.items[i];
        if (list_contains_any_case(words, piece[strspn(piece, "0123456789")] ? piece : "N"))
            continue;
        error_set(err, ERR_USAGE, "'%.80s' is not one of %s", piece, words);
        return option_invalid(option, err);
    }
    return 0;
}

#define WORD_CHECK(function, option, separators, words)                                                                \
    static int function(void *field, const char *value, struct error *err)                                             \
    {                                                                                                                  \
        return check_words(option, words, separators, value, err);                                                     \
    }
WORD_CHECK(check_cpu_frequency, "cpu-freq",
           "-:", "N,low,medium,high,highm1,conservative,ondemand,performance,powersave,schedutil,userspace")
WORD_CHECK(check_gpu_frequency, "gpu-freq", ",=", "N,low,medium,high,highm1,graphics,memory,verbose")
WORD_CHECK(check_gres_flags, "gres-flags", ",",
           "enforce-binding,disable-binding,one-task-per-sharing,multiple-tasks-per-sharing,allow-task-sharing")
WORD_CHECK(check_profile, "profile", ",", "all,none,energy,task,lustre,filesystem,network")
WORD_CHECK(check_sampling, "acctg-freq", ",=", "N,task,energy,network,filesystem")
WORD_CHECK(check_no_kill, "no-kill", "", "set,off,no,yes,N")
WORD_CHECK(check_segment, "segment", "", "N")
WORD_CHECK(check_spare_cores, "core-spec", "", "N")
WORD_CHECK(check_spare_threads, "thread-spec", "", "N")
WORD_CHECK(check_timeout, "msg-timeout", "", "N")
WORD_CHECK(check_threads, "threads", "", "N")
WORD_CHECK(check_log_level, "slurmd-debug", "", "N,quiet,fatal,error,info,verbose,debug")

static int check_memory_binding(void *field, const char *value, struct error *err)
{
    AUTO_FREE char *words = xstrndup(value, strcspn(value, ":"));
    return check_words("mem-bind", "quiet,q,verbose,v,none,no,rank,local,sort,nosort,prefer,p,map_mem,mask_mem", ",",
                       words, err);
}

static int check_switches(void *field, const char *value, struct error *err)
{
    AUTO_FREE char *count = xstrndup(value, strcspn(value, "@"));
    return request_set_count("switches", &(uint32_t){ 0 }, count, err);
}

static int check_boot_delay(void *field, const char *value, struct error *err)
{
    return parse_minutes(value, &(uint32_t){ 0 }, err) < 0 ? option_invalid("delay-boot", err) : 0;
}

int unheeded_check_wait_all_nodes(void *field, const char *value, struct error *err)
{
    if (list_contains_any_case("0,1", value))
        return 0;
    error_set(err, ERR_USAGE, "'%.80s' is neither 0 nor 1", value);
    return option_invalid("wait-all-nodes", err);
}

#define NO_NETWORK "the layout of the network is not known"
#define NO_CLOCKS "clock rates are left alone"
#define NO_SPARING "only a node's own line keeps CPUs from jobs"
#define NO_BUFFERS "there are no burst buffers"
#define NO_CONTAINERS "jobs do not run in containers; start one from the job itself"
#define NO_COPYING "no files are copied to nodes"
#define NO_CHECKPOINTS "jobs are not checkpointed"
#define NO_PLACES "it is not known which GPUs are near which CPUs"

const struct cli_option unheeded_rows[] = {
    { "acctg-freq", 0, "RATES", check_sampling, 0, "ACCTG_FREQ", "JobAcctGatherFrequency holds for all jobs", 6,
      OPTION_IDLE },
    { "checkpoint", 0, "TIME", NULL, 0, NULL, NO_CHECKPOINTS, 7, OPTION_IDLE },
    { "checkpoint-dir", 0, "FOLDER", NULL, 0, NULL, NO_CHECKPOINTS, 7, OPTION_IDLE },
    { "cluster-constraint", 0, "FEATURES", NULL, 0, NULL, "there is one cluster", 7, OPTION_IDLE },
    { "consolidate-segments", 0, NULL, NULL, 0, NULL, NO_NETWORK, 7, OPTION_IDLE },
    { "contiguous", 0, NULL, NULL, 0, NULL, NO_NETWORK, 6, OPTION_IDLE },
    { "core-spec", 'S', "COUNT", check_spare_cores, 0, "CORE_SPEC", NO_SPARING, 6, OPTION_IDLE },
    { "cpu-freq", 0, "RATE", check_cpu_frequency, 0, NULL, NO_CLOCKS, 6, OPTION_IDLE },
    { "delay-boot", 0, "TIME", check_boot_delay, 0, "DELAY_BOOT", "nodes are not rebooted to change their features", 6,
      OPTION_IDLE },
    { "extra", 0, "TEXT", NULL, 0, NULL, "it is not kept; --comment is", 7, OPTION_IDLE },
    { "gpu-freq", 0, "RATE", check_gpu_frequency, 0, "GPU_FREQ", NO_CLOCKS, 6, OPTION_IDLE },
    { "gres-flags", 0, "FLAGS", check_gres_flags, 0, "GRES_FLAGS", NO_PLACES, 6, OPTION_IDLE,
      "disable-binding,allow-task-sharing" },
    { "mcs-label", 0, "LABEL", NULL, 0, NULL, "jobs have no security labels", 6, OPTION_IDLE },
    { "mem-bind", 0, "HOW", check_memory_binding, 0, "MEM_BIND", "the kernel chooses where memory lies", 6, OPTION_IDLE,
      "none,no,quiet,q" },
    { "mem_bind", .generation = 7 },
    { "network", 0, "KIND", NULL, 0, "NETWORK", "the network is not managed", 6, OPTION_IDLE },
    { "no-kill", 'k', "[=off]", check_no_kill, 0, "NO_KILL", "the loss of a node ends the job", 5, OPTION_IDLE,
      "off,no,0" },
    { "oom-kill-step", 0, "[=0|1]", NULL, 0, NULL, "it is not chosen by job what a lack of memory kills", 7,
      OPTION_IDLE },
    { "power", 0, "FLAGS", NULL, 0, "POWER", "power is not capped", 6, OPTION_IDLE },
    { "profile", 0, "KINDS", check_profile, 0, "PROFILE",
      "no profiles are gathered; sacct has CPU time and peak memory", 6, OPTION_IDLE, "none" },
    { "segment", 0, "COUNT", check_segment, 0, NULL, NO_NETWORK, 7, OPTION_IDLE },
    { "spread-job", 0, NULL, NULL, 0, "SPREAD_JOB", "nodes are filled in turn; --nodes sets how many", 6, OPTION_IDLE },
    { "spread-segments", 0, NULL, NULL, 0, NULL, NO_NETWORK, 7, OPTION_IDLE },
    { "stepmgr", 0, NULL, NULL, 0, NULL, "the controller grants all steps", 7, OPTION_IDLE },
    { "switches", 0, "COUNT[@TIME]", check_switches, 0, "REQ_SWITCH", NO_NETWORK, 6, OPTION_IDLE },
    { "thread-spec", 0, "COUNT", check_spare_threads, 0, "THREAD_SPEC", NO_SPARING, 6, OPTION_IDLE },

    { "bb", 0, "SPEC", NULL, 0, "BURST_BUFFER", NO_BUFFERS, 6, OPTION_REFUSED },
    { "bbf", 0, "FILE", NULL, 0, NULL, NO_BUFFERS, 6, OPTION_REFUSED },
    { "container", 0, "BUNDLE", NULL, 0, NULL, NO_CONTAINERS, 6, OPTION_REFUSED },
    { "container-id", 0, "ID", NULL, 0, NULL, NO_CONTAINERS, 7, OPTION_REFUSED },
    { "reboot", 0, NULL, NULL, 0, NULL, "nodes are not rebooted for a job", 6, OPTION_REFUSED },
    { "resv-ports", 0, "[=COUNT]", NULL, 0, NULL, "no ports are set aside for a job", 6, OPTION_REFUSED, "0" },
    { "x11", 0, "[=WHERE]", NULL, 0, NULL, "X11 is not forwarded; use ssh -X to a node of the job", 6, OPTION_REFUSED },
    { 0 },
};

const struct cli_option unheeded_sbatch_rows[] = {
    { "batch", 0, "FEATURES", NULL, 0, "BATCH", "the script runs on the job's first node", 6, OPTION_REFUSED },
    { 0 },
};

const struct cli_option unheeded_srun_rows[] = {
    { "accel-bind", 0, "HOW", NULL, 0, NULL, NO_PLACES, 6, OPTION_IDLE },
    { "bcast-exclude", 0, "PATHS", NULL, 0, "BCAST_EXCLUDE", NO_COPYING, 6, OPTION_IDLE },
    { "compress", 0, "[=KIND]", NULL, 0, "COMPRESS", NO_COPYING, 6, OPTION_IDLE },
    { "msg-timeout", 0, "SECONDS", check_timeout, 0, NULL, "MUSTER_RETRY_SECONDS sets how long a command tries", 6,
      OPTION_IDLE },
    { "send-libs", 0, "[=yes|no]", NULL, 0, "SEND_LIBS", NO_COPYING, 6, OPTION_IDLE, "no,n" },
    { "slurmd-debug", 0, "LEVEL", check_log_level, 0, NULL, "the agent's log stays on its node", 6, OPTION_IDLE,
      "0,quiet" },
    { "threads", 'T', "COUNT", check_threads, 0, "THREADS", "srun needs no threads", 6, OPTION_IDLE },

    { "bcast", 0, "[=PATH]", NULL, 0, "BCAST", NO_COPYING, 6, OPTION_REFUSED },
    { "no-allocate", 'Z', NULL, NULL, 0, NULL, "tasks run only within a job", 6, OPTION_REFUSED },
    { "wait-for-children", 0, NULL, NULL, 0, NULL, "a task ends with its first process", 7, OPTION_REFUSED },
    { 0 },
};

const struct cli_option unheeded_salloc_rows[] = {
    { "get-user-env", 0, "[=HOW]", NULL, 0, NULL, "the command has salloc's own variables", 6, OPTION_IDLE },
    { 0 },
};
