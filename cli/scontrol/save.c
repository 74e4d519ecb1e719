/* save.c - the subcommands of scontrol that write what the controller has into a file. */
#include "cli/scontrol/scontrol.h"
#include "common/base/files.h"
#include "common/base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int save_script(const char *path, ProtobufCBinaryData script, struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0 || write_all(fd, script.data, script.len) < 0 || close(take_fd(&fd)) < 0)
        return error_errno(err, ERR_SYSTEM, "cannot write %s", path);
    return 0;
}

static int write_script(struct invocation *invocation)
{
    Watch request = WATCH__INIT;
    struct error err;
    if (!invocation->count || invocation->count > 2) {
        error_set(&err, ERR_USAGE, "expected the id of a job, and perhaps a file or -");
        return client_report("scontrol", &err, NULL);
    }
    AUTO_FREE char *id = xstrndup(invocation->words[0], strcspn(invocation->words[0], "_+")); /* they share one */
    const Reply *reply = parse_u32(id, 1, UINT32_MAX, &request.job, &err) < 0
                             ? NULL
                             : client_call(invocation->client, REQUEST__BODY_READ_SCRIPT, &request, &err);
    if (!reply)
        return client_report("scontrol", &err, "job script retrieval failed");
    struct brief usual = briefly("slurm-%u.sh", request.job);
    const char *path = invocation->count == 2 ? invocation->words[1] : usual.text;
    if (strcmp(path, "-") == 0)
        fwrite(reply->data.data, 1, reply->data.len, stdout);
    else if (save_script(path, reply->data, &err) < 0)
        return client_report("scontrol", &err, NULL);
    else
        printf("batch script for job %u written to %s\n", request.job, path);
    return EXIT_SUCCESS;
}

int scontrol_write(struct invocation *invocation)
{
    static const struct subcommand things[] = {
        { "batch_script", 5, write_script, true },
        { "config", 4, .lack = "the file and `scontrol show config` have all of it" },
        { 0 },
    };
    return scontrol_dispatch(things, "entity", invocation);
}

struct draft {
    const char *path;
    int fd;
};

static int add_piece(void *context, const Reply *part, bool is_first, struct error *err)
{
    const struct draft *draft = context;
    if (!part->has_data)
        return 0;
    if (ftruncate(draft->fd, (off_t)part->data_offset) < 0 || write_all(draft->fd, part->data.data, part->data.len) < 0)
        return error_errno(err, ERR_SYSTEM, "cannot write %s", draft->path);
    return 0;
}

/* It is renamed into place, which must not happen to a device, or to a database that is in use. */
static int check_target(const char *path, const char *folder, struct error *err)
{
    struct stat file;
    if (stat(path, &file) < 0)
        return 0;
    if (!S_ISREG(file.st_mode))
        return error_set(err, ERR_INVALID, "%s is not a regular file", path);
    if (folder_holder(folder))
        return error_set(err, ERR_INVALID, "%s is in the folder of a running daemon; choose another place", path);
    return 0;
}

/* An earlier backup of that name stays until this one is whole and on the disk. */
static int back_up(struct client *client, const char *path, struct error *err)
{
    AUTO_FREE char *name = xasprintf("%s.XXXXXX", path), *copy = xstrdup(path);
    const char *folder_name = dirname(copy);
    if (check_target(path, folder_name, err) < 0)
        return -1;
    AUTO_CLOSE int folder = open(folder_name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int fd = folder < 0 ? -1 : mkostemp(name, O_APPEND | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, ERR_SYSTEM, "cannot write %s", path);
    int rc = client_call_in_parts(client, REQUEST__BODY_BACK_UP, NULL, add_piece, &(struct draft){ path, fd }, err);
    if (rc == 0 && (fsync(fd) < 0 || rename(name, path) < 0 || fsync(folder) < 0))
        rc = error_errno(err, ERR_SYSTEM, "cannot write %s", path);
    if (rc < 0)
        unlink(name);
    return rc;
}

int scontrol_back_up(struct invocation *invocation)
{
    struct error err;
    int rc = invocation->count == 1 ? back_up(invocation->client, invocation->words[0], &err)
                                    : error_set(&err, ERR_USAGE, "expected the name of one file");
    return rc < 0 ? client_report("scontrol", &err, NULL) : EXIT_SUCCESS;
}
