/* style.h - the options that several listings share, and what they come to. */
#pragma once

#include "cli/client.h"
#include "cli/listing/format.h"
#include "common/base/options.h"

/* For a const char *: -M, and the options of federations. */
extern const struct cli_option cluster_option_rows[];
/* For a bool: --json. */
extern const struct cli_option json_option_rows[];

/* Of sacct, sacctmgr and sshare. */
struct sheet_style {
    bool no_heading;
    enum parsability parsability;
};

/* -n, -p and -P. */
extern const struct cli_option sheet_option_rows[];

/* Of squeue, sinfo and sprio. */
struct style {
    const char *format, *long_format, *sort, *clusters;
    bool no_heading, is_long, is_json;
    uint32_t interval_s; /* 0 to list once */
    struct manner manner;
    const char *preset_format, *preset_long_format; /* from the environment */
};

/* -o, -O, -l, -S and -h; and -i and --noconvert. */
extern const struct cli_option style_option_rows[], watch_option_rows[];

/* Reads the variables that begin with `prefix`, and then the command line. It returns as options_parse() does. */
int style_read(const struct cli_syntax *syntax, const char *prefix, int argc, char **argv, void *settings,
               struct style *style, struct error *err);
/* Opens the client, checks -M, and completes the manner. */
struct client *style_connect(struct style *style, const char *program, struct error *err);

/* What is listed, and how unless the user says otherwise. */
struct view {
    const struct column *columns;
    const char *format, *sort;
    bool takes_preset;       /* a format from the environment replaces this one */
    const char *all_padding; /* for format_of_all(), or NULL */
};

int style_format(const struct style *style, const struct view *view, struct format *format, struct arena *arena,
                 struct error *err);
int style_sort(const struct style *style, const struct view *view, void **rows, size_t count, struct error *err);
const char *style_sort_keys(const struct style *style, const struct view *view);
/* With the lines that go above the heading. */
void style_print(const struct style *style, struct format *format, void *const *rows, size_t count);

/* Returns the exit status. */
typedef int listing_fn(struct client *client, const void *settings);
/* Lists once, or under -i until it fails or nobody reads. */
int style_repeat(const struct style *style, struct client *client, listing_fn *list, const void *settings);
