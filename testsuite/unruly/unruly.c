/* unruly.c - processes that a node must cope with. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <unistd.h>

enum { LIFETIME_S = 300 };

/* Fills that many MiB, and shares them with that many children. */
static int fill(long mib, long children)
{
    size_t bytes = (size_t)mib << 20;
    char *block = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED)
        return -1;
    memset(block, 1, bytes);
    while (children--)
        if (fork() == 0)
            return pause();
    return 0;
}

/* Once it is killed, the process stays until its tracer has heard of that, and this tracer never listens. */
static int hold(long pid)
{
    return (int)ptrace(PTRACE_SEIZE, (pid_t)pid, NULL, (long)PTRACE_O_TRACEEXIT);
}

static int misbehave(const char *way, long first, long second)
{
    if (strcmp(way, "fill") == 0)
        return fill(first, second);
    if (strcmp(way, "hold") == 0)
        return hold(first);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* it fails where it is not needed */
    return 0;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("usage: unruly fill MIB [CHILDREN] | hold PID | idle\nIt prints its pid once it is at it.\n", stderr);
        return EXIT_FAILURE;
    }
    if (misbehave(argv[1], argc > 2 ? strtol(argv[2], NULL, 10) : 0, argc > 3 ? strtol(argv[3], NULL, 10) : 0) < 0) {
        perror(argv[1]);
        return EXIT_FAILURE;
    }
    printf("%d\n", getpid());
    fflush(stdout);
    sleep(LIFETIME_S);
    return EXIT_SUCCESS;
}
