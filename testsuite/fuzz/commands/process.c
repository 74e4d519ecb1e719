/* process.c - what a command does to its process. */
#include "common/base/files.h"
#include "testsuite/fuzz/commands/commands.h"
#include "testsuite/fuzz/doubles/doubles.h"

#include <sanitizer/lsan_interface.h>
#include <setjmp.h>
#include <unistd.h>

static jmp_buf way_out;
static void **stack_top; /* NULL while no command runs */

void command_run(void (*command)(void *context), void *context)
{
    stack_top = __builtin_frame_address(0);
    if (!setjmp(way_out))
        command(context);
    stack_top = NULL;
}

/* What the stack still points to when a process exits has not leaked. */
__attribute__((no_sanitize("address"))) static _Noreturn void leave(void)
{
    for (void **word = __builtin_frame_address(0); word < stack_top; word++)
        __lsan_ignore_object(*word);
    longjmp(way_out, 1);
}

_Noreturn void real_exit(int status) ORIGINAL(_Exit);
_Noreturn void fake_exit(int status) WRAPS(_Exit);
unsigned real_sleep(unsigned seconds) ORIGINAL(sleep);
unsigned fake_sleep(unsigned seconds) WRAPS(sleep);
int fake_read_all(int fd, const char *name, size_t limit, struct text *content, struct error *err) WRAPS(read_all);

/* libFuzzer calls these two as well: the first after a finding, and the second on a thread of its own. */
void fake_exit(int status)
{
    if (stack_top && status == 0)
        leave();
    real_exit(status);
}

unsigned fake_sleep(unsigned seconds)
{
    if (stack_top && gettid() == getpid())
        leave();
    return real_sleep(seconds);
}

int fake_read_all(int fd, const char *name, size_t limit, struct text *content, struct error *err)
{
    return file_read(fd == STDIN_FILENO ? FAKE_FOLDER "/input" : name, limit, content, err);
}
