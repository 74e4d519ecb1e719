/* epilogs.c - one process for each task that has ended. */
#include "noded/step/epilogs.h"

struct epilogs {
    struct task_plan plan;
    pid_t *owed, *pids; /* beside the launch's tasks: the task's, and then its epilog's; or 0 */
    size_t running;
    struct arena memory;
};

struct epilogs *epilogs_create(const struct task_plan *plan)
{
    if (!plan->launch->task_epilog && !(plan->start && plan->start->task_epilog))
        return NULL;
    struct epilogs *epilogs = xcalloc(1, sizeof *epilogs);
    const StartTasks *start = plan->start ? message_copy(plan->start, &epilogs->memory) : NULL;
    epilogs->plan = (struct task_plan){
        .site = plan->site,
        .launch = plan->launch,
        .setup = start ? start->setup : plan->setup,
        .environment = start ? start->environment : plan->environment,
        .start = start,
        .srun_address = start ? arena_strdup(&epilogs->memory, plan->srun_address) : NULL,
        .feedback = -1,
    };
    epilogs->owed = xcalloc(plan->launch->n_tasks, sizeof(pid_t));
    epilogs->pids = xcalloc(plan->launch->n_tasks, sizeof(pid_t));
    return epilogs;
}

void epilogs_destroy(struct epilogs *epilogs)
{
    if (!epilogs)
        return;
    arena_clear(&epilogs->memory);
    free(epilogs->owed);
    free(epilogs->pids);
    free(epilogs);
}

void epilogs_owe(struct epilogs *epilogs, size_t index, pid_t task)
{
    if (epilogs)
        epilogs->owed[index] = task;
}

bool epilogs_start(struct epilogs *epilogs)
{
    bool has_started = false;
    for (size_t i = 0; epilogs && i < epilogs->plan.launch->n_tasks; i++) {
        epilogs->plan.index = i;
        if (epilogs->owed[i] && (epilogs->pids[i] = task_start_epilog(&epilogs->plan, epilogs->owed[i])) > 0) {
            epilogs->running++;
            has_started = true;
        }
        epilogs->owed[i] = 0;
    }
    return has_started;
}

bool epilogs_note_end(struct epilogs *epilogs, pid_t pid)
{
    for (size_t i = 0; epilogs && i < epilogs->plan.launch->n_tasks; i++) {
        if (epilogs->pids[i] == pid) {
            epilogs->pids[i] = 0;
            return --epilogs->running == 0;
        }
    }
    return false;
}

int64_t epilogs_patience_ms(const struct epilogs *epilogs)
{
    if (!epilogs || !epilogs->running)
        return 0;
    const Launch *launch = epilogs->plan.launch;
    return (launch->script_timeout_s + (launch->task_epilog ? launch->task_epilog->timeout_s : 0)) * INT64_C(1000);
}
