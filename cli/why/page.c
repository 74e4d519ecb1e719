/* page.c - first the cause, then what would change it, and then the facts behind it. */
#include "cli/why/page.h"

#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/base/units.h"
#include "common/base/users.h"
#include "common/wire/phrase.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { INDENT = 2, MAX_ROWS_OF_A_CAUSE = 10 };

void page_print(int indent, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);
    AUTO_STRINGS struct strings lines = { 0 };
    AUTO_TEXT struct text out = { 0 };
    strings_split(&lines, text, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        AUTO_TEXT struct text line = { 0 };
        text_printf(&line, "%*s", indent, "");
        text_add_printable(&line, lines.items[i]);
        text_add_wrapped(&out, line.data, terminal_width(STDOUT_FILENO), indent + INDENT);
    }
    fputs(text_get(&out), stdout);
}

static struct brief moment(int64_t wall_ms)
{
    return format_date_near(wall_ms, clock_wall_ms());
}

static bool is(const char *word, const char *wanted)
{
    return same_string(word, wanted);
}

static void print_heading(const Explanation *answer)
{
    AUTO_TEXT struct text job = { 0 };
    text_printf(&job, "job %s", answer->job ? answer->job : "");
    if (answer->name) {
        text_add(&job, " (");
        text_add_printable(&job, answer->name);
        text_add(&job, ")");
    }
    if (!answer->job && !answer->accepted)
        page_print(0, "this request would be refused (%s):", answer->cause);
    else if (!answer->job && is(answer->cause, "none"))
        page_print(0, "this request would be accepted:");
    else if (!answer->job)
        page_print(0, "this request would be accepted, but not start now (%s):", answer->cause);
    else if (!answer->state)
        page_print(0, "%s has ended:", job.data);
    else if (is(answer->state, "PENDING"))
        page_print(0, "%s has been waiting since %s (%s):", job.data, moment(answer->since_ms).text, answer->cause);
    else if (is(answer->state, "RUNNING") || is(answer->state, "SUSPENDED") || is(answer->state, "COMPLETING"))
        page_print(0, "%s has been %s since %s:", job.data, answer->state, moment(answer->since_ms).text);
    else
        page_print(0, "%s ended as %s at %s:", job.data, answer->state, moment(answer->since_ms).text);
}

/* `job` is one that could still be changed, or NULL. */
static void print_suggestions(Suggestion *const *suggestions, size_t count, const char *job, bool fits, int indent)
{
    AUTO_TEXT struct text lines = { 0 };
    if (fits && count && suggestions[0]->n_options)
        text_printf(&lines, "it would start now with %s", suggestions[0]->options[0]);
    else
        phrase_suggestions(suggestions, count, false, &lines);
    if (count && job && suggestions[0]->n_keys) {
        text_printf(&lines, "\nto make %s change: scontrol update", count > 1 ? "the first" : "that");
        AUTO_FREE char *id = xasprintf("JobId=%s", job);
        text_add_option(&lines, id);
        for (size_t i = 0; i < suggestions[0]->n_keys; i++)
            text_add_option(&lines, suggestions[0]->keys[i]);
    }
    page_print(indent, "%s", text_get(&lines));
}

static void print_line(const Explanation *answer)
{
    for (size_t i = 0; i < answer->n_holders; i++) {
        const Holder *holder = answer->holders[i];
        AUTO_FREE char *user = user_name(holder->uid);
        page_print(INDENT, "job %s (%s) has %s on %s, %s%s", holder->job, user, holder->holds, holder->nodes,
                   holder->has_until_ms ? "at most until " : "with no end in sight",
                   holder->has_until_ms ? moment(holder->until_ms).text : "");
    }
    if (answer->holder_count > answer->n_holders)
        page_print(INDENT, "%" PRIu64 " more in its way end later", answer->holder_count - answer->n_holders);

    AUTO_TEXT struct text ahead = { 0 };
    for (size_t i = 0; i < answer->n_ahead; i++)
        text_add_item(&ahead, ", ", answer->ahead[i]);
    if (answer->ahead_count > is(answer->cause, "priority")) /* the summary has named one */
        page_print(INDENT, "%" PRIu64 " job%s ahead of it%s %s", answer->ahead_count,
                   answer->ahead_count == 1 ? " is" : "s are",
                   answer->ahead_count > answer->n_ahead ? ", starting with" : ":", text_get(&ahead));
}

static void print_nodes(const Explanation *answer)
{
    bool has_told_away = is(answer->cause, "unavailable") || is(answer->cause, "unregistered");
    for (size_t i = 0; !has_told_away && i < answer->n_away; i++) {
        AUTO_TEXT struct text line = { 0 };
        phrase_absence(answer->away[i], clock_wall_ms(), &line);
        page_print(INDENT, "%s", line.data);
    }
    for (size_t i = 0; i < answer->n_awaited; i++) {
        const Absence *nodes = answer->awaited[i];
        if (is(nodes->state, "awaited"))
            page_print(INDENT, "%s %s awaited %s%s", nodes->nodes, nodes->count == 1 ? "is" : "are",
                       nodes->has_until_ms ? "until " : "without limit",
                       nodes->has_until_ms ? moment(nodes->until_ms).text : "");
    }
    AUTO_TEXT struct text stages = { 0 };
    for (size_t i = 0; i < answer->n_nodes_left; i++)
        text_printf(&stages, "%s%u %s",
                    !i       ? ""
                    : i == 1 ? ", of these "
                             : ", ",
                    answer->nodes_left[i]->nodes, answer->nodes_left[i]->clause);
    if (stages.length && !is(answer->cause, "policy"))
        page_print(INDENT, "nodes: %s%s", stages.data,
                   answer->nodes_needed > 1 ? briefly("; it needs %u", answer->nodes_needed).text : "");
}

