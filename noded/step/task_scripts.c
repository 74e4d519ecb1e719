/* task_scripts.c - the site's come first before a task, and last after it. */
#include "noded/step/task_scripts.h"

#include "common/base/files.h"
#include "common/base/program.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *trim(char *text)
{
    for (size_t length = strlen(text); length && isspace((unsigned char)text[length - 1]);)
        text[--length] = '\0';
    return text + strspn(text, " \t");
}

static void export(char *rest)
{
    const char *name = trim(strsep(&rest, "="));
    if (rest)
        setenv(name, trim(rest), 1);
}

static void unset(char *rest)
{
    unsetenv(trim(rest));
}

static void print(char *rest)
{
    AUTO_FREE char *line = xasprintf("%s\n", trim(rest));
    write_all(STDOUT_FILENO, line, strlen(line));
}

static void follow(char *line)
{
    static const struct {
        const char *word;
        void (*act)(char *rest);
    } verbs[] = { { "export", export }, { "unset", unset }, { "print", print } };
    char *rest = line + strspn(line, " \t");
    const char *word = strsep(&rest, " \t");
    for (size_t i = 0; rest && i < COUNT_OF(verbs); i++)
        if (strcmp(word, verbs[i].word) == 0)
            verbs[i].act(rest);
}

static int run(const SiteScript *script, const char *context, struct text *output, struct error *err)
{
    if (!script || !script->path)
        return 0;
    setenv("SLURM_SCRIPT_CONTEXT", context, 1);
    const struct program program = { script->path, .environment = environ, .timeout_s = script->timeout_s,
                                     .output = output };
    int rc = program_run(&program, err);
    unsetenv("SLURM_SCRIPT_CONTEXT");
    return rc < 0 ? error_prefix(err, "%s failed", script->key) : 0;
}

static int run_prolog(const SiteScript *script, struct error *err)
{
    AUTO_TEXT struct text output = { 0 };
    int rc = run(script, "prolog_task", &output, err);
    for (char *rest = output.data; rest;)
        follow(strsep(&rest, "\n"));
    return rc;
}

int task_scripts_before(const struct task_plan *plan, struct error *err)
{
    const SiteScript own = { .key = "--task-prolog",
                             .path = plan->start ? plan->start->task_prolog : NULL,
                             .timeout_s = plan->launch->script_timeout_s };
    return run_prolog(plan->launch->task_prolog, err) < 0 ? -1 : run_prolog(&own, err);
}

int task_scripts_after(const struct task_plan *plan, struct error *err)
{
    const SiteScript own = { .key = "--task-epilog",
                             .path = plan->start ? plan->start->task_epilog : NULL,
                             .timeout_s = plan->launch->script_timeout_s };
    int rc = run(&own, "epilog_task", NULL, err);
    return run(plan->launch->task_epilog, "epilog_task", NULL, err) < 0 ? -1 : rc;
}
