/* record.h - the model as stored records, and back. */
#pragma once

#include "ctld/model/cluster.h"

/* A packed record. With no bytes, its job has left memory or its node has left the configuration. */
struct record {
    uint32_t job; /* 0 for a node */
    char *node;
    ProtobufCBinaryData bytes;
};

bool record_any_changed(const struct cluster *cluster);
/* One record for each job and node that has changed since the last call. */
struct record *record_collect(struct cluster *cluster, size_t *count);
void record_free_all(struct record *records, size_t count);
ClusterRecord record_of_cluster(const struct cluster *cluster);

/* Into a new cluster: first the nodes, and then the jobs in order of id. */
int record_restore_node(struct cluster *cluster, ProtobufCBinaryData bytes, struct error *err);
int record_restore_job(struct cluster *cluster, ProtobufCBinaryData bytes, struct error *err);
