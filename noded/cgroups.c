/* cgroups.c - reads and writes the files of the cgroup file system. */
#include "noded/cgroups.h"

#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/units.h"
#include "common/config/locate.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOUNT "/sys/fs/cgroup"
#define LEAF "agent"

enum { MAX_FILE_BYTES = 1 << 20 };

static int put(const char *folder, const char *file, const char *value, struct error *err)
{
    AUTO_FREE char *path = path_join(folder, file);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0 || write_all(fd, value, strlen(value)) < 0)
        return error_errno(err, ERR_SYSTEM, "cannot write %s to %s", value, path);
    return 0;
}

/* None if there is no such file. */
static struct strings get_words(const char *folder, const char *file, const char *separators)
{
    AUTO_FREE char *path = path_join(folder, file);
    AUTO_TEXT struct text content = { 0 };
    struct strings words = { 0 };
    file_read(path, MAX_FILE_BYTES, &content, &(struct error){ 0 });
    strings_split(&words, text_get(&content), separators);
    return words;
}

/* The number after `key`, or for NULL the first; 0 if there is none. */
static uint64_t get_number(const char *folder, const char *file, const char *key)
{
    AUTO_STRINGS struct strings words = get_words(folder, file, " \n");
    for (size_t i = 0; i < words.count; i++)
        if (!key || (i && strcmp(words.items[i - 1], key) == 0))
            return strtoull(words.items[i], NULL, 10);
    return 0;
}

static int make(const char *path, struct error *err)
{
    return mkdir(path, 0755) < 0 && errno != EEXIST ? error_errno(err, ERR_SYSTEM, "cannot create %s", path) : 0;
}

static char *parent_of(const char *path)
{
    return xstrndup(path, (size_t)(basename(path) - path) - 1);
}

/* ---- The one that the agent takes over */

/* An agent that is restarted where the last one was is already in the leaf. */
static char *find_own(void)
{
    AUTO_STRINGS struct strings lines = get_words("/proc/self", "cgroup", "\n");
    const char *last = lines.count ? lines.items[lines.count - 1] : "";
    AUTO_FREE char *own = xasprintf(MOUNT "%s", starts_with(last, "0::") ? last + strlen("0::") : "/");
    return strcmp(basename(own), LEAF) == 0 ? parent_of(own) : TAKE(own);
}

static char *find_root(const char *given, struct error *err)
{
    AUTO_FREE char *own = find_own();
    AUTO_FREE char *path = given ? path_join(own, given) : xstrdup(own);
    AUTO_FREE char *type = path_join(path, "cgroup.type"); /* which the machine's root lacks */
    char *root = access(type, F_OK) == 0 ? realpath(path, NULL) : NULL;
    if (!root && given)
        error_set(err, ERR_SYSTEM, "%s is no cgroup beneath the root of a cgroup v2 tree", path);
    else if (!root)
        error_set(err, ERR_SYSTEM, "the agent is in no cgroup of its own under a cgroup v2 tree at " MOUNT);
    return root;
}

static bool runs_this_program(const char *pid)
{
    AUTO_FREE char *path = xasprintf("/proc/%s/exe", pid);
    struct stat ours, theirs;
    return stat("/proc/self/exe", &ours) == 0 && stat(path, &theirs) == 0 && ours.st_dev == theirs.st_dev &&
           ours.st_ino == theirs.st_ino;
}

/* A cgroup that hands controllers down may hold no process itself. One that is given has a process that keeps it. */
static int step_aside(const char *root, bool is_given, struct error *err)
{
    AUTO_STRINGS struct strings pids = get_words(root, "cgroup.procs", "\n");
    AUTO_FREE char *leaf = path_join(root, LEAF);
    for (size_t i = 0; !is_given && i < pids.count; i++)
        if (!runs_this_program(pids.items[i]))
            return error_set(err, ERR_SYSTEM, "%s is not the agent's own, as process %s is in it too", root,
                             pids.items[i]);
    if (make(leaf, err) < 0)
        return -1;
    for (size_t i = 0; i < pids.count; i++)
        if (put(leaf, "cgroup.procs", pids.items[i], err) < 0)
            return -1;
    return 0;
}

static bool enable(const char *root, const char *controller, const char *consequence)
{
    struct error err;
    bool is_enabled = put(root, "cgroup.subtree_control", briefly("+%s", controller).text, &err) == 0;
    if (!is_enabled)
        log_warning("the %s controller is not delegated, so %s: %s", controller, consequence, err.text);
    return is_enabled;
}

