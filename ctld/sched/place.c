/* place.c - the lowest weights that will do; among those, the fewest nodes; among those, the first by name. */
#include "ctld/sched/place.h"

#include "common/base/units.h"
#include "ctld/model/class.h"
#include "ctld/model/node.h"
#include "ctld/model/vacancies.h"
#include "ctld/sched/verdict.h"

#include <sys/param.h>

struct search {
    const struct cluster *cluster;
    const struct demand *demand;
    const struct claims *claims;
    const struct window *window;
    uint32_t wanted_nodes, most_nodes;
    struct offer *offers;
    size_t count;
    struct tally required, all;
    unsigned groups;           /* that any offer counts for */
    struct node *const *nodes; /* the partition's, or the window's */
    size_t node_count, next_node;
    uint32_t last_weight; /* of the node before that */
    size_t count_when_tried;
    uint8_t *class_fits; /* by class: 0 until it is known, and then 1 more than whether an idle node would do */
};

uint32_t claims_on(const struct claims *claims, const struct node *node)
{
    return claims->nodes[node->index] ? claims->nodes[node->index] : claims->classes[node->class->index];
}

static bool is_on_offer(const struct window *window, const struct node *node, bool is_named)
{
    if (!window->nodes)
        return node->in_service;
    for (size_t i = 0; is_named && i < window->node_count; i++)
        if (window->nodes[i] == node)
            return true;
    return !is_named;
}

/* Returns what the node can take, and lists it if that is anything. */
static struct fit ask(struct search *search, struct node *node, bool is_named)
{
    if (!is_on_offer(search->window, node, is_named) || (search->claims && claims_on(search->claims, node)))
        return (struct fit){ 0 };
    struct fit held = timeline_fit(search->demand, node, search->window);
    if (held.tasks) {
        struct offer offer = spread_offer(held, 1);
        search->groups |= offer.groups;
        offer.is_named = is_named;
        offer.node = node;
        offer.rank = search->count;
        ARRAY_PUSH(search->offers, search->count, offer);
        search->all =
            (struct tally){ search->all.nodes + 1, search->all.tasks + held.tasks, search->all.gpus + held.gpus };
    }
    return held;
}

static bool choose(struct search *search)
{
    search->count_when_tried = search->count;
    return !spread_choose(search->demand, search->offers, search->count, search->wanted_nodes, search->most_nodes)
                .clause;
}

static bool is_satisfied(struct search *search)
{
    const struct demand *demand = search->demand;
    return search->count > search->count_when_tried && search->all.nodes >= search->wanted_nodes &&
           search->all.tasks >= demand->tasks && search->all.gpus >= demand->needs.total_gpus &&
           search->groups + 1 == 1U << demand->features.group_count && choose(search);
}

static bool class_fits(struct search *search, const struct node *node)
{
    uint8_t *known = &search->class_fits[node->class->index];
    if (!*known)
        *known = 1 + (verdict_tasks_on(search->demand, node) > 0);
    return *known - 1;
}

/* Moves on to the next node that may have room. Returns whether there is one. */
static bool find_next(struct search *search)
{
    const struct window *window = search->window;
    if (!window->nodes && !window->is_idle)
        search->next_node = vacancies_next(search->cluster, search->demand, search->next_node,
                                           window->is_now ? VACANT_NOW : window->from_ms);
    return search->next_node < search->node_count;
}

/* Walks the partition only until enough nodes have turned up that each take their even part of what is missing. */
static void gather(struct search *search, bool takes_all)
{
    const struct demand *demand = search->demand;
    uint64_t missing_tasks = demand->tasks - MIN(demand->tasks, search->required.tasks);
    uint64_t missing_gpus = demand->needs.total_gpus - MIN(demand->needs.total_gpus, search->required.gpus);
    uint64_t missing_nodes = MAX(search->wanted_nodes - search->required.nodes, missing_tasks || missing_gpus);
    bool any_will_do = !demand->features.group_count && !takes_all;
    if (search->required.nodes == search->most_nodes)
        return;
    for (size_t ample = 0; (ample < missing_nodes || !any_will_do) && find_next(search); search->next_node++) {
        struct node *node = search->nodes[search->next_node];
        if (node->config->weight != search->last_weight && is_satisfied(search))
            return;
        search->last_weight = node->config->weight;
        if (!class_fits(search, node) || demand_requires(demand, node) || demand_excludes(demand, node))
            continue;
        struct fit held = ask(search, node, false);
        ample += held.tasks && held.tasks * missing_nodes >= missing_tasks && held.gpus * missing_nodes >= missing_gpus;
    }
}

