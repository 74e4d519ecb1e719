/* options.c - getopt_long() over tables. */
#include "common/base/options.h"

#include "common/base/files.h"
#include "common/base/help.h"
#include "common/base/nearest.h"
#include "common/base/text.h"

#include <assert.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <termios.h>
#include <unistd.h>

enum { MAX_OPTIONS = 256, FIRST_CODE = 256 };
enum builtin { HELP, USAGE, SHOW_VERSION, BUILTIN_COUNT };

/* All the tables of a program, as one. */
struct catalogue {
    struct entry {
        const struct cli_option *row;
        const struct cli_option *meaning; /* the same, unless the row is another name */
        size_t offset;
    } entries[MAX_OPTIONS];
    size_t count;
    struct cli_option builtins[BUILTIN_COUNT + 1];
};

static void gather(const struct cli_syntax *syntax, struct catalogue *catalogue)
{
    struct cli_option *builtins = catalogue->builtins;
    *catalogue = (struct catalogue){ .builtins = {
                                         [HELP] = { "help", 'h', .help = "show this help" },
                                         [USAGE] = { "usage", .help = "list the options briefly", INT_MAX },
                                         [SHOW_VERSION] = { "version", 'V', .help = "show the version" },
                                     } };
    for (size_t i = 0; i < COUNT_OF(syntax->tables); i++) {
        const struct cli_option *meaning = syntax->tables[i].rows;
        for (const struct cli_option *row = meaning; row && row->name; row++) {
            assert(catalogue->count < MAX_OPTIONS - BUILTIN_COUNT);
            meaning = row->help ? row : meaning;
            if (*row->name)
                catalogue->entries[catalogue->count++] =
                    (struct entry){ row, meaning, syntax->tables[i].offset + meaning->offset };
            if (row->letter == 'h') /* as for --noheader */
                builtins[HELP].letter = 0;
        }
    }
    for (size_t i = 0; i < BUILTIN_COUNT; i++)
        catalogue->entries[catalogue->count++] = (struct entry){ &builtins[i], &builtins[i] };
}

static const struct entry *find_entry(const struct catalogue *catalogue, const char *name)
{
    for (size_t i = 0; i < catalogue->count; i++)
        if (strcmp(catalogue->entries[i].row->name, name) == 0)
            return &catalogue->entries[i];
    return NULL;
}

static int argument_kind(const struct cli_option *row)
{
    if (!row->argument)
        return no_argument;
    return starts_with(row->argument, "[=") ? optional_argument : required_argument;
}

static void answer_if_builtin(const struct cli_syntax *syntax, const struct catalogue *catalogue,
                              const struct cli_option *row)
{
    AUTO_TEXT struct text page = { 0 };
    /* A variable, since one more option would be in every command's way. */
    if (row == &catalogue->builtins[HELP] && same_string(getenv("MUSTER_HELP_FORMAT"), "rows"))
        help_tabulate(syntax, catalogue->builtins, &page);
    else if (row == &catalogue->builtins[HELP])
        help_describe(syntax, catalogue->builtins, &page);
    else if (row == &catalogue->builtins[USAGE])
        help_summarize(syntax, &page);
    else if (row != &catalogue->builtins[SHOW_VERSION])
        return;
    else if (syntax->version)
        text_printf(&page, "%s\n", syntax->version);
    else
        text_printf(&page, "%s %s\n", syntax->program, PACKAGE_VERSION);
    fputs(page.data, stdout);
    fflush(stdout);
    _Exit(EXIT_SUCCESS);
}

static bool is_harmless(const struct cli_option *row, const char *value)
{
    return value && (!*value || list_contains_any_case(row->harmless, value));
}

static int apply(const struct entry *entry, const char *value, void *settings, struct option_log *log,
                 struct error *err)
{
    const struct cli_option *row = entry->meaning;
    bool is_moot = row->standing != OPTION_HONOURED && is_harmless(row, value);
    if (row->set && !is_moot && row->set((char *)settings + entry->offset, value, err) < 0)
        return -1;
    if (row->standing == OPTION_REFUSED && !is_moot)
        return error_set(err, ERR_USAGE, "--%s is not supported: %s", row->name, row->help);
    struct taken_option taken = { row, value, arena_strdup(&log->memory, log->origin) };
    ARRAY_PUSH(log->items, log->count, taken);
    return 0;
}

static int explain_misuse(const struct cli_syntax *syntax, const struct catalogue *catalogue, int code,
                          const char *word, struct error *err)
{
    if (code == ':')
        return error_set(err, ERR_USAGE, "option '%.80s' needs a value", word);
    if (optopt >= FIRST_CODE)
        return error_set(err, ERR_USAGE, "option '%.*s' takes no value", (int)strcspn(word, "="), word);
    if (optopt)
        return error_set(err, ERR_USAGE, "unrecognized option '-%c'; see `%s --help`", optopt, syntax->program);

    AUTO_TEXT struct text meanings = { 0 };
    AUTO_FREE char *name = xstrndup(word + strlen("--"), strcspn(word + strlen("--"), "="));
    struct nearest nearest = { name };
    for (const struct entry *entry = catalogue->entries; entry < catalogue->entries + catalogue->count; entry++) {
        if (*name && starts_with(entry->row->name, name))
            text_printf(&meanings, " --%s", entry->row->name);
        nearest_offer(&nearest, entry->row->name);
    }
    if (meanings.length)
        return error_set(err, ERR_USAGE, "option '--%s' is ambiguous; it may mean%s", name, meanings.data);
    return error_set(err, ERR_USAGE, "unrecognized option '--%.80s'; the nearest is --%s", name, nearest.name);
}

