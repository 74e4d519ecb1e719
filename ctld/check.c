/* check.c - the errors and warnings go to standard error, and what the files amount to goes to standard output. */
#include "ctld/check.h"

#include "common/base/files.h"
#include "common/base/hostlist.h"
#include "common/base/options.h"
#include "common/base/units.h"
#include "common/config/devices.h"
#include "ctld/hook/script.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void check_gres_file(struct config *config)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct devices devices;
    devices_read(config, NULL, &devices, &arena, &config->remarks);
}

static void check_programs(struct config *config)
{
    const char *const own[][2] = { { "PrologSlurmctld", config->controller_prolog },
                                   { "EpilogSlurmctld", config->controller_epilog },
                                   { "ResumeProgram", config->resume_program },
                                   { "ResumeFailProgram", config->resume_fail_program },
                                   { "SuspendProgram", config->suspend_program } };
    for (size_t i = 0; i < COUNT_OF(own); i++)
        if (own[i][1] && !strpbrk(own[i][1], "*?[") && access(own[i][1], X_OK) < 0)
            remark_warning(&config->remarks, NULL, "%s=%s cannot be run here: %s", own[i][0], own[i][1],
                           strerror(errno));
    if (config->health_program && !config->health_interval_s)
        remark_warning(&config->remarks, NULL, "HealthCheckProgram is not run without a HealthCheckInterval");
}

static int check_hook_file(struct config *config, struct error *err)
{
    AUTO_FREE char *path = path_join(config->folder, CONFIG_HOOK_FILE);
    bool is_there = access(path, F_OK) == 0;
    if (config->has_hook && !is_there)
        remark_warning(&config->remarks, NULL,
                       "JobSubmitPlugins=lua, and there is no %s; no job is accepted until one has loaded", path);
    if (!config->has_hook && is_there)
        remark_warning(&config->remarks, NULL, "%s is not run without JobSubmitPlugins=lua", path);
    return config->has_hook && is_there ? script_check(path, err) : 0;
}

int check_other_files(struct config *config, struct error *err)
{
    check_gres_file(config);
    check_programs(config);
    return check_hook_file(config, err);
}

static void print_line(const char *line)
{
    AUTO_TEXT struct text printable = { 0 };
    text_add_printable(&printable, line);
    puts(text_get(&printable));
}

/* The keys that differ from what a bare line has, less those that are `left_out`. */
static void add_keys(const struct key *table, const void *line, const void *bare, const char *left_out,
                     struct text *out)
{
    for (const struct key *key = table; key->name; key++) {
        AUTO_FREE char *value = key_show(key, line), *usual = key_show(key, bare);
        const char *quote = strchr(value, ' ') ? "\"" : "";
        if (strcmp(value, usual) != 0 && !list_contains_any_case(left_out, key->name))
            text_printf(out, " %s=%s%s%s", key->name, quote, value, quote);
    }
}

/* Neighbours that are alike share a line. */
static void print_nodes(const struct config *config)
{
    struct node_config bare = { 0 };
    AUTO_STRINGS struct strings names = { 0 };
    AUTO_FREE char *shared = NULL;
    key_set_defaults(node_keys, &bare);
    for (size_t i = 0; i <= config->node_count; i++) {
        AUTO_TEXT struct text keys = { 0 };
        if (i < config->node_count)
            add_keys(node_keys, &config->nodes[i], &bare, "NodeAddr,NodeHostname,Port,Boards,SocketsPerBoard", &keys);
        if (names.count && (i == config->node_count || !same_string(text_get(&keys), shared))) {
            AUTO_FREE char *list = hostlist_fold(names.items, names.count),
                           *line = xasprintf("NodeName=%s%s", list, shared);
            print_line(line);
            strings_clear(&names);
        }
        if (i < config->node_count)
            strings_add(&names, config->nodes[i].name);
        xstrset(&shared, text_get(&keys));
    }
}

static void print_partition(const struct config *config, const struct partition_config *partition)
{
    struct partition_config bare = { 0 };
    AUTO_FREE char **names = xcalloc(partition->member_count, sizeof *names);
    AUTO_TEXT struct text line = { 0 };
    for (size_t i = 0; i < partition->member_count; i++)
        names[i] = (char *)config->nodes[partition->members[i]].name;
    AUTO_FREE char *list = hostlist_fold(names, partition->member_count);
    text_printf(&line, "PartitionName=%s TotalNodes=%zu Nodes=%s", partition->name, partition->member_count, list);
    key_set_defaults(partition_keys, &bare);
    add_keys(partition_keys, partition, &bare, "Nodes", &line);
    print_line(line.data);
}

static void print_remarks(const char *kind, const struct strings *lines)
{
    for (size_t i = 0; i < lines->count; i++)
        report_lines("musterctld", kind, lines->items[i]);
}

int check_report(const char *path)
{
    struct config *config = config_read(path, CONFIG_WHOLE);
    struct remarks *remarks = &config->remarks;
    struct error err;
    if (check_other_files(config, &err) < 0)
        remark_error(remarks, NULL, "%s", err.text);
    print_remarks("error", &remarks->errors);
    print_remarks("warning", &remarks->warnings);

    printf("%s: %zu node%s in %zu partition%s\n", config->path, config->node_count, plural(config->node_count),
           config->partition_count, plural(config->partition_count));
    print_nodes(config);
    for (size_t i = 0; i < config->partition_count; i++)
        print_partition(config, &config->partitions[i]);
    hostlist_sort(&remarks->idle);
    AUTO_FREE char *idle = remarks_describe_idle(remarks);
    if (idle)
        print_line(idle);

    int status = remarks->errors.count ? EXIT_FAILURE : EXIT_SUCCESS;
    config_destroy(config);
    return status;
}
