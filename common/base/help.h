/* help.h - --help and --usage, made of a command's option tables. */
#pragma once

#include "common/base/options.h"
#include "common/base/text.h"

/* `builtins` is the table of the options that every command has. */
void help_describe(const struct cli_syntax *syntax, const struct cli_option *builtins, struct text *page);
void help_summarize(const struct cli_syntax *syntax, struct text *page);

/*
 * What --help prints under MUSTER_HELP_FORMAT=rows, for the man pages and the completion. Tabs part a line's fields:
 *   program               NAME OPERANDS SUMMARY
 *   option|idle|refused   NAME LETTER ARGUMENT VARIABLE HEADING MEANING HELP
 *   note                  a line of the epilogue
 *   word                  SET NAME LETTER HEADING
 *   variable              NAME OPTION
 * MEANING is NAME, unless that is another name for the option before it. A SET is all that may stand in one place, such
 * as "field". The last two kinds come from the syntax's own `tabulate`.
 */
void help_tabulate(const struct cli_syntax *syntax, const struct cli_option *builtins, struct text *page);
void help_add_word(struct text *page, const char *set, const char *name);
void help_add_column(struct text *page, const char *set, const char *name, char letter, const char *heading);
/* For a variable that options_from_environment() does not find by its row. */
void help_add_variable(struct text *page, const char *name, const char *option);
