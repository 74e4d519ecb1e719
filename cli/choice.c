/* choice.c - turns lists of ids, users, states and names into a filter for the controller. */
#include "cli/choice.h"

#include "cli/job_state.h"
#include "common/base/help.h"
#include "common/base/indexes.h"
#include "common/base/units.h"
#include "common/base/users.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

/* Reads "7", "7+1", "7_3" or "7_[1-3,9]". A listing may have added "%2", which says nothing of which elements are
 * meant. */
static int parse_id(char *word, uint32_t *id, char **indexes, struct error *err)
{
    AUTO_FREE char *whole = xstrdup(word);
    AUTO_INDEXES struct indexes set = { 0 };
    char *rest = word, *offset = strchr(word, '+');
    if (offset) {
        AUTO_FREE char *leader = xstrndup(word, (size_t)(offset - word));
        *indexes = offset;
        if (parse_u32(leader, 1, UINT32_MAX, id, err) < 0 ||
            parse_u32(offset + 1, 0, WIRE_MAX_COMPONENTS, &(uint32_t){ 0 }, err) < 0)
            return error_set(err, ERR_NO_JOB, "Invalid job id %.80s", whole);
        return 0;
    }
    strsep(&rest, "_");
    bool is_bracketed = rest && *rest == '[' && rest[strlen(rest) - 1] == ']';
    if (is_bracketed) {
        rest[strcspn(rest, "%]")] = '\0';
        rest++;
    }
    bool is_all = !rest || strcmp(rest, "*") == 0;
    *indexes = is_all ? "" : rest;
    if (parse_u32(word, 1, UINT32_MAX, id, err) < 0 || (!is_all && indexes_parse(rest, INDEXES_LIMIT, &set, err) < 0))
        return error_set(err, ERR_NO_JOB, "Invalid job id %.80s", whole);
    return 0;
}

/* Takes the next id off a list, in which commas also stand within brackets. NULL at the end. */
static char *take_id(char **list)
{
    char *word = *list + strspn(*list, ","), *rest = word + strcspn(word, ",[");
    rest += *rest == '[' ? strcspn(rest, "]") : 0;
    rest += strcspn(rest, ",");
    if (*rest)
        *rest++ = '\0';
    *list = rest;
    return *word ? word : NULL;
}

static int parse_ids(const char *list, JobFilter *filter, struct arena *arena, struct error *err)
{
    char *rest = arena_strdup(arena, list ? list : "");
    filter->ids = arena_alloc(arena, strlen(rest), sizeof *filter->ids);
    filter->indexes = arena_alloc(arena, strlen(rest), sizeof *filter->indexes);
    for (char *word; (word = take_id(&rest));) {
        char **indexes = &filter->indexes[filter->n_ids];
        if (parse_id(word, &filter->ids[filter->n_ids++], indexes, err) < 0)
            return -1;
    }
    filter->n_indexes = list && strpbrk(list, "_+") ? filter->n_ids : 0;
    return 0;
}

int choice_parse_step(const char *word, uint32_t *step, struct error *err)
{
    *step = strcasecmp(word, "batch") == 0 ? STEP_BATCH
                                           : UINT32_MAX; /* scripts ask for Slurm's other two, which no job has */
    return list_contains_any_case("batch,extern,interactive", word) ? 0 : parse_u32(word, 0, STEP_BATCH - 1, step, err);
}

int choice_take_steps(struct job_choice *choice, struct named_steps *steps, struct arena *arena, struct error *err)
{
    AUTO_TEXT struct text jobs = { 0 };
    char *rest = arena_strdup(arena, choice->ids ? choice->ids : "");
    *steps = (struct named_steps){ arena_alloc(arena, strlen(rest), sizeof *steps->items) };
    for (char *step; (step = take_id(&rest));) {
        const char *job = strsep(&step, ".");
        uint32_t number;
        if (!step)
            text_add_item(&jobs, ",", job);
        else if (choice_parse_step(step, &number, err) < 0 || !*job)
            return error_set(err, ERR_NO_JOB, "Invalid job id %.80s.%.80s", job, step);
        else
            steps->items[steps->count++] = (struct named_step){ job, step, number };
    }
    if (steps->count)
        choice->ids = arena_strdup(arena, jobs.data);
    return 0;
}

