/* clock.h - the clocks. */
#pragma once

#include <stdint.h>
#include <sys/time.h>

/* Since 1970. It may jump. */
int64_t clock_wall_ms(void);
/* Since some moment in the past. It never jumps. */
int64_t clock_steady_ms(void);
int64_t clock_steady_us(void);
/* The CPU time that this thread has used. */
int64_t clock_thread_us(void);
/* A delay as libevent wants it. Negative delays become zero. */
struct timeval clock_timeval(int64_t delay_ms);
/* Between half of delay_ms and all of it, so that callers who failed together do not return together. */
int64_t clock_jitter(int64_t delay_ms);
