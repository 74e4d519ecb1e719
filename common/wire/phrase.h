/* phrase.h - the parts of an explanation that both the controller and the commands put into words. */
#pragma once

#include "common/wire/message.h"

/* "n[1-2] are drained (since 08:31:02): new disks" */
void phrase_absence(const Absence *absence, int64_t now_ms, struct text *out);
/* Lines such as "it would fit with --mem=4000M" and "or with ...": as sbatch's options, or as scontrol's keys. */
void phrase_suggestions(Suggestion *const *suggestions, size_t count, bool as_keys, struct text *lines);
