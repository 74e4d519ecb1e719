/*
 * suggest.c - gathers requests that fit, and picks those that give up least.
 *
 * Each starts from the least that could be asked. The user's options are put back one by one while it still fits, and
 * those that will not go back are eased. Whichever comes last has to give way, so each takes its turn at being last.
 */
#include "ctld/sched/suggest.h"

#include "common/wire/phrase.h"
#include "ctld/model/rules.h"
#include "ctld/model/timing.h"
#include "ctld/sched/ease.h"
#include "ctld/sched/names.h"
#include "ctld/sched/verdict.h"

#include <math.h>
#include <sys/param.h>

enum { MAX_OPTION_BYTES = 300, MAX_THOROUGH_TRIALS = 6 };
#define TIME_TO_RESUBMIT_MS INT64_C(300000)

/* Beside those of ease.c. */
#define LOSS_OF_CHANGE 0.1
#define LOSS_OF_MOVE 0.1
#define LOSS_OF_GUESSED_MOVE 0.01
#define LOSS_OF_WAIT 1.0 /* after the move, it would need nodes that are out of service */
#define LOSS_OF_SPREAD 0.15
#define LOSS_OF_SPLIT 0.6 /* one task's GPUs would lie on several nodes */

struct candidate {
    struct suggestion suggestion;
    double loss;
    size_t rank;
};

struct search {
    struct trials trials;
    const Resources *asked;
    struct candidate *candidates;
    size_t count;
    struct arena *arena;
};

static void note(struct search *search, const Resources *request, double loss)
{
    const Resources *asked = search->asked;
    unsigned knobs = knobs_differing(asked, request);
    /* sbatch lowers --nodes to --ntasks by itself, and would no longer do so. */
    if (knobs & KNOB_BIT(KNOB_TASKS) && asked->min_nodes && asked->min_nodes == asked->tasks)
        knobs |= KNOB_BIT(KNOB_NODES);
    for (enum knob knob = 0; knob < KNOB_COUNT; knob++)
        if (knobs & KNOB_BIT(knob) && knob_string(request, knob) &&
            strlen(knob_string(request, knob)) > MAX_OPTION_BYTES)
            return;
    struct candidate candidate = { { *request, knobs }, loss, search->count };
    if (knobs)
        ARRAY_PUSH(search->candidates, search->count, candidate);
}

/* ---- Less of something */

/* The request as its partition reads it. If it cannot be read, as it stands, with no defaults. */
static const struct demand *read_request(struct search *search, const Resources *request)
{
    const struct shape *shape = trial_resolve(&search->trials, request, search->arena);
    struct demand *way = shape ? arena_memdup(search->arena, shape_usual_way(shape), sizeof *way)
                               : arena_alloc(search->arena, 1, sizeof *way);
    way->request = arena_memdup(search->arena, request, sizeof *request); /* without the names that were filled in */
    return way;
}

/* Returns the knobs that it has loosened, or 0 if nothing would be accepted there. */
static unsigned start_from_least(struct easing *easing)
{
    unsigned knobs = knobs_asking(easing->asked) & ~KNOB_BIT(KNOB_ALL_CPUS);
    unsigned names = knobs_given(easing->asked->request) & (KNOB_BIT(KNOB_ACCOUNT) | KNOB_BIT(KNOB_QOS));
    easing->request = *easing->asked->request;
    knobs_loosen(&easing->request, knobs);
    if (trial_fits(easing->trials, &easing->request))
        return knobs;
    knobs_clear(&easing->request, names);
    return names && trial_fits(easing->trials, &easing->request) ? knobs | names : 0;
}

static unsigned restore_all(struct easing *easing, unsigned loose)
{
    for (unsigned before = 0; loose != before;) {
        before = loose;
        for (enum knob knob = 0; knob < KNOB_COUNT; knob++)
            if (loose & KNOB_BIT(knob) && ease_restore(easing, knob))
                loose &= ~KNOB_BIT(knob);
    }
    return loose;
}

