/* oracle_features.c - evaluates the text as it reads it. The value of a part is the set of nodes that match it. */
#include "testsuite/unit/oracle_features.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SEATS = 32 };

struct reading {
    const struct sketch *sketch; /* NULL if each node has every feature */
    const char *at;
    unsigned nodes;
};

static unsigned read_expression(struct reading *reading);

static bool skip(struct reading *reading, const char *characters)
{
    bool is_next = *reading->at && strchr(characters, *reading->at);
    reading->at += is_next;
    return is_next;
}

static unsigned nodes_with(const struct sketch *sketch, const char *name, size_t length)
{
    unsigned nodes = 0;
    for (int feature = 0; feature < SKETCH_FEATURES; feature++)
        if (strlen(sketch_features[feature]) == length && memcmp(sketch_features[feature], name, length) == 0)
            for (int i = 0; i < SKETCH_NODES; i++)
                nodes |= (sketch->nodes[i].features >> feature & 1) << i;
    return nodes;
}

static unsigned read_feature_or_group(struct reading *reading)
{
    if (skip(reading, "(")) {
        unsigned matching = read_expression(reading);
        skip(reading, ")");
        return matching;
    }
    const char *name = reading->at;
    size_t length = strcspn(name, "&,|*()[]");
    reading->at += length;
    return reading->sketch ? nodes_with(reading->sketch, name, length) & reading->nodes : reading->nodes;
}

static int read_count(struct reading *reading)
{
    return skip(reading, "*") ? (int)strtol(reading->at, (char **)&reading->at, 10) : 0;
}

/* Whether each seat can have a node of its own, from those that match it. */
static bool can_seat(const unsigned *seats, int count, unsigned free_nodes)
{
    for (unsigned node = 1; count && node <= free_nodes; node <<= 1)
        if (node & free_nodes & *seats && can_seat(seats + 1, count - 1, free_nodes & ~node))
            return true;
    return !count;
}

/* All nodes match it, or none does. */
static unsigned read_brackets(struct reading *reading)
{
    unsigned seats[MAX_SEATS];
    int seat_count = 0;
    bool one_suits_all = false;
    do {
        unsigned matching = read_feature_or_group(reading);
        one_suits_all |= matching == reading->nodes;
        for (int count = read_count(reading); count > 0 && seat_count < MAX_SEATS; count--)
            seats[seat_count++] = matching;
    } while (skip(reading, "&,|"));
    skip(reading, "]");
    return (seat_count ? can_seat(seats, seat_count, reading->nodes) : one_suits_all) ? reading->nodes : 0;
}

static unsigned read_term(struct reading *reading)
{
    if (skip(reading, "["))
        return read_brackets(reading);
    unsigned matching = read_feature_or_group(reading);
    int count = read_count(reading);
    if (!count)
        return matching;
    return __builtin_popcount(matching) >= count ? reading->nodes : 0;
}

static unsigned read_expression(struct reading *reading)
{
    unsigned matching = read_term(reading);
    for (;;) {
        if (skip(reading, "&,"))
            matching &= read_term(reading);
        else if (skip(reading, "|"))
            matching |= read_term(reading);
        else
            return matching;
    }
}

bool oracle_features_met(const struct sketch *sketch, const char *constraint, unsigned nodes)
{
    return !constraint || read_expression(&(struct reading){ sketch, constraint, nodes }) == nodes;
}

uint32_t oracle_features_least_nodes(const char *constraint)
{
    uint32_t count = 1;
    while (count <= SKETCH_NODES && !oracle_features_met(NULL, constraint, (1U << count) - 1))
        count++;
    return count;
}