static int parse_state(const char *word, uint32_t *state, struct error *err)
{
    AUTO_TEXT struct text valid = { 0 };
    /* No job is ever in Slurm's other states, and scripts ask for them all the same. */
    static const char *const others[] = {
        "BF", "BOOT_FAIL",    "CF", "CONFIGURING", "PR", "PREEMPTED", "RD", "RESV_DEL_HOLD", "RF", "REQUEUE_FED",
        "RH", "REQUEUE_HOLD", "RQ", "REQUEUED",    "RS", "RESIZING",  "RV", "REVOKED",       "SI", "SIGNALING",
        "SE", "SPECIAL_EXIT", "SO", "STAGE_OUT",   "ST", "STOPPED",
    };
    *state = job_state_find(word);
    if (*state || is_any_of(word, others, COUNT_OF(others)))
        return 0;
    for (JobState each = JOB_STATE__PENDING; job_state_code(each); each++)
        text_add_item(&valid, ",", enum_name(&job_state__descriptor, (int)each));
    return error_set(err, ERR_INVALID, "Invalid job state specified: %.80s\nthe states are %s, or all", word,
                     valid.data);
}

static int parse_user(const char *word, uint32_t *uid, struct error *err)
{
    return user_find(word, uid, err) < 0 ? error_set(err, ERR_INVALID, "Invalid user name: %.80s", word) : 0;
}

char **choice_split(const char *list, size_t *count, struct arena *arena)
{
    AUTO_STRINGS struct strings items = { 0 };
    strings_split(&items, list ? list : "", ",");
    char **copies = arena_alloc(arena, *count = items.count, sizeof *copies);
    for (size_t i = 0; i < items.count; i++)
        copies[i] = arena_strdup(arena, items.items[i]);
    return copies;
}

uint32_t *choice_parse_list(const char *list, choice_parse_fn *parse, size_t *count, struct arena *arena,
                            struct error *err)
{
    char **words = choice_split(list, count, arena);
    uint32_t *numbers = arena_alloc(arena, *count + 1, sizeof *numbers);
    for (size_t i = 0; i < *count; i++)
        if (parse(words[i], &numbers[i], err) < 0)
            return NULL;
    return numbers;
}

JobFilter *choice_filter(const struct job_choice *choice, bool any_state, struct arena *arena, struct error *err)
{
    /* A list with no items must not pass for "any": `scancel -u "$NOBODY,"` would cancel everything. */
    const char *const lists[] = { choice->ids,   choice->users,        choice->states,
                                  choice->names, choice->partitions,   choice->accounts,
                                  choice->qos,   choice->reservations, choice->wckeys };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (lists[i] && !lists[i][strspn(lists[i], ",")]) {
            error_set(err, ERR_INVALID, "'%s' lists nothing", lists[i]);
            return NULL;
        }
    }
    JobFilter *filter = message_new(&job_filter__descriptor, arena);
    const char *states = choice->states || any_state ? choice->states : CHOICE_UNFINISHED;
    struct brief me = format_number(geteuid());
    filter->names = choice_split(choice->names, &filter->n_names, arena);
    filter->partitions = choice_split(choice->partitions, &filter->n_partitions, arena);
    filter->accounts = choice_split(choice->accounts, &filter->n_accounts, arena);
    filter->qos = choice_split(choice->qos, &filter->n_qos, arena);
    filter->reservations = choice_split(choice->reservations, &filter->n_reservations, arena);
    filter->wckeys = choice_split(choice->wckeys, &filter->n_wckeys, arena);
    filter->nodes = (char *)choice->nodes;
    if (states && strcasecmp(states, "all") == 0)
        states = NULL;
    if (parse_ids(choice->ids, filter, arena, err) < 0 ||
        !(filter->uids =
              choice_parse_list(choice->mine ? me.text : choice->users, parse_user, &filter->n_uids, arena, err)) ||
        !(filter->states = (JobState *)choice_parse_list(states, parse_state, &filter->n_states, arena, err)))
        return NULL;
    return filter;
}

int choice_check_clusters(const char *names, const char *cluster, struct error *err)
{
    if (!names || !*names || list_contains_any_case(names, "all") || list_contains_any_case(names, "-1") ||
        list_contains_any_case(names, cluster))
        return 0;
    return error_set(err, ERR_INVALID, "--clusters=%.80s: the only cluster is %s", names, cluster);
}

void choice_tabulate_states(struct text *page)
{
    for (uint32_t state = JOB_STATE__PENDING; job_state_code(state); state++)
        help_add_word(page, "state", enum_name(&job_state__descriptor, (int)state));
}
