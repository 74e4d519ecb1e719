/*
 * probe.c - sends the controller what no command would, for the end-to-end tests.
 *
 *   probe submit TOKEN   a held job, under a token of 16 characters; prints the job's id
 *   probe run-ended      an agent's message, on a link that has not enlisted
 *   probe nothing        a request with no body
 *   probe kinds          prints the name of each kind of request
 *   probe try KIND JOB   the barest such request, about that job; prints whether the caller had the right to send it
 *   probe bytes          under auth/local: says hello, passes its input on as it is, and ends when it is hung up on
 */
#include "common/base/files.h"
#include "common/base/loop.h"
#include "common/config/locate.h"
#include "common/wire/dial.h"
#include "common/wire/greeting.h"
#include "common/wire/sockets.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct probe {
    struct event_base *base;
    struct dial *dial;
    Request request;
    bool tells_right;
    int status;
};

static void on_opened(void *self)
{
    struct probe *probe = self;
    channel_send(dial_channel(probe->dial), &probe->request);
}

static bool is_denial(const Failure *failure)
{
    return failure && (failure->code == ERR_NOT_ADMIN || failure->code == ERR_NOT_OWNER);
}

static void on_reply(void *self, void *message, struct arena *memory)
{
    struct probe *probe = self;
    const Reply *reply = message;
    if (probe->tells_right)
        puts(is_denial(reply->n_job_failures ? reply->job_failures[0]->failure : reply->failure) ? "no" : "yes");
    else if (reply->failure)
        printf("refused: %s\n", reply->failure->text);
    else
        printf("%u\n", reply->job);
    probe->status = reply->failure && !probe->tells_right ? EXIT_FAILURE : EXIT_SUCCESS;
    event_base_loopbreak(probe->base);
}

static void on_closed(void *self, const struct error *why)
{
    printf("closed: %s\n", why->text);
    event_base_loopbreak(((struct probe *)self)->base);
}

static void build_submit(Request *request, char *token, struct arena *arena)
{
    static char script[] = "#!/bin/sh\n";
    Submit *submit = request->submit = message_new(&submit__descriptor, arena);
    request->body_case = REQUEST__BODY_SUBMIT;
    SET(request, token, ((ProtobufCBinaryData){ strlen(token), (uint8_t *)token }));
    submit->name = "probe";
    submit->resources = message_new(&resources__descriptor, arena);
    submit->setup = message_new(&setup__descriptor, arena);
    submit->setup->folder = "/";
    SET(submit, script, ((ProtobufCBinaryData){ strlen(script), (uint8_t *)script }));
    SET(submit, hold, true);
}

static void build_run_ended(Request *request, struct arena *arena)
{
    RunEnded *end = request->run_ended = message_new(&run_ended__descriptor, arena);
    request->body_case = REQUEST__BODY_RUN_ENDED;
    end->run = message_new(&run_name__descriptor, arena);
    end->exit = message_new(&exit__descriptor, arena);
}

/* Whatever names a job names that one, and all else that is required is blank. */
static void *build_barest(const ProtobufCMessageDescriptor *type, uint32_t job, struct arena *arena)
{
    char *message = message_new(type, arena);
    for (const ProtobufCFieldDescriptor *field = type->fields; field < type->fields + type->n_fields; field++) {
        void *value = message + field->offset;
        if (list_contains_any_case("ids,runs", field->name)) {
            void *run = field->type == PROTOBUF_C_TYPE_MESSAGE ? build_barest(field->descriptor, job, arena) : NULL;
            *(void **)value = run ? arena_memdup(arena, &run, sizeof run) : arena_memdup(arena, &job, sizeof job);
            *(size_t *)(void *)(message + field->quantifier_offset) = 1;
        } else if (field->label == PROTOBUF_C_LABEL_REQUIRED && field->type == PROTOBUF_C_TYPE_MESSAGE) {
            *(void **)value = build_barest(field->descriptor, job, arena);
        } else if (field->label == PROTOBUF_C_LABEL_REQUIRED && strcmp(field->name, "job") == 0) {
            *(uint32_t *)value = job;
        }
    }
    return message;
}

static void build_named(Request *request, const char *kind, const char *job, struct arena *arena)
{
    const ProtobufCFieldDescriptor *field =
        must((void *)protobuf_c_message_descriptor_get_field_by_name(&request__descriptor, kind));
    request->body_case = field->id;
    request->ping = build_barest(field->descriptor, (uint32_t)strtoul(job, NULL, 10), arena); /* a union of pointers */
}

static int print_kinds(void)
{
    for (unsigned i = 0; i < request__descriptor.n_fields; i++)
        if (request__descriptor.fields[i].flags & PROTOBUF_C_FIELD_FLAG_ONEOF)
            puts(request__descriptor.fields[i].name);
    return EXIT_SUCCESS;
}

static int pass_bytes(const struct config *config)
{
    AUTO_FREE char *path = dial_controller_name(config);
    Hello hello = HELLO__INIT;
    struct error err;
    char block[1 << 16];
    hello.version = WIRE_VERSION;
    AUTO_CLOSE int fd = socket_connect_unix(path, SOCK_STREAM, &err);
    if (fd < 0 || fcntl(fd, F_SETFL, 0) < 0 || greeting_send(fd, &hello, &err) < 0)
        return EXIT_FAILURE;
    for (struct pollfd both[] = { { fd, POLLIN }, { STDIN_FILENO, POLLIN } }; poll(both, 2, -1) > 0;) {
        if (both[0].revents && read(fd, block, sizeof block) <= 0)
            break;
        ssize_t length = both[1].revents ? read(STDIN_FILENO, block, sizeof block) : -1;
        both[1].fd = length ? both[1].fd : -1;
        if (length > 0 && write_all(fd, block, (size_t)length) < 0)
            break;
    }
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    static const struct channel_handler handler = { &reply__descriptor, on_opened, on_reply, NULL, on_closed };
    AUTO_ARENA struct arena arena = { 0 };
    struct probe probe = { .request = REQUEST__INIT, .status = EXIT_FAILURE };
    struct error err;
    if (argc == 3 && strcmp(argv[1], "submit") == 0)
        build_submit(&probe.request, argv[2], &arena);
    if (argc == 2 && strcmp(argv[1], "run-ended") == 0)
        build_run_ended(&probe.request, &arena);
    if ((probe.tells_right = argc == 4 && strcmp(argv[1], "try") == 0))
        build_named(&probe.request, argv[2], argv[3], &arena);
    if (argc == 2 && strcmp(argv[1], "kinds") == 0)
        return print_kinds();

    struct config *config = config_locate(NULL, CONFIG_FOR_COMMAND, &err);
    signal(SIGPIPE, SIG_IGN);
    if (config && argc == 2 && strcmp(argv[1], "bytes") == 0) {
        probe.status = pass_bytes(config);
    } else if (config && config_find_users(config, &err) == 0) {
        probe.base = must(event_base_new());
        probe.dial = dial_controller(probe.base, config, &handler, &probe);
        event_base_dispatch(probe.base);
        dial_destroy(probe.dial);
        loop_destroy(probe.base);
    } else {
        puts(err.text);
    }
    config_destroy(config);
    return probe.status;
}
