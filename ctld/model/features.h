/* features.h - the expressions of --constraint: names, & (or a comma), | and parentheses, read from left to right. */
#pragma once

#include "common/base/error.h"
#include "common/base/text.h"

enum { FEATURES_MAX_BYTES = 4096, FEATURES_MAX_DEPTH = 16 };

int features_check(const char *expression, struct error *err);
/* For an expression that has passed the check. `features` is a node's comma-separated list, or NULL. */
bool features_match(const char *expression, const char *features);
/* Adds the names that it mentions. */
void features_names(const char *expression, struct strings *names);
