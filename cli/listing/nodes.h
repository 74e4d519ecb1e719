/* nodes.h - the columns of nodes and partitions. A row is a group of nodes that read alike, within one partition. */
#pragma once

#include "cli/listing/columns.h"
#include "common/wire/message.h"

/* Traits. */
enum {
    OF_PARTITION = 1, /* a node is listed once for each of its partitions */
    OF_GROUP = 2,     /* a sum or a list, which does not split nodes into rows */
    BLURS = 4,        /* differing values share a row, as "4+", unless --exact is given */
};

enum usage { USAGE_ALLOCATED, USAGE_IDLE, USAGE_OTHER, USAGE_COUNT };

enum {
    SPREAD_CPUS,
    SPREAD_MEMORY,
    SPREAD_DISK,
    SPREAD_WEIGHT,
    SPREAD_SOCKETS,
    SPREAD_CORES,
    SPREAD_THREADS,
    SPREAD_COUNT
};

struct node_group {
    const PartitionRow *partition; /* NULL outside any */
    uint64_t partition_index;
    const NodeRow *node; /* the first; NULL in an empty partition */
    const Hardware *size;
    const Report *report;
    struct strings names;
    uint64_t nodes[USAGE_COUNT], cpus[USAGE_COUNT];
    struct spread {
        uint64_t least, most;
    } spreads[SPREAD_COUNT];
};

extern const struct column node_columns[];

void node_group_add(struct node_group *group, const NodeRow *node);
/* "idle", "mixed", "drained" and so on, without marks such as '*' for no response. */
const char *node_state_word(const NodeRow *node, bool is_short);
/* "idle", "mixed" or "down", whatever flags it has. */
const char *node_base_word(const NodeRow *node);
/* Adds "DRAIN", "CLOUD" and so on, each after `separator` unless the text is empty. */
void node_add_flags(const NodeRow *node, const char *separator, struct text *text);
/* "POWERED_DOWN", "POWERING_UP" or "POWERING_DOWN"; "" for a node that is on. */
const char *node_power_word(const NodeRow *node);
