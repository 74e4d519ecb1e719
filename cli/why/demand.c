/* demand.c - muster demand: everyone's waiting work, by what it asks for. */
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/json.h"
#include "cli/why/page.h"
#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/base/options.h"
#include "common/base/units.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define PROGRAM "muster demand"

static const struct cli_option options[] = {
    { "json", 0, NULL, option_flag, 0, NULL, "print the list as JSON" },
    { 0 },
};

static const struct cli_syntax syntax = {
    .program = PROGRAM,
    .summary = "Lists the jobs that wait, grouped by what they ask for, the oldest first, and then the cloud's zones.",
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

static void print_refusal(const ZoneRow *zone)
{
    AUTO_TEXT struct text line = { 0 };
    int64_t now_ms = clock_wall_ms();
    text_printf(&line, "refused at %s", format_date_near(zone->refused_ms, now_ms).text);
    if (zone->has_next_try_ms)
        text_printf(&line, ", not asked again before %s", format_date_near(zone->next_try_ms, now_ms).text);
    if (zone->words && *zone->words) {
        text_add(&line, ": ");
        text_add_printable(&line, zone->words);
    }
    page_print(8, "%s", line.data);
}

static void print_zones(ZoneRow *const *zones, size_t count)
{
    int width = (int)strlen("ZONE");
    for (size_t i = 0; i < count; i++)
        width = MAX(width, zones[i]->zone ? (int)strlen(zones[i]->zone) : 0);
    putchar('\n');
    page_print(0, "%-*s %-8s %5s %8s %8s %5s SIZE", width, "ZONE", "STATE", "UP", "STARTING", "STOPPING", "OFF");
    for (size_t i = 0; i < count; i++) {
        const ZoneRow *zone = zones[i];
        page_print(0, "%-*s %-8s %5u %8u %8u %5u %s", width, zone->zone ? zone->zone : "-", zone->state, zone->up,
                   zone->starting, zone->stopping, zone->off, zone->size);
        if (zone->has_refused_ms)
            print_refusal(zone);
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
    if (as_json) {
        json_print(json_pack("{soso}", "shapes", json_of_messages((void *const *)reply->waiting, reply->n_waiting),
                             "zones", json_of_messages((void *const *)reply->zones, reply->n_zones)));
        return EXIT_SUCCESS;
    }
    print_table(reply->waiting, reply->n_waiting);
    if (reply->n_zones)
        print_zones(reply->zones, reply->n_zones);
    return EXIT_SUCCESS;
}
