/* verdict.h - could a demand run if every node were idle? The cost follows the classes, not the nodes. */
#pragma once

#include "ctld/model/shape.h"
#include "ctld/sched/spread.h"

/* Which nodes count, and how large they are taken to be. */
enum outlook {
    OUTLOOK_IN_SERVICE, /* only those that take jobs now */
    OUTLOOK_KNOWN,      /* all, at their known sizes or configured minimums */
    OUTLOOK_AS_WRITTEN, /* the same, but what a line leaves out is as large as need be */
    OUTLOOK_AWAITED,    /* all, with awaited nodes as large as need be */
    OUTLOOK_OVERDUE,    /* the same, and also those that are awaited no longer */
};

struct finding {
    enum clause clause;         /* CLAUSE_NONE if it can run */
    enum clause node_clause;    /* behind too few nodes or tasks: what held single nodes back, if anything did */
    const struct node *node;    /* the one that came closest, or the named one that fails */
    const struct need *need;    /* behind CLAUSE_GRES, as either of those */
    const struct gres *license; /* behind CLAUSE_LICENSES */
    const struct quota *quota;  /* behind CLAUSE_QUOTA */
    unsigned groups;            /* behind CLAUSE_FEATURE_COUNT */
    bool is_named;
    bool is_narrowed; /* some of the partition's nodes were ruled out by an earlier clause */
    struct tally tally;
};

struct finding verdict_survey(const struct cluster *cluster, const struct demand *demand, enum outlook outlook);
/* One of which it asks for more than the cluster has, or NULL. */
const struct gres *verdict_missing_license(const struct cluster *cluster, const struct demand *demand);
/* Judges each way of the shape, and so the shape. */
void verdict_judge(const struct cluster *cluster, struct shape *shape);
/* Whether the node may turn out to have more of something that the demand asks for, given those open aspects. */
bool verdict_minds(const struct demand *demand, unsigned aspects);
/* For a shape that is `never`: whether the nodes would do, but for limits or rules. */
bool verdict_blames_policy(const struct cluster *cluster, const struct shape *shape);
const char *verdict_word(enum verdict verdict);

/* What the whole of a node holds. */
struct fit verdict_fit(const struct demand *demand, const struct node *node, enum outlook outlook);
/* How many tasks the whole of a node holds, at its known size. */
uint32_t verdict_tasks_on(const struct demand *demand, const struct node *node);
/* Whether the demand could use this node, if only it were large enough. */
bool verdict_could_use(const struct demand *demand, const struct node *node);
/* Whether the node holds any task of a way of the shape that fits. */
bool verdict_shape_could_use(const struct shape *shape, const struct node *node);
/* Whether it gets the nodes that --nodelist names, and no others. */
bool verdict_needs_only_named(const struct demand *demand);
