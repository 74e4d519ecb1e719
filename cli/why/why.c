/* why.c - muster why: asks about one job, all of the caller's that wait, or a request. */
#include "cli/commands.h"
#include "cli/json.h"
#include "cli/sbatch/compose.h"
#include "cli/submission.h"
#include "cli/why/page.h"
#include "common/base/indexes.h"
#include "common/base/units.h"

#include <stdlib.h>
#include <string.h>

#define PROGRAM "muster why"
#define NONE_WAITS "none of your jobs is waiting"

static const struct cli_option options[] = {
    { "json", 0, NULL, option_flag, 0, NULL, "print the answer as JSON" },
    { 0 },
};

static const struct cli_syntax syntax = {
    .program = PROGRAM,
    .summary = "Says why a job waits, or how it has ended.",
    .operands = "[JOB | -- SBATCH-OPTION... [SCRIPT]]",
    .epilogue = "With no JOB, it covers all of your waiting jobs. After --, it says what would\n"
                "become of such an sbatch command, and submits nothing:\n\n"
                "  muster why 1234\n"
                "  muster why -- --mem=64G --gres=gpu:2\n",
    .tables = { { options } },
};

static int explain(struct client *client, Request__BodyCase kind, void *body, bool as_json)
{
    struct error err;
    const Reply *reply = client_call(client, kind, body, &err);
    if (!reply || !reply->explanation)
        return client_report(PROGRAM, &err, NULL);
    if (as_json)
        json_print(json_of_message(reply->explanation));
    else
        page_explanation(reply->explanation);
    return EXIT_SUCCESS;
}

static int parse_component(const char *text, ExplainJob *asked, struct error *err)
{
    AUTO_FREE char *id = xstrndup(text, strcspn(text, "+"));
    uint32_t offset;
    if (parse_u32(id, 1, UINT32_MAX - WIRE_MAX_COMPONENTS, &asked->het_id, err) < 0 ||
        parse_u32(text + strlen(id) + 1, 0, WIRE_MAX_COMPONENTS, &offset, err) < 0)
        return error_set(err, ERR_USAGE, "'%.80s' is not a component's id such as 1234+1", text);
    asked->has_het_id = true;
    asked->job = asked->het_id + offset;
    return 0;
}

/* Of "7_[3-9%2]", as squeue prints it, the first element stands for all. */
static int parse_job(const char *text, ExplainJob *asked, struct error *err)
{
    if (strchr(text, '+'))
        return parse_component(text, asked, err);
    size_t length = strcspn(text, "_");
    const char *rest = text[length] ? text + length + 1 : "*";
    bool is_list = *rest == '[';
    AUTO_FREE char *id = xstrndup(text, length),
                   *index = xstrndup(rest + is_list, strcspn(rest + is_list, is_list ? ",-%]" : ""));
    asked->has_index = strcmp(index, "*") != 0;
    if (parse_u32(id, 1, UINT32_MAX, &asked->job, err) < 0 ||
        (asked->has_index && parse_u32(index, 0, INDEXES_LIMIT - 1, &asked->index, err) < 0))
        return error_set(err, ERR_USAGE,
                         "'%.80s' is not a job id such as 1234 or 1234_7; sbatch's options and script go after --",
                         text);
    return 0;
}

/* At the top it has what any answer has, for the job that has waited longest. */
static void print_waiting_as_json(WaitingRow *const *rows, size_t count)
{
    Explanation oldest = EXPLANATION__INIT;
    oldest.verdict = count ? rows[0]->verdict : "fits";
    oldest.cause = count ? rows[0]->cause : "none";
    oldest.summary = count ? rows[0]->summary : NONE_WAITS;
    oldest.suggestions = count ? rows[0]->suggestions : NULL;
    oldest.n_suggestions = count ? rows[0]->n_suggestions : 0;
    json_t *object = json_of_message(&oldest), *value;
    const char *key;
    void *next;
    json_object_foreach_safe(object, next, key, value)
    {
        if (json_is_array(value) && strcmp(key, "suggestions") != 0)
            json_object_del(object, key);
    }
    json_object_set_new(object, "groups", json_of_messages((void *const *)rows, count));
    json_print(object);
}

static int explain_mine(struct client *client, bool as_json)
{
    ListWaiting asked = LIST_WAITING__INIT;
    struct error err;
    SET(&asked, only_mine, true);
    const Reply *reply = client_call(client, REQUEST__BODY_LIST_WAITING, &asked, &err);
    if (!reply)
        return client_report(PROGRAM, &err, NULL);
    if (as_json)
        print_waiting_as_json(reply->waiting, reply->n_waiting);
    else if (reply->n_waiting)
        page_waiting(reply->waiting, reply->n_waiting);
    else
        page_print(0, NONE_WAITS);
    return EXIT_SUCCESS;
}

/* argv[0] is the "--". */
static int explain_request(int argc, char **argv, bool as_json)
{
    AUTO_COMPOSITION struct composition job = { 0 };
    struct error err;
    if (compose(PROGRAM, argc, argv, false, &job, &err) < 0)
        return submission_report(PROGRAM, &err);
    return explain(job.client, REQUEST__BODY_EXPLAIN_REQUEST, job.submit, as_json);
}

int why_main(int argc, char **argv)
{
    ExplainJob asked = EXPLAIN_JOB__INIT;
    struct error err;
    bool as_json = false;
    int own = 1;
    while (own < argc && strcmp(argv[own], "--") != 0)
        own++;
    int operand = options_parse(&syntax, own, argv, &as_json, &err);
    if (operand < 0)
        error_set(&err, err.code, "%s\nsbatch's options go after --, as in `muster why -- --mem=4G`", err.text);
    else if (own - operand > (own == argc))
        operand = error_set(&err, ERR_USAGE, "it takes one job, or sbatch's options after --");
    if (operand < 0 || (operand < own && parse_job(argv[operand], &asked, &err) < 0))
        return client_report(PROGRAM, &err, NULL);
    if (own < argc)
        return explain_request(argc - own, argv + own, as_json);

    AUTO_CLIENT struct client *client = client_open(PROGRAM, NULL, &err);
    if (!client)
        return client_report(PROGRAM, &err, NULL);
    return asked.job ? explain(client, REQUEST__BODY_EXPLAIN_JOB, &asked, as_json) : explain_mine(client, as_json);
}
