/* test_history.c - from the model through the store to sacct's rows, with its own options. */
#include "cli/listing/table.h"
#include "cli/sacct/fields.h"
#include "cli/sacct/query.h"
#include "common/config/keys.h"
#include "ctld/model/reconcile.h"
#include "ctld/sched/grant.h"
#include "ctld/store/archive.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

#define DAY (24 * HOUR)

static size_t pages;
static struct manner manner;
static struct outlook outlook = { .until_ms = INT64_MAX };

static void start_up(void)
{
    start("NodeName=n[1-2] CPUs=4 RealMemory=4000\nPartitionName=p Nodes=ALL Default=YES\nPartitionName=q Nodes=n2\n"
          "DefMemPerCPU=100\nSlurmdTimeout=0");
    enlist("n1", 4, 4000);
    enlist("n2", 4, 4000);
}

/* NULL if the options are refused. */
static ListHistory *request_for(const char *options)
{
    static const struct cli_syntax syntax = { .program = "sacct", .tables = { { query_option_rows } } };
    AUTO_STRINGS struct strings words = { 0 };
    struct query query = { 0 };
    strings_add(&words, "sacct");
    strings_split(&words, options, " ");
    ck_assert_int_ge(options_parse(&syntax, (int)words.count, words.items, &query, &world.err), 0);
    query.all_users = !query.users.length; /* whoever runs the tests */
    const ListHistory *request = query_build(&query, "here", world.now.wall_ms, &world.arena, &world.err);
    query_clear(&query);
    return request ? message_copy(request, &world.arena) : NULL;
}

static void add_page(const HistoryPage *page, const struct format *format, struct text *out)
{
    outlook.now_ms = page->now_ms;
    for (size_t j = 0; j < page->n_jobs; j++) {
        const JobEntry *entry = page->jobs[j];
        for (size_t i = entry->is_only_for_steps; i <= entry->n_steps; i++) {
            struct row row = fields_row(&outlook, entry, i ? entry->steps[i - 1] : NULL);
            table_add_row(format, &row, out);
            text_add(out, " ");
        }
    }
}

/* As `sacct -nP OPTIONS -o FIELDS` prints it, with a space after each row. */
static const char *sacct(const char *options, const char *fields)
{
    struct format format;
    struct text out = { 0 };
    commit();
    ListHistory *request = request_for(options);
    ck_assert_msg(request && fields_choose(&format, fields, &world.arena, &world.err) == 0, "%s", world.err.text);
    format_delimit(&format, WITHOUT_LAST_DELIMITER, "|");
    format.manner = manner;
    struct archive *archive = archive_open(world.folder, &world.err);
    ck_assert_msg(archive, "%s", world.err.text);
    for (pages = 0; !pages || request->from; pages++) {
        const HistoryPage *page = archive_read_page(archive, request, world.now.wall_ms, &world.arena, &world.err);
        ck_assert_msg(page, "%s", world.err.text);
        add_page(page, &format, &out);
        request->from = page->next;
    }
    archive_close(archive);
    return arena_take(&world.arena, text_take(&out));
}

static uint32_t start_step(uint32_t id, char *name, Resources resources)
{
    const uint8_t key[WIRE_KEY_BYTES] = { 0 };
    const struct step *step = grant_step(world.cluster, job(id), &(CreateStep){ .resources = &resources, .name = name },
                                         (struct waiting_steps){ 0 }, key, &world.err);
    ck_assert_msg(step, "%s", world.err.text);
    return step->id;
}

static void end_run(uint32_t id, uint32_t step, const char *on, Exit exit, Usage *usage)
{
    RunName name = step_name(world.cluster, job(id), &(struct step){ .id = step });
    RunEnded end = { .run = &name, .outcome = RUN_OUTCOME__EXITED, .exit = &exit, .at_ms = world.now.wall_ms };
    end.usage = usage;
    reconcile_run_ended(world.cluster, node(on), &end);
    settle();
}

static void run_steps(uint32_t id, unsigned count)
{
    while (count--)
        end_run(id, start_step(id, "s", (Resources){ .tasks = 1 }), "n1", (Exit){ 0 }, NULL);
}