/* As in Slurm, an exclusive job has all of a node's CPUs and GPUs, and only the memory that it asks for. */
struct share place_share(const struct demand *demand, const struct window *window, struct node *node, uint32_t tasks,
                         uint32_t spread_gpus)
{
    struct size whole = node->sizing.size;
    uint64_t gpus = spread_gpus ? spread_gpus : needs_gpus(&demand->needs, tasks);
    struct share share = { .node = node, .tasks = tasks, .way = demand };
    share.size.cpus = demand->terms.is_exclusive ? whole.cpus
                                                 : MIN(fit_cpus_given(demand, node, tasks, gpus),
                                                       whole.cpus - timeline_spare(node, window, NULL).cpus);
    if (demand->max_memory.per_node_mib)
        whole.memory_mib = MIN(whole.memory_mib, demand->max_memory.per_node_mib);
    share.size.memory_mib = demand->terms.memory_kind == MEMORY_PER_CPU
                                ? saturating_multiply(share.size.cpus, demand->terms.memory_mib)
                                : demand_memory_mib(demand, tasks, gpus, 1);
    if (!share.size.memory_mib || share.size.memory_mib > whole.memory_mib)
        share.size.memory_mib = whole.memory_mib;
    if (!demand->uses_memory_up)
        share.size.memory_mib = 0;

    if (demand->needs.count || (demand->terms.is_exclusive && node->equipment.stock.list.count)) {
        AUTO_STOCK struct stock spare = { 0 };
        timeline_spare(node, window, &spare);
        share.stock = needs_take(&demand->needs, tasks, spread_gpus, &spare);
        for (size_t i = 0; demand->terms.is_exclusive && i < spare.list.count; i++)
            stock_move(&spare, spare.list.items[i], share.stock);
    }
    return share;
}

static int compare_nodes(const void *left, const void *right)
{
    const struct offer *a = left, *b = right;
    return a->node->index < b->node->index ? -1 : 1;
}

/* As in Slurm's block layout, each node gets the least tasks it must, and the rest fill the nodes in order. */
struct share *place_deal(const struct demand *demand, const struct window *window, struct offer *offers,
                         size_t offer_count, size_t *count)
{
    *count = 0;
    for (size_t i = 0; i < offer_count; i++)
        if (offers[i].taken)
            offers[(*count)++] = offers[i];
    qsort(offers, *count, sizeof *offers, compare_nodes);
    spread_gpus(offers, *count, demand->needs.total_gpus);

    struct share *shares = xcalloc(*count, sizeof *shares);
    uint64_t left = demand->tasks - MIN(demand->tasks, *count * demand->min_node_tasks);
    for (size_t i = 0; i < *count; i++) {
        uint32_t extra = (uint32_t)MIN(left, offers[i].tasks - demand->min_node_tasks);
        left -= extra;
        shares[i] = place_share(demand, window, offers[i].node, demand->min_node_tasks + extra, offers[i].gpus);
    }
    return shares;
}

static struct share *run_search(struct search *search, size_t *count)
{
    for (size_t i = 0; i < search->demand->required_count; i++)
        if (!ask(search, search->demand->required[i], true).tasks)
            return NULL;
    search->required = search->all;
    gather(search, false);
    if (!search->count || !choose(search)) {
        /* The search may have given up. With every node on offer it is the one that the verdict has made. */
        gather(search, true);
        if (search->count == search->count_when_tried || !choose(search))
            return NULL;
    }
    return place_deal(search->demand, search->window, search->offers, search->count, count);
}

static struct share *place_anywhere(const struct cluster *cluster, const struct demand *demand,
                                    const struct claims *claims, const struct window *window, size_t *count)
{
    AUTO_FREE uint8_t *fits = xcalloc(cluster->class_count, sizeof *fits);
    struct search search = {
        .cluster = cluster, .demand = demand, .claims = claims, .window = window, .class_fits = fits
    };
    search.nodes = window->nodes ? window->nodes : demand->partition->nodes;
    search.node_count = window->nodes ? window->node_count : demand->partition->node_count;
    search.last_weight = search.node_count ? search.nodes[0]->config->weight : 0;
    search.most_nodes = demand_most_nodes(demand);
    search.wanted_nodes = demand->wants_most_nodes ? search.most_nodes : demand->min_nodes;
    struct share *shares = run_search(&search, count);
    free(search.offers);
    return shares;
}

