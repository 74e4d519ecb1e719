/* explain.c - chooses what to say of a shape: which of its ways, under which outlook, and which nodes matter. */
#include "ctld/sched/explain.h"

#include "common/base/hostlist.h"
#include "ctld/model/node.h"
#include "ctld/sched/sentence.h"
#include "ctld/sched/suggest.h"

enum { MAX_NAMES_SHOWN = 64, MAX_PARTITIONS_TOLD = 4 };

/* "It has no CPUs as far as we know" is the last thing to say of a node whose known memory is too small as well. */
static struct finding most_telling(const struct cluster *cluster, const struct demand *demand, enum outlook outlook)
{
    struct finding finding = verdict_survey(cluster, demand, outlook);
    bool blames_gap = finding.clause == CLAUSE_CPUS && !finding.node->sizing.total.cpus;
    if (outlook != OUTLOOK_KNOWN && !blames_gap)
        return finding;
    struct finding as_written = verdict_survey(cluster, demand, OUTLOOK_AS_WRITTEN);
    return as_written.clause ? as_written : finding;
}

typedef bool node_test(const struct demand *demand, const struct node *node);

/* The nodes that a way of that verdict could use and that pass the test, as a host list of bounded length. Returns
 * their count. */
static size_t add_nodes(const struct cluster *cluster, const struct shape *shape, enum verdict verdict, node_test *test,
                        struct text *out)
{
    AUTO_STRINGS struct strings names = { 0 };
    size_t count = 0;
    for (size_t i = 0; i < cluster->config->node_count; i++) {
        const struct node *node = cluster->nodes[i];
        bool matters = false;
        for (size_t way = 0; !matters && way < shape->way_count; way++)
            matters = shape->way_verdicts[way] == verdict && test(&shape->ways[way], node) &&
                      verdict_could_use(&shape->ways[way], node);
        if (matters && count++ < MAX_NAMES_SHOWN)
            strings_add(&names, node->name);
    }
    AUTO_FREE char *list = hostlist_fold(names.items, names.count);
    text_add(out, list);
    if (count > names.count)
        text_printf(out, " and %zu more", count - names.count);
    return count;
}

static bool is_awaited(const struct demand *demand, const struct node *node)
{
    return verdict_minds(demand, node_open_aspects(node)) && !node->is_overdue;
}

static bool is_overdue(const struct demand *demand, const struct node *node)
{
    return verdict_minds(demand, node_open_aspects(node)) && node->is_overdue;
}

static bool is_away(const struct demand *demand, const struct node *node)
{
    return !node->in_service && verdict_tasks_on(demand, node);
}

/* Of the alternatives in one partition, which begin at *way, the one that gets furthest. Moves *way past them. */
static const struct demand *closest_in_partition(const struct cluster *cluster, const struct demand **way,
                                                 struct finding *finding)
{
    const struct demand *closest = NULL;
    for (uint32_t left = (*way)->features.alternative_count; left; left--, ++*way) {
        struct finding found = most_telling(cluster, *way, OUTLOOK_AWAITED);
        if (!closest || found.clause > finding->clause ||
            (found.clause == finding->clause && found.tally.tasks > finding->tally.tasks)) {
            closest = *way;
            *finding = found;
        }
    }
    return closest;
}

enum error_code explain_never(const struct cluster *cluster, const struct shape *shape, struct text *lines)
{
    const struct demand *way = shape->ways, *end = way + shape->way_count;
    AUTO_STRINGS struct strings told = { 0 };
    AUTO_FREE char *option = NULL;
    enum error_code code = ERR_NONE;
    bool hopes_for_overdue = false;
    for (const struct demand *each = way; each < end; each++)
        hopes_for_overdue |= !verdict_survey(cluster, each, OUTLOOK_OVERDUE).clause;
    while (way->is_preferred)
        way++;
    for (size_t partitions = 0; way < end && partitions < MAX_PARTITIONS_TOLD; partitions++) {
        AUTO_TEXT struct text sentence = { 0 };
        struct finding finding = { 0 };
        const struct demand *closest = closest_in_partition(cluster, &way, &finding);
        enum error_code own = sentence_tell(cluster, closest, &finding, &sentence);
        code = code ? code : own;
        option = option ? option : suggest_smaller(cluster, closest, &finding);
        strings_split(&told, text_get(&sentence), "\n");
    }
    for (size_t i = 0; i < told.count; i++)
        if (!strings_contain(told.items, i, told.items[i]))
            text_printf(lines, "%s%s", i ? "\n" : "", told.items[i]);
    if (hopes_for_overdue) {
        text_add(lines, "\n");
        add_nodes(cluster, shape, VERDICT_NEVER, is_overdue, lines);
        text_printf(lines, " did not report within RegistrationTimeout=%u", cluster->config->registration_timeout_s);
    }
    if (option)
        text_printf(lines, "\nit would fit with %s", option);
    return code;
}

void explain_undecided(const struct cluster *cluster, const struct shape *shape, struct text *lines)
{
    const struct demand *way = shape_usual_way(shape);
    struct finding finding = most_telling(cluster, way, OUTLOOK_KNOWN);
    sentence_tell(cluster, way, &finding, lines);
    text_add(lines, "\nthe job waits for ");
    size_t count = add_nodes(cluster, shape, VERDICT_UNDECIDED, is_awaited, lines);
    text_add(lines, " to report");
    if (!shape_may_be_infeasible(shape))
        text_printf(lines, ", and fails if %s too small", count == 1 ? "that node is" : "they are");
}

void explain_unavailable(const struct cluster *cluster, const struct shape *shape, struct text *lines)
{
    text_add(lines, "it needs nodes that are down, drained or not responding: ");
    add_nodes(cluster, shape, VERDICT_FITS, is_away, lines);
}
