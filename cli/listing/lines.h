/* lines.h - a sorted listing that keeps of each row only its line, so that a long one takes little memory. */
#pragma once

#include "cli/listing/format.h"
#include "cli/listing/sort.h"

struct lines {
    const struct format *format; /* with no width that follows the content */
    struct sorter sorter;
    struct text line;
};
#define AUTO_LINES __attribute__((cleanup(lines_clear)))

void lines_add(struct lines *lines, const void *row);
/* To standard output, in order. */
void lines_print(struct lines *lines);
/* Forgets the rows so far. More can be added. */
void lines_clear(struct lines *lines);
