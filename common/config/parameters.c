/* parameters.c - one row for each such key. Its words are honoured, without effect or unknown, as keys are. */
#include "common/config/parameters.h"

#include "common/base/nearest.h"
#include "common/base/rlimits.h"
#include "common/base/units.h"
#include "common/config/keys.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <string.h>

/* One item of a list: NAME, or NAME=VALUE. */
struct word {
    struct config *config;
    const char *key, *origin;
    const char *name, *value; /* in the configuration's memory; the second may be NULL */
    bool is_first;
};

static bool is(const struct word *word, const char *name)
{
    return strcasecmp(word->name, name) == 0;
}

static int pass_over(const struct word *word, struct error *err)
{
    remark_idle(&word->config->remarks, "%s=%.80s", word->key, word->name);
    return 0;
}

static int warn(const struct word *word, const char *consequence)
{
    remark_warning(&word->config->remarks, word->origin, "%s=%.80s is NOT HONOURED: %s", word->key, word->name,
                   consequence);
    return pass_over(word, NULL);
}

static int read_auth_info(const struct word *word, struct error *err)
{
    if (!is(word, "socket") && *word->name != '/')
        return pass_over(word, err);
    word->config->munge_socket = word->value ? word->value : word->name;
    return 0;
}

static int read_daemon_parameter(const struct word *word, struct error *err)
{
    if (is(word, "node_reg_mem_percent"))
        return parse_u32(word->value ? word->value : "", 1, 100, &word->config->min_memory_percent, err);
    if (is(word, "idle_on_node_suspend") && strcmp(word->key, "SlurmctldParameters") == 0) {
        word->config->idles_on_suspend = true;
        return 0;
    }
    if (!is(word, "config_overrides") || strcmp(word->key, "SlurmdParameters") != 0)
        return pass_over(word, err);
    word->config->size_rule = SIZE_AS_CONFIGURED;
    return 0;
}

/* A slip here would silently stop memory from being counted. */
static int read_select_parameter(const struct word *word, struct error *err)
{
    static const struct {
        const char *name;
        enum cpu_unit unit;
        bool counts_memory, gives_whole_cores;
    } rows[] = {
        { "CR_CPU", UNIT_CPU },
        { "CR_CPU_Memory", UNIT_CPU, true },
        { "CR_Core", UNIT_CORE },
        { "CR_Core_Memory", UNIT_CORE, true },
        { "CR_Socket", UNIT_SOCKET },
        { "CR_Socket_Memory", UNIT_SOCKET, true },
        { "CR_Memory", .counts_memory = true },
        { "CR_ONE_TASK_PER_CORE", .gives_whole_cores = true },
        { "CR_CORE_DEFAULT_DIST_BLOCK" },
        { "CR_LLN" },
        { "CR_Pack_Nodes" },
        { "ENFORCE_BINDING_GRES" },
        { "LL_SHARED_GRES" },
        { "MULTIPLE_SHARING_GRES_PJ" },
        { "NHC_Absolutely_No" },
        { "NHC_No" },
        { "NHC_No_Steps" },
        { "ONE_TASK_PER_SHARING_GRES" },
        { "OTHER_CONS_RES" },
        { "OTHER_CONS_TRES" },
    };
    struct config *config = word->config;
    struct nearest nearest = { word->name };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        nearest_offer(&nearest, rows[i].name);
        if (!is(word, rows[i].name))
            continue;
        config->unit = rows[i].unit ? rows[i].unit : config->unit;
        config->memory_is_consumed |= rows[i].counts_memory;
        config->gives_tasks_whole_cores |= rows[i].gives_whole_cores;
        return rows[i].unit || rows[i].counts_memory || rows[i].gives_whole_cores ? 0 : pass_over(word, err);
    }
    return error_set(err, ERR_CONFIG, "'%.80s' is not known; the nearest is %s", word->name, nearest.name);
}

static int read_enforcement(const struct word *word, struct error *err)
{
    static const char strict[] = "associations,limits,qos,safe,wckeys,all,1,2", lax[] = "none,0,nojobs,nosteps";
    if (list_contains_any_case(lax, word->name))
        return 0;
    if (!list_contains_any_case(strict, word->name))
        return error_set(err, ERR_CONFIG, "'%.80s' is not one of %s,%s", word->name, strict, lax);
    word->config->enforces_accounts = true;
    word->config->enforces_limits |= list_contains_any_case("limits,safe,all,2", word->name);
    word->config->enforces_qos |= list_contains_any_case("qos,all", word->name);
    if (is(word, "wckeys"))
        return warn(word, "any --wckey is accepted");
    return 0;
}

