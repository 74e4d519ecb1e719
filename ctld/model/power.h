/*
 * power.h - the states of a cloud node, and what the provider has answered. sched/supply.h decides when they change.
 *
 *   POWERED_DOWN -> ASKED_FOR -> BOOTING -> POWERED_UP -> POWERING_DOWN -> POWERED_DOWN
 *
 * A *pool* is the cloud nodes of one zone and size. Each of them keeps the last answer for the pool.
 */
#pragma once

#include "ctld/model/node.h"

/* Some cloud nodes of one pool, and the waiting jobs that they are for. */
struct levy {
    struct node **nodes;
    size_t count;
    uint32_t *jobs;
    size_t job_count;
};

/* Orders nodes by pool. */
int power_compare_pools(const struct node *a, const struct node *b);
/* "CPUs=4 RealMemory=8000 Gres=gpu:1" */
NEVER_NULL char *power_describe_size(const struct node *node);
/* "ok", "capacity", "quota" or "error". */
const char *power_rebuff_word(Rebuff rebuff);
/* The same for one call, where the first is "started". */
const char *power_result_word(Rebuff rebuff);
/* The highest of its partitions', or else the cluster's. */
struct power_times power_times(const struct cluster *cluster, const struct node *node);
bool power_is_coming(const struct node *node);
bool power_allows_jobs(const struct node *node);

/* Has ResumeProgram called. */
void power_ask(struct cluster *cluster, const struct levy *levy);
/* It has ended with that status, for the nodes that it was given. `words` may be NULL. */
void power_answer(struct cluster *cluster, const char *nodes, int status, const char *words);
/* It has been killed at ResumeTimeout. It may have started machines, so its nodes are left to power_give_up(). */
void power_cut_off(struct cluster *cluster, const char *nodes, const char *words);
/* Whether a call for just those nodes has yet to end. */
bool power_is_calling(const struct cluster *cluster, const char *nodes);
/* ResumeProgram or SuspendProgram has ended, in whatever way. Until then no other call is ordered for those nodes. */
void power_end_call(struct cluster *cluster, const char *nodes);
/* They have not come up within ResumeTimeout. */
void power_give_up(struct cluster *cluster, const struct levy *levy);
/* Whether it has reported less than its line promises. */
bool power_falls_short(const struct node *node);
/* They have come up too small to be of use. So would the rest of their pool, which backs off. */
void power_reject(struct cluster *cluster, const struct levy *levy);
/* Has SuspendProgram called. The nodes are idle, and of any pools. */
void power_stop(struct cluster *cluster, struct node *const *nodes, size_t count);
/* Its agent has said something. After SuspendTimeout, that shows that the machine has not been stopped. */
void power_note_word(struct cluster *cluster, struct node *node);
/* SuspendTimeout has passed, and its agent has gone. */
void power_finish_stop(struct cluster *cluster, struct node *node);
/* After a restart, SuspendProgram is called again for each node that is being stopped. ResumeProgram never is. */
void power_resume(struct cluster *cluster);
/* In service time, or 0. Until then nothing is started, as agents that a restart has cut off are still coming back. */
int64_t power_roll_call_ends_ms(const struct cluster *cluster);

/* For node.c and cluster.c. */
void power_sync(struct cluster *cluster, struct node *node);
void power_note_agent(struct cluster *cluster, struct node *node);
void power_decree(struct cluster *cluster, struct node *node, NodeAction action, uint32_t uid);
void power_forget_all(struct cluster *cluster);
