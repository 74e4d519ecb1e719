/* remarks.c - bounded lists, as a file of any junk may be given. */
#include "common/config/remarks.h"

#include <string.h>

enum { MAX_REMARKS = 500 };

void remarks_clear(struct remarks *remarks)
{
    strings_clear(&remarks->errors);
    strings_clear(&remarks->warnings);
    strings_clear(&remarks->idle);
}

PRINTF_LIKE(3, 0) static void add(struct strings *list, const char *origin, const char *format, va_list arguments)
{
    if (list->count > MAX_REMARKS)
        return;
    AUTO_FREE char *text = xvasprintf(format, arguments);
    AUTO_FREE char *line = origin ? xasprintf("%s: %s", origin, text) : TAKE(text);
    if (!strings_contain(list->items, list->count, line))
        strings_add(list, list->count < MAX_REMARKS ? line : "there are more, which are not listed");
}

void remark_error(struct remarks *remarks, const char *origin, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(&remarks->errors, origin, format, arguments);
    va_end(arguments);
}

void remark_warning(struct remarks *remarks, const char *origin, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(&remarks->warnings, origin, format, arguments);
    va_end(arguments);
}

void remark_idle(struct remarks *remarks, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(&remarks->idle, NULL, format, arguments);
    va_end(arguments);
}

bool remarks_are_full(const struct remarks *remarks)
{
    return remarks->errors.count > MAX_REMARKS;
}

int remarks_check(const struct remarks *remarks, struct error *err)
{
    const size_t room = sizeof err->text - 128;
    const struct strings *errors = &remarks->errors;
    AUTO_TEXT struct text text = { 0 };
    size_t shown = 0;
    while (shown < errors->count && (!shown || text.length + strlen(errors->items[shown]) < room))
        text_add_item(&text, "\n", errors->items[shown++]);
    if (shown < errors->count)
        text_printf(&text, "\nand %zu more, which `musterctld --check` lists", errors->count - shown);
    return shown ? error_set(err, ERR_CONFIG, "%s", text.data) : 0;
}

char *remarks_describe_idle(const struct remarks *remarks)
{
    struct text text = { 0 };
    for (size_t i = 0; i < remarks->idle.count; i++)
        text_printf(&text, "%s%s", i ? ", " : "no effect: ", remarks->idle.items[i]);
    return text.data;
}
