/* imply.h - turns the options that are shorthand, or name files, into those that the controller knows. */
#pragma once

#include "cli/request.h"

/* Call it once, when all options have been read. It also fills in `hosts` and `export.told`. */
int imply_options(const char *program, struct request_options *options, struct arena *arena, struct error *err);
