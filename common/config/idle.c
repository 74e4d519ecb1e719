/* idle.c - the keys of Slurm, from its old releases to its new, that have no effect here. */
#include "common/config/vocabulary.h"

static const struct caution cluster_cautions[] = {
    { "AccountingStorageType",
      "nothing goes there or comes from there; define the accounts and limits again with sacctmgr",
      "accounting_storage/none,none" },
    { "BackupController", "there is one controller, and no backup" },
    { "BurstBufferType", "no data is staged in or out", "burst_buffer/none" },
    { "ChosLoc", "jobs run on the node's own system" },
    { "CliFilterPlugins", "the filters are not run, so their rules do not hold", "none,cli_filter/none" },
    { "CommunicationParameters", "the daemons listen on every address of their hosts" },
    { "JobCompType", "no record of ended jobs goes there", "jobcomp/none,none" },
    { "JobContainerType", "jobs get no private /tmp and /dev/shm", "job_container/none,none" },
    { "MaxStepCount", "a job may run any number of steps" },
    { "MaxTasksPerNode", "only CPUs limit the tasks on a node" },
    { "MCSPlugin", "jobs of different labels share nodes, and see each other", "mcs/none,none" },
    { "NamespaceType", "jobs get no namespaces of their own", "namespace/none,none" },
    { "OverTimeLimit", "jobs are ended at their time limit", "0" },
    { "PlugStackConfig", "no SPANK plugin is loaded" },
    { "PreemptType", "no job is preempted", "preempt/none,none" },
    { "PrologFlags", "there is no X11 forwarding, and no extern step for pam_slurm_adopt",
      "Alloc,NoHold,DeferBatch,ForceRequeueOnFail" },
    { "SrunEpilog", "the program is not run" },
    { "SrunProlog", "the program is not run" },
    { "SwitchType", "jobs are not kept apart on the interconnect", "switch/none,none" },
    { "UsePAM", "PAM's limits and access rules do not apply to jobs", "NO,FALSE,0" },
    { "VSizeFactor", "virtual memory is not limited", "0" },
    { 0 },
};

static const struct caution partition_cautions[] = {
    { "AllocNodes", "jobs may be submitted from any host", "ALL" },
    { "ExclusiveTopo", "jobs share blocks of the topology", "NO,FALSE,0" },
    { "ExclusiveUser", "jobs of different users share nodes", "NO,FALSE,0" },
    { "Hidden", "every user sees the partition and its jobs", "NO,FALSE,0" },
    { "MaxCPUsPerNode", "its jobs may take all CPUs of a node", "UNLIMITED,INFINITE" },
    { "MaxCPUsPerSocket", "its jobs may take all CPUs of a socket", "UNLIMITED,INFINITE" },
    { "MinNodes", "smaller jobs are accepted", "0,1" },
    { "OverTimeLimit", "jobs are ended at their time limit", "0,NONE" },
    { 0 },
};

/* clang-format off */
static const char *const cluster_idle[] = {
    "AccountingStorageBackupHost", "AccountingStorageExternalHost", "AccountingStorageHost", "AccountingStorageLoc",
    "AccountingStorageParameters", "AccountingStoragePass", "AccountingStoragePort", "AccountingStorageTRES",
    "AccountingStorageUser", "AccountingStoreFlags", "AccountingStoreJobComment", "AcctGatherEnergyType",
    "AcctGatherFilesystemType", "AcctGatherInfinibandType", "AcctGatherInterconnectType", "AcctGatherNodeFreq",
    "AcctGatherProfileType", "AllowSpecResourcesUsage", "AuthAltParameters", "AuthAltTypes", "BackupAddr",
    "BatchStartTimeout", "BcastExclude", "BcastParameters", "CacheGroups", "CertgenParameters", "CertgenType",
    "CertmgrParameters", "CertmgrType", "CheckpointType", "CliFilterParameters",
    "CompleteWait", "CoreSpecPlugin", "CpuFreqDef", "CpuFreqGovernors", "CredType", "CryptoType",
    "DataParserParameters", "DebugFlags", "DefaultStorageHost", "DefaultStorageLoc", "DefaultStoragePass",
    "DefaultStoragePort", "DefaultStorageType", "DefaultStorageUser", "DependencyParameters", "EioTimeout",
    "EpilogMsgTime", "ExtSensorsFreq", "ExtSensorsType", "FairShareDampeningFactor",
    "FederationParameters", "GetEnvTimeout", "GpuFreqDef", "GroupUpdateForce", "HashPlugin",
    "HttpParserType", "InactiveLimit", "InteractiveStepOptions", "JobAcctGatherFrequency",
    "JobAcctGatherType", "JobCheckpointDir", "JobCompHost", "JobCompLoc", "JobCompParams", "JobCompPass", "JobCompPort",
    "JobCompUser", "JobCredentialPrivateKey", "JobCredentialPublicCertificate", "KeepAliveTime",
    "LaunchParameters", "LaunchType", "Layouts", "LicenseParameters", "LogTimeFormat", "MaxDBDMsgs",
    "MaxJobId", "MCSParameters", "MessageTimeout", "MetricsType", "MpiParams",
    "MsgAggregationParams", "NodeFeaturesPlugins", "PluginDir", "PowerParameters", "PowerPlugin", "PreemptExemptTime",
    "PreemptMode", "PreemptParameters", "PrEpParameters", "PrEpPlugins",
    "PriorityFlags", "PriorityParameters", "PrioritySiteFactorParameters",
    "PrioritySiteFactorPlugin", "PriorityUsageResetPeriod", "PriorityWeightAssoc",
    "PriorityWeightTRES", "PropagatePrioProcess", "RebootProgram",
    "ReconfigFlags", "RequeueExit", "RequeueExitHold", "ResvEpilog",
    "ResvOverRun", "ResvProlog", "RoutePlugin", "SallocDefaultCommand", "SbcastParameters", "SchedulerAuth",
    "SchedulerPort", "SchedulerRootFilter", "SchedulerTimeSlice",
    "ScronParameters", "SlurmctldAddr", "SlurmctldPlugstack", "SlurmctldPrimaryOffProg", "SlurmctldPrimaryOnProg",
    "SlurmctldSyslogDebug", "SlurmctldTimeout", "SlurmdSyslogDebug", "SlurmSchedLogFile", "SlurmSchedLogLevel",
    "SrunPortRange", "SuspendExcStates", "SuspendRate",
    "SwitchParameters", "TaskPluginParam", "TCPTimeout", "TLSParameters", "TLSType", "TopologyParam",
    "TopologyPlugin", "TrackWCKey", "TreeWidth", "UnkillableStepProgram", "UrlParserType",
    "X11Parameters", NULL,
};

static const char *const node_idle[] = {
    "BcastAddr", "CpuBind", "Parameters", "RestrictedCoresPerGPU", "Topology", NULL,
};

static const char *const partition_idle[] = {
    "Alternate", "CpuBind", "GraceTime", "LLN", "PowerDownOnIdle", "PreemptMode",
    "Topology", "TRESBillingWeights", NULL,
};
/* clang-format on */

const struct vocabulary cluster_vocabulary = { NULL, cluster_keys, cluster_cautions, cluster_idle };
const struct vocabulary node_vocabulary = { "node", node_keys, NULL, node_idle };
const struct vocabulary partition_vocabulary = { "partition", partition_keys, partition_cautions, partition_idle };
