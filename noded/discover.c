/* discover.c - squares what gres.conf lists with what is there, and finds the number by which CUDA knows each GPU. */
#include "noded/discover.h"

#include "noded/nvml.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_OTHER_ID = 1 << 16 };

struct gpu {
    const char *type;
    uint32_t id, number; /* as in Hardware */
    bool is_reported;
};

struct finds {
    const struct nvidia_gpu *detected;
    size_t detected_count;
    struct gpu gpus[GRES_MAX_GPUS];
    size_t gpu_count;
    uint32_t listed_count;
    struct text others;
};

static bool has_id(const struct finds *finds, uint32_t id)
{
    for (size_t i = 0; i < finds->gpu_count; i++)
        if (finds->gpus[i].id == id)
            return true;
    return false;
}

static void add_gpu(struct finds *finds, struct gpu gpu)
{
    if (finds->gpu_count < GRES_MAX_GPUS && !has_id(finds, gpu.id))
        finds->gpus[finds->gpu_count++] = gpu;
}

/* Any other than NVIDIA's is known by its place in the file, where one that is missing keeps its place. */
static void add_next_in_line(struct finds *finds, const char *type)
{
    add_gpu(finds, (struct gpu){ type, FIRST_OTHER_ID + finds->listed_count++, (uint32_t)finds->gpu_count });
}

/* /dev/nvidia3 has the id 3, and that number too unless the driver can be asked. One that it does not show is lost. */
static void add_gpu_file(struct finds *finds, const struct device *device)
{
    const char *name = basename(device->file);
    if (!starts_with(name, "nvidia") || !isdigit((unsigned char)name[strlen("nvidia")])) {
        add_next_in_line(finds, device->gres.type);
        return;
    }
    uint32_t minor = (uint16_t)strtoul(name + strlen("nvidia"), NULL, 10);
    for (uint32_t i = 0; finds->detected && i < finds->detected_count; i++)
        if (finds->detected[i].minor == minor)
            add_gpu(finds, (struct gpu){ device->gres.type ? device->gres.type : finds->detected[i].type, minor, i });
    if (!finds->detected)
        add_gpu(finds, (struct gpu){ device->gres.type, minor, minor });
}

static void add_listed(struct finds *finds, const struct device *device, struct strings *warnings)
{
    struct gres gres = device->gres;
    if (device->file && strstr(device->file, "/nvidia-caps/")) {
        strings_add_take(warnings, xasprintf("gres.conf names %s, which is left out: MIG instances are not supported",
                                             device->file));
        gres.count = 0;
    } else if (device->file && access(device->file, F_OK) < 0) {
        strings_add_take(warnings,
                         xasprintf("gres.conf names %s, which is left out: %s", device->file, strerror(errno)));
        gres.count = 0;
        finds->listed_count++;
    }
    if (!gres_is_gpu(gres.name))
        gres_format(&finds->others, &gres);
    else if (device->file && gres.count)
        add_gpu_file(finds, device);
    else
        for (uint32_t i = 0; i < gres.count && i < GRES_MAX_GPUS; i++)
            add_next_in_line(finds, gres.type);
}

static void report(struct finds *finds, Hardware *hardware, struct arena *arena)
{
    AUTO_TEXT struct text list = { 0 };
    hardware->gpus = arena_alloc(arena, finds->gpu_count, sizeof *hardware->gpus);
    hardware->gpu_numbers = arena_alloc(arena, finds->gpu_count, sizeof *hardware->gpu_numbers);
    for (struct gpu *first = finds->gpus, *end = first + finds->gpu_count; first < end; first++) {
        struct gres kind = { GRES_GPU, first->type };
        for (struct gpu *gpu = first; gpu < end; gpu++) {
            if (!gpu->is_reported && gres_same_type(gpu->type, kind.type)) {
                hardware->gpus[hardware->n_gpus++] = gpu->id;
                hardware->gpu_numbers[hardware->n_gpu_numbers++] = gpu->number;
                gpu->is_reported = true;
                kind.count++;
            }
        }
        if (kind.count)
            gres_format(&list, &kind);
    }
    if (finds->others.length)
        text_add_item(&list, ",", finds->others.data);
    hardware->gres = arena_strdup(arena, list.data);
}

void discover_gres(Hardware *hardware, const struct devices *devices, struct strings *warnings, struct arena *arena)
{
    SET(hardware, knows_gres, true);
    hardware->gpu_variables = (char *)devices->gpu_variables;
    if (hardware->gres)
        return;
    AUTO_FREE struct finds *finds = xcalloc(1, sizeof *finds);
    struct error err;
    if (devices->detection != DETECT_OFF && !(finds->detected = nvml_list(&finds->detected_count, arena, &err)) &&
        devices->detection == DETECT_NVML)
        strings_add_take(warnings, xasprintf("AutoDetect finds no GPUs, as NVML cannot be used: %s", err.text));

    bool lists_gpus = false;
    for (size_t i = 0; i < devices->count; i++) {
        lists_gpus |= gres_is_gpu(devices->items[i].gres.name);
        add_listed(finds, &devices->items[i], warnings);
    }
    /* GPUs that are listed without the driver's files cannot be told from those that it shows. */
    bool adds_detected = !lists_gpus || (devices->detection == DETECT_NVML && !has_id(finds, FIRST_OTHER_ID));
    for (uint32_t i = 0; adds_detected && finds->detected && i < finds->detected_count; i++)
        add_gpu(finds, (struct gpu){ finds->detected[i].type, finds->detected[i].minor, i });
    report(finds, hardware, arena);
    text_clear(&finds->others);
}
