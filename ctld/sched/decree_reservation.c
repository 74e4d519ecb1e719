/* decree_reservation.c - works on a copy of the record, which takes the old one's place once it has passed. */
#include "ctld/model/job.h"
#include "ctld/sched/decree.h"
#include "ctld/sched/draft_associations.h"
#include "ctld/sched/draft_values.h"
#include "ctld/sched/earmark.h"

#include <sys/param.h>

#define LONGEST_MS (MINUTE_MS * 60 * 24 * 365 * 100)
enum { MAX_RESERVATIONS = 4096, PAST_START_MINUTES = 10 };

/* As they are shown, so that one that starts when another ends does not overlap it. */
static int64_t in_whole_seconds(int64_t wall_ms)
{
    return wall_ms - wall_ms % 1000;
}

static int check_times(const ChangeReservation *change, int64_t now_ms, struct error *err)
{
    int ends = !!change->has_end_ms + !!change->has_minutes + !!change->has_more_minutes;
    if (ends > 1)
        return error_set(err, ERR_TIME, "give either EndTime or Duration");
    if (change->action == RULE_ACTION__ADD_RULE && (!change->has_start_ms || !ends || change->has_more_minutes))
        return error_set(err, ERR_TIME, "a reservation needs StartTime, and EndTime or Duration");
    if (change->start_ms < 0 || change->end_ms < 0 || MAX(change->start_ms, change->end_ms) > now_ms + LONGEST_MS ||
        MAX(change->minutes, change->more_minutes) > LONGEST_MS / MINUTE_MS ||
        change->more_minutes < -LONGEST_MS / MINUTE_MS)
        return error_set(err, ERR_TIME, "a reservation lies within the next 100 years");
    return 0;
}

/* A new start alone moves the whole window. One that has only just passed is taken, as clocks differ. */
static int set_times(ReservationRecord *record, const ChangeReservation *change, int64_t now_ms, struct error *err)
{
    int64_t length_ms = record->end_ms - record->start_ms;
    if (check_times(change, now_ms, err) < 0)
        return -1;
    if (change->has_start_ms && (!record->end_ms || in_whole_seconds(change->start_ms) != record->start_ms)) {
        if (change->start_ms < now_ms - PAST_START_MINUTES * MINUTE_MS)
            return error_set(err, ERR_TIME, "StartTime=%s has passed", format_date(change->start_ms).text);
        record->start_ms = in_whole_seconds(change->start_ms);
    }
    length_ms = change->has_minutes ? change->minutes * MINUTE_MS : length_ms + change->more_minutes * MINUTE_MS;
    record->end_ms = change->has_end_ms ? in_whole_seconds(change->end_ms) : record->start_ms + length_ms;
    if (record->end_ms <= MAX(record->start_ms, now_ms))
        return error_set(err, ERR_TIME, "it would end at %s, which is not after its start and after now",
                         format_date(record->end_ms).text);
    return 0;
}

static bool names_user(const ListEdit *edit, const char *name, uint32_t uid)
{
    for (size_t i = 0; i < edit->n_names; i++)
        if (edit->uids[i] == uid || strcmp(edit->names[i], name) == 0)
            return true;
    return false;
}

static void add_user(ReservationRecord *record, struct text *names, const char *name, uint32_t uid)
{
    for (size_t i = 0; i < record->n_uids; i++)
        if (record->uids[i] == uid)
            return;
    record->uids[record->n_uids++] = uid;
    text_add_item(names, ",", name);
}

static int edit_users(ReservationRecord *record, const ListEdit *edit, struct arena *arena, struct error *err)
{
    AUTO_STRINGS struct strings old_names = { 0 };
    AUTO_TEXT struct text names = { 0 };
    const uint32_t *old_uids = record->uids;
    bool reduces = edit->action == LIST_ACTION__REDUCE;
    if (edit->n_uids != edit->n_names)
        return error_set(err, ERR_INVALID, "each user needs a uid");
    if (record->users && edit->action != LIST_ACTION__REPLACE)
        strings_split(&old_names, record->users, ",");
    size_t old_count = MIN(old_names.count, record->n_uids);
    record->uids = arena_alloc(arena, old_count + edit->n_uids, sizeof *record->uids);
    record->n_uids = 0;
    for (size_t i = 0; i < old_count; i++)
        if (!reduces || !names_user(edit, old_names.items[i], old_uids[i]))
            add_user(record, &names, old_names.items[i], old_uids[i]);
    for (size_t i = 0; !reduces && i < edit->n_names; i++)
        add_user(record, &names, edit->names[i], edit->uids[i]);
    record->users = names.length ? arena_strdup(arena, names.data) : NULL;
    if (record->n_uids > DRAFT_MAX_LIST_ITEMS)
        return error_set(err, ERR_INVALID, "a reservation is for at most %d users", DRAFT_MAX_LIST_ITEMS);
    return 0;
}

