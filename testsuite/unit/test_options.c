/* test_options.c - the option machinery, what sbatch's options come to, and the directives of a script. */
#include "cli/given.h"
#include "cli/request.h"
#include "cli/sbatch/foreign.h"
#include "cli/unheeded.h"
#include "common/base/gpu_binding.h"
#include "common/base/help.h"
#include "ctld/model/node.h"
#include "ctld/sched/grant.h"
#include "testsuite/unit/sbatch.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const struct cli_syntax syntax = {
    .program = "sbatch",
    .tables = { { request_option_rows }, { request_launch_rows }, { unheeded_rows } },
};

/* What it would print: the error, or else the warnings. */
static const char *remarks_on(const char *options)
{
    AUTO_OPTION_LOG struct option_log log = { 0 };
    AUTO_STRINGS struct strings words = { 0 };
    struct request_options settings = REQUEST_OPTIONS_INIT;
    struct cli_syntax logged = syntax;
    logged.log = &log;
    strings_add(&words, "sbatch");
    strings_split(&words, options, " ");
    if (options_parse(&logged, (int)words.count, words.items, &settings, &world.err) < 0)
        return world.err.text;
    FILE *real = stderr;
    char *printed;
    size_t length;
    stderr = must(open_memstream(&printed, &length));
    given_report("sbatch", &log);
    fclose(stderr);
    stderr = real;
    return arena_take(&world.arena, printed);
}

static const char *const remarks[][2] = {
    { "--tiem=5", "unrecognized option '--tiem'; the nearest is --time" },
    { "--job_name=x", "unrecognized option '--job_name'; the nearest is --job-name" },
    { "-nodes=2", "-nodes needs two dashes: --nodes\n'odes=2' is not a whole number\n"
                  "Invalid numeric value \"odes=2\" for --ntasks." },
    { "--mail=x", "option '--mail' is ambiguous; it may mean --mail-type --mail-user" },
    { "--cpus=2 --co=x", "option '--co' is ambiguous; it may mean --constraint --cores-per-socket --comment "
                         "--consolidate-segments --contiguous --core-spec --container --container-id" },
    { "--cpus=2 --ntasks-per=2 --out=x --tasks=2 --cluster=x --workdir=x --share --mem_bind=none", "" },
    { "--contiguous --contig",
      "sbatch: warning: --contiguous has no effect: the layout of the network is not known\n" },
    { "--profile=task --profile=none --no-kill=off --gres-flags=disable-binding --container=", "" },
    { "--exclusive=user", "sbatch: warning: --exclusive=user is taken as --exclusive: the job gets whole nodes\n" },
    { "--exclusive=x", "'x' is not user, mcs or topo\nInvalid --exclusive specification" },
    { "--switches=x@5", "'x' is not a whole number\nInvalid numeric value \"x\" for --switches." },
    { "--acctg-freq=cpu=5",
      "'cpu' is not one of N,task,energy,network,filesystem\nInvalid --acctg-freq specification" },
    { "--hint=fast", "unrecognized --hint argument \"fast\", see --hint=help" },
    { "--reboot", "--reboot is not supported: nodes are not rebooted for a job" },
    { "-v -t5 -t6", "sbatch: --verbose (command line)\nsbatch: --time=6 (command line)\n" },
};

START_TEST(an_option_is_taken_or_warned_of_once_or_refused)
{
    ck_assert_str_eq(remarks_on(remarks[_i][0]), remarks[_i][1]);
}
END_TEST

static const struct {
    const char *value;
    bool is_set;
} truths[] = { { "", true }, { "Yes", true }, { "2", true }, { "0", false }, { "no", false }, { "false", false } };

START_TEST(a_flags_variable_follows_slurms_rule)
{
    struct request_options settings = REQUEST_OPTIONS_INIT;
    setenv("TEST_OVERCOMMIT", truths[_i].value, 1);
    ck_assert_int_eq(options_from_environment(&syntax, "TEST", &settings, &world.err), 0);
    unsetenv("TEST_OVERCOMMIT");
    ck_assert_int_eq(settings.overcommits, truths[_i].is_set);
}
END_TEST

