/* files.h - whole files, folders and locks. */
#pragma once

#include "common/base/error.h"
#include "common/base/text.h"

#include <sys/types.h>

#define AUTO_CLOSE __attribute__((cleanup(close_variable)))
/* Closes *fd unless it is negative, sets it to -1, and keeps errno. */
void close_variable(int *fd);
/* Hands such a descriptor on to a new owner. */
int take_fd(int *fd);

/* Blocks until all is written. Returns -1 and sets errno otherwise. */
int write_all(int fd, const void *data, size_t length);
/* Appends up to the end of the input. More than `limit` bytes is an error; `name` is for the message. */
int read_all(int fd, const char *name, size_t limit, struct text *content, struct error *err);
int file_read(const char *path, size_t limit, struct text *content, struct error *err);
/* Others see the old file or the whole new one. It is not synced to disk. */
int file_replace(const char *path, const void *data, size_t length, mode_t mode, struct error *err);

/* A job's files. Each returns a descriptor. Missing folders above an output file are created. */
int file_open_input(const char *path, struct error *err);
int file_open_output(const char *path, bool append, struct error *err);

/* Creates the folder and any missing parents. */
int folder_create(const char *path, mode_t mode, struct error *err);
/* `path` if it is absolute, and otherwise `path` under `folder`. */
NEVER_NULL char *path_join(const char *folder, const char *path);

/* Makes this process the one daemon of a folder, until it closes the result or ends. Children do not inherit that. */
int folder_lock(const char *folder, struct error *err);
/* The other process that has locked the folder, or 0. It is -1 if that process is in another pid namespace. */
pid_t folder_holder(const char *folder);

/* In columns, or 0 if the descriptor is no terminal. */
size_t terminal_width(int fd);
