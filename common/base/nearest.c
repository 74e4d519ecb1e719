/* nearest.c - edit distance, in which swapping two neighbours is one slip. */
#include "common/base/nearest.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_LETTERS = 64, SLIP = 2, OMISSION = 1 }; /* a word is more often cut short than it is mistyped throughout */

static bool is_same(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static size_t distance(const char *word, const char *name)
{
    size_t rows = strnlen(word, MAX_LETTERS), columns = strnlen(name, MAX_LETTERS);
    unsigned short cost[MAX_LETTERS + 1][MAX_LETTERS + 1] = { 0 };
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            int best = (int)(i * SLIP + j * OMISSION);
            if (i && j) {
                best = MIN(cost[i - 1][j] + SLIP, cost[i][j - 1] + OMISSION);
                best = MIN(best, cost[i - 1][j - 1] + (is_same(word[i - 1], name[j - 1]) ? 0 : SLIP));
            }
            if (i > 1 && j > 1 && is_same(word[i - 1], name[j - 2]) && is_same(word[i - 2], name[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + SLIP);
            cost[i][j] = (unsigned short)best;
        }
    }
    return cost[rows][columns];
}

void nearest_offer(struct nearest *nearest, const char *name)
{
    size_t own = distance(nearest->word, name);
    if (!nearest->name || own < nearest->distance)
        *nearest = (struct nearest){ nearest->word, name, own };
}
