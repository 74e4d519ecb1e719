/* alloc.h - memory that is always there. Running out ends the process, so no caller checks for NULL. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#define PRINTF_LIKE(format_index, first) __attribute__((format(printf, format_index, first)))
#define NEVER_NULL __attribute__((returns_nonnull))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* A local variable marked with an AUTO_ macro is released when it leaves scope. */
#define AUTO_FREE __attribute__((cleanup(free_variable)))
void free_variable(void *variable);

/* Hands an AUTO_ pointer on to a new owner. */
#define TAKE(pointer) ((__typeof__(pointer))take_variable(&(pointer)))
void *take_variable(void *variable);

NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xreallocarray(void *memory, size_t count, size_t size);
NEVER_NULL void *xmemdup(const void *data, size_t size);
NEVER_NULL char *xstrndup(const char *text, size_t length);
NEVER_NULL char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2);
NEVER_NULL char *xvasprintf(const char *format, va_list arguments) PRINTF_LIKE(1, 0);
/* The copy of NULL is NULL. */
char *xstrdup(const char *text);
/* Frees *slot and stores a copy of `text`, which may be NULL. */
void xstrset(char **slot, const char *text);
/* Returns what a library's constructor returned, unless that is NULL. */
NEVER_NULL void *must(void *allocated);

/* Appends to a heap array that starts as NULL. Its capacity is implied: the next power of two. */
#define ARRAY_PUSH(array, count, ...)                                                                                  \
    do {                                                                                                               \
        (array) = array_make_room((array), (count), sizeof *(array));                                                  \
        (array)[count] = __VA_ARGS__;                                                                                  \
        (count)++;                                                                                                     \
    } while (0)
NEVER_NULL void *array_make_room(void *array, size_t count, size_t item_size);