/* `last` is a set, which may be empty. Returns the loss. */
static double put_back(struct easing *easing, unsigned loose, unsigned last)
{
    double loss = 0;
    loose = restore_all(easing, restore_all(easing, loose & ~last) | last);
    for (enum knob knob = 0; knob < KNOB_COUNT; knob++)
        if (loose & KNOB_BIT(knob))
            loss += LOSS_OF_CHANGE + ease(easing, knob);
    return loss;
}

/* Returns the least loss, which is infinite if there is no such request. */
static double ask_for_less(struct search *search, const struct demand *asked)
{
    struct easing least = { &search->trials, asked, .arena = search->arena };
    unsigned loose = start_from_least(&least);
    double best = INFINITY;
    for (enum knob knob = KNOB_COUNT; knob--;) {
        int choices = knob_form(knob) > FORM_WORD ? 2 : 1;
        for (int choice = 0; loose & KNOB_BIT(knob) && choice < choices; choice++) {
            struct easing easing = least;
            easing.is_contrary = choice;
            double loss = put_back(&easing, loose, KNOB_BIT(knob));
            if (trials_are_spent(&search->trials) && best < INFINITY)
                return best;
            note(search, &easing.request, loss);
            best = MIN(best, loss);
        }
    }
    return best;
}

/* ---- Another spread over nodes */

static uint64_t scaled(uint64_t amount, uint64_t from_nodes, uint64_t to_nodes)
{
    return howmany(MIN(saturating_multiply(amount, from_nodes), MEMORY_MAX_MIB), to_nodes);
}

/* The same tasks and counted resources in all, on that many nodes. */
static Resources respread(struct search *search, const struct demand *asked, uint32_t nodes)
{
    Resources request = *search->asked;
    knob_set_number(&request, KNOB_NODES, nodes);
    if (request.tasks_per_node)
        knob_set_number(&request, KNOB_TASKS_PER_NODE, MIN(howmany(asked->tasks, nodes), UINT32_MAX));
    if (request.tasks_per_node && (uint64_t)request.tasks_per_node * nodes != asked->tasks)
        knob_set_number(&request, KNOB_TASKS, MIN(asked->tasks, UINT32_MAX));
    needs_rescale(&request, asked->min_nodes, nodes, search->arena);
    return request;
}

static bool note_spread(struct search *search, const struct demand *asked, uint32_t nodes)
{
    Resources request = respread(search, asked, nodes);
    bool fits = trial_fits(&search->trials, &request);
    if (!fits && request.memory_per_node_mib && nodes > asked->min_nodes) {
        knob_set_number(&request, KNOB_MEMORY, scaled(request.memory_per_node_mib, asked->min_nodes, nodes));
        fits = trial_fits(&search->trials, &request);
    }
    if (fits)
        note(search, &request, LOSS_OF_CHANGE + (nodes > asked->tasks ? LOSS_OF_SPLIT : LOSS_OF_SPREAD));
    return fits;
}

/* A job of one task and one GPU is not to be cut in two. The steps grow, so that a large cluster takes few. */
static void spread_otherwise(struct search *search, const struct demand *asked)
{
    bool has_parts = asked->tasks > asked->min_nodes || needs_gpus(&asked->needs, 0) > 1;
    uint32_t all = asked->partition && has_parts ? (uint32_t)asked->partition->node_count : 0;
    uint32_t most_parts = asked->counts.tasks || asked->counts.tasks_per_node ? (uint32_t)MIN(asked->tasks, all) : all;
    for (uint32_t nodes = asked->min_nodes + 1; nodes > asked->min_nodes && nodes <= most_parts;
         nodes += 1 + (nodes - asked->min_nodes) / 8)
        if (note_spread(search, asked, nodes))
            return;
    for (uint32_t top = MIN(asked->min_nodes, all + 1), step = 1; step < top; step += 1 + step / 8)
        if (note_spread(search, asked, top - step))
            return;
}

/* ---- Another partition or QOS */

