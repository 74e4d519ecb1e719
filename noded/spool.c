/* spool.c - the files of the spool. */
#include "noded/spool.h"

#include "common/base/files.h"
#include "common/wire/tls.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <openssl/rand.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const file_names[] = { [SPOOL_STATUS] = "status",
                                          [SPOOL_CONTROL] = "control",
                                          [SPOOL_SCRIPT] = "script",
                                          [SPOOL_CPUS] = "cpus",
                                          [SPOOL_MEMORY] = "memory" };

#define UNCLAIMED UINT32_MAX /* in place of a length */
enum { FULL_DISK_PAUSE_S = 1, MAX_SPARES = 256 };

/* One write, within one block: a reader finds all of it or none. */
struct status_file {
    uint32_t length; /* 0 while the run goes on */
    uint8_t bytes[2044];
};

static char *draft_path(const char *spool)
{
    return path_join(spool, "runs/draft");
}

static char *spare_path(const char *spool, size_t number)
{
    return xasprintf("%s/spare/%zu", spool, number);
}

static void remove_files(const char *folder, enum spool_file first)
{
    for (size_t i = COUNT_OF(file_names); i-- > first;) {
        AUTO_FREE char *path = path_join(folder, file_names[i]);
        unlink(path);
    }
}

static bool remove_folder(const char *folder)
{
    remove_files(folder, SPOOL_STATUS);
    return rmdir(folder) == 0;
}

/* They are only a saving, so the agent can do without. */
static void reset_spares(const char *spool)
{
    AUTO_FREE char *spares = path_join(spool, "spare");
    mkdir(spares, 0700);
    for (size_t i = 0;; i++) {
        AUTO_FREE char *spare = spare_path(spool, i);
        if (!remove_folder(spare))
            return;
    }
}

static int read_or_make_id(const char *path, bool is_new, char **id, struct arena *arena, struct error *err)
{
    AUTO_TEXT struct text content = { 0 };
    if (is_new || file_read(path, 64, &content, err) < 0 || !content.length) {
        uint64_t random[2];
        random_fill(random, sizeof random);
        text_printf(&content, "%016" PRIx64 "%016" PRIx64, random[0], random[1]);
        if (file_replace(path, content.data, content.length, 0600, err) < 0)
            return -1;
    }
    *id = arena_strdup(arena, content.data);
    return 0;
}

int spool_open(const char *spool, char **id, struct arena *arena, struct error *err)
{
    AUTO_FREE char *runs = path_join(spool, "runs"), *id_path = path_join(spool, "id");
    if (folder_create(spool, 0755, err) < 0)
        return -1;
    AUTO_CLOSE int lock = folder_lock(spool, err);
    /* Someone who has removed the runs has wiped the spool, whatever else is left. */
    if (lock < 0 || read_or_make_id(id_path, access(runs, F_OK) < 0, id, arena, err) < 0 ||
        folder_create(runs, 0711, err) < 0)
        return -1;
    AUTO_FREE char *draft = draft_path(spool);
    remove_folder(draft);
    reset_spares(spool);
    return take_fd(&lock);
}

char *spool_run_folder(const char *spool, const RunName *name)
{
    return xasprintf("%s/runs/%016" PRIx64 "-%u.%u.%u", spool, name->epoch, name->job, name->attempt, name->step);
}

static bool parse_folder_name(const char *text, RunName *name)
{
    uint32_t *const numbers[] = { &name->job, &name->attempt, &name->step };
    char *end;
    *name = (RunName)RUN_NAME__INIT;
    name->epoch = strtoull(text, &end, 16);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (*end != (i ? '.' : '-'))
            return false;
        *numbers[i] = (uint32_t)strtoul(end + 1, &end, 10);
    }
    return !*end;
}

int spool_list(const char *spool, RunName **names, size_t *count, struct error *err)
{
    AUTO_FREE char *path = path_join(spool, "runs");
    RunName name;
    DIR *runs = opendir(path);
    if (!runs)
        return error_errno(err, ERR_SYSTEM, "cannot read %s", path);
    for (const struct dirent *entry; (entry = readdir(runs));)
        if (parse_folder_name(entry->d_name, &name))
            ARRAY_PUSH(*names, *count, name);
    closedir(runs);
    return 0;
}

char *spool_path(const char *folder, enum spool_file file)
{
    return path_join(folder, file_names[file]);
}

struct strings spool_fellows(const char *folder)
{
    const char *own = basename(folder);
    AUTO_FREE char *path = xstrndup(folder, (size_t)(own - folder)),
                   *attempt = xstrndup(own, (size_t)(strrchr(own, '.') + 1 - own));
    struct strings folders = { 0 };
    DIR *runs = opendir(path);
    if (!runs)
        return folders;
    for (const struct dirent *entry; (entry = readdir(runs));)
        if (starts_with(entry->d_name, attempt) && strcmp(entry->d_name, own) != 0)
            strings_add_take(&folders, xasprintf("%s%s", path, entry->d_name));
    closedir(runs);
    return folders;
}

