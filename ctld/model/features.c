/* features.c - evaluates an expression straight from its text. */
#include "ctld/model/features.h"

#include <string.h>

#define PUNCTUATION "&,|()[]* \t"

struct scan {
    const char *rest, *features;
    int depth;
    const char *fault;
};

static bool accept(struct scan *scan, char wanted)
{
    scan->rest += strspn(scan->rest, " \t");
    if (*scan->rest != wanted)
        return false;
    scan->rest += wanted != '\0';
    return true;
}

static bool expression_holds(struct scan *scan);

static bool term_holds(struct scan *scan)
{
    if (accept(scan, '(')) {
        if (++scan->depth > FEATURES_MAX_DEPTH) {
            scan->fault = "parentheses are nested too deeply";
            return false;
        }
        bool holds = expression_holds(scan);
        scan->depth--;
        if (!scan->fault && !accept(scan, ')'))
            scan->fault = "a ( is not closed";
        return holds;
    }
    size_t length = strcspn(scan->rest, PUNCTUATION);
    if (!length)
        scan->fault = "a feature's name is missing";
    scan->rest += length;
    return list_contains(scan->features, scan->rest - length, length);
}

static bool expression_holds(struct scan *scan)
{
    bool holds = term_holds(scan);
    while (!scan->fault) {
        if (accept(scan, '&') || accept(scan, ','))
            holds &= term_holds(scan);
        else if (accept(scan, '|'))
            holds |= term_holds(scan);
        else
            break;
    }
    return holds;
}

int features_check(const char *expression, struct error *err)
{
    struct scan scan = { .rest = expression };
    if (strlen(expression) > FEATURES_MAX_BYTES)
        return error_set(err, ERR_FEATURE, "--constraint is longer than %d bytes", FEATURES_MAX_BYTES);
    if (strpbrk(expression, "[]*"))
        return error_set(err, ERR_FEATURE, "--constraint=%.200s: brackets and counts are not supported", expression);
    expression_holds(&scan);
    if (!scan.fault && !accept(&scan, '\0'))
        scan.fault = "expected & or | between features";
    return scan.fault ? error_set(err, ERR_FEATURE, "--constraint=%.200s: %s", expression, scan.fault) : 0;
}

bool features_match(const char *expression, const char *features)
{
    return expression_holds(&(struct scan){ .rest = expression, .features = features });
}

void features_names(const char *expression, struct strings *names)
{
    strings_split(names, expression, PUNCTUATION);
}
