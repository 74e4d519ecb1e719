/* disk.c - the real SQLite on a database in memory, which connections share by its name. */
#include "ctld/store/database.h"
#include "testsuite/fuzz/doubles/doubles.h"
#include "testsuite/fuzz/fuzz.h"
#include "testsuite/fuzz/requests/outside.h"

#include <sys/types.h>

static sqlite3 *keeper;

int real_connect(const char *path, sqlite3 **handle, int flags, const char *vfs) ORIGINAL(sqlite3_open_v2);
int fake_connect(const char *path, sqlite3 **handle, int flags, const char *vfs) WRAPS(sqlite3_open_v2);
int real_open(const char *path, int flags, mode_t mode) ORIGINAL(open);
int fake_open(const char *path, int flags, mode_t mode) WRAPS(open);

int fake_connect(const char *path, sqlite3 **handle, int flags, const char *vfs)
{
    return real_connect("/state", handle, flags, "memdb");
}

/* The store makes its file before SQLite can. The other callers are libFuzzer's. */
int fake_open(const char *path, int flags, mode_t mode)
{
    return real_open(starts_with(path, FAKE_FOLDER) ? "/dev/null" : path, flags, mode);
}

void fake_disk_create(void)
{
    REQUIRE(fake_connect(NULL, &keeper, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, NULL) == SQLITE_OK, "%s",
            sqlite3_errmsg(keeper));
}

void fake_disk_destroy(void)
{
    REQUIRE(sqlite3_close(TAKE(keeper)) == SQLITE_OK, "the database is still in use");
}
