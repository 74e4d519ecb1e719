/* folders.c - whether each daemon's user can use its files, and others cannot. The kernel is asked, so ACLs count. */
#include "cli/doctor/checks.h"
#include "common/base/files.h"
#include "common/base/users.h"

#include <errno.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LITTLE_ROOM_MIB = 100 };

/* Who is to use the paths, and the one that is being looked at. */
struct visit {
    struct chart *chart;
    uid_t uid;
    const char *user, *key;
    bool may_start_as_root; /* which then makes what is missing */
    bool is_for_all_users;
};

static bool can_act_as(uid_t uid)
{
    return geteuid() == uid || geteuid() == 0;
}

/* Returns 0 or an errno. */
static int access_as(uid_t uid, const char *path, int mode)
{
    int status;
    if (geteuid() == uid)
        return access(path, mode) < 0 ? errno : 0;
    signal(SIGCHLD, SIG_DFL);
    pid_t child = fork();
    if (child == 0)
        _exit(user_become(uid, user_group(uid, getegid()), &(struct error){ 0 }) < 0 ? EPERM
              : access(path, mode) < 0                                               ? errno
                                                                                     : 0);
    if (child < 0 || waitpid(child, &status, 0) < 0)
        return errno;
    return WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
}

static bool is_missing(const char *path)
{
    return access(path, F_OK) < 0 && errno == ENOENT;
}

static char *parent_of(const char *path)
{
    AUTO_FREE char *copy = xstrdup(path);
    return xstrdup(dirname(copy));
}

static char *nearest_existing(const char *path)
{
    char *found = xstrdup(path);
    while (is_missing(found)) {
        AUTO_FREE char *below = found;
        found = parent_of(below);
    }
    return found;
}

static void require(const struct visit *visit, const char *path, int mode)
{
    int code = can_act_as(visit->uid) ? access_as(visit->uid, path, mode) : 0;
    if (!code)
        return;
    chart_note(visit->chart, GRADE_ERROR, "%s: %s cannot %s %s: %s", visit->key, visit->user,
               mode & W_OK   ? "write to"
               : mode & R_OK ? "read"
                             : "enter",
               path, strerror(code));
    chart_advise(visit->chart, "%s, and let that user through the folders above it",
                 mode & W_OK ? "make it that user's, on a file system that can be written" : "make it readable");
}

static void check_room(const struct visit *visit, const char *path)
{
    struct statvfs disk;
    uint64_t free_mib = statvfs(path, &disk) < 0 || !disk.f_blocks ? UINT64_MAX : disk.f_bavail * disk.f_frsize >> 20;
    if (free_mib >= LITTLE_ROOM_MIB)
        return;
    chart_note(visit->chart, GRADE_WARNING, "%s: the file system of %s has %sM left", visit->key, path,
               format_number(free_mib).text);
    chart_advise(visit->chart, "make room; when it is full, no job starts");
}

/* The daemon makes it if it is missing. */
static void check_own_folder(const struct visit *visit, const char *path)
{
    AUTO_FREE char *existing = nearest_existing(path);
    bool is_there = strcmp(existing, path) == 0;
    struct stat folder;
    if (stat(existing, &folder) < 0)
        folder.st_mode = errno == ENOTDIR ? 0 : S_IFDIR;
    if (!S_ISDIR(folder.st_mode)) {
        chart_note(visit->chart, GRADE_ERROR, "%s: %s is no folder", visit->key, existing);
        chart_advise(visit->chart, "remove the file that is in its way, or name another");
        return;
    }
    require(visit, existing, is_there ? R_OK | W_OK | X_OK : visit->may_start_as_root ? X_OK : W_OK | X_OK);
    if (is_there && folder.st_mode & S_IWOTH) {
        chart_note(visit->chart, GRADE_ERROR, "%s: any user can write to %s", visit->key, path);
        chart_advise(visit->chart, "give it mode 755");
    }
    check_room(visit, existing);
}

static void check_state(const struct visit *visit, const char *path)
{
    static const char *const files[] = { "muster.db", "muster.db-wal", "muster.db-shm" };
    unsigned errors = visit->chart->in_check[GRADE_ERROR];
    check_own_folder(visit, path);
    for (size_t i = 0; i < COUNT_OF(files) && errors == visit->chart->in_check[GRADE_ERROR]; i++) {
        AUTO_FREE char *file = path_join(path, files[i]);
        if (!is_missing(file))
            require(visit, file, R_OK | W_OK);
    }
}

