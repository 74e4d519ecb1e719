/* fuzz.c - the way in from libFuzzer. */
#include "testsuite/fuzz/fuzz.h"

#include "common/base/log.h"
#include "testsuite/fuzz/doubles/doubles.h"

#include <sanitizer/common_interface_defs.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = memcpy(xcalloc(size + 1, 1), data, size);
    char **own_environment = environ;
    environ = (char *[]){ "TZ=CET-1CEST,M3.5.0,M10.5.0/3", NULL }; /* it has summer time, and needs no tzdata */
    log_set_level(LEVEL_DEBUG);
    fake_clock_set(FUZZ_NOW_MS);
    fuzz_one(text, size);
    fake_files_clear();
    environ = own_environment;
    return 0;
}

/* Through the sanitizer, whose reports still get out when the target's own output is closed. */
void fuzz_fail(const char *condition, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *detail = xvasprintf(format, arguments);
    va_end(arguments);
    AUTO_FREE char *summary = xasprintf("SUMMARY: broken property: %s: %.2000s", condition, detail);
    __sanitizer_report_error_summary(summary);
    abort();
}
