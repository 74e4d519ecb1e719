/* config.h - slurm.conf, read into a struct that never changes. A reconfigure reads a new one. */
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/base/text.h"
#include "common/config/gres.h"
#include "common/config/remarks.h"

#include <stdint.h>
#include <sys/types.h>

#define SECONDS_INFINITE UINT32_MAX
#define CONFIG_HOOK_FILE "job_submit.lua"
enum { CONFIG_MAX_CPUS = 1 << 20 };

enum auth_type { AUTH_MUNGE, AUTH_LOCAL };
enum size_rule { SIZE_AS_REPORTED, SIZE_AT_LEAST_CONFIGURED, SIZE_AS_CONFIGURED }; /* FastSchedule 0, 1 and 2 */
enum return_rule { RETURN_NEVER, RETURN_AFTER_SILENCE, RETURN_ALWAYS };            /* ReturnToService 0, 1 and 2 */
enum select_type { SELECT_CONS_TRES, SELECT_CONS_RES, SELECT_LINEAR };
enum limit_rule { LIMITS_NONE, LIMITS_OF_ALL, LIMITS_OF_ANY }; /* EnforcePartLimits */
enum first_state { FIRST_IN_SERVICE, FIRST_DRAINED, FIRST_DOWN, FIRST_FUTURE, FIRST_CLOUD };
enum cpu_unit { UNIT_OF_CLUSTER, UNIT_CPU, UNIT_CORE, UNIT_SOCKET }; /* what no two jobs share */
enum { UNIT_WITH_MEMORY = 4 };                                       /* a flag beside that, for a partition */
enum secret {                                                        /* PrivateData */
              SECRET_JOBS = 1,
              SECRET_NODES = 2,
              SECRET_PARTITIONS = 4,
              SECRET_RESERVATIONS = 8,
              SECRET_USERS = 16,
              SECRET_ACCOUNTS = 32
};
enum root_rule { ROOT_AS_IN_CLUSTER, ROOT_BARRED, ROOT_ALLOWED };
enum scheduler_type { SCHEDULER_BACKFILL, SCHEDULER_BUILTIN };
enum priority_type { PRIORITY_BASIC, PRIORITY_MULTIFACTOR };
enum factor { FACTOR_AGE, FACTOR_FAIR_SHARE, FACTOR_SIZE, FACTOR_PARTITION, FACTOR_QOS, FACTOR_COUNT };
enum partition_state { PARTITION_UP, PARTITION_DOWN, PARTITION_DRAIN, PARTITION_INACTIVE };

/* Throughout, a string that the file leaves out is NULL, and a number with no default is 0. */
struct node_config {
    const char *name, *origin; /* origin is "FILE:LINE" */
    const char *address, *hostname, *features, *gres, *reason, *ports, *comment, *reserved_cpus, *zone;
    const char *dynamic_line; /* NULL for a node of the file */
    bool is_cloud;
    uint32_t port, cpus, boards, sockets, sockets_per_board, cores_per_socket, threads_per_core, weight, reserved_cores;
    uint32_t first_state; /* enum first_state */
    uint64_t memory_mib, tmp_disk_mib, reserved_memory_mib;
    struct gres_list gres_list;
};

struct node_set {
    const char *name, *origin, *node_list, *feature;
};

/* At most one of the two is set. */
struct memory_rule {
    uint64_t per_cpu_mib, per_node_mib;
};

/* For a job that has GPUs. */
struct gpu_default {
    uint64_t memory_mib;
    uint32_t cpus;
};

/* Lists with commas. */
struct name_rule {
    const char *allowed, *denied;
};

struct power_times {
    uint32_t resume_timeout_s, suspend_after_s, suspend_timeout_s;
};

struct partition_config {
    const char *name, *origin, *node_list;
    const char *groups; /* NULL for all, as is each list of what is allowed */
    struct name_rule accounts, qos;
    bool is_default, admit_infeasible, is_root_only, needs_reservation;
    uint32_t state, unit, root_rule, is_exclusive; /* enums, and a truth */
    uint32_t max_minutes, default_minutes, max_nodes;
    struct memory_rule memory, max_memory;
    struct gpu_default per_gpu;
    struct power_times power;
    uint32_t priority, job_factor, tier; /* the first stands in for the others where they are left out */
    const char *own_qos;
    uint32_t max_node_cpus; /* without effect, but submit hooks choose partitions by it */
    uint32_t *members;      /* ascending indexes into config->nodes */
    size_t member_count;
};

enum mpi_default { MPI_WITHOUT, MPI_BY_PMI2, MPI_BY_PMIX };

/* The nodes that get a health check. */
enum { CHECKS_IDLE = 1, CHECKS_DRAINED_IDLE = 2, CHECKS_MIXED = 4, CHECKS_FULL = 8, CHECKS_ANY = 15 };

