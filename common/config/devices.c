/* devices.c - one row for each key of gres.conf. */
#include "common/config/devices.h"

#include "common/base/files.h"
#include "common/base/hostlist.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

struct entry {
    const char *nodes, *name, *type, *files, *parts, *count, *flags;
    uint32_t detection;
};

/* Only NVIDIA's GPUs can be detected. Under the other values, those that the file lists are taken. */
static const struct choice detections[] = {
    { "nvml", DETECT_NVML },
    { "nvidia", DETECT_NVML },
    { "off", DETECT_OFF },
    { "rsmi", DETECT_OFF },
    { "oneapi", DETECT_OFF },
    { "nrt", DETECT_OFF },
    { 0 },
};

#define ENTRY(name, field) (name), KEY_STRING, offsetof(struct entry, field)

static const struct key keys[] = {
    { "AutoDetect", KEY_CHOICE, offsetof(struct entry, detection),
      "`nvml` or `nvidia` adds the GPUs that NVML shows and the file does not list. `off` never asks NVML; nor do "
      "`rsmi`, `oneapi` and `nrt`, whose GPUs must be listed",
      .choices = detections },
    { ENTRY("Count", count), "How many, if there are no files" },
    { ENTRY("File", files), "Its devices. One that is missing is logged and left out", .old_name = "Files" },
    { ENTRY("Flags", flags), "`nvidia_gpu_env`, `amd_gpu_env`, `intel_gpu_env`, `opencl_env` or `no_gpu_env` choose "
                             "the [variables](jobs.md#gpus) that are set" },
    { ENTRY("MultipleFiles", parts), "The files of one device" },
    { ENTRY("Name", name), "The resource" },
    { ENTRY("NodeName", nodes), "The nodes that the line is for; by default all" },
    { ENTRY("Type", type), "Its kind" },
    { 0 },
};

const struct vocabulary devices_vocabulary = { "gres.conf", keys, NULL,
                                               (const char *const[]){ "Cores", "CPUs", "Link", "Links", NULL } };

static const struct flag {
    const char *word;
    const char *variable; /* "" for none at all; NULL if the flag is not about them */
} flags[] = {
    { "nvidia_gpu_env", "CUDA_VISIBLE_DEVICES" },
    { "amd_gpu_env", "ROCR_VISIBLE_DEVICES" },
    { "intel_gpu_env", "ZE_AFFINITY_MASK" },
    { "opencl_env", "GPU_DEVICE_ORDINAL" },
    { "no_gpu_env", "" },
    { "CountOnly" },
    { "one_sharing" },
    { "all_sharing" },
    { "explicit" },
};

struct loader {
    const char *node;
    struct arena *arena;
    struct devices *devices;
    struct remarks *remarks;
    enum detection own_detection; /* from a line that names this node, which outranks the others */
};

static int read_flags(const struct entry *entry, struct devices *devices, struct arena *arena, struct error *err)
{
    AUTO_STRINGS struct strings words = { 0 };
    AUTO_TEXT struct text variables = { 0 };
    bool chooses = false;
    strings_split(&words, entry->flags ? entry->flags : "", ",");
    for (size_t i = 0; i < words.count; i++) {
        const struct flag *flag = flags;
        while (flag < flags + COUNT_OF(flags) && strcasecmp(flag->word, words.items[i]) != 0)
            flag++;
        if (flag == flags + COUNT_OF(flags))
            return error_set(err, ERR_CONFIG, "Flags: '%.80s' is not known", words.items[i]);
        chooses |= flag->variable != NULL;
        if (flag->variable)
            text_add_item(&variables, ",", flag->variable);
    }
    if (chooses)
        devices->gpu_variables = arena_strdup(arena, text_get(&variables));
    return 0;
}

/* File=/dev/nvidia[0-3],/dev/nvidia7. A path may hold more than a host's name may, so only its brackets are read so. */
static int expand_files(const char *list, struct strings *files, struct error *err)
{
    while (*list) {
        AUTO_STRINGS struct strings endings = { 0 };
        int stem = (int)strcspn(list, "[,");
        size_t length = list[stem] == '[' ? strcspn(list, "]") : (size_t)stem;
        length += strcspn(list + length, ",");
        AUTO_FREE char *ending = xstrndup(list + stem, length - (size_t)stem);
        if (*list != '/')
            return error_set(err, ERR_CONFIG, "'%.80s' is not an absolute path", list);
        if (!*ending)
            strings_add(&endings, "");
        else if (hostlist_expand(ending, &endings, err) < 0)
            return -1;
        if (files->count + endings.count > GRES_MAX_GPUS)
            return error_set(err, ERR_CONFIG, "it names more than %d files", GRES_MAX_GPUS);
        for (size_t i = 0; i < endings.count; i++)
            strings_add_take(files, xasprintf("%.*s%s", stem, list, endings.items[i]));
        list += length + (list[length] == ',');
    }
    return 0;
}

