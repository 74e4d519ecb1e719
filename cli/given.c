/* given.c - reads the log of options. */
#include "cli/given.h"

#include "cli/wishes.h"

#include <ctype.h>
#include <string.h>

/* Options that are honoured, but not with these values. */
static const struct {
    const char *option, *values, *warning;
} approximations[] = {
    { "exclusive", "user,mcs,topo", "is taken as --exclusive: the job gets whole nodes" },
    { "gpu-bind", "closest", "has no effect: it is not known which GPUs are near which CPUs" },
    { "tres-bind", "gres/gpu:closest,closest", "has no effect: it is not known which GPUs are near which CPUs" },
};

/* For the errors that need not name their option. */
static const struct {
    enum error_code code;
    const char *option;
} subjects[] = {
    { ERR_NO_PARTITION, "partition" },
    { ERR_PARTITION_CLOSED, "partition" },
    { ERR_ACCOUNT, "account" },
    { ERR_QOS, "qos" },
    { ERR_RESERVATION, "reservation" },
    { ERR_RESERVATION_ACCESS, "reservation" },
    { ERR_DEPENDENCY, "dependency" },
    { ERR_LICENSE, "licenses" },
    { ERR_ARRAY, "array" },
};

static bool is_in_force(const struct option_log *log, const struct taken_option *taken)
{
    return option_log_find(log, taken->row->name) == taken;
}

void given_report(const char *program, const struct option_log *log)
{
    const struct taken_option *taken;
    option_log_warn(log, program);
    for (size_t i = 0; i < COUNT_OF(approximations); i++) {
        taken = option_log_find(log, approximations[i].option);
        const char *comma = taken && taken->value ? strrchr(taken->value, ',') : NULL; /* after "verbose" */
        if (taken && taken->value && list_contains_any_case(approximations[i].values, comma ? comma + 1 : taken->value))
            report(program, "warning", "%s%s--%s=%s %s", taken->origin ? taken->origin : "", taken->origin ? ": " : "",
                   taken->row->name, taken->value, approximations[i].warning);
    }
    if ((taken = option_log_find(log, "mail-type")))
        wishes_set_mail(&(Wishes)WISHES__INIT, taken->value, &(struct error){ 0 });
    if (!option_log_find(log, "verbose"))
        return;
    for (taken = log->items; taken < log->items + log->count; taken++)
        if (is_in_force(log, taken))
            report(program, NULL, "--%s%s%.*s (%s)", taken->row->name, taken->value ? "=" : "",
                   taken->value ? (int)strcspn(taken->value, "\n") : 0, taken->value ? taken->value : "",
                   taken->origin ? taken->origin : "command line");
}

static bool is_subject(const char *sentences, enum error_code code, const char *option)
{
    for (size_t i = 0; i < COUNT_OF(subjects); i++)
        if (subjects[i].code == code && strcmp(subjects[i].option, option) == 0)
            return true;
    for (const char *at = sentences; (at = strstr(at, "--")); at += strlen("--")) {
        const char *name = at + strlen("--");
        if (starts_with(name, option) && name[strlen(option)] != '-' && !isalpha((unsigned char)name[strlen(option)]))
            return true;
    }
    return false;
}

void given_note_origins(const struct option_log *log, struct error *err)
{
    const char *suggestions = strstr(err->text, "\nit would fit with");
    AUTO_FREE char *sentences =
        xstrndup(err->text, suggestions ? (size_t)(suggestions - err->text) : strlen(err->text));
    AUTO_TEXT struct text notes = { 0 };
    for (size_t i = 0; i < log->count; i++) {
        const struct taken_option *taken = &log->items[i];
        if (taken->origin && is_subject(sentences, err->code, taken->row->name) && is_in_force(log, taken))
            text_printf(&notes, "\n--%s comes from %s", taken->row->name, taken->origin);
    }
    error_set(err, err->code, "%s%s%s", sentences, text_get(&notes), suggestions ? suggestions : "");
}
