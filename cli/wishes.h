/* wishes.h - the options that say when a job may start and what is to happen around it. Each `field` is a Wishes. */
#pragma once

#include "common/base/options.h"
#include "common/wire/message.h"

/* An empty value sets its part to 0, which means "none". */
option_fn wishes_set_begin, wishes_set_deadline, wishes_set_nice, wishes_set_signal, wishes_set_mail,
    wishes_set_kill_on_invalid_dependency;
/* Here 0 asks for a hold, and an empty value takes the priority away. */
option_fn wishes_set_priority;
/* It leaves out the warning about a mistyped event, for a command that reads its options more than once. */
option_fn wishes_set_mail_quietly;

/* "BEGIN,END" */
void wishes_describe_mail(uint32_t events, struct text *text);
