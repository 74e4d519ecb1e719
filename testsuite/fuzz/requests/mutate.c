/* mutate.c - changes a script by whole lines and words, drawn from the descriptors, so that it stays a script. */
#include "common/wire/message.h"
#include "testsuite/fuzz/requests/peers.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second, size_t second_size,
                                 uint8_t *out, size_t most, unsigned seed);

#define SMALL "0 1 1 1 2 2 2 3 3 4 4 5 6 8 16 60"
#define EDGES                                                                                                          \
    "-1 -2 -60 255 1024 65535 65536 1000000 16777216 16777217 2147483647 2147483648 4294967280 4294967291 "            \
    "4294967295 4294967296 1099511627776 4611686018427387904 9223372036854775807 9223372036854775808"
#define TIMES "@0 @-60 @1 @30 @600 @3600 @90000 0"
#define HAPPENINGS                                                                                                     \
    "any~run_ended any~run_ended any~run_ended wait~1 wait~4 wait~61 wait~700 wait~90000 restart config~0 config~1 "   \
    "config~2 exit~0 exit~1 exit~75"

/* What gets past the first check, for the fields of these names. */
static const struct {
    const char *fields, *values;
} samples[] = {
    { "partition,partitions,name", "main gpu cloud main,gpu own r1 r2 high normal" },
    { "nodes,names,required_nodes,excluded_nodes,node",
      "n1 n2 g1 c1 d1 n[1-2] n[1-3],g1 c[1-2] d[1-2] ALL ann bob high lab" },
    { "constraint,prefer", "a b a&b a|b [a|b] a*1 [a*1&b*1] (a|b)&east east nope" },
    { "gres,gpus,gpus_per_node,gpus_per_task",
      "1 2 t4:1 gpu gpu:1 gpu:t4:2 gpu:t4:1,gpu:a1:1 disk:1G gpu:0 none gpu:1024 disk:8191P" },
    { "licenses", "solver solver:2 solver:3 other solver:18446744073709551615" },
    { "account,accounts,parent,default_account", "root lab team other" },
    { "qos,default_qos", "normal high normal,high low" },
    { "reservation,reservations", "r1 r2 r1,r2" },
    { "user", "ann bob root" },
    { "uid,uids,gids", "0 1000 1001" },
    { "dependency", "afterok:1 afterany:1:2 afternotok:2 after:1+1 aftercorr:1 singleton afterok:1_2?afterok:3" },
    { "array,indexes", "1 0-3 1-9:2 1-4%2 2,5 +0 +1 0-60%1" },
    { "script", "#!/bin/sh" },
    { "environment", "A=b^ A^" },
    { "folder,input,output,errors", "/ /tmp out-%j %A_%a" },
    { "states", "PENDING RUNNING COMPLETED FAILED CANCELLED REQUEUED SUSPENDED" },
    { "line",
      "CPUs=4~RealMemory=4000 Features=a~Gres=gpu:t4:2 State=CLOUD~CPUs=2~RealMemory=900~Zone=west State=FUTURE "
      "CpuSpecList=0-1~MemSpecLimit=10 Sockets=1024~CoresPerSocket=1024" },
    { "key", "State MaxTime DefaultTime MaxNodes Nodes Default AllowGroups AllowAccounts DenyQos QOS DefMemPerCPU "
             "MaxMemPerNode MaxMemPerCPU OverSubscribe PriorityTier RootOnly ReqResv Features Gres Weight NodeAddr" },
    { "value",
      "UP DOWN DRAIN INACTIVE YES NO EXCLUSIVE ALL INFINITE 0 1 2 500 n1 n[1-2] a,b ann lab high gpu:t4:1 " EDGES },
    { "memory_per_node_mib,memory_per_cpu_mib,memory_per_gpu_mib,memory_mib,tmp_mib", "0 1 500 4000 8000 9000" },
    { "step", "0 1 2 4294967291 4294967280 4294967281" },
};

static unsigned state;

static size_t draw(size_t bound)
{
    return bound ? (size_t)rand_r(&state) % bound : 0;
}

static void add_one_of(struct text *out, const char *words)
{
    AUTO_STRINGS struct strings choices = { 0 };
    strings_split(&choices, words, " ");
    text_add(out, choices.items[draw(choices.count)]);
}

static void add_value(struct text *out, const ProtobufCFieldDescriptor *field)
{
    bool is_text = field->type == PROTOBUF_C_TYPE_STRING || field->type == PROTOBUF_C_TYPE_BYTES;
    const char *usual = is_text ? samples[draw(COUNT_OF(samples))].values : strstr(field->name, "_ms") ? TIMES : SMALL;
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        if (list_contains(samples[i].fields, field->name, strlen(field->name)))
            usual = samples[i].values;
    if (field->type == PROTOBUF_C_TYPE_ENUM && draw(8)) {
        const ProtobufCEnumDescriptor *type = field->descriptor;
        text_add(out, type->values[draw(type->n_values)].name);
    } else if (!is_text || draw(10)) {
        add_one_of(out, is_text || draw(5) ? usual : EDGES);
    }
}

