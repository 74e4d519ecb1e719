/* client.c - a conversation in which every request gets the same answer. */
#include "cli/client.h"

#include "common/base/options.h"
#include "testsuite/fuzz/doubles/doubles.h"
#include "testsuite/fuzz/fields.h"
#include "testsuite/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

#define NAME "a|b~Key=\xc3\xa9\xe6\x97\xa5\x1b[0m\xff" /* with all that a listing must take care of */
#define PAST "1767268000000"

static Reply *canned_reply(struct arena *arena)
{
    Reply *reply = message_new(&reply__descriptor, arena);
    Setup *setup = message_new(&setup__descriptor, arena);
    HistoryPage *page = message_new(&history_page__descriptor, arena);
    fields_set(
        &reply->base,
        "jobs.id=1 jobs.state=RUNNING jobs.name=" NAME " jobs.resources.partition=main jobs.resources.minutes=90 "
        "jobs.resources.gres=gpu:1 jobs.resources.memory_per_cpu_mib=1536 jobs.node_list=n[1-2] jobs.nodes=2 "
        "jobs.start_ms=" PAST " jobs.elapsed_ms=800000 jobs.steps.stint.given.nodes=1 jobs.steps.stint.name=" NAME
        " jobs+.id=2 jobs.state=PENDING jobs.uid=1000 jobs.resources.partition=main,gpu jobs.resources.licenses=a "
        "jobs.array.id=2 jobs.array.indexes=1-3,9 jobs.array.is_folded=1 jobs.array.throttle=2 jobs.wishes.nice=5 "
        "jobs+.id=3 jobs.state=FAILED jobs.resources.partition=gpu jobs.het.id=3 jobs.het.size=2 "
        "partitions.name=main partitions.state=UP partitions.node_list=n[1-2] partitions.is_default=1 "
        "partitions+.name=empty partitions.state=DOWN partitions.node_list= partitions.max_minutes=4294967295 "
        "nodes.name=n1 nodes.state=MIXED nodes.partitions=main nodes.size.cpus=8 nodes.used_cpus=2 "
        "nodes.size.gres=gpu:t4:2 nodes.report.port=1 nodes+.name=n2 nodes.state=IS_DOWN nodes.partitions=main "
        "nodes.size.cpus=4 nodes.drained=1 nodes.reason=" NAME " nodes.power=POWERED_DOWN "
        "reservations.record.nodes=n1 reservations.record.end_ms=@60",
        arena);
    fields_set(&setup->base, "folder=/a arguments=job.sh output=%x-%j comment=" NAME, arena);
    fields_set(
        &page->base,
        "now_ms=@0 jobs.id=1 jobs.whole.name=" NAME " jobs.whole.state=COMPLETED jobs.whole.start_ms=" PAST
        " jobs.whole.end_ms=@-5 jobs.whole.given.cpus=4 jobs.whole.given.gres=gpu:1 jobs.minutes=90 "
        "jobs.steps.step=0 jobs.steps.usage.tasks=2 jobs.steps.usage.peak_kib=4000 jobs.steps.usage.user_us=9000 "
        "jobs+.id=2 jobs.whole.state=PENDING jobs.array.id=2 jobs.array.indexes=1-3 jobs.array.is_folded=1",
        arena);
    AUTO_BYTES ProtobufCBinaryData packed_setup = message_pack(setup), packed_page = message_pack(page);
    SET(reply->jobs[0], setup, packed_setup);
    SET(reply, history, packed_page);
    return message_copy(reply, arena);
}

struct client {
    struct arena replies;
};

struct client *client_open(const char *program, const char *path, struct error *err)
{
    return xcalloc(1, sizeof(struct client));
}

void client_forget_replies(struct client *client)
{
    arena_clear(&client->replies);
}

void client_close(struct client **variable)
{
    if (*variable)
        client_forget_replies(*variable);
    free(TAKE(*variable));
}

const struct config *client_config(const struct client *client)
{
    static const char text[] = "ClusterName=fuzz SlurmctldHost=head";
    static const struct config *config;
    fake_file("slurm.conf", text, strlen(text));
    if (!config)
        config = must(config_load(FAKE_FOLDER "/slurm.conf", CONFIG_FOR_COMMAND, &(struct error){ 0 }));
    return config;
}

Reply *client_call(struct client *client, Request__BodyCase kind, void *body, struct error *err)
{
    static struct arena lasting;
    static const Reply *reply;
    if (body)
        message_copy(body, &client->replies); /* it must be fit to send */
    if (!reply)
        reply = canned_reply(&lasting);
    return message_copy(reply, &client->replies);
}

int client_call_in_parts(struct client *client, Request__BodyCase kind, void *body, client_sink_fn *sink, void *context,
                         struct error *err)
{
    return sink(context, client_call(client, kind, body, err), true, err);
}

void client_hush(struct client *client)
{
}

int client_report(const char *program, const struct error *err, const char *ending)
{
    REQUIRE(*err->text, "%s fails, and does not say why", program);
    report_lines(program, "error", err->text);
    return EXIT_FAILURE;
}