static int read_scheduler_parameter(const struct word *word, struct error *err)
{
    const char *value = word->value ? word->value : "";
    if (is(word, "bf_plan_depth"))
        return parse_u32(value, 1, 1000, &word->config->plan_depth, err);
    if (is(word, "bf_interval") && *value != '-')
        return parse_u32(value, 1, 10800, &word->config->replan_interval_s, err);
    return pass_over(word, err);
}

static int read_submit_plugin(const struct word *word, struct error *err)
{
    if (!is(word, "lua") && !is(word, "job_submit/lua"))
        return is(word, "none") ? 0 : warn(word, "its rules do not hold; only lua is run");
    word->config->has_hook = true;
    return 0;
}

static int read_tracking(const struct word *word, struct error *err)
{
    word->config->wants_cgroups |= strcasestr(word->name, "cgroup") != NULL;
    word->config->binds_tasks |= strcasestr(word->name, "affinity") != NULL;
    return 0;
}

static int read_gather_parameter(const struct word *word, struct error *err)
{
    if (is(word, "NoOverMemoryKill"))
        word->config->enforces_memory = false;
    return list_contains_any_case("NoOverMemoryKill,OverMemoryKill", word->name) ? 0 : pass_over(word, err);
}

static int read_health_state(const struct word *word, struct error *err)
{
    static const struct choice states[] = {
        { "ANY", CHECKS_ANY },
        { "IDLE", CHECKS_IDLE | CHECKS_DRAINED_IDLE },
        { "NONDRAINED_IDLE", CHECKS_IDLE },
        { "MIXED", CHECKS_MIXED },
        { "ALLOC", CHECKS_FULL },
        { "CYCLE" },
    };
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        if (is(word, states[i].word)) {
            word->config->health_checks |= states[i].value;
            return 0;
        }
    }
    return warn(word, "it names no state of a node");
}

/* Sites also write them without the s. */
static int read_secret(const struct word *word, struct error *err)
{
    static const struct choice secrets[] = {
        { "accounts", SECRET_ACCOUNTS },
        { "all", UINT32_MAX },
        { "cloud" },
        { "events" },
        { "jobs", SECRET_JOBS },
        { "nodes", SECRET_NODES },
        { "none" },
        { "partitions", SECRET_PARTITIONS },
        { "reservations", SECRET_RESERVATIONS },
        { "usage", SECRET_USERS },
        { "users", SECRET_USERS },
    };
    for (const struct choice *each = secrets; each < secrets + COUNT_OF(secrets); each++) {
        if (is(word, each->word) || is(word, briefly("%.*s", (int)strlen(each->word) - 1, each->word).text)) {
            word->config->secrets |= each->value;
            return 0;
        }
    }
    return warn(word, "it names nothing that can be hidden");
}

static int read_controller_host(const struct word *word, struct error *err)
{
    struct config *config = word->config;
    const char *open = strchrnul(word->name, '(');
    size_t length = *open ? strcspn(open + 1, ")") : 0;
    if (!word->is_first) {
        remark_warning(&config->remarks, word->origin, "there is one controller, so the backup %.80s is not used",
                       word->name);
        return 0;
    }
    if (*open && strcmp(open + 1 + length, ")") != 0)
        return error_set(err, ERR_CONFIG, "expected NAME or NAME(ADDRESS), not '%.80s'", word->name);
    if (*open)
        config->controller_address = arena_take(&config->arena, xstrndup(open + 1, length));
    config->controller_host = arena_take(&config->arena, xstrndup(word->name, (size_t)(open - word->name)));
    return 0;
}

static int read_gres_types(struct config *config, struct error *err)
{
    return gres_parse(config->gres_types, NULL, &config->gres_type_list, &config->arena, err);
}

static int read_licenses(struct config *config, struct error *err)
{
    return gres_parse_licenses(config->licenses, &config->license_list, &config->arena, err);
}

/* A name would have to be looked up, and could stand for several. */
static int check_metrics_address(struct config *config, struct error *err)
{
    struct in6_addr parsed;
    if (inet_pton(AF_INET, config->metrics_address, &parsed) || inet_pton(AF_INET6, config->metrics_address, &parsed))
        return 0;
    return error_set(err, ERR_CONFIG,
                     "'%.80s' is no address in numbers, such as 127.0.0.1 or ::", config->metrics_address);
}

