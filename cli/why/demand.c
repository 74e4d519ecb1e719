/* demand.c - muster demand: everyone's waiting work, by what it asks for. */
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/json.h"
#include "cli/why/page.h"
#include "common/base/files.h"
#include "common/base/options.h"
#include "common/base/units.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PROGRAM "muster demand"

static const struct cli_option options[] = {
    { "json", 0, NULL, option_flag, 0, NULL, "print the list as JSON" },
    { 0 },
};

static const struct cli_syntax syntax = {
    .program = PROGRAM,
    .summary = "Lists the jobs that wait, grouped by what they ask for, the oldest first.",
    .tables = { { options } },
};

/* The last column is wrapped within itself. */
static void print_cells(const char *count, const char *verdict, const char *cause, const char *wait, const char *rest)
{
    AUTO_TEXT struct text line = { 0 }, out = { 0 };
    text_printf(&line, "%7s %-9s %-12s %10s ", count, verdict, cause, wait);
    int indent = (int)line.length + 2;
    text_add_printable(&line, rest);
    text_add_wrapped(&out, line.data, terminal_width(STDOUT_FILENO), indent);
    fputs(out.data, stdout);
}

static void print_table(WaitingRow *const *rows, size_t count)
{
    print_cells("JOBS", "VERDICT", "CAUSE", "OLDEST", "REQUEST");
    for (size_t i = 0; i < count; i++) {
        const WaitingRow *row = rows[i];
        AUTO_FREE char *request = page_request(row);
        print_cells(format_number(row->count).text, row->verdict, row->cause,
                    format_duration_short((int64_t)row->oldest_wait_seconds).text, request);
        if (row->needs)
            page_print(8, "needs %s", row->needs->text);
        else if (row->summary && (same_string(row->cause, "policy") || same_string(row->cause, "hardware")))
            page_print(8, "%.*s", (int)strcspn(row->summary, "\n"), row->summary);
    }
}

int demand_main(int argc, char **argv)
{
    ListWaiting asked = LIST_WAITING__INIT;
    struct error err;
    bool as_json = false;
    int operand = options_parse(&syntax, argc, argv, &as_json, &err);
    AUTO_CLIENT struct client *client = operand < 0 ? NULL : client_open(PROGRAM, NULL, &err);
    const Reply *reply = client ? client_call(client, REQUEST__BODY_LIST_WAITING, &asked, &err) : NULL;
    if (!reply)
        return client_report(PROGRAM, &err, NULL);
    if (as_json)
        json_print(json_pack("{so}", "shapes", json_of_messages((void *const *)reply->waiting, reply->n_waiting)));
    else
        print_table(reply->waiting, reply->n_waiting);
    return EXIT_SUCCESS;
}
