/* query.c - reads ids, users, states and times, and fills in Slurm's defaults for what is left out. */
#include "cli/sacct/query.h"

#include "cli/choice.h"
#include "cli/job_state.h"
#include "common/base/dates.h"
#include "common/base/units.h"
#include "common/base/users.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

int query_add_to_list(void *field, const char *value, struct error *err)
{
    text_add_item(field, ",", value);
    return 0;
}

#define AT(field) .offset = offsetof(struct query, field)
const struct cli_option query_option_rows[] = {
    { OPTION_GROUP("Choosing jobs") },
    { "jobs", 'j', "IDS", query_add_to_list, AT(jobs), NULL, "only these jobs or steps, as in 7,8_3,9.batch" },
    { "user", 'u', "USERS", query_add_to_list, AT(users), NULL, "only jobs of these users; by default, your own" },
    { "uid" },
    { "users", .generation = 6 },
    { "allusers", 'a', NULL, option_flag, AT(all_users), NULL, "jobs of all users, as root gets by default" },
    { "group", 'g', "GROUPS", query_add_to_list, AT(groups), NULL, "only jobs that ran under these groups" },
    { "gid" },
    { "accounts", 'A', "NAMES", query_add_to_list, AT(accounts), NULL, "only jobs of these accounts" },
    { "qos", 'q', "NAMES", query_add_to_list, AT(qos), NULL, "only jobs with these qualities of service" },
    { "partition", 'r', "NAMES", query_add_to_list, AT(partitions), NULL, "only jobs in these partitions" },
    { "state", 's', "STATES", query_add_to_list, AT(states), NULL, "only jobs that were in these states at the time" },
    { "name", 0, "NAMES", query_add_to_list, AT(names), NULL, "only jobs with these names" },
    { "wckeys", 'W', "KEYS", query_add_to_list, AT(wckeys), NULL, "only jobs with these keys" },
    { "nodelist", 'N', "NODES", option_string, AT(nodes), NULL, "only jobs and steps on these nodes" },
    { "starttime", 'S', "TIME", option_string, AT(since), NULL, "from then; by default midnight, or ever with -j" },
    { "endtime", 'E', "TIME", option_string, AT(until), NULL, "until then" },
    { "allocations", 'X', NULL, option_flag, AT(only_jobs), NULL, "leave out the steps" },
    { "duplicates", 'D', NULL, option_flag, AT(duplicates), NULL, "list each attempt of a job that was requeued" },
    { "associations", 'x', "IDS", .help = "associations have no ids; use -A and -u", 6, OPTION_REFUSED },
    { "flags", 'F', "FLAGS", .help = "the history does not say which pass started a job", 6, OPTION_REFUSED },
    { OPTION_GROUP("Clusters") },
    { "clusters", 'M', "NAMES", query_add_to_list, AT(clusters), NULL, "this cluster's name, or all" },
    { "allclusters", 'L', .help = "no effect: there is one cluster" },
    { "local", .help = "the same" },
    { "federation", .help = "the same", 6 },
    { "use-local-uid", .help = "the same", 6 },
    { 0 },
};

void query_clear(struct query *query)
{
    for (const struct cli_option *row = query_option_rows; row->name; row++)
        if (row->set == query_add_to_list)
            text_clear((struct text *)(void *)((char *)query + row->offset));
}

/* "7", "7_3" or "7_[1-3,9]" as squeue takes them, and then perhaps ".batch" or ".0". */
static HistoryTarget *parse_target(char *word, struct arena *arena, struct error *err)
{
    AUTO_FREE char *whole = xstrdup(word);
    HistoryTarget *target = message_new(&history_target__descriptor, arena);
    char *step = word;
    strsep(&step, ".");
    const JobFilter *filter = choice_filter(&(struct job_choice){ .ids = word }, true, arena, err);
    target->has_step = step != NULL;
    if (step && choice_parse_step(step, &target->step, err) < 0)
        filter = NULL;
    if (!filter) {
        error_set(err, ERR_INVALID, "Bad job/step specified: %.80s", whole);
        return NULL;
    }
    target->job = filter->ids[0];
    target->indexes = filter->n_indexes && *filter->indexes[0] ? filter->indexes[0] : NULL;
    return target;
}

static int parse_targets(const struct text *list, ListHistory *request, struct arena *arena, struct error *err)
{
    char *rest = arena_strdup(arena, text_get(list));
    request->targets = arena_alloc(arena, list->length, sizeof(HistoryTarget *));
    while (*(rest += strspn(rest, ", \n"))) {
        char *word = rest;
        rest += strcspn(rest, ", \n[");
        rest += *rest == '[' ? strcspn(rest, "]") : 0;
        rest += strcspn(rest, ", \n");
        if (*rest)
            *rest++ = '\0';
        if (!(request->targets[request->n_targets++] = parse_target(word, arena, err)))
            return -1;
    }
    /* An id that a script has failed to get must not pass for "any job". */
    return list->data && !request->n_targets ? error_set(err, ERR_INVALID, "--jobs lists nothing") : 0;
}