static int add_devices(const struct entry *entry, struct devices *devices, struct arena *arena, struct error *err)
{
    AUTO_STRINGS struct strings files = { 0 };
    struct gres gres = { strcasecmp(entry->name, GRES_GPU) == 0 ? GRES_GPU : entry->name, entry->type, 1 };
    if (gres_check_word(gres.name, err) < 0 || (gres.type && gres_check_word(gres.type, err) < 0))
        return -1;
    if (entry->count && gres_parse_count(entry->count, &gres.count, err) < 0)
        return error_prefix(err, "Count");
    if (entry->files && expand_files(entry->files, &files, err) < 0)
        return error_prefix(err, "File");
    if (entry->parts && (files.count || expand_files(entry->parts, &files, err) < 0))
        return entry->files ? error_set(err, ERR_CONFIG, "File and MultipleFiles exclude each other")
                            : error_prefix(err, "MultipleFiles");
    if (entry->parts && files.count) { /* one device; those before its last file may be shared with others */
        ARRAY_PUSH(devices->items, devices->count,
                   (struct device){ { gres.name, gres.type, 1 }, arena_strdup(arena, files.items[files.count - 1]) });
        return 0;
    }
    /* Shares of a GPU, such as mps, have a count of their own and the GPU's file. */
    if (!files.count || (entry->count && !gres_is_gpu(gres.name))) {
        ARRAY_PUSH(devices->items, devices->count, (struct device){ gres });
        return 0;
    }
    if (entry->count && gres.count != files.count)
        return error_set(err, ERR_CONFIG, "Count=%.80s, and File names %zu", entry->count, files.count);
    gres.count = 1;
    for (size_t i = 0; i < files.count; i++) {
        for (size_t earlier = 0; earlier < devices->count; earlier++)
            if (same_string(devices->items[earlier].file, files.items[i]) &&
                gres_is(&devices->items[earlier].gres, gres.name, NULL))
                return error_set(err, ERR_CONFIG, "%.200s is named twice", files.items[i]);
        ARRAY_PUSH(devices->items, devices->count, (struct device){ gres, arena_strdup(arena, files.items[i]) });
    }
    return 0;
}

static int take_entry(struct loader *loader, struct entry entry, struct error *err)
{
    AUTO_STRINGS struct strings nodes = { 0 };
    if (entry.nodes && hostlist_expand(entry.nodes, &nodes, err) < 0)
        return -1;
    if (!entry.name && (!entry.detection || entry.type || entry.files || entry.count))
        return error_set(err, ERR_CONFIG, "the line has no Name, as in Name=gpu");

    bool is_ours = !entry.nodes || (loader->node && strings_contain(nodes.items, nodes.count, loader->node));
    struct devices others = { 0 }, *devices = is_ours ? loader->devices : &others;
    if (is_ours && entry.detection)
        *(entry.nodes ? &loader->own_detection : &devices->detection) = entry.detection;
    int rc = read_flags(&entry, devices, loader->arena, err);
    if (rc == 0 && entry.name)
        rc = add_devices(&entry, devices, loader->arena, err);
    free(others.items);
    return rc;
}

static void take_line(void *context, const struct line *line)
{
    struct loader *loader = context;
    struct entry entry = { 0 };
    struct error err;
    if (vocabulary_take_line(&devices_vocabulary, &entry, line, 0, loader->remarks) &&
        take_entry(loader, entry, &err) < 0)
        remark_error(loader->remarks, line->origin, "%s", err.text);
}

void devices_read(const struct config *config, const char *node, struct devices *devices, struct arena *arena,
                  struct remarks *remarks)
{
    struct loader loader = { node, arena, devices, remarks };
    const struct line_handler handler = { NULL, take_line, &loader, &config->cluster_name };
    AUTO_FREE char *path = path_join(config->folder, "gres.conf");
    *devices = (struct devices){ 0 };
    if (access(path, F_OK) == 0)
        lines_read(path, &handler, arena, remarks);
    AUTO_FREE struct device *items = devices->items;
    devices->items = arena_memdup(arena, items, devices->count * sizeof *items);
    if (loader.own_detection)
        devices->detection = loader.own_detection;
}

int devices_load(const struct config *config, const char *node, struct devices *devices, struct arena *arena,
                 struct error *err)
{
    AUTO_REMARKS struct remarks remarks = { 0 };
    devices_read(config, node, devices, arena, &remarks);
    return remarks_check(&remarks, err);
}
