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

void phrase_suggestions(Suggestion *const *suggestions, size_t count, bool as_keys, struct text *lines)
{
    bool is_first = true, clears = false;
    for (size_t i = 0; i < count; i++) {
        char *const *words = as_keys ? suggestions[i]->keys : suggestions[i]->options;
        size_t word_count = as_keys ? suggestions[i]->n_keys : suggestions[i]->n_options;
        if (word_count)
            text_add_item(lines, "\n", is_first ? "it would fit with" : "or with");
        for (size_t word = 0; word < word_count; word++) {
            text_add_option(lines, words[word]);
            clears |= lines->data[lines->length - 1] == '=';
        }
        is_first &= !word_count;
    }
    if (clears)
        text_add(lines, "\n(an empty value clears what was asked for)");
}
