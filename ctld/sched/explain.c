/* explain.c - one sentence for each conflict. A shape remembers them, as a hundred thousand of its jobs may end at
 * once. */
#include "ctld/sched/explain.h"

#include "common/wire/phrase.h"
#include "ctld/sched/absence.h"
#include "ctld/sched/sentence.h"
#include "ctld/sched/together.h"

enum { MAX_PARTITIONS_TOLD = 4, MAX_GROUPS_TOLD = 3, ENOUGH_BYTES = ERROR_MAX_BYTES / 2 };

enum { MEMO_LIFE_MS = 900000 }; /* midnight, which changes how times are written, falls on a quarter of an hour */

struct conflict *explain_conflicts(const struct cluster *cluster, const struct shape *shape, size_t *count,
                                   struct arena *arena)
{
    struct conflict *conflicts = arena_alloc(arena, (size_t)MAX_PARTITIONS_TOLD * CONFLICTS_MAX, sizeof *conflicts);
    struct trials trials = trials_begin(cluster, (struct owner){ shape->uid });
    const struct demand *way = shape->ways, *end = way + shape->way_count;
    if (shape->verdict == VERDICT_UNDECIDED) {
        *count = conflict_find(&trials, shape_usual_way(shape), OUTLOOK_KNOWN, conflicts, arena);
        return conflicts;
    }
    while (way->is_preferred)
        way++;
    *count = 0;
    for (size_t told = 0; way < end && told < MAX_PARTITIONS_TOLD; told++, way += way->features.alternative_count)
        *count += conflict_find(&trials, way, OUTLOOK_AWAITED, conflicts + *count, arena);
    return conflicts;
}

static enum error_code tell_conflicts(const struct cluster *cluster, const struct conflict *conflicts, size_t count,
                                      struct text *lines)
{
    AUTO_STRINGS struct strings told = { 0 };
    enum error_code code = ERR_NONE;
    for (size_t i = 0; i < count && conflicts[i].finding.clause; i++) {
        AUTO_TEXT struct text sentence = { 0 };
        enum error_code own = sentence_tell(cluster, &conflicts[i], &sentence);
        code = code ? code : own;
        strings_split(&told, text_get(&sentence), "\n");
    }
    for (size_t i = 0; i < told.count && lines->length < ENOUGH_BYTES; i++)
        if (!strings_contain(told.items, i, told.items[i]))
            text_add_item(lines, "\n", told.items[i]);
    return code;
}

enum error_code explain_way(const struct cluster *cluster, const struct demand *way, struct text *lines)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct trials trials = trials_begin(cluster, (struct owner){ way->uid });
    struct conflict conflicts[CONFLICTS_MAX];
    return tell_conflicts(cluster, conflicts, conflict_find(&trials, way, OUTLOOK_AWAITED, conflicts, &arena), lines);
}

static void tell_overdue(const struct cluster *cluster, const struct shape *shape, struct text *lines)
{
    bool would_help = false;
    for (size_t i = 0; i < shape->way_count; i++)
        would_help |= !verdict_survey(cluster, &shape->ways[i], OUTLOOK_OVERDUE).clause;
    if (!would_help)
        return;
    text_add(lines, "\n");
    absence_add_names(cluster, shape, ABSENT_OVERDUE, lines);
    text_printf(lines, " did not report within RegistrationTimeout=%u seconds",
                cluster->config->registration_timeout_s);
}

static void tell_awaited(const struct cluster *cluster, const struct shape *shape, struct text *lines)
{
    text_add(lines, "\nthe job waits for ");
    size_t count = absence_add_names(cluster, shape, ABSENT_AWAITED, lines);
    text_add(lines, " to report");
    if (!shape_may_be_infeasible(shape))
        text_printf(lines, ", and fails if %s too small", count == 1 ? "that node is" : "they are");
}

static void tell_away(const struct cluster *cluster, const struct shape *shape, struct text *lines)
{
    AUTO_ARENA struct arena arena = { 0 };
    size_t count;
    Absence **groups = absence_list(cluster, shape, ABSENT_AWAY, &count, &arena);
    text_add(lines, "it needs nodes that are out of service");
    for (size_t i = 0; i < count && i < MAX_GROUPS_TOLD; i++) {
        text_add(lines, "\n");
        phrase_absence(groups[i], cluster->now.wall_ms, lines);
    }
    if (count > MAX_GROUPS_TOLD)
        text_add(lines, "\n`sinfo -R` lists the others");
}

