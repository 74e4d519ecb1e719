/* lines.c - only the new piece is searched, so a long line costs no more than its length. */
#include "common/base/lines.h"

#include <string.h>

enum { MAX_LINE_BYTES = 1 << 20 };

void lines_gather(struct text *unfinished, const char *piece, size_t length, struct text *whole)
{
    const char *last_end = memrchr(piece, '\n', length);
    size_t ended = last_end ? (size_t)(last_end - piece) + 1 : 0;
    if (ended || !length || unfinished->length > MAX_LINE_BYTES) {
        text_add_bytes(whole, text_get(unfinished), unfinished->length);
        text_add_bytes(whole, piece, ended);
        text_truncate(unfinished, 0);
    }
    text_add_bytes(unfinished, piece + ended, length - ended);
}
