/* files.c - files in memory. */
#include "common/base/files.h"
#include "testsuite/fuzz/doubles/doubles.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static struct file {
    const char *name, *content;
    size_t size;
} * files;
static size_t file_count;

void fake_file(const char *name, const char *content, size_t size)
{
    ARRAY_PUSH(files, file_count, (struct file){ name, content, size });
}

void fake_files_clear(void)
{
    free(TAKE(files));
    file_count = 0;
}

static const struct file *find(const char *path)
{
    for (size_t i = starts_with(path, FAKE_FOLDER "/") ? file_count : 0; i--;)
        if (strcmp(files[i].name, path + strlen(FAKE_FOLDER "/")) == 0)
            return &files[i];
    errno = ENOENT;
    return NULL;
}

int fake_read(const char *path, size_t limit, struct text *content, struct error *err) WRAPS(file_read);
int real_access(const char *path, int mode) ORIGINAL(access);
int fake_access(const char *path, int mode) WRAPS(access);

int fake_read(const char *path, size_t limit, struct text *content, struct error *err)
{
    const struct file *file = find(path);
    if (!file)
        return error_errno(err, ERR_SYSTEM, "cannot open %s", path);
    text_add_bytes(content, file->content, file->size);
    return 0;
}

int fake_access(const char *path, int mode)
{
    if (!starts_with(path, FAKE_FOLDER))
        return real_access(path, mode);
    return find(path) ? 0 : -1;
}