START_TEST(help_merges_the_groups_of_tables_and_only_names_what_is_not_honoured)
{
    static const struct cli_option first[] = {
        { OPTION_GROUP("Size") }, { "nodes", 'N', "N", .help = "so many" }, { "hosts" },
        { OPTION_GROUP("Time") }, { "hold", .help = "wait" }, { 0 },
    }, second[] = {
        { OPTION_GROUP("Size") }, { "nice", 0, "[=N]", .help = "less" },
        { "idle", 'i', .help = "why", .standing = OPTION_IDLE }, { "gone", .help = "why", .standing = OPTION_REFUSED }, { 0 },
    }, none[] = { { 0 } };
    static const struct cli_syntax small = { "try", "Tries.", "FILE", .tables = { { first }, { second } } };
    AUTO_TEXT struct text page = { 0 }, brief = { 0 };
    help_describe(&small, none, &page);
    help_summarize(&small, &brief);
    ck_assert_str_eq(page.data,
                     "Usage: try [OPTION...] FILE\nTries.\n\nSize:\n"
                     "  -N, --nodes=N                 so many; also --hosts\n"
                     "      --nice[=N]                less\n\nTime:\n"
                     "      --hold                    wait\n\nHelp:\n\n"
                     "Accepted with a warning, and without effect:\n  -i/--idle\n\nNot supported:\n  --gone\n");
    ck_assert_str_eq(brief.data, "Usage: try [-N|--nodes=N] [--hold] [--nice[=N]] FILE\n");
}
END_TEST

/* Each node has 2 sockets of 2 cores of 2 threads, and 4 GPUs. */
static void enlist_pair(void)
{
    enlist_gpus("n1", 8, 8000, "gpu:4");
    enlist_gpus("n2", 8, 8000, "gpu:4");
}

static void start_pair(void)
{
    start("DefMemPerCPU=100\nGresTypes=gpu\n"
          "NodeName=n[1-2] Sockets=2 CoresPerSocket=2 ThreadsPerCore=2 RealMemory=8000 Gres=gpu:4\n"
          "PartitionName=main Nodes=ALL Default=YES");
    enlist_pair();
}

/* "n1 TASKS/CPUS/GPUS", or a part of the refusal. */
static const char *const layouts[][2] = {
    { "-O -n20", "n1 20/1/0" },
    { "-O -n21 -N2 -c2", "n1 11/2/0 n2 10/2/0" },
    { "-O -n513", "n1 257/1/0 n2 256/1/0" },
    { "-O -n513 -N1", "--overcommit puts at most 512 tasks on a node" },
    { "-O -n2 -c9", "needs 9 CPUs" },
    { "-n2 --hint=nomultithread", "n1 2/4/0" },
    { "-n2 --hint=multithread", "n1 2/2/0" },
    { "-n2 --hint=nomultithread --threads-per-core=2 -c2", "n1 2/4/0" },
    { "-n5 --ntasks-per-core=1", "n1 4/8/0 n2 1/2/0" },
    { "-n5 --ntasks-per-core=2", "n1 5/5/0" },
    { "-n3 --ntasks-per-socket=1", "n1 2/2/0 n2 1/1/0" },
    { "-n3 -N1 --ntasks-per-socket=1", "--ntasks=3 --ntasks-per-socket=1 cannot be met on one node" },
    { "--sockets-per-node=2 --cores-per-socket=2", "n1 1/1/0" },
    { "--sockets-per-node=3", "the largest in partition main has 2 sockets of 2 cores" },
    { "-B *:3", "--cores-per-socket=3 cannot be met" },
    { "-N1 -B 2:2:1", "n1 4/8/0" },
    { "-N1-2", "n1 1/1/0 n2 1/1/0" },
    { "-N1-2 --use-min-nodes", "n1 1/1/0" },
    { "--exclusive -s", "n1 1/1/0" },
    { "--exclusive=user", "n1 1/8/4" },
    { "--ntasks-per-gpu=2 -n6", "n1 6/6/3" },
    { "--ntasks-per-gpu=2 -G4 -N2", "n1 4/4/2 n2 4/4/2" },
    { "--ntasks-per-gpu=1 -G6", "n1 4/4/4 n2 2/2/2" },
    { "--ntasks-per-gpu=3 --gres=gpu:2 -N2", "n1 6/6/2 n2 6/6/2" },
    { "--ntasks-per-gpu=2 -N2", "n1 2/2/1 n2 2/2/1" },
    { "--ntasks-per-gpu=2 -n3", "--ntasks=3 is not a multiple of --ntasks-per-gpu=2" },
    { "--ntasks-per-gpu=2", "needs a count of GPUs, tasks or nodes" },
    { "--ntasks-per-gpu=2 --gpus-per-task=1", "--gpus-per-task is mutually exclusive" },
    { "--gpus-per-socket=1 --sockets-per-node=2", "n1 1/1/2" },
    { "--gpus-per-socket=1", "requires --sockets-per-node" },
    { "-n2 --tres-per-task=cpu=3,gres/gpu=2", "n1 2/6/4" },
    { "--tres-per-task=license/a=1", "is not supported" },
    { "-n1 -w n[1-2]", "n1 1/1/0" },
    { "-w n2*3", "n2 1/1/0" },
    { "-m arbitrary -w n2*3", "n2 3/3/0" },
    { "-m arbitrary -w n1,n2 -n3", "--nodelist names nodes for 2 tasks, and --ntasks is 3" },
    { "-m arbitrary", "needs a node for each task" },
};