static double loss_of_move(struct search *search, const Resources *request)
{
    const struct demand *way = read_request(search, request);
    bool is_served = way->partition && !verdict_survey(search->trials.cluster, way, OUTLOOK_IN_SERVICE).clause;
    return LOSS_OF_MOVE + (is_served ? 0 : LOSS_OF_WAIT);
}

static void move_elsewhere(struct search *search, double loss_here)
{
    const struct cluster *cluster = search->trials.cluster;
    const char *here = search->asked->partition;
    const char *meant = here ? names_nearest_partition(cluster, here).name : NULL;
    AUTO_FREE Resources *tight = NULL;
    size_t tight_count = 0, count_before = search->count;
    for (const struct partition *each = cluster->partitions;
         each < cluster->partitions + cluster->config->partition_count; each++) {
        Resources request = *search->asked;
        request.partition = (char *)each->config->name;
        if (each->config->state != PARTITION_UP || each == cluster_find_partition(cluster, here))
            continue;
        if (trial_fits(&search->trials, &request))
            note(search, &request,
                 loss_of_move(search, &request) - (same_string(meant, request.partition) ? LOSS_OF_GUESSED_MOVE : 0));
        else
            ARRAY_PUSH(tight, tight_count, request);
    }
    if (search->count > count_before) /* nobody would move and also give something up */
        return;
    for (size_t i = 0; i < tight_count; i++) {
        struct easing easing = { &search->trials, read_request(search, &tight[i]), .arena = search->arena };
        unsigned loose = start_from_least(&easing);
        double loss = loose ? put_back(&easing, loose, 0) : INFINITY;
        if (loss < loss_here && !trials_are_spent(&search->trials))
            note(search, &easing.request, loss_of_move(search, &easing.request) + loss);
    }
}

static void change_qos(struct search *search, const struct demand *asked)
{
    AUTO_STRINGS struct strings names = { 0 };
    strings_split(&names, asked->association ? rules_allowed_qos(asked->association) : "", ",");
    for (size_t i = 0; i < names.count; i++) {
        Resources request = *search->asked;
        request.qos = arena_strdup(search->arena, names.items[i]);
        if (trial_fits(&search->trials, &request))
            note(search, &request, LOSS_OF_MOVE);
    }
}

/* ---- The choice */

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return a->loss < b->loss || (a->loss <= b->loss && a->rank < b->rank) ? -1 : 1;
}

/* Whether it is one that has been chosen, with nothing or only further changes on top. */
static bool is_redundant(const struct suggestions *chosen, const struct suggestion *other)
{
    for (const struct suggestion *each = chosen->items; each < chosen->items + chosen->count; each++)
        if (!(knobs_differing(&each->request, &other->request) & each->knobs))
            return true;
    return false;
}

static bool moves(const struct suggestion *suggestion)
{
    return suggestion->knobs & (KNOB_BIT(KNOB_PARTITION) | KNOB_BIT(KNOB_QOS));
}

/* A new limit must still meet the deadline when the user has typed it. */
static int64_t time_left_ms(const struct cluster *cluster, const Resources *request, const Wishes *wishes)
{
    if (!wishes || !wishes->deadline_ms)
        return NEVER_MS;
    int64_t left_ms = wishes->deadline_ms - MAX(cluster->now.wall_ms, wishes->begin_ms);
    return MAX(left_ms - TIME_TO_RESUBMIT_MS, MIN(left_ms, wishes->deadline_ms - timing_latest_start(request, wishes)));
}

