/* admin.c - fetches what a decree needs, and puts it before the core. */
#include "ctld/server/admin.h"

#include "ctld/sched/decree.h"
#include "ctld/server/agents.h"
#include "ctld/server/directory.h"

void admin_update_nodes(struct call *call)
{
    struct petition petition = call_petition(call);
    struct error err;
    if (decree_nodes(call->server->cluster, call->request->update_nodes, &petition, &err) < 0)
        call_fail(call, &err);
    else
        call_succeed(call);
}

void admin_create_nodes(struct call *call)
{
    struct petition petition = call_petition(call);
    struct error err;
    if (decree_create_nodes(call->server->cluster, call->request->create_nodes, &petition, &err) < 0)
        call_fail(call, &err);
    else
        call_succeed(call);
}

void admin_delete_nodes(struct call *call)
{
    struct petition petition = call_petition(call);
    struct error err;
    if (decree_delete_nodes(call->server->cluster, call->request->delete_nodes->names, &petition, &err) < 0) {
        call_fail(call, &err);
        return;
    }
    agents_dismiss_strangers(call->server);
    call_succeed(call);
}

void admin_change_rules(struct call *call)
{
    struct petition petition = call_petition(call);
    struct error err;
    if (decree_rules(call->server->cluster, call->request->change_rules, &petition, &err) < 0)
        call_fail(call, &err);
    else
        call_succeed(call);
}

void admin_change_reservation(struct call *call)
{
    struct petition petition = call_petition(call);
    struct error err;
    call->reply.reservation =
        decree_reservation(call->server->cluster, call->request->change_reservation, &petition, &call->memory, &err);
    if (call->reply.reservation)
        call_succeed(call);
    else
        call_fail(call, &err);
}

static void update_partition(struct call *call)
{
    struct petition petition = call_petition(call);
    struct error err;
    if (decree_partition(call->server->cluster, call->request->update_partition, &petition, &err) < 0)
        call_fail(call, &err);
    else
        call_succeed(call);
}

static const char *groups_named(const UpdatePartition *update)
{
    const char *groups = NULL;
    for (size_t i = 0; i < update->n_settings; i++)
        if (strcasecmp(update->settings[i]->key, "AllowGroups") == 0)
            groups = update->settings[i]->value;
    return groups;
}

static void on_groups_known(void *self, const struct strings *missing)
{
    struct call *call = self;
    directory_warn_of(missing, groups_named(call->request->update_partition), &call->warnings);
    call_resume(call);
}

void admin_update_partition(struct call *call)
{
    const char *groups = groups_named(call->request->update_partition);
    if (!groups) {
        update_partition(call);
        return;
    }
    call->is_with_worker = true;
    call->resume = update_partition;
    directory_add_groups(call->server->directory, groups);
    directory_refresh(call->server->directory, on_groups_known, call);
}
