/* keys.c - one row for each configuration key. docs/configuration.md says what they mean. */
#include "common/config/keys.h"

#include "common/base/log.h"

static const struct choice auth_types[] = { { "auth/munge", AUTH_MUNGE }, { "auth/local", AUTH_LOCAL }, { 0 } };

static const struct choice select_types[] = {
    { "select/cons_tres", SELECT_CONS_TRES },
    { "select/cons_res", SELECT_CONS_RES },
    { "select/linear", SELECT_LINEAR },
    { 0 },
};

/* clang-format off */
static const struct choice log_levels[] = {
    { "quiet", LEVEL_QUIET }, { "0", LEVEL_QUIET },
    { "fatal", LEVEL_ERROR }, { "1", LEVEL_ERROR },
    { "error", LEVEL_WARNING }, { "2", LEVEL_WARNING },
    { "info", LEVEL_INFO }, { "3", LEVEL_INFO }, { "verbose", LEVEL_INFO }, { "4", LEVEL_INFO },
    { "debug", LEVEL_DEBUG }, { "5", LEVEL_DEBUG }, { "debug2", LEVEL_DEBUG }, { "6", LEVEL_DEBUG },
    { "debug3", LEVEL_DEBUG }, { "7", LEVEL_DEBUG }, { "debug4", LEVEL_DEBUG }, { "8", LEVEL_DEBUG },
    { "debug5", LEVEL_DEBUG }, { "9", LEVEL_DEBUG },
    { 0 },
};
/* clang-format on */

static const struct choice first_states[] = {
    { "UNKNOWN", FIRST_IN_SERVICE },
    { "IDLE", FIRST_IN_SERVICE },
    { "DRAIN", FIRST_DRAINED },
    { "DOWN", FIRST_DOWN },
    { 0 },
};

const struct choice partition_states[] = {
    { "UP", PARTITION_UP },
    { "DOWN", PARTITION_DOWN },
    { "DRAIN", PARTITION_DRAIN },
    { "INACTIVE", PARTITION_INACTIVE },
    { 0 },
};

static const struct choice enforcements[] = {
    { "ALL", LIMITS_OF_ALL }, { "ANY", LIMITS_OF_ANY }, { "YES", LIMITS_OF_ALL }, { "NO", LIMITS_NONE }, { 0 },
};

#define CLUSTER(key, kind, field) .name = (key), .type = (kind), .offset = offsetof(struct config, field)
#define NODE(key, kind, field) .name = (key), .type = (kind), .offset = offsetof(struct node_config, field)
#define PARTITION(key, kind, field) .name = (key), .type = (kind), .offset = offsetof(struct partition_config, field)
#define CONTACT .for_commands = true, .needs_restart = true

enum { MAX_CPUS = 1 << 20 };

