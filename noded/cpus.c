/* cpus.c - takes the smallest part of the machine that has enough free CPUs: a core, a cache, a socket, or all. */
#include "noded/cpus.h"

#include "common/base/files.h"
#include "noded/spool.h"

#include <string.h>
#include <sys/param.h>

enum { MAX_FILE_BYTES = 1 << 16 };

void bitmap_drop(hwloc_bitmap_t *bitmap)
{
    hwloc_bitmap_free(TAKE(*bitmap));
}

hwloc_topology_t cpus_survey(struct error *err)
{
    AUTO_BITMAP hwloc_bitmap_t ours = must(hwloc_bitmap_alloc());
    hwloc_topology_t machine = NULL;
    if (hwloc_topology_init(&machine) == 0 && hwloc_topology_load(machine) == 0 &&
        hwloc_get_cpubind(machine, ours, 0) == 0 && hwloc_topology_restrict(machine, ours, 0) == 0)
        return machine;
    error_errno(err, ERR_SYSTEM, "hwloc cannot read this machine");
    if (machine)
        hwloc_topology_destroy(machine);
    return NULL;
}

/* In the order of the machine, in which a core's threads are neighbours whatever the kernel calls them. */
static void fill(hwloc_topology_t machine, hwloc_bitmap_t set, hwloc_const_bitmap_t from, int count)
{
    hwloc_obj_t thread = NULL;
    while (hwloc_bitmap_weight(set) < count && (thread = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_PU, thread)))
        if (hwloc_bitmap_isset(from, thread->os_index))
            hwloc_bitmap_set(set, thread->os_index);
}

/* Among the parts of one kind, the fullest, so that the others stay whole for larger jobs. */
static hwloc_const_bitmap_t smallest_part(hwloc_topology_t machine, hwloc_const_bitmap_t spare, int count)
{
    AUTO_BITMAP hwloc_bitmap_t room = must(hwloc_bitmap_alloc());
    hwloc_const_bitmap_t best = NULL;
    int least = INT_MAX;
    for (int depth = hwloc_topology_get_depth(machine) - 2; depth >= 0 && !best; depth--) {
        for (hwloc_obj_t part = NULL; (part = hwloc_get_next_obj_by_depth(machine, depth, part));) {
            hwloc_bitmap_and(room, part->cpuset, spare);
            int weight = hwloc_bitmap_weight(room);
            best = weight >= count && weight < least ? part->cpuset : best;
            least = best == part->cpuset ? weight : least;
        }
    }
    return best ? best : spare;
}

void crowding_add(struct crowding *crowding, hwloc_const_bitmap_t set, unsigned weight)
{
    for (int cpu = hwloc_bitmap_first(set); cpu >= 0; cpu = hwloc_bitmap_next(set, cpu)) {
        while (crowding->count <= (size_t)cpu)
            ARRAY_PUSH(crowding->of, crowding->count, 0);
        crowding->of[cpu] += weight;
    }
}

/* Moves the least crowded of `rest` into `least`. */
static void take_least_crowded(hwloc_bitmap_t rest, const struct crowding *crowding, hwloc_bitmap_t least)
{
    unsigned lowest = UINT_MAX;
    for (int cpu = hwloc_bitmap_first(rest); cpu >= 0; cpu = hwloc_bitmap_next(rest, cpu)) {
        unsigned use = (size_t)cpu < crowding->count ? crowding->of[cpu] : 0;
        if (use < lowest)
            hwloc_bitmap_zero(least);
        if (use <= lowest)
            hwloc_bitmap_set(least, (unsigned)cpu);
        lowest = MIN(lowest, use);
    }
    hwloc_bitmap_andnot(rest, rest, least);
}

hwloc_bitmap_t cpus_choose(hwloc_topology_t machine, hwloc_const_bitmap_t within, const struct crowding *crowding,
                           uint32_t count, uint32_t node_cpus)
{
    int cores = hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_CORE),
        threads = hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_PU);
    int wanted = (int)(count ? count : 1) * (cores > 0 && (int)node_cpus == cores ? threads / cores : 1);
    AUTO_BITMAP hwloc_bitmap_t spare = must(hwloc_bitmap_alloc()), rest = must(hwloc_bitmap_dup(within));
    hwloc_bitmap_t chosen = must(hwloc_bitmap_alloc());
    while (hwloc_bitmap_weight(chosen) < wanted && !hwloc_bitmap_iszero(rest)) {
        take_least_crowded(rest, crowding, spare);
        hwloc_bitmap_and(spare, spare, smallest_part(machine, spare, wanted - hwloc_bitmap_weight(chosen)));
        fill(machine, chosen, spare, wanted);
    }
    return chosen;
}

void cpus_clear(struct cpus *cpus)
{
    bitmap_drop(&cpus->job);
    bitmap_drop(&cpus->run);
}

char *cpus_format(hwloc_const_bitmap_t set)
{
    char *list = NULL;
    hwloc_bitmap_list_asprintf(&list, set);
    return must(list);
}

int cpus_save(const struct cpus *cpus, const char *folder, struct error *err)
{
    AUTO_FREE char *job = cpus_format(cpus->job), *run = cpus_format(cpus->run), *line = xasprintf("%s %s", job, run);
    AUTO_FREE char *path = spool_path(folder, SPOOL_CPUS);
    return file_replace(path, line, strlen(line), 0600, err);
}

struct cpus cpus_load(const char *folder)
{
    AUTO_FREE char *path = spool_path(folder, SPOOL_CPUS);
    AUTO_TEXT struct text line = { 0 };
    AUTO_STRINGS struct strings lists = { 0 };
    struct cpus cpus = { must(hwloc_bitmap_alloc()), must(hwloc_bitmap_alloc()) };
    file_read(path, MAX_FILE_BYTES, &line, &(struct error){ 0 });
    strings_split(&lists, text_get(&line), " ");
    if (lists.count != 2 || hwloc_bitmap_list_sscanf(cpus.job, lists.items[0]) < 0 ||
        hwloc_bitmap_list_sscanf(cpus.run, lists.items[1]) < 0)
        cpus_clear(&cpus);
    return cpus;
}
