/* features.c - evaluates an expression straight from its text. */
#include "ctld/model/features.h"

#include "common/wire/message.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define PUNCTUATION "&,|()[]* \t"

struct scan {
    struct feature_rule rule;
    const char *rest, *features;
    int depth;
    bool has_brackets, is_bracketed, is_passed_over; /* the last: within an alternative that is not the rule's */
    const struct feature_rule *known; /* from an earlier reading, so that the other alternatives can be skipped */
    unsigned groups;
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

static bool fail(struct scan *scan, const char *fault)
{
    if (!scan->fault)
        scan->fault = fault;
    return false;
}

static bool expression_holds(struct scan *scan);
static bool brackets_hold(struct scan *scan);

static bool factor_holds(struct scan *scan)
{
    if (accept(scan, '(')) {
        if (++scan->depth > FEATURES_MAX_DEPTH)
            return fail(scan, "parentheses are nested too deeply");
        bool holds = expression_holds(scan);
        scan->depth--;
        return accept(scan, ')') ? holds : fail(scan, "a ( is not closed");
    }
    size_t length = strcspn(scan->rest, PUNCTUATION);
    scan->rest += length;
    return length ? list_contains(scan->features, scan->rest - length, length)
                  : fail(scan, "a feature's name is missing");
}

/* A term with a count asks nothing of any one node, and so holds. */
static bool term_holds(struct scan *scan)
{
    if (accept(scan, '['))
        return brackets_hold(scan);
    struct feature_rule *rule = &scan->rule;
    const char *start = scan->rest;
    bool holds = factor_holds(scan);
    struct feature_group group = { .start = (uint16_t)(start - rule->text), .length = (uint16_t)(scan->rest - start) };
    if (!accept(scan, '*'))
        return holds;
    unsigned long count = strtoul(scan->rest, (char **)&scan->rest, 10);
    if (!count || count > WIRE_MAX_COUNT)
        return fail(scan, "a * takes a count of nodes");
    if (scan->depth)
        return fail(scan, "a count cannot stand within parentheses");
    if (scan->is_passed_over)
        return true;
    if (rule->group_count == FEATURES_MAX_GROUPS)
        return fail(scan, "it has more than 6 counts");
    group.count = (uint32_t)count;
    scan->groups |= (unsigned)holds << rule->group_count;
    rule->apart |= (unsigned)scan->is_bracketed << rule->group_count;
    rule->groups[rule->group_count++] = group;
    return true;
}

static bool accept_and(struct scan *scan)
{
    return !scan->fault && (accept(scan, '&') || accept(scan, ','));
}

static bool chain_holds(struct scan *scan)
{
    bool holds = term_holds(scan);
    while (accept_and(scan))
        holds &= term_holds(scan);
    return holds;
}

static bool brackets_hold(struct scan *scan)
{
    struct feature_rule *rule = &scan->rule;
    if (scan->known) {
        scan->rest = rule->text + scan->known->alternative_start;
        bool holds = chain_holds(scan);
        scan->rest = rule->text + scan->known->brackets_end;
        return holds;
    }
    if (scan->depth || scan->has_brackets)
        return fail(scan, "it can have one pair of brackets, outside any parentheses");
    scan->has_brackets = scan->is_bracketed = true;
    rule->alternative_count = 0;
    do {
        scan->is_passed_over = rule->alternative_count++ != rule->alternative;
        if (!scan->is_passed_over)
            rule->alternative_start = (uint16_t)(scan->rest - rule->text);
        chain_holds(scan);
    } while (!scan->fault && accept(scan, '|'));
    scan->is_bracketed = scan->is_passed_over = false;
    bool is_closed = accept(scan, ']') || fail(scan, "a [ is not closed");
    rule->brackets_end = (uint16_t)(scan->rest - rule->text);
    return is_closed;
}

static bool expression_holds(struct scan *scan)
{
    bool holds = term_holds(scan);
    while (!scan->fault) {
        unsigned counts = scan->rule.group_count;
        if (accept_and(scan)) {
            holds &= term_holds(scan);
        } else if (accept(scan, '|')) {
            holds |= term_holds(scan);
            if (scan->rule.group_count > (scan->depth ? counts : 0))
                fail(scan, "counts are joined by | only within brackets");
        } else {
            break;
        }
    }
    return holds;
}

static struct scan scan_of(const char *text, uint32_t alternative, const char *features)
{
    return (struct scan){ { text, alternative, .alternative_count = 1 }, text, features };
}

int features_read(const char *text, uint32_t alternative, struct feature_rule *rule, struct error *err)
{
    struct scan scan = scan_of(text, alternative, NULL);
    if (text && strlen(text) > FEATURES_MAX_BYTES)
        fail(&scan, "it is longer than 4096 bytes");
    else if (text)
        expression_holds(&scan);
    if (text && !accept(&scan, '\0'))
        fail(&scan, "expected & or | between features");
    *rule = scan.rule;
    return scan.fault ? error_set(err, ERR_FEATURE, "%s", scan.fault) : 0;
}

bool features_match(const struct feature_rule *rule, const char *features, unsigned *groups)
{
    *groups = 0;
    if (!rule->text)
        return true;
    struct scan scan = scan_of(rule->text, rule->alternative, features);
    scan.known = rule;
    bool holds = expression_holds(&scan);
    *groups = scan.groups;
    return holds;
}

uint32_t features_nodes_for(const struct feature_rule *rule, unsigned groups)
{
    uint32_t apart = 0, largest = 0;
    for (unsigned i = 0; i < rule->group_count; i++) {
        uint32_t count = groups & 1U << i ? rule->groups[i].count : 0;
        apart += rule->apart & 1U << i ? count : 0;
        largest = MAX(largest, count);
    }
    return MAX(apart, largest);
}

/* Moves *text to the next name, past the count of the last one, and returns its length. */
static size_t next_name(const char **text)
{
    for (;; *text += strspn(*text, "* \t0123456789")) {
        *text += strspn(*text, "&,|()[] \t");
        if (**text != '*')
            return strcspn(*text, PUNCTUATION);
    }
}

void features_names(const char *text, struct strings *names)
{
    for (size_t length; (length = next_name(&text)); text += length)
        strings_add_take(names, xstrndup(text, length));
}

char *features_rename(const char *text, const char *old, const char *new)
{
    struct text renamed = { 0 };
    const char *name = text;
    for (size_t length; (length = next_name(&name)); name += length) {
        if (length == strlen(old) && strncmp(name, old, length) == 0) {
            text_printf(&renamed, "%.*s%s", (int)(name - text), text, new);
            text = name + length;
        }
    }
    text_add(&renamed, text);
    return text_take(&renamed);
}

void features_split(const char *text, struct strings *terms)
{
    const char *const whole = text, *start = text;
    for (int depth = 0; text; text = *text ? text + 1 : NULL) {
        depth += (*text == '(' || *text == '[') - (*text == ')' || *text == ']');
        if (!depth && *text == '|') { /* it takes in all that went before */
            strings_clear(terms);
            start = whole;
        } else if (!*text || (!depth && strchr("&,", *text))) {
            const char *end = text;
            for (start += strspn(start, " \t"); end > start && strchr(" \t", end[-1]);)
                end--;
            strings_add_take(terms, xstrndup(start, (size_t)(end - start)));
            start = text + 1;
        }
    }
}
