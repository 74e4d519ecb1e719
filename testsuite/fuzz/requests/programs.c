/* programs.c - the site's programs, which only exit, and a submit hook that lets each request pass as it is. */
#include "common/base/program.h"
#include "ctld/hook/script.h"
#include "ctld/server/hooks.h"
#include "ctld/server/workers.h"
#include "testsuite/fuzz/requests/outside.h"

#include <stdlib.h>

static int next_status;

void fake_programs_exit_with(int status)
{
    next_status = status;
}

int program_run(const struct program *program, struct error *err)
{
    if (program->end)
        program->end->status = next_status;
    return next_status ? error_set(err, ERR_SYSTEM, "%s has exited with %d", program->path, next_status) : 0;
}

int program_run_each(const struct program *program, struct error *err)
{
    return program_run(program, err);
}

int script_check(const char *path, struct error *err)
{
    return 0;
}

struct hooks {
    struct workers *workers;
};

struct question {
    const HookTask *task;
    struct link *const *asker;
    ruling_fn *done;
    void *context;
    HookRuling ruling;
};

static void rule(void *self)
{
    struct question *question = self;
    question->ruling.submit = question->task->submit;
    question->ruling.update = question->task->update;
}

static void on_ruled(void *self)
{
    AUTO_FREE struct question *question = self;
    AUTO_ARENA struct arena memory = { 0 };
    question->done(question->context, *question->asker ? message_copy(&question->ruling, &memory) : NULL, &memory);
}

void hooks_ask(struct hooks *hooks, HookTask *task, struct link *const *asker, ruling_fn *done, void *context)
{
    const struct question question = { task, asker, done, context, HOOK_RULING__INIT };
    workers_run(hooks->workers, rule, on_ruled, xmemdup(&question, sizeof question));
}

struct hooks *hooks_create(struct server *server)
{
    return xmemdup(&(struct hooks){ workers_create(server->base, 1) }, sizeof(struct hooks));
}

void hooks_renew(struct hooks *hooks)
{
}

void hooks_destroy(struct hooks *hooks)
{
    if (hooks)
        workers_destroy(hooks->workers);
    free(hooks);
}
