/* test_config.c - reading slurm.conf. */
#include "common/base/units.h"
#include "common/config/keys.h"
#include "common/config/lines.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

#include <inttypes.h>

static const struct config *load(const char *content, enum config_scope scope)
{
    config_destroy(world.config);
    return world.config = config_load(write_file("slurm.conf", content), scope, &world.err);
}

static const char *summary(const char *content)
{
    const struct config *config = load(content, CONFIG_WHOLE);
    ck_assert_msg(config, "%s", world.err.text);
    struct text text = { 0 };
    text_printf(&text, "%s mode %u:", config->controller_host, config->size_rule);
    for (const struct node_config *line = config->nodes; line < config->nodes + config->node_count; line++)
        text_printf(&text, " %s=%u/%" PRIu64 "/%s", line->name, line->cpus, line->memory_mib,
                    line->features ? line->features : "-");
    for (size_t i = 0; i < config->partition_count; i++)
        text_printf(&text, " %s%s:%zu", config->partitions[i].name, config->partitions[i].is_default ? "*" : "",
                    config->partitions[i].member_count);
    return arena_take(&world.arena, text_take(&text));
}

static const char *const spellings[] = {
    "SlurmctldHost=head\nFastSchedule=0\nNodeName=n[1-2] CPUs=4 RealMemory=2048 Features=a,b\nPartitionName=p "
    "Nodes=ALL Default=YES\n",
    "slurmctldhost=head\nFASTSCHEDULE=0\nnodename=n[1-2] cpus=4 realmemory=2g features=a,b\npartitionname=p nodes=all "
    "default=yes",
    "\xef\xbb\xbfSlurmctldHost=head\r\nFastSchedule=0\r\n\r\nNodeName=n[1-2] CPUs=4 RealMemory=2048 "
    "Features=a,b\r\nPartitionName=p Nodes=ALL Default=YES\r\n",
    "SlurmctldHost=head\rFastSchedule=0\rNodeName=n[1-2] CPUs=4 RealMemory=2048 Features=a,b\rPartitionName=p "
    "Nodes=ALL Default=YES\r",
    "  SlurmctldHost = head # it's here\n\tFastSchedule =0\nNodeName= n[1-2]\tCPUs = 4 Gres= RealMemory=2048 "
    "Features=\"a,b\"\nPartitionName=p Nodes=ALL Default=YES\n",
    "ControlMachine=head FastSchedule=0\nPartitionName=p Nodes=n2,n1,n1 \\ # more\n Default=YES\nNodeName=n2,n1 "
    "Procs=4 \\\r\n RealMemory=2048 Feature=a,b\n",
    "SlurmctldHost=head(127.0.0.1)\nFastSchedule=2\nFastSchedule=0\nNodeName=DEFAULT RealMemory=2048\nNodeName=DEFAULT "
    "Features=a,b\nNodeName=n1 Sockets=2 CoresPerSocket=2\nNodeName=n2 Boards=2 SocketsPerBoard=1 "
    "ThreadsPerCore=2\nPartitionName=DEFAULT Nodes=n[1-2]\nPartitionName=p Default=YES\n",
    "SlurmctldHost=head,spare\nFastSchedule=0\nPartitionName=p Nodes=odd,even,later Default=true "
    "Shared=FORCE:4\nNodeSet=odd Nodes=n1\nnodeset=even Feature=b\n"
    "NodeName=n[1-2] CPUs=4 RealMemory=2G Features=\"a, b\" State=idle\nNodeName=later State=FUTURE\n",
};

START_TEST(a_file_means_the_same_however_it_is_typed)
{
    ck_assert_str_eq(summary(spellings[_i]), "head mode 0: n1=4/2048/a,b n2=4/2048/a,b p*:2");
}
END_TEST

