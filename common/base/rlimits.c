/* rlimits.c - one row for each limit that Slurm passes on. */
#include "common/base/rlimits.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <sys/resource.h>

static const struct {
    const char *variable;
    unsigned resource;
} limits[] = {
#define LIMIT(name)                                                                                                    \
    {                                                                                                                  \
        RLIMITS_PREFIX #name, RLIMIT_##name                                                                            \
    }
    LIMIT(AS),      LIMIT(CORE),   LIMIT(CPU),   LIMIT(DATA), LIMIT(FSIZE),
    LIMIT(MEMLOCK), LIMIT(NOFILE), LIMIT(NPROC), LIMIT(RSS),  LIMIT(STACK),
};

static int add_name(const char *name, unsigned *chosen, struct error *err)
{
    AUTO_TEXT struct text valid = { 0 };
    if (strncasecmp(name, "RLIMIT_", strlen("RLIMIT_")) == 0)
        name += strlen("RLIMIT_");
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        const char *known = limits[i].variable + strlen(RLIMITS_PREFIX);
        text_add_item(&valid, ", ", known);
        if (strcasecmp(known, name) == 0) {
            *chosen |= 1U << i;
            return 0;
        }
    }
    return error_set(err, ERR_INVALID, "'%.80s' is not ALL, NONE or one of %s", name, valid.data);
}

int rlimits_parse(const char *list, unsigned *chosen, struct error *err)
{
    AUTO_STRINGS struct strings names = { 0 };
    strings_split(&names, list, ", ");
    *chosen = 0;
    for (size_t i = 0; i < names.count; i++) {
        if (strcasecmp(names.items[i], "ALL") == 0)
            *chosen = RLIMITS_ALL;
        else if (strcasecmp(names.items[i], "NONE") != 0 && add_name(names.items[i], chosen, err) < 0)
            return -1;
    }
    return 0;
}

void rlimits_describe(unsigned chosen, struct strings *entries)
{
    struct rlimit limit;
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (chosen & 1U << i && getrlimit(limits[i].resource, &limit) == 0)
            strings_add_take(entries, xasprintf("%s=%llu", limits[i].variable, (unsigned long long)limit.rlim_cur));
}

void rlimits_adopt(void)
{
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        const char *value = getenv(limits[i].variable);
        struct rlimit limit;
        if (!value || getrlimit(limits[i].resource, &limit) < 0)
            continue;
        rlim_t wanted = strtoull(value, NULL, 10);
        limit.rlim_cur = MIN(wanted, limit.rlim_max);
        unsetenv(limits[i].variable);
        setrlimit(limits[i].resource, &limit);
    }
}
