/* sbin.h - where the daemons' programs are. */
#pragma once

#include "common/base/alloc.h"

/* Beside this program, so that a build tree and a moved installation both work; or else where it would be installed. */
NEVER_NULL char *sbin_path(const char *name);
