/* job_setup.c - a row carries its Setup packed, and only if the listing has asked for it. */
#include "cli/listing/job_setup.h"

#include "cli/wishes.h"
#include "common/base/files.h"
#include "common/base/pattern.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const Setup *setup_of(const JobRow *job, struct arena *arena)
{
    const Setup *setup = message_unpack(&setup__descriptor, job->setup, arena);
    return setup ? setup : message_new(&setup__descriptor, arena);
}

#define SETUP_STRING(function, member)                                                                                 \
    void function(struct cell *cell, const void *row)                                                                  \
    {                                                                                                                  \
        AUTO_ARENA struct arena arena = { 0 };                                                                         \
        cell_string(cell, &setup_of(row, &arena)->member);                                                             \
    }
SETUP_STRING(job_cell_folder, folder)
SETUP_STRING(job_cell_comment, comment)
SETUP_STRING(job_cell_admin_comment, admin_comment)
SETUP_STRING(job_cell_wckey, wckey)
SETUP_STRING(job_cell_submit_host, submit_host)

void job_cell_mail_keys(struct cell *cell, const void *row)
{
    const JobRow *job = row;
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_TEXT struct text events = { 0 };
    wishes_describe_mail(job->wishes ? job->wishes->mail : 0, &events);
    if (!events.length)
        return;
    const char *address = setup_of(job, &arena)->mail_user;
    text_printf(&cell->text, "MailUser=%s", address ? address : "");
    for (char *space = cell->text.data; (space = strchr(space, ' '));) /* it would begin another key */
        *space = '?';
    if (!address)
        cell_user(cell, &job->uid);
    text_printf(&cell->text, " MailType=%s", events.data);
}

void job_cell_command(struct cell *cell, const void *row)
{
    const JobRow *job = row;
    AUTO_ARENA struct arena arena = { 0 };
    const Setup *setup = setup_of(job, &arena);
    if (!setup->n_arguments)
        return;
    bool is_script = job->batch && setup->submit_folder;
    text_add(&cell->text, is_script ? arena_take(&arena, path_join(setup->submit_folder, setup->arguments[0]))
                                    : setup->arguments[0]);
    for (size_t i = 1; job->batch && i < setup->n_arguments; i++)
        text_add_item(&cell->text, " ", setup->arguments[i]);
}

static void stream_file(struct cell *cell, const JobRow *job, int stream)
{
    AUTO_ARENA struct arena arena = { 0 };
    const Setup *setup = setup_of(job, &arena);
    if (!job->batch || !setup->folder)
        return;
    struct cell user = { 0 };
    cell_user(&user, &job->uid);
    const struct pattern_facts facts = {
        .job = job->id,
        .array = job->array ? job->array->id : 0,
        .index =
            job->array && !job->array->is_folded ? (uint32_t)strtoul(job->array->indexes, NULL, 10) : PATTERN_NO_INDEX,
        .step = "batch",
        .job_name = job->name,
        .user = arena_take(&arena, text_take(&user.text)),
        .node = job->batch_host,
    };
    const char *output = setup->output ? setup->output : pattern_default_output(&facts);
    const char *patterns[] = { setup->input ? setup->input : "/dev/null", output,
                               setup->errors ? setup->errors : output };
    text_add(&cell->text, arena_take(&arena, pattern_expand(patterns[stream], setup->folder, &facts)));
}

void job_cell_input_file(struct cell *cell, const void *row)
{
    stream_file(cell, row, STDIN_FILENO);
}

void job_cell_output_file(struct cell *cell, const void *row)
{
    stream_file(cell, row, STDOUT_FILENO);
}

void job_cell_error_file(struct cell *cell, const void *row)
{
    stream_file(cell, row, STDERR_FILENO);
}
