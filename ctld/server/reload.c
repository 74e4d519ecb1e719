/* reload.c - all that may block comes first: the files, then the groups. The change itself is made in one turn. */
#include "ctld/server/reload.h"

#include "ctld/check.h"
#include "ctld/sched/preview.h"
#include "ctld/server/agents.h"
#include "ctld/server/directory.h"
#include "ctld/server/hooks.h"
#include "ctld/server/journal.h"
#include "ctld/server/purge.h"

struct reload {
    struct server *server;
    struct call *call; /* NULL for SIGHUP */
    bool is_preview;
    char *path;
    struct config *config;
};

/* On a worker: the files may be on a slow file system, and users in a slow directory. */
static void read_files(void *self)
{
    struct reload *reload = self;
    struct config *config = reload->config = config_read(reload->path, CONFIG_WHOLE);
    struct error err;
    if (check_other_files(config, &err) < 0)
        remark_warning(&config->remarks, NULL, "%s", err.text);
    if (config_find_users(config, &err) < 0)
        remark_error(&config->remarks, NULL, "%s", err.text);
}

static void end(struct reload *reload)
{
    config_destroy(reload->config);
    free(reload->path);
    free(reload);
}

static void refuse(struct reload *reload, struct error *err)
{
    AUTO_STRINGS struct strings lines = { 0 };
    const char *outcome = reload->is_preview ? "a reconfigure would be refused" : "nothing was changed";
    strings_split(&lines, err->text, "\n");
    for (size_t i = 0; !reload->is_preview && i < lines.count; i++)
        log_error("reconfigure: %s: %s", outcome, lines.items[i]);
    error_prefix(err, "%s", outcome);
    if (reload->call)
        call_fail(reload->call, err);
    end(reload);
}

static void warn(const struct reload *reload, const struct strings *lines)
{
    for (size_t i = 0; i < lines->count; i++) {
        if (!reload->is_preview)
            log_warning("%s", lines->items[i]);
        if (reload->call)
            strings_add(&reload->call->warnings, lines->items[i]);
    }
}

static void report(struct call *call, const struct preview *preview)
{
    const struct strings *const parts[] = { &preview->changes, &preview->delays, &preview->losses, &preview->gains };
    AUTO_STRINGS struct strings lines = { 0 };
    for (size_t part = 0; part < COUNT_OF(parts); part++)
        for (size_t i = 0; i < parts[part]->count; i++)
            strings_add(&lines, parts[part]->items[i]);
    if (!lines.count)
        strings_add(&lines, "nothing would change");
    for (size_t i = 0; i < preview->overruled.count; i++)
        strings_add(&lines, preview->overruled.items[i]);
    call->reply.report = lines.items;
    call->reply.n_report = lines.count;
    call_succeed(call);
}

static void apply(struct reload *reload, const struct preview *preview)
{
    struct server *server = reload->server;
    struct config *old = server->config;
    cluster_configure(server->cluster, reload->config, &(struct error){ 0 });
    server->config = reload->config;
    purge_wake(server->purge);
    reload->config = old;
    log_set_level(server->config->controller_log_level);
    for (size_t i = 0; i < preview->changes.count; i++)
        log_info("reconfigure: %s", preview->changes.items[i]);
    log_info("reconfigured from %s", server->config->path);
    warn(reload, &preview->delays);
    warn(reload, &preview->overruled);
    warn(reload, &preview->losses);
    agents_reconfigured(server);
    hooks_renew(server->hooks);
    directory_reconfigured(server->directory);
    if (reload->call)
        call_succeed(reload->call);
}

static void on_groups_known(void *self, const struct strings *missing)
{
    struct reload *reload = self;
    struct server *server = reload->server;
    struct config *config = reload->config;
    const char *failure = reload->is_preview ? NULL : journal_failure(server->journal);
    AUTO_PREVIEW struct preview preview = { 0 };
    struct error err;
    server_touch(server);
    if ((failure && error_set(&err, ERR_STORAGE, "%s", failure)) ||
        preview_make(server->cluster, config, &preview, &err) < 0 ||
        (!reload->is_preview && server->follower.follow &&
         server->follower.follow(server->follower.context, config, &err) < 0)) {
        refuse(reload, &err);
        return;
    }
    for (size_t i = 0; i < config->partition_count; i++)
        directory_warn_of(missing, config->partitions[i].groups, &config->remarks.warnings);
    warn(reload, &config->remarks.warnings);
    if (reload->is_preview)
        report(reload->call, &preview);
    else
        apply(reload, &preview);
    end(reload);
}

static void on_files_read(void *self)
{
    struct reload *reload = self;
    struct error err;
    if (remarks_check(&reload->config->remarks, &err) < 0) {
        server_touch(reload->server);
        refuse(reload, &err);
        return;
    }
    for (size_t i = 0; i < reload->config->partition_count; i++)
        directory_add_groups(reload->server->directory, reload->config->partitions[i].groups);
    directory_refresh(reload->server->directory, on_groups_known, reload);
}

/* One worker takes each of the two steps in order, so an older reading cannot overtake a newer one. */
static void begin(struct server *server, struct call *call, bool is_preview)
{
    struct reload reload = { server, call, is_preview, xstrdup(server->config->path) };
    if (call)
        call->is_with_worker = true;
    workers_run(server->lookups, read_files, on_files_read, xmemdup(&reload, sizeof reload));
}

void reload_for_call(struct call *call)
{
    begin(call->server, call, false);
}

void reload_preview(struct call *call)
{
    begin(call->server, call, true);
}

void reload_for_signal(struct server *server)
{
    begin(server, NULL, false);
}
