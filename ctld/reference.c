/* reference.c - docs/keys.md is this file's output, and a test keeps it so. */
#include "ctld/reference.h"

#include "common/config/devices.h"
#include "common/config/partitions.h"

#include <stdio.h>
#include <string.h>

enum { PAGE_WIDTH = 120 };

static void print_values(const struct key *key)
{
    static const char *const words[] = {
        [KEY_STRING] = "text",  [KEY_PATH] = "path",       [KEY_BOOL] = "YES, NO", [KEY_NUMBER] = "number",
        [KEY_LIMIT] = "number", [KEY_SECONDS] = "seconds", [KEY_MINUTES] = "time", [KEY_SPAN] = "time",
        [KEY_AGE] = "age",      [KEY_MEMORY] = "size",     [KEY_CHOICE] = "",
    };
    AUTO_TEXT struct text text = { 0 };
    text_add(&text, words[key->type]);
    choices_list(key->choices, &text);
    fputs(text_get(&text), stdout);
}

static void print_key(const struct key *key)
{
    printf("| `%s`", key->name);
    if (key->old_name)
        printf(", `%s`", key->old_name);
    printf("%s%s%s | ", key->traits & NEEDS_RESTART ? " †" : "", key->traits & NEEDS_AGENT_RESTART ? " ‡" : "",
           key->traits & UPDATABLE ? " ✎" : "");
    print_values(key);
    printf(" | %s | %s |\n", key->fallback ? key->fallback : "", key->meaning);
}

static void print_idle(const struct vocabulary *vocabulary)
{
    if (vocabulary->cautions)
        puts("\n| Not honoured, with a warning | So |\n|---|---|");
    for (const struct caution *caution = vocabulary->cautions; caution && caution->name; caution++)
        printf("| `%s` | %s |\n", caution->name, caution->consequence);
    int column = *vocabulary->idle ? printf("\nWithout effect:") : 0;
    for (const char *const *idle = vocabulary->idle; *idle; idle++) {
        bool wraps = column + (int)strlen(*idle) + 2 > PAGE_WIDTH;
        column = (wraps ? 0 : column) + printf("%s%s%s", wraps ? "\n" : " ", *idle, idle[1] ? "," : ".\n");
    }
}

void reference_print(void)
{
    static const struct {
        const char *title;
        const struct vocabulary *vocabulary;
    } sections[] = {
        { "The cluster", &cluster_vocabulary },    { "NodeName lines", &node_vocabulary },
        { "NodeSet lines", &node_set_vocabulary }, { "PartitionName lines", &partition_vocabulary },
        { "gres.conf", &devices_vocabulary },
    };
    puts("# Configuration keys\n\n"
         "`musterctld --keys` prints this page from the tables that it reads the files by. "
         "[Configuration](configuration.md) gives\n"
         "the syntax. A size is in megabytes, or has K, M, G or T. A time is written as for `--time`.\n\n"
         "† takes a restart of the controller, and ‡ of the agents. ✎ can be set with `scontrol update`.");
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        printf("\n## %s\n\n| Key | Value | Default | Meaning |\n|---|---|---|---|\n", sections[i].title);
        for (const struct key *key = sections[i].vocabulary->keys; key->name; key++)
            print_key(key);
        print_idle(sections[i].vocabulary);
    }
}
