/* worker.c - before each task, looks whether the script has been edited. It blocks freely: the controller keeps time.
 */
#include "ctld/hook/worker.h"

#include "common/base/files.h"
#include "common/wire/frame.h"
#include "ctld/hook/script.h"

#include <fcntl.h>
#include <libgen.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uthash.h>

struct worker {
    struct script *script; /* or NULL */
    struct text source;
    char *stamp; /* of the file as it was loaded; NULL if the last good one was */
};

/* Along with all that the script has started. */
static void leave(int signal)
{
    kill(0, SIGKILL);
}

static void send_news(HookNews__BodyCase kind, void *body)
{
    HookNews news = HOOK_NEWS__INIT;
    news.body_case = kind;
    news.ruling = body; /* a union of pointers */
    if (frame_send(WORKER_FD, &news) < 0)
        leave(0);
}

static void send_log(enum log_level level, const char *text)
{
    HookLog log = HOOK_LOG__INIT;
    log.level = level;
    log.text = (char *)text;
    send_news(HOOK_NEWS__BODY_LOG, &log);
}

/* It changes with the text, and also when the file is only touched, as it may be to have its modules read again. */
static char *stamp_of(const char *path, const struct text *source)
{
    struct stat file = { 0 };
    unsigned hash;
    stat(path, &file);
    HASH_VALUE(text_get(source), source->length, hash);
    return xasprintf("%lld.%ld %zu %x", (long long)file.st_mtim.tv_sec, file.st_mtim.tv_nsec, source->length, hash);
}

static bool is_same_text(const struct text *a, const struct text *b)
{
    return a->length == b->length && memcmp(text_get(a), text_get(b), a->length) == 0;
}

static int adopt(struct worker *worker, const HookTask *task, const struct text *source, const char *stamp,
                 struct error *err)
{
    struct script *script = script_load(source, task, send_log, err);
    if (!script)
        return -1;
    script_destroy(worker->script);
    worker->script = script;
    text_truncate(&worker->source, 0);
    text_add_bytes(&worker->source, text_get(source), source->length);
    xstrset(&worker->stamp, stamp);
    return 0;
}

/* For the other workers, and for the controller's next start. */
static void keep_as_last_good(const struct worker *worker, const HookTask *task)
{
    const char *path = task->last_good;
    AUTO_FREE char *copy = xstrdup(path);
    AUTO_CLOSE int folder = open(dirname(copy), O_RDONLY | O_CLOEXEC);
    AUTO_TEXT struct text kept = { 0 };
    struct error err;
    flock(folder, LOCK_EX);
    AUTO_FREE char *stamp = stamp_of(task->script, &worker->source);
    if (!same_string(stamp, worker->stamp)) /* a newer one has come while this one loaded */
        return;
    if (file_read(path, SCRIPT_MAX_BYTES, &kept, &err) == 0 && is_same_text(&kept, &worker->source))
        return;
    if (file_replace(path, worker->source.data, worker->source.length, 0600, &err) < 0)
        send_log(LEVEL_ERROR, err.text);
    else
        send_log(LEVEL_INFO, "this version has loaded, and is in force");
}

static int try_file(struct worker *worker, const HookTask *task, bool insists, struct error *err)
{
    AUTO_TEXT struct text source = { 0 };
    int rc = file_read(task->script, SCRIPT_MAX_BYTES, &source, err);
    AUTO_FREE char *stamp = stamp_of(task->script, &source);
    if (worker->script && same_string(stamp, worker->stamp))
        return 0;
    if (same_string(stamp, task->shunned) && !insists)
        return -1;
    send_news(HOOK_NEWS__BODY_LOADING, stamp);
    if (rc == 0 && (rc = adopt(worker, task, &source, stamp, err)) == 0)
        keep_as_last_good(worker, task);
    send_news(HOOK_NEWS__BODY_LOADED, rc < 0 ? err->text : "");
    return rc;
}

static int choose_script(struct worker *worker, const HookTask *task, struct error *err)
{
    AUTO_TEXT struct text good = { 0 };
    /* With nothing to fall back on, each task is another chance: what the script needs may be there by now. */
    bool has_good = access(task->last_good, R_OK) == 0;
    if (try_file(worker, task, !has_good && !worker->script, err) == 0)
        return 0;
    if (has_good && file_read(task->last_good, SCRIPT_MAX_BYTES, &good, err) == 0 &&
        !(worker->script && is_same_text(&good, &worker->source)))
        adopt(worker, task, &good, NULL, err);
    return worker->script ? 0 : -1;
}

static void serve(struct worker *worker, HookTask *task, struct arena *arena)
{
    HookRuling ruling = HOOK_RULING__INIT;
    struct error err;
    if (choose_script(worker, task, &err) < 0)
        ruling.failure = arena_take(arena, xasprintf("no version of it loads: %s", err.text));
    else if ((task->submit || task->update) && !script_rule(worker->script, task, &ruling, arena))
        script_destroy(TAKE(worker->script));
    struct mallinfo2 heap = mallinfo2(); /* which compiled modules use too */
    SET(&ruling, is_last, (heap.uordblks + heap.hblkhd) >> 20 > SCRIPT_MAX_MEMORY_MIB);
    send_news(HOOK_NEWS__BODY_RULING, &ruling);
}

int worker_main(void)
{
    struct worker worker = { 0 };
    AUTO_CLOSE int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    write_all(score, "1000", strlen("1000")); /* a compiled module or a command knows no limit on memory */
    close_variable(&score);
    fcntl(WORKER_FD, F_SETFD, FD_CLOEXEC);
    prctl(PR_SET_NAME, WORKER_NAME);
    signal(SIGTERM, leave);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    for (;;) {
        AUTO_ARENA struct arena arena = { 0 };
        HookTask *task = frame_receive(WORKER_FD, &hook_task__descriptor, &arena);
        if (!task)
            break;
        serve(&worker, task, &arena);
    }
    script_destroy(worker.script);
    text_clear(&worker.source);
    free(worker.stamp);
    return EXIT_SUCCESS;
}
