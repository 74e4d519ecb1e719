/* submission.c - the options as the controller wants them. */
#include "cli/submission.h"

#include "cli/choice.h"
#include "cli/given.h"
#include "cli/imply.h"
#include "common/base/files.h"
#include "common/base/units.h"
#include "common/base/users.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static Resources *build_resources(const struct request_options *options, struct arena *arena)
{
    Resources *resources = arena_memdup(arena, &options->resources, sizeof *resources);
    SET(resources, min_nodes, options->nodes.min);
    SET(resources, max_nodes, options->nodes.max);
    SET(resources, exclusive, options->sharing != SHARES);
    SET(resources, overcommits, options->overcommits);
    SET(resources, wants_fewest_nodes, options->wants_fewest_nodes);
    resources->has_min_sockets = resources->has_min_socket_cores = resources->has_tasks_per_gpu = true;
    resources->has_tasks_per_socket = resources->has_tasks_per_core = true;
    resources->has_tasks = resources->has_tasks_per_node = resources->has_cpus_per_task = true;
    resources->has_cpus_per_gpu = resources->has_minutes = resources->has_min_minutes = true;
    resources->has_min_node_cpus = resources->has_threads_per_core = true;
    resources->has_tmp_mib = resources->tmp_mib != 0;
    message_drop_blanks(resources);

    const struct memory_option *memory = &options->memory;
    resources->memory_as_typed = (char *)memory->as_typed;
    if (memory->as_typed && memory->unit == PER_GPU)
        SET(resources, memory_per_gpu_mib, memory->mib);
    else if (memory->as_typed && memory->unit == PER_CPU)
        SET(resources, memory_per_cpu_mib, memory->mib);
    else if (memory->as_typed)
        SET(resources, memory_per_node_mib, memory->mib);
    return resources;
}

static char *file_option(const char *value)
{
    return (char *)(value && strcasecmp(value, "none") == 0 ? "/dev/null" : value);
}

static uint32_t file_mask(void)
{
    const char *chosen = getenv("SLURM_UMASK");
    if (chosen && *chosen && !chosen[strspn(chosen, "01234567")])
        return strtoul(chosen, NULL, 8) & ACCESSPERMS;
    mode_t mask = umask(0);
    umask(mask);
    return mask;
}

Submit *submission_build(const char *program, struct request_options *options, struct command_line command,
                         struct arena *arena, struct error *err)
{
    if (imply_options(program, options, arena, err) < 0)
        return NULL;
    char *here = arena_take(arena, getcwd(NULL, 0));
    if (!here) {
        error_errno(err, ERR_SYSTEM, "cannot tell which folder this is");
        return NULL;
    }
    Setup *setup = message_new(&setup__descriptor, arena);
    setup->folder = options->folder ? arena_take(arena, path_join(here, options->folder)) : here;
    setup->umask = file_mask();
    setup->arguments = command.words;
    setup->n_arguments = (size_t)command.count;
    setup->input = file_option(options->input);
    setup->output = file_option(options->output);
    setup->errors = file_option(options->errors);
    setup->wckey = (char *)options->wckey;
    setup->comment = (char *)options->comment;
    setup->mail_user = (char *)options->mail_user;
    setup->submit_folder = here;
    setup->submit_host = arena_take(arena, host_short_name());

    Submit *submit = message_new(&submit__descriptor, arena);
    submit->name = (char *)(options->name ? options->name : command.count ? basename(command.words[0]) : program);
    submit->resources = build_resources(options, arena);
    submit->setup = setup;
    submit->dependency = (char *)options->export.dependency;
    submit->has_hold = submit->hold = options->hold || (options->wishes.has_priority && !options->wishes.priority);
    if (!message_is_empty(&options->wishes))
        submit->wishes = arena_memdup(arena, &options->wishes, sizeof options->wishes);
    return submit;
}

