/* foreign.c - one row for each letter of #PBS and #BSUB, and one for each resource of -l. */
#include "cli/sbatch/foreign.h"

#include "common/base/options.h"
#include "common/base/units.h"

#include <errno.h>
#include <string.h>

struct translation {
    const char *origin;
    struct strings words;
};

typedef int translate_fn(struct translation *to, char *value, struct error *err);

static void add(struct translation *to, const char *option, const char *value)
{
    strings_add_take(&to->words, xasprintf("%s%s", option, value));
}

static void pass_over(const struct translation *to, const char *what)
{
    report(program_invocation_short_name, "warning", "%s: %.80s has no effect", to->origin, what);
}

static int read_count(const char *value, uint32_t *count, struct error *err)
{
    return parse_u32(value, 1, INT32_MAX, count, err);
}

/* Kinds of node are joined by +. Each is a count or a name, and then :ppn=N, :gpus=N or features. */
static int translate_nodes(struct translation *to, char *value, struct error *err)
{
    AUTO_TEXT struct text names = { 0 }, features = { 0 };
    uint64_t nodes = 0, tasks = 0;
    for (char *kind; (kind = strsep(&value, "+"));) {
        char *first = strsep(&kind, ":");
        uint32_t count = 1, each = 1;
        if (first[strspn(first, "0123456789")])
            text_add_item(&names, ",", first);
        else if (read_count(first, &count, err) < 0)
            return -1;
        for (char *property; (property = strsep(&kind, ":"));) {
            if (starts_with(property, "gpus="))
                add(to, "--gpus-per-node=", property + strlen("gpus="));
            else if (!starts_with(property, "ppn="))
                text_add_item(&features, "&", property);
            else if (read_count(property + strlen("ppn="), &each, err) < 0)
                return -1;
        }
        nodes += count;
        tasks = saturating_add(tasks, (uint64_t)count * each);
    }
    add(to, "--nodes=", format_number(nodes).text);
    if (tasks > nodes)
        add(to, "--ntasks=", format_number(tasks).text);
    if (names.length)
        add(to, "--nodelist=", names.data);
    if (features.length)
        add(to, "--constraint=", features.data);
    return 0;
}

static int translate_resource(struct translation *to, char *item, struct error *err);

/* "2:ncpus=8:mpiprocs=4:mem=1gb" */
static int translate_chunks(struct translation *to, char *value, struct error *err)
{
    uint32_t cpus = 0, tasks = 0;
    if (strchr(value, '+'))
        return error_set(err, ERR_USAGE, "select= with several kinds of chunk is not supported");
    add(to, "--nodes=", strsep(&value, ":"));
    for (char *item; (item = strsep(&value, ":"));)
        if ((starts_with(item, "ncpus=") && read_count(item + strlen("ncpus="), &cpus, err) < 0) ||
            (starts_with(item, "mpiprocs=") && read_count(item + strlen("mpiprocs="), &tasks, err) < 0) ||
            translate_resource(to, item, err) < 0)
            return -1;
    if (tasks && cpus > tasks && cpus % tasks == 0)
        add(to, "--cpus-per-task=", format_number(cpus / tasks).text);
    return 0;
}

static int translate_resource(struct translation *to, char *item, struct error *err)
{
    static const struct {
        const char *key, *option;
        translate_fn *translate;
    } resources[] = {
        { "walltime=", "--time=" },
        { "cput=", "--time=" },
        { "pcput=", "--time=" },
        { "mem=", "--mem=" },
        { "pmem=", "--mem-per-cpu=" },
        { "file=", "--tmp=" },
        { "nice=", "--nice=" },
        { "ncpus=", "--mincpus=" },
        { "procs=", "--ntasks=" },
        { "mpiprocs=", "--ntasks-per-node=" },
        { "ngpus=", "--gpus-per-node=" },
        { "naccelerators=", "--gpus-per-node=" },
        { "proc=", "--constraint=" },
        { "mppwidth=", "--ntasks=" },
        { "mppnppn=", "--ntasks-per-node=" },
        { "mppdepth=", "--cpus-per-task=" },
        { "mppmem=", "--mem=" },
        { "mppnodes=", "--nodelist=" },
        { "nodes=", NULL, translate_nodes },
        { "select=", NULL, translate_chunks },
    };
    for (size_t i = 0; i < COUNT_OF(resources); i++) {
        if (!starts_with(item, resources[i].key))
            continue;
        if (resources[i].translate)
            return resources[i].translate(to, item + strlen(resources[i].key), err);
        add(to, resources[i].option, item + strlen(resources[i].key));
        return 0;
    }
    pass_over(to, item);
    return 0;
}

static int translate_resources(struct translation *to, char *value, struct error *err)
{
    for (char *item; (item = strsep(&value, ","));)
        if (*item && translate_resource(to, item, err) < 0)
            return -1;
    return 0;
}

static int translate_mail(struct translation *to, char *value, struct error *err)
{
    static const char *const events[] = { "FAIL", "BEGIN", "END", "NONE" };
    static const char letters[] = "aben";
    AUTO_TEXT struct text list = { 0 };
    for (; *value; value++) {
        if (!strchr(letters, *value))
            return error_set(err, ERR_USAGE, "-m takes the letters a, b, e and n");
        text_add_item(&list, ",", events[strchr(letters, *value) - letters]);
    }
    add(to, "--mail-type=", text_get(&list));
    return 0;
}