/* The summary has said why the present one has ended. */
static void print_attempts(const Explanation *answer)
{
    if (answer->n_attempts == 1 && !is(answer->state, "PENDING") && !answer->attempts[0]->exit)
        return;
    for (size_t i = 0; i < answer->n_attempts; i++) {
        const Attempt *attempt = answer->attempts[i];
        AUTO_TEXT struct text line = { 0 };
        text_printf(&line, "attempt %u: %s", attempt->number, attempt->state);
        if (attempt->nodes)
            text_printf(&line, " on %s, from %s", attempt->nodes, moment(attempt->start_ms).text);
        if (attempt->has_end_ms)
            text_printf(&line, " %s %s", attempt->nodes ? "to" : "at", moment(attempt->end_ms).text);
        if (attempt->exit && exit_status(attempt->exit))
            text_printf(&line, ", %s %u", attempt->exit->signal ? "signal" : "exit code",
                        attempt->exit->signal ? attempt->exit->signal : attempt->exit->code);
        if (attempt->why && (i + 1 < answer->n_attempts || is(answer->state, "PENDING")))
            text_printf(&line, "; %.*s", (int)strcspn(attempt->why, "\n"), attempt->why);
        page_print(INDENT, "%s", line.data);
    }
}

static void print_provisions(const Explanation *answer)
{
    for (size_t i = 0; i < answer->n_provisions; i++) {
        const Provision *call = answer->provisions[i];
        AUTO_TEXT struct text line = { 0 };
        if (call->is_sequel)
            text_printf(&line, "%s gave up on %s", moment(call->at_ms).text, call->nodes);
        else
            text_printf(&line, "%s asked%s%s for %s: %s", moment(call->at_ms).text, call->zone ? " zone " : "",
                        call->zone ? call->zone : "", call->nodes,
                        is(call->result, "asked")     ? "no answer yet"
                        : is(call->result, "unknown") ? "no answer was recorded"
                                                      : call->result);
        if (call->words && *call->words) {
            text_add(&line, ": ");
            text_add_printable(&line, call->words);
        }
        page_print(INDENT, "%s", line.data);
    }
    if (answer->has_next_try_ms)
        page_print(INDENT, "the next try is at %s", moment(answer->next_try_ms).text);
}

void page_explanation(const Explanation *explanation)
{
    print_heading(explanation);
    page_print(INDENT, "%s", explanation->summary);

    if (explanation->has_start_ms && !is(explanation->cause, "none"))
        page_print(INDENT, "it should start by %s, going by the other jobs' time limits",
                   moment(explanation->start_ms).text);
    for (size_t i = 0; i < explanation->n_notes; i++)
        page_print(INDENT, "%s", explanation->notes[i]);
    print_suggestions(explanation->suggestions, explanation->n_suggestions,
                      is(explanation->state, "PENDING") ? explanation->job : NULL, is(explanation->verdict, "fits"),
                      INDENT);
    print_line(explanation);
    print_nodes(explanation);
    print_provisions(explanation);
    print_attempts(explanation);
}

char *page_request(const WaitingRow *row)
{
    return xasprintf("--partition=%s%s%s", row->partition, *row->request ? " " : "", row->request);
}

static void print_row(const WaitingRow *row)
{
    AUTO_TEXT struct text jobs = { 0 };
    AUTO_FREE char *request = page_request(row);
    for (size_t i = 0; i < row->n_jobs; i++)
        text_add_item(&jobs, ", ", row->jobs[i]);
    page_print(INDENT, "job%s %s%s (%s), since %s", plural(row->count), text_get(&jobs),
               row->has_more_jobs ? " and more" : "", request, moment(row->oldest_ms).text);
    if (row->summary)
        page_print(2 * INDENT, "%s%s%s%s", row->n_jobs > 1 ? "job " : "", row->n_jobs > 1 ? row->jobs[0] : "",
                   row->n_jobs > 1 ? ": " : "", row->summary);
    print_suggestions(row->suggestions, row->n_suggestions, NULL, false, 2 * INDENT);
}

static void print_cause(const char *cause, WaitingRow *const *rows, size_t count)
{
    uint64_t jobs = 0, shown = 0;
    for (size_t i = 0; i < count; i++)
        jobs += is(rows[i]->cause, cause) ? rows[i]->count : 0;
    page_print(0, "%s: %" PRIu64 " job%s", cause, jobs, plural(jobs));
    for (size_t i = 0, printed = 0; i < count && printed < MAX_ROWS_OF_A_CAUSE; i++) {
        if (!is(rows[i]->cause, cause))
            continue;
        print_row(rows[i]);
        printed++;
        shown += rows[i]->count;
    }
    if (shown < jobs)
        page_print(INDENT, "and %" PRIu64 " more, which --json lists", jobs - shown);
}

void page_waiting(WaitingRow *const *rows, size_t count)
{
    AUTO_STRINGS struct strings causes = { 0 };
    for (size_t i = 0; i < count; i++)
        if (!strings_contain(causes.items, causes.count, rows[i]->cause))
            strings_add(&causes, rows[i]->cause);
    for (size_t i = 0; i < causes.count; i++)
        print_cause(causes.items[i], rows, count);
}
