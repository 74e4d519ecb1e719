/* knob.h - the options of a request that bear on its verdict: how each is read, changed and typed. */
#pragma once

#include "ctld/model/demand.h"

/* In order of how loath a user is to give them up. */
enum knob {
    KNOB_PARTITION,
    KNOB_ACCOUNT,
    KNOB_QOS,
    KNOB_GRES,
    KNOB_GPUS,
    KNOB_GPUS_PER_NODE,
    KNOB_GPUS_PER_TASK,
    KNOB_LICENSES,
    KNOB_NODES,
    KNOB_TASKS,
    KNOB_TASKS_PER_NODE,
    KNOB_CPUS_PER_TASK,
    KNOB_CPUS_PER_GPU,
    KNOB_NODE_CPUS,
    KNOB_THREADS,
    KNOB_TASKS_PER_CORE,
    KNOB_TASKS_PER_SOCKET,
    KNOB_SOCKETS,
    KNOB_SOCKET_CORES,
    KNOB_ALL_CPUS, /* sbatch has no option for it */
    KNOB_MEMORY,
    KNOB_MEMORY_PER_CPU,
    KNOB_MEMORY_PER_GPU,
    KNOB_TMP,
    KNOB_TIME,
    KNOB_MIN_TIME,
    KNOB_CONSTRAINT,
    KNOB_PREFER,
    KNOB_NODELIST,
    KNOB_EXCLUDE,
    KNOB_RESERVATION,
    KNOB_COUNT,
};

/* A set of knobs has this bit for each. */
#define KNOB_BIT(knob) (1U << (knob))
#define KNOBS_OF_MEMORY (KNOB_BIT(KNOB_MEMORY) | KNOB_BIT(KNOB_MEMORY_PER_CPU) | KNOB_BIT(KNOB_MEMORY_PER_GPU))

enum form {
    FORM_COUNT,
    FORM_SIZE,
    FORM_LIMIT,
    FORM_WORD, /* from here on, they are strings */
    FORM_GRES,
    FORM_GPUS,
    FORM_LICENSES,
    FORM_FEATURES,
    FORM_HOSTS,
};

enum form knob_form(enum knob knob);

bool knob_is_given(const Resources *request, enum knob knob);
const char *knob_string(const Resources *request, enum knob knob);
/* The amount that a default gives it in that way, or else its own. */
uint64_t knob_amount(const struct demand *way, enum knob knob);

/* Those that are given. */
unsigned knobs_given(const Resources *request);
/* Those that ask something of the nodes or the licences in that way, whether they are given or have a default. */
unsigned knobs_asking(const struct demand *way);
unsigned knobs_differing(const Resources *a, const Resources *b);

/* As the option would: it replaces those that it excludes. The string is borrowed, and NULL clears it. */
void knob_set_number(Resources *request, enum knob knob, uint64_t number);
void knob_set_string(Resources *request, enum knob knob, const char *string);
void knobs_clear(Resources *request, unsigned knobs);
/* These ask for as little as can be. That is not the same as clearing them, where a default would step in. */
void knobs_loosen(Resources *request, unsigned knobs);
void knobs_copy(Resources *request, const Resources *from, unsigned knobs);
/* The knob, and those that it excludes. */
unsigned knob_family(enum knob knob);

/* "--mem=4000M", or "--mem=" if it is not given. */
NEVER_NULL char *knob_type(const Resources *request, enum knob knob);
/* The same to be read: of bounded length, and with "the default DefMemPerCPU=4000" if that is what counts. */
NEVER_NULL char *knob_describe(const struct demand *way, enum knob knob);
/* "MinMemoryNode=4000M", or NULL if `scontrol update` cannot set it so. */
char *knob_type_as_key(const Resources *request, enum knob knob);
