/* backup.h - a copy of the database, made on a connection of its own while commits go on. It blocks. */
#pragma once

#include "common/base/error.h"

/* Returns a descriptor of a file without a name, in that folder. One thread at a time may call it. */
int backup_make(const char *folder, struct error *err);
