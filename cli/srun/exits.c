/* exits.c - "n1: tasks 0-3: Exited with exit code 2" */
#include "cli/srun/exits.h"

#include "common/base/options.h"

#include <stdlib.h>
#include <string.h>

struct task_end {
    const char *node;
    uint32_t task, code, signal;
    bool is_out_of_memory;
};

void exits_add(struct exits *exits, const char *node, const TaskExit *exit)
{
    uint32_t status = exit_status(exit->exit);
    if (!status && exit->is_out_of_memory)
        status = EXIT_FAILURE;
    exits->count++;
    if (status > exits->worst_status)
        exits->worst_status = status;
    if (status)
        ARRAY_PUSH(exits->untold, exits->untold_count,
                   (struct task_end){ node, exit->task, exit->exit->code, exit->exit->signal, exit->is_out_of_memory });
}

static int compare_tasks(const void *left, const void *right)
{
    const struct task_end *a = left, *b = right;
    return (a->task > b->task) - (a->task < b->task);
}

static bool continues(const struct task_end *a, const struct task_end *b)
{
    return a->node == b->node && a->code == b->code && a->signal == b->signal &&
           a->is_out_of_memory == b->is_out_of_memory && a->task + 1 == b->task;
}

void exits_tell(struct exits *exits)
{
    AUTO_FREE struct task_end *ends = TAKE(exits->untold);
    size_t count = exits->untold_count;
    exits->untold_count = 0;
    if (count)
        qsort(ends, count, sizeof *ends, compare_tasks);
    for (size_t first = 0, last; first < count; first = last + 1) {
        AUTO_TEXT struct text line = { 0 };
        for (last = first; last + 1 < count && continues(&ends[last], &ends[last + 1]);)
            last++;
        if (last == first)
            text_printf(&line, "%s: task %u: ", ends[first].node, ends[first].task);
        else
            text_printf(&line, "%s: tasks %u-%u: ", ends[first].node, ends[first].task, ends[last].task);
        if (ends[first].is_out_of_memory)
            text_add(&line, "Out Of Memory");
        else if (ends[first].signal)
            text_add(&line, strsignal((int)ends[first].signal));
        else
            text_printf(&line, "Exited with exit code %u", ends[first].code);
        report_lines("srun", "error", line.data);
    }
}
