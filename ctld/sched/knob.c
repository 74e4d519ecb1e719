/* knob.c - one row for each option. */
#include "ctld/sched/knob.h"

#include "common/base/units.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_DESCRIBED_BYTES = 200 };
#define KNOBS_OF_CPUS (KNOB_BIT(KNOB_CPUS_PER_TASK) | KNOB_BIT(KNOB_CPUS_PER_GPU))

#define STRING(field) offsetof(Resources, field)
#define NUMBER(field) offsetof(Resources, field), offsetof(Resources, has_##field)
static const struct row {
    const char *option, *key; /* of sbatch, and of `scontrol update` if it has one */
    enum form form;
    size_t offset, flag_offset;
    unsigned family;
} rows[KNOB_COUNT] = {
    [KNOB_PARTITION] = { "--partition", "Partition", FORM_WORD, STRING(partition) },
    [KNOB_ACCOUNT] = { "--account", "Account", FORM_WORD, STRING(account) },
    [KNOB_QOS] = { "--qos", "QOS", FORM_WORD, STRING(qos) },
    [KNOB_GRES] = { "--gres", "Gres", FORM_GRES, STRING(gres) },
    [KNOB_GPUS] = { "--gpus", "TresPerJob", FORM_GPUS, STRING(gpus) },
    [KNOB_GPUS_PER_NODE] = { "--gpus-per-node", NULL, FORM_GPUS, STRING(gpus_per_node) },
    [KNOB_GPUS_PER_TASK] = { "--gpus-per-task", "TresPerTask", FORM_GPUS, STRING(gpus_per_task) },
    [KNOB_LICENSES] = { "--licenses", "Licenses", FORM_LICENSES, STRING(licenses) },
    [KNOB_NODES] = { "--nodes", "NumNodes", FORM_COUNT, NUMBER(min_nodes) },
    [KNOB_TASKS] = { "--ntasks", "NumTasks", FORM_COUNT, NUMBER(tasks) },
    [KNOB_TASKS_PER_NODE] = { "--ntasks-per-node", "TasksPerNode", FORM_COUNT, NUMBER(tasks_per_node) },
    [KNOB_CPUS_PER_TASK] = { "--cpus-per-task", "CPUsPerTask", FORM_COUNT, NUMBER(cpus_per_task), KNOBS_OF_CPUS },
    [KNOB_CPUS_PER_GPU] = { "--cpus-per-gpu", NULL, FORM_COUNT, NUMBER(cpus_per_gpu), KNOBS_OF_CPUS },
    [KNOB_NODE_CPUS] = { "--mincpus", "MinCPUsNode", FORM_COUNT, NUMBER(min_node_cpus) },
    [KNOB_THREADS] = { "--threads-per-core", NULL, FORM_COUNT, NUMBER(threads_per_core) },
    [KNOB_TASKS_PER_CORE] = { "--ntasks-per-core", NULL, FORM_COUNT, NUMBER(tasks_per_core) },
    [KNOB_TASKS_PER_SOCKET] = { "--ntasks-per-socket", NULL, FORM_COUNT, NUMBER(tasks_per_socket) },
    [KNOB_SOCKETS] = { "--sockets-per-node", NULL, FORM_COUNT, NUMBER(min_sockets) },
    [KNOB_SOCKET_CORES] = { "--cores-per-socket", NULL, FORM_COUNT, NUMBER(min_socket_cores) },
    [KNOB_ALL_CPUS] = { "NumCPUs", "NumCPUs", FORM_COUNT, NUMBER(min_cpus) },
    [KNOB_MEMORY] = { "--mem", "MinMemoryNode", FORM_SIZE, NUMBER(memory_per_node_mib), KNOBS_OF_MEMORY },
    [KNOB_MEMORY_PER_CPU] = { "--mem-per-cpu", "MinMemoryCPU", FORM_SIZE, NUMBER(memory_per_cpu_mib), KNOBS_OF_MEMORY },
    [KNOB_MEMORY_PER_GPU] = { "--mem-per-gpu", NULL, FORM_SIZE, NUMBER(memory_per_gpu_mib), KNOBS_OF_MEMORY },
    [KNOB_TMP] = { "--tmp", "MinTmpDiskNode", FORM_SIZE, NUMBER(tmp_mib) },
    [KNOB_TIME] = { "--time", "TimeLimit", FORM_LIMIT, NUMBER(minutes) },
    [KNOB_MIN_TIME] = { "--time-min", "TimeMin", FORM_LIMIT, NUMBER(min_minutes) },
    [KNOB_CONSTRAINT] = { "--constraint", "Features", FORM_FEATURES, STRING(constraint) },
    [KNOB_PREFER] = { "--prefer", "Prefer", FORM_FEATURES, STRING(prefer) },
    [KNOB_NODELIST] = { "--nodelist", "ReqNodeList", FORM_HOSTS, STRING(required_nodes) },
    [KNOB_EXCLUDE] = { "--exclude", "ExcNodeList", FORM_HOSTS, STRING(excluded_nodes) },
    [KNOB_RESERVATION] = { "--reservation", "ReservationName", FORM_WORD, STRING(reservation) },
};