/* "-mem=4G" is read as -m with the value "em=4G", and the error about that would be a riddle. */
static int note_missing_dash(const struct catalogue *catalogue, const char *word, struct error *err)
{
    AUTO_FREE char *name = word && *word == '-' ? xstrndup(word + 1, strcspn(word + 1, "=")) : NULL;
    if (name && find_entry(catalogue, name))
        error_set(err, err->code, "-%s needs two dashes: --%s\n%s", name, name, err->text);
    return -1;
}

/* Of the options that begin so, the one of the oldest generation; or -1 if there is not just one. */
static int first_holder(const struct catalogue *catalogue, const char *name)
{
    const struct entry *oldest = NULL;
    bool has_rival = false;
    for (const struct entry *entry = catalogue->entries; entry < catalogue->entries + catalogue->count; entry++) {
        if (!*name || !starts_with(entry->row->name, name))
            continue;
        if (!oldest || entry->row->generation < oldest->row->generation) {
            oldest = entry;
            has_rival = false;
        }
        has_rival |= entry->row->generation == oldest->row->generation && entry->meaning != oldest->meaning;
    }
    return oldest && !has_rival ? (int)(oldest - catalogue->entries) : -1;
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
    AUTO_OPTION_LOG struct option_log own = { 0 };
    gather(syntax, &catalogue);
    text_add(&shorts, syntax->stops_at_operand ? "+:" : ":");
    for (size_t i = 0; i < catalogue.count; i++) {
        const struct cli_option *row = catalogue.entries[i].row;
        int kind = argument_kind(catalogue.entries[i].meaning);
        longs[i] = (struct option){ row->name, kind, NULL, FIRST_CODE + (int)i };
        by_letter[(size_t)row->letter] = i;
        if (row->letter)
            text_printf(&shorts, "%c%.*s", row->letter, kind, "::");
    }

    optind = 0; /* starts afresh */
    for (int code, at = 1; (code = next_option(&catalogue, argc, argv, shorts.data, longs)) != -1; at = optind) {
        if (code == '?' || code == ':') {
            explain_misuse(syntax, &catalogue, code, argv[optind - 1], err);
            return note_missing_dash(&catalogue, argv[at], err);
        }
        const struct entry *entry =
            &catalogue.entries[code >= FIRST_CODE ? (size_t)code - FIRST_CODE : by_letter[code]];
        answer_if_builtin(syntax, &catalogue, entry->row);
        if (apply(entry, optarg, settings, syntax->log ? syntax->log : &own, err) < 0)
            return note_missing_dash(&catalogue, argv[at], err);
    }
    if (optind < argc && !syntax->operands)
        return error_set(err, ERR_USAGE, "unexpected argument '%.80s'; see `%s --help`", argv[optind], syntax->program);
    option_log_warn(&own, syntax->program);
    return optind;
}

static int apply_variable(const struct cli_syntax *syntax, const struct entry *entry, const char *variable,
                          void *settings, struct error *err)
{
    AUTO_OPTION_LOG struct option_log own = { 0 };
    struct option_log *log = syntax->log ? syntax->log : &own;
    const char *value = getenv(variable);
    bool is_flag = !entry->meaning->argument;
    if (!value || (is_flag && *value && strcasecmp(value, "yes") != 0 && strtol(value, NULL, 10) == 0))
        return 0;
    log->origin = variable;
    int rc = apply(entry, is_flag ? NULL : value, settings, log, err);
    log->origin = NULL;
    option_log_warn(&own, syntax->program);
    return rc < 0 ? error_prefix(err, "%s", variable) : 0;
}

int options_from_environment(const struct cli_syntax *syntax, const char *prefix, void *settings, struct error *err)
{
    struct catalogue catalogue;
    gather(syntax, &catalogue);
    for (const struct entry *entry = catalogue.entries; entry < catalogue.entries + catalogue.count; entry++) {
        AUTO_FREE char *name = entry->row->variable ? xasprintf("%s_%s", prefix, entry->row->variable) : NULL;
        if (name && apply_variable(syntax, entry, name, settings, err) < 0)
            return -1;
    }
    return 0;
}

int options_from_variable(const struct cli_syntax *syntax, const char *variable, const char *option, void *settings,
                          struct error *err)
{
    struct catalogue catalogue;
    if (!getenv(variable))
        return 0;
    gather(syntax, &catalogue);
    const struct entry *entry = find_entry(&catalogue, option);
    assert(entry);
    return apply_variable(syntax, entry, variable, settings, err);
}

void option_log_clear(struct option_log *log)
{
    free(log->items);
    arena_clear(&log->memory);
    *log = (struct option_log){ 0 };
}

const struct taken_option *option_log_find(const struct option_log *log, const char *name)
{
    for (size_t i = log->count; i-- > 0;)
        if (strcmp(log->items[i].row->name, name) == 0)
            return &log->items[i];
    return NULL;
}

void option_log_warn(const struct option_log *log, const char *program)
{
    for (size_t i = 0; i < log->count; i++) {
        const struct taken_option *taken = &log->items[i];
        const struct cli_option *row = taken->row;
        if (row->standing == OPTION_IDLE && option_log_find(log, row->name) == taken && !is_harmless(row, taken->value))
            report(program, "warning", "%s%s--%s has no effect: %s", taken->origin ? taken->origin : "",
                   taken->origin ? ": " : "", row->name, row->help);
    }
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
