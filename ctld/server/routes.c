/* routes.c - one row for each request. A request with no row, or a row with no role, is refused. */
#include "ctld/server/routes.h"

#include "common/base/clock.h"
#include "ctld/server/admin.h"
#include "ctld/server/agents.h"
#include "ctld/server/answers.h"
#include "ctld/server/backups.h"
#include "ctld/server/complaints.h"
#include "ctld/server/history.h"
#include "ctld/server/journal.h"
#include "ctld/server/listings.h"
#include "ctld/server/patron.h"
#include "ctld/server/privacy.h"
#include "ctld/server/reader.h"
#include "ctld/server/reload.h"
#include "ctld/server/rule_rows.h"
#include "ctld/server/sessions.h"
#include "ctld/server/statistics.h"
#include "ctld/server/steps.h"
#include "ctld/server/submit.h"
#include "ctld/server/watch.h"

enum role {
    ROLE_NOBODY,
    ROLE_USER, /* anyone; the handler checks whose job it is */
    ROLE_ADMIN,
    ROLE_AGENT_USER, /* SlurmdUser, on a link that is not yet a node's */
    ROLE_AGENT,
};

enum nature {
    READS,   /* answered even while the disk refuses, with a warning */
    CHANGES, /* done once for each token, and refused while the disk refuses */
    REPORTS, /* always taken, and answered only after the commit */
};

static void answer_ping(struct call *call)
{
    call->reply.version = PACKAGE_VERSION;
    SET(&call->reply, now_ms, clock_wall_ms());
    call_succeed(call);
}

static const struct route {
    enum role role;
    enum nature nature;
    void (*handle)(struct call *call);
    enum secret secret; /* if PrivateData has it, the request is for administrators */
} routes[] = {
    [REQUEST__BODY_PING] = { ROLE_USER, READS, answer_ping },
    [REQUEST__BODY_LIST_JOBS] = { ROLE_USER, READS, listings_jobs },
    [REQUEST__BODY_LIST_HISTORY] = { ROLE_USER, READS, reader_list_history },
    [REQUEST__BODY_LIST_NODES] = { ROLE_USER, READS, listings_nodes, SECRET_NODES },
    [REQUEST__BODY_LIST_PARTITIONS] = { ROLE_USER, READS, listings_partitions, SECRET_PARTITIONS },
    [REQUEST__BODY_LIST_LICENSES] = { ROLE_USER, READS, listings_licenses },
    [REQUEST__BODY_LIST_SETTINGS] = { ROLE_USER, READS, listings_settings },
    [REQUEST__BODY_LIST_RULES] = { ROLE_USER, READS, rule_rows_list },
    [REQUEST__BODY_LIST_RESERVATIONS] = { ROLE_USER, READS, rule_rows_reservations },
    [REQUEST__BODY_EXPLAIN_JOB] = { ROLE_USER, READS, answers_job },
    [REQUEST__BODY_EXPLAIN_REQUEST] = { ROLE_USER, READS, answers_request },
    [REQUEST__BODY_LIST_WAITING] = { ROLE_USER, READS, answers_waiting },
    [REQUEST__BODY_READ_STATISTICS] = { ROLE_USER, READS, statistics_send },
    [REQUEST__BODY_READ_SCRIPT] = { ROLE_USER, READS, history_send_script },
    [REQUEST__BODY_SUBMIT] = { ROLE_USER, CHANGES, submit_job },
    [REQUEST__BODY_CONTROL_JOBS] = { ROLE_USER, CHANGES, submit_control },
    [REQUEST__BODY_CREATE_STEP] = { ROLE_USER, CHANGES, steps_create },
    [REQUEST__BODY_AWAIT_STEP] = { ROLE_USER, REPORTS, steps_await },
    [REQUEST__BODY_RELINQUISH] = { ROLE_USER, REPORTS, sessions_relinquish },
    [REQUEST__BODY_AWAIT] = { ROLE_USER, REPORTS, sessions_await },
    [REQUEST__BODY_WATCH] = { ROLE_USER, REPORTS, watch_job },
    [REQUEST__BODY_UPDATE_NODES] = { ROLE_ADMIN, CHANGES, admin_update_nodes },
    [REQUEST__BODY_CREATE_NODES] = { ROLE_ADMIN, CHANGES, admin_create_nodes },
    [REQUEST__BODY_DELETE_NODES] = { ROLE_ADMIN, CHANGES, admin_delete_nodes },
    [REQUEST__BODY_UPDATE_PARTITION] = { ROLE_ADMIN, CHANGES, admin_update_partition },
    [REQUEST__BODY_CHANGE_RULES] = { ROLE_ADMIN, CHANGES, admin_change_rules },
    [REQUEST__BODY_CHANGE_RESERVATION] = { ROLE_ADMIN, CHANGES, admin_change_reservation },
    [REQUEST__BODY_RECONFIGURE] = { ROLE_ADMIN, CHANGES, reload_for_call },
    [REQUEST__BODY_PREVIEW_RECONFIGURE] = { ROLE_ADMIN, READS, reload_preview },
    [REQUEST__BODY_RESET_STATISTICS] = { ROLE_ADMIN, READS, statistics_reset },
    [REQUEST__BODY_BACK_UP] = { ROLE_ADMIN, READS, backups_send },
    [REQUEST__BODY_ENLIST] = { ROLE_AGENT_USER, REPORTS, agents_enlist },
    [REQUEST__BODY_RUN_ENDED] = { ROLE_AGENT, REPORTS, agents_run_ended },
    [REQUEST__BODY_HEARTBEAT] = { ROLE_AGENT, REPORTS, agents_heartbeat },
};

