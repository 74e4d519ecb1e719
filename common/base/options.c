/* options.c - getopt_long() over tables. */
#include "common/base/options.h"

#include "common/base/files.h"
#include "common/base/text.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

enum { MAX_OPTIONS = 256, FIRST_CODE = 256, HELP_COLUMN = 32 };

static const struct cli_option help_row = { "help", .help = "show this help" };
static const struct cli_option version_row = { "version", 'V', .help = "show the version" };

/* All the tables of a program, as one. */
struct catalogue {
    const struct cli_option *rows[MAX_OPTIONS];
    size_t offsets[MAX_OPTIONS];
    size_t count;
};

static void gather(const struct cli_syntax *syntax, struct catalogue *catalogue)
{
    catalogue->count = 0;
    for (size_t i = 0; i < COUNT_OF(syntax->tables); i++) {
        for (const struct cli_option *row = syntax->tables[i].rows; row && row->name; row++) {
            catalogue->offsets[catalogue->count] = syntax->tables[i].offset + row->offset;
            catalogue->rows[catalogue->count++] = row;
        }
    }
    catalogue->rows[catalogue->count++] = &help_row;
    catalogue->rows[catalogue->count++] = &version_row;
}

static int argument_kind(const struct cli_option *row)
{
    if (!row->argument)
        return no_argument;
    return starts_with(row->argument, "[=") ? optional_argument : required_argument;
}

