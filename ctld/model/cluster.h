/*
 * cluster.h - all that the controller knows.
 *
 * Nothing under model/ or sched/ touches a socket, a file or a clock. The edge sets `now`, reports what happened, and
 * then collects `changes`: the records to store, and the effects to carry out once they are stored. The model's
 * structs are open for anyone to read, and change only through its functions.
 */
#pragma once

#include "common/base/hashset.h"
#include "common/base/heap.h"
#include "common/base/log.h"
#include "common/base/pool.h"
#include "common/config/config.h"
#include "common/wire/message.h"
#include "ctld/model/headcount.h"
#include "ctld/model/override.h"

#define NEVER_MS INT64_MAX
#define MINUTE_MS INT64_C(60000)

struct moment {
    int64_t wall_ms;
    int64_t service_ms; /* how long controllers have run on this state; it stands still while none does */
};

/* A job's user, with the group that the job runs under. */
struct owner {
    uint32_t uid, gid;
};

struct partition {
    const struct partition_config *line, *config; /* as the file has it, and as it is in force */
    struct overrides overrides;
    struct node **nodes; /* in the order in which they are given out: by weight, then by name */
    size_t node_count;
    const char *node_list;
    struct arena memory;
};

enum effect_kind {
    EFFECT_LAUNCH, /* `run` on `node`, or on all of its nodes if that is NULL */
    EFFECT_STOP,
    EFFECT_SIGNAL,
    EFFECT_SUSPEND, /* or resume, as `signal` says */
    EFFECT_MAIL,    /* about run.job, with `text` as its subject */
    EFFECT_SCRIPT,  /* the one of the controller's that run.job is in */
    EFFECT_RESUME,  /* these three: the program for the nodes in `text`, of which `node` is one */
    EFFECT_RESUME_FAIL,
    EFFECT_POWER_DOWN,
    EFFECT_WAKE, /* a command may be waiting for a change of `run`, or of its job if the step is NO_STEP */
    EFFECT_LOG,
};

struct effect {
    enum effect_kind kind;
    const struct node *node;
    RunName run;
    StopCause cause;
    uint32_t signal;
    bool whole_tree;
    const char *occasion; /* of a mail */
    enum log_level level;
    char *text;
};

struct changes {
    uint32_t *jobs, *arrays; /* one that is no longer there has left memory */
    size_t job_count, array_count;
    struct strings nodes;      /* a node that is no longer there has left the configuration */
    struct strings partitions; /* whose overrides have changed */
    struct strings rules;      /* by key; one that is no longer there has been deleted */
    struct owner *owners;      /* whose groups have */
    size_t owner_count;
    struct record *annals; /* see annals.h */
    size_t annal_count;
    struct effect *effects;
    size_t effect_count;
};

struct cluster {
    const struct config *config, *file; /* with the dynamic nodes, and without */
    struct arena config_memory;
    struct recruit *roster; /* by name */
    struct strings zones;   /* "" stands for the nodes that have none */
    struct supplying {
        size_t node_count; /* of cloud nodes */
        uint32_t round;
        bool is_stale;
        int64_t wake_ms, not_before_ms; /* service time */
        int64_t minute_ms;              /* these two for ResumeRate */
        uint32_t asked_in_minute;
        int64_t restarted_ms; /* service time */
        struct summons *open; /* see power.c */
    } supplying;              /* see sched/supply.h */
    struct moment now;
    uint64_t epoch;
    uint32_t next_job_id;
    uint32_t last_edit; /* see job->edit */
    uint64_t node_changes,
        size_changes; /* by which what was said of nodes' states, or their sizes, is known to be stale */