static int find_user(const char *name, uint32_t *uid, struct error *err)
{
    return user_find(name, uid, err) < 0 ? error_set(err, ERR_INVALID, "Invalid user id: %.80s", name) : 0;
}

static int find_group(const char *name, uint32_t *gid, struct error *err)
{
    return group_find(name, gid) < 0 || *gid == NO_GROUP ? error_set(err, ERR_INVALID, "Invalid group id: %.80s", name)
                                                         : 0;
}

static int choose_owners(const struct query *query, ListHistory *request, struct arena *arena, struct error *err)
{
    if (!(request->uids = choice_parse_list(query->users.data, find_user, &request->n_uids, arena, err)) ||
        !(request->gids = choice_parse_list(query->groups.data, find_group, &request->n_gids, arena, err)))
        return -1;
    if (query->all_users)
        request->n_uids = 0;
    else if (!request->n_uids && !request->n_targets && geteuid() != 0)
        request->uids[request->n_uids++] = geteuid();
    return 0;
}

/* NULL if it is no state. */
static const char *long_state(const char *word)
{
    /* Of these, only the first is ever listed. */
    static const char *const others[][2] = {
        { "RQ", "REQUEUED" }, { "BF", "BOOT_FAIL" }, { "CF", "CONFIGURING" },  { "PR", "PREEMPTED" },
        { "RS", "RESIZING" }, { "RV", "REVOKED" },   { "SE", "SPECIAL_EXIT" },
    };
    JobState state = job_state_find(word);
    if (state)
        return enum_name(&job_state__descriptor, (int)state);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (is_any_of(word, others[i], COUNT_OF(others[i])))
            return others[i][1];
    return NULL;
}

static int parse_states(const struct text *list, ListHistory *request, struct arena *arena, struct error *err)
{
    request->states = choice_split(list->data, &request->n_states, arena);
    for (size_t i = 0; i < request->n_states; i++) {
        const char *word = request->states[i];
        if (!(request->states[i] = (char *)long_state(word)))
            return error_set(err, ERR_INVALID, "unrecognized job state value '%.80s'", word);
    }
    return 0;
}

/* Times count in whole seconds. An end that defaults to now is left open, as the controller's clock may be ahead. */
static int choose_window(const struct query *query, int64_t now_ms, ListHistory *request, struct error *err)
{
    const char *usual_since = request->n_states ? "now" : "today";
    const char *since = query->since || request->n_targets ? query->since : usual_since;
    const char *until = query->until || !request->n_states ? query->until : query->since;
    if (since && parse_past_date(since, now_ms, &request->since_ms, err) < 0)
        return error_prefix(err, "Invalid time specification");
    if (until && parse_past_date(until, now_ms, &request->until_ms, err) < 0)
        return error_prefix(err, "Invalid time specification");
    SET(request, since_ms, request->since_ms / 1000 * 1000);
    request->has_until_ms = until != NULL;
    request->until_ms = request->until_ms / 1000 * 1000 + 999;
    if (until && request->since_ms > request->until_ms)
        return error_set(err, ERR_INVALID, "Start time (%s) requested is after end time (%s).",
                         format_date(request->since_ms).text, format_date(request->until_ms).text);
    return 0;
}

ListHistory *query_build(const struct query *query, const char *cluster, int64_t now_ms, struct arena *arena,
                         struct error *err)
{
    ListHistory *request = message_new(&list_history__descriptor, arena);
    request->names = choice_split(query->names.data, &request->n_names, arena);
    request->partitions = choice_split(query->partitions.data, &request->n_partitions, arena);
    request->accounts = choice_split(query->accounts.data, &request->n_accounts, arena);
    request->qos = choice_split(query->qos.data, &request->n_qos, arena);
    request->wckeys = choice_split(query->wckeys.data, &request->n_wckeys, arena);
    request->nodes = (char *)query->nodes;
    SET(request, with_steps, !query->only_jobs);
    SET(request, with_earlier_attempts, query->duplicates);
    if (choice_check_clusters(query->clusters.data, cluster, err) < 0 ||
        parse_targets(&query->jobs, request, arena, err) < 0 || choose_owners(query, request, arena, err) < 0 ||
        parse_states(&query->states, request, arena, err) < 0 || choose_window(query, now_ms, request, err) < 0)
        return NULL;
    return request;
}
