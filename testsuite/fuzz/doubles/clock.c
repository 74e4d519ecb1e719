/* clock.c - time that passes only when told to. */
#include "common/base/clock.h"
#include "testsuite/fuzz/doubles/doubles.h"

static int64_t clock_ms;

void fake_clock_set(int64_t now_ms)
{
    clock_ms = now_ms;
}

int64_t clock_wall_ms(void)
{
    return clock_ms;
}

int64_t clock_steady_ms(void)
{
    return clock_ms;
}

int64_t clock_steady_us(void)
{
    return clock_ms * 1000;
}

int64_t clock_thread_us(void)
{
    return 0;
}

struct timeval clock_timeval(int64_t delay_ms)
{
    return delay_ms < 0 ? (struct timeval){ 0 } : (struct timeval){ delay_ms / 1000, delay_ms % 1000 * 1000 };
}

int64_t clock_jitter(int64_t delay_ms)
{
    return delay_ms;
}