START_TEST(a_step_sums_up_its_nodes_and_a_job_its_steps_across_a_restart)
{
    start_up();
    submit("N=2 n=4");
    pass_time(10 * SECOND);
    start_step(1, "solve", (Resources){ .tasks = 2, .min_nodes = 2, .cpus_per_task = 1 });
    ck_assert_str_eq(sacct("", "jobid,state,maxrss,end"),
                     "1|RUNNING||Unknown 1.batch|RUNNING||Unknown 1.0|RUNNING||Unknown ");
    pass_time(5 * SECOND);
    end_run(1, 0, "n2", (Exit){ .code = 3 },
            &(Usage){ .tasks = 1, .user_us = 2500000, .peak_sum_kib = 3001, .peak_kib = 3001, .peak_task = 1 });
    restart(2 * SECOND, NULL);
    end_run(1, 0, "n1", (Exit){ 0 },
            &(Usage){ .tasks = 1, .system_us = 1500000, .peak_sum_kib = 999, .peak_kib = 999 });
    end_run(1, STEP_BATCH, "n1", (Exit){ 0 }, &(Usage){ .tasks = 1, .user_us = 3600000000 });
    ck_assert_str_eq(sacct("-j 1.0", "jobname,state,exitcode,nodelist,ntasks,ncpus,elapsed,cputimeraw"),
                     "solve|FAILED|3:0|n[1-2]|2|2|00:00:07|14 ");
    ck_assert_str_eq(sacct("-j 1.0", "totalcpu,usercpu,systemcpu,avecpu,maxrss,maxrssnode,maxrsstask,averss"),
                     "00:04.000|00:02.500|00:01.500|00:00:02|3001K|n2|1|2000K ");
    ck_assert_str_eq(sacct("-X", "state,derivedexitcode,totalcpu,cputime,maxrss"), "COMPLETED|3:0|01:00:04|00:01:08| ");
}
END_TEST

static size_t stored_size(uint32_t id)
{
    return job_record__get_packed_size(record_of_job(job(id), &world.arena));
}

START_TEST(a_jobs_record_does_not_grow_with_its_steps_and_pages_list_each_once)
{
    const unsigned count = 10000;
    AUTO_TEXT struct text expected = { 0 };
    start_up();
    submit("");
    submit("");
    size_t before = stored_size(1);
    run_steps(1, count);
    ck_assert_uint_le(stored_size(1), before + 1);
    text_add(&expected, "1 1.batch ");
    for (unsigned i = 0; i < count; i++)
        text_printf(&expected, "1.%u ", i);
    text_add(&expected, "2 2.batch ");
    ck_assert(strcmp(sacct("", "jobid"), expected.data) == 0);
    ck_assert_uint_gt(pages, 2);
    ck_assert(strcmp(sacct("-j 2,1", "jobid"), expected.data) == 0);
    ck_assert_str_eq(sacct("-j 1.9999", "jobid"), "1.9999 ");

    requeue(1);
    end_script(1, RUN_OUTCOME__STOPPED, 0);
    text_truncate(&expected, expected.length - strlen("2 2.batch "));
    text_add(&expected, "1 1.batch ");
    ck_assert(strcmp(sacct("-D -j 1", "jobid"), expected.data) == 0);
}
END_TEST

START_TEST(a_search_that_finds_little_still_comes_in_pages)
{
    start_up();
    for (unsigned i = 0; i < ARCHIVE_PAGE_RECORDS; i++)
        submit("");
    submit("p=q");
    ck_assert_str_eq(sacct("-X -r q", "jobid"), "4001 ");
    ck_assert_uint_eq(pages, 2);
}
END_TEST

START_TEST(large_records_make_short_pages)
{
    const size_t size = 1 << 20;
    char *argument = memset(arena_alloc(&world.arena, size + 1, 1), 'x', size);
    Setup setup = SETUP__INIT;
    setup.folder = "/";
    setup.arguments = &argument;
    setup.n_arguments = 1;
    start_up();
    for (unsigned i = 0; i < 5; i++) {
        struct job *large = job(submit(""));
        AUTO_BYTES ProtobufCBinaryData packed = message_pack(&setup);
        job_set_setup(large, packed);
    }
    ck_assert_str_eq(sacct("-X", "jobid"), "1 2 3 4 5 ");
    ck_assert_uint_eq(pages, 2);
}
END_TEST

START_TEST(a_requeue_never_shows_as_an_end)
{
    start_up();
    submit("");
    pass_time(MINUTE);
    requeue(1);
    ck_assert_str_eq(sacct("-X", "state,end"), "COMPLETING|Unknown ");
    end_script(1, RUN_OUTCOME__STOPPED, 1);
    pass_time(SECOND);
    ck_assert_str_eq(sacct("", "jobid,state,elapsedraw"), "1|RUNNING|1 1.batch|RUNNING|1 ");
    pass_time(2 * SECOND); /* a loss is dated a second back */
    end_script(1, RUN_OUTCOME__LOST, 0);
    end_script(1, RUN_OUTCOME__EXITED, 2);
    requeue(1);
    ck_assert_str_eq(sacct("-D -X", "state,exitcode,elapsedraw"),
                     "REQUEUED|0:0|60 NODE_FAIL|0:0|2 FAILED|2:0|0 RUNNING|0:0|0 ");
    ck_assert_str_eq(sacct("-D -j 1 -s RQ", "jobid,state"), "1|REQUEUED 1.batch|CANCELLED ");
}
END_TEST

