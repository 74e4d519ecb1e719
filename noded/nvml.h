/* nvml.h - the NVIDIA GPUs of this machine, as the driver's own library sees them. */
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"

#include <stdint.h>

struct nvidia_gpu {
    char type[96];  /* "tesla_t4" */
    uint32_t minor; /* of /dev/nvidiaN */
    uint64_t pci_address;
};

/*
 * In order of PCI address, which is how CUDA numbers them under CUDA_DEVICE_ORDER=PCI_BUS_ID. One that does not answer
 * is left out. NULL if the library is missing or fails, and otherwise an array in `arena`.
 */
struct nvidia_gpu *nvml_list(size_t *count, struct arena *arena, struct error *err);
