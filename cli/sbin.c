/* sbin.c - starts from the program's own path. */
#include "cli/sbin.h"

#include "common/base/files.h"

#include <libgen.h>
#include <stdlib.h>

char *sbin_path(const char *name)
{
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    AUTO_FREE char *beside = self ? xasprintf("%s/../sbin/%s", dirname(self), name) : NULL;
    char *found = beside ? realpath(beside, NULL) : NULL;
    return found ? found : path_join(SBINDIR, name);
}