static const char *const mistakes[][2] = {
    { "FastShedule=0", "slurm.conf:2: unknown key 'FastShedule'; the nearest is FastSchedule" },
    { "PrivatData=jobs", "the nearest is PrivateData" },
    { "NodeNmae=n1 CPUs=2", "unknown key 'NodeNmae'; the nearest is NodeName" },
    { "PartitionName=p AllowGroup=a", "on a partition line; the nearest is AllowGroups" },
    { "PartitionName=p KillWait=3", "it belongs on a line of its own" },
    { "NodeName=n1 RealMemory=5 MemSpecLimit=5", "MemSpecLimit leaves nothing of RealMemory=5" },
    { "NodeName=n1 CPUs=4 ThreadsPerCore=2 CoreSpecCount=2", "CoreSpecCount leaves nothing of CPUs=4" },
    { "NodeName=n1 CPUs=4 CpuSpecList=a", "CpuSpecList: 'a' is not a list" },
    { "NodeName=n1\nNodeSet=n1 Feature=a", "slurm.conf:3: n1 names both a node and a node set" },
    { "NodeSet=s Nodes=n1", "slurm.conf:2: node set s names node n1, which has no NodeName line" },
    { "KillWait=5 PartitionName=q", "PartitionName must begin a line" },
    { "NodeName=n1 CPUs=8 CpuSpecList=8", "CpuSpecList goes past CPUs=8" },
    { "Include a b", "Include takes one file" },
    { "PropagateResourceLimitsExcept=MEMLOK", "slurm.conf:2: PropagateResourceLimitsExcept: " },
    { "\n# note\nFastSchedule=3", "slurm.conf:4: FastSchedule: 3 is not between 0 and 2" },
    { "KillWait=soon", "slurm.conf:2: KillWait: 'soon' is not a whole number" },
    { "AuthType=auth/pam", "slurm.conf:2: AuthType: 'auth/pam' is not one of auth/munge, auth/local" },
    { "RealMemory=5", "slurm.conf:2: unknown key 'RealMemory'; it belongs on a NodeName line" },
    { "SelectTypeParameters=CR_CPU_Memroy",
      "slurm.conf:2: SelectTypeParameters: 'CR_CPU_Memroy' is not known; the nearest is CR_CPU_Memory" },
    { "NodeName=n1 Features=a" NO_BREAK_SPACE "Weight=2", "slurm.conf:2: the line holds a no-break space" },
    { "just words", "slurm.conf:2: expected KEY=VALUE, not 'just'" },
    { "NodeName=n1 \\\n Memory=5", "slurm.conf:2: unknown key 'Memory' on a node line" },
    { "NodeName=n1 RealMemory=99999999999999999999", "slurm.conf:2: RealMemory: 99999999999999999999 is too large" },
    { "NodeName=n1 Reason=\"open", "slurm.conf:2: a quote is not closed" },
    { "NodeName=n[1-", "slurm.conf:2: bad host list 'n[1-'" },
    { "NodeName=../etc", "slurm.conf:2: '../etc' cannot name a node" },
    { "NodeName=n[1-3] NodeAddr=a[1-2]", "slurm.conf:2: NodeAddr has 2 values for 3 nodes" },
    { "NodeName=n[1-2]\nNodeName=n2", "node n2 is already defined at" },
    { "NodeName=n1\nPartitionName=p Nodes=n[1-2]",
      "slurm.conf:3: partition p names node n2, which has no NodeName line" },
    { "PartitionName=p\nPartitionName=p", "slurm.conf:3: partition p is already defined at" },
    { "Include slurm.conf", "Include goes more than 8 deep" },
    { "Include absent.conf", "absent.conf: No such file or directory" },
};

START_TEST(an_error_names_the_file_the_line_and_the_cause)
{
    AUTO_FREE char *content = xasprintf("SlurmctldHost=head\n%s\n", mistakes[_i][0]);
    ck_assert_ptr_null(load(content, CONFIG_WHOLE));
    assert_contains(world.err.text, world.folder);
    assert_contains(world.err.text, mistakes[_i][1]);
}
END_TEST

START_TEST(what_is_left_out_has_its_default)
{
    const struct config *config = load("SlurmctldHost=head\nNodeName=n1\nPartitionName=p MaxTime=0\n", CONFIG_WHOLE);
    ck_assert_uint_eq(config->size_rule, SIZE_AT_LEAST_CONFIGURED);
    ck_assert_uint_eq(config->registration_timeout_s, 600);
    ck_assert_uint_eq(config->infeasible_timeout_s, 86400);
    ck_assert_uint_eq(config->max_job_count, 2000000);
    ck_assert_uint_eq(config->nodes[0].port, 6818);
    ck_assert_uint_eq(config->nodes[0].memory_mib, 0);
    ck_assert_uint_eq(config->partitions[0].max_minutes, MINUTES_UNLIMITED);
}
END_TEST

START_TEST(values_with_structure_are_taken_apart)
{
    write_file("nodes.conf", "NodeName=n[1-2] NodeAddr=a[7-8] Port=17001-17002\n");
    const struct config *config =
        load("SlurmctldHost=head(127.0.0.2)\nSlurmctldHost=spare\nAuthInfo=ttl=9,socket=/run/m\n"
             "SlurmdParameters=other,Config_Overrides\nInfeasibleTimeout=INFINITE\n"
             "SlurmdSpoolDir=spool/%n\ninclude nodes.conf\n",
             CONFIG_WHOLE);
    ck_assert_msg(config, "%s", world.err.text);
    AUTO_FREE char *spool = config_node_path(config->spool_folder, &config->nodes[1]);
    ck_assert_str_eq(config->controller_address, "127.0.0.2");
    assert_contains(config->remarks.warnings.items[0],
                    "slurm.conf:2: there is one controller, so the backup spare is not used");
    ck_assert_str_eq(config->munge_socket, "/run/m");
    ck_assert_uint_eq(config->size_rule, SIZE_AS_CONFIGURED);
    ck_assert_uint_eq(config->infeasible_timeout_s, SECONDS_INFINITE);
    ck_assert_str_eq(config->nodes[1].address, "a8");
    ck_assert_uint_eq(config->nodes[1].port, 17002);
    ck_assert_str_eq(spool + strlen(world.folder), "/spool/n2");
}
END_TEST

