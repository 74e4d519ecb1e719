/* together.c - a job is no better than its worst component, and may be worse. */
#include "ctld/sched/together.h"

#include "common/base/hostlist.h"
#include "ctld/model/node.h"
#include "ctld/sched/allowance.h"
#include "ctld/sched/joint.h"
#include "ctld/sched/prospect.h"

#include <inttypes.h>
#include <sys/param.h>

enum { MAX_COMPONENTS_TOLD = 6 };

static bool is_possible(const struct joint *joint, size_t component, size_t way)
{
    const struct shape *shape = joint->party->shapes[component];
    return shape->way_verdicts[way] <= (joint->outlook == OUTLOOK_AWAITED ? VERDICT_UNDECIDED : VERDICT_FITS);
}

static enum clause survey(const struct cluster *cluster, const struct party *party, enum outlook outlook,
                          struct joint *joint)
{
    *joint = (struct joint){ cluster, party, is_possible, .outlook = outlook };
    return joint_search(joint);
}

static enum verdict worst_alone(const struct party *party)
{
    enum verdict worst = VERDICT_FITS;
    for (size_t i = 0; i < party->count; i++)
        worst = MAX(worst, shape_own_verdict(party->shapes[i]));
    return worst;
}

enum verdict together_verdict(const struct cluster *cluster, const struct party *party)
{
    struct joint joint;
    enum verdict worst = worst_alone(party);
    if (worst == VERDICT_FITS && !survey(cluster, party, OUTLOOK_KNOWN, &joint))
        return VERDICT_FITS;
    return worst == VERDICT_NEVER || survey(cluster, party, OUTLOOK_AWAITED, &joint) ? VERDICT_NEVER
                                                                                     : VERDICT_UNDECIDED;
}

void together_judge(const struct cluster *cluster, const struct party *party)
{
    for (size_t i = 0; i < party->count; i++)
        verdict_judge(cluster, party->shapes[i]);
    enum verdict verdict = together_verdict(cluster, party);
    for (size_t i = 0; i < party->count; i++) {
        party->shapes[i]->verdict = verdict;
        party->shapes[i]->bottom_tier = party->shapes[i]->top_tier; /* there is one turn, the leader's, for all ways */
        party->shapes[i]->checked_node_changes = 0;
        party->shapes[i]->memo.verdict = VERDICT_UNJUDGED; /* another component may have changed */
    }
}

bool together_may_be_infeasible(const struct party *party)
{
    for (size_t i = 0; i < party->count; i++)
        if (shape_own_verdict(party->shapes[i]) == VERDICT_NEVER && !shape_may_be_infeasible(party->shapes[i]))
            return false;
    for (size_t i = 0; i < party->count; i++)
        if (shape_may_be_infeasible(party->shapes[i]))
            return true;
    return false;
}

static bool is_open(const struct joint *joint, size_t component, size_t way)
{
    struct shape *shape = joint->party->shapes[component];
    return is_possible(joint, component, way) && prospect_of(joint->cluster, shape, way)->wait <= WAIT_RESERVATION;
}

static struct standing find_standing(const struct cluster *cluster, const struct party *party)
{
    struct joint joint = { cluster, party, is_open, .outlook = OUTLOOK_IN_SERVICE };
    if (!joint_search(&joint))
        return (struct standing){ WAIT_BUSY };
    if (survey(cluster, party, OUTLOOK_IN_SERVICE, &joint))
        return (struct standing){ WAIT_UNAVAILABLE };
    struct standing worst = { WAIT_UNAVAILABLE };
    for (size_t i = 0; i < party->count; i++) {
        enum wait wait = prospect_of(cluster, party->shapes[i], (size_t)(joint.ways[i] - party->shapes[i]->ways))->wait;
        worst = wait > worst.wait ? (struct standing){ wait, .component = (uint8_t)i } : worst;
    }
    return worst;
}

struct standing together_standing(const struct cluster *cluster, const struct party *party)
{
    struct shape *leader = party->shapes[0];
    if (leader->checked_node_changes != cluster->node_changes + 1)
        leader->joint_standing = find_standing(cluster, party);
    leader->checked_node_changes = cluster->node_changes + 1;
    return leader->joint_standing;
}

bool together_is_at_fault(const struct party *party, enum verdict verdict)
{
    return worst_alone(party) < verdict;
}

/* ---- Words */

