/* record.h - the model as stored records, and back. */
#pragma once

#include "common/base/indexes.h"
#include "ctld/model/cluster.h"

enum record_kind {
    RECORD_JOB,
    RECORD_ARRAY,
    RECORD_NODE,
    RECORD_PARTITION,
    RECORD_MEMBERSHIP,
    RECORD_RULE,
    RECORD_ATTEMPT,
    RECORD_STEP,
};

/* A packed record. With no bytes, its job or array has left memory, or nothing is to be kept under its name. */
struct record {
    enum record_kind kind;
    uint32_t id; /* of the job or the array */
    char *name;  /* of any other */
    ProtobufCBinaryData bytes;
    uint32_t array, element; /* of a member that has ended, for the history to find it by */
    uint32_t attempt, step;  /* of an attempt that is over, or of a step */
};

#define RECORD_MANY_ELEMENTS UINT32_MAX

bool record_any_changed(const struct cluster *cluster);
/* One record for each array, job and all else, in that order, that has changed since the last call. */
struct record *record_collect(struct cluster *cluster, size_t *count);
void record_free_all(struct record *records, size_t count);
ClusterRecord record_of_cluster(const struct cluster *cluster);
/* It borrows from the job. */
NEVER_NULL JobRecord *record_of_job(const struct job *job, struct arena *arena);
bool record_has_element(const JobRecord *record, uint32_t index);
/* Its elements in an array, or its offset in a heterogeneous job; for any other, none. */
struct indexes record_indexes(const JobRecord *record);
struct brief record_label(const JobRecord *record);

/* Into a new cluster: first all else, then the jobs in order of id, and then the last function. */
/* Of each node's record, before all else. The cluster may then need a refresh. */
void record_restore_line(struct cluster *cluster, ProtobufCBinaryData bytes);
int record_restore_partition(struct cluster *cluster, ProtobufCBinaryData bytes, struct error *err);
int record_restore_membership(struct cluster *cluster, ProtobufCBinaryData bytes, struct error *err);
int record_restore_rule(struct cluster *cluster, ProtobufCBinaryData bytes, struct error *err);
int record_restore_node(struct cluster *cluster, ProtobufCBinaryData bytes, struct error *err);
int record_restore_job(struct cluster *cluster, ProtobufCBinaryData bytes, struct error *err);
void record_restore_done(struct cluster *cluster);
/* After that, for a backup: any job may have run since, so none goes on until an administrator releases it. */
void record_distrust_jobs(struct cluster *cluster);

/* `cluster` is as for array_create(). */
struct array *record_restore_array(struct cluster *cluster, ProtobufCBinaryData bytes, struct error *err);

/* A cluster with the same configuration, nodes, partitions and memberships, and no jobs. */
struct cluster *record_copy_inventory(const struct cluster *cluster);
