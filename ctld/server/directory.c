/* directory.c - asks the name service, on a worker. */
#include "ctld/server/directory.h"

#include "common/base/loop.h"
#include "common/base/users.h"
#include "ctld/model/access.h"
#include "ctld/model/job.h"
#include "ctld/server/complaints.h"

enum { FRESH_MS = 1000, PATIENCE_MS = 2000, RETRY_MS = 10000, MAX_OUTSTANDING = 1000 };

struct directory {
    struct server *server;
    struct strings groups; /* it never shrinks, so that an answer suits both the old rules and the new */
    struct event *refresh;
    size_t outstanding;
};

struct inquiry {
    struct directory *directory;
    struct strings groups, missing, failed;
    struct owner *owners;
    char **answers; /* beside the owners; NULL where the name service has failed */
    size_t count;
    uint64_t link; /* whose call waits for it, or 0 */
    directory_fn *done;
    void *context;
};

static char *groups_of(const struct inquiry *inquiry, struct owner owner, const gid_t *gids)
{
    size_t count;
    AUTO_FREE gid_t *own = user_groups(owner.uid, owner.gid, &count);
    struct text names = { 0 };
    for (size_t i = 0; own && i < inquiry->groups.count; i++)
        for (size_t each = 0; each < count; each++)
            if (own[each] == gids[i])
                text_add_item(&names, ",", inquiry->groups.items[i]);
    return own ? text_take(&names) : NULL;
}

/* On a worker. */
static void look_up(void *self)
{
    struct inquiry *inquiry = self;
    AUTO_FREE gid_t *gids = xcalloc(inquiry->groups.count, sizeof *gids);
    for (size_t i = 0; i < inquiry->groups.count; i++) {
        if (group_find(inquiry->groups.items[i], &gids[i]) < 0)
            strings_add(&inquiry->failed, inquiry->groups.items[i]);
        else if (gids[i] == NO_GROUP)
            strings_add(&inquiry->missing, inquiry->groups.items[i]);
    }
    for (size_t i = 0; i < inquiry->count; i++)
        inquiry->answers[i] = groups_of(inquiry, inquiry->owners[i], gids);
}

static void on_patience_over(evutil_socket_t fd, short what, void *self)
{
    struct call *call = self;
    complaints_log(call->server->complaints, LEVEL_WARNING, "the name service is slow to give the groups of uid %u",
                   call->uid);
    event_drop(&call->timer);
    call_resume(call);
}

/* For whatever could not be looked up, the last answer stands. Returns whether there is news. */
static bool learn(struct cluster *cluster, struct owner owner, const char *answer, const struct strings *failed)
{
    const struct membership *known = access_find(cluster, owner);
    AUTO_TEXT struct text groups = { 0 };
    if (!answer)
        return false;
    text_add(&groups, answer);
    for (size_t i = 0; known && i < failed->count; i++)
        if (list_contains(known->groups, failed->items[i], strlen(failed->items[i])))
            text_add_item(&groups, ",", failed->items[i]);
    return access_learn(cluster, owner, text_get(&groups));
}

static void on_answers(void *self)
{
    AUTO_FREE struct inquiry *inquiry = self;
    struct server *server = inquiry->directory->server;
    struct link *link = link_find(server, inquiry->link);
    struct call *call = link && link->call && link->call->state == inquiry && link->call->timer ? link->call : NULL;
    bool has_news = false, has_failed = inquiry->failed.count;
    if (server->journal)
        server_touch(server);
    for (size_t i = 0; i < inquiry->count; i++) {
        AUTO_FREE char *groups = inquiry->answers[i];
        bool may_have_jobs = !call || access_find(server->cluster, inquiry->owners[i]);
        has_news |= learn(server->cluster, inquiry->owners[i], groups, &inquiry->failed) && may_have_jobs;
        has_failed |= !groups;
    }
    if (has_news)
        access_review(server->cluster);
    inquiry->directory->outstanding--;
    if (call) {
        event_drop(&call->timer);
        call_resume(call);
    }
    if (inquiry->done)
        inquiry->done(inquiry->context, &inquiry->missing);
    if (has_failed) {
        complaints_log(server->complaints, LEVEL_WARNING,
                       "the name service has failed to give %.80s; its last answer stands",
                       inquiry->failed.count ? inquiry->failed.items[0] : "a user's groups");
        timer_start(inquiry->directory->refresh, RETRY_MS);
    }
    strings_clear(&inquiry->failed);
    strings_clear(&inquiry->groups);
    strings_clear(&inquiry->missing);
    free(inquiry->owners);
    free(inquiry->answers);
}