int submission_assume_user(const struct request_options *options, struct error *err)
{
    uid_t uid = geteuid();
    gid_t gid = getegid();
    if (options->user && user_find(options->user, &uid, err) < 0)
        return option_invalid("uid", err);
    if (uid != geteuid() && (gid = user_group(uid, NO_GROUP)) == NO_GROUP && !options->group)
        return error_set(err, ERR_USAGE, "--uid=%.80s has no group of its own; name one with --gid", options->user);
    if (options->group && (group_find(options->group, &gid) < 0 || gid == NO_GROUP))
        return error_set(err, ERR_USAGE, "there is no group %.80s\nInvalid --gid specification", options->group);
    if (uid == geteuid() && gid == getegid())
        return 0;
    if (geteuid() != 0)
        return error_set(err, ERR_USAGE, "--%s only permitted by root user", uid != geteuid() ? "uid" : "gid");
    return user_become(uid, gid, err);
}

static bool is_administrator(const struct config *config)
{
    uid_t uid;
    return geteuid() == 0 || (user_find(config->controller_user, &uid, &(struct error){ 0 }) == 0 && uid == geteuid());
}

int submission_follow_config(const char *program, Submit *submit, const struct request_options *options,
                             const struct config *config, struct error *err)
{
    SET_UNLESS_0(submit->setup, append,
                 options->open_mode ? strncasecmp(options->open_mode, "a", 1) == 0 : config->appends_output);
    bool is_forbidden = options->wishes.priority && !is_administrator(config);
    if (is_forbidden) /* Slurm drops it too, and portals pass it for everyone */
        report_lines(program, "warning", "--priority has no effect: only root and SlurmUser may set it");
    if (submit->wishes && (is_forbidden || !options->wishes.priority))
        SET_UNLESS_0(submit->wishes, priority, 0);
    return choice_check_clusters(options->clusters, config->cluster_name, err);
}

void submission_add_component(Submit *whole, Submit *component, struct arena *arena)
{
    Submit **all = arena_alloc(arena, whole->n_components + 1, sizeof(Submit *));
    for (size_t i = 0; i < whole->n_components; i++)
        all[i] = whole->components[i];
    all[whole->n_components++] = component;
    whole->components = all;
}

int submission_failure_status(const struct error *err)
{
    const char *chosen = getenv(err->code == ERR_NODES_BUSY ? "SLURM_EXIT_IMMEDIATE" : "SLURM_EXIT_ERROR");
    uint32_t status;
    return chosen && parse_u32(chosen, 1, UINT8_MAX, &status, &(struct error){ 0 }) == 0 ? (int)status : EXIT_FAILURE;
}

static void note_inherited(const Submit *submit, struct error *err)
{
    AUTO_TEXT struct text options = { 0 };
    for (size_t i = 0; i < submit->n_components && !options.length; i++) {
        const Resources *earlier = (i ? submit->components[i - 1] : submit)->resources,
                        *later = submit->components[i]->resources;
        if (err->code == ERR_TIME_LIMIT && later->minutes && later->minutes == earlier->minutes)
            text_add_item(&options, " and ", "--time");
        if (err->code == ERR_HARDWARE && later->memory_as_typed && later->memory_as_typed == earlier->memory_as_typed)
            text_add_item(&options, " and ", "memory");
        if (err->code == ERR_HARDWARE && later->excluded_nodes && later->excluded_nodes == earlier->excluded_nodes)
            text_add_item(&options, " and ", "--exclude");
    }
    if (options.length)
        error_set(err, err->code, "%s\na component takes the %s of the one before it, unless it has its own", err->text,
                  options.data);
}

void submission_annotate_refusal(const Submit *submit, const struct option_log *log, struct error *err)
{
    given_note_origins(log, err);
    note_inherited(submit, err);
    const char *suggestions = strstr(err->text, "\nit would fit with");
    char *const *words = submit->setup->arguments;
    for (size_t i = 1; suggestions && i < submit->setup->n_arguments; i++) {
        if (starts_with(words[i], "--") && strchr(words[i], '=') && strstr(suggestions, words[i])) {
            error_set(err, err->code, "%s\n%s comes after %.80s, and so is one of its arguments; put it before",
                      err->text, words[i], words[0]);
            return;
        }
    }
}

int submission_report(const char *program, const struct error *err)
{
    report_lines(program, "error", err->text);
    return err->code == ERR_USAGE ? 255 : submission_failure_status(err);
}
