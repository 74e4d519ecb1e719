/* sieve.h - the filters that sacct applies itself, to the jobs that the controller has sent. */
#pragma once

#include "common/base/options.h"
#include "common/wire/message.h"

struct bounds {
    bool is_set;
    uint64_t least, most;
};

/* Starts as {0}. */
struct sieve {
    struct bounds nodes, cpus;
    const char *constraints, *reasons;
    struct bounds least_minutes, most_minutes; /* one value each */
    enum { HET_AS_NAMED, HET_WHOLE, HET_ONLY_NAMED } het;
};

extern const struct cli_option sieve_option_rows[];

bool sieve_admits(const struct sieve *sieve, const ListHistory *request, const JobEntry *job);
