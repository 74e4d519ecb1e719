/*
 * nvml.c - stands in for NVIDIA's library. It has three GPUs whose order by index, by device file and by PCI address
 * all differ, and a fourth that has fallen off the bus. $NVML_FAULT=driver or crash makes it fail in that way.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SUCCESS = 0, DRIVER_NOT_LOADED = 9, GPU_IS_LOST = 15 };

struct device {
    const char *name;
    unsigned minor, bus;
};

struct pci {
    char short_name[16];
    unsigned domain, bus, device;
};

static const struct device devices[] = {
    { "NVIDIA A100-SXM4-40GB", 0, 0x81 },
    { "Tesla T4", 1, 0xc1 },
    { "Tesla T4", 2, 0x01 },
    { NULL },
};

int nvmlInit_v2(void);
const char *nvmlErrorString(int result);
int nvmlDeviceGetCount_v2(unsigned *count);
int nvmlDeviceGetHandleByIndex_v2(unsigned index, const struct device **device);
int nvmlDeviceGetName(const struct device *device, char *name, unsigned size);
int nvmlDeviceGetMinorNumber(const struct device *device, unsigned *minor);
int nvmlDeviceGetPciInfo_v3(const struct device *device, struct pci *pci);

int nvmlInit_v2(void)
{
    const char *fault = getenv("NVML_FAULT");
    if (fault && strcmp(fault, "crash") == 0)
        raise(SIGKILL);
    return fault ? DRIVER_NOT_LOADED : SUCCESS;
}

const char *nvmlErrorString(int result)
{
    return result == DRIVER_NOT_LOADED ? "Driver Not Loaded" : "Unknown Error";
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = sizeof devices / sizeof *devices;
    return SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, const struct device **device)
{
    *device = &devices[index];
    return devices[index].name ? SUCCESS : GPU_IS_LOST;
}

int nvmlDeviceGetName(const struct device *device, char *name, unsigned size)
{
    snprintf(name, size, "%s", device->name);
    return SUCCESS;
}

int nvmlDeviceGetMinorNumber(const struct device *device, unsigned *minor)
{
    *minor = device->minor;
    return SUCCESS;
}

int nvmlDeviceGetPciInfo_v3(const struct device *device, struct pci *pci)
{
    *pci = (struct pci){ .bus = device->bus };
    return SUCCESS;
}
