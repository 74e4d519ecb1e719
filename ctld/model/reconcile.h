/* reconcile.h - squares what an agent says about its runs with what the controller expects. */
#pragma once

#include "ctld/model/cluster.h"

int reconcile_check_enlist(const Enlist *enlist, struct error *err);
/* An agent has connected, with its hardware and every run in its spool. */
void reconcile_enlist(struct cluster *cluster, struct node *node, const Enlist *enlist);
/* Does nothing for a run that is not expected there, so the same news may come twice. */
void reconcile_run_ended(struct cluster *cluster, struct node *node, const RunEnded *end);
/* Lifts a drain that was only for a shortage, once that is over. */
void reconcile_heartbeat(struct cluster *cluster, struct node *node, const Heartbeat *heartbeat);
/* The node's jobs are lost. If its agent is there they are stopped first, so that two attempts do not overlap. */
void reconcile_node_down(struct cluster *cluster, struct node *node);
/* The job is past job_stall_deadline(). What has not reported is written off, and its nodes are drained. */
void reconcile_give_up(struct cluster *cluster, struct job *job);
