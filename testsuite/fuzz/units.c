/* units.c - the small notations. Each gets every input, and must read back what it prints. */
#include "common/base/units.h"

#include "cli/choice.h"
#include "cli/srun/binding.h"
#include "cli/srun/programs.h"
#include "cli/wishes.h"
#include "cli/words.h"
#include "common/base/dates.h"
#include "common/base/gpu_binding.h"
#include "common/base/indexes.h"
#include "common/base/pattern.h"
#include "common/base/rlimits.h"
#include "common/config/gres.h"
#include "ctld/model/dependency.h"
#include "testsuite/fuzz/doubles/doubles.h"
#include "testsuite/fuzz/fuzz.h"

#include <string.h>

static void try_amounts(const char *text, struct arena *arena, struct error *err)
{
    uint64_t size, same_size;
    uint32_t number, same_number;
    if (parse_memory(text, &size, err) == 0)
        REQUIRE(parse_memory(format_memory(size).text, &same_size, err) == 0 && same_size == size, "%s",
                format_memory_roughly(size).text);
    if (gres_parse_count(text, &size, err) == 0)
        REQUIRE(gres_parse_count(gres_format_count(size).text, &same_size, err) == 0 && same_size == size, "%s", text);
    if (parse_minutes(text, &number, err) == 0) {
        REQUIRE(parse_minutes(format_limit(number).text, &same_number, err) == 0 && same_number == number, "%s", text);
        REQUIRE(parse_minutes(format_limit_short(number).text, &same_number, err) == 0 && same_number == number, "%s",
                text);
    }
    if (parse_signal(text, &number, err) == 0)
        REQUIRE(number >= 1 && number <= 64, "%u", number);
}

/* They are compared as printed, since an hour comes twice in autumn. */
static void try_dates(const char *text, struct arena *arena, struct error *err)
{
    int64_t moment, again;
    parse_past_date(text, FUZZ_NOW_MS, &moment, err);
    if (parse_date(text, FUZZ_NOW_MS, &moment, err) < 0)
        return;
    REQUIRE(moment > 0, "%s", text);
    REQUIRE(parse_date(format_date(moment).text, FUZZ_NOW_MS, &again, err) == 0, "%s", err->text);
    REQUIRE_SAME(format_date(moment).text, format_date(again).text);
}

/* One list, or two with a semicolon between. */
static void try_indexes(const char *text, struct arena *arena, struct error *err)
{
    enum { LIMIT = 20000 };
    AUTO_INDEXES struct indexes a = { 0 }, b = { 0 }, again = { 0 };
    char *second = arena_strdup(arena, text), *first = strsep(&second, ";");
    if (indexes_parse(first, second ? LIMIT : INDEXES_LIMIT, &a, err) < 0)
        return;
    AUTO_FREE char *printed = indexes_format(&a);
    REQUIRE(indexes_parse(printed, INDEXES_LIMIT, &again, err) == 0 && again.count == a.count, "%s", printed);
    indexes_remove(&again, &a);
    REQUIRE(again.count == 0, "%s", printed);
    if (!second || indexes_parse(second, LIMIT, &b, err) < 0)
        return;
    AUTO_INDEXES struct indexes both = indexes_common(&a, &b), either = indexes_copy(&a), only = indexes_copy(&a);
    indexes_add(&either, &b);
    indexes_remove(&only, &b);
    REQUIRE(either.count + both.count == a.count + b.count && only.count + both.count == a.count, "%s", text);
    for (uint32_t i = 0; i < 64; i++) {
        bool in_a = indexes_contain(&a, i), in_b = indexes_contain(&b, i);
        REQUIRE(indexes_contain(&both, i) == (in_a && in_b) && indexes_contain(&either, i) == (in_a || in_b), "%u", i);
    }
}

static void try_dependencies(const char *text, struct arena *arena, struct error *err)
{
    AUTO_DEPENDENCIES struct dependencies list = { 0 };
    for (uint32_t i = 0, count = dependencies_parse(text, &list, err) == 0 ? list.count : 0; i < count; i++) {
        AUTO_DEPENDENCIES struct dependencies again = { 0 };
        struct brief printed = dependency_text(&list.items[i]);
        REQUIRE(dependencies_parse(printed.text, &again, err) == 0 && again.count == 1, "%s", printed.text);
        REQUIRE_SAME(printed.text, dependency_text(again.items).text);
    }
}

