/* files.c - file system chores. */
#include "common/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

void close_variable(int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}

int take_fd(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

int write_all(int fd, const void *data, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = write(fd, (const char *)data + done, length - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
        else if (errno != EINTR)
            return -1;
    }
    return 0;
}

int read_all(int fd, const char *name, size_t limit, struct text *content, struct error *err)
{
    char block[16384];
    for (ssize_t got; (got = TEMP_FAILURE_RETRY(read(fd, block, sizeof block))) != 0;) {
        if (got < 0)
            return error_errno(err, ERR_SYSTEM, "cannot read %s", name);
        if (content->length + (size_t)got > limit)
            return error_set(err, ERR_INVALID, "%s is larger than the limit of %zu bytes", name, limit);
        text_add_bytes(content, block, (size_t)got);
    }
    return 0;
}

int file_read(const char *path, size_t limit, struct text *content, struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, ERR_SYSTEM, "cannot open %s", path);
    return read_all(fd, path, limit, content, err);
}

int file_replace(const char *path, const void *data, size_t length, mode_t mode, struct error *err)
{
    AUTO_FREE char *draft = xasprintf("%s.new", path);
    unlink(draft);
    AUTO_CLOSE int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd >= 0 && write_all(fd, data, length) == 0 && rename(draft, path) == 0)
        return 0;
    error_errno(err, ERR_SYSTEM, "cannot write %s", path);
    unlink(draft);
    return -1;
}

int file_open_input(const char *path, struct error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? error_errno(err, ERR_SYSTEM, "cannot open the input file %s", path) : fd;
}

int file_open_output(const char *path, bool append, struct error *err)
{
    /* Always O_APPEND, so that several writers of one file do not overwrite each other. */
    const int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (append ? 0 : O_TRUNC);
    int fd = open(path, flags, 0666);
    if (fd < 0 && errno == ENOENT) {
        AUTO_FREE char *copy = xstrdup(path);
        if (folder_create(dirname(copy), 0777, err) < 0)
            return error_prefix(err, "cannot open the output file %s", path);
        fd = open(path, flags, 0666);
    }
    return fd < 0 ? error_errno(err, ERR_SYSTEM, "cannot open the output file %s", path) : fd;
}

int folder_create(const char *path, mode_t mode, struct error *err)
{
    AUTO_FREE char *partial = xstrdup(path);
    for (char *end = partial; *end;) {
        end = strchrnul(end + 1, '/');
        char cut = *end;
        *end = '\0';
        if (mkdir(partial, mode) < 0 && errno != EEXIST)
            return error_errno(err, ERR_SYSTEM, "cannot create the folder %s", partial);
        *end = cut;
    }
    return 0;
}

char *path_join(const char *folder, const char *path)
{
    if (path[0] == '/')
        return xasprintf("%s", path);
    return xasprintf("%s%s%s", folder, strcmp(folder, "/") == 0 ? "" : "/", path);
}

static pid_t lock_holder(int fd)
{
    struct flock lock = { .l_type = F_WRLCK, .l_whence = SEEK_SET };
    if (fcntl(fd, F_GETLK, &lock) < 0 || lock.l_type == F_UNLCK)
        return 0;
    return lock.l_pid ? lock.l_pid : -1;
}

int folder_lock(const char *folder, struct error *err)
{
    AUTO_FREE char *path = path_join(folder, "lock");
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(err, ERR_SYSTEM, "cannot open %s", path);
    if (fcntl(fd, F_SETLK, &(struct flock){ .l_type = F_WRLCK, .l_whence = SEEK_SET }) == 0)
        return fd;
    if (errno == EAGAIN || errno == EACCES)
        error_set(err, ERR_SYSTEM, "%s is in use by another daemon (process %d)", folder, lock_holder(fd));
    else
        error_errno(err, ERR_SYSTEM, "cannot lock %s", path);
    close(fd);
    return -1;
}

pid_t folder_holder(const char *folder)
{
    AUTO_FREE char *path = path_join(folder, "lock");
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? 0 : lock_holder(fd);
}

size_t terminal_width(int fd)
{
    struct winsize size;
    return ioctl(fd, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}
