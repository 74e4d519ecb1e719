/* locate.c - looks for the configuration in each place in turn. */
#include "common/config/locate.h"

#include "common/base/files.h"
#include "common/base/users.h"

#include <stdlib.h>
#include <unistd.h>

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

const char *locate_variable(void)
{
    if (variable("MUSTER_CONF"))
        return "MUSTER_CONF";
    return variable("SLURM_CONF") ? "SLURM_CONF" : NULL;
}

char *locate_personal_folder(void)
{
    /* Many hosts may share one home, and each has its own cluster. */
    AUTO_FREE char *host = host_short_name();
    if (variable("XDG_STATE_HOME"))
        return xasprintf("%s/muster/%s", variable("XDG_STATE_HOME"), host);
    return variable("HOME") ? xasprintf("%s/.local/state/muster/%s", variable("HOME"), host) : NULL;
}

char *locate_file(const char *path, struct error *err)
{
    static const char *const system_files[] = { SYSCONFDIR "/muster/muster.conf", "/etc/slurm/slurm.conf" };
    const char *name = locate_variable();
    if (path || name)
        return xstrdup(path ? path : variable(name));

    AUTO_FREE char *personal = locate_personal_folder();
    AUTO_FREE char *state = personal ? path_join(personal, PERSONAL_STATE) : NULL;
    AUTO_FREE char *spool = personal ? path_join(personal, PERSONAL_SPOOL "/n1") : NULL;
    /* With only its controller gone, it is still the cluster that is meant: a job id must not go to the site's. */
    if (personal && (folder_holder(state) || folder_holder(spool)))
        return path_join(personal, PERSONAL_CONFIG);

    for (size_t i = 0; i < COUNT_OF(system_files); i++)
        if (access(system_files[i], F_OK) == 0)
            return xstrdup(system_files[i]);
    error_set(err, ERR_CONFIG,
              "found no cluster: MUSTER_CONF and SLURM_CONF are not set, and there is no %s or %s\n"
              "`muster up` starts a personal cluster",
              system_files[0], system_files[1]);
    return NULL;
}

struct config *config_locate(const char *path, enum config_scope scope, struct error *err)
{
    AUTO_FREE char *found = locate_file(path, err);
    return found ? config_load(found, scope, err) : NULL;
}
