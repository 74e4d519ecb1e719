/* users.c - look-ups in the user database, safe on any thread, and the change of identity. */
#include "common/base/users.h"

#include "common/base/units.h"

#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

struct account {
    struct passwd entry;
    char strings[16384];
};

static const struct passwd *account_of(uid_t uid, struct account *account)
{
    struct passwd *found = NULL;
    getpwuid_r(uid, &account->entry, account->strings, sizeof account->strings, &found);
    return found;
}

int user_find(const char *name, uid_t *uid, struct error *err)
{
    struct account account;
    struct passwd *found = NULL;
    if (parse_u32(name, 0, UINT32_MAX - 1, uid, err) == 0)
        return 0;
    getpwnam_r(name, &account.entry, account.strings, sizeof account.strings, &found);
    if (!found)
        return error_set(err, ERR_INVALID, "there is no user named %s", name);
    *uid = found->pw_uid;
    return 0;
}

char *user_name(uid_t uid)
{
    struct account account;
    const struct passwd *found = account_of(uid, &account);
    return found ? xasprintf("%s", found->pw_name) : xasprintf("%u", uid);
}

gid_t user_group(uid_t uid, gid_t fallback)
{
    struct account account;
    const struct passwd *found = account_of(uid, &account);
    return found ? found->pw_gid : fallback;
}

char *group_name(gid_t gid)
{
    const size_t room = 1 << 20; /* the entry lists every member */
    AUTO_FREE char *strings = xcalloc(room, 1);
    struct group entry, *found = NULL;
    getgrgid_r(gid, &entry, strings, room, &found);
    return found ? xasprintf("%s", found->gr_name) : xasprintf("%u", gid);
}

int group_find(const char *name, gid_t *gid)
{
    const size_t room = 16 << 20; /* only what is used is touched */
    AUTO_FREE char *strings = xreallocarray(NULL, room, 1);
    struct group entry, *found = NULL;
    if (parse_u32(name, 0, UINT32_MAX - 1, gid, &(struct error){ 0 }) == 0)
        return 0;
    int failure = getgrnam_r(name, &entry, strings, room, &found);
    *gid = found ? found->gr_gid : NO_GROUP;
    return failure && failure != ENOENT ? -1 : 0;
}

gid_t *user_groups(uid_t uid, gid_t gid, size_t *count)
{
    struct account account;
    struct passwd *found = NULL;
    int failure = getpwuid_r(uid, &account.entry, account.strings, sizeof account.strings, &found);
    int listed = NGROUPS_MAX;
    AUTO_FREE gid_t *groups = xreallocarray(NULL, NGROUPS_MAX + 1, sizeof *groups);
    if ((failure && failure != ENOENT) ||
        (found && getgrouplist(found->pw_name, found->pw_gid, groups + 1, &listed) < 0))
        return NULL;
    groups[0] = gid;
    *count = 1 + (found ? (size_t)listed : 0);
    return TAKE(groups);
}

int user_become(uid_t uid, gid_t gid, struct error *err)
{
    if (geteuid() != 0) {
        if (geteuid() == uid)
            return 0;
        return error_set(err, ERR_SYSTEM, "only root can become uid %u, and this is uid %u", uid, geteuid());
    }
    struct account account;
    const struct passwd *found = account_of(uid, &account);
    if ((found ? initgroups(found->pw_name, gid) : setgroups(1, &gid)) < 0)
        return error_errno(err, ERR_SYSTEM, "cannot take the groups of uid %u", uid);
    if (setresgid(gid, gid, gid) < 0 || setresuid(uid, uid, uid) < 0)
        return error_errno(err, ERR_SYSTEM, "cannot become uid %u and gid %u", uid, gid);
    if (uid != 0 && setuid(0) == 0)
        return error_set(err, ERR_SYSTEM, "uid %u could become root again", uid);
    return 0;
}

void user_load_services(void)
{
    AUTO_FREE char *name = user_name(geteuid());
    gid_t group;
    getgrouplist(name, getegid(), &group, &(int){ 1 });
}

char *host_short_name(void)
{
    struct utsname host;
    uname(&host);
    return xstrndup(host.nodename, strcspn(host.nodename, "."));
}
