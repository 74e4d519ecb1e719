/* reserve.c - `scontrol create`, `update` and `delete` of reservations. */
#include "cli/scontrol/scontrol.h"
#include "cli/words.h"
#include "common/base/clock.h"
#include "common/base/dates.h"
#include "common/base/units.h"
#include "common/base/users.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { YEAR_MINUTES = 365 * 24 * 60 };

struct request {
    ChangeReservation change;
    struct arena *arena;
    int64_t now_ms; /* one moment, so that from now+1hour to now+2hours is an hour */
};

typedef int key_fn(struct request *request, struct word word, struct error *err);

static int set_name(struct request *request, struct word word, struct error *err)
{
    request->change.name = word.value;
    return 0;
}

static int set_start(struct request *request, struct word word, struct error *err)
{
    request->change.has_start_ms = true;
    return parse_date(word.value, request->now_ms, &request->change.start_ms, err);
}

static int set_end(struct request *request, struct word word, struct error *err)
{
    request->change.has_end_ms = true;
    return parse_date(word.value, request->now_ms, &request->change.end_ms, err);
}

static int set_duration(struct request *request, struct word word, struct error *err)
{
    uint32_t minutes;
    if (parse_minutes(word.value, &minutes, err) < 0)
        return -1;
    if (minutes == MINUTES_UNLIMITED)
        minutes = YEAR_MINUTES;
    if (word.action == LIST_ACTION__REPLACE)
        SET(&request->change, minutes, minutes);
    else
        SET(&request->change, more_minutes, word.action == LIST_ACTION__EXTEND ? minutes : -(int64_t)minutes);
    return 0;
}

static int set_nodes(struct request *request, struct word word, struct error *err)
{
    request->change.nodes = word.value;
    return 0;
}

static int set_node_count(struct request *request, struct word word, struct error *err)
{
    request->change.has_node_count = true;
    return parse_u32(word.value, 1, WIRE_MAX_COUNT, &request->change.node_count, err);
}

static int set_partition(struct request *request, struct word word, struct error *err)
{
    request->change.partition = word.value;
    return 0;
}

static int add_edits(struct request *request, struct word word, ListEdit ***edits, size_t *count, struct error *err)
{
    if (*word.value == '-' || strstr(word.value, ",-"))
        return error_set(err, ERR_NOT_SUPPORTED, "name those who may use it; there is no list of those who may not");
    word_add_edits(word, false, edits, count, request->arena);
    return 0;
}

static int set_accounts(struct request *request, struct word word, struct error *err)
{
    return add_edits(request, word, &request->change.accounts, &request->change.n_accounts, err);
}

/* A user who has left the system can still be taken off the list, by name. */
static int set_users(struct request *request, struct word word, struct error *err)
{
    ChangeReservation *change = &request->change;
    if (add_edits(request, word, &change->users, &change->n_users, err) < 0)
        return -1;
    ListEdit *edit = change->users[change->n_users - 1];
    edit->uids = arena_alloc(request->arena, edit->n_uids = edit->n_names, sizeof *edit->uids);
    for (size_t i = 0; i < edit->n_names; i++) {
        if (user_find(edit->names[i], &edit->uids[i], err) == 0)
            edit->names[i] = arena_take(request->arena, user_name(edit->uids[i]));
        else if (word.action == LIST_ACTION__REDUCE)
            edit->uids[i] = UINT32_MAX;
        else
            return -1;
    }
    return 0;
}

static int set_flags(struct request *request, struct word word, struct error *err)
{
    AUTO_STRINGS struct strings flags = { 0 };
    strings_split(&flags, word.value, ",");
    for (size_t i = 0; i < flags.count; i++) {
        const char *flag = flags.items[i] + strspn(flags.items[i], "+-");
        bool is_set = word.action != LIST_ACTION__REDUCE && *flags.items[i] != '-';
        if (word_abbreviates(flag, "MAINTENANCE", 2))
            SET(&request->change, is_maintenance, is_set);
        else if (word_abbreviates(flag, "IGNORE_JOBS", 1))
            SET(&request->change, ignores_jobs, is_set);
        else if (word_abbreviates(flag, "OVERLAP", 1))
            SET(&request->change, may_overlap, is_set);
        else
            return error_set(err, ERR_NOT_SUPPORTED, "the flags that Muster has are MAINT, IGNORE_JOBS and OVERLAP");
    }
    return 0;
}