static const char *const elements[][2] = {
    { "-X", "1_1|2 1_2|3 1_[3-4,6-9%2]|1 1_5|4 " },
    { "-X -j 1", "1_1|2 1_2|3 1_[3-4,6-9%2]|1 1_5|4 " },
    { "-j 3", "1_2|3 1_2.batch|3.batch " },
    { "-j 1_2.batch", "1_2.batch|3.batch " },
    { "-X -j 1_7", "1_7|1 " },
    { "-X -j 1_5", "1_5|4 " },
    { "-X -j 1_[2-4] -j 1_9,2,2", "1_1|2 1_2|3 1_[3-4,9%2]|1 " },
    { "-j 1_10,3_2,99,1.extern", "" },
};

START_TEST(elements_are_listed_in_order_and_folded_until_they_start)
{
    start_up();
    submit("a=1-9%2");
    control(JOB_ACTION__CANCEL, "1_5", "");
    ck_assert_str_eq(sacct(elements[_i][0], "jobid,jobidraw"), elements[_i][1]);
    ck_assert_str_eq(sacct("-j 1_5", "state,nodelist"), "CANCELLED by 1000|None assigned ");
}
END_TEST

/* Job 1 ran on the 15th from 08:00 to 09:00, and 2 then until it failed at 10:00 on the 16th. 3 has waited for that. */
static const char *const choices[][2] = {
    { "", "2 3 " },
    { "-j 1,4", "1 4 " },
    { "-S 1970-01-01", "1 2 3 " },
    { "-S 01/15-09:00:00", "1 2 3 " },
    { "-S 01/15-09:00:01", "2 3 " },
    { "-S 10:01", "3 " },
    { "-S 01/15 -E 01/15-07:59:59", "" },
    { "-S 01/15 -E 01/15-08:00", "1 2 " },
    { "-s R", "3 " },
    { "-s CD,F", "" },
    { "-s CD,F -j 1,2,3", "1 2 " },
    { "-s R -S 01/15-08:30", "1 " },
    { "-s PD -S 01/15-08:30", "2 " },
    { "-s failed -S 01/15 -E 09:59", "" },
    { "-s failed -S 01/15 -E 10:00", "2 " },
    { "-s OOM -S 01/15 -E now", "" },
    { "-N n1", "2 " },
    { "-r q", "3 " },
    { "-u 1000", "2 3 " },
    { "-u 0,2000", "" },
    { "-A root", "" },
    { "-A physics -q normal -M all", "2 " },
    { "-q other", "" },
};

START_TEST(jobs_are_chosen_as_slurm_chooses_them)
{
    start_up();
    submit("N=2 n=8");
    submit("N=2 n=8 account=physics");
    pass_time(HOUR);
    finish(1);
    submit("p=q");
    submit("hold");
    pass_time(DAY + HOUR);
    end_script(2, RUN_OUTCOME__EXITED, 1);
    pass_time(HOUR);
    ck_assert_str_eq(sacct(arena_take(&world.arena, xasprintf("-X %s", choices[_i][0])), "jobid"), choices[_i][1]);
}
END_TEST

static const char *const refusals[][2] = {
    { "-j x", "Bad job/step specified: x" },
    { "-j 1.x", "Bad job/step specified: 1.x" },
    { "-j .0", "Bad job/step specified: .0" },
    { "-j ,", "--jobs lists nothing" },
    { "-s done", "unrecognized job state value 'done'" },
    { "-S soon", "Invalid time specification" },
    { "-S now -E now-1", "is after end time" },
    { "-M elsewhere", "the only cluster is here" },
};

START_TEST(a_filter_that_means_nothing_is_refused)
{
    ck_assert_ptr_null(request_for(refusals[_i][0]));
    assert_contains(world.err.text, refusals[_i][1]);
}
END_TEST

static const struct {
    const char *options;
    char unit;
    const char *shown;
} memories[] = {
    { "mem=2048", 0, "2G " },     { "mem=1536", 0, "1.50G " },    { "mem=1500", 0, "1500M " },
    { "mem=400", 'G', "0.39G " }, { "mem=400", 'K', "409600K " }, { "n=3", 0, "300M " },
};

