/* codes.h - the ESLURM_ codes by which a hook refuses a job. Scripts also write them as numbers, so those are Slurm's.
 */
#pragma once

#include "common/base/error.h"

#include <stdint.h>

struct hook_code {
    const char *name; /* less ESLURM_ */
    int number;
    enum error_code error; /* whose phrase Slurm prints for it */
};

/* Ends with a NULL name. */
extern const struct hook_code hook_codes[];
enum error_code hook_code_error(int64_t number);
