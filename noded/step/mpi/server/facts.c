/* facts.c - describes the step in PMIx's terms: as a whole, for each application and for each rank. */
#include "noded/step/mpi/server/facts.h"

#include <assert.h>
#include <pmix.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int check(pmix_status_t status, const char *call, struct error *err)
{
    if (status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED)
        return 0;
    return error_set(err, ERR_SYSTEM, "%s has failed: %s", call, PMIx_Error_string(status));
}

static void add_count(void *list, const char *key, size_t count)
{
    PMIx_Info_list_add(list, key, &(uint32_t){ (uint32_t)count }, PMIX_UINT32);
}

static void add_rank(void *list, const char *key, pmix_rank_t rank)
{
    PMIx_Info_list_add(list, key, &rank, PMIX_PROC_RANK);
}

static pmix_data_array_t take_as_array(void *list)
{
    pmix_data_array_t array = { 0 };
    PMIx_Info_list_convert(list, &array);
    PMIx_Info_list_release(list);
    return array;
}

static void add_list_take(void *list, const char *key, void *inner)
{
    pmix_data_array_t array = take_as_array(inner);
    PMIx_Info_list_add(list, key, &array, PMIX_DATA_ARRAY);
    PMIx_Data_array_destruct(&array);
}

/* Components that share a node have a server each, and libpmix tells servers apart by their host's name. */
static void name_hosts(const MpiWorld *layout, struct strings *hosts)
{
    for (size_t i = 0; i < layout->n_nodes; i++) {
        const char *name = layout->nodes[i]->name;
        bool is_taken = layout->n_program_sizes > 1 && strings_contain(hosts->items, hosts->count, name);
        strings_add_take(hosts, is_taken ? xasprintf("%s-part%zu", name, i) : xstrdup(name));
    }
}

static void add_ranks_of(struct text *text, const StepNode *node)
{
    for (size_t i = 0; i < node->n_tasks; i++)
        text_printf(text, "%s%u", i ? "," : "", node->tasks[i]);
}

static int describe_maps(void *list, const MpiWorld *layout, const struct strings *hosts, struct error *err)
{
    AUTO_TEXT struct text names = { 0 }, ranks = { 0 };
    AUTO_FREE char *node_map = NULL, *rank_map = NULL;
    for (size_t i = 0; i < hosts->count; i++) {
        text_add_item(&names, ",", hosts->items[i]);
        text_add(&ranks, i ? ";" : "");
        add_ranks_of(&ranks, layout->nodes[i]);
    }
    if (check(PMIx_generate_regex(text_get(&names), &node_map), "PMIx_generate_regex", err) < 0 ||
        check(PMIx_generate_ppn(text_get(&ranks), &rank_map), "PMIx_generate_ppn", err) < 0)
        return -1;
    PMIx_Info_list_add(list, PMIX_NODE_MAP, node_map, PMIX_REGEX);
    PMIx_Info_list_add(list, PMIX_PROC_MAP, rank_map, PMIX_REGEX);
    return 0;
}

static void describe_step(void *list, const struct facts *facts)
{
    AUTO_TEXT struct text peers = { 0 };
    add_ranks_of(&peers, facts->node);
    PMIx_Info_list_add(list, PMIX_JOBID, facts->name, PMIX_STRING);
    add_count(list, PMIX_UNIV_SIZE, facts->world.size);
    add_count(list, PMIX_JOB_SIZE, facts->world.size);
    add_count(list, PMIX_MAX_PROCS, facts->world.size);
    add_count(list, PMIX_NUM_NODES, facts->world.layout->n_nodes);
    add_count(list, PMIX_JOB_NUM_APPS, facts->world.layout->n_program_sizes);
    add_count(list, PMIX_LOCAL_SIZE, facts->node->n_tasks);
    add_count(list, PMIX_NODE_SIZE, facts->node->n_tasks);
    add_rank(list, PMIX_LOCALLDR, facts->node->tasks[0]);
    PMIx_Info_list_add(list, PMIX_LOCAL_PEERS, text_get(&peers), PMIX_STRING);
    PMIx_Info_list_add(list, PMIX_TMPDIR, facts->folder, PMIX_STRING);
    PMIx_Info_list_add(list, PMIX_NSDIR, facts->folder, PMIX_STRING);
    PMIx_Info_list_add(list, PMIX_TDIR_RMCLEAN, &(bool){ true }, PMIX_BOOL);
}