static struct inquiry *inquire(struct directory *directory, struct inquiry wanted)
{
    struct inquiry *inquiry = xmemdup(&wanted, sizeof wanted);
    inquiry->directory = directory;
    inquiry->answers = xcalloc(inquiry->count, sizeof *inquiry->answers);
    for (size_t i = 0; i < directory->groups.count; i++)
        strings_add(&inquiry->groups, directory->groups.items[i]);
    directory->outstanding++;
    workers_run(directory->server->lookups, look_up, on_answers, inquiry);
    return inquiry;
}

bool directory_knows_caller(struct call *call, void (*handle)(struct call *call))
{
    struct directory *directory = call->server->directory;
    const struct cluster *cluster = call->server->cluster;
    struct owner owner = call_owner(call);
    const struct membership *known = access_find(cluster, owner);
    bool has_asked = call->has_asked_directory;
    call->has_asked_directory = true;
    if (!directory->groups.count || has_asked || link_is_admin(call->link) ||
        directory->outstanding > MAX_OUTSTANDING ||
        (known && known->groups && cluster->now.service_ms - known->learned_ms < FRESH_MS))
        return true;
    call->resume = handle;
    call->state = inquire(
        directory, (struct inquiry){ .owners = xmemdup(&owner, sizeof owner), .count = 1, .link = call->link->id });
    call->timer = timer_new(call->server->base, on_patience_over, call);
    timer_start(call->timer, PATIENCE_MS);
    return false;
}

void directory_add_groups(struct directory *directory, const char *groups)
{
    AUTO_STRINGS struct strings names = { 0 };
    strings_split(&names, groups && strcasecmp(groups, "ALL") != 0 ? groups : "", ",");
    for (size_t i = 0; i < names.count; i++)
        if (!strings_contain(directory->groups.items, directory->groups.count, names.items[i]))
            strings_add(&directory->groups, names.items[i]);
}

void directory_refresh(struct directory *directory, directory_fn *done, void *context)
{
    struct cluster *cluster = directory->server->cluster;
    struct inquiry all = { .done = done, .context = context };
    if (!directory->groups.count) {
        done(context, &all.missing);
        return;
    }
    for (const struct job *job = cluster->jobs; job; job = job->hh.next)
        if (!access_find(cluster, job_owner(job)))
            access_learn(cluster, job_owner(job), NULL);
    for (const struct membership *each = cluster->memberships; each; each = each->hh.next)
        ARRAY_PUSH(all.owners, all.count, each->owner);
    inquire(directory, all);
}

void directory_warn_of(const struct strings *missing, const char *groups, struct strings *warnings)
{
    for (size_t i = 0; i < missing->count; i++)
        if (list_contains(groups, missing->items[i], strlen(missing->items[i])))
            strings_add_take(warnings,
                             xasprintf("AllowGroups names %.80s, and there is no such group", missing->items[i]));
}

void directory_reconfigured(struct directory *directory)
{
    uint32_t pause_s = directory->server->config->group_update_s;
    if (pause_s)
        timer_start(directory->refresh, pause_s * INT64_C(1000));
    else
        event_del(directory->refresh);
}

static void on_refreshed(void *directory, const struct strings *missing)
{
    directory_reconfigured(directory);
}

static void on_first_answers(void *self, const struct strings *missing)
{
    struct directory *directory = self;
    AUTO_STRINGS struct strings warnings = { 0 };
    for (size_t i = 0; i < directory->server->config->partition_count; i++)
        directory_warn_of(missing, directory->server->cluster->partitions[i].config->groups, &warnings);
    for (size_t i = 0; i < warnings.count; i++)
        log_warning("%s", warnings.items[i]);
    directory_reconfigured(directory);
}

static void on_refresh_due(evutil_socket_t fd, short what, void *self)
{
    struct directory *directory = self;
    directory_refresh(directory, on_refreshed, directory);
}

struct directory *directory_create(struct server *server)
{
    struct directory *directory = xcalloc(1, sizeof *directory);
    *directory = (struct directory){ server, .refresh = timer_new(server->base, on_refresh_due, directory) };
    for (size_t i = 0; i < server->config->partition_count; i++)
        directory_add_groups(directory, server->cluster->partitions[i].config->groups);
    directory_refresh(directory, on_first_answers, directory);
    workers_wait(server->lookups, PATIENCE_MS);
    return directory;
}

void directory_destroy(struct directory *directory)
{
    if (!directory)
        return;
    event_free(directory->refresh);
    strings_clear(&directory->groups);
    free(directory);
}
