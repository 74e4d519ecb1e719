/* scratch.c - root only makes the folder. What is in it is the user's, and is touched with the user's rights alone. */
#include "noded/step/mpi/scratch.h"

#include "common/base/text.h"
#include "common/base/users.h"

#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OPEN_FOLDERS = 16, REMOVAL_S = 20 };

static const char *const prefixes[] = { "/dev/shm/muster-mpi.", "/tmp/muster-mpi." };

char *scratch_create(const char *step, uid_t uid, gid_t gid, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        AUTO_FREE char *path = xasprintf("%s%s.XXXXXX", prefixes[i], step);
        if (mkdtemp(path) && (geteuid() != 0 || lchown(path, uid, gid) == 0))
            return TAKE(path);
        error_errno(err, ERR_SYSTEM, "cannot make the folder %s", path);
        rmdir(path);
    }
    return NULL;
}

bool scratch_is(const char *path)
{
    return starts_with(path, prefixes[0]) || starts_with(path, prefixes[1]);
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    remove(path);
    return 0;
}

void scratch_remove(const char *path)
{
    nftw(path, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

void scratch_remove_as(const char *path, uid_t uid, gid_t gid)
{
    int status = 0;
    pid_t child = access(path, F_OK) == 0 ? fork() : -1;
    if (child == 0) {
        alarm(REMOVAL_S);
        if (user_become(uid, gid, &(struct error){ 0 }) == 0)
            scratch_remove(path);
        _exit(EXIT_SUCCESS);
    }
    /* The user may stop the child, and must not hold us up by that. */
    while (child > 0 && waitpid(child, &status, WUNTRACED) > 0 && WIFSTOPPED(status))
        kill(child, SIGKILL);
}