static void check_gres(struct gres_list list, struct arena *arena, struct error *err)
{
    struct gres_list again;
    const char *printed = arena_take(arena, gres_format_list(list));
    REQUIRE(gres_parse(printed, NULL, &again, arena, err) == 0 && again.count == list.count, "%s", printed);
    for (size_t i = 0; i < list.count; i++)
        REQUIRE(gres_is(&again.items[i], list.items[i].name, list.items[i].type) &&
                    again.items[i].count == list.items[i].count,
                "%s", printed);
}

static void try_gres(const char *text, struct arena *arena, struct error *err)
{
    struct gres_list list;
    if (gres_parse(text, NULL, &list, arena, err) == 0)
        check_gres(list, arena, err);
    if (gres_parse(text, GRES_GPU, &list, arena, err) == 0)
        check_gres(list, arena, err);
    if (gres_parse_node(text, &list, arena, err) == 0)
        check_gres(list, arena, err);
    if (gres_parse_licenses(text, &list, arena, err) == 0)
        check_gres(list, arena, err);
}

static void try_programs(const char *text, struct arena *arena, struct error *err)
{
    const struct programs *programs = programs_read(FAKE_FOLDER "/input", NULL, 0, arena, err);
    uint32_t named = programs ? programs_count(programs) : 0, tasks = named && named < 64 ? named : 4;
    programs = programs ? programs_deal(programs, tasks, arena, err) : NULL;
    for (uint32_t rank = 0; programs && rank < tasks; rank++)
        REQUIRE(programs_command(programs, rank, arena)->n_entries, "task %u", rank);
}

static void try_options(const char *text, struct arena *arena, struct error *err)
{
    option_fn *const setters[] = { wishes_set_nice, wishes_set_signal, wishes_set_mail };
    struct binding_wish binding = { 0 };
    Wishes wishes = WISHES__INIT;
    for (size_t i = 0; i < COUNT_OF(setters); i++)
        setters[i](&wishes, text, err);
    if (!list_contains_any_case(text, "help") && binding_set(&binding, text, err) == 0) /* that word exits */
        binding_describe(&binding, arena);
    rlimits_parse(text, &(unsigned){ 0 }, err);
}

static void try_gpu_binding(const char *text, struct arena *arena, struct error *err)
{
    struct gpu_binding binding;
    if (gpu_binding_parse(text, &binding, err) < 0)
        return;
    for (size_t task = 0; task < 4; task++)
        REQUIRE(gpu_binding_gives(&binding, task, 0, 2) || gpu_binding_gives(&binding, task, 1, 2), "task %zu", task);
}

static void try_patterns(const char *text, struct arena *arena, struct error *err)
{
    const struct pattern_facts facts = { 7, 1, 2, 5, 3, "0", "name", "ann", "n1" };
    AUTO_FREE char *path = pattern_expand(text, "/home", &facts);
    REQUIRE(*path == '/', "%s", path);
    pattern_is_per_task(text);
}

static void try_words(const char *text, struct arena *arena, struct error *err)
{
    ListEdit **edits = NULL;
    struct word word = word_split(text, arena);
    if (word.value)
        word_add_edits(word, true, &edits, &(size_t){ 0 }, arena);
    struct job_choice choice = { .ids = text };
    if (choice_take_steps(&choice, &(struct named_steps){ 0 }, arena, err) == 0)
        choice_filter(&choice, true, arena, err);
    choice_filter(&(struct job_choice){ .states = text, .users = "ann" }, true, arena, err);
}

void fuzz_one(char *text, size_t size)
{
    void (*const notations[])(const char *text, struct arena *arena, struct error *err) = {
        try_amounts,  try_dates,   try_indexes,     try_dependencies, try_gres,
        try_programs, try_options, try_gpu_binding, try_patterns,     try_words,
    };
    AUTO_ARENA struct arena arena = { 0 };
    fake_file("input", text, size);
    for (size_t i = 0; i < COUNT_OF(notations); i++)
        notations[i](text, &arena, &(struct error){ 0 });
}
