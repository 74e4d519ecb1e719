/* scratch.c - a folder for the state. It is in memory where that can be had, since each commit is synced. */
#include "testsuite/fuzz/fuzz.h"
#include "testsuite/fuzz/requests/outside.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *scratch_create(void)
{
    char *folder = xasprintf("%s/muster-fuzz.XXXXXX", access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp");
    REQUIRE(mkdtemp(folder), "%s: %s", folder, strerror(errno));
    return folder;
}

static int remove_one(const char *path, const struct stat *file, int kind, struct FTW *place)
{
    return remove(path);
}

void scratch_remove(const char *folder)
{
    REQUIRE(nftw(folder, remove_one, 1, FTW_DEPTH | FTW_PHYS) == 0, "%s: %s", folder, strerror(errno));
}
