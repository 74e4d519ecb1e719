/* crew.c - a hand gets Assignments over its line, and sends a byte when it is done with one. It ends with the line. */
#include "noded/crew.h"

#include "common/base/files.h"
#include "common/base/loop.h"
#include "common/wire/sockets.h"
#include "noded/child.h"
#include "noded/cpus.h"
#include "noded/step/supervisor.h"

#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>
#include <utlist.h>

enum {
    TERM_MS = 2000, /* from its fork, so that what it has inherited is never much older than its run */
    MAX_ASSIGNMENT_BYTES = 64 << 10,
};

struct hand {
    struct agent *agent;
    pid_t pid;
    int line;
    hwloc_topology_t machine; /* as it has inherited it */
    bool is_idle;
    struct event *word, *term;
    struct hand *prev, *next; /* in agent->crew, where the idle come first */
};

static _Noreturn void work(struct site site, int line)
{
    static uint8_t packet[MAX_ASSIGNMENT_BYTES];
    do {
        AUTO_ARENA struct arena arena = { 0 };
        AUTO_BITMAP hwloc_bitmap_t cpus = NULL;
        int listener;
        prctl(PR_SET_NAME, "muster-idle");
        while (poll(&(struct pollfd){ line, POLLIN }, 1, -1) < 0)
            continue;
        ssize_t length = packet_receive(line, packet, sizeof packet, &listener);
        if (length <= 0 || listener < 0)
            break;
        const Assignment *assignment =
            must(message_unpack(&assignment__descriptor, (ProtobufCBinaryData){ (size_t)length, packet }, &arena));
        if (assignment->cpus)
            hwloc_bitmap_list_sscanf(cpus = must(hwloc_bitmap_alloc()), assignment->cpus);
        site.folder = assignment->folder;
        site.cpus = cpus;
        site.cgroup = assignment->cgroup;
        site.has_memory_controller = assignment->has_memory_controller;
        prctl(PR_SET_NAME, CHILD_NAME);
        supervisor_run(&site, assignment->launch, listener);
    } while (packet_send(line, "", 1, -1) == 0);
    _exit(EXIT_SUCCESS);
}

static void dismiss(struct hand *hand)
{
    DL_DELETE(hand->agent->crew, hand);
    event_free(hand->word);
    event_free(hand->term);
    close(hand->line);
    free(hand);
}

static void set_idle(struct hand *hand, bool is_idle)
{
    DL_DELETE(hand->agent->crew, hand);
    if ((hand->is_idle = is_idle))
        DL_PREPEND(hand->agent->crew, hand);
    else
        DL_APPEND(hand->agent->crew, hand);
}

static void on_word_or_term(evutil_socket_t fd, short what, void *hand)
{
    if (what == EV_READ && read(fd, &(char){ 0 }, 1) == 1)
        set_idle(hand, true);
    else
        dismiss(hand);
}

/* NULL with errno set. */
static struct hand *hire(struct agent *agent, const struct site *site)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) < 0)
        return NULL;
    pid_t pid = fork();
    if (pid == 0)
        work(*site, child_leave_agent(ends[1]));
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return NULL;
    }
    struct hand *hand = xcalloc(1, sizeof *hand);
    *hand = (struct hand){ agent, pid, ends[0], site->machine };
    hand->word = must(event_new(agent->base, hand->line, EV_READ | EV_PERSIST, on_word_or_term, hand));
    hand->term = timer_new(agent->base, on_word_or_term, hand);
    event_add(hand->word, NULL);
    timer_start(hand->term, TERM_MS);
    DL_PREPEND(agent->crew, hand);
    return hand;
}

static ProtobufCBinaryData pack_assignment(const struct site *site, Launch launch)
{
    Assignment assignment = ASSIGNMENT__INIT;
    AUTO_FREE char *cpus = assignment.cpus = site->cpus ? cpus_format(site->cpus) : NULL;
    launch.has_script = false; /* it is in the spool */
    assignment.launch = &launch;
    assignment.folder = (char *)site->folder;
    assignment.cgroup = (char *)site->cgroup;
    assignment.has_memory_controller = site->has_memory_controller;
    return message_pack(&assignment);
}

/* Returns 0 if no hand has taken it. */
static pid_t assign_to_hand(struct agent *agent, const struct site *site, const Launch *launch, int listener)
{
    AUTO_BYTES ProtobufCBinaryData packet = pack_assignment(site, *launch);
    if (packet.len > MAX_ASSIGNMENT_BYTES)
        return 0;
    struct hand *hand = agent->crew && agent->crew->is_idle ? agent->crew : hire(agent, site);
    if (!hand)
        return 0;
    if (hand->machine != site->machine || packet_send(hand->line, packet.data, packet.len, listener) < 0) {
        dismiss(hand);
        return 0;
    }
    set_idle(hand, false);
    return hand->pid;
}

pid_t crew_assign(struct agent *agent, const struct site *site, const Launch *launch, int listener, struct error *err)
{
    pid_t pid = launch->run->step == STEP_BATCH ? assign_to_hand(agent, site, launch, listener) : 0;
    if (pid || (pid = fork()))
        return pid < 0 ? error_errno(err, ERR_SYSTEM, "cannot fork") : pid;
    supervisor_run(site, launch, child_leave_agent(listener));
    _exit(EXIT_SUCCESS);
}

void crew_dismiss(struct agent *agent)
{
    for (struct hand *hand = agent->crew, *next; hand; hand = next) {
        next = hand->next;
        dismiss(hand);
    }
}