/* The highest folder of the path that keeps other users out, or NULL. */
static char *find_barrier(const char *path)
{
    AUTO_FREE char *rest = realpath(path, NULL);
    char *barrier = NULL;
    struct stat folder;
    for (const char *each = rest; each && strcmp(each, "/") != 0; each = dirname(rest))
        if (stat(each, &folder) == 0 && !(folder.st_mode & S_IXOTH))
            xstrset(&barrier, each);
    return barrier;
}

static void check_spool(const struct visit *visit, const char *path)
{
    AUTO_FREE char *existing = nearest_existing(path);
    AUTO_FREE char *barrier = visit->is_for_all_users ? find_barrier(existing) : NULL;
    struct statvfs disk;
    check_own_folder(visit, path);
    if (barrier) {
        chart_note(visit->chart, GRADE_ERROR, "%s: users cannot pass through %s, so their scripts cannot start",
                   visit->key, barrier);
        chart_advise(visit->chart, "let them, with `chmod o+x`, or name another folder");
    }
    if (statvfs(existing, &disk) == 0 && disk.f_flag & ST_NOEXEC) {
        chart_note(visit->chart, GRADE_ERROR, "%s: %s is mounted noexec, so no script can start", visit->key, existing);
        chart_advise(visit->chart, "mount it without that, or name another folder");
    }
}

/* No daemon makes the folder of a pid file or a log. Returns whether it is there. */
static bool check_folder_of(const struct visit *visit, const char *path)
{
    AUTO_FREE char *folder = parent_of(path);
    if (is_missing(folder)) {
        chart_note(visit->chart, GRADE_ERROR, "%s: there is no folder %s", visit->key, folder);
        chart_advise(visit->chart, "create it, for %s", visit->user);
        return false;
    }
    if (!visit->may_start_as_root && is_missing(path))
        require(visit, folder, W_OK | X_OK);
    return true;
}

static void check_pid_file(const struct visit *visit, const char *path)
{
    check_folder_of(visit, path);
}

/* It is opened again after a rotation, when the daemon is no longer root. */
static void check_log(const struct visit *visit, const char *path)
{
    if (check_folder_of(visit, path) && !is_missing(path))
        require(visit, path, W_OK);
}

static void check_readable(const struct visit *visit, const char *path)
{
    require(visit, path, R_OK);
}

#define AT(field) offsetof(struct config, field)
static const struct place {
    const char *key;
    size_t offset;
    enum role role;
    void (*check)(const struct visit *visit, const char *path);
} places[] = {
    { "the configuration", AT(path), ROLE_CONTROLLER, check_readable },
    { "StateSaveLocation", AT(state_folder), ROLE_CONTROLLER, check_state },
    { "SlurmctldLogFile", AT(controller_log_file), ROLE_CONTROLLER, check_log },
    { "SlurmctldPidFile", AT(controller_pid_file), ROLE_CONTROLLER, check_pid_file },
    { "SlurmdSpoolDir", AT(spool_folder), ROLE_NODE, check_spool },
    { "SlurmdLogFile", AT(agent_log_file), ROLE_NODE, check_log },
    { "SlurmdPidFile", AT(agent_pid_file), ROLE_NODE, check_pid_file },
};

/* `node` is NULL for the controller's. */
static void check_places(const struct config *config, const struct node_config *node, struct visit visit)
{
    for (const struct place *place = places; place < places + COUNT_OF(places); place++) {
        const char *given = *(const char *const *)(const void *)((const char *)config + place->offset);
        if (!given || place->role != (node ? ROLE_NODE : ROLE_CONTROLLER))
            continue;
        AUTO_FREE char *path = node ? config_node_path(given, node) : xstrdup(given);
        visit.key = place->key;
        place->check(&visit, path);
    }
}

void check_folders(struct patient *patient, struct chart *chart)
{
    const struct config *config = patient->config;
    AUTO_FREE char *controller = user_name(config->controller_uid), *agent = user_name(config->agent_uid);
    if (patient->roles & ROLE_CONTROLLER) {
        check_places(config, NULL,
                     (struct visit){ chart, config->controller_uid, controller,
                                     .may_start_as_root = config->controller_uid && !patient->is_personal });
        if (!can_act_as(config->controller_uid))
            chart_note(chart, GRADE_UNCHECKED, "whether %s can use the controller's; run this as root", controller);
    }
    for (size_t i = 0; i < patient->ward_count; i++)
        check_places(config, patient->wards[i].line,
                     (struct visit){ chart, config->agent_uid, agent,
                                     .is_for_all_users = config->agent_uid == 0 && !patient->is_personal });
    if (patient->ward_count && !can_act_as(config->agent_uid))
        chart_note(chart, GRADE_UNCHECKED, "whether %s can use the agent's; run this as root", agent);
    if (chart_is_blank(chart))
        chart_note(chart, GRADE_OK, "the daemons can use theirs");
}