/* Emptied first, if it is stale. */
static struct memo *memo_of(const struct cluster *cluster, struct shape *shape)
{
    struct memo *memo = &shape->memo;
    uint64_t changes = cluster->size_changes + (shape->verdict == VERDICT_FITS ? cluster->node_changes : 0);
    int64_t period = cluster->now.wall_ms / MEMO_LIFE_MS;
    if (memo->verdict != shape->verdict || memo->changes != changes || memo->period != period) {
        free(memo->lines);
        *memo = (struct memo){ .verdict = shape->verdict, .changes = changes, .period = period };
    }
    return memo;
}

static enum error_code explain_alone(const struct cluster *cluster, struct shape *shape, struct text *lines)
{
    static void (*const tell_of_nodes[])(const struct cluster *, const struct shape *, struct text *) = {
        [VERDICT_FITS] = tell_away,
        [VERDICT_UNDECIDED] = tell_awaited,
        [VERDICT_NEVER] = tell_overdue,
    };
    struct memo *memo = memo_of(cluster, shape);
    if (!memo->lines) {
        AUTO_ARENA struct arena arena = { 0 };
        struct text own = { 0 };
        size_t count = 0;
        const struct conflict *conflicts =
            shape->verdict == VERDICT_FITS ? NULL : explain_conflicts(cluster, shape, &count, &arena);
        memo->code = tell_conflicts(cluster, conflicts, count, &own);
        tell_of_nodes[shape->verdict](cluster, shape, &own);
        memo->lines = text_take(&own);
    }
    text_add(lines, memo->lines);
    return memo->code;
}

/* The first that has the verdict of the whole by itself; or that has nodes to wait for. */
static size_t telling_component(const struct cluster *cluster, const struct party *party, enum verdict verdict)
{
    bool is_alone = verdict != VERDICT_FITS && !together_is_at_fault(party, verdict);
    for (size_t i = 0; i < party->count; i++) {
        AUTO_TEXT struct text names = { 0 };
        if (is_alone ? shape_own_verdict(party->shapes[i]) == verdict
                     : absence_add_names(cluster, party->shapes[i],
                                         verdict == VERDICT_FITS ? ABSENT_AWAY : ABSENT_AWAITED, &names) > 0)
            return i;
    }
    return 0;
}

enum error_code explain_party(const struct cluster *cluster, const struct party *party, enum verdict verdict,
                              struct text *lines)
{
    if (!together_is_at_fault(party, verdict)) {
        size_t telling = telling_component(cluster, party, verdict);
        text_printf(lines, "component %zu: ", telling);
        return explain_alone(cluster, party->shapes[telling], lines);
    }
    enum error_code code = together_explain(cluster, party, verdict, lines);
    if (verdict == VERDICT_UNDECIDED)
        tell_awaited(cluster, party->shapes[telling_component(cluster, party, verdict)], lines);
    return code;
}

enum error_code explain_shape(const struct cluster *cluster, struct shape *shape, struct text *lines)
{
    struct party party;
    het_party(cluster, shape, &party);
    if (party.count == 1)
        return explain_alone(cluster, shape, lines);
    if (!together_is_at_fault(&party, shape->verdict))
        return explain_party(cluster, &party, shape->verdict, lines);
    struct memo *memo = memo_of(cluster, party.shapes[0]); /* which has nothing to say of itself */
    if (!memo->lines) {
        struct text own = { 0 };
        memo->code = explain_party(cluster, &party, shape->verdict, &own);
        memo->lines = text_take(&own);
    }
    text_add(lines, memo->lines);
    return memo->code;
}

static const char *cause_alone(const struct cluster *cluster, struct shape *shape)
{
    struct memo *memo = memo_of(cluster, shape);
    if (memo->cause)
        return memo->cause;
    if (shape->verdict == VERDICT_NEVER)
        return memo->cause = verdict_blames_policy(cluster, shape) ? "policy" : "hardware";
    bool is_unheard = shape->verdict == VERDICT_UNDECIDED || absence_is_first_start(cluster, shape);
    return memo->cause = is_unheard ? "unregistered" : "unavailable";
}

const char *explain_cause(const struct cluster *cluster, struct shape *shape)
{
    struct party party;
    het_party(cluster, shape, &party);
    if (party.count == 1)
        return cause_alone(cluster, shape);
    if (shape->verdict != VERDICT_NEVER || !together_is_at_fault(&party, shape->verdict))
        return cause_alone(cluster, party.shapes[telling_component(cluster, &party, shape->verdict)]);
    AUTO_TEXT struct text unheard = { 0 };
    enum error_code code = explain_shape(cluster, shape, &unheard);
    return code == ERR_POLICY || code == ERR_RESERVATION ? "policy" : "hardware";
}
