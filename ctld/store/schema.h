/* schema.h - the tables, their versions, and which files are fit to be opened. Only this folder uses it. */
#pragma once

#include "ctld/store/database.h"

/* Creates the database if there is none, and brings it to the newest format. Close it also after a failure. */
int schema_open(struct database *database, const char *folder, struct error *err);
/* Its records have been found sound. Until then, closing it does not fold the log into it. */
void schema_accept(struct database *database);