#define FIELD(type, request, offset) (*(type *)(void *)((char *)(request) + (offset)))

enum form knob_form(enum knob knob)
{
    return rows[knob].form;
}

unsigned knob_family(enum knob knob)
{
    return rows[knob].family | KNOB_BIT(knob);
}

/* Of --nodes, the least. */
static uint64_t number_of(const Resources *request, enum knob knob)
{
    const struct row *row = &rows[knob];
    if (row->form >= FORM_WORD || !FIELD(protobuf_c_boolean, request, row->flag_offset))
        return 0;
    return row->form == FORM_SIZE ? FIELD(uint64_t, request, row->offset) : FIELD(uint32_t, request, row->offset);
}

const char *knob_string(const Resources *request, enum knob knob)
{
    return rows[knob].form >= FORM_WORD ? FIELD(char *, request, rows[knob].offset) : NULL;
}

/* --mem=0 asks for all there is. */
bool knob_is_given(const Resources *request, enum knob knob)
{
    if (KNOB_BIT(knob) & KNOBS_OF_MEMORY)
        return FIELD(protobuf_c_boolean, request, rows[knob].flag_offset);
    return knob_string(request, knob) || number_of(request, knob) || (knob == KNOB_NODES && request->max_nodes);
}

uint64_t knob_amount(const struct demand *way, enum knob knob)
{
    if (knob_is_given(way->request, knob))
        return number_of(way->request, knob);
    return knob == KNOB_CPUS_PER_GPU ? way->cpus_per_gpu : way->terms.memory_mib;
}

unsigned knobs_given(const Resources *request)
{
    unsigned knobs = 0;
    for (enum knob knob = 0; knob < KNOB_COUNT; knob++)
        knobs |= knob_is_given(request, knob) ? KNOB_BIT(knob) : 0;
    return knobs;
}

unsigned knobs_asking(const struct demand *way)
{
    static const unsigned defaults[] = {
        [MEMORY_PER_NODE] = KNOB_BIT(KNOB_MEMORY),
        [MEMORY_PER_CPU] = KNOB_BIT(KNOB_MEMORY_PER_CPU),
        [MEMORY_PER_GPU] = KNOB_BIT(KNOB_MEMORY_PER_GPU),
    };
    unsigned knobs =
        knobs_given(way->request) & ~(KNOB_BIT(KNOB_PARTITION) | KNOB_BIT(KNOB_ACCOUNT) | KNOB_BIT(KNOB_QOS));
    if (way->memory_key)
        knobs |= defaults[way->terms.memory_kind];
    if (way->has_default_cpus_per_gpu)
        knobs |= KNOB_BIT(KNOB_CPUS_PER_GPU);
    return knobs;
}

unsigned knobs_differing(const Resources *a, const Resources *b)
{
    unsigned knobs = (knobs_given(a) ^ knobs_given(b)) | (a->max_nodes != b->max_nodes ? KNOB_BIT(KNOB_NODES) : 0);
    for (enum knob knob = 0; knob < KNOB_COUNT; knob++)
        if (number_of(a, knob) != number_of(b, knob) || !same_string(knob_string(a, knob), knob_string(b, knob)))
            knobs |= KNOB_BIT(knob);
    return knobs;
}

