/* binding.c - words between commas, of which map_cpu: and mask_cpu: begin a list. */
#include "cli/srun/binding.h"

#include "common/base/units.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_CPUS = 8192, MAX_MASKS = 8192 };
#define HEX_DIGITS "0123456789abcdefABCDEF"

typedef char *mask_fn(const char *item, struct error *err);

static const char *skip_hex_prefix(const char *item)
{
    return strncasecmp(item, "0x", 2) == 0 ? item + 2 : item;
}

static char *mask_of_number(const char *item, struct error *err)
{
    const char *digits = skip_hex_prefix(item);
    unsigned long cpu = strtoul(digits, NULL, digits == item ? 10 : 16);
    if (*digits && !digits[strspn(digits, digits == item ? "0123456789" : HEX_DIGITS)] && cpu < MAX_CPUS)
        return cpu < 4 ? xasprintf("0x%x", 1U << cpu) : xasprintf("0x%x%0*d", 1U << cpu % 4, (int)cpu / 4, 0);
    error_set(err, ERR_INVALID, "'%.80s' is not the number of a CPU, from 0 to %d", item, MAX_CPUS - 1);
    return NULL;
}

static char *mask_of_mask(const char *item, struct error *err)
{
    const char *digits = skip_hex_prefix(item);
    if (digits[strspn(digits, "0")] && !digits[strspn(digits, HEX_DIGITS)] && strlen(digits) <= MAX_CPUS / 4)
        return xasprintf("0x%s", digits);
    error_set(err, ERR_INVALID, "'%.80s' is not a hexadecimal mask of 1 to %d CPUs", item, MAX_CPUS);
    return NULL;
}

static const struct word {
    const char *spellings, *help;
    BindUnit unit; /* BIND_AUTO for those that only set `is_verbose` */
    bool is_verbose;
    mask_fn *to_mask;
} words[] = {
    { "quiet,q", "say nothing of the binding (the default)" },
    { "verbose,v", "each task says what it is bound to", .is_verbose = true },
    { "none,no", "do not bind tasks", BIND_UNIT__BIND_NONE },
    { "threads,thread,rank", "bind each task to hardware threads", BIND_UNIT__BIND_THREADS },
    { "cores,core", "to whole cores", BIND_UNIT__BIND_CORES },
    { "sockets,socket", "to sockets", BIND_UNIT__BIND_SOCKETS },
    { "ldoms,ldom", "to NUMA nodes", BIND_UNIT__BIND_DOMAINS },
    { "map_cpu", "a CPU for each task of a node, as in map_cpu:0,4*2", BIND_UNIT__BIND_MASKS,
      .to_mask = mask_of_number },
    { "mask_cpu", "a mask for each, as in mask_cpu:0x0f,0xf0*2", BIND_UNIT__BIND_MASKS, .to_mask = mask_of_mask },
};

static const struct word *find_word(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (list_contains_any_case(words[i].spellings, name))
            return &words[i];
    return NULL;
}

static int add_masks(Binding *binding, mask_fn *to_mask, char *item, struct arena *arena, struct error *err)
{
    uint32_t repeats = 1;
    char *mask = arena_take(arena, to_mask(strsep(&item, "*"), err));
    if (!mask || (item && parse_u32(item, 1, MAX_MASKS, &repeats, err) < 0))
        return -1;
    if (binding->n_masks + repeats > MAX_MASKS)
        return error_set(err, ERR_INVALID, "the list is for more than %d tasks on a node", MAX_MASKS);
    if (!binding->masks)
        binding->masks = arena_alloc(arena, MAX_MASKS, sizeof *binding->masks);
    while (repeats--)
        binding->masks[binding->n_masks++] = mask;
    return 0;
}

static int parse(const char *text, Binding *binding, struct arena *arena, struct error *err)
{
    AUTO_STRINGS struct strings items = { 0 };
    mask_fn *to_mask = NULL;
    strings_split(&items, text, ",");
    for (size_t i = 0; i < items.count; i++) {
        char *list = arena_strdup(arena, items.items[i]), *name = strsep(&list, ":=");
        const struct word *word = find_word(name);
        if (word && word->to_mask && (!list || !*list))
            return error_set(err, ERR_INVALID, "%s needs a list; see --cpu-bind=help", name);
        if (word ? list && !word->to_mask : list || !to_mask)
            return error_set(err, ERR_INVALID, "'%.80s' is no kind of binding; see --cpu-bind=help", items.items[i]);
        if (word && word->unit) {
            binding->unit = word->unit;
            binding->n_masks = 0;
        } else if (word) {
            SET(binding, is_verbose, word->is_verbose);
        }
        to_mask = word ? word->to_mask : to_mask;
        if (to_mask && add_masks(binding, to_mask, word ? list : name, arena, err) < 0)
            return -1;
    }
    return 0;
}

static _Noreturn void print_help(void)
{
    puts("--cpu-bind takes these words, with commas between them:");
    for (size_t i = 0; i < COUNT_OF(words); i++)
        printf("  %-21s%s\n", words[i].spellings, words[i].help);
    fflush(stdout);
    _Exit(EXIT_SUCCESS);
}

int binding_set(void *field, const char *value, struct error *err)
{
    struct binding_wish *wish = field;
    AUTO_ARENA struct arena arena = { 0 };
    Binding binding = BINDING__INIT;
    if (list_contains_any_case(value, "help"))
        print_help();
    if (parse(value, &binding, &arena, err) < 0)
        return error_prefix(err, "--cpu-bind");
    if (binding.unit)
        wish->words = value;
    if (binding.has_is_verbose)
        wish->is_verbose = binding.is_verbose;
    return 0;
}

Binding *binding_describe(const struct binding_wish *wish, struct arena *arena)
{
    if (!wish->words && !wish->is_verbose)
        return NULL;
    Binding *binding = message_new(&binding__descriptor, arena);
    if (wish->words)
        parse(wish->words, binding, arena, &(struct error){ 0 });
    SET_UNLESS_0(binding, is_verbose, wish->is_verbose);
    return binding;
}