static void add_word(struct text *out, const ProtobufCMessageDescriptor *type)
{
    text_add(out, " ");
    while (type->n_fields && draw(50)) {
        const ProtobufCFieldDescriptor *field = &type->fields[draw(type->n_fields)];
        /* Of two fields that are drawn, a message has far more behind it. */
        if (field->type != PROTOBUF_C_TYPE_MESSAGE && draw(2))
            field = &type->fields[draw(type->n_fields)];
        text_add(out, field->name);
        if (field->type != PROTOBUF_C_TYPE_MESSAGE) {
            text_add(out, "=");
            add_value(out, field);
            return;
        }
        text_add(out, field->label == PROTOBUF_C_LABEL_REPEATED && !draw(3) ? "+." : ".");
        type = field->descriptor;
    }
    text_add(out, "?");
}

static char *new_line(void)
{
    struct text line = { 0 };
    if (!draw(4)) {
        add_one_of(&line, HAPPENINGS);
        for (char *tilde; (tilde = strchr(line.data, '~'));)
            *tilde = ' ';
        return text_take(&line);
    }
    const ProtobufCFieldDescriptor *body = &request__descriptor.fields[draw(request__descriptor.n_fields)];
    add_one_of(&line, PEER_NAMES);
    text_printf(&line, " %s", body->type == PROTOBUF_C_TYPE_MESSAGE ? body->name : "hangup");
    for (size_t words = body->type == PROTOBUF_C_TYPE_MESSAGE ? draw(5) : 0; words--;)
        add_word(&line, body->descriptor);
    return text_take(&line);
}

static void add_mutated_word(struct text *out, const char *word)
{
    char value[128];
    size_t stem = strcspn(word, "=") + (strchr(word, '=') != NULL), length = strnlen(word + stem, sizeof value);
    memcpy(value, word + stem, length);
    length = LLVMFuzzerMutate((uint8_t *)value, length, sizeof value);
    text_printf(out, " %.*s%.*s", (int)stem, word, (int)length, value);
}

static char *changed_line(const char *line)
{
    enum { ADD, ADD_TOO, ADD_AS_WELL, DROP, MUTATE, REDIRECT, HURRY, CHANGES } change = draw(CHANGES);
    AUTO_STRINGS struct strings words = { 0 };
    strings_split(&words, line, " ");
    const ProtobufCFieldDescriptor *body =
        words.count > 1 ? protobuf_c_message_descriptor_get_field_by_name(&request__descriptor, words.items[1]) : NULL;
    if (!body || body->type != PROTOBUF_C_TYPE_MESSAGE)
        return new_line();
    struct text out = { 0 };
    add_one_of(&out, change == REDIRECT ? PEER_NAMES : words.items[0]);
    for (size_t i = 1, chosen = 2 + draw(words.count - 2); i < words.count; i++) {
        if (i == chosen && change == MUTATE)
            add_mutated_word(&out, words.items[i]);
        else if (i != chosen || change != DROP)
            text_printf(&out, " %s", words.items[i]);
    }
    if (change < DROP)
        add_word(&out, body->descriptor);
    if (change == HURRY)
        text_add(&out, draw(3) ? " &" : " token=0123456789abcdef");
    return text_take(&out);
}

static void split_lines(struct strings *lines, const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    strings_split(lines, text, "\n");
}

/* With `extra`, which may be NULL, before line `at`. What does not fit is left out. */
static size_t join_lines(const struct strings *lines, size_t at, const char *extra, uint8_t *out, size_t most)
{
    AUTO_TEXT struct text text = { 0 };
    for (size_t i = 0; i <= lines->count; i++) {
        if (i == at && extra)
            text_printf(&text, "%s\n", extra);
        if (i < lines->count && *lines->items[i])
            text_printf(&text, "%s\n", lines->items[i]);
    }
    memcpy(out, text_get(&text), MIN(text.length, most));
    return MIN(text.length, most);
}

static size_t change_once(uint8_t *data, size_t size, size_t most)
{
    AUTO_STRINGS struct strings lines = { 0 };
    AUTO_FREE char *extra = NULL;
    split_lines(&lines, data, size);
    size_t how = lines.count ? draw(10) : 0, which = draw(lines.count);
    if (how < 2) {
        extra = new_line();
    } else if (how < 3) {
        extra = xstrdup(lines.items[which]);
    } else {
        AUTO_FREE char *old = lines.items[which];
        lines.items[which] = how < 4 ? xstrdup("") : changed_line(old);
    }
    return join_lines(&lines, draw(lines.count + 1), extra, data, most);
}

/* A run costs as much for several changes as for one. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    state = seed;
    for (size_t changes = 1 + draw(8); changes--;)
        size = change_once(data, size, most);
    return size;
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second, size_t second_size,
                                 uint8_t *out, size_t most, unsigned seed)
{
    AUTO_STRINGS struct strings lines = { 0 }, others = { 0 };
    AUTO_TEXT struct text extra = { 0 };
    state = seed;
    split_lines(&lines, first, first_size);
    split_lines(&others, second, second_size);
    for (size_t i = draw(others.count), end = i + 1 + draw(4); i < MIN(end, others.count); i++)
        text_add_item(&extra, "\n", others.items[i]);
    return join_lines(&lines, draw(lines.count + 1), extra.data, out, most);
}