static int translate_attribute(struct translation *to, char *value, struct error *err)
{
    if (starts_with(value, "depend="))
        add(to, "--dependency=", value + strlen("depend="));
    else
        pass_over(to, value);
    return 0;
}

static int translate_rerun(struct translation *to, char *value, struct error *err)
{
    add(to, *value == 'n' ? "--no-requeue" : "--requeue", "");
    return 0;
}

/* LSF counts [HOURS:]MINUTES, and kilobytes. */
static int translate_lsf_time(struct translation *to, char *value, struct error *err)
{
    strings_add_take(&to->words, xasprintf("--time=%s%s", value, strchr(value, ':') ? ":00" : ""));
    return 0;
}

static int translate_lsf_memory(struct translation *to, char *value, struct error *err)
{
    strings_add_take(&to->words, xasprintf("--mem-per-cpu=%s%s", value, value[strspn(value, "0123456789")] ? "" : "K"));
    return 0;
}

static int translate_lsf_tasks(struct translation *to, char *value, struct error *err)
{
    add(to, "--ntasks=", strchr(value, ',') ? strchr(value, ',') + 1 : value);
    return 0;
}

static int translate_lsf_hosts(struct translation *to, char *value, struct error *err)
{
    for (char *blank; (blank = strchr(value, ' '));)
        *blank = ',';
    add(to, "--nodelist=", value);
    return 0;
}

/* With neither an option nor a function, it asks for what happens anyway, or for nothing that matters. */
static const struct letter {
    const char *marker, *name, *option;
    translate_fn *translate;
    bool is_flag;
} letters[] = {
    { "#PBS", "-a", "--begin=" },
    { "#PBS", "-A", "--account=" },
    { "#PBS", "-c" },
    { "#PBS", "-C" },
    { "#PBS", "-d", "--chdir=" },
    { "#PBS", "-e", "--error=" },
    { "#PBS", "-h", "--hold", .is_flag = true },
    { "#PBS", "-I", .is_flag = true },
    { "#PBS", "-j" },
    { "#PBS", "-J", "--array=" },
    { "#PBS", "-k" },
    { "#PBS", "-l", NULL, translate_resources },
    { "#PBS", "-m", NULL, translate_mail },
    { "#PBS", "-M", "--mail-user=" },
    { "#PBS", "-N", "--job-name=" },
    { "#PBS", "-o", "--output=" },
    { "#PBS", "-p", "--nice=" },
    { "#PBS", "-q", "--partition=" },
    { "#PBS", "-r", NULL, translate_rerun },
    { "#PBS", "-S" },
    { "#PBS", "-t", "--array=" },
    { "#PBS", "-u" },
    { "#PBS", "-v", "--export=ALL," },
    { "#PBS", "-V", .is_flag = true },
    { "#PBS", "-W", NULL, translate_attribute },
    { "#PBS", "-z", .is_flag = true },
    { "#BSUB", "-cwd", "--chdir=" },
    { "#BSUB", "-e", "--error=" },
    { "#BSUB", "-J", "--job-name=" },
    { "#BSUB", "-m", NULL, translate_lsf_hosts },
    { "#BSUB", "-M", NULL, translate_lsf_memory },
    { "#BSUB", "-n", NULL, translate_lsf_tasks },
    { "#BSUB", "-o", "--output=" },
    { "#BSUB", "-q", "--partition=" },
    { "#BSUB", "-W", NULL, translate_lsf_time },
    { "#BSUB", "-x", "--exclusive", .is_flag = true },
};

static const struct letter *find_letter(const char *marker, const char *word)
{
    for (const struct letter *letter = letters; letter < letters + COUNT_OF(letters); letter++)
        if (strcmp(letter->marker, marker) == 0 && starts_with(word, letter->name) &&
            (!letter->is_flag || !word[strlen(letter->name)]))
            return letter;
    return NULL;
}

int foreign_translate(const struct directive *foreign, struct directive *own, struct arena *arena, struct error *err)
{
    struct translation to = { foreign->origin };
    int rc = 0;
    strings_add(&to.words, foreign->words[0]);
    for (char **word = foreign->words + 1; rc == 0 && *word; word++) {
        const struct letter *letter = find_letter(foreign->words[0], *word);
        char *value = letter ? *word + strlen(letter->name) : NULL;
        if (!letter)
            rc = error_set(err, ERR_USAGE, "%s %.80s is not supported", foreign->words[0], *word);
        else if (!letter->is_flag && !*value && !(value = *++word))
            rc = error_set(err, ERR_USAGE, "%s %s needs a value", letter->marker, letter->name);
        else if (letter->translate)
            rc = letter->translate(&to, value, err);
        else if (letter->option)
            add(&to, letter->option, value);
    }
    *own = (struct directive){ arena_alloc(arena, to.words.count + 1, sizeof(char *)), (int)to.words.count,
                               foreign->origin };
    for (size_t i = 0; i < to.words.count; i++)
        own->words[i] = arena_strdup(arena, to.words.items[i]);
    strings_clear(&to.words);
    return rc;
}
