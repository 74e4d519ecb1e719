/* tree.c - finds processes through /proc. */
#include "noded/step/tree.h"

#include "common/base/files.h"
#include "common/wire/message.h"

#include <dirent.h>
#include <linux/kcmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_PROC_FILE_BYTES = 16 << 20, MAX_SWEEPS = 8 };

struct pids {
    pid_t *items;
    size_t count;
};

/* The entries of a folder in /proc that are numbers. */
static struct pids list_numbered(const char *path)
{
    struct pids pids = { 0 };
    DIR *folder = opendir(path);
    if (!folder)
        return pids;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0)
            ARRAY_PUSH(pids.items, pids.count, pid);
    }
    closedir(folder);
    return pids;
}

/* A process may end at any moment, and then simply has no content. */
static struct text read_proc_file(char *path)
{
    AUTO_FREE char *owned = path;
    struct text content = { 0 };
    file_read(owned, MAX_PROC_FILE_BYTES, &content, &(struct error){ 0 });
    return content;
}

static void add_children(struct pids *found, pid_t parent)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/task", parent);
    struct pids threads = list_numbered(path);
    for (size_t i = 0; i < threads.count; i++) {
        AUTO_TEXT struct text children = read_proc_file(xasprintf("%s/%d/children", path, threads.items[i]));
        char *rest = (char *)text_get(&children);
        for (pid_t child; (child = (pid_t)strtol(rest, &rest, 10)) > 0;)
            ARRAY_PUSH(found->items, found->count, child);
    }
    free(threads.items);
}

static struct pids list_descendants(pid_t root)
{
    struct pids tree = { 0 };
    add_children(&tree, root);
    for (size_t i = 0; i < tree.count; i++)
        add_children(&tree, tree.items[i]);
    return tree;
}

int tree_check_kernel(struct error *err)
{
    if (access("/proc/thread-self/children", R_OK) < 0)
        return error_errno(err, ERR_SYSTEM, "jobs are tracked through /proc, which needs CONFIG_PROC_CHILDREN");
    return 0;
}

static int compare_pids(const void *a, const void *b)
{
    return *(const pid_t *)a - *(const pid_t *)b;
}

/* By process group, which the kernel signals as one: a child that is being forked just now gets the signal too. */
bool tree_signal(int signal)
{
    struct pids tree = list_descendants(getpid());
    AUTO_FREE pid_t *targets = tree.items;
    if (!targets)
        return false;
    for (size_t i = 0; i < tree.count; i++) {
        pid_t group = getpgid(targets[i]);
        if (group != getpgrp())
            targets[i] = group > 1 ? -group : 0;
    }
    qsort(targets, tree.count, sizeof *targets, compare_pids);
    for (size_t i = 0; i < tree.count; i++)
        if (targets[i] && (!i || targets[i] != targets[i - 1]))
            kill(targets[i], signal);
    return true;
}

uint64_t tree_resident_kib(pid_t root)
{
    struct pids tree = { 0 };
    uint64_t pages = 0;
    ARRAY_PUSH(tree.items, tree.count, root);
    for (size_t i = 0; i < tree.count; i++) {
        AUTO_TEXT struct text sizes = read_proc_file(xasprintf("/proc/%d/statm", tree.items[i]));
        pages += strtoull(strchrnul(text_get(&sizes), ' '), NULL, 10);
        add_children(&tree, tree.items[i]);
    }
    free(tree.items);
    return pages * (uint64_t)(sysconf(_SC_PAGESIZE) / 1024);
}

/* What follows "\nNAME:" and its spaces, or "". */
static const char *field_of(const struct text *file, const char *name)
{
    AUTO_FREE char *label = xasprintf("\n%s:", name);
    const char *found = strstr(text_get(file), label);
    return found ? found + strlen(label) + strspn(found + strlen(label), " \t") : "";
}

/* Adds the two fields, and returns whether the file has them. */
static bool add_fields(const struct text *file, const char *anonymous, const char *shared, uint64_t *kib)
{
    *kib += strtoull(field_of(file, anonymous), NULL, 10) + strtoull(field_of(file, shared), NULL, 10);
    return *field_of(file, anonymous);
}

/* Returns false for a thread that has ended. Where the exact count is not to be had, the rough one stands in. */
static bool add_memory_of(pid_t thread, bool is_exact, uint64_t *kib)
{
    AUTO_TEXT struct text status = read_proc_file(xasprintf("/proc/%d/status", thread));
    pid_t parent = (pid_t)strtol(field_of(&status, "PPid"), NULL, 10);
    if (is_exact && syscall(SYS_kcmp, thread, parent, KCMP_VM, 0, 0) == 0) /* between vfork and exec */
        return true;
    AUTO_TEXT struct text rollup =
        is_exact ? read_proc_file(xasprintf("/proc/%d/smaps_rollup", thread)) : (struct text){ 0 };
    return add_fields(&rollup, "Pss_Anon", "Pss_Shmem", kib) || add_fields(&status, "RssAnon", "RssShmem", kib);
}

uint64_t tree_memory_kib(bool is_exact)
{
    struct pids tree = list_descendants(getpid());
    uint64_t kib = 0;
    for (size_t i = 0; i < tree.count; i++) {
        if (add_memory_of(tree.items[i], is_exact, &kib))
            continue;
        AUTO_FREE char *path =
            xasprintf("/proc/%d/task", tree.items[i]); /* its first thread may have left the others */
        struct pids threads = list_numbered(path);
        for (size_t each = 1; each < threads.count && !add_memory_of(threads.items[each], is_exact, &kib); each++)
            continue;
        free(threads.items);
    }
    free(tree.items);
    return kib;
}

char *tree_name_survivor(void)
{
    struct pids tree = list_descendants(getpid());
    char *name = NULL;
    for (size_t i = 0; i < tree.count; i++) {
        AUTO_TEXT struct text status = read_proc_file(xasprintf("/proc/%d/status", tree.items[i]));
        AUTO_TEXT struct text command = read_proc_file(xasprintf("/proc/%d/comm", tree.items[i])), shown = { 0 };
        char state = *field_of(&status, "State");
        if (!state || !command.length || (name && state == 'Z'))
            continue;
        text_truncate(&command, command.length - 1);
        text_add_printable(&shown, text_get(&command));
        free(name);
        name = xasprintf("process %d (%s), in state %c", tree.items[i], text_get(&shown), state);
    }
    free(tree.items);
    return name;
}

static bool carries(pid_t pid, const char *entry)
{
    AUTO_TEXT struct text environment = read_proc_file(xasprintf("/proc/%d/environ", pid));
    for (size_t at = 0; at < environment.length; at += strlen(environment.data + at) + 1)
        if (strcmp(environment.data + at, entry) == 0)
            return true;
    return false;
}

void tree_kill_remains(const char *folder, pid_t session)
{
    AUTO_FREE char *entry = xasprintf(RUN_MARK "=%s", folder);
    bool has_killed = true;
    for (int sweep = 0; has_killed && sweep < MAX_SWEEPS; sweep++) {
        struct pids all = list_numbered("/proc");
        has_killed = false;
        for (size_t i = 0; i < all.count; i++)
            if ((session && getsid(all.items[i]) == session) || carries(all.items[i], entry))
                has_killed |= kill(all.items[i], SIGKILL) == 0;
        free(all.items);
    }
}
