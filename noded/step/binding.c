/* binding.c - whatever --cpu-bind asks for, a task stays within the CPUs of its step. */
#include "noded/step/binding.h"

#include "noded/cpus.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const struct unit {
    const char *name; /* as SLURM_CPU_BIND_TYPE has it */
    hwloc_obj_type_t type;
} units[] = {
    [BIND_UNIT__BIND_AUTO] = { "threads", HWLOC_OBJ_PU },
    [BIND_UNIT__BIND_NONE] = { "none", HWLOC_OBJ_MACHINE },
    [BIND_UNIT__BIND_THREADS] = { "threads", HWLOC_OBJ_PU },
    [BIND_UNIT__BIND_CORES] = { "cores", HWLOC_OBJ_CORE },
    [BIND_UNIT__BIND_SOCKETS] = { "sockets", HWLOC_OBJ_PACKAGE },
    [BIND_UNIT__BIND_DOMAINS] = { "ldoms", HWLOC_OBJ_NUMANODE },
    [BIND_UNIT__BIND_MASKS] = { "mask_cpu" },
};

/* Each task gets an equal run of the parts, or several tasks share one. Returns whether that has come out even. */
static bool deal(const struct task_plan *plan, hwloc_obj_type_t type, hwloc_bitmap_t set)
{
    const struct site *site = plan->site;
    AUTO_FREE hwloc_obj_t *parts = NULL;
    size_t count = 0, tasks = plan->launch->n_tasks;
    for (hwloc_obj_t part = NULL; (part = hwloc_get_next_obj_by_type(site->machine, type, part));)
        if (hwloc_bitmap_intersects(part->cpuset, site->cpus))
            ARRAY_PUSH(parts, count, part);
    size_t each = count > tasks ? count / tasks : 1,
           first = count > tasks ? plan->index * each : plan->index * count / tasks;
    for (size_t i = first; i < first + each && i < count; i++)
        hwloc_bitmap_or(set, set, parts[i]->cpuset);
    return count && count % tasks == 0;
}

static int choose(const struct task_plan *plan, const Binding *asked, hwloc_bitmap_t set, struct error *err)
{
    hwloc_const_bitmap_t all = plan->site->cpus;
    if (asked->unit != BIND_UNIT__BIND_MASKS || !asked->n_masks) {
        bool is_even = deal(plan, units[asked->unit].type, set);
        hwloc_bitmap_and(set, set, all);
        if (hwloc_bitmap_iszero(set) || (!is_even && asked->unit == BIND_UNIT__BIND_AUTO))
            hwloc_bitmap_copy(set, all);
        return 0;
    }
    const char *mask = asked->masks[plan->index % asked->n_masks];
    AUTO_FREE char *list = cpus_format(all);
    if (hwloc_bitmap_taskset_sscanf(set, mask) < 0 || hwloc_bitmap_iszero(set) || !hwloc_bitmap_isincluded(set, all))
        return error_set(
            err, ERR_INVALID,
            "CPU binding outside of job step allocation: task %u asks for %.80s, and the step has CPUs %s here",
            plan->launch->tasks[plan->index], mask, list);
    return 0;
}

int binding_apply(const struct task_plan *plan, struct error *err)
{
    const struct site *site = plan->site;
    const Binding usual = BINDING__INIT, *asked = plan->start && plan->start->binding ? plan->start->binding : &usual;
    if (!site->cpus || !plan->launch->bounds->binds)
        return 0;
    AUTO_BITMAP hwloc_bitmap_t set = must(hwloc_bitmap_alloc());
    AUTO_FREE char *mask = NULL;
    asked = (size_t)asked->unit < COUNT_OF(units) ? asked : &usual;
    if (choose(plan, asked, set, err) < 0)
        return -1;
    hwloc_bitmap_taskset_asprintf(&mask, set);
    mask = must(mask);
    if (hwloc_set_cpubind(site->machine, set, HWLOC_CPUBIND_PROCESS) < 0)
        return error_errno(err, ERR_SYSTEM, "cannot bind the task to the CPUs %s", mask);
    if (plan->start) {
        setenv("SLURM_CPU_BIND_TYPE", units[asked->unit].name, 1);
        setenv("SLURM_CPU_BIND_LIST", mask, 1);
    }
    if (asked->is_verbose)
        fprintf(stderr, "cpu-bind=MASK - %s, task %2u %2zu [%d]: mask %s set\n", site->node,
                plan->launch->tasks[plan->index], plan->index, getpid(), mask);
    return 0;
}