static int check_limit(const struct word *word, struct error *err)
{
    return rlimits_parse(word->name, &(unsigned){ 0 }, err);
}

static const struct structure {
    const char *key;
    int (*read_word)(const struct word *word, struct error *err);
    int (*read_whole)(struct config *config, struct error *err);
    bool is_for_all; /* commands and agents cannot do without it */
} structures[] = {
    { "AccountingStorageEnforce", read_enforcement },
    { "AuthInfo", read_auth_info, .is_for_all = true },
    { "GresTypes", .read_whole = read_gres_types },
    { "HealthCheckNodeState", read_health_state },
    { "JobAcctGatherParams", read_gather_parameter },
    { "JobSubmitPlugins", read_submit_plugin },
    { "Licenses", .read_whole = read_licenses },
    { "MetricsAddress", .read_whole = check_metrics_address },
    { "PrivateData", read_secret },
    { "ProctrackType", read_tracking, .is_for_all = true },
    { "PropagateResourceLimits", check_limit },
    { "PropagateResourceLimitsExcept", check_limit },
    { "SchedulerParameters", read_scheduler_parameter },
    { "SelectTypeParameters", read_select_parameter },
    { "SlurmctldHost", read_controller_host, .is_for_all = true },
    { "SlurmctldParameters", read_daemon_parameter },
    { "SlurmdParameters", read_daemon_parameter },
    { "TaskPlugin", read_tracking, .is_for_all = true },
};

static void read_structure(struct config *config, const struct structure *row, const char *const *origins)
{
    const struct key *key = key_find(cluster_keys, row->key);
    const char *value = *(const char **)(void *)((char *)config + key->offset);
    struct word word = { config, key->name, origins[key - cluster_keys] };
    AUTO_STRINGS struct strings items = { 0 };
    struct error err;
    if (row->read_whole && row->read_whole(config, &err) < 0)
        remark_error(&config->remarks, word.origin, "%s: %s", key->name, err.text);
    if (row->read_word && value)
        strings_split(&items, value, ", ");
    for (size_t i = 0; i < items.count && !remarks_are_full(&config->remarks); i++) {
        char *rest = arena_strdup(&config->arena, items.items[i]);
        word.name = strsep(&rest, "=");
        word.value = rest;
        word.is_first = !i;
        if (row->read_word(&word, &err) < 0)
            remark_error(&config->remarks, word.origin, "%s: %s", key->name, err.text);
    }
}

void parameters_settle_memory(struct memory_rule *rule, const char *prefix, const char *origin, struct remarks *remarks)
{
    if (!rule->per_cpu_mib || !rule->per_node_mib)
        return;
    remark_warning(remarks, origin, "%sMemPerCPU is NOT HONOURED: %sMemPerNode outranks it", prefix, prefix);
    rule->per_cpu_mib = 0;
}

void parameters_read(struct config *config, const char *const *origins, enum config_scope scope)
{
    config->min_memory_percent = 99;
    config->plan_depth = 10;
    config->replan_interval_s = 30;
    config->unit = UNIT_CPU;
    for (size_t i = 0; i < COUNT_OF(structures); i++)
        if (scope == CONFIG_WHOLE || structures[i].is_for_all)
            read_structure(config, &structures[i], origins);
    config->health_checks = config->health_checks ? config->health_checks : CHECKS_ANY;
    config->prolog_timeout_s = config->prolog_timeout_s ? config->prolog_timeout_s : config->script_timeout_s;
    config->epilog_timeout_s = config->epilog_timeout_s ? config->epilog_timeout_s : config->script_timeout_s;
    parameters_settle_memory(&config->memory, "Def", config->path, &config->remarks);
    parameters_settle_memory(&config->max_memory, "Max", config->path, &config->remarks);

    char *shown = arena_strdup(&config->arena, config->select_parameters);
    for (char *c = shown; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    config->select_parameters = shown;
}

int config_propagated_limits(const struct config *config, unsigned *limits, struct error *err)
{
    unsigned spared = 0;
    if (rlimits_parse(config->propagate ? config->propagate : "ALL", limits, err) < 0 ||
        rlimits_parse(config->propagate_except ? config->propagate_except : "NONE", &spared, err) < 0)
        return error_prefix(err, "%s: PropagateResourceLimits", config->path);
    *limits &= ~spared;
    return 0;
}
