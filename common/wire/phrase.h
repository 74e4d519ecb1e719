/* phrase.h - the parts of an explanation that both the controller and the commands put into words. */
#pragma once

#include "common/wire/message.h"

/* "n[1-2] are drained (since 08:31:02): new disks" */
void phrase_absence(const Absence *absence, int64_t now_ms, struct text *out);
/* "it would fit with --mem=4000M" for the first of a list, and "or with ..." for the others. */
void phrase_suggestion(const Suggestion *suggestion, size_t place, struct text *out);