static const char *const trifles[] = {
    "FastSchedule=9",
    "Nonsense=1",
    "NodeName=n[",
    "NodeName=m Reason=\"x",
    "MailProg=\"open",
    "just words",
    "PartitionName=p Nodes=absent",
    "Include absent.conf",
    "SelectTypeParameters=CR_Nothing",
    "PropagateResourceLimits=NOTHING",
    "NodeSet=s Colour=red",
    "Licenses=a\u00a0b",
};

START_TEST(neither_commands_nor_agents_are_stopped_by_errors_that_do_not_concern_them)
{
    AUTO_FREE char *content =
        xasprintf("SlurmctldHost=head\n%s\nKillWait=1 slurmctldport=7\nNodeName=n1 Port=8\n", trifles[_i]);
    ck_assert_ptr_null(load(content, CONFIG_WHOLE));
    ck_assert_ptr_nonnull(load(content, CONFIG_FOR_COMMAND));
    ck_assert_uint_eq(world.config->controller_port, 7);
    ck_assert_ptr_nonnull(load(content, CONFIG_FOR_AGENT));
    ck_assert_uint_eq(config_find_node(world.config, "n1")->port, 8);
    ck_assert_int_eq(config_check_node(world.config, config_find_node(world.config, "n1"), &world.err), 0);
}
END_TEST

START_TEST(a_command_is_stopped_by_an_error_in_what_it_needs)
{
    ck_assert_ptr_null(load("SlurmctldHost=head\nSlurmctldPort=many\n", CONFIG_FOR_COMMAND));
    ck_assert_ptr_null(load("Include absent.conf\n", CONFIG_FOR_COMMAND));
    assert_contains(world.err.text, "absent.conf: No such file");
}
END_TEST

START_TEST(all_errors_are_found_at_once_and_none_breeds_another)
{
    const char *content = "SlurmctldHost=head\nKillWait=x Colour=red\nNodeName=n[1-2] CPUs=y Memory=3\nPartitionName=p "
                          "Nodes=n[1-3] MaxTime=z\n";
    world.config = config_read(write_file("slurm.conf", content), CONFIG_WHOLE);
    ck_assert_uint_eq(world.config->remarks.errors.count, 6);
    assert_contains(world.config->remarks.errors.items[5], "names node n3,");
}
END_TEST

static const char *const shapes[][2] = {
    { "Sockets=2", "2 2:1:1" },
    { "CoresPerSocket=4 ThreadsPerCore=2", "8 1:4:2" },
    { "Boards=2 CoresPerSocket=2", "4 2:2:1" },
    { "Boards=2 Sockets=4", "4 4:1:1" },
    { "Boards=2 SocketsPerBoard=2 CoresPerSocket=3", "12 4:3:1" },
    { "CPUs=8", "8 8:1:1" },
    { "CPUs=8 Sockets=2", "8 2:4:1" },
    { "CPUs=8 ThreadsPerCore=2", "8 4:1:2" },
    { "CPUs=8 Sockets=1 ThreadsPerCore=2", "8 1:4:2" },
    { "CPUs=8 CoresPerSocket=2 ThreadsPerCore=2", "8 2:2:2" },
    { "Procs=20 Sockets=2 CoresPerSocket=10 ThreadsPerCore=2", "20 2:10:2" },
    { "CPUs=1k", "1024 1024:1:1" },
    { "ThreadsPerCore=2", "0 0:0:2" },
};

START_TEST(sockets_cores_and_threads_come_in_any_combination)
{
    struct node_config line;
    ck_assert_int_eq(config_parse_node(shapes[_i][0], &line, &world.arena, &world.err), 0);
    ck_assert_str_eq(briefly("%u %u:%u:%u", line.cpus, line.sockets, line.cores_per_socket, line.threads_per_core).text,
                     shapes[_i][1]);
}
END_TEST

