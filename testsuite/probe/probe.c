/*
 * probe.c - sends the controller what no command would, for the end-to-end tests.
 *
 *   probe submit TOKEN   a held job, under a token of 16 characters; prints the job's id
 *   probe run-ended      an agent's message, on a link that has not enlisted
 *   probe nothing        a request with no body
 */
#include "common/base/loop.h"
#include "common/config/locate.h"
#include "common/wire/dial.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct probe {
    struct event_base *base;
    struct dial *dial;
    Request request;
    int status;
};

static void on_opened(void *self)
{
    struct probe *probe = self;
    channel_send(dial_channel(probe->dial), &probe->request);
}

static void on_reply(void *self, void *message, struct arena *memory)
{
    struct probe *probe = self;
    const Reply *reply = message;
    if (reply->failure)
        printf("refused: %s\n", reply->failure->text);
    else
        printf("%u\n", reply->job);
    probe->status = reply->failure ? EXIT_FAILURE : EXIT_SUCCESS;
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

    struct config *config = config_locate(NULL, CONFIG_FOR_COMMAND, &err);
    if (config && config_find_users(config, &err) == 0) {
        signal(SIGPIPE, SIG_IGN);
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
