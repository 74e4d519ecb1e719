/* harvest.c - a table by zone. */
#include "ctld/model/harvest.h"

struct harvest *harvest_of(struct cluster *cluster, const char *zone)
{
    const char *name = zone ? zone : "";
    size_t length = strlen(name);
    struct harvest *harvest;
    HASH_FIND(hh, cluster->harvests, name, length, harvest);
    if (harvest)
        return harvest;
    harvest = xcalloc(1, sizeof *harvest + length + 1);
    memcpy(harvest->zone, name, length + 1);
    HASH_ADD_KEYPTR(hh, cluster->harvests, harvest->zone, length, harvest);
    return harvest;
}

void harvest_forget_all(struct cluster *cluster)
{
    while (cluster->harvests) {
        AUTO_FREE struct harvest *harvest = cluster->harvests;
        HASH_DEL(cluster->harvests, harvest);
    }
}
