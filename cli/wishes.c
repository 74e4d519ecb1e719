/* wishes.c - reads --begin, --deadline, --nice, --priority, --signal, --mail-type and --kill-on-invalid-dep. */
#include "cli/wishes.h"

#include "common/base/clock.h"
#include "common/base/dates.h"
#include "common/base/units.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

enum { USUAL_NICE = 100, MOST_NICE = 2147483645, USUAL_SIGNAL_S = 60, MOST_SIGNAL_S = 65535 };

#define TOP_PRIORITY (UINT32_MAX - 2)

static const struct {
    const char *word;
    uint32_t events;
} mail_types[] = {
    { "INVALID_DEPEND", MAIL_EVENT__ON_INVALID_DEPEND },
    { "BEGIN", MAIL_EVENT__ON_BEGIN },
    { "END", MAIL_EVENT__ON_END },
    { "FAIL", MAIL_EVENT__ON_FAIL },
    { "REQUEUE", MAIL_EVENT__ON_REQUEUE },
    { "STAGE_OUT", MAIL_EVENT__ON_STAGE_OUT },
    { "TIME_LIMIT", MAIL_EVENT__ON_TIME_LIMIT },
    { "TIME_LIMIT_90", MAIL_EVENT__ON_TIME_LIMIT_90 },
    { "TIME_LIMIT_80", MAIL_EVENT__ON_TIME_LIMIT_80 },
    { "TIME_LIMIT_50", MAIL_EVENT__ON_TIME_LIMIT_50 },
    { "ARRAY_TASKS", MAIL_EVENT__FOR_ARRAY_TASKS },
    { "ALL", MAIL_EVENT__ON_INVALID_DEPEND | MAIL_EVENT__ON_BEGIN | MAIL_EVENT__ON_END | MAIL_EVENT__ON_FAIL |
                 MAIL_EVENT__ON_REQUEUE | MAIL_EVENT__ON_STAGE_OUT },
    { "NONE", 0 },
};

int wishes_set_begin(void *field, const char *value, struct error *err)
{
    Wishes *wishes = field;
    SET(wishes, begin_ms, 0);
    return *value && parse_date(value, clock_wall_ms(), &wishes->begin_ms, err) < 0 ? option_invalid("begin", err) : 0;
}

int wishes_set_deadline(void *field, const char *value, struct error *err)
{
    Wishes *wishes = field;
    SET(wishes, deadline_ms, 0);
    if (*value && parse_date(value, clock_wall_ms(), &wishes->deadline_ms, err) < 0)
        return option_invalid("deadline", err);
    return 0;
}

int wishes_set_nice(void *field, const char *value, struct error *err)
{
    uint32_t amount = value ? 0 : USUAL_NICE;
    bool is_signed = value && (*value == '-' || *value == '+');
    if (value && *value && parse_u32(value + is_signed, 0, MOST_NICE, &amount, err) < 0)
        return option_invalid("nice", err);
    SET((Wishes *)field, nice, is_signed && *value == '-' ? -(int32_t)amount : (int32_t)amount);
    return 0;
}

int wishes_set_priority(void *field, const char *value, struct error *err)
{
    Wishes *wishes = field;
    wishes->has_priority = *value != '\0';
    wishes->priority = *value ? TOP_PRIORITY : 0;
    if (*value && strcasecmp(value, "TOP") != 0 && parse_u32(value, 0, TOP_PRIORITY, &wishes->priority, err) < 0)
        return option_invalid("priority", err);
    return 0;
}

/* Slurm's R:, which is about reservations, is taken and has no effect. */
int wishes_set_signal(void *field, const char *value, struct error *err)
{
    Wishes *wishes = field;
    size_t letters = value[strspn(value, "BRbr")] == ':' ? strspn(value, "BRbr") : 0;
    AUTO_FREE char *copy = xstrdup(value + (letters ? letters + 1 : 0));
    char *seconds = copy, *name = strsep(&seconds, "@");
    SET(wishes, signal, 0);
    SET(wishes, signal_s, USUAL_SIGNAL_S);
    SET(wishes, signal_reach, strcspn(value, "Bb") < letters ? SIGNAL_REACH__BATCH_SHELL : SIGNAL_REACH__STEPS);
    if ((*value && parse_signal(name, &wishes->signal, err) < 0) ||
        (seconds && *seconds && parse_u32(seconds, 0, MOST_SIGNAL_S, &wishes->signal_s, err) < 0))
        return option_invalid("signal", err);
    return 0;
}

/* As in Slurm, a slip is an error only if nothing else is listed. For any other it returns 1, and fills `err`. */
static int read_mail(void *field, const char *value, struct error *err)
{
    AUTO_STRINGS struct strings words = { 0 };
    AUTO_TEXT struct text valid = { 0 };
    uint32_t events = 0;
    size_t known = 0;
    strings_split(&words, value, ", ");
    for (size_t i = 0; i < COUNT_OF(mail_types); i++) {
        text_add_item(&valid, ", ", mail_types[i].word);
        for (size_t word = 0; word < words.count; word++) {
            bool is_listed = strcasecmp(mail_types[i].word, words.items[word]) == 0;
            if (is_listed) /* NONE comes last, and undoes the others */
                events = mail_types[i].events ? events | mail_types[i].events : 0;
            known += is_listed;
        }
    }
    SET((Wishes *)field, mail, events);
    if (known == words.count)
        return 0;
    error_set(err, ERR_USAGE, "--mail-type=%.80s holds a word that is not one of %s", value, valid.data);
    return known ? 1 : option_invalid("mail-type", err);
}

int wishes_set_mail_quietly(void *field, const char *value, struct error *err)
{
    return read_mail(field, value, err) < 0 ? -1 : 0;
}

int wishes_set_mail(void *field, const char *value, struct error *err)
{
    int rc = read_mail(field, value, err);
    if (rc > 0)
        report_lines(program_invocation_short_name, "warning", err->text);
    return rc < 0 ? -1 : 0;
}

int wishes_set_kill_on_invalid_dependency(void *field, const char *value, struct error *err)
{
    bool stays = strcasecmp(value, "no") == 0;
    SET((Wishes *)field, outlives_dependency, stays);
    if (stays || !*value || strcasecmp(value, "yes") == 0)
        return 0;
    error_set(err, ERR_USAGE, "'%.80s' is neither yes nor no", value);
    return option_invalid("kill-on-invalid-dep", err);
}

void wishes_describe_mail(uint32_t events, struct text *text)
{
    for (size_t i = 0; i < COUNT_OF(mail_types); i++)
        if (__builtin_popcount(mail_types[i].events) == 1 && events & mail_types[i].events)
            text_add_item(text, ",", mail_types[i].word);
}
