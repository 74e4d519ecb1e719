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
    .operands = "[SCRIPT [ARGUMENT...]]",
    .version = SLURM_VERSION_LINE,
    .stops_at_operand = true,
    .tables = { { request_option_rows, offsetof(struct settings, request) }, { options } },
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

static int take_directive(void *settings, int argc, char **argv, struct error *err)
{
    int operand = options_parse(&syntax, argc, argv, settings, err);
    if (operand >= 0 && operand < argc)
        return error_set(err, ERR_USAGE,
                         "'%.80s' is not an option; quote a value with spaces, and begin a comment with #",
                         argv[operand]);
    return operand;
}

/* Returns the index of the script's name, which is argc if there is none. */
static int gather(int argc, char **argv, bool needs_script, struct settings *settings, struct text *script,
                  struct arena *arena, struct error *err)
{
    struct settings first_look = { REQUEST_OPTIONS_INIT };
    int operand = options_parse(&syntax, argc, argv, &first_look, err);
    if (operand == argc && !needs_script && !first_look.wrap)
        first_look.wrap = "true";
    if (operand < 0 || read_script(argv[operand], first_look.wrap, script, err) < 0)
        return -1;
    const char *name = argv[operand] ? argv[operand] : "standard input";
    if (!first_look.wrap && script_directives(text_get(script), name, arena, take_directive, settings, err) < 0)
        return -1;
    if (settings->wrap)
        return error_set(err, ERR_USAGE, "%s: --wrap belongs on the command line", name);
    settings->request.memory.is_fresh = false;
    if (options_from_environment(&syntax, "SBATCH", settings, err) < 0)
        return -1;
    settings->request.memory.is_fresh = false;
    return options_parse(&syntax, argc, argv, settings, err);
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
    struct settings *settings = arena_memdup(arena, &(struct settings){ REQUEST_OPTIONS_INIT }, sizeof *settings);
    int operand = gather(argc, argv, needs_script, settings, &composition->script, arena, err);
    if (operand < 0)
        return -1;
    if (settings->wrap && !settings->request.name)
        settings->request.name = "wrap";
    Submit *submit = request_build(program, &settings->request, argv + operand, (size_t)(argc - operand), arena, err);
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