static bool crosses_zones(const struct share *shares, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (strcmp(node_zone(shares[i].node), node_zone(shares->node)) != 0)
            return true;
    return false;
}

/* The zones are tried in the order of their first nodes. */
struct share *place(const struct cluster *cluster, const struct demand *demand, const struct claims *claims,
                    const struct window *window, size_t *count)
{
    struct share *shares = place_anywhere(cluster, demand, claims, window, count);
    if (!shares || cluster->zones.count < 2 || !crosses_zones(shares, *count))
        return shares;
    shares_destroy(TAKE(shares), *count);
    AUTO_STRINGS struct strings tried = { 0 };
    struct demand within = *demand;
    size_t node_count = window->nodes ? window->node_count : demand->partition->node_count;
    for (size_t i = 0; !shares && i < node_count && tried.count < cluster->zones.count; i++) {
        within.zone = node_zone((window->nodes ? window->nodes : demand->partition->nodes)[i]);
        if (strings_contain(tried.items, tried.count, within.zone))
            continue;
        strings_add(&tried, within.zone);
        shares = place_anywhere(cluster, &within, claims, window, count);
    }
    for (size_t i = 0; shares && i < *count; i++)
        shares[i].way = demand;
    return shares;
}

static bool is_never_used_up(const struct node *node, const struct gres *asked)
{
    const struct gres_list *all = &node->equipment.stock.list;
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].is_never_used_up && gres_is(&all->items[i], asked->name, asked->type))
            return true;
    return false;
}

bool place_has_room(const struct share *const *shares, size_t count, const struct window *window)
{
    const struct node *node = shares[0]->node;
    AUTO_STOCK struct stock spare = { 0 };
    struct size used = timeline_spare(node, window, count > 1 || shares[0]->stock ? &spare : NULL);
    for (size_t i = 0; i < count; i++) {
        const struct share *share = shares[i];
        used.cpus += share->size.cpus;
        used.memory_mib = saturating_add(used.memory_mib, share->size.memory_mib);
        if (used.cpus > node->sizing.size.cpus ||
            (share->size.memory_mib && used.memory_mib > node->sizing.size.memory_mib))
            return false;
        for (size_t item = 0; share->stock && item < share->stock->list.count; item++) {
            const struct gres *asked = &share->stock->list.items[item];
            AUTO_STOCK struct stock taken = { 0 };
            if (!is_never_used_up(node, asked) && stock_move_as(&spare, *asked, &taken, asked->type) < asked->count)
                return false;
        }
    }
    return true;
}

/* Only components that both name a node can have it together. */
static bool share_holds(const struct plan *plan, size_t place, const struct window *whole)
{
    const struct share *share = &plan->shares[place], *together[WIRE_MAX_COMPONENTS];
    size_t count = 0;
    const struct window window = timeline_window_for(share->way, whole);
    together[count++] = share;
    if (!share->node->in_service || timeline_fit(share->way, share->node, &window).tasks < share->tasks)
        return false;
    for (size_t i = 0; i < place && share->way != plan->way && demand_requires(share->way, share->node); i++)
        if (plan->shares[i].node == share->node)
            together[count++] = &plan->shares[i];
    return place_has_room(together, count, count > 1 ? whole : &window);
}

bool place_holds(const struct plan *plan, const struct window *window)
{
    for (size_t i = 0; i < plan->count; i++)
        if (!share_holds(plan, i, window))
            return false;
    return true;
}

struct share *place_again(const struct share *booked, size_t count, const struct window *window)
{
    struct share *shares = xmemdup(booked, count * sizeof *shares);
    for (struct share *share = shares; share < shares + count; share++) {
        AUTO_STOCK struct stock spare = { 0 };
        const struct stock *stock = share->stock;
        if (!stock)
            continue;
        const struct window own = timeline_window_for(share->way, window);
        timeline_spare(share->node, &own, &spare);
        share->stock = xcalloc(1, sizeof *share->stock);
        for (size_t i = 0; i < stock->list.count; i++)
            stock_move_as(&spare, stock->list.items[i], share->stock, stock->list.items[i].type);
    }
    return shares;
}
