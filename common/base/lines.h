/* lines.h - gathers what a task writes into whole lines, so that those of different tasks stay apart. */
#pragma once

#include "common/base/text.h"

/*
 * Adds a piece of output to what is `unfinished`, and moves the lines that are now whole to `whole`. An empty piece is
 * the end. A line of over a megabyte is moved in parts.
 */
void lines_gather(struct text *unfinished, const char *piece, size_t length, struct text *whole);
