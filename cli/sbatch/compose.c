/* compose.c - the command line overrides SBATCH_* variables, which override #SBATCH lines. */
#include "cli/sbatch/compose.h"

#include "cli/commands.h"
#include "cli/given.h"
#include "cli/sbatch/foreign.h"
#include "cli/sbatch/script.h"
#include "cli/submission.h"
#include "cli/unheeded.h"
#include "cli/wishes.h"
#include "common/base/files.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum requeue_wish { REQUEUE_AS_CONFIGURED, REQUEUE_YES, REQUEUE_NO };

struct settings {
    struct request_options request;
    const char *wrap, *array;
    bool parsable, is_test, waits, logs_in, ignores_foreign;
    enum requeue_wish requeue;
};

static int set_requeue(void *field, const char *value, struct error *err)
{
    *(enum requeue_wish *)field = REQUEUE_YES;
    return 0;
}

static int set_no_requeue(void *field, const char *value, struct error *err)
{
    *(enum requeue_wish *)field = REQUEUE_NO;
    return 0;
}

/* The seconds and the S or L make no difference. */
static int set_login(void *field, const char *value, struct error *err)
{
    const char *mode = value ? value + strspn(value, "0123456789") : "";
    *(bool *)field = true;
    if (!*mode || list_contains_any_case("s,l,yes", mode))
        return 0;
    error_set(err, ERR_USAGE, "'%.80s' is not [SECONDS][S|L]", value);
    return option_invalid("get-user-env", err);
}

#define AT(field) .offset = offsetof(struct settings, field)
static const struct cli_option options[] = {
    { GROUP_TIME },
    { "array", 'a', "INDEXES[%N]", option_string, AT(array), "ARRAY_INX", "run once for each index, N at a time", 1 },
    { "kill-on-invalid-dep", 0, "yes|no", wishes_set_kill_on_invalid_dependency, AT(request.wishes), NULL,
      "no keeps a job whose dependency has failed", 1 },
    { "requeue", 0, NULL, set_requeue, AT(requeue), "REQUEUE", "let a node failure or scontrol run the job again" },
    { "no-requeue", 0, NULL, set_no_requeue, AT(requeue), "NO_REQUEUE", "do not" },
    { "wait-all-nodes", 0, "0|1", unheeded_check_wait_all_nodes, 0, "WAIT_ALL_NODES",
      "start when all nodes are up, as is always so", 6 },
    { GROUP_FILES },
    { "export-file", 0, "FILE", option_string, AT(request.export.file), NULL, "take the variables from FILE", 1 },
    { "get-user-env", 0, "[=HOW]", set_login, AT(logs_in), "GET_USER_ENV", "start from the login's variables", 1 },
    { GROUP_COMMAND },
    { "wrap", 0, "COMMAND", option_verbatim, AT(wrap), NULL, "run this shell command instead of a script" },
    { "ignore-pbs", 0, NULL, option_flag, AT(ignores_foreign), "IGNORE_PBS", "pass over #PBS and #BSUB lines", 6 },
    { "wait", 'W', NULL, option_flag, AT(waits), "WAIT", "return when the job has ended, with its status", 1 },
    { "test-only", 0, NULL, option_flag, AT(is_test), NULL, "say when and where it would start, and submit nothing",
      2 },
    { "parsable", 0, NULL, option_flag, AT(parsable), NULL, "print only the job's id" },
    { 0 },
};

static const struct cli_syntax syntax = {
    .program = "sbatch",
    .summary = "Submits a batch script, from a file or from standard input.",
    .operands = "[: OPTION...]... [SCRIPT [ARGUMENT...]]",
    .version = SLURM_VERSION_LINE,
    .stops_at_operand = true,
    .tables = { { request_option_rows, offsetof(struct settings, request) },
                { request_launch_rows, offsetof(struct settings, request) },
                { options },
                { unheeded_rows },
                { unheeded_sbatch_rows } },
};

static int read_script(const char *path, const char *wrap, struct text *script, struct error *err)
{
    if (wrap && path)
        return error_set(err, ERR_INVALID, "--wrap takes the place of a script, so %s cannot be given too", path);
    if (wrap) {
        text_printf(script, "#!/bin/sh\n\n%s\n", wrap);
        return 0;
    }
    AUTO_CLOSE int file = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (path && file < 0) {
        error_errno(err, ERR_SYSTEM, "%s", path);
        return error_set(err, ERR_SYSTEM, "%s\nUnable to open file %s", err->text, path);
    }
    if (read_all(path ? file : STDIN_FILENO, path ? path : "the script", WIRE_MAX_SCRIPT_BYTES, script, err) < 0)
        return -1;
    return script_inspect(script, err);
}

