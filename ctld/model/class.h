/* class.h - nodes that no verdict can tell apart: the same size, counted resources, features and partitions. */
#pragma once

#include "ctld/model/cluster.h"

#include <uthash.h>

struct node_class {
    char *key;
    size_t index;         /* in cluster->classes; it changes when a class goes */
    struct node *members; /* never empty, and any one of them stands for all */
    uint32_t count, in_service_count;
    bool has_newcomer;
    UT_hash_handle hh;
};

/* Puts the node into the class that it now belongs to, and counts it as in service or not. */
void class_place(struct cluster *cluster, struct node *node, bool in_service);
void class_leave(struct cluster *cluster, struct node *node);
