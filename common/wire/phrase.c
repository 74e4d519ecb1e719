/* phrase.c - so that a refusal and `muster why` say the same thing in the same words. */
#include "common/wire/phrase.h"

#include "common/base/units.h"

void phrase_absence(const Absence *absence, int64_t now_ms, struct text *out)
{
    text_printf(out, "%s %s %s", absence->nodes, absence->count == 1 ? "is" : "are", absence->state);
    if (absence->has_since_ms)
        text_printf(out, " (since %s)", format_date_near(absence->since_ms, now_ms).text);
    if (!absence->reason)
        return;
    AUTO_FREE char *reason = xstrndup(absence->reason, 200);
    text_add(out, ": ");
    text_add_printable(out, reason);
}

void phrase_suggestion(const Suggestion *suggestion, size_t place, struct text *out)
{
    text_add(out, place ? "or with" : "it would fit with");
    for (size_t i = 0; i < suggestion->n_options; i++)
        text_add_option(out, suggestion->options[i]);
}
