/* help.h - --help and --usage, made of a command's option tables. */
#pragma once

#include "common/base/options.h"
#include "common/base/text.h"

/* `builtins` is the table of the options that every command has. */
void help_describe(const struct cli_syntax *syntax, const struct cli_option *builtins, struct text *page);
void help_summarize(const struct cli_syntax *syntax, struct text *page);
