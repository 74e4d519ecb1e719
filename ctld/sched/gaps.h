/* gaps.h - the few nodes of a busy cluster that have room, by which most of a long queue is passed over at a glance. */
#pragma once

#include "ctld/model/demand.h"

/* Starts with only its arena. */
struct gaps {
    struct arena *arena;
    struct gap *items; /* NULL until they are worth listing */
    size_t count;
    unsigned misses;
};

/* False only if the way cannot start now and run until then. `fits` is by class. */
bool gaps_may_hold(const struct gaps *gaps, const struct demand *way, const bool *fits, int64_t until_ms);
/* A search that this has not spared has found nothing. */
void gaps_note_miss(struct gaps *gaps, const struct cluster *cluster, uint64_t round);