static void print_help(const struct cli_syntax *syntax, const struct catalogue *catalogue)
{
    printf("Usage: %s [OPTION...] %s\n%s\n\n", syntax->program, syntax->operands ? syntax->operands : "",
           syntax->summary);
    for (size_t i = 0; i < catalogue->count; i++) {
        const struct cli_option *row = catalogue->rows[i];
        int width = row->letter ? printf("  -%c, ", row->letter) : printf("      ");
        width += printf("--%s%s%s", row->name, argument_kind(row) == required_argument ? "=" : "",
                        row->argument ? row->argument : "");
        printf("%*s%s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 2, "", row->help);
    }
    if (syntax->epilogue)
        printf("\n%s", syntax->epilogue);
}

static int apply(const struct cli_syntax *syntax, const struct catalogue *catalogue, size_t index, void *settings,
                 struct error *err)
{
    const struct cli_option *row = catalogue->rows[index];
    if (row->set)
        return row->set((char *)settings + catalogue->offsets[index], optarg, err);
    if (row == &help_row)
        print_help(syntax, catalogue);
    else if (syntax->version)
        puts(syntax->version);
    else
        printf("%s %s\n", syntax->program, PACKAGE_VERSION);
    fflush(stdout);
    _Exit(EXIT_SUCCESS);
}

static int explain_misuse(const struct cli_syntax *syntax, const struct catalogue *catalogue, int code,
                          const char *word, struct error *err)
{
    AUTO_TEXT struct text meanings = { 0 };
    int length = (int)strcspn(word, "=");
    for (size_t i = 0; !optopt && length > 2 && i < catalogue->count; i++)
        if (strncmp(catalogue->rows[i]->name, word + 2, (size_t)length - 2) == 0)
            text_printf(&meanings, " --%s", catalogue->rows[i]->name);
    if (code == ':')
        return error_set(err, ERR_USAGE, "option '%.80s' needs a value", word);
    if (optopt >= FIRST_CODE)
        return error_set(err, ERR_USAGE, "option '%.*s' takes no value", length, word);
    if (meanings.length)
        return error_set(err, ERR_USAGE, "option '%.*s' is ambiguous; it may mean%s", length, word, meanings.data);
    if (optopt)
        return error_set(err, ERR_USAGE, "unrecognized option '-%c'; see `%s --help`", optopt, syntax->program);
    return error_set(err, ERR_USAGE, "unrecognized option '%.*s'; see `%s --help`", length, word, syntax->program);
}

/* Of the options that begin so, the one of the oldest generation; or -1 if there is not just one. */
static int first_holder(const struct catalogue *catalogue, const char *name)
{
    int oldest = -1, rivals = 0;
    for (size_t i = 0; *name && i < catalogue->count; i++) {
        const struct cli_option *row = catalogue->rows[i];
        if (!starts_with(row->name, name) || (oldest >= 0 && row->generation > catalogue->rows[oldest]->generation))
            continue;
        rivals = oldest >= 0 && row->generation == catalogue->rows[oldest]->generation ? rivals + 1 : 0;
        oldest = (int)i;
    }
    return rivals ? -1 : oldest;
}

static int next_option(const struct catalogue *catalogue, int argc, char **argv, const char *shorts,
                       struct option *longs)
{
    int code = getopt_long(argc, argv, shorts, longs, NULL);
    if (code != '?' || optopt)
        return code;
    const char *word = argv[optind - 1] + strlen("--");
    AUTO_FREE char *name = xstrndup(word, strcspn(word, "="));
    int holder = first_holder(catalogue, name);
    if (holder < 0)
        return code;
    struct option once[2] = { longs[holder] };
    optind--;
    return getopt_long(argc, argv, shorts, once, NULL);
}

int options_parse(const struct cli_syntax *syntax, int argc, char **argv, void *settings, struct error *err)
{
    struct catalogue catalogue;
    struct option longs[MAX_OPTIONS + 1] = { 0 };
    size_t by_letter[128] = { 0 };
    AUTO_TEXT struct text shorts = { 0 };
    gather(syntax, &catalogue);
    text_add(&shorts, syntax->stops_at_operand ? "+:" : ":");
    for (size_t i = 0; i < catalogue.count; i++) {
        const struct cli_option *row = catalogue.rows[i];
        longs[i] = (struct option){ row->name, argument_kind(row), NULL, FIRST_CODE + (int)i };
        by_letter[(size_t)row->letter] = i;
        if (row->letter)
            text_printf(&shorts, "%c%.*s", row->letter, argument_kind(row), "::");
    }

    optind = 0; /* starts afresh */
    for (int code; (code = next_option(&catalogue, argc, argv, shorts.data, longs)) != -1;) {
        if (code == '?' || code == ':')
            return explain_misuse(syntax, &catalogue, code, argv[optind - 1], err);
        if (apply(syntax, &catalogue, code >= FIRST_CODE ? (size_t)code - FIRST_CODE : by_letter[code], settings, err) <
            0)
            return -1;
    }
    if (optind < argc && !syntax->operands)
        return error_set(err, ERR_USAGE, "unexpected argument '%.80s'; see `%s --help`", argv[optind], syntax->program);
    return optind;
}

int options_from_environment(const struct cli_syntax *syntax, const char *prefix, void *settings, struct error *err)
{
    struct catalogue catalogue;
    gather(syntax, &catalogue);
    for (size_t i = 0; i < catalogue.count; i++) {
        const struct cli_option *row = catalogue.rows[i];
        AUTO_FREE char *name = row->variable ? xasprintf("%s_%s", prefix, row->variable) : NULL;
        const char *value = name ? getenv(name) : NULL;
        if (value && !row->argument && list_contains_any_case("0,no", value))
            continue;
        if (value && row->set((char *)settings + catalogue.offsets[i], row->argument ? value : NULL, err) < 0)
            return error_prefix(err, "%s", name);
    }
    return 0;
}

int option_flag(void *field, const char *value, struct error *err)
{
    *(bool *)field = true;
    return 0;
}

int option_string(void *field, const char *value, struct error *err)
{
    *(const char **)field = *value ? value : NULL;
    return 0;
}

int option_verbatim(void *field, const char *value, struct error *err)
{
    *(const char **)field = value;
    return 0;
}

int option_invalid(const char *name, struct error *err)
{
    return error_set(err, ERR_USAGE, "%s\nInvalid --%s specification", err->text, name);
}

void report_lines(const char *program, const char *kind, const char *lines)
{
    AUTO_STRINGS struct strings each = { 0 };
    AUTO_TEXT struct text out = { 0 };
    strings_split(&each, lines, "\n");
    for (size_t i = 0; i < each.count; i++) {
        AUTO_TEXT struct text line = { 0 };
        text_printf(&line, "%s: %s%s", program, kind ? kind : "", kind ? ": " : "");
        text_add_printable(&line, each.items[i]);
        text_add_wrapped(&out, line.data, terminal_width(STDERR_FILENO), 4);
    }
    fflush(stdout);
    struct termios modes;
    if (tcgetattr(STDERR_FILENO, &modes) < 0 || modes.c_oflag & OPOST)
        fputs(text_get(&out), stderr);
    else /* as under `srun --pty` */
        for (char *rest = out.data; rest && *rest;)
            fprintf(stderr, "%s\r\n", strsep(&rest, "\n"));
}

void report(const char *program, const char *kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *lines = xvasprintf(format, arguments);
    va_end(arguments);
    report_lines(program, kind, lines);
}
