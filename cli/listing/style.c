/* style.c - of -o, -O and -l, the last one given counts, and so it is with -p and -P. */
#include "cli/listing/style.h"

#include "cli/choice.h"
#include "cli/listing/sort.h"
#include "cli/listing/table.h"
#include "common/base/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

const struct cli_option cluster_option_rows[] = {
    { OPTION_GROUP("Clusters") },
    { "clusters", 'M', "NAMES", option_string, 0, NULL, "this cluster's name, or all", 6 },
    { "cluster", .generation = 6 },
    { "local", .help = "no effect: there is one cluster", 6 },
    { "federation", .help = "the same", 6 },
    { "verbose", 'v', .help = "a listing has nothing more to tell", 6, OPTION_IDLE },
    { 0 },
};

const struct cli_option json_option_rows[] = {
    { OPTION_GROUP("Output") },
    { "json", 0, NULL, option_flag, 0, NULL, "print JSON, with Slurm's names", 6 },
    { "yaml", .help = "use --json, which a reader of YAML takes too", 6, OPTION_REFUSED },
    { 0 },
};

static int set_parsable(void *field, const char *value, struct error *err)
{
    *(enum parsability *)field = WITH_LAST_DELIMITER;
    return 0;
}

static int set_parsable2(void *field, const char *value, struct error *err)
{
    *(enum parsability *)field = WITHOUT_LAST_DELIMITER;
    return 0;
}

#define SHEET(field) .offset = offsetof(struct sheet_style, field)
const struct cli_option sheet_option_rows[] = {
    { OPTION_GROUP("Output") },
    { "noheader", 'n', NULL, option_flag, SHEET(no_heading), NULL, "print no heading" },
    { "parsable", 'p', NULL, set_parsable, SHEET(parsability), NULL, "print whole values, with | after each" },
    { "parsable2", 'P', NULL, set_parsable2, SHEET(parsability), NULL, "the same, with | only between them" },
    { 0 },
};

static int set_format(void *field, const char *value, struct error *err)
{
    struct style *style = field;
    style->format = value;
    style->long_format = NULL;
    return 0;
}

static int set_long_format(void *field, const char *value, struct error *err)
{
    struct style *style = field;
    style->format = NULL;
    style->long_format = value;
    return 0;
}

static int set_long(void *field, const char *value, struct error *err)
{
    struct style *style = field;
    style->format = style->long_format = NULL;
    style->is_long = true;
    return 0;
}

static int set_interval(void *field, const char *value, struct error *err)
{
    return parse_u32(value, 1, INT32_MAX, field, err) < 0 ? error_prefix(err, "--iterate") : 0;
}

#define AT(field) .offset = offsetof(struct style, field)
/* Variables are read in this order, and so FORMAT beats FORMAT2. */
const struct cli_option style_option_rows[] = {
    { OPTION_GROUP("Output") },
    { "Format", 'O', "FIELDS", set_long_format, 0, "FORMAT2", "choose fields by name, as in Partition:10,NodeList" },
    { "format", 'o', "FORMAT", set_format, 0, "FORMAT", "choose fields by letter, as in '%.10P %N'" },
    { "long", 'l', NULL, set_long, 0, NULL, "show more fields" },
    { "sort", 'S', "KEYS", option_string, AT(sort), "SORT", "sort by these letters; - reverses one" },
    { "noheader", 'h', NULL, option_flag, AT(no_heading), NULL, "print no heading" },
    { 0 },
};

const struct cli_option watch_option_rows[] = {
    { OPTION_GROUP("Output") },
    { "iterate", 'i', "SECONDS", set_interval, AT(interval_s), NULL, "list again and again, so far apart", 6 },
    { "noconvert", 0, NULL, option_flag, AT(manner.keeps_units), NULL, "do not show 2048M as 2G", 6 },
    { 0 },
};

int style_read(const struct cli_syntax *syntax, const char *prefix, int argc, char **argv, void *settings,
               struct style *style, struct error *err)
{
    if (options_from_environment(syntax, prefix, settings, err) < 0 ||
        options_from_variable(syntax, "SLURM_CLUSTERS", "clusters", settings, err) < 0)
        return -1;
    style->preset_format = style->format;
    style->preset_long_format = style->long_format;
    style->format = style->long_format = NULL;
    return options_parse(syntax, argc, argv, settings, err);
}

struct client *style_connect(struct style *style, const char *program, struct error *err)
{
    AUTO_CLIENT struct client *client = client_open(program, NULL, err);
    if (!client || choice_check_clusters(style->clusters, client_config(client)->cluster_name, err) < 0)
        return NULL;
    style->manner.cluster = client_config(client)->cluster_name;
    style->manner.time_format = manner_time_format(program);
    return TAKE(client);
}

int style_format(const struct style *style, const struct view *view, struct format *format, struct arena *arena,
                 struct error *err)
{
    bool is_preset = view->takes_preset && !style->format && !style->long_format;
    const char *letters = is_preset ? style->preset_format : style->format;
    const char *names = is_preset ? style->preset_long_format : style->long_format;
    if (same_string(letters, "%all") || (names && strcasecmp(names, "all") == 0))
        format_of_all(format, view->columns, view->all_padding ? view->all_padding : "", arena);
    else if (names ? format_parse_long(format, view->columns, names, arena, err) < 0
                   : format_parse(format, view->columns, letters ? letters : view->format, arena, err) < 0)
        return -1;
    format->manner = style->manner;
    return 0;
}

const char *style_sort_keys(const struct style *style, const struct view *view)
{
    return style->sort ? style->sort : view->sort;
}

int style_sort(const struct style *style, const struct view *view, void **rows, size_t count, struct error *err)
{
    return rows_sort(rows, count, view->columns, style_sort_keys(style, view), err);
}

void style_print(const struct style *style, struct format *format, void *const *rows, size_t count)
{
    AUTO_TEXT struct text date = { 0 };
    if (!style->no_heading && (style->is_long || style->interval_s)) {
        manner_add_date(&(struct manner){ .time_format = "%a %b %d %H:%M:%S %Y" }, clock_wall_ms(), 0, &date);
        puts(text_get(&date));
    }
    if (!style->no_heading && style->clusters)
        printf("CLUSTER: %s\n", style->manner.cluster);
    table_print(format, rows, count, !style->no_heading);
}

int style_repeat(const struct style *style, struct client *client, listing_fn *list, const void *settings)
{
    for (;; sleep(style->interval_s)) {
        int status = list(client, settings);
        if (status != EXIT_SUCCESS || !style->interval_s || putchar('\n') == EOF || fflush(stdout) != 0 ||
            ferror(stdout))
            return status;
        client_forget_replies(client);
    }
}
