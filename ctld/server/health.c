/* health.c - each link has a timer of its own, so that the nodes are not all checked at once. */
#include "ctld/server/health.h"

#include "common/base/loop.h"
#include "ctld/model/node.h"
#include "ctld/server/orders.h"

static unsigned state_of(const struct node *node)
{
    if (!node->load.shares)
        return node->is_drained ? CHECKS_DRAINED_IDLE : CHECKS_IDLE;
    return node->load.used.cpus < node->sizing.size.cpus ? CHECKS_MIXED : CHECKS_FULL;
}

static void on_check_due(evutil_socket_t fd, short what, void *self)
{
    struct link *link = self;
    const struct config *config = link->server->config;
    SiteScript check = SITE_SCRIPT__INIT;
    check.key = "HealthCheckProgram";
    check.path = (char *)config->health_program;
    check.timeout_s = config->health_timeout_s;
    server_touch(link->server);
    if (state_of(cluster_find_node(link->server->cluster, link->node)) & config->health_checks)
        orders_send(link, ORDER__BODY_HEALTH_CHECK, &check);
    timer_start(link->next_check, config->health_interval_s * INT64_C(1000));
}

void health_schedule(struct link *link)
{
    const struct config *config = link->server->config;
    event_drop(&link->next_check);
    if (!config->health_program || !config->health_interval_s)
        return;
    link->next_check = timer_new(link->server->base, on_check_due, link);
    timer_start(link->next_check, clock_jitter(config->health_interval_s * INT64_C(1000)));
}
