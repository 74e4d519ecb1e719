/* signals.c - a signalfd in the event loop. */
#include "common/base/signals.h"

#include "common/base/alloc.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

struct signals {
    struct event *event;
    signal_fn *handle;
    void *context;
};

static void on_readable(evutil_socket_t fd, short what, void *context)
{
    struct signals *signals = context;
    struct signalfd_siginfo info;
    if (read(fd, &info, sizeof info) == sizeof info)
        signals->handle(signals->context, (int)info.ssi_signo, (pid_t)info.ssi_pid);
}

struct signals *signals_watch(struct event_base *base, const int *numbers, signal_fn *handle, void *context)
{
    sigset_t set;
    sigemptyset(&set);
    for (; *numbers; numbers++)
        sigaddset(&set, *numbers);
    sigprocmask(SIG_BLOCK, &set, NULL);
    int fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
    if (fd < 0)
        abort();

    struct signals *signals = xcalloc(1, sizeof *signals);
    *signals =
        (struct signals){ must(event_new(base, fd, EV_READ | EV_PERSIST, on_readable, signals)), handle, context };
    event_add(signals->event, NULL);
    return signals;
}

void signals_attend(struct signals *signals)
{
    on_readable(event_get_fd(signals->event), EV_READ, signals);
}

void signals_destroy(struct signals *signals)
{
    if (!signals)
        return;
    int fd = event_get_fd(signals->event);
    event_free(signals->event);
    close(fd);
    free(signals);
}

int signals_hang_up(void)
{
    struct sigaction now;
    return sigaction(SIGHUP, NULL, &now) == 0 && now.sa_handler == SIG_IGN ? 0 : SIGHUP;
}

void signals_reset(void)
{
    sigset_t none;
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}
