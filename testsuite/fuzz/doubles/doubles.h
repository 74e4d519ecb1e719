/*
 * doubles.h - the controls of what stands in for the world outside. Whatever an input says, no file is opened by its
 * name, no program is run, no name is looked up and no socket is made.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define FAKE_FOLDER "/dev/null/fuzz" /* no real file can be under it */

/* The linker sends the product's calls of `name` to a function that is marked so. See WRAPPED in the Makefile. */
#define WRAPS(name) __asm__("__wrap_" #name)
#define ORIGINAL(name) __asm__("__real_" #name)

/* file_read() finds only these, under FAKE_FOLDER. It borrows the name and the content; the last of a name counts. */
void fake_file(const char *name, const char *content, size_t size);
void fake_files_clear(void);

/* Both clocks. */
void fake_clock_set(int64_t now_ms);
