/* slow_sync.c - for LD_PRELOAD: each sync takes 5 ms longer, as on a slow disk. */
#include <sys/syscall.h>
#include <unistd.h>

enum { DELAY_US = 5000 };

int fsync(int fd)
{
    usleep(DELAY_US);
    return (int)syscall(SYS_fsync, fd);
}

int fdatasync(int fildes)
{
    usleep(DELAY_US);
    return (int)syscall(SYS_fdatasync, fildes);
}
