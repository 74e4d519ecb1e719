/* main.c - musterd, the node agent. */
#include "common/base/clock.h"
#include "common/base/daemon.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/loop.h"
#include "common/base/options.h"
#include "common/base/signals.h"
#include "common/base/units.h"
#include "common/base/users.h"
#include "common/config/inventory.h"
#include "common/config/locate.h"
#include "common/wire/tls.h"
#include "noded/crew.h"
#include "noded/discover.h"
#include "noded/door.h"
#include "noded/hardware.h"
#include "noded/health.h"
#include "noded/runs.h"
#include "noded/shortage.h"
#include "noded/spool.h"
#include "noded/step/tree.h"
#include "noded/survey.h"
#include "noded/uplink.h"

#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct arguments {
    const char *config_path, *name, *overrides, *line, *cgroup;
    bool foreground, describe, is_dynamic;
};

#define AT(field) .offset = offsetof(struct arguments, field)
static const struct cli_option options[] = {
    { "foreground", 'D', NULL, option_flag, AT(foreground),
      .help = "stay in the foreground, and log to standard error" },
    { "file", 'f', "CONF", option_string, AT(config_path), .help = "read this configuration" },
    { "name", 'N', "NAME", option_string, AT(name), .help = "be this node, whatever the host is called" },
    { "describe", 'C', NULL, option_flag, AT(describe), .help = "print this machine's node line and exit" },
    { "report", 0, "PAIRS", option_string, AT(overrides), .help = "report these, as in 'CPUs=8 RealMemory=15947'" },
    { "dynamic", 'Z', NULL, option_flag, AT(is_dynamic), .help = "join without a node line in the configuration",
      .generation = 1 },
    { "conf", 0, "LINE", option_string, AT(line), .help = "with -Z: the node's line, as in 'Features=spot Weight=5'",
      .generation = 1 },
    { "cgroup", 0, "FOLDER", option_string, AT(cgroup), .help = "contain jobs beneath this cgroup, not the agent's own",
      .generation = 2 },
    { 0 },
};

static const struct cli_syntax syntax = { .program = "musterd",
                                          .summary = "Muster's node agent.",
                                          .tables = { { options } } };

static const struct node_config *find_own_line(const struct config *config, const char *name, struct error *err)
{
    AUTO_FREE char *host = host_short_name();
    const struct node_config *line = config_find_node(config, name ? name : host);
    for (size_t i = 0; !line && !name && i < config->node_count; i++)
        if (same_string(config->nodes[i].hostname, host))
            line = &config->nodes[i];
    if (config_check_node(config, line, err) < 0)
        return NULL;
    if (!line)
        error_set(err, ERR_CONFIG,
                  "%s has no node %s; `musterd -C` prints a line for this machine, -N gives another name, and -Z joins "
                  "without a line",
                  config->path, name ? name : host);
    return line;
}

/* Writes the pairs out again without NodeName, and returns the value of that or NULL. */
static const char *take_name(const struct line *line, struct text *rest)
{
    const char *name = NULL;
    for (const struct pair *pair = line->pairs; pair < line->pairs + line->count; pair++) {
        if (pair->value && strcasecmp(pair->key, "NodeName") == 0) {
            name = pair->value;
            continue;
        }
        text_add_item(rest, " ", pair->key);
        if (pair->value)
            text_printf(rest, *pair->value && !strpbrk(pair->value, " \t") ? "=%s" : "=\"%s\"", pair->value);
    }
    return name;
}

static const struct node_config *make_own_line(const struct config *config, const struct arguments *arguments,
                                               struct arena *arena, struct error *err)
{
    struct node_config *node = arena_alloc(arena, 1, sizeof *node);
    AUTO_TEXT struct text rest = { 0 };
    struct line line = { 0 };
    int rc = lines_split(arguments->line ? arguments->line : "", &line, arena, err);
    const char *name = rc < 0 ? NULL : take_name(&line, &rest);
    if (rc < 0 || config_parse_node(text_get(&rest), node, arena, err) < 0) {
        error_prefix(err, "--conf");
        return NULL;
    }
    node->name = arguments->name ? arguments->name : name ? name : arena_take(arena, host_short_name());
    node->dynamic_line = arena_take(arena, text_take(&rest));
    node->port = config->agent_port;
    if (node->ports && parse_u32(node->ports, 1, 65535, &node->port, err) < 0) {
        error_prefix(err, "--conf: Port");
        return NULL;
    }
    return inventory_check_name(node->name, "node", err) < 0 ? NULL : node;
}

static void on_signal(void *base, int signal, pid_t sender)
{
    if (signal == SIGHUP || signal == SIGUSR2)
        log_reopen();
    else
        event_base_loopbreak(base);
}

static void join_cluster(struct agent *agent)
{
    agent->uplink = uplink_create(agent);
}

/* So that a sick node has drained itself before it gets a job. */
static void join_after_check(struct agent *agent)
{
    const struct config *config = agent->config;
    if (config->health_program && config->health_interval_s)
        health_check(agent,
                     &(SiteScript){ .key = "HealthCheckProgram",
                                    .path = (char *)config->health_program,
                                    .timeout_s = config->health_timeout_s },
                     join_cluster);
    else
        join_cluster(agent);
}

