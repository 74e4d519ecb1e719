/* storm.h - one run: a small site under load and faults, and then in calm until all has ended. */
#pragma once

#include "common/base/units.h"
#include "ctld/server/server.h"
#include "testsuite/sim/fake/chance.h"
#include "testsuite/sim/fake/loop.h"

/* The scratch folder, by a name that is the same in every run. */
#define FOLDER "/proc/self/cwd"
#define CONFIG_PATH FOLDER "/muster.conf"

/* These last until the end of the run. */
#define NEW(type) message_new(&type##__descriptor, &storm.arena)
#define FORMAT(...) ((char *)arena_take(&storm.arena, xasprintf(__VA_ARGS__)))

enum { FIRST_USER = 1000, USERS = 2 };

extern struct storm {
    struct host head, login; /* of the controller, and of the users */
    struct event_base fate;  /* for all that no process does */
    struct event_base controller;
    struct server *server; /* NULL while there is none */
    uint32_t lives;        /* how many controllers have been started */

    int64_t latest_offset_ms; /* the furthest that the wall clock has been ahead */
    uint32_t work_ms;         /* the longest that most tasks take */
    bool is_calm;
    bool programs_fail; /* the site's scripts and the provider, now and then */
    bool has_harmed;    /* something has happened for which a job may rightly be lost or run again */
    struct arena arena;
} storm;

/* Returns only if all has held. */
void storm_play(uint64_t seed);