static void put_number(Resources *request, enum knob knob, bool is_given, uint64_t number)
{
    const struct row *row = &rows[knob];
    FIELD(protobuf_c_boolean, request, row->flag_offset) = is_given;
    if (row->form == FORM_SIZE)
        FIELD(uint64_t, request, row->offset) = number;
    else
        FIELD(uint32_t, request, row->offset) = (uint32_t)number;
}

void knob_set_string(Resources *request, enum knob knob, const char *string)
{
    FIELD(char *, request, rows[knob].offset) = (char *)string;
}

void knobs_copy(Resources *request, const Resources *from, unsigned knobs)
{
    for (enum knob knob = 0; knob < KNOB_COUNT; knob++) {
        if (knobs & KNOB_BIT(knob) && rows[knob].form >= FORM_WORD)
            knob_set_string(request, knob, knob_string(from, knob));
        else if (knobs & KNOB_BIT(knob))
            put_number(request, knob, knob_is_given(from, knob), number_of(from, knob));
    }
    if (knobs & KNOB_BIT(KNOB_NODES))
        SET_UNLESS_0(request, max_nodes, from->max_nodes);
    if (knobs & KNOBS_OF_MEMORY)
        request->memory_as_typed = from->memory_as_typed;
}

void knobs_clear(Resources *request, unsigned knobs)
{
    static const Resources nothing = RESOURCES__INIT;
    knobs_copy(request, &nothing, knobs);
}

void knob_set_number(Resources *request, enum knob knob, uint64_t number)
{
    knobs_clear(request, knob_family(knob));
    put_number(request, knob, true, number);
    if (knob == KNOB_NODES)
        SET(request, max_nodes, (uint32_t)number);
}

void knobs_loosen(Resources *request, unsigned knobs)
{
    knobs_clear(request, knobs);
    if (knobs & KNOBS_OF_MEMORY)
        knob_set_number(request, KNOB_MEMORY, 1);
    if (knobs & KNOBS_OF_CPUS)
        knob_set_number(request, KNOB_CPUS_PER_TASK, 1);
}

char *knob_type(const Resources *request, enum knob knob)
{
    const struct row *row = &rows[knob];
    const char *string = KNOB_BIT(knob) & KNOBS_OF_MEMORY ? request->memory_as_typed : knob_string(request, knob);
    uint64_t number = number_of(request, knob);
    if (!knob_is_given(request, knob) || string)
        return xasprintf("%s=%s", row->option, knob_is_given(request, knob) ? string : "");
    if (knob == KNOB_NODES && request->max_nodes > number)
        return xasprintf("%s=%" PRIu64 "-%u", row->option, number ? number : 1, request->max_nodes);
    if (row->form == FORM_LIMIT)
        return xasprintf("%s=%s", row->option, format_limit((uint32_t)number).text);
    return xasprintf("%s=%s", row->option,
                     (row->form == FORM_SIZE && number ? format_memory(number) : format_number(number)).text);
}

char *knob_describe(const struct demand *way, enum knob knob)
{
    if (!knob_is_given(way->request, knob))
        return xasprintf("the default %s=%" PRIu64, knob == KNOB_CPUS_PER_GPU ? "DefCpuPerGPU" : way->memory_key,
                         knob_amount(way, knob));
    AUTO_FREE char *option = knob_type(way->request, knob);
    return xasprintf("%.*s%s", MAX_DESCRIBED_BYTES, option, strlen(option) > MAX_DESCRIBED_BYTES ? "..." : "");
}

/* It cannot clear what has a default, and its Gres stands for --gpus-per-node too. */
char *knob_type_as_key(const Resources *request, enum knob knob)
{
    const unsigned unclearable = KNOBS_OF_MEMORY | KNOB_BIT(KNOB_NODES) | KNOB_BIT(KNOB_TIME);
    bool is_given = knob_is_given(request, knob);
    if (!rows[knob].key || (!is_given && KNOB_BIT(knob) & unclearable) || (knob == KNOB_GRES && request->gpus_per_node))
        return NULL;
    AUTO_FREE char *option = knob_type(request, knob);
    return xasprintf("%s=%s%s", rows[knob].key, is_given && rows[knob].form == FORM_GPUS ? "gpu:" : "",
                     strchr(option, '=') + 1);
}
