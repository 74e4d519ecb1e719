/*
 * demand.h - a request as the scheduler reads it: defaults filled in, names looked up, options reduced to bounds.
 *
 * A request that names several partitions, has --prefer or has [a|b] can be met in several ways. Each is a demand.
 */
#pragma once

#include "ctld/model/cluster.h"
#include "ctld/model/features.h"
#include "ctld/model/needs.h"

enum { DEMAND_MAX_WAYS = 256, DEMAND_MAX_CROWD = 512 /* tasks on a node, under --overcommit */ };
enum memory_kind { MEMORY_ALL, MEMORY_PER_NODE, MEMORY_PER_CPU, MEMORY_PER_GPU };

enum bar {
    BAR_NONE,
    BAR_ROOT,
    BAR_NOT_ROOT,
    BAR_GROUP,
    BAR_ACCOUNT,
    BAR_QOS,
    BAR_RESERVATION,
    BAR_NO_ASSOCIATION, /* from here on, see policy.h */
    BAR_NO_QOS,
    BAR_FOREIGN_QOS,
    BAR_NO_RESERVATION,
    BAR_FOREIGN_RESERVATION,
};

enum { MEASURE_COUNT = MEASURE__GPUS + 1 };
struct measures {
    uint64_t of[MEASURE_COUNT];
};

/* One limit of a QOS or an association. */
struct quota {
    const struct rule *rule;
    Scope scope;
    Measure measure;
    uint64_t amount;
    struct meter *meter; /* NULL if it is for each job alone */
};

/* What may come from the configuration's defaults. A job keeps the terms that it started on. */
struct terms {
    enum memory_kind memory_kind;
    uint64_t memory_mib;
    uint32_t minutes;
    bool is_exclusive;
};

struct demand {
    const Resources *request;
    const char *partition_name;
    const struct partition *partition; /* NULL if it is gone */

    enum bar bar; /* what keeps the job out of it */
    struct feature_rule features;
    const char *zone;                   /* NULL but in a copy that tries one zone */
    int64_t search_budget;              /* for packing it, in comparisons */
    int64_t *search_spent;              /* unless NULL, counts those that are made */
    bool is_preferred;                  /* the features are those of --prefer */
    struct node **required, **excluded; /* in order of index */
    size_t required_count, excluded_count;
    const char *missing_node; /* one that --nodelist names and the cluster lacks */
    uint32_t named_count;     /* of --nodelist, missing or not */
    struct needs needs;
    struct gres_list licenses;

    struct counts {
        uint32_t min_nodes, max_nodes, tasks, tasks_per_node;
    } counts; /* as typed or as the GPU options imply; 0 if neither */
    uint32_t min_nodes, max_nodes;
    bool wants_most_nodes; /* -N gave a range */
    uint64_t tasks;        /* on all nodes together, at least */
    uint32_t min_node_tasks, max_node_tasks, cpus_per_task, cpus_per_gpu;
    uint64_t min_node_cpus;
    uint32_t threads_per_core; /* the most that a task uses of each of its cores, or 0 if tasks may share a core */
    enum cpu_unit unit;
    bool uses_memory_up;
    struct memory_rule max_memory;
    bool has_default_cpus_per_gpu;
    bool has_cpus_for_memory; /* MaxMemPerCPU has raised one of its counts of CPUs */
    struct terms terms;
    const char *memory_key; /* the configuration key that set its memory, or NULL if the user did */

    /* See policy.h. */
    uint32_t uid;                                 /* NO_USER where the site has no accounts */
    const char *account, *qos_name;               /* with the defaults; the first may be NULL */
    struct rule *association, *qos, *reservation; /* each NULL if there is none such */
    const struct node *unreserved_node;           /* one that --nodelist names and the reservation lacks */
    struct quota *quotas;
    struct meter **meters; /* all that its jobs count on */
    size_t quota_count, meter_count;
    const struct quota *caps[MEASURE_COUNT]; /* the lowest of each, or NULL */
};

/* Whether the request is well formed. It says nothing of whether it fits. */
int demand_check(const Resources *request, struct error *err);
/*
 * The ways to meet a request that has passed the check, in the order in which to try them. They borrow the request,
 * live in `arena`, and hold until the configuration changes.
 */
struct demand *demand_compile(const struct cluster *cluster, const Resources *request, uint32_t uid, size_t *count,
                              struct arena *arena);
/* The same for a step, to which no partition's rules apply. */
struct demand *demand_compile_step(const struct cluster *cluster, const Resources *request, size_t *count,
                                   struct arena *arena);

bool demand_requires(const struct demand *demand, const struct node *node);
bool demand_excludes(const struct demand *demand, const struct node *node);
/* Its own bound, or that of its partition or its limits if that is lower. */
uint32_t demand_most_nodes(const struct demand *demand);
/* The least that it has in all, with that many tasks on that many nodes. needs_gpus() says it of one node. */
uint64_t demand_gpus(const struct demand *demand, uint64_t tasks, uint64_t nodes);
/* What one more task takes: nothing under --overcommit. */
uint32_t demand_task_cpus(const struct demand *demand);
/* What that many tasks and GPUs take at least, whatever the nodes. The memory is 0 if it takes all there is. */
uint64_t demand_cpus(const struct demand *demand, uint64_t tasks, uint64_t gpus, uint64_t nodes);
uint64_t demand_memory_mib(const struct demand *demand, uint64_t tasks, uint64_t gpus, uint64_t nodes);