void cgroups_open(struct cgroups *cgroups, const char *given)
{
    struct error err;
    AUTO_FREE char *root = find_root(given, &err);
    if (!root || step_aside(root, given != NULL, &err) < 0) {
        cgroups->why_none = xasprintf(AGENT_NO_CGROUP "%s", err.text);
        log_warning("cgroups are not used, so processes are tracked by descent and their memory is sampled: %s; "
                    "under systemd, use musterd.service with muster-jobs.service, which has Delegate=yes",
                    err.text);
        return;
    }
    cgroups->has_memory = enable(root, "memory", "the memory of jobs is sampled");
    cgroups->has_cpuset = enable(root, "cpuset", "jobs are not confined to their CPUs");
    cgroups->root = TAKE(root);
    log_info("jobs are contained beneath %s", cgroups->root);
}

void cgroups_leave_note(const struct cgroups *cgroups, const char *spool)
{
    AUTO_FREE char *path = path_join(spool, AGENT_CGROUP_NOTE);
    const char *words = cgroups->root ? cgroups->root : cgroups->why_none;
    struct error err;
    unlink(path);
    if (words && file_replace(path, words, strlen(words), 0644, &err) < 0)
        log_warning("%s", err.text);
}

/* ---- Those of runs */

char *cgroups_path(const struct cgroups *cgroups, const RunName *name)
{
    if (!cgroups->root)
        return NULL;
    return xasprintf("%s/job-%016" PRIx64 "-%u.%u/step-%s", cgroups->root, name->epoch, name->job, name->attempt,
                     name->step == STEP_BATCH ? "batch" : format_number(name->step).text);
}

static int limit(const struct cgroups *cgroups, const char *path, uint64_t mib, hwloc_const_bitmap_t cpus,
                 struct error *err)
{
    AUTO_FREE char *list = cpus_format(cpus);
    if (make(path, err) < 0 || (cgroups->has_cpuset && put(path, "cpuset.cpus", list, err) < 0))
        return -1;
    if (!cgroups->has_memory || !mib)
        return 0;
    put(path, "memory.swap.max", "0", err); /* a kernel that does not count swap has no such file */
    return put(path, "memory.max", briefly("%" PRIu64 "M", mib).text, err);
}

int cgroups_create(const struct cgroups *cgroups, const char *path, const Bounds *bounds, const struct cpus *cpus,
                   struct error *err)
{
    AUTO_FREE char *job = parent_of(path);
    if (limit(cgroups, job, bounds->job_memory_mib, cpus->job, err) < 0 ||
        (cgroups->has_cpuset && put(job, "cgroup.subtree_control", "+cpuset", err) < 0) ||
        (cgroups->has_memory && put(job, "cgroup.subtree_control", "+memory", err) < 0) ||
        limit(cgroups, path, bounds->memory_mib, cpus->run, err) < 0)
        return -1;
    return cgroups->has_memory ? put(path, "memory.oom.group", "1", err) : 0;
}

void cgroups_remove(struct cgroups *cgroups, char *path)
{
    AUTO_STRINGS struct strings due = cgroups->busy;
    cgroups->busy = (struct strings){ 0 };
    if (path)
        strings_add_take(&due, path);
    for (size_t i = 0; i < due.count; i++) {
        AUTO_FREE char *job = parent_of(due.items[i]);
        if (rmdir(due.items[i]) < 0 && errno == EBUSY)
            strings_add(&cgroups->busy, due.items[i]);
        rmdir(job);
    }
}

void cgroups_close(struct cgroups *cgroups)
{
    cgroups_remove(cgroups, NULL);
    strings_clear(&cgroups->busy);
    free(cgroups->root);
    free(cgroups->why_none);
}

int cgroup_join(const char *path, struct error *err)
{
    return path ? put(path, "cgroup.procs", "0", err) : 0;
}

void cgroup_kill(const char *path)
{
    if (path)
        put(path, "cgroup.kill", "1", &(struct error){ 0 });
}

bool cgroup_has_exceeded(const char *path, const Bounds *bounds, Excess *excess)
{
    if (!path || !bounds->job_memory_mib || !get_number(path, "memory.events", "oom_kill"))
        return false;
    AUTO_FREE char *job = parent_of(path);
    excess->is_jobs = !get_number(path, "memory.events.local", "oom");
    if (excess->is_jobs && !get_number(job, "memory.events.local", "oom"))
        return false; /* it is the whole machine that has run out */
    excess->limit_mib = excess->is_jobs ? bounds->job_memory_mib : bounds->memory_mib;
    uint64_t peak_kib = get_number(excess->is_jobs ? job : path, "memory.peak", NULL) / 1024;
    excess->peak_kib = peak_kib ? peak_kib : excess->limit_mib * 1024; /* Linux keeps the peak from 5.19 */
    return true;
}