START_TEST(memory_reads_as_in_slurm)
{
    start_up();
    submit(memories[_i].options);
    manner.unit = memories[_i].unit;
    ck_assert_str_eq(sacct("-X", "reqmem"), memories[_i].shown);
    manner.unit = 0;
}
END_TEST

START_TEST(a_purge_takes_the_oldest_in_batches_and_nothing_that_is_in_memory)
{
    start_up();
    submit("");
    run_steps(1, 25);
    finish(1);
    pass_time(HOUR);
    finish(submit(""));
    int64_t second_end_ms = world.now.wall_ms;
    pass_time(HOUR);
    finish(submit(""));
    commit();
    ck_assert_int_eq(store_purge(world.store, second_end_ms, 20, &world.err), 1);
    ck_assert_str_eq(sacct("-X -S 1970-01-01", "jobid"), "1 2 3 ");
    ck_assert_int_eq(store_purge(world.store, second_end_ms, 20, &world.err), 0);
    ck_assert_str_eq(sacct("-S 1970-01-01", "jobid"), "2 2.batch 3 3.batch ");
    ck_assert_int_eq(store_purge(world.store, world.now.wall_ms + DAY, 20, &world.err), 0);
    ck_assert_str_eq(sacct("-S 1970-01-01", "jobid"), "3 3.batch ");

    ck_assert_uint_eq(submit("d=afterok:2"), 0);
    assert_contains(world.err.text, "job 2 ended long ago, and PurgeJobAfter has removed");
    ck_assert_uint_eq(submit("d=afterok:9"), 0);
    assert_contains(world.err.text, "never existed");
}
END_TEST

START_TEST(an_array_is_purged_with_its_last_member)
{
    start_up();
    submit("a=1-2");
    end_script(element(1, 1), RUN_OUTCOME__EXITED, 1);
    pass_time(HOUR);
    commit();
    ck_assert_int_eq(store_purge(world.store, world.now.wall_ms, 100, &world.err), 0);
    restart(0, NULL);
    ck_assert_str_eq(sacct("-X -j 1", "jobid"), "1_2 ");
    ck_assert_str_eq(explain("1_1")->summary, "it did not succeed");
    finish(element(1, 2));
    pass_time(HOUR);
    commit();
    ck_assert_int_eq(store_purge(world.store, world.now.wall_ms, 100, &world.err), 0);
    ck_assert_uint_eq(submit("d=afterany:1_2"), 0);
    assert_contains(world.err.text, "PurgeJobAfter");
}
END_TEST

static const char *const ages[][2] = {
    { "2", "2 months" }, { "1month", "1 months" }, { "30days", "30 days" }, { "6HOURS", "6 hours" }, { "none", "NONE" },
    { "0", NULL },       { "3weeks", NULL },       { "days", NULL },        { "9999999days", NULL },
};

START_TEST(a_purge_age_is_in_months_unless_it_says_otherwise)
{
    const struct key *key = key_find(cluster_keys, "PurgeJobAfter");
    struct config config = { 0 };
    bool is_taken = key_set(key, &config, ages[_i][0], &world.err) == 0;
    ck_assert_pstr_eq(is_taken ? arena_take(&world.arena, key_show(key, &config)) : NULL, ages[_i][1]);
}
END_TEST

void history_cases(TCase *cases)
{
    tcase_add_test(cases, a_step_sums_up_its_nodes_and_a_job_its_steps_across_a_restart);
    tcase_add_test(cases, a_jobs_record_does_not_grow_with_its_steps_and_pages_list_each_once);
    tcase_add_test(cases, a_search_that_finds_little_still_comes_in_pages);
    tcase_add_test(cases, large_records_make_short_pages);
    tcase_add_test(cases, a_requeue_never_shows_as_an_end);
    add_table_test(cases, elements_are_listed_in_order_and_folded_until_they_start, elements);
    add_table_test(cases, jobs_are_chosen_as_slurm_chooses_them, choices);
    add_table_test(cases, a_filter_that_means_nothing_is_refused, refusals);
    add_table_test(cases, memory_reads_as_in_slurm, memories);
    tcase_add_test(cases, a_purge_takes_the_oldest_in_batches_and_nothing_that_is_in_memory);
    tcase_add_test(cases, an_array_is_purged_with_its_last_member);
    add_table_test(cases, a_purge_age_is_in_months_unless_it_says_otherwise, ages);
}
