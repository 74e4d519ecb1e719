/* notice.c - the subjects are Slurm's, since mail filters and MailProg scripts take them apart. */
#include "ctld/model/notice.h"

#include "ctld/model/array.h"
#include "ctld/model/timing.h"

#include <ctype.h>

static const char *occasion_of(MailEvent event)
{
    static const struct {
        MailEvent event;
        const char *occasion;
    } occasions[] = {
        { MAIL_EVENT__ON_BEGIN, "Began" },
        { MAIL_EVENT__ON_END, "Ended" },
        { MAIL_EVENT__ON_FAIL, "Failed" },
        { MAIL_EVENT__ON_REQUEUE, "Requeued" },
        { MAIL_EVENT__ON_TIME_LIMIT, "Reached time limit" },
        { MAIL_EVENT__ON_TIME_LIMIT_90, "Reached 90% of time limit" },
        { MAIL_EVENT__ON_TIME_LIMIT_80, "Reached 80% of time limit" },
        { MAIL_EVENT__ON_TIME_LIMIT_50, "Reached 50% of time limit" },
    };
    for (size_t i = 0; i < COUNT_OF(occasions); i++)
        if (occasions[i].event == event)
            return occasions[i].occasion;
    return "Invalid dependency";
}

static void emit(struct cluster *cluster, const struct job *job, MailEvent event, const char *head, const char *tail)
{
    struct text subject = { 0 };
    text_printf(&subject, "Slurm %s Name=", head);
    text_add_printable(&subject, job->name);
    text_printf(&subject, " %s%s", occasion_of(event), tail);
    cluster_emit(cluster,
                 (struct effect){
                     .kind = EFFECT_MAIL, .run.job = job->id, .occasion = occasion_of(event), .text = subject.data });
}

void notice_send(struct cluster *cluster, const struct job *job, MailEvent event)
{
    if (!(job->wishes->mail & event))
        return;
    AUTO_FREE char *head = job->member ? xasprintf("Array Task Job_id=%s (%u)", job_label(job).text, job->id)
                                       : xasprintf("Job_id=%u", job->id);
    AUTO_TEXT struct text tail = { 0 };
    if (event == MAIL_EVENT__ON_BEGIN)
        text_printf(&tail, ", Queued time %s", format_duration((job->start_ms - job->submit_ms) / 1000).text);
    else if (event != MAIL_EVENT__ON_INVALID_DEPEND)
        text_printf(&tail, ", Run time %s", format_duration(timing_elapsed_ms(cluster, job) / 1000).text);
    if (event == MAIL_EVENT__ON_END || event == MAIL_EVENT__ON_FAIL)
        text_printf(&tail, ", %s, ExitCode %u", job_state_name(job->state), job->exit_code);
    emit(cluster, job, event, head, text_get(&tail));
}

static const struct array *whole_array(const struct job *job)
{
    return job->member && !(job->wishes->mail & MAIL_EVENT__FOR_ARRAY_TASKS) ? job->member->array : NULL;
}

static void send_summary(struct cluster *cluster, const struct job *job, MailEvent event)
{
    const struct array *array = job->member->array;
    if (!(job->wishes->mail & event))
        return;
    bool is_mixed = array->failed.count && array->failed.count < array->all.count;
    AUTO_FREE char *head = xasprintf("Array Summary Job_id=%u_* (%u)", array->id, array->id);
    AUTO_FREE char *tail = xasprintf(", %s, ExitCode [%u-%u]", is_mixed ? "Mixed" : job_state_name(job->state),
                                     array->lowest_code, array->highest_code);
    emit(cluster, job, event, head, event == MAIL_EVENT__ON_BEGIN ? "" : tail);
}

void notice_start(struct cluster *cluster, const struct job *job)
{
    const struct array *array = whole_array(job);
    if (!array)
        notice_send(cluster, job, MAIL_EVENT__ON_BEGIN);
    else if (!array->has_begun)
        send_summary(cluster, job, MAIL_EVENT__ON_BEGIN);
}

void notice_end(struct cluster *cluster, const struct job *job)
{
    const struct array *array = whole_array(job);
    bool has_failed = job->state != JOB_STATE__COMPLETED && job->state != JOB_STATE__CANCELLED;
    if (array)
        has_failed = array->failed.count;
    MailEvent event = has_failed && job->wishes->mail & MAIL_EVENT__ON_FAIL ? MAIL_EVENT__ON_FAIL : MAIL_EVENT__ON_END;
    if (!array)
        notice_send(cluster, job, event);
    else if (array_has_ended(array))
        send_summary(cluster, job, event);
}

bool notice_is_address(const char *list)
{
    const size_t most_bytes = 1024;
    for (const char *c = list; *c; c++) {
        bool is_first = c == list || c[-1] == ',';
        if (!isalnum((unsigned char)*c) && !strchr(is_first ? "_" : "_-+.@,='", *c))
            return false;
    }
    return *list && strlen(list) <= most_bytes;
}
