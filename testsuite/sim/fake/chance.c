/* chance.c - the only source of randomness in a run. */
#include "testsuite/sim/fake/chance.h"

#include "testsuite/sim/fake/loop.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

struct score *score;
bool is_tracing;
static uint64_t state;

/* Spreads each bit over all others, so that neighbouring seeds have nothing in common. */
static uint64_t stir(uint64_t value)
{
    for (int round = 0; round < 3; round++)
        value = (value ^ value >> 31) * UINT64_C(0xd1342543de82ef95);
    return value ^ value >> 32;
}

void chance_begin(uint64_t seed)
{
    score->seed = seed;
    score->digest = 0;
    state = stir(seed);
}

uint32_t roll(uint32_t sides)
{
    return (uint32_t)(stir(++state) % sides);
}

bool one_in(uint32_t sides)
{
    return roll(sides) == 0;
}

int64_t some_ms(int64_t most_ms)
{
    uint32_t halvings = roll(64 - (uint32_t)__builtin_clzll((uint64_t)most_ms | 1));
    return roll((uint32_t)(most_ms >> halvings) + 1);
}

void digest_add(const void *bytes, size_t length)
{
    uint64_t digest = stir(score->digest + (uint64_t)now_ms);
    for (size_t i = 0; i < length; i++)
        digest = digest * 257 + ((const uint8_t *)bytes)[i];
    score->digest = digest;
}

void tally(const char *what)
{
    struct tally *row = score->tallies;
    while (row->what && row->what != what)
        if (++row == score->tallies + COUNT_OF(score->tallies))
            abort();
    row->what = what;
    row->count++;
}

void trace_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);
    for (char *each = text; *each; each++)
        if (*each == '\n')
            *each = '|';
    printf("# %8.3f %-10s %s\n", (double)now_ms / SECOND_MS, running ? running->name : "", text);
    fflush(stdout);
}

void violated(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(score->failure, sizeof score->failure, format, arguments);
    va_end(arguments);
    trace("%s", score->failure);
    _exit(EXIT_FAILURE);
}
