/* nvml.c - asks NVML from a child process: the library may start threads or hang, and the agent must do neither. */
#include "noded/nvml.h"

#include "common/base/files.h"
#include "common/config/gres.h"

#include <ctype.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_S = 120, NVML_SUCCESS = 0 };

/* The little that is needed of NVML's interface, so that building needs no driver. */
struct pci_info {
    char short_name[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char name[32];
};

struct library {
    int (*start)(void);
    const char *(*explain)(int result);
    int (*count)(unsigned *count);
    int (*device)(unsigned index, void **device);
    int (*name)(void *device, char *name, unsigned size);
    int (*minor)(void *device, unsigned *minor);
    int (*pci)(void *device, struct pci_info *pci);
};

/* In memory that the child shares. */
struct answer {
    struct error err;
    size_t count;
    struct nvidia_gpu gpus[GRES_MAX_GPUS];
};

static int load(struct library *nvml, struct error *err)
{
    void *file = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    bool is_whole =
        file && (nvml->start = dlsym(file, "nvmlInit_v2")) && (nvml->explain = dlsym(file, "nvmlErrorString")) &&
        (nvml->count = dlsym(file, "nvmlDeviceGetCount_v2")) &&
        (nvml->device = dlsym(file, "nvmlDeviceGetHandleByIndex_v2")) &&
        (nvml->name = dlsym(file, "nvmlDeviceGetName")) && (nvml->minor = dlsym(file, "nvmlDeviceGetMinorNumber")) &&
        (nvml->pci = dlsym(file, "nvmlDeviceGetPciInfo_v3"));
    if (!is_whole)
        error_set(err, ERR_SYSTEM, "%s", dlerror());
    return is_whole ? 0 : -1;
}

static bool describe(const struct library *nvml, unsigned index, struct nvidia_gpu *gpu)
{
    void *device;
    struct pci_info pci;
    if (nvml->device(index, &device) != NVML_SUCCESS || nvml->minor(device, &gpu->minor) != NVML_SUCCESS ||
        nvml->name(device, gpu->type, sizeof gpu->type) != NVML_SUCCESS || nvml->pci(device, &pci) != NVML_SUCCESS)
        return false;
    for (char *c = gpu->type; *c; c++)
        *c = isalnum((unsigned char)*c) || *c == '-' || *c == '.' ? (char)tolower((unsigned char)*c) : '_';
    gpu->pci_address = (uint64_t)pci.domain << 32 | pci.bus << 16 | pci.device;
    return true;
}

static int ask(struct answer *answer)
{
    struct library nvml;
    unsigned count = 0;
    if (load(&nvml, &answer->err) < 0)
        return -1;
    int result = nvml.start();
    if (result != NVML_SUCCESS || (result = nvml.count(&count)) != NVML_SUCCESS)
        return error_set(&answer->err, ERR_SYSTEM, "%s", nvml.explain(result));
    for (unsigned i = 0; i < count && i < GRES_MAX_GPUS; i++)
        answer->count += describe(&nvml, i, &answer->gpus[answer->count]);
    answer->err.code = ERR_NONE;
    return 0;
}

static int compare_addresses(const void *left, const void *right)
{
    const struct nvidia_gpu *a = left, *b = right;
    return (a->pci_address > b->pci_address) - (a->pci_address < b->pci_address);
}

struct nvidia_gpu *nvml_list(size_t *count, struct arena *arena, struct error *err)
{
    struct answer *answer = mmap(NULL, sizeof *answer, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    must(answer == MAP_FAILED ? NULL : answer);
    error_set(&answer->err, ERR_SYSTEM, "it crashed, or did not answer within %d s", PATIENCE_S);
    pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_S);
        _exit(ask(answer) < 0 ? EXIT_FAILURE : EXIT_SUCCESS);
    }
    if (child < 0)
        error_errno(&answer->err, ERR_SYSTEM, "cannot fork");
    else
        waitpid(child, NULL, 0);
    *err = answer->err;
    *count = err->code ? 0 : answer->count;
    qsort(answer->gpus, *count, sizeof *answer->gpus, compare_addresses);
    struct nvidia_gpu *gpus = err->code ? NULL : arena_memdup(arena, answer->gpus, *count * sizeof *gpus);
    munmap(answer, sizeof *answer);
    return gpus;
}