/* The line, and the warning that it gets, if any. */
static const char *const cautions[][2] = {
    { "vsizefactor=110", "slurm.conf:2: VSizeFactor is NOT HONOURED" },
    { "PrivateData=none" },
    { "privatedata=Job,usage,cloud" },
    { "UsePAM=1", "UsePAM is NOT HONOURED" },
    { "UsePAM=0" },
    { "SrunEpilog=/etc/clean", "SrunEpilog is NOT HONOURED" },
    { "SrunEpilog=" },
    { "ResumeProgram=/up\nNodeName=n1", "only on nodes with State=CLOUD" },
    { "NodeName=n1 State=CLOUD CPUs=1 RealMemory=9", "there is no ResumeProgram" },
    { "ResumeProgram=/up SuspendTime=-1\nNodeName=n1 State=CLOUD CPUs=1 RealMemory=9" },
    { "SuspendTime=NONE" },
    { "TreeWidth=50" },
    { "SlurmdTimeout=INFINITE Licenses=a:2;b:3\nNodeName=n1 Gres=gpu:2(S:0,1),mps:4" },
    { "CommunicationParameters=NoInAddrAny", "listen on every address" },
    { "PartitionName=p MaxTime=0", "taken for UNLIMITED" },
    { "PartitionName=p AllowGroups=", "only root and SlurmUser" },
    { "AuthType=none", "AuthType=auth/none is NOT HONOURED" },
    { "JobSubmitPlugins=lua,require_timelimit", "JobSubmitPlugins=require_timelimit is NOT HONOURED" },
    { "HealthCheckNodeState=BUSY", "it names no state of a node" },
    { "PartitionName=p AllocNodes=login", "AllocNodes is NOT HONOURED" },
    { "PartitionName=p AllocNodes=ALL ExclusiveUser=no AllowAccounts=ALL" },
    { "PartitionName=p MaxCPUsPerNode=4", "MaxCPUsPerNode is NOT HONOURED" },
    { "PartitionName=p AllowAccounts=a", "any user may name ANY account" },
    { "PartitionName=p QOS=a\nAccountingStorageEnforce=qos", "NOT HONOURED without AccountingStorageEnforce=limits" },
    { "DefMemPerCPU=1\nDefMemPerNode=2", "DefMemPerNode outranks it" },
    { "PartitionName=DEFAULT DefMemPerNode=1\nPartitionName=p DefMemPerCPU=2" },
    { "NodeName=n1 CPUs=7 Sockets=2 CoresPerSocket=2", "CPUs=7 is neither" },
};

START_TEST(what_a_site_may_rely_on_is_never_dropped_in_silence)
{
    AUTO_FREE char *content = xasprintf("SlurmctldHost=head\n%s\n", cautions[_i][0]);
    ck_assert_msg(load(content, CONFIG_WHOLE), "%s", world.err.text);
    const struct strings *warnings = &world.config->remarks.warnings;
    if (cautions[_i][1])
        assert_contains(warnings->count ? warnings->items[warnings->count - 1] : NULL, cautions[_i][1]);
    else
        ck_assert_uint_eq(warnings->count, 0);
}
END_TEST

static void count_line(void *count, const struct line *line)
{
    ++*(int *)count;
}

START_TEST(a_loop_of_includes_is_followed_only_once)
{
    AUTO_REMARKS struct remarks remarks = { 0 };
    int count = 0;
    const char *path = write_file("slurm.conf", "KillWait=1\nInclude slurm.conf\nInclude slurm.conf\n");
    lines_read(path, &(struct line_handler){ .take = count_line, .context = &count }, &world.arena, &remarks);
    ck_assert_int_eq(count, 1 + 8);
    ck_assert_uint_gt(remarks.errors.count, 0);
}
END_TEST

START_TEST(an_include_may_be_named_after_the_cluster)
{
    write_file("east.conf", "NodeName=r[1-2]n[1-3]\n");
    ck_assert_uint_eq(load("SlurmctldHost=head\nClusterName=east\nInclude %c.conf\n", CONFIG_WHOLE)->node_count, 6);
}
END_TEST

void config_cases(TCase *cases)
{
    add_table_test(cases, a_file_means_the_same_however_it_is_typed, spellings);
    add_table_test(cases, an_error_names_the_file_the_line_and_the_cause, mistakes);
    tcase_add_test(cases, what_is_left_out_has_its_default);
    tcase_add_test(cases, values_with_structure_are_taken_apart);
    add_table_test(cases, neither_commands_nor_agents_are_stopped_by_errors_that_do_not_concern_them, trifles);
    tcase_add_test(cases, a_command_is_stopped_by_an_error_in_what_it_needs);
    tcase_add_test(cases, all_errors_are_found_at_once_and_none_breeds_another);
    add_table_test(cases, sockets_cores_and_threads_come_in_any_combination, shapes);
    add_table_test(cases, what_a_site_may_rely_on_is_never_dropped_in_silence, cautions);
    tcase_add_test(cases, a_loop_of_includes_is_followed_only_once);
    tcase_add_test(cases, an_include_may_be_named_after_the_cluster);
}
