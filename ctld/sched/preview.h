/* preview.h - what another configuration would change, and what it would mean for the jobs that wait. */
#pragma once

#include "ctld/model/cluster.h"

/* Starts as {0}. Each is a list of lines. */
struct preview {
    struct strings changes;
    struct strings delays;        /* the changes that take effect only later */
    struct strings overruled;     /* what the file says in vain, as `scontrol update` has said otherwise */
    struct strings gains, losses; /* of waiting jobs */
};

#define AUTO_PREVIEW __attribute__((cleanup(preview_clear)))
void preview_clear(struct preview *preview);
/* Fails if the cluster could not take that configuration. It changes nothing. */
int preview_make(const struct cluster *cluster, const struct config *config, struct preview *preview,
                 struct error *err);
void preview_list_overruled(const struct cluster *cluster, struct strings *lines);