/* Leaves each program's first rank in `leaders`. */
static void describe_programs(void *list, const MpiWorld *layout, uint32_t *leaders)
{
    for (uint32_t i = 0, first = 0; i < layout->n_program_sizes; first += layout->program_sizes[i++]) {
        void *program = PMIx_Info_list_start();
        add_count(program, PMIX_APPNUM, i);
        add_count(program, PMIX_APP_SIZE, layout->program_sizes[i]);
        add_rank(program, PMIX_APPLDR, leaders[i] = first);
        add_list_take(list, PMIX_APP_INFO_ARRAY, program);
    }
}

static void describe_ranks(void *list, const struct world *world, const struct strings *hosts, const uint32_t *leaders)
{
    for (size_t node = 0; node < hosts->count; node++) {
        for (size_t i = 0; i < world->layout->nodes[node]->n_tasks; i++) {
            uint32_t rank = world->layout->nodes[node]->tasks[i], program = world_program_of(world, rank);
            uint16_t local = (uint16_t)i;
            void *own = PMIx_Info_list_start();
            add_rank(own, PMIX_RANK, rank); /* it must come first */
            add_rank(own, PMIX_GLOBAL_RANK, rank);
            add_rank(own, PMIX_APP_RANK, rank - leaders[program]);
            add_count(own, PMIX_APPNUM, program);
            add_count(own, PMIX_NODEID, node);
            PMIx_Info_list_add(own, PMIX_LOCAL_RANK, &local, PMIX_UINT16);
            PMIx_Info_list_add(own, PMIX_NODE_RANK, &local, PMIX_UINT16);
            PMIx_Info_list_add(own, PMIX_HOSTNAME, hosts->items[node], PMIX_STRING);
            add_list_take(list, PMIX_PROC_DATA, own);
        }
    }
}

static int start_library(const struct facts *facts, const char *host, pmix_server_module_t *module, struct error *err)
{
    void *list = PMIx_Info_list_start();
    PMIx_Info_list_add(list, PMIX_SERVER_TMPDIR, facts->folder, PMIX_STRING);
    PMIx_Info_list_add(list, PMIX_SYSTEM_TMPDIR, facts->folder, PMIX_STRING);
    PMIx_Info_list_add(list, PMIX_HOSTNAME, host, PMIX_STRING);
    pmix_data_array_t array = take_as_array(list);
    pmix_status_t status = PMIx_server_init(module, array.array, array.size);
    PMIx_Data_array_destruct(&array);
    return check(status, "PMIx_server_init", err);
}

int facts_register(const struct facts *facts, pmix_server_module_t *module, struct error *err)
{
    const MpiWorld *layout = facts->world.layout;
    AUTO_STRINGS struct strings hosts = { 0 };
    AUTO_FREE uint32_t *leaders = xcalloc(layout->n_program_sizes, sizeof *leaders);
    name_hosts(layout, &hosts);
    assert(facts->node_index < hosts.count && hosts.items);
    if (start_library(facts, hosts.items[facts->node_index], module, err) < 0)
        return -1;

    void *list = PMIx_Info_list_start();
    describe_step(list, facts);
    int rc = describe_maps(list, layout, &hosts, err);
    describe_programs(list, layout, leaders);
    describe_ranks(list, &facts->world, &hosts, leaders);
    pmix_data_array_t array = take_as_array(list);
    if (rc == 0)
        rc = check(
            PMIx_server_register_nspace(facts->name, (int)facts->node->n_tasks, array.array, array.size, NULL, NULL),
            "PMIx_server_register_nspace", err);
    PMIx_Data_array_destruct(&array);
    return rc;
}

int facts_register_task(const struct facts *facts, size_t index, struct text *variables, struct error *err)
{
    pmix_proc_t proc = { .rank = facts->node->tasks[index] };
    AUTO_FREE char **entries = NULL;
    memcpy(proc.nspace, facts->name, sizeof proc.nspace);
    if (check(PMIx_server_register_client(&proc, geteuid(), getegid(), &facts->node->tasks[index], NULL, NULL),
              "PMIx_server_register_client", err) < 0 ||
        check(PMIx_server_setup_fork(&proc, &entries), "PMIx_server_setup_fork", err) < 0)
        return -1;
    for (char **entry = entries; entry && *entry; entry++) {
        text_add_bytes(variables, *entry, strlen(*entry) + 1);
        free(*entry);
    }
    return 0;
}
