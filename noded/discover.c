/* discover.c - squares what gres.conf lists with what is there, and finds the number by which CUDA knows each GPU. */
#include "noded/discover.h"

#include "noded/nvml.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct gpu {
    const char *type;
    uint32_t number;
    bool is_reported;
};

struct finds {
    const struct nvidia_gpu *detected;
    size_t detected_count;
    struct gpu gpus[GRES_MAX_GPUS];
    size_t gpu_count;
    struct text others;
};

static bool has_number(const struct finds *finds, uint32_t number)
{
    for (size_t i = 0; i < finds->gpu_count; i++)
        if (finds->gpus[i].number == number)
            return true;
    return false;
}

/* Under the wanted number, or the next that is free. */
static void add_gpu(struct finds *finds, const char *type, uint32_t number)
{
    while (has_number(finds, number))
        number++;
    if (finds->gpu_count < GRES_MAX_GPUS)
        finds->gpus[finds->gpu_count++] = (struct gpu){ type, number };
}

/* /dev/nvidia3 is GPU 3, unless the driver knows better. /dev/dri/renderD128 is only the next in line. */
static void add_gpu_file(struct finds *finds, const struct device *device)
{
    const char *name = basename(device->file);
    bool is_nvidia = starts_with(name, "nvidia") && isdigit((unsigned char)name[strlen("nvidia")]);
    uint32_t minor = is_nvidia ? (uint16_t)strtoul(name + strlen("nvidia"), NULL, 10) : 0;
    for (uint32_t i = 0; is_nvidia && i < finds->detected_count; i++) {
        if (finds->detected[i].minor == minor) {
            add_gpu(finds, device->gres.type ? device->gres.type : finds->detected[i].type, i);
            return;
        }
    }
    add_gpu(finds, device->gres.type, minor);
}

static void add_listed(struct finds *finds, const struct device *device, struct strings *warnings)
{
    struct gres gres = device->gres;
    if (device->file && access(device->file, F_OK) < 0) {
        strings_add_take(warnings,
                         xasprintf("gres.conf names %s, which is left out: %s", device->file, strerror(errno)));
        gres.count = 0;
    }
    if (!gres_is_gpu(gres.name))
        gres_format(&finds->others, &gres);
    else if (device->file && gres.count)
        add_gpu_file(finds, device);
    else
        for (uint32_t i = 0; i < gres.count && i < GRES_MAX_GPUS; i++)
            add_gpu(finds, gres.type, i);
}

static void report(struct finds *finds, Hardware *hardware, struct arena *arena)
{
    AUTO_TEXT struct text list = { 0 };
    hardware->gpus = arena_alloc(arena, finds->gpu_count, sizeof *hardware->gpus);
    for (struct gpu *first = finds->gpus, *end = first + finds->gpu_count; first < end; first++) {
        struct gres kind = { GRES_GPU, first->type };
        for (struct gpu *gpu = first; gpu < end; gpu++) {
            if (!gpu->is_reported && gres_same_type(gpu->type, kind.type)) {
                hardware->gpus[hardware->n_gpus++] = gpu->number;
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
    for (uint32_t i = 0; i < finds->detected_count && (!lists_gpus || devices->detection == DETECT_NVML); i++)
        if (!has_number(finds, i))
            add_gpu(finds, finds->detected[i].type, i);
    report(finds, hardware, arena);
    text_clear(&finds->others);
}