/* Only the agent's own file, which has no `owner`, may be there already. */
static int create_file(const char *path, const void *data, size_t length, mode_t mode, const uid_t *owner,
                       struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | (owner ? O_EXCL : 0), mode);
    if (fd < 0 || write_all(fd, data, length) < 0 ||
        (owner && *owner && geteuid() == 0 && fchown(fd, *owner, (gid_t)-1) < 0))
        return error_errno(err, ERR_SYSTEM, "cannot write %s", path);
    return 0;
}

static int write_draft(const char *draft, const Launch *launch, struct error *err)
{
    static const struct status_file blank = { UNCLAIMED };
    AUTO_FREE char *status = spool_path(draft, SPOOL_STATUS), *script = spool_path(draft, SPOOL_SCRIPT);
    if (mkdir(draft, 0711) < 0 && errno != EEXIST)
        return error_errno(err, ERR_SYSTEM, "cannot create %s", draft);
    if (create_file(status, &blank, sizeof blank, 0600, NULL, err) < 0)
        return -1;
    return launch->has_script ? create_file(script, launch->script.data, launch->script.len, 0500, &launch->uid, err)
                              : 0;
}

/* Under another name first: a folder without its status file could not be told from one that has lost it. */
int spool_record(const char *spool, size_t *spare_count, const char *folder, const Launch *launch, struct error *err)
{
    AUTO_FREE char *draft = *spare_count ? spare_path(spool, --*spare_count) : draft_path(spool);
    int rc = write_draft(draft, launch, err);
    if (rc == 0 && rename(draft, folder) < 0)
        rc = error_errno(err, ERR_SYSTEM, "cannot create %s", folder);
    if (rc < 0)
        remove_folder(draft);
    return rc;
}

int spool_check_room(const char *spool, size_t script_bytes, struct error *err)
{
    AUTO_FREE char *draft = draft_path(spool);
    AUTO_FREE uint8_t *script = xcalloc(script_bytes, 1);
    RAND_bytes(script, (int)script_bytes); /* a file system may store zeros in no room at all */
    int rc = write_draft(draft, &(Launch){ .has_script = true, .script = { script_bytes, script } }, err);
    remove_folder(draft);
    return rc;
}

/* The status file stays for the next run. A script never does, as its owner may have linked to it. */
void spool_forget(const char *spool, size_t *spare_count, const char *folder)
{
    AUTO_FREE char *spare = spare_path(spool, *spare_count);
    if (*spare_count == MAX_SPARES || rename(folder, spare) < 0) {
        remove_folder(folder);
        return;
    }
    remove_files(spare, SPOOL_STATUS + 1);
    ++*spare_count;
}

/* A file system that copies on write can refuse even this when it is full. */
static int overwrite(int fd, const struct status_file *file)
{
    ssize_t written;
    while ((written = pwrite(fd, file, sizeof *file, 0)) < 0 && (errno == ENOSPC || errno == EDQUOT))
        sleep(FULL_DISK_PAUSE_S);
    return written == sizeof *file ? 0 : -1;
}

int spool_claim(const char *folder, struct error *err)
{
    static const struct status_file blank;
    AUTO_FREE char *path = spool_path(folder, SPOOL_STATUS);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd < 0 || overwrite(fd, &blank) < 0 ? error_errno(err, ERR_SYSTEM, "cannot write %s", path) : take_fd(&fd);
}

int spool_write_status(int claim, const RunEnded *status, struct error *err)
{
    struct status_file file = { .length = (uint32_t)run_ended__get_packed_size(status) };
    if (file.length > sizeof file.bytes)
        return error_set(err, ERR_INVALID, "its status is too long");
    run_ended__pack(status, file.bytes);
    return overwrite(claim, &file) < 0 ? error_errno(err, ERR_SYSTEM, "cannot write its status") : 0;
}

static int read_status_file(const char *folder, struct status_file *file, struct error *err)
{
    AUTO_FREE char *path = spool_path(folder, SPOOL_STATUS);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = fd < 0 ? -1 : read(fd, file, sizeof *file);
    if (got < 0)
        return error_errno(err, ERR_SYSTEM, "cannot read %s", path);
    return got == sizeof *file ? 0 : error_set(err, ERR_SYSTEM, "%s is cut short", path);
}

bool spool_is_unclaimed(const char *folder)
{
    struct status_file file = { 0 };
    return read_status_file(folder, &file, &(struct error){ 0 }) == 0 && file.length == UNCLAIMED;
}

RunEnded *spool_read_status(const char *folder, struct arena *arena, struct error *err)
{
    struct status_file file = { 0 };
    if (read_status_file(folder, &file, err) < 0)
        return NULL;
    ProtobufCBinaryData packed = { file.length, file.bytes };
    RunEnded *status = file.length <= sizeof file.bytes ? message_unpack(&run_ended__descriptor, packed, arena) : NULL;
    if (!status)
        error_set(err, ERR_SYSTEM, "%s holds no status", folder);
    return status;
}
