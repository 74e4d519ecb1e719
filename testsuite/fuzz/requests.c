/*
 * requests.c - the whole controller, from link.c and routes.c down to SQLite. The input is a script, with these lines:
 *
 *   PEER REQUEST FIELD=VALUE... [&]   see peers.h and fields.h; with &, the next line comes before any work is done
 *   PEER hangup
 *   wait SECONDS
 *   exit STATUS                       of the site's programs
 *   config NUMBER                     which the next reconfigure or restart reads
 *   restart
 */
#include "common/base/clock.h"
#include "common/base/units.h"
#include "ctld/model/job.h"
#include "ctld/server/journal.h"
#include "testsuite/fuzz/doubles/doubles.h"
#include "testsuite/fuzz/fields.h"
#include "testsuite/fuzz/fuzz.h"
#include "testsuite/fuzz/requests/outside.h"
#include "testsuite/fuzz/requests/peers.h"

#define SITE                                                                                                           \
    "AuthType=auth/local\nInclude state.conf\nMaxArraySize=64\nMaxNodeCount=12\nGresTypes=gpu,disk\n"                  \
    "ResumeProgram=up\nSuspendProgram=down\nResumeFailProgram=failed\nSuspendTime=60\n"                                \
    "NodeName=n[1-2] Sockets=2 CoresPerSocket=2 ThreadsPerCore=2 RealMemory=8000 Features=a\n"                         \
    "NodeName=g1 CPUs=8 RealMemory=8000 Features=b Gres=gpu:t4:2,disk:4G\n"                                            \
    "NodeName=c[1-2] CPUs=4 RealMemory=4000 State=CLOUD Zone=east\n"                                                   \
    "PartitionName=cloud Nodes=c[1-2]\n"

static const char *const configurations[] = {
    SITE "Licenses=solver:2\nSelectTypeParameters=CR_CPU_Memory\nDefMemPerCPU=500\nNodeName=n3\n"
         "PartitionName=main Nodes=ALL Default=YES\nPartitionName=gpu Nodes=g1 MaxTime=60 PriorityTier=2\n",
    SITE "Licenses=solver:1\nSelectTypeParameters=CR_Core_Memory\nFastSchedule=0\nPriorityType=priority/multifactor\n"
         "PriorityWeightAge=10\nPriorityWeightFairshare=100\nPriorityWeightJobSize=10\nPriorityWeightQOS=10\n"
         "Prolog=/p\nEpilog=/e\nPrologSlurmctld=/p\nEpilogSlurmctld=/e\nHealthCheckProgram=/h\nHealthCheckInterval=60\n"
         "JobSubmitPlugins=lua\nPurgeJobAfter=1hour\nNodeName=n3\nPartitionName=main Nodes=n[1-3],g1 Default=YES\n"
         "PartitionName=gpu Nodes=g1 AdmitInfeasible=YES DefCpuPerGPU=2\nPartitionName=own Nodes=n1 AllowGroups=ann\n",
    SITE "SelectTypeParameters=CR_Socket\nSchedulerType=sched/builtin\nEnforcePartLimits=NO\nMinJobAge=2\n"
         "AccountingStorageEnforce=associations,limits,qos\nInfeasibleTimeout=60\n"
         "PrivateData=jobs,accounts,users,usage,reservations\nMaxUserConnections=4\nMaxUserRequestRate=1\n"
         "PartitionName=main Nodes=n[1-2],g1 Default=YES MaxNodes=2 MaxMemPerCPU=1000\n",
};

static void choose_configuration(size_t number)
{
    const char *text = configurations[number % COUNT_OF(configurations)];
    fake_file("slurm.conf", text, strlen(text));
}

/* Whatever has been accepted and stored, a controller can start on it. */
static struct server *start(void)
{
    struct error err;
    struct config *config = config_load(FAKE_FOLDER "/slurm.conf", CONFIG_WHOLE, &err);
    REQUIRE(config && config_find_users(config, &err) == 0, "%s", err.text);
    struct server *server = server_create(NULL, config, &err);
    REQUIRE(server, "%s", err.text);
    return server;
}

static void come_to_rest(struct server *server)
{
    fake_loop_run();
    REQUIRE(!journal_failure(server->journal), "%s", journal_failure(server->journal));
}

static struct server *restart(struct server *server)
{
    AUTO_FREE uint32_t *waiting = NULL;
    size_t count = 0;
    come_to_rest(server);
    for (const struct job *job = server->cluster->jobs; job; job = job->hh.next)
        if (job->state == JOB_STATE__PENDING || job->state == JOB_STATE__RUNNING)
            ARRAY_PUSH(waiting, count, job->id);
    server_destroy(server);
    server = start();
    for (size_t i = 0; i < count; i++)
        REQUIRE(job_find(server->cluster, waiting[i]), "job %u is lost", waiting[i]);
    return server;
}

static void send_request(struct server *server, struct peer *peer, const char *body, const char *words)
{
    AUTO_ARENA struct arena arena = { 0 };
    Request request = REQUEST__INIT;
    const char *token = strstr(words, "token=");
    fields_set(&request.base, body, &arena);
    peer_prefill(peer, &request, &arena);
    if (request.body_case)
        fields_set(&request.ping->base, words, &arena); /* all bodies are at one address */
    if (token)
        fields_set(&request.base, arena_take(&arena, xstrndup(token, strcspn(token, " "))), &arena);
    peer_send(peer, server, &request);
}

static struct server *act(struct server *server, char *line)
{
    bool is_hurried = strstr(line, " &");
    const char *first = strsep(&line, " "), *second = line ? strsep(&line, " ") : "";
    struct peer *peer = peer_find(first);
    uint32_t number = 0;
    parse_u32(second, 0, 1000000, &number, &(struct error){ 0 });
    if (peer && strcmp(second, "hangup") == 0)
        peer_hang_up(peer);
    else if (peer)
        send_request(server, peer, second, line ? line : "");
    else if (strcmp(first, "wait") == 0)
        fake_clock_set(clock_wall_ms() + number * INT64_C(1000));
    else if (strcmp(first, "exit") == 0)
        fake_programs_exit_with((int)(number % 256));
    else if (strcmp(first, "config") == 0)
        choose_configuration(number);
    else if (strcmp(first, "restart") == 0)
        server = restart(server);
    if (!is_hurried)
        come_to_rest(server);
    return server;
}

void fuzz_one(char *text, size_t size)
{
    /* Whatever state the script has left is then looked at, and stored and loaded. */
    AUTO_FREE char *script = xasprintf("%s\nroot list_jobs with_why=1 with_start=1 with_steps=1\nrestart", text);
    AUTO_FREE char *folder = scratch_create(), *state_line = xasprintf("StateSaveLocation=%s", folder);
    fake_file("state.conf", state_line, strlen(state_line));
    fake_programs_exit_with(0);
    peers_forget_runs();
    choose_configuration(0);
    struct server *server = start();
    for (char *rest = script; rest;)
        server = act(server, strsep(&rest, "\n"));
    server_destroy(server);
    scratch_remove(folder);
}
