/* sbatch.c - does what sbatch does with its options, short of sending them. */
#include "testsuite/unit/sbatch.h"

#include "cli/submission.h"
#include "testsuite/unit/world.h"

#include <check.h>
#include <stdio.h>
#include <string.h>

static char *unquote(const char *word)
{
    char *bare = arena_alloc(&world.arena, strlen(word) + 1, 1);
    for (char *end = bare; *word; word++)
        if (*word != '\'')
            *end++ = *word;
    return bare;
}

/* Its warnings would bury the output of the tests. */
static Submit *build_quietly(struct request_options *options)
{
    FILE *real = stderr;
    stderr = must(fopen("/dev/null", "we"));
    Submit *message = submission_build("sbatch", options, (struct command_line){ 0 }, &world.arena, &world.err);
    fclose(stderr);
    stderr = real;
    return message;
}

static Submit *parse_component(const char *options)
{
    static const struct cli_syntax syntax = { .program = "sbatch",
                                              .tables = { { request_option_rows }, { request_launch_rows } } };
    struct request_options settings = REQUEST_OPTIONS_INIT;
    AUTO_STRINGS struct strings words = { 0 };
    strings_add(&words, "sbatch");
    strings_split(&words, options, " ");
    char **argv = arena_alloc(&world.arena, words.count + 1, sizeof *argv);
    for (size_t i = 0; i < words.count; i++)
        argv[i] = unquote(words.items[i]);

    int operand = options_parse(&syntax, (int)words.count, argv, &settings, &world.err);
    if (operand >= 0 && argv[operand])
        operand = error_set(&world.err, ERR_USAGE, "'%s' is not an option", argv[operand]);
    Submit *message = operand < 0 ? NULL : build_quietly(&settings);
    if (message)
        message->has_script = true;
    return message;
}

Submit *sbatch_parse(const char *options)
{
    const char *colon = strstr(options, " : ");
    Submit *whole =
        parse_component(colon ? arena_take(&world.arena, xstrndup(options, (size_t)(colon - options))) : options);
    Submit *rest = whole && colon ? sbatch_parse(colon + strlen(" : ")) : NULL;
    for (size_t i = 0; rest && i <= rest->n_components; i++)
        submission_add_component(whole, i ? rest->components[i - 1] : rest, &world.arena);
    return colon && !rest ? NULL : whole;
}

uint32_t sbatch_as(uint32_t uid, const char *options)
{
    return submit_message_of(uid, must(sbatch_parse(options)));
}

uint32_t sbatch(const char *options)
{
    uint32_t id = sbatch_as(USER, options);
    ck_assert_msg(id, "%s", world.err.text);
    return id;
}