START_TEST(a_request_comes_to_these_tasks_cpus_and_gpus)
{
    AUTO_TEXT struct text text = { 0 };
    start_pair();
    const Submit *message = sbatch_parse(layouts[_i][0]);
    if (!message || !submit_message(message)) {
        assert_contains(world.err.text, layouts[_i][1]);
        return;
    }
    const struct allocation *allocation = job(1)->allocation;
    for (const struct share *share = allocation->shares; share < allocation->shares + allocation->share_count; share++)
        text_printf(&text, "%s%s %u/%" PRIu64 "/%zu", text.length ? " " : "", share->node->name, share->tasks,
                    share->size.cpus, share->stock ? share->stock->gpu_count : 0);
    ck_assert_str_eq(text.data, layouts[_i][1]);
}
END_TEST

START_TEST(a_steps_order_and_binding_outlast_a_restart)
{
    const uint8_t key[WIRE_KEY_BYTES] = { 0 };
    char *hosts[] = { "n2", "n1", "n2" };
    start_pair();
    sbatch("-N2 --ntasks-per-node=2");
    CreateStep request = CREATE_STEP__INIT;
    request.resources = sbatch_parse("-n3")->resources;
    request.hosts = hosts;
    request.n_hosts = COUNT_OF(hosts);
    request.gpu_binding = "single:2";
    ck_assert(grant_step(world.cluster, job(1), &request, (struct waiting_steps){ 0 }, key, &world.err));
    hosts[1] = "n2";
    ck_assert(!grant_step(world.cluster, job(1), &request, (struct waiting_steps){ 0 }, key, &world.err));
    restart(SECOND, NULL);
    const struct step *step = step_find(job(1)->allocation, 0);
    const uint32_t *ranks = step_ranks(job(1)->allocation, step, &world.arena);
    ck_assert(ranks[0] == 1 && ranks[1] == 0 && ranks[2] == 2);
    ck_assert_str_eq(step->gpu_binding, "single:2");
}
END_TEST

/* What three tasks see of four GPUs. */
static const char *const bindings[][2] = {
    { "none", "0123 0123 0123 " },
    { "per_task:3", "012 013 023 " },
    { "verbose,single:2", "0 0 1 " },
    { "map_gpu:3*2,5", "3 3 1 " },
    { "mask_gpu:0xc,3", "23 01 23 " },
    { "single" },
    { "single:0" },
    { "none:1" },
    { "map_gpu:" },
    { "map_gpu:-1" },
    { "map_gpu:0*257" },
    { "mask_gpu:0" },
    { "nearest" },
};