/* One for each component of a heterogeneous job. */
struct components {
    struct settings *items; /* with room for the most there can be */
    size_t count;
    struct cli_syntax syntax; /* with the log */
    struct arena *arena;
};

static int add_component(struct components *components, struct error *err)
{
    if (components->count == WIRE_MAX_COMPONENTS)
        return error_set(err, ERR_USAGE, "a heterogeneous job has at most %d components", WIRE_MAX_COMPONENTS);
    components->items[components->count++] = (struct settings){ REQUEST_OPTIONS_INIT };
    return 0;
}

static int explain_stray(const char *word, struct error *err)
{
    const char *advice = "quote a value with spaces, and begin a comment with #";
    if (starts_with(word, "\xe2\x80\x93") || starts_with(word, "\xe2\x80\x94"))
        advice = "it begins with a typographic dash; type plain ones";
    return error_set(err, ERR_USAGE, "'%.80s' is not an option; %s", word, advice);
}

static int take_words(struct components *components, struct settings *settings, const struct directive *directive,
                      struct error *err)
{
    for (int i = 2; i < directive->count; i++)
        if (strcmp(directive->words[i], "=") == 0 && starts_with(directive->words[i - 1], "--"))
            return error_set(err, ERR_USAGE, "%.80s takes no spaces around its =", directive->words[i - 1]);
    components->syntax.log->origin = directive->origin;
    int operand = options_parse(&components->syntax, directive->count, directive->words, settings, err);
    components->syntax.log->origin = NULL;
    if (operand >= 0 && operand < directive->count)
        return explain_stray(directive->words[operand], err);
    return settings->wrap ? error_set(err, ERR_USAGE, "--wrap belongs on the command line") : operand;
}

static int take_directive(void *self, const struct directive *directive, struct error *err)
{
    struct components *components = self;
    if (directive->count > 1 && list_contains_any_case("hetjob,packjob", directive->words[1]))
        return directive->count > 2 ? error_set(err, ERR_USAGE, "%s stands on a line of its own", directive->words[1])
                                    : add_component(components, err);
    return take_words(components, &components->items[components->count - 1], directive, err);
}

static int take_foreign_directive(void *self, const struct directive *directive, struct error *err)
{
    struct components *components = self;
    struct directive own;
    components->items->request.memory.is_fresh = false;
    if (foreign_translate(directive, &own, components->arena, err) < 0 ||
        take_words(components, components->items, &own, err) < 0)
        return error_set(err, err->code, "%s\n--ignore-pbs passes over %s lines", err->text, directive->words[0]);
    return 0;
}

/* As in Slurm, the lines of other systems go on top of the #SBATCH lines. */
static int read_directives(struct components *components, struct script script, bool ignores_foreign, struct error *err)
{
    static const char *const own[] = { "#SBATCH", "#SLURM", NULL }, *const foreign[] = { "#PBS", "#BSUB", NULL };
    if (script_directives(script, own, components->arena, take_directive, components, err) < 0)
        return -1;
    script_warn_of_strays(script);
    for (size_t i = 0; i < components->count; i++)
        ignores_foreign |= components->items[i].ignores_foreign;
    return ignores_foreign
               ? 0
               : script_directives(script, foreign, components->arena, take_foreign_directive, components, err);
}

/* Each part of the command line goes on top of the script's component in the same place. */
static int override(struct components *components, struct command_line *line, struct error *err)
{
    int has_next = true;
    for (size_t i = 0; has_next || i < components->count; i++) {
        struct settings *settings = &components->items[i];
        if (i == components->count && add_component(components, err) < 0)
            return -1;
        settings->request.memory.is_fresh = false;
        if (request_read_variables(&components->syntax, "SBATCH", settings, err) < 0)
            return -1;
        settings->request.memory.is_fresh = false;
        if (has_next && (has_next = request_parse_component(&components->syntax, line, settings, err)) < 0)
            return -1;
    }
    return 0;
}

