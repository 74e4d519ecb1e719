/* users.c - a name service that knows three users, each with a group of the same name and number. */
#include "common/base/users.h"

#include "common/base/units.h"

#include <string.h>

static const struct {
    const char *name;
    uint32_t id;
} users[] = { { "root", 0 }, { "ann", 1000 }, { "bob", 1001 } };

int user_find(const char *name, uid_t *uid, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(users); i++) {
        if (strcmp(name, users[i].name) == 0) {
            *uid = users[i].id;
            return 0;
        }
    }
    return parse_u32(name, 0, UINT32_MAX - 1, uid, err);
}

char *user_name(uid_t uid)
{
    for (size_t i = 0; i < COUNT_OF(users); i++)
        if (uid == users[i].id)
            return xstrdup(users[i].name);
    return xasprintf("%u", uid);
}

char *group_name(gid_t gid)
{
    return user_name(gid);
}

int group_find(const char *name, gid_t *gid)
{
    if (user_find(name, gid, &(struct error){ 0 }) < 0)
        *gid = NO_GROUP;
    return 0;
}

gid_t *user_groups(uid_t uid, gid_t gid, size_t *count)
{
    *count = 1;
    return xmemdup(&gid, sizeof gid);
}

char *host_short_name(void)
{
    return xstrdup("login");
}

gid_t user_group(uid_t uid, gid_t fallback)
{
    return uid;
}

int user_become(uid_t uid, gid_t gid, struct error *err)
{
    return 0;
}
