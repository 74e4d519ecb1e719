/* sbatch.h - a command line becomes a Submit, through the commands' own parser. */
#pragma once

#include "common/wire/message.h"

/*
 * `options` are parted by spaces, and single quotes are dropped as a shell drops them. Components are parted by
 * " : ", and inherit nothing. The world's arena owns the result. If sbatch would not send it, that is NULL, with the
 * cause in world.err.
 */
Submit *sbatch_parse(const char *options);
/* These submit it as well. The first must be accepted, and the second gives 0 if it is not. */
uint32_t sbatch(const char *options);
uint32_t sbatch_as(uint32_t uid, const char *options);