static int serve(struct agent *agent, struct daemon *daemon, uint32_t port, const char *cgroup, struct error *err)
{
    signal(SIGCHLD, SIG_IGN); /* supervisors are watched through their sockets */
    /* Done once here, these are inherited by every supervisor. */
    tls_prepare();
    user_load_services();

    agent->base = must(event_base_new());
    struct signals *signals =
        signals_watch(agent->base, (const int[]){ SIGHUP, SIGUSR2, SIGINT, SIGTERM, 0 }, on_signal, agent->base);
    if ((agent->door = door_create(agent, port, &agent->fatal))) {
        AUTO_FREE char *line = hardware_node_line(agent->name, agent->report->hardware);
        log_info("musterd %s starts with %s", PACKAGE_VERSION, line);
        if (agent->config->wants_cgroups)
            cgroups_open(&agent->cgroups, cgroup);
        cgroups_leave_note(&agent->cgroups, agent->spool);
        agent->shortage = shortage_create(agent);
    }
    if (agent->door && runs_recover(agent, &agent->fatal) == 0) {
        join_after_check(agent);
        daemon_ready(daemon);
        event_base_dispatch(agent->base);
        log_at(agent->fatal.code ? LEVEL_ERROR : LEVEL_INFO, "musterd stops, and leaves its jobs running%s%s",
               agent->fatal.code ? ": " : "", agent->fatal.text);
    }
    uplink_destroy(agent->uplink);
    door_destroy(agent->door);
    health_release(agent);
    runs_release(agent);
    crew_dismiss(agent);
    shortage_destroy(agent->shortage);
    cgroups_close(&agent->cgroups);
    if (agent->machine)
        hwloc_topology_destroy(agent->machine);
    signals_destroy(signals);
    loop_destroy(agent->base);
    *err = agent->fatal;
    return err->code ? -1 : 0;
}

static int start(const struct arguments *arguments, struct config *config, Hardware *hardware, struct arena *arena,
                 struct error *err)
{
    const struct node_config *line = arguments->is_dynamic ? make_own_line(config, arguments, arena, err)
                                                           : find_own_line(config, arguments->name, err);
    Report report = REPORT__INIT;
    struct daemon daemon;
    struct devices devices;
    struct survey survey = { *hardware };
    report.hardware = &survey.hardware;
    report.started_ms = clock_wall_ms();
    report.version = PACKAGE_VERSION;
    if (!line || devices_load(config, line->name, &devices, arena, err) < 0 || tree_check_kernel(err) < 0 ||
        config_find_users(config, err) < 0 || !(report.boot_id = hardware_boot_id(arena, err)) ||
        daemon_begin(&daemon, arguments->foreground, err) < 0)
        return -1;

    AUTO_FREE char *spool = config_node_path(config->spool_folder, line);
    AUTO_FREE char *log_file = config_node_path(config->agent_log_file, line);
    AUTO_FREE char *pid_file = config_node_path(config->agent_pid_file, line);
    AUTO_CLOSE int lock = spool_open(spool, &report.spool_id, arena, err);
    log_set_level(config->agent_log_level);
    if (lock < 0 || log_open(log_file, arguments->foreground, err) < 0 || daemon_write_pid(&daemon, pid_file, err) < 0)
        return -1;
    survey_update(&survey, &devices, config->tmp_folder);
    struct agent agent = {
        .config = config,
        .name = line->name,
        .line = line->dynamic_line,
        .spool = spool,
        .report = &report,
        .survey = &survey,
        .job_files = daemon.inherited_files,
    };
    int rc = serve(&agent, &daemon, line->port, arguments->cgroup, err);
    survey_clear(&survey);
    daemon_end(&daemon);
    return rc;
}

static int run(const struct arguments *arguments, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    if (arguments->line && !arguments->is_dynamic)
        return error_set(err, ERR_USAGE, "--conf goes only with -Z");
    Hardware *hardware = hardware_detect(arguments->overrides, &arena, err);
    if (!hardware)
        return -1;
    if (arguments->describe) {
        discover_gres(hardware, &(struct devices){ 0 }, &(struct strings){ 0 }, &arena);
        AUTO_FREE char *host = host_short_name();
        AUTO_FREE char *line = hardware_node_line(arguments->name ? arguments->name : host, hardware);
        puts(line);
        return 0;
    }
    struct config *config = config_locate(arguments->config_path, CONFIG_FOR_AGENT, err);
    int rc = config ? start(arguments, config, hardware, &arena, err) : -1;
    config_destroy(config);
    return rc;
}

/* Each job costs two forks, whose price grows with the libraries that are mapped and the pages that a child writes to.
 */
static void keep_forks_cheap(void)
{
    setenv("HWLOC_PLUGINS_PATH", "", 0); /* they find devices, and some stay loaded */
    mallopt(M_MXFAST, 0);                /* or each child would gather the small free blocks from all over the heap */
}

int main(int argc, char **argv)
{
    struct arguments arguments = { 0 };
    struct error err;
    keep_forks_cheap();
    if (options_parse(&syntax, argc, argv, &arguments, &err) >= 0 && run(&arguments, &err) == 0)
        return EXIT_SUCCESS;
    report_lines("musterd", "error", err.text);
    return EXIT_FAILURE;
}