static int set_people(const struct cluster *cluster, ReservationRecord *record, const ChangeReservation *change,
                      struct arena *arena, struct error *err)
{
    if (draft_check_edits("a user", change->users, change->n_users, err) < 0 ||
        draft_check_edits("an account", change->accounts, change->n_accounts, err) < 0)
        return -1;
    for (size_t i = 0; i < change->n_users; i++)
        if (edit_users(record, change->users[i], arena, err) < 0)
            return -1;
    for (size_t i = 0; i < change->n_accounts; i++) {
        const ListEdit *edit = change->accounts[i];
        for (size_t n = 0; cluster->has_accounts && edit->action != LIST_ACTION__REDUCE && n < edit->n_names; n++)
            if (!draft_account_find(cluster, edit->names[n], err))
                return -1;
        record->accounts = draft_edit_list(record->accounts, edit, arena);
    }
    if (record->users || record->accounts)
        return 0;
    error_set(err, ERR_RESERVATION, "a reservation needs Users or Accounts");
    return -1;
}

static void set_flags(ReservationRecord *record, const ChangeReservation *change)
{
    if (change->has_is_maintenance)
        SET_UNLESS_0(record, is_maintenance, change->is_maintenance);
    if (change->has_ignores_jobs)
        SET_UNLESS_0(record, ignores_jobs, change->ignores_jobs);
    if (change->has_may_overlap)
        SET_UNLESS_0(record, may_overlap, change->may_overlap);
}

/* After its first account or user, as in "physics_1". */
static char *invent_name(const struct cluster *cluster, const ReservationRecord *record, struct arena *arena)
{
    const char *list = record->accounts ? record->accounts : record->users;
    for (size_t number = 1;; number++) {
        AUTO_FREE char *name = xasprintf("%.*s_%zu", (int)strcspn(list, ","), list, number);
        if (!rules_reservation(cluster, name))
            return arena_strdup(arena, name);
    }
}

static int check_new(const struct cluster *cluster, const char *name, struct error *err)
{
    if (cluster->reservation_count >= MAX_RESERVATIONS)
        return error_set(err, ERR_RESERVATION, "a cluster has at most %d reservations", MAX_RESERVATIONS);
    if (name && rules_reservation(cluster, name))
        return error_set(err, ERR_RESERVATION_NAME, "there is a reservation named %s already", name);
    return name ? draft_check_name("a reservation", name, err) : 0;
}

/* `before` is NULL for a new one. */
static char *put(struct cluster *cluster, const struct rule *before, const ChangeReservation *change,
                 struct arena *arena, struct error *err)
{
    RuleRecord rule = RULE_RECORD__INIT;
    ReservationRecord *record = rule.reservation =
        before ? message_copy(before->record->reservation, arena) : message_new(&reservation_record__descriptor, arena);
    if ((!before && check_new(cluster, change->name, err) < 0) ||
        set_times(record, change, cluster->now.wall_ms, err) < 0 || set_people(cluster, record, change, arena, err) < 0)
        return NULL;
    record->name = change->name ? arena_strdup(arena, change->name) : invent_name(cluster, record, arena);
    set_flags(record, change);
    if (earmark_nodes(cluster, record, before, change, arena, err) < 0)
        return NULL;
    rules_put(cluster, &rule);
    return record->name;
}

static char *drop(struct cluster *cluster, struct rule *rule, struct arena *arena, struct error *err)
{
    char *name = arena_strdup(arena, rule->record->reservation->name);
    for (const struct job *job = cluster->jobs; job; job = job->hh.next) {
        if (!job_has_ended(job) && same_string(job->shape->request->reservation, name)) {
            error_set(err, ERR_RESERVATION_IN_USE, "job %s names it; `squeue -R %s` lists all that do",
                      job_label(job).text, name);
            return NULL;
        }
    }
    rules_drop(cluster, rule);
    return name;
}

static int check_form(const ChangeReservation *change, const struct rule *before, struct error *err)
{
    ChangeReservation bare = CHANGE_RESERVATION__INIT;
    bare.action = change->action;
    bare.name = change->name;
    bool has_settings = change_reservation__get_packed_size(change) > change_reservation__get_packed_size(&bare);
    if (!enum_name(&rule_action__descriptor, change->action) || change->base.n_unknown_fields)
        return error_set(err, ERR_PROTOCOL, "this controller is too old to make that change");
    if (change->has_node_count && !change->node_count)
        return error_set(err, ERR_NODE_COUNT, "NodeCnt is at least 1");
    if (change->action == RULE_ACTION__ADD_RULE)
        return 0;
    if (!before)
        return error_set(err, ERR_RESERVATION, "there is no reservation named '%.80s'",
                         change->name ? change->name : "");
    if (has_settings != (change->action == RULE_ACTION__MODIFY_RULE))
        return error_set(err, ERR_INVALID, has_settings ? "a deletion takes only the name" : "No changes specified");
    return 0;
}

char *decree_reservation(struct cluster *cluster, const ChangeReservation *change, const struct petition *petition,
                         struct arena *arena, struct error *err)
{
    bool deletes = change->action == RULE_ACTION__DELETE_RULE;
    struct rule *before =
        change->name && change->action != RULE_ACTION__ADD_RULE ? rules_reservation(cluster, change->name) : NULL;
    if (check_form(change, before, err) < 0)
        return NULL;
    char *name = before && deletes ? drop(cluster, before, arena, err) : put(cluster, before, change, arena, err);
    if (!name)
        return NULL;
    cluster_refresh(cluster);
    cluster_log(cluster, LEVEL_INFO, "reservation %s: %s by uid %u", name,
                deletes  ? "deleted"
                : before ? "changed"
                         : "added",
                petition->uid);
    return name;
}
