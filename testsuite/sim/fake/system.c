/* system.c - small stand-ins for what would differ between runs or machines, or would print. */
#include "common/base/log.h"
#include "common/base/options.h"
#include "common/base/users.h"
#include "common/config/locate.h"
#include "common/wire/tls.h"
#include "testsuite/sim/fake/chance.h"

WRAPPED(random_fill);
void fake_random_fill(void *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)roll(UINT8_MAX + 1);
}

WRAPPED(user_name);
char *fake_user_name(uid_t uid)
{
    return xasprintf("user%u", uid);
}

WRAPPED(group_name);
char *fake_group_name(gid_t gid)
{
    return xasprintf("group%u", gid);
}

/* A command needs nothing from it here. */
WRAPPED(config_locate);
struct config *fake_config_locate(const char *path, enum config_scope scope, struct error *err)
{
    return xmemdup(&(struct config){ .controller_user = "root", .agent_user = "root" }, sizeof(struct config));
}

WRAPPED(user_find);
int fake_user_find(const char *name, uid_t *uid, struct error *err)
{
    *uid = 0;
    return 0;
}

static void trace_formatted(const char *format, va_list arguments) PRINTF_LIKE(1, 0);
static void trace_formatted(const char *format, va_list arguments)
{
    AUTO_FREE char *text = is_tracing ? xvasprintf(format, arguments) : NULL;
    trace("says: %s", text);
}

WRAPPED(log_at);
void fake_log_at(enum log_level level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (level < LEVEL_DEBUG)
        trace_formatted(format, arguments);
    va_end(arguments);
}

WRAPPED(report);
void fake_report(const char *program, const char *kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    trace_formatted(format, arguments);
    va_end(arguments);
}

WRAPPED(report_lines);
void fake_report_lines(const char *program, const char *kind, const char *lines)
{
    trace("says: %s", lines);
}
