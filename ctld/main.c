/* main.c - musterctld, the controller. */
#include "common/base/daemon.h"
#include "common/base/files.h"
#include "common/base/loop.h"
#include "common/base/options.h"
#include "common/base/signals.h"
#include "common/base/users.h"
#include "common/config/locate.h"
#include "ctld/check.h"
#include "ctld/hook/worker.h"
#include "ctld/model/job.h"
#include "ctld/reference.h"
#include "ctld/server/exporter.h"
#include "ctld/server/reload.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

struct arguments {
    const char *config_path;
    bool foreground, check, lists_keys;
};

#define AT(field) .offset = offsetof(struct arguments, field)
static const struct cli_option options[] = {
    { "foreground", 'D', NULL, option_flag, AT(foreground),
      .help = "stay in the foreground, and log to standard error" },
    { "file", 'f', "CONF", option_string, AT(config_path), .help = "read this configuration" },
    { "check", 0, NULL, option_flag, AT(check), .help = "read the configuration, report on it and exit" },
    { "keys", 0, NULL, option_flag, AT(lists_keys), .help = "describe the configuration keys and exit",
      .generation = 2 },
    { 0 },
};

static const struct cli_syntax syntax = { .program = "musterctld",
                                          .summary = "Muster's controller.",
                                          .tables = { { options } } };

static void on_signal(void *context, int signal, pid_t sender)
{
    struct server *server = *(struct server **)context;
    if (signal == SIGHUP || signal == SIGUSR2)
        log_reopen();
    else
        event_base_loopbreak(server->base);
    if (signal == SIGHUP)
        reload_for_signal(server);
}

/* Root does only what SlurmUser could not, and hands over what it made. Returns the lock on the state. */
static int take_up_post(struct daemon *daemon, const struct config *config, bool foreground, struct error *err)
{
    uid_t uid = config->controller_uid;
    gid_t gid = user_group(uid, getegid());
    if (geteuid() != 0 && geteuid() != uid)
        return error_set(err, ERR_CONFIG,
                         "the controller runs as SlurmUser, which is %s; start it as that user or as root",
                         config->controller_user);
    bool is_new = access(config->state_folder, F_OK) < 0;
    if (folder_create(config->state_folder, 0755, err) < 0)
        return -1;
    AUTO_CLOSE int lock = folder_lock(config->state_folder, err);
    if (lock < 0 || log_open(config->controller_log_file, foreground, err) < 0 ||
        daemon_write_pid(daemon, config->controller_pid_file, err) < 0)
        return -1;
    if (geteuid() == uid)
        return take_fd(&lock);
    if ((is_new && chown(config->state_folder, uid, gid) < 0) || fchown(lock, uid, gid) < 0 ||
        (log_descriptor() >= 0 && fchown(log_descriptor(), uid, gid) < 0))
        return error_errno(err, ERR_SYSTEM, "cannot give %s and the log to %s", config->state_folder,
                           config->controller_user);
    return user_become(uid, gid, err) < 0 ? -1 : take_fd(&lock);
}

/* Takes the configuration. */
static int serve(struct daemon *daemon, struct config *config, struct error *err)
{
    struct event_base *base = must(event_base_new());
    struct server *server = NULL;
    struct signals *signals =
        signals_watch(base, (const int[]){ SIGHUP, SIGUSR2, SIGINT, SIGTERM, 0 }, on_signal, &server);
    struct exporter *exporter = NULL;
    if ((server = server_create(base, config, err)) && !(exporter = exporter_create(server, err)))
        server_destroy(TAKE(server));
    if (server) {
        log_info("musterctld %s serves cluster %s, with %zu node%s and %u job%s", PACKAGE_VERSION, config->cluster_name,
                 config->node_count, plural(config->node_count), HASH_COUNT(server->cluster->jobs),
                 plural(HASH_COUNT(server->cluster->jobs)));
        daemon_ready(daemon);
        event_base_dispatch(base);
        exporter_destroy(exporter);
        server_destroy(server);
        log_info("musterctld has stopped");
    }
    signals_destroy(signals);
    loop_destroy(base);
    return server ? 0 : -1;
}

static void log_remarks(const struct remarks *remarks)
{
    AUTO_FREE char *idle = remarks_describe_idle(remarks);
    for (size_t i = 0; i < remarks->warnings.count; i++)
        log_warning("%s", remarks->warnings.items[i]);
    if (idle)
        log_info("%s", idle);
}

static int start(const struct arguments *arguments, struct config **config, struct error *err)
{
    struct daemon daemon;
    if (config_find_users(*config, err) < 0 || daemon_begin(&daemon, arguments->foreground, err) < 0)
        return -1;
    log_set_level((*config)->controller_log_level);
    AUTO_CLOSE int lock = take_up_post(&daemon, *config, arguments->foreground, err);
    if (lock >= 0)
        log_remarks(&(*config)->remarks);
    int rc = lock < 0 ? -1 : serve(&daemon, TAKE(*config), err);
    daemon_end(&daemon);
    return rc;
}

int main(int argc, char **argv)
{
    struct arguments arguments = { 0 };
    struct error err;
    if (argc == 1 && strcmp(argv[0], WORKER_NAME) == 0)
        return worker_main();
    int rc = options_parse(&syntax, argc, argv, &arguments, &err);
    if (rc >= 0 && arguments.lists_keys) {
        reference_print();
        return EXIT_SUCCESS;
    }
    AUTO_FREE char *path = rc < 0 ? NULL : locate_file(arguments.config_path, &err);
    if (path && arguments.check)
        return check_report(path);
    struct config *config = path ? config_load(path, CONFIG_WHOLE, &err) : NULL;
    rc = config ? start(&arguments, &config, &err) : -1;
    config_destroy(config);
    if (rc < 0)
        report_lines("musterctld", "error", err.text);
    return rc < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