struct suggestions suggest(const struct cluster *cluster, const Resources *request, const Wishes *wishes,
                           struct owner owner, struct arena *arena)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct trials fresh = trials_begin(cluster, owner);
    fresh.time_left_ms = time_left_ms(cluster, request, wishes);
    struct search search = { fresh, request, .arena = &scratch };
    struct suggestions chosen = { 0 };
    const struct demand *asked = read_request(&search, request);
    double loss_here = ask_for_less(&search, asked);
    search.trials = fresh;
    spread_otherwise(&search, asked);
    change_qos(&search, asked);
    move_elsewhere(&search, loss_here);
    if (search.count)
        qsort(search.candidates, search.count, sizeof *search.candidates, compare_candidates);

    /* Other partitions must not crowd out what the user could do in their own. */
    size_t moves_left = loss_here < INFINITY ? 1 : SUGGESTIONS_MAX;
    search.trials.is_thorough = true;
    for (size_t i = 0, tried = 0; i < search.count && chosen.count < SUGGESTIONS_MAX; i++) {
        const struct suggestion *next = &search.candidates[i].suggestion;
        if ((moves(next) && !moves_left) || is_redundant(&chosen, next) || tried++ >= MAX_THOROUGH_TRIALS ||
            !trial_fits(&search.trials, &next->request))
            continue;
        chosen.items[chosen.count++] =
            (struct suggestion){ *(Resources *)message_copy(&next->request, arena), next->knobs };
        moves_left -= moves(next);
    }
    free(search.candidates);
    return chosen;
}

/* One kind of memory replaces the others by itself. */
static void add_keys(const struct suggestion *suggestion, Suggestion *message, struct arena *arena)
{
    unsigned given = knobs_given(&suggestion->request), knobs = suggestion->knobs;
    knobs &= given & knobs & KNOBS_OF_MEMORY ? given | ~KNOBS_OF_MEMORY : ~0U;
    message->keys = arena_alloc(arena, KNOB_COUNT, sizeof *message->keys);
    for (enum knob knob = 0; knob < KNOB_COUNT; knob++) {
        if (knobs & KNOB_BIT(knob) &&
            !(message->keys[message->n_keys++] = arena_take(arena, knob_type_as_key(&suggestion->request, knob)))) {
            message->n_keys = 0;
            return;
        }
    }
}

/* Those that clear come first, as --mem cannot follow --mem-per-cpu. */
static Suggestion *describe(const struct suggestion *suggestion, struct arena *arena)
{
    Suggestion *message = message_new(&suggestion__descriptor, arena);
    unsigned given = knobs_given(&suggestion->request),
             rounds[] = { suggestion->knobs & ~given, suggestion->knobs & given };
    message->options = arena_alloc(arena, KNOB_COUNT, sizeof *message->options);
    for (size_t round = 0; round < COUNT_OF(rounds); round++)
        for (enum knob knob = 0; knob < KNOB_COUNT; knob++)
            if (rounds[round] & KNOB_BIT(knob))
                message->options[message->n_options++] = arena_take(arena, knob_type(&suggestion->request, knob));
    add_keys(suggestion, message, arena);
    return message;
}

Suggestion **suggestions_describe(const struct suggestions *list, size_t *count, struct arena *arena)
{
    Suggestion **messages = arena_alloc(arena, *count = list->count, sizeof(Suggestion *));
    for (size_t i = 0; i < list->count; i++)
        messages[i] = describe(&list->items[i], arena);
    return messages;
}

void suggestions_add_to_error(const struct suggestions *list, bool as_keys, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_TEXT struct text lines = { 0 };
    size_t count;
    Suggestion **messages = suggestions_describe(list, &count, &arena);
    for (; count; count--) {
        text_truncate(&lines, 0);
        phrase_suggestions(messages, count, as_keys, &lines);
        if (strlen(err->text) + lines.length + 1 < ERROR_MAX_BYTES)
            break;
    }
    if (count && lines.length)
        error_set(err, err->code, "%s\n%s", err->text, lines.data);
}

void suggestion_apply(const struct suggestion *suggestion, Resources *request)
{
    for (enum knob knob = 0; knob < KNOB_COUNT; knob++)
        if (suggestion->knobs & KNOB_BIT(knob))
            knobs_copy(request, &suggestion->request, knob_family(knob));
}

void suggestions_drop(struct suggestions *list, size_t place)
{
    for (list->count--; place < list->count; place++)
        list->items[place] = list->items[place + 1];
}