struct config {
    const char *path, *folder; /* absolute, as are all paths here */
    const char *gres_file;     /* the text of gres.conf, only to tell whether it has been edited */
    const char *cluster_name, *controller_host, *controller_address, *auth_info, *munge_socket;
    const char *controller_user, *agent_user;
    const char *state_folder, *controller_pid_file, *controller_log_file;
    const char *spool_folder, *agent_pid_file, *agent_log_file; /* for config_node_path() */
    const char *controller_parameters, *agent_parameters, *select_parameters, *proctrack_type, *task_plugin,
        *gres_types, *licenses;
    const char *mail_program, *mail_domain, *accounting_enforce, *propagate, *propagate_except, *submit_plugins,
        *tmp_folder;
    uint32_t auth_type, size_rule, return_rule, select_type, controller_log_level, agent_log_level; /* enums */
    uint32_t controller_port, agent_port, first_job_id, max_job_count, max_array_size;
    uint32_t kill_wait_s, task_wait_s, min_job_age_s, agent_timeout_s, registration_timeout_s, infeasible_timeout_s;
    uint32_t min_memory_percent, enforce_partition_limits, group_update_s, hook_timeout_s;
    bool idles_on_suspend;
    uint32_t purge_hours;                   /* 0 for never */
    uint32_t scheduler_type, priority_type; /* enums */
    const char *scheduler_parameters;
    uint32_t plan_depth, replan_interval_s;
    uint32_t weights[FACTOR_COUNT], max_age_minutes, half_life_minutes, priority_period_minutes;
    bool favours_small, enforces_limits, enforces_qos;
    enum cpu_unit unit;
    bool job_requeue, memory_is_consumed, enforces_accounts, bars_root, appends_output, kills_on_bad_exit, has_hook,
        gives_tasks_whole_cores;
    const char *prolog, *epilog, *controller_prolog, *controller_epilog, *task_prolog, *task_epilog;
    uint32_t script_timeout_s, prolog_timeout_s, epilog_timeout_s, unkillable_s, max_losses, mpi_kind;
    const char *health_program, *health_states, *gather_parameters;
    uint32_t health_interval_s, health_timeout_s, health_checks;
    const char *resume_program, *resume_fail_program, *suspend_program, *spared_nodes, *spared_partitions;
    uint32_t resume_rate, backoff_s, max_backoff_s, max_node_count;
    struct power_times power;
    uint32_t max_user_connections, max_user_rate;
    const char *private_data, *metrics_address;
    uint32_t metrics_port;
    unsigned secrets; /* enum secret */
    bool wants_cgroups, binds_tasks, enforces_memory;
    struct memory_rule memory, max_memory;
    struct gpu_default per_gpu;
    struct gres_list gres_type_list, license_list;

    uid_t controller_uid, agent_uid; /* set by config_find_users() */

    struct node_config *nodes;
    size_t node_count;
    struct partition_config *partitions;
    size_t partition_count;
    struct node_set *node_sets;
    size_t node_set_count;
    struct strings future_nodes; /* sorted; they may be named, and are left out */
    struct remarks remarks;
    struct remarks node_remarks; /* for an agent, those on node lines are kept apart */
    struct arena arena;
};

enum config_scope {
    CONFIG_WHOLE,
    /* Only what these need. Errors elsewhere in the file do not matter. */
    CONFIG_FOR_AGENT,
    CONFIG_FOR_COMMAND,
};

/* Resolves no user and no host. With errors among its remarks, the result is good only for a report. */
NEVER_NULL struct config *config_read(const char *path, enum config_scope scope);
/* The same, but NULL if there are errors. Each names the file, the line and the cause. */
struct config *config_load(const char *path, enum config_scope scope, struct error *err);
/* For an agent: fails if its node's line has errors; or if it has found none, and any node line has. */
int config_check_node(const struct config *config, const struct node_config *node, struct error *err);
/* Looks up SlurmUser and SlurmdUser, which may block. */
int config_find_users(struct config *config, struct error *err);
/* Accepts NULL. */
void config_destroy(struct config *config);

uint32_t config_tier(const struct partition_config *partition);
uint32_t config_job_factor(const struct partition_config *partition);
const struct node_config *config_find_node(const struct config *config, const char *name);
/* One of the agent's paths, with %n and %h filled in. NULL stays NULL. */
char *config_node_path(const char *path, const struct node_config *node);
/* Reads "CPUs=8 RealMemory=15947" as the rest of a node line. The strings live in `arena`. */
int config_parse_node(const char *text, struct node_config *node, struct arena *arena, struct error *err);
/* Which resource limits jobs get from their submitters; see rlimits.h. */
int config_propagated_limits(const struct config *config, unsigned *limits, struct error *err);
