/* controller.h - the life of the controller's process. */
#pragma once

#include <stdint.h>

/* Does nothing if one is running. */
void controller_start(void);
/* These two do nothing if none is running. The next one starts after that time. */
void controller_kill(int64_t outage_ms);
void controller_stop(int64_t outage_ms);
