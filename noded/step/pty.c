/* pty.c - opens a pair, and makes it like the terminal at which srun was typed. */
#include "noded/step/pty.h"

#include "common/base/files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>

void pty_resize(int fd, const Terminal *terminal)
{
    ioctl(fd, TIOCSWINSZ, &(struct winsize){ (unsigned short)terminal->rows, (unsigned short)terminal->columns });
}

int pty_open(const Terminal *terminal, int ends[2])
{
    const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
    struct termios modes;
    AUTO_CLOSE int near = posix_openpt(flags);
    AUTO_CLOSE int far = near < 0 || unlockpt(near) < 0 ? -1 : ioctl(near, TIOCGPTPEER, flags);
    if (far < 0 || tcgetattr(far, &modes) < 0)
        return -1;
    if (terminal) {
        pty_resize(near, terminal);
        modes.c_cc[VERASE] = terminal->erase_key ? (cc_t)terminal->erase_key : modes.c_cc[VERASE];
        modes.c_iflag |= terminal->is_utf8 ? IUTF8 : 0;
    } else {
        cfmakeraw(&modes);
    }
    if (tcsetattr(far, TCSANOW, &modes) < 0)
        return -1;
    ends[0] = take_fd(&near);
    ends[1] = take_fd(&far);
    return 0;
}
