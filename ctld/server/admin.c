/* admin.c - node updates and reconfiguration, each all or nothing. */
#include "ctld/server/admin.h"

#include "common/config/keys.h"
#include "ctld/model/node.h"
#include "ctld/server/agents.h"
#include "ctld/server/workers.h"

enum { MAX_REASON_BYTES = 1024 };

static int check_update(const UpdateNodes *update, struct error *err)
{
    bool lifts = update->action == NODE_ACTION__RESUME || update->action == NODE_ACTION__UNDRAIN;
    if (!enum_name(&node_action__descriptor, update->action))
        return error_set(err, ERR_NODE_STATE, "this controller does not know that state");
    if (!lifts && (!update->reason || !*update->reason))
        return error_set(err, ERR_INVALID, "a node that is drained or set down needs a Reason");
    if (update->reason && strlen(update->reason) > MAX_REASON_BYTES)
        return error_set(err, ERR_INVALID, "Reason is longer than %d bytes", MAX_REASON_BYTES);
    return 0;
}

static int update_nodes(struct cluster *cluster, const UpdateNodes *update, uint32_t uid, struct error *err)
{
    size_t count = 0;
    AUTO_FREE struct node **nodes = NULL;
    if (check_update(update, err) < 0 || !(nodes = cluster_select_nodes(cluster, update->names, &count, err)))
        return -1;
    if (!count)
        return error_set(err, ERR_NO_NODE, "NodeName is empty");
    for (size_t i = 0; i < count; i++)
        if (node_check_action(cluster, nodes[i], update->action, err) < 0)
            return -1;
    for (size_t i = 0; i < count; i++)
        node_apply_action(cluster, nodes[i], update->action, update->reason, uid);
    return 0;
}

void admin_update_nodes(struct call *call)
{
    struct error err;
    if (update_nodes(call->server->cluster, call->request->update_nodes, call->link->identity.uid, &err) < 0)
        call_fail(call, &err);
    else
        call_succeed(call);
}

struct reload {
    struct server *server;
    struct call *call; /* NULL for SIGHUP */
    char *path;
    struct config *config;
    struct error err;
};

/* On a worker: the file may be on a slow file system, and users in a slow directory. */
static void read_config(void *self)
{
    struct reload *reload = self;
    reload->config = config_load(reload->path, CONFIG_WHOLE, &reload->err);
    if (reload->config && config_find_users(reload->config, &reload->err) < 0)
        config_destroy(TAKE(reload->config));
}

static int check_needs_no_restart(const struct config *old, const struct config *new, struct error *err)
{
    for (const struct key *key = cluster_keys; key->name; key++) {
        AUTO_FREE char *before = key_show(key, old), *after = key_show(key, new);
        if (key->needs_restart && strcmp(before, after) != 0)
            return error_set(err, ERR_CONFIG, "%s changes from %s to %s, which takes a restart of the controller",
                             key->name, before, after);
    }
    return 0;
}

static int apply(struct server *server, struct config *config, struct error *err)
{
    if (check_needs_no_restart(server->config, config, err) < 0 ||
        cluster_configure(server->cluster, config, err) < 0) {
        config_destroy(config);
        return -1;
    }
    config_destroy(server->config);
    server->config = config;
    log_set_level(config->controller_log_level);
    log_info("reconfigured from %s", config->path);
    agents_reconfigured(server);
    return 0;
}

static void on_config_read(void *self)
{
    AUTO_FREE struct reload *reload = self;
    struct server *server = reload->server;
    struct call *call = reload->call;
    free(reload->path);
    server_touch(server);
    if (!reload->config || apply(server, reload->config, &reload->err) < 0) {
        error_prefix(&reload->err, "nothing was changed");
        log_error("reconfigure: %s", reload->err.text);
        if (call)
            call_fail(call, &reload->err);
        return;
    }
    for (size_t i = 0; i < server->config->warnings.count; i++) {
        log_warning("%s", server->config->warnings.items[i]);
        if (call)
            strings_add(&call->warnings, server->config->warnings.items[i]);
    }
    if (call)
        call_succeed(call);
}

static void start_reload(struct server *server, struct call *call)
{
    struct reload *reload = xcalloc(1, sizeof *reload);
    *reload = (struct reload){ .server = server, .call = call, .path = xstrdup(server->config->path) };
    workers_run(server->lookups, read_config, on_config_read, reload);
}

void admin_reconfigure(struct call *call)
{
    call->is_with_worker = true;
    start_reload(call->server, call);
}

void admin_reload(struct server *server)
{
    start_reload(server, NULL);
}
