/* devices.h - gres.conf, which says what a node's counted resources are. Only agents need it. */
#pragma once

#include "common/config/vocabulary.h"

enum detection {
    DETECT_UNLESS_LISTED, /* the file has no AutoDetect */
    DETECT_OFF,
    DETECT_NVML,
};

struct device {
    struct gres gres;
    const char *file; /* with one, the count is 1 */
};

struct devices {
    struct device *items; /* in the order of the file */
    size_t count;
    enum detection detection;
    const char *gpu_variables; /* those that Flags chooses, with commas; NULL if it chooses none */
};

extern const struct vocabulary devices_vocabulary;

/*
 * Reads the lines for `node` from gres.conf beside the configuration, and checks all the others. `node` may be NULL.
 * There need be no such file. The result lives in `arena`.
 */
void devices_read(const struct config *config, const char *node, struct devices *devices, struct arena *arena,
                  struct remarks *remarks);
/* The same, for one who needs to hear only of errors. */
int devices_load(const struct config *config, const char *node, struct devices *devices, struct arena *arena,
                 struct error *err);
