/* sketch.h - a small cluster in plain numbers, and how to make the world play it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { SKETCH_NODES = 6, SKETCH_PARTITIONS = 3, SKETCH_FEATURES = 3, SKETCH_LICENSES = 2 };
enum gpu_type { UNTYPED, A100, T4, GPU_TYPES };

extern const char *const sketch_features[SKETCH_FEATURES], *const sketch_licenses[SKETCH_LICENSES];
extern const char *const sketch_gpu_types[GPU_TYPES];

/* On a node line, 0 means that it is left out. */
struct amounts {
    uint32_t cpus, memory_mib, tmp_mib, gpus[GPU_TYPES];
};

/* Named n0, n1, ... Each core has one thread. */
struct sketch_node {
    struct amounts line, report;
    bool has_reported;
    unsigned features; /* a bit for each */
    uint32_t nics;     /* a plain counter, Gres=nic */
    uint32_t spec_cores, spec_memory_mib, weight;
};

/* Named p0, p1, ... The first is the default. 0 and NULL mean that the key is left out. */
struct sketch_partition {
    unsigned nodes; /* a bit for each */
    uint32_t max_minutes, max_nodes, max_memory_mib, default_cpu_memory_mib, default_node_memory_mib;
    bool is_root_only;
    const char *allowed_account;
};

struct sketch {
    struct sketch_node nodes[SKETCH_NODES];
    struct sketch_partition partitions[SKETCH_PARTITIONS];
    uint32_t node_count, partition_count, licenses[SKETCH_LICENSES], fast_schedule;
    struct {
        uint32_t minutes, nodes, cpus, gpus;
    } limits;                /* for each job of the QOS normal, or 0 */
    unsigned reserved_nodes; /* a bit for each of the reservation r, which is the user's and has not begun; 0 if there
                                is none */
    bool expects_gpus;       /* GresTypes names them */
    bool is_overdue;         /* RegistrationTimeout has passed */
};

uint32_t gpus_total(const uint32_t gpus[GPU_TYPES]);

/* Its configuration, with the reports as comments. The world's arena owns the text. */
const char *sketch_describe(const struct sketch *sketch);
/* Starts the world with that configuration, those reports and that much time gone by. */
void sketch_start(const struct sketch *sketch);
/* The agent of that node connects, with the report that the sketch has for it. */
void sketch_enlist(const struct sketch *sketch, uint32_t index);
