/*
 * oracle.h - the verdict by brute force, as the manual describes it. It shares no code with the controller, and knows
 * only the options that invent_request() uses. The user is not root.
 */
#pragma once

#include "common/wire/message.h"
#include "testsuite/unit/sketch.h"

/* The best first. A malformed request contradicts itself, or names a node or a partition that does not exist. */
enum answer { ANSWER_FITS, ANSWER_UNDECIDED, ANSWER_NEVER, ANSWER_MALFORMED };

/* What a job holds on one node. A node that it does not use has no tasks. */
struct portion {
    uint32_t tasks, nics;
    struct amounts amounts; /* but for tmp_mib, which is not given out */
};

enum answer oracle_judge(const struct sketch *sketch, const Resources *request);
/* Whether that is just what the request asks for, within the nodes' known sizes and the partition's rules. */
bool oracle_accepts(const struct sketch *sketch, const Resources *request, const char *partition,
                    const struct portion portions[SKETCH_NODES]);
const char *answer_name(enum answer answer);
