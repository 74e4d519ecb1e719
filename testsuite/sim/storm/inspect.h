/* inspect.h - the invariants that are judged by looking into the controller, and at its disk. */
#pragma once

void inspect_begin(void);
/* After each of its events. */
void inspect_step(void);
/* If it has nothing left to commit, a restart would forget nothing of any job or node. */
void inspect_stored(void);
/* Once all has ended. */
void inspect_end(void);
