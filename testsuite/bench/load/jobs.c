/* jobs.c - a job is about what `sbatch -J run7 job.sh 7` sends from a login shell. */
#include "testsuite/bench/load/jobs.h"

#include "common/base/text.h"
#include "testsuite/bench/load/ledger.h"

#include <stdlib.h>
#include <string.h>

#define SCRIPT "#!/bin/sh\n#SBATCH --output=logs/%j.out\nmodule load solver\nexec solver --case \"$1\"\n"
#define TWICE(text) text text
#define VARIABLE "SOME_SEARCH_PATH=/opt/site/apps/solver/bin:/usr/local/bin:/bin:.\0"

static const char environment[] = TWICE(TWICE(TWICE(TWICE(TWICE(VARIABLE)))));

/* The first is one CPU for an hour. All differ in memory or time, and one in ten is for several whole nodes. */
static Resources shape_of(const struct settings *settings, uint32_t shape)
{
    static const uint32_t cpus[] = { 1, 2, 4, 4, 8, 8, 16, 16, 32, 32 };
    const uint32_t kinds = COUNT_OF(cpus), lengths = 25;
    Resources resources = RESOURCES__INIT;
    resources.partition = *settings->partition ? (char *)settings->partition : NULL;
    SET(&resources, cpus_per_task, cpus[shape % kinds]);
    SET(&resources, minutes, 60 + 30 * (shape / kinds % lengths));
    SET(&resources, memory_per_cpu_mib, 1000 + 100 * (shape / kinds / lengths));
    if (shape % kinds == kinds - 1)
        SET(&resources, min_nodes, 2U << shape / kinds % 4);
    return resources;
}

void jobs_send(struct dial *dial, const struct settings *settings, uint64_t number)
{
    const uint64_t scatter = 7919; /* a prime, so that each shape has its turn */
    AUTO_FREE char *name = xasprintf("run%s", format_number(number).text),
                   *script = xasprintf("%s# %s\n", SCRIPT, settings->own_script ? name : "");
    char *arguments[] = { (char *)"/home/someone/study/job.sh", name };
    Resources resources = shape_of(settings, (uint32_t)(number * scatter % settings->shapes));
    Setup setup = SETUP__INIT;
    setup.folder = setup.submit_folder = (char *)"/home/someone/study";
    setup.umask = 022;
    setup.arguments = arguments;
    setup.n_arguments = COUNT_OF(arguments);
    setup.output = (char *)"logs/%j.out";
    setup.submit_host = (char *)"login1";
    Submit submit = SUBMIT__INIT;
    submit.name = name;
    submit.resources = &resources;
    submit.setup = &setup;
    SET(&submit, script, ((ProtobufCBinaryData){ strlen(script), (uint8_t *)script }));
    SET(&submit, environment, ((ProtobufCBinaryData){ sizeof environment - 1, (uint8_t *)environment }));
    SET_UNLESS_0(&submit, hold, settings->hold != 0);
    bench_send(dial, REQUEST__BODY_SUBMIT, &submit);
}

bool jobs_is_intact(const Launch *order)
{
    return order->script.len >= strlen(SCRIPT) && memcmp(order->script.data, SCRIPT, strlen(SCRIPT)) == 0 &&
           order->environment.len == sizeof environment - 1 &&
           memcmp(order->environment.data, environment, sizeof environment - 1) == 0;
}

struct caller {
    struct bench *bench;
    struct dial *dial;
    uint64_t last_number; /* of all callers */
};

static void call(struct caller *caller);

static void send_next(void *self)
{
    struct caller *caller = self;
    struct ledger *ledger = caller->bench->ledger;
    if (ledger->numbers < caller->last_number)
        jobs_send(caller->dial, &caller->bench->settings, ledger->numbers++);
}

static void on_reply(void *self, void *message, struct arena *memory)
{
    struct caller *caller = self;
    const Reply *reply = message;
    if (!reply->has_job)
        bench_fail("a job was refused: %s", reply->failure ? reply->failure->text : "no id came");
    ledger_mark(caller->bench->ledger, reply->job, ACKNOWLEDGED);
    if (caller->bench->settings.redial)
        call(caller);
    else
        send_next(caller);
}

static void on_closed(void *self, const struct error *why)
{
    bench_fail("a submitter has lost the controller: %s", why->text);
}

static void call(struct caller *caller)
{
    static const struct channel_handler handler = { &reply__descriptor, send_next, on_reply, NULL, on_closed };
    dial_destroy(caller->dial);
    caller->dial = dial_controller(caller->bench->base, caller->bench->config, &handler, caller);
}

void jobs_submit(struct bench *bench)
{
    const struct settings *settings = &bench->settings;
    uint64_t goal = bench->ledger->counts[ACKNOWLEDGED] + settings->count;
    AUTO_FREE struct caller *callers = xcalloc(settings->callers, sizeof *callers);
    for (uint32_t i = 0; i < settings->callers; i++) {
        callers[i] = (struct caller){ bench, NULL, bench->ledger->numbers + settings->count };
        call(&callers[i]);
    }
    for (int64_t deadline_ms = bench_deadline_ms(); bench->ledger->counts[ACKNOWLEDGED] < goal;)
        bench_spin(bench, deadline_ms, "the submissions");
    for (uint32_t i = 0; i < settings->callers; i++)
        dial_destroy(callers[i].dial);
}
