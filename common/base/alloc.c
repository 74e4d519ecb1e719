/* alloc.c - the C library's allocators, with failure turned into an abort. */
#include "common/base/alloc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *must(void *allocated)
{
    if (!allocated) {
        fputs("muster: out of memory\n", stderr);
        abort();
    }
    return allocated;
}

void free_variable(void *variable)
{
    free(*(void **)variable);
}

void *take_variable(void *variable)
{
    void *value = *(void **)variable;
    *(void **)variable = NULL;
    return value;
}

void *xcalloc(size_t count, size_t size)
{
    return must(calloc(count ? count : 1, size ? size : 1));
}

void *xreallocarray(void *memory, size_t count, size_t size)
{
    return must(reallocarray(memory, count ? count : 1, size));
}

void *xmemdup(const void *data, size_t size)
{
    void *copy = must(malloc(size ? size : 1));
    return size ? memcpy(copy, data, size) : copy;
}

char *xstrdup(const char *text)
{
    return text ? must(strdup(text)) : NULL;
}

char *xstrndup(const char *text, size_t length)
{
    return must(strndup(text, length));
}

void xstrset(char **slot, const char *text)
{
    char *copy = xstrdup(text);
    free(*slot);
    *slot = copy;
}

char *xvasprintf(const char *format, va_list arguments)
{
    char *text;
    return must(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    return text;
}

void *array_make_room(void *array, size_t count, size_t item_size)
{
    if (count & (count - 1))
        return array;
    return xreallocarray(array, count ? count * 2 : 1, item_size);
}
