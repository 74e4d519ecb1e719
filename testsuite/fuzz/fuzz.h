/* fuzz.h - what the targets share. Each defines fuzz_one(), and has a row in ./run, seeds/NAME and perhaps words/NAME.
 */
#pragma once

#include "common/base/text.h"

#include <stdint.h>

#define FUZZ_NOW_MS INT64_C(1767268800000) /* noon on 1 January 2026 */

/* `text` is the input with a NUL behind it. The target may write to it. */
void fuzz_one(char *text, size_t size);

/* A property that does not hold is a finding, like a crash. */
#define REQUIRE(condition, ...) ((condition) ? (void)0 : fuzz_fail(#condition, __VA_ARGS__))
_Noreturn void fuzz_fail(const char *condition, const char *format, ...) PRINTF_LIKE(2, 3);
#define REQUIRE_SAME(a, b) REQUIRE(same_string(a, b), "'%s' and '%s'", a, b)