START_TEST(a_binding_gives_each_task_its_gpus)
{
    AUTO_TEXT struct text text = { 0 };
    struct gpu_binding binding;
    bool is_sound = gpu_binding_parse(bindings[_i][0], &binding, &world.err) == 0;
    for (size_t task = 0; is_sound && task < 3; task++, text_add(&text, " "))
        for (size_t gpu = 0; gpu < 4; gpu++)
            if (gpu_binding_gives(&binding, task, gpu, 4))
                text_printf(&text, "%zu", gpu);
    ck_assert_pstr_eq(text.data, bindings[_i][1]);
}
END_TEST

static int note_words(void *text, const struct directive *directive, struct error *err)
{
    struct directive own = *directive;
    if (strcmp(directive->words[0], "#SBATCH") != 0 && foreign_translate(directive, &own, &world.arena, err) < 0)
        return -1;
    for (int i = 1; i < own.count; i++)
        text_add_item(text, "|", own.words[i]);
    return 0;
}

static const char *const headers[][2] = {
    { "#SBATCH -J \"a b\"\t-t5 # it's", "-J|a b|-t5" },
    { "#SBATCH -p a\\\n#SBATCH -t 5 \\\n#SBATCH-Ja\\#b", "-p|a|-t|5|-Ja#b" },
    { "##SBATCH -n1\n #SBATCH -n2\n#PBS is gone\n#SBATCH -n3\ntrue\n#SBATCH -n4", "-n3" },
    { "\n#SBATCH -J it's", "job, line 2: a ' is not closed" },
    { "#PBS -N a -qb -V -j oe -m ae -r n", "--job-name=a|--partition=b|--mail-type=FAIL,END|--no-requeue" },
    { "#PBS -l nodes=2:ppn=4:amd,walltime=1:00:00", "--nodes=2|--ntasks=8|--constraint=amd|--time=1:00:00" },
    { "#PBS -l nodes=n1+n2:ppn=2", "--nodes=2|--ntasks=3|--nodelist=n1,n2" },
    { "#PBS -l select=2:ncpus=4:mpiprocs=2:mem=1gb",
      "--nodes=2|--mincpus=4|--ntasks-per-node=2|--mem=1gb|--cpus-per-task=2" },
    { "#PBS -W depend=afterok:7 -v A=1", "--dependency=afterok:7|--export=ALL,A=1" },
    { "#PBS -l nodes=", "job, line 1: '' is not a whole number" },
    { "#PBS -N", "job, line 1: #PBS -N needs a value" },
    { "#BSUB -n 2,4 -W 1:30 -M 2048 -x", "--ntasks=4|--time=1:30:00|--mem-per-cpu=2048K|--exclusive" },
    { "#BSUB -R span", "job, line 1: #BSUB -R is not supported" },
};

START_TEST(directives_come_to_these_words)
{
    static const char *const markers[] = { "#SBATCH", "#PBS", "#BSUB", NULL };
    AUTO_TEXT struct text words = { 0 };
    int rc = script_directives((struct script){ headers[_i][0], "job" }, markers, &world.arena, note_words, &words,
                               &world.err);
    ck_assert_str_eq(rc < 0 ? world.err.text : text_get(&words), headers[_i][1]);
}
END_TEST

void option_cases(TCase *cases)
{
    add_table_test(cases, an_option_is_taken_or_warned_of_once_or_refused, remarks);
    add_table_test(cases, a_flags_variable_follows_slurms_rule, truths);
    tcase_add_test(cases, help_merges_the_groups_of_tables_and_only_names_what_is_not_honoured);
    add_table_test(cases, a_request_comes_to_these_tasks_cpus_and_gpus, layouts);
    tcase_add_test(cases, a_steps_order_and_binding_outlast_a_restart);
    add_table_test(cases, a_binding_gives_each_task_its_gpus, bindings);
    add_table_test(cases, directives_come_to_these_words, headers);
}
