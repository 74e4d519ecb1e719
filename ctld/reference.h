/* reference.h - the manual's page on configuration keys, made from their tables. */
#pragma once

/* In Markdown, on standard output. */
void reference_print(void);