static void tell_crowd(const struct joint *joint, struct text *lines)
{
    const struct node *node = joint->crowded;
    AUTO_TEXT struct text namers = { 0 };
    AUTO_FREE char *gres = gres_format_list(node->equipment.stock.list);
    bool asks_for_gres = false, takes_all_memory = false, is_exclusive = false;
    for (size_t i = 0; i < joint->party->count; i++) {
        const struct demand *way = joint->ways[i];
        if (!demand_requires(way, node))
            continue;
        text_add_item(&namers, ", ", format_number(i).text);
        is_exclusive |= way->terms.is_exclusive;
        asks_for_gres |= way->needs.count > 0;
        takes_all_memory |= way->uses_memory_up && way->terms.memory_kind == MEMORY_ALL;
    }
    text_printf(lines, "components %.100s name %s in --nodelist, and together need %" PRIu64 " CPUs", namers.data,
                node->name, joint->crowd.cpus);
    if (joint->crowd.memory_mib)
        text_printf(lines, " and %s", format_memory_roughly(joint->crowd.memory_mib).text);
    text_printf(lines, " there%s; it has %" PRIu64 " CPU%s and %s", asks_for_gres ? ", besides their --gres" : "",
                node->sizing.size.cpus, plural(node->sizing.size.cpus),
                format_memory_roughly(node->sizing.size.memory_mib).text);
    if (asks_for_gres && gres)
        text_printf(lines, ", and %.100s", gres);
    if (is_exclusive)
        text_add(lines, "\nan --exclusive component takes all of a node's CPUs");
    if (takes_all_memory)
        text_add(lines, "\na component without --mem takes all of a node's memory");
}

static void tell_need(const struct joint *joint, size_t component, struct text *lines)
{
    const struct demand *way = joint->ways[component];
    AUTO_STRINGS struct strings names = { 0 };
    for (size_t i = 0; i < way->partition->node_count; i++) {
        const struct node *node = way->partition->nodes[i];
        if (verdict_could_use(way, node) && verdict_fit(way, node, joint->outlook).tasks)
            strings_add(&names, node->name);
    }
    hostlist_sort(&names);
    AUTO_FREE char *list = hostlist_fold(names.items, names.count);
    uint64_t nodes = verdict_survey(joint->cluster, way, joint->outlook).tally.nodes;
    text_printf(lines, "\ncomponent %zu needs at least %" PRIu64 " of the %zu node%s that it could use: %.100s",
                component, nodes, names.count, plural(names.count), list);
}

static void tell_packing(const struct joint *joint, struct text *lines)
{
    size_t count = joint->party->count;
    text_printf(lines, "its %zu components each fit alone, but there are not enough nodes for all at once", count);
    for (size_t i = 0; i < MIN(count, MAX_COMPONENTS_TOLD); i++)
        tell_need(joint, i, lines);
    if (joint->cluster->zones.count > 1)
        text_add(lines, "\neach component must have all its nodes in one zone");
    text_add(lines,
             "\ncomponents share a node only if each of them names it in --nodelist, and it has room for them all");
}

enum error_code together_explain(const struct cluster *cluster, const struct party *party, enum verdict verdict,
                                 struct text *lines)
{
    struct joint joint;
    enum clause clause = survey(cluster, party, verdict == VERDICT_NEVER ? OUTLOOK_AWAITED : OUTLOOK_KNOWN, &joint);
    if (clause == CLAUSE_LICENSES) {
        text_printf(lines, "its components together need %" PRIu64 " of licence %s; the cluster has %" PRIu64,
                    joint.asked, joint.license, gres_count(cluster->config->license_list, joint.license, NULL));
        return ERR_LICENSE;
    }
    if (clause == CLAUSE_UNRESERVED) {
        text_add(lines, "its components must start together, and their reservations have no moment in common");
        return ERR_RESERVATION;
    }
    if (clause == CLAUSE_QUOTA) {
        text_add(lines, "each component counts as a job, and with all of them ");
        allowance_tell_breach(joint.quota, joint.asked, lines);
        return ERR_POLICY;
    }
    if (clause == CLAUSE_TOO_COMPLEX)
        text_add(lines, "the job is too complex to tell whether its components fit together; give each one partition, "
                        "--nodes or --constraint");
    else if (joint.crowded)
        tell_crowd(&joint, lines);
    else
        tell_packing(&joint, lines);
    return ERR_HARDWARE;
}