/* What is about the whole job may be said with any component. The first gets it all. */
static void share_out(struct components *components)
{
    struct settings *whole = components->items;
    for (struct settings *later = whole + 1; later < whole + components->count; later++) {
        request_inherit(&later->request, &later[-1].request);
        whole->wrap = later->wrap ? later->wrap : whole->wrap;
        whole->array = later->array ? later->array : whole->array;
        whole->requeue = later->requeue ? later->requeue : whole->requeue;
        whole->parsable |= later->parsable;
        whole->is_test |= later->is_test;
        whole->waits |= later->waits;
        whole->request.clusters = later->request.clusters;
        whole->request.user = later->request.user;
        whole->request.group = later->request.group;
        whole->request.quiet |= later->request.quiet;
    }
}

/* Leaves the line at the script's name, if there is one. */
static int gather(struct command_line *line, bool needs_script, struct components *components, struct text *script,
                  struct error *err)
{
    AUTO_OPTION_LOG struct option_log unused = { 0 };
    struct cli_syntax quiet = syntax;
    struct settings first_look = { REQUEST_OPTIONS_INIT };
    struct command_line rest = *line;
    quiet.log = &unused;
    for (int has_next = true; has_next; first_look.request.memory.is_fresh = false)
        if ((has_next = request_parse_component(&quiet, &rest, &first_look, err)) < 0)
            return -1;
    if (!rest.count && !needs_script && !first_look.wrap)
        first_look.wrap = "true";
    const char *path = rest.words[0];
    if (options_from_variable(&quiet, "SBATCH_IGNORE_PBS", "ignore-pbs", &first_look, err) < 0 ||
        read_script(path, first_look.wrap, script, err) < 0 || add_component(components, err) < 0)
        return -1;
    struct script named = { text_get(script), path ? path : "standard input" };
    if ((!first_look.wrap && read_directives(components, named, first_look.ignores_foreign, err) < 0) ||
        override(components, line, err) < 0)
        return -1;
    share_out(components);
    return 0;
}

static int build(const char *program, const struct components *components, struct command_line operands,
                 struct composition *composition, struct error *err)
{
    for (struct settings *each = components->items; each < components->items + components->count; each++) {
        if (components->items->wrap && !each->request.name)
            each->request.name = "wrap";
        Submit *submit = submission_build(program, &each->request, operands, components->arena, err);
        if (!submit)
            return -1;
        if (composition->submit)
            submission_add_component(composition->submit, submit, components->arena);
        else
            composition->submit = submit;
    }
    if (!(composition->client = client_open(program, NULL, err)))
        return -1;
    const struct config *config = client_config(composition->client);
    const struct request_options *first = &components->items->request;
    if (export_environment(&first->export, config, &composition->environment, err) < 0 ||
        submission_assume_user(first, err) < 0)
        return -1;
    for (size_t i = 0; i < components->count; i++)
        if (submission_follow_config(program, i ? composition->submit->components[i - 1] : composition->submit,
                                     &components->items[i].request, config, err) < 0)
            return -1;
    return 0;
}

void composition_clear(struct composition *composition)
{
    client_close(&composition->client);
    text_clear(&composition->script);
    text_clear(&composition->environment);
    option_log_clear(&composition->log);
    arena_clear(&composition->memory);
}

int compose(const char *program, int argc, char **argv, bool needs_script, struct composition *composition,
            struct error *err)
{
    struct arena *arena = &composition->memory;
    struct settings *settings = arena_alloc(arena, WIRE_MAX_COMPONENTS, sizeof *settings);
    struct components components = { settings, .syntax = syntax, .arena = arena };
    struct command_line line = { argv, argc };
    components.syntax.log = &composition->log;
    if (gather(&line, needs_script, &components, &composition->script, err) < 0)
        return -1;
    given_report(program, &composition->log);
    if (build(program, &components, line, composition, err) < 0) {
        given_note_origins(&composition->log, err);
        return -1;
    }

    Submit *submit = composition->submit;
    submit->array = (char *)settings->array;
    if (settings->logs_in || export_needs_login(&settings->request.export))
        SET(submit->setup, login_environment, true);
    SET(submit, script, bytes_of_text(&composition->script));
    SET(submit, environment, bytes_of_text(&composition->environment));
    if (settings->requeue != REQUEUE_AS_CONFIGURED)
        SET(submit, requeue, settings->requeue == REQUEUE_YES);
    composition->names_cluster = settings->request.clusters;
    composition->is_parsable = settings->parsable;
    composition->is_quiet = settings->request.quiet;
    composition->is_test = settings->is_test;
    composition->waits = settings->waits;
    return 0;
}