    struct node **nodes;          /* beside config->nodes */
    struct partition *partitions; /* beside config->partitions */
    struct node_class **classes, *classes_by_key;
    size_t class_count;
    struct shape *shapes;              /* by request */
    struct shape *queued_shapes;       /* those with a job that could start now */
    struct job *jobs;                  /* by id, and in that order */
    struct pool job_memory;            /* where they lie */
    struct array *arrays;              /* by id */
    uint64_t promised_ids;             /* that the arrays' elements may yet take */
    struct hashset namesakes, loners;  /* by user and name; see census.h */
    struct membership *memberships;    /* by owner */
    struct rule *rules;                /* by key: each QOS, association and reservation */
    struct rule *default_associations; /* by uid */
    struct rule **reservations;        /* by start */
    size_t reservation_count;
    bool has_accounts; /* they are enforced, or the site has defined some */
    uint32_t top_qos_priority;
    struct meter **meters;       /* a table by key; see quota.h */
    struct vacancies *vacancies; /* see vacancies.h */
    struct planning {
        size_t count; /* of plans */
        uint64_t round;
        int64_t wake_ms;           /* when the next plan starts, or is given up for being late */
        uint64_t doubts, openings; /* how often room has been lost that a plan may need, or gained that it could use */
        int64_t period, effort_left; /* see sched/backfill.c */
    } planning;
    struct weighing {
        int64_t at_ms;       /* wall time; 0 makes it due */
        uint64_t cpus;       /* of all nodes */
        uint32_t job_factor; /* the highest */
    } weighed;               /* see priority.h */
    uint64_t *licenses_used; /* beside config->license_list */

    struct heap node_timers, job_timers; /* in service time */
    struct heap alarms;                  /* of jobs, in wall time */
    uint32_t *news;                      /* jobs that have started or ended, whose dependents have not heard yet */
    uint32_t *singletons;                /* jobs whose turn among their namesakes may have come */
    size_t news_count, singleton_count;
    bool needs_refresh;   /* a dynamic node has come or gone */
    bool needs_review;    /* a verdict may have changed */
    bool is_reconfigured; /* so may what follows from one */
    bool needs_pass;      /* a job may be able to start */

    bool is_paused; /* no order can go out, so no job is started and no time limit is enforced */

    JobCounts tally;                     /* of what has happened, for sdiag. It is not stored */
    uint64_t headcount[JOB_STATE_LIMIT]; /* by shown state */
    struct harvest *harvests;            /* see harvest.h */
    struct changes changes;
};

/* Borrows the configuration until the next one is given. */
struct cluster *cluster_create(const struct config *config, struct moment now, uint64_t epoch);
void cluster_destroy(struct cluster *cluster);
/* All or nothing: it is refused if a node that has jobs would go. Collect the effects first, as they point to nodes. */
int cluster_configure(struct cluster *cluster, const struct config *config, struct error *err);

int cluster_check_config(const struct cluster *cluster, const struct config *config, struct error *err);
/* After the overrides of a partition have changed, or the rules. */
void cluster_refresh(struct cluster *cluster);

struct node *cluster_find_node(const struct cluster *cluster, const char *name);
/* A NULL name finds the default partition. */
const struct partition *cluster_find_partition(const struct cluster *cluster, const char *name);
/* The nodes of a host list, in order of name and without repeats. NULL if any is unknown. */
struct node **cluster_name_nodes(const struct cluster *cluster, const char *list, size_t *count, struct error *err);
/* The same, or every node for ALL, which listings and updates take and a job's request does not. */
struct node **cluster_select_nodes(const struct cluster *cluster, const char *list, size_t *count, struct error *err);

void cluster_emit(struct cluster *cluster, struct effect effect);
void cluster_log(struct cluster *cluster, enum log_level level, const char *format, ...) PRINTF_LIKE(3, 4);
void cluster_clear_effects(struct cluster *cluster);

/* That many seconds after since_ms, or NEVER_MS if they are SECONDS_INFINITE. */
int64_t deadline_after(int64_t since_ms, uint32_t seconds);
/* The wall time at which that service time will come, if the controller runs on. NEVER_MS stays. */
int64_t deadline_on_wall(const struct cluster *cluster, int64_t service_ms);
/* Keeps a timer in its heap, or out of it for NEVER_MS. */
void deadline_set(struct heap *heap, struct heap_item *timer, int64_t deadline_ms);
