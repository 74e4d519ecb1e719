/* chance.h - what all parts of one run share: its dice, its trace, and the way in which it fails. */
#pragma once

#include "common/base/alloc.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define SECOND_MS INT64_C(1000)
#define ONE_OF(choices) (choices)[roll(COUNT_OF(choices))]

/* Declares the stand-in for a function that Makefile.am has the linker wrap, and the function itself. */
#define WRAPPED(name) __typeof__(name) fake_##name __asm__("__wrap_" #name), real_##name __asm__("__real_" #name)

/* It outlives the process that plays the seeds, however that ends. */
struct score {
    uint64_t seed;
    uint64_t digest; /* of all that has been sent in this run, and when */
    char failure[1000];
    struct tally {
        const char *what;
        uint64_t count;
    } tallies[80];
};

extern struct score *score;
extern bool is_tracing;

void chance_begin(uint64_t seed);
/* Below `sides`. */
uint32_t roll(uint32_t sides);
bool one_in(uint32_t sides);
/* Up to `most_ms`, and as often short as long: each power of two is about as likely as the next. */
int64_t some_ms(int64_t most_ms);

void digest_add(const void *bytes, size_t length);
/* `what` is a literal. */
void tally(const char *what);

#define trace(...) (is_tracing ? trace_line(__VA_ARGS__) : (void)0)
void trace_line(const char *format, ...) PRINTF_LIKE(1, 2);
/* Ends the process. The text begins with the name of the invariant and a colon. */
_Noreturn void violated(const char *format, ...) PRINTF_LIKE(1, 2);
