/* bench.h - what the parts of the load generator share. */
#pragma once

#include "common/base/loop.h"
#include "common/config/config.h"
#include "common/wire/dial.h"

/* The command line sets these, and each holds until it is set again; `name` and `shell` only for the next step. */
struct settings {
    const char *name;              /* of the figures; with none, nothing is printed */
    const char *prefix;            /* of the nodes' names */
    const char *partition, *shell; /* these two may be "" */
    uint32_t count;                /* of agents, jobs or seconds */
    uint32_t cpus;                 /* of each node */
    uint32_t shapes, callers;
    uint32_t hold, redial, own_script; /* 0 or 1 */
    uint32_t run_ms;                   /* the mean length of a job */
    uint32_t out_of_line;              /* the pending jobs that are expected to be held, undecided or impossible */
};

struct bench {
    struct event_base *base;
    const struct config *config;
    struct settings settings;
    struct ledger *ledger;
    struct fleet *fleet;
    pid_t controller;
};

/* The generator stops at the first thing that is wrong: a figure from such a run would mean nothing. */
_Noreturn void bench_fail(const char *format, ...) PRINTF_LIKE(1, 2);
/* Runs the loop for one round, and at most a few milliseconds. It fails once `deadline_ms` has passed. */
void bench_spin(struct bench *bench, int64_t deadline_ms, const char *awaited);
/* On the steady clock: when a step that begins now has taken too long. */
int64_t bench_deadline_ms(void);
/* `body` is the message that goes with `kind`. */
void bench_send(struct dial *dial, Request__BodyCase kind, void *body);
