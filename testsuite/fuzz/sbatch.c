/* sbatch.c - a script on standard input, with its #SBATCH, #PBS and #BSUB lines, up to the request that it makes. */
#include "cli/sbatch/compose.h"
#include "common/wire/weigh.h"
#include "testsuite/fuzz/commands/commands.h"
#include "testsuite/fuzz/doubles/doubles.h"
#include "testsuite/fuzz/fuzz.h"

static void submit(void *context)
{
    struct composition *job = context;
    struct error err = { 0 };
    if (compose("sbatch", 1, (char *[]){ "sbatch", NULL }, true, job, &err) < 0) {
        REQUIRE(err.code && *err.text, "the script is refused without a cause");
        return;
    }
    AUTO_BYTES ProtobufCBinaryData packed = message_pack(job->submit);
    REQUIRE(weigh_message(&submit__descriptor, packed, &err) >= 0, "%s", err.text);
}

void fuzz_one(char *text, size_t size)
{
    AUTO_COMPOSITION struct composition job = { 0 };
    fake_file("input", text, size);
    command_run(submit, &job);
}