const struct key cluster_keys[] = {
    { CLUSTER("AccountingStorageEnforce", KEY_STRING, accounting_enforce) },
    { .name = "AccountingStorageHost" },
    { .name = "AccountingStoragePass" },
    { .name = "AccountingStorageType" },
    { CLUSTER("AuthInfo", KEY_STRING, auth_info), CONTACT },
    { CLUSTER("AuthType", KEY_CHOICE, auth_type), .choices = auth_types, .fallback = "auth/munge", CONTACT },
    { .name = "BackupAddr" },
    { .name = "BackupController" },
    { CLUSTER("ClusterName", KEY_STRING, cluster_name), .fallback = "cluster" },
    { CLUSTER("ControlAddr", KEY_STRING, controller_address), .for_commands = true },
    { CLUSTER("DefCpuPerGPU", KEY_NUMBER, per_gpu.cpus), .max = MAX_CPUS },
    { CLUSTER("DefMemPerCPU", KEY_MEMORY, memory.per_cpu_mib) },
    { CLUSTER("DefMemPerGPU", KEY_MEMORY, per_gpu.memory_mib) },
    { CLUSTER("DefMemPerNode", KEY_MEMORY, memory.per_node_mib) },
    { CLUSTER("EnforcePartLimits", KEY_CHOICE, enforce_partition_limits), .choices = enforcements, .fallback = "ANY" },
    { CLUSTER("FastSchedule", KEY_NUMBER, size_rule), .max = 2, .fallback = "1" },
    { CLUSTER("FirstJobId", KEY_NUMBER, first_job_id), .min = 1, .max = INT32_MAX, .fallback = "1" },
    { CLUSTER("GresTypes", KEY_STRING, gres_types) },
    { CLUSTER("InfeasibleTimeout", KEY_SECONDS, infeasible_timeout_s), .fallback = "86400" },
    { .name = "JobAcctGatherType" },
    { CLUSTER("JobRequeue", KEY_BOOL, job_requeue), .fallback = "1" },
    { CLUSTER("KillWait", KEY_SECONDS, kill_wait_s), .max = 65533, .fallback = "30" },
    { CLUSTER("Licenses", KEY_STRING, licenses) },
    { CLUSTER("MailDomain", KEY_STRING, mail_domain) },
    { CLUSTER("MailProg", KEY_PATH, mail_program), .fallback = "/usr/bin/mail" },
    { CLUSTER("MaxArraySize", KEY_NUMBER, max_array_size), .fallback = "1000001" },
    { CLUSTER("MaxJobCount", KEY_NUMBER, max_job_count), .min = 1, .fallback = "2000000" },
    { .name = "MessageTimeout" },
    { CLUSTER("MinJobAge", KEY_SECONDS, min_job_age_s), .fallback = "300" },
    { .name = "MpiDefault" },
    { .name = "PluginDir" },
    { CLUSTER("ProctrackType", KEY_STRING, proctrack_type) },
    { CLUSTER("PropagateResourceLimits", KEY_STRING, propagate), .for_commands = true },
    { CLUSTER("PropagateResourceLimitsExcept", KEY_STRING, propagate_except), .for_commands = true },
    { CLUSTER("RegistrationTimeout", KEY_SECONDS, registration_timeout_s), .fallback = "600" },
    { CLUSTER("ReturnToService", KEY_NUMBER, return_rule), .max = 2, .fallback = "0" },
    { .name = "SchedulerParameters" },
    { .name = "SchedulerType" },
    { CLUSTER("SelectType", KEY_CHOICE, select_type), .choices = select_types, .fallback = "select/cons_tres" },
    { CLUSTER("SelectTypeParameters", KEY_STRING, select_parameters), .fallback = "CR_CPU_Memory" },
    { CLUSTER("SlurmUser", KEY_STRING, controller_user), .fallback = "root", CONTACT },
    { CLUSTER("SlurmctldDebug", KEY_CHOICE, controller_log_level), .choices = log_levels, .fallback = "info" },
    { CLUSTER("SlurmctldHost", KEY_STRING, controller_host), .old_name = "ControlMachine", .for_commands = true },
    { CLUSTER("SlurmctldLogFile", KEY_PATH, controller_log_file), .needs_restart = true },
    { CLUSTER("SlurmctldParameters", KEY_STRING, controller_parameters) },
    { CLUSTER("SlurmctldPidFile", KEY_PATH, controller_pid_file), .needs_restart = true },
    { CLUSTER("SlurmctldPort", KEY_NUMBER, controller_port), .min = 1, .max = 65535, .fallback = "6817", CONTACT },
    { .name = "SlurmctldTimeout" },
    { CLUSTER("SlurmdDebug", KEY_CHOICE, agent_log_level), .choices = log_levels, .fallback = "info" },
    { CLUSTER("SlurmdLogFile", KEY_PATH, agent_log_file) },
    { CLUSTER("SlurmdParameters", KEY_STRING, agent_parameters) },
    { CLUSTER("SlurmdPidFile", KEY_PATH, agent_pid_file) },
    { CLUSTER("SlurmdPort", KEY_NUMBER, agent_port), .max = 65535, .fallback = "6818" },
    { CLUSTER("SlurmdSpoolDir", KEY_PATH, spool_folder), .fallback = "/var/spool/musterd" },
    { CLUSTER("SlurmdTimeout", KEY_SECONDS, agent_timeout_s), .max = 65533, .fallback = "300" },
    { CLUSTER("SlurmdUser", KEY_STRING, agent_user), .fallback = "root", .needs_restart = true },
    { CLUSTER("StateSaveLocation", KEY_PATH, state_folder), .fallback = "/var/spool/musterctld", CONTACT },
    { .name = "SwitchType" },
    { CLUSTER("TaskPlugin", KEY_STRING, task_plugin) },
    { 0 },
};

const struct key node_keys[] = {
    { NODE("Boards", KEY_NUMBER, boards), .min = 1, .max = MAX_CPUS },
    { NODE("CPUs", KEY_NUMBER, cpus), .old_name = "Procs", .min = 1, .max = MAX_CPUS },
    { NODE("CoresPerSocket", KEY_NUMBER, cores_per_socket), .min = 1, .max = MAX_CPUS },
    { NODE("Features", KEY_STRING, features), .old_name = "Feature" },
    { NODE("Gres", KEY_STRING, gres) },
    { NODE("NodeAddr", KEY_STRING, address) },
    { NODE("NodeHostname", KEY_STRING, hostname) },
    { NODE("Port", KEY_STRING, ports) },
    { NODE("RealMemory", KEY_MEMORY, memory_mib) },
    { NODE("Reason", KEY_STRING, reason) },
    { NODE("Sockets", KEY_NUMBER, sockets), .min = 1, .max = MAX_CPUS },
    { NODE("SocketsPerBoard", KEY_NUMBER, sockets_per_board), .min = 1, .max = MAX_CPUS },
    { NODE("State", KEY_CHOICE, first_state), .choices = first_states },
    { NODE("ThreadsPerCore", KEY_NUMBER, threads_per_core), .min = 1, .max = MAX_CPUS },
    { NODE("TmpDisk", KEY_MEMORY, tmp_disk_mib) },
    { NODE("Weight", KEY_NUMBER, weight), .fallback = "1" },
    { 0 },
};

const struct key partition_keys[] = {
    { PARTITION("AdmitInfeasible", KEY_BOOL, admit_infeasible) },
    { PARTITION("DefCpuPerGPU", KEY_NUMBER, per_gpu.cpus), .max = MAX_CPUS },
    { PARTITION("DefMemPerCPU", KEY_MEMORY, memory.per_cpu_mib) },
    { PARTITION("DefMemPerGPU", KEY_MEMORY, per_gpu.memory_mib) },
    { PARTITION("DefMemPerNode", KEY_MEMORY, memory.per_node_mib) },
    { PARTITION("Default", KEY_BOOL, is_default) },
    { PARTITION("DefaultTime", KEY_MINUTES, default_minutes) },
    { PARTITION("MaxNodes", KEY_LIMIT, max_nodes), .min = 1 },
    { PARTITION("MaxTime", KEY_MINUTES, max_minutes), .fallback = "UNLIMITED" },
    { PARTITION("Nodes", KEY_STRING, node_list) },
    { PARTITION("State", KEY_CHOICE, state), .choices = partition_states },
    { 0 },
};
