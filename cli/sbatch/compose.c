/* compose.c - the command line overrides SBATCH_* variables, which override #SBATCH lines. */
#include "cli/sbatch/compose.h"

#include "cli/commands.h"
#include "cli/request.h"
#include "cli/sbatch/script.h"
#include "cli/wishes.h"
#include "common/base/files.h"

#include <fcntl.h>
#include <unistd.h>

enum requeue_wish { REQUEUE_AS_CONFIGURED, REQUEUE_YES, REQUEUE_NO };

struct settings {
    struct request_options request;
    const char *wrap, *array;
    bool parsable, is_test, waits, logs_in;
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

#define AT(field) .offset = offsetof(struct settings, field)
static const struct cli_option options[] = {
    { "wrap", 0, "COMMAND", option_verbatim, AT(wrap), NULL, "run this shell command instead of a script" },
    { "array", 'a', "INDEXES[%N]", option_string, AT(array), "ARRAY_INX", "run once for each index, N at a time", 1 },
    { "kill-on-invalid-dep", 0, "yes|no", wishes_set_kill_on_invalid_dependency, AT(request.wishes), NULL,
      "no keeps a job whose dependency has failed", 1 },
    { "export-file", 0, "FILE", option_string, AT(request.export.file), NULL, "take the variables from FILE", 1 },
    { "get-user-env", 0, "[=ANY]", option_flag, AT(logs_in), "GET_USER_ENV", "start from the login's variables", 1 },
    { "wait", 'W', NULL, option_flag, AT(waits), "WAIT", "return when the job has ended, with its status", 1 },
    { "test-only", 0, NULL, option_flag, AT(is_test), NULL, "say when and where it would start, and submit nothing",
      2 },
    { "parsable", 0, NULL, option_flag, AT(parsable), NULL, "print only the job's id" },
    { "requeue", 0, NULL, set_requeue, AT(requeue), "REQUEUE", "let a node failure or scontrol run the job again" },
    { "no-requeue", 0, NULL, set_no_requeue, AT(requeue), "NO_REQUEUE", "do not" },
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
                { options } },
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
    return script_check(script, err);
}

/* One for each component of a heterogeneous job. */
struct components {
    struct settings *items; /* with room for the most there can be */
    size_t count;
};

static int add_component(struct components *components, struct error *err)
{
    if (components->count == WIRE_MAX_COMPONENTS)
        return error_set(err, ERR_USAGE, "a heterogeneous job has at most %d components", WIRE_MAX_COMPONENTS);
    components->items[components->count++] = (struct settings){ REQUEST_OPTIONS_INIT };
    return 0;
}

static int take_directive(void *self, int argc, char **argv, struct error *err)
{
    struct components *components = self;
    if (argc > 1 && list_contains_any_case("hetjob,packjob", argv[1]))
        return argc > 2 ? error_set(err, ERR_USAGE, "%s stands on a line of its own", argv[1])
                        : add_component(components, err);
    struct settings *settings = &components->items[components->count - 1];
    int operand = options_parse(&syntax, argc, argv, settings, err);
    if (operand >= 0 && operand < argc)
        return error_set(err, ERR_USAGE,
                         "'%.80s' is not an option; quote a value with spaces, and begin a comment with #",
                         argv[operand]);
    return settings->wrap ? error_set(err, ERR_USAGE, "--wrap belongs on the command line") : operand;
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
        if (options_from_environment(&syntax, "SBATCH", settings, err) < 0)
            return -1;
        settings->request.memory.is_fresh = false;
        if (has_next && (has_next = request_parse_component(&syntax, line, settings, err)) < 0)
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
        whole->request.quiet |= later->request.quiet;
    }
}

/* Leaves the line at the script's name, if there is one. */
static int gather(struct command_line *line, bool needs_script, struct components *components, struct text *script,
                  struct arena *arena, struct error *err)
{
    struct settings first_look = { REQUEST_OPTIONS_INIT };
    struct command_line rest = *line;
    for (int has_next = true; has_next; first_look.request.memory.is_fresh = false)
        if ((has_next = request_parse_component(&syntax, &rest, &first_look, err)) < 0)
            return -1;
    if (!rest.count && !needs_script && !first_look.wrap)
        first_look.wrap = "true";
    const char *path = rest.words[0];
    if (read_script(path, first_look.wrap, script, err) < 0 || add_component(components, err) < 0 ||
        (!first_look.wrap && script_directives(text_get(script), path ? path : "standard input", arena, take_directive,
                                               components, err) < 0) ||
        override(components, line, err) < 0)
        return -1;
    share_out(components);
    return 0;
}

static Submit *build(const char *program, const struct components *components, struct command_line operands,
                     struct arena *arena, struct error *err)
{
    Submit *whole = NULL;
    for (struct settings *each = components->items; each < components->items + components->count; each++) {
        if (components->items->wrap && !each->request.name)
            each->request.name = "wrap";
        Submit *submit = request_build(program, &each->request, operands.words, (size_t)operands.count, arena, err);
        if (!submit)
            return NULL;
        if (whole)
            request_add_component(whole, submit, arena);
        else
            whole = submit;
    }
    return whole;
}

void composition_clear(struct composition *composition)
{
    client_close(&composition->client);
    text_clear(&composition->script);
    text_clear(&composition->environment);
    arena_clear(&composition->memory);
}

int compose(const char *program, int argc, char **argv, bool needs_script, struct composition *composition,
            struct error *err)
{
    struct arena *arena = &composition->memory;
    struct settings *settings = arena_alloc(arena, WIRE_MAX_COMPONENTS, sizeof *settings);
    struct components components = { settings };
    struct command_line line = { argv, argc };
    if (gather(&line, needs_script, &components, &composition->script, arena, err) < 0)
        return -1;
    Submit *submit = build(program, &components, line, arena, err);
    struct client *client = composition->client = submit ? client_open(program, NULL, err) : NULL;
    if (!client ||
        export_environment(&settings->request.export, client_config(client), &composition->environment, err) < 0)
        return -1;

    request_follow_config(submit, &settings->request, client_config(client));
    submit->array = (char *)settings->array;
    if (settings->logs_in || export_needs_login(&settings->request.export))
        SET(submit->setup, login_environment, true);
    SET(submit, script, bytes_of_text(&composition->script));
    SET(submit, environment, bytes_of_text(&composition->environment));
    if (settings->requeue != REQUEUE_AS_CONFIGURED)
        SET(submit, requeue, settings->requeue == REQUEUE_YES);
    composition->submit = submit;
    composition->is_parsable = settings->parsable;
    composition->is_quiet = settings->request.quiet;
    composition->is_test = settings->is_test;
    composition->waits = settings->waits;
    return 0;
}
