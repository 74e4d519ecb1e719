/* munged.c - this host's munged, and its key. The key itself is never read. */
#include "cli/doctor/checks.h"
#include "common/base/files.h"
#include "common/wire/sockets.h"

#include <errno.h>
#include <munge.h>
#include <string.h>
#include <sys/stat.h>

#define USUAL_KEY "/etc/munge/munge.key"
#define KEY_OPTION "--key-file"

enum { MAX_COMMAND_BYTES = 65536 };

static char *socket_path(const struct config *config)
{
    if (config->munge_socket)
        return xstrdup(config->munge_socket);
    munge_ctx_t context = must(munge_ctx_create());
    char *usual = NULL;
    munge_ctx_get(context, MUNGE_OPT_SOCKET, &usual);
    char *path = xstrdup(usual ? usual : "");
    munge_ctx_destroy(context);
    return path;
}

void check_munged(struct patient *patient, struct chart *chart)
{
    AUTO_FREE char *socket = socket_path(patient->config);
    if (!patient->munge_failure.code) {
        chart_note(chart, GRADE_OK, "it answers at %s", socket);
        return;
    }
    chart_note(chart, GRADE_ERROR, "%s", patient->munge_failure.text);
    chart_advise(chart, "start it, with `systemctl start munge`; if its socket is not %s, set AuthInfo=socket=PATH",
                 socket);
}

/* As the command line of the munged behind that socket has it. */
static char *find_key(const char *socket, struct error *err)
{
    AUTO_CLOSE int fd = socket_connect_unix(socket, SOCK_STREAM, err);
    AUTO_TEXT struct text command = { 0 };
    AUTO_STRINGS struct strings words = { 0 };
    struct ucred munged = { 0 };
    if (fd < 0)
        return NULL;
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &munged, &(socklen_t){ sizeof munged });
    AUTO_FREE char *path = xasprintf("/proc/%d/cmdline", munged.pid);
    if (file_read(path, MAX_COMMAND_BYTES, &command, err) < 0)
        return NULL;
    strings_split_block(&words, command.data, command.length);
    for (size_t i = 0; i < words.count; i++) {
        if (starts_with(words.items[i], KEY_OPTION "="))
            return xstrdup(words.items[i] + strlen(KEY_OPTION "="));
        if (strcmp(words.items[i], KEY_OPTION) == 0 && i + 1 < words.count)
            return xstrdup(words.items[i + 1]);
    }
    return xstrdup(USUAL_KEY);
}

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* munged makes its socket when it starts, and reads its key only then. */
static void check_key_file(const char *path, const char *socket, struct chart *chart)
{
    struct stat key, door;
    if (stat(path, &key) < 0) {
        bool is_gone = errno == ENOENT;
        chart_note(chart, is_gone ? GRADE_ERROR : GRADE_UNCHECKED, "the file %s: %s", path, strerror(errno));
        if (is_gone)
            chart_advise(chart, "copy the cluster's key there, or munged will not start again");
        return;
    }
    if (key.st_mode & (S_IRWXG | S_IRWXO)) {
        chart_note(chart, GRADE_ERROR, "%s has mode %03o, and whoever can read it can act as any user", path,
                   key.st_mode & ALLPERMS);
        chart_advise(chart, "give it mode 600; if others may have read it, give all hosts a new key");
    }
    if (stat(socket, &door) == 0 && is_later(key.st_mtim, door.st_mtim)) {
        chart_note(chart, GRADE_WARNING, "%s has changed since munged read it", path);
        chart_advise(chart, "restart munged, once all hosts have that key");
    }
}

void check_munge_key(struct patient *patient, struct chart *chart)
{
    AUTO_FREE char *socket = socket_path(patient->config);
    struct error err;
    AUTO_FREE char *path = find_key(socket, &err);
    if (patient_was_refused_for(patient, EMUNGE_CRED_INVALID)) {
        chart_note(chart, GRADE_ERROR, "it is not the key that the controller's munged has");
        chart_advise(chart, "copy the key from %s to %s, and restart munged", patient->config->controller_host,
                     path ? path : "this host");
    } else if (patient->ping) {
        chart_note(chart, GRADE_OK, "the controller has the same");
    } else {
        chart_note(chart, GRADE_UNCHECKED, "whether the controller has the same");
    }
    if (path)
        check_key_file(path, socket, chart);
    else if (!patient->munge_failure.code)
        chart_note(chart, GRADE_UNCHECKED, "its file: %s", err.text);
}