static const struct reservation_key {
    const char *name;
    size_t shortest;
    key_fn *set;
    bool takes_edits; /* += and -= */
} keys[] = {
    { "ReservationName", 3, set_name }, { "StartTime", 1, set_start },
    { "EndTime", 1, set_end },          { "Duration", 1, set_duration, true },
    { "Nodes", 1, set_nodes },          { "NodeCnt", 5, set_node_count },
    { "NodeCount", 6, set_node_count }, { "PartitionName", 1, set_partition },
    { "Users", 1, set_users, true },    { "Accounts", 1, set_accounts, true },
    { "Flags", 2, set_flags, true },
};

void scontrol_tabulate_reservation_keys(struct text *page)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        help_add_word(page, "reservation-key", keys[i].name);
}

static int take_word(struct request *request, struct word word, struct error *err)
{
    AUTO_TEXT struct text valid = { 0 };
    if (!word.value)
        return error_set(err, ERR_USAGE, "expected KEY=VALUE, not '%.80s'", word.key);
    for (const struct reservation_key *key = keys; key < keys + COUNT_OF(keys); key++) {
        text_add_item(&valid, ", ", key->name);
        if (!word_abbreviates(word.key, key->name, key->shortest))
            continue;
        if (!key->takes_edits && word_check_plain(word, err) < 0)
            return -1;
        return key->set(request, word, err) < 0 ? error_prefix(err, "%s=%.80s", key->name, word.value) : 0;
    }
    return error_set(err, ERR_NOT_SUPPORTED,
                     "a reservation has no key %.80s\nit holds whole nodes, and its keys are %s", word.key, valid.data);
}

static bool is_entity(const char *key)
{
    return word_abbreviates(key, "ReservationName", 3) || word_abbreviates(key, "reservations", 3);
}

bool scontrol_names_reservation(const struct invocation *invocation)
{
    AUTO_ARENA struct arena arena = { 0 };
    for (size_t i = 0; i < invocation->count; i++) {
        struct word word = word_split(invocation->words[i], &arena);
        if ((word.value || !i) && is_entity(word.key))
            return true;
    }
    return false;
}

/* "reservation NAME ..." is "ReservationName=NAME ...". */
static int read_request(struct invocation *invocation, struct request *request, struct error *err)
{
    char **words = invocation->words;
    if (is_entity(*words) && *++words && !strchr(*words, '='))
        request->change.name = *words++;
    for (; *words; words++)
        if (take_word(request, word_split(*words, request->arena), err) < 0)
            return -1;
    return 0;
}

int scontrol_change_reservation(struct invocation *invocation, RuleAction action)
{
    static const char *const endings[] = {
        [RULE_ACTION__ADD_RULE] = "Error creating the reservation",
        [RULE_ACTION__MODIFY_RULE] = "Error updating the reservation",
        [RULE_ACTION__DELETE_RULE] = "Error deleting the reservation",
    };
    struct request request = { CHANGE_RESERVATION__INIT, &invocation->arena, clock_wall_ms() };
    struct error err;
    request.change.action = action;
    if (read_request(invocation, &request, &err) < 0)
        return client_report("scontrol", &err, NULL);
    const Reply *reply = client_call(invocation->client, REQUEST__BODY_CHANGE_RESERVATION, &request.change, &err);
    if (!reply)
        return client_report("scontrol", &err, endings[action]);
    if (action == RULE_ACTION__ADD_RULE)
        printf("Reservation created: %s\n", reply->reservation ? reply->reservation : "");
    if (action == RULE_ACTION__MODIFY_RULE)
        puts("Reservation updated.");
    return EXIT_SUCCESS;
}
