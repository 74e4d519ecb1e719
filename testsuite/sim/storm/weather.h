/* weather.h - the load and the faults of one run. Calm follows by itself. */
#pragma once

#include <stdint.h>

void weather_begin(void);
/* For how long a process that has died stays away. */
int64_t weather_outage_ms(void);