static int check_role(const struct link *link, enum role role, struct error *err)
{
    const struct config *config = link->server->config;
    switch (role) {
    case ROLE_USER:
        return 0;
    case ROLE_ADMIN:
        return link_is_admin(link) ? 0 : error_set(err, ERR_NOT_ADMIN, "only root and SlurmUser may do that");
    case ROLE_AGENT_USER:
        if (link->identity.uid != config->agent_uid)
            return error_set(err, ERR_NOT_ADMIN, "only SlurmdUser (%s) may act as an agent, and this is uid %u",
                             config->agent_user, link->identity.uid);
        return link->node ? error_set(err, ERR_PROTOCOL, "this link already speaks for %s", link->node) : 0;
    case ROLE_AGENT:
        return link->node ? 0 : error_set(err, ERR_NOT_ADMIN, "only a registered agent may send that");
    case ROLE_NOBODY:
        break;
    }
    return error_set(err, ERR_NOT_ADMIN, "nobody may do that");
}

static struct route route_of(const Request *request)
{
    return (size_t)request->body_case < COUNT_OF(routes) ? routes[request->body_case] : (struct route){ 0 };
}

bool routes_is_from_agent(const Request *request)
{
    enum role role = route_of(request).role;
    return role == ROLE_AGENT_USER || role == ROLE_AGENT;
}

void routes_dispatch(struct call *call)
{
    struct route route = route_of(call->request);
    struct error err;
    if (!route.handle) {
        call_refuse(call, ERR_PROTOCOL, "this controller does not know that request; it may be older than the command");
        return;
    }
    if (check_role(call->link, route.role, &err) < 0) {
        complaints_log(call->server->complaints, LEVEL_WARNING, "refused uid %u at %s: %s", call->uid,
                       link_origin(call->link), err.text);
        call_fail(call, &err);
        return;
    }
    if (privacy_hides(call, route.secret)) {
        call_refuse(call, ERR_NOT_OWNER, "PrivateData keeps that for administrators");
        return;
    }
    if (route.nature != REPORTS && patron_spend(call->patron, &err) < 0) {
        call_fail(call, &err);
        return;
    }
    call->is_change = route.nature == CHANGES;
    call->is_reading = route.nature == READS;
    if (call_repeat_answer(call))
        return;
    const char *failure = journal_failure(call->server->journal);
    if (call->is_change && failure)
        call_refuse(call, ERR_STORAGE, "nothing was changed: %s", failure);
    else if (call->is_reading)
        patron_take_turn(call, route.handle);
    else
        route.handle(call);
}
