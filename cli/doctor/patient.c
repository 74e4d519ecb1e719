/* patient.c - reads the configuration, tries munged and the controller, and works out what the host is for. */
#include "cli/doctor/patient.h"

#include "cli/sbin.h"
#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/base/program.h"
#include "common/base/users.h"
#include "common/config/locate.h"
#include "common/wire/sockets.h"

#include <ifaddrs.h>
#include <munge.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PROGRAM_TIMEOUT_S = 30 };

static void read_config(struct patient *patient)
{
    struct error *err = &patient->config_failure;
    AUTO_FREE char *folder = locate_personal_folder();
    AUTO_FREE char *personal = folder ? path_join(folder, PERSONAL_CONFIG) : NULL;
    patient->path = arena_take(&patient->arena, locate_file(patient->given_path, err));
    if (!patient->path && personal && access(personal, F_OK) == 0) /* it is not down, and all its daemons have died */
        patient->path = arena_strdup(&patient->arena, personal);
    if (!patient->path)
        return;
    patient->is_personal = same_string(patient->path, personal);
    patient->is_config_whole = (patient->config = config_load(patient->path, CONFIG_WHOLE, err));
    if (!patient->config)
        patient->config = config_load(patient->path, CONFIG_FOR_AGENT, err);
    if (patient->config && config_find_users(patient->config, err) < 0)
        config_destroy(TAKE(patient->config));
}

static void try_munged(struct patient *patient)
{
    const char *socket = patient->config->munge_socket;
    uint8_t key[WIRE_KEY_BYTES] = { 0 };
    AUTO_FREE char *credential = credential_seal(socket, geteuid(), key, &patient->munge_failure);
    if (credential)
        credential_open(socket, credential, &(struct identity){ 0 }, key, &patient->munge_failure);
}

/* The second ping has no connection to open, and so pins the controller's clock more closely. */
static void try_controller(struct patient *patient)
{
    struct error *err = &patient->ping_failure;
    if (!(patient->client = client_open("muster doctor", patient->path, err)) ||
        !client_try(patient->client, patient->patience_s, REQUEST__BODY_PING, NULL, err))
        return;
    patient->asked_ms = clock_wall_ms();
    patient->ping = client_try(patient->client, patient->patience_s, REQUEST__BODY_PING, NULL, err);
    patient->answered_ms = clock_wall_ms();
}

/* Without a look-up, as there may be thousands. */
static bool names_this_host(const struct patient *patient, const char *name)
{
    size_t length = strlen(patient->host);
    return name && (strcmp(name, "localhost") == 0 || address_is_loopback(name) ||
                    (strncmp(name, patient->host, length) == 0 && (!name[length] || name[length] == '.')));
}

static void add_in_numbers(struct strings *list, const struct sockaddr *address)
{
    char numbers[NI_MAXHOST];
    socklen_t length = address->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
    if ((address->sa_family == AF_INET || address->sa_family == AF_INET6) &&
        getnameinfo(address, length, numbers, sizeof numbers, NULL, 0, NI_NUMERICHOST) == 0)
        strings_add(list, numbers);
}

static bool resolves_to_this_host(const char *name)
{
    AUTO_STRINGS struct strings ours = { 0 }, its = { 0 };
    struct ifaddrs *interfaces;
    struct addrinfo *found;
    if (getifaddrs(&interfaces) == 0) {
        for (const struct ifaddrs *each = interfaces; each; each = each->ifa_next)
            if (each->ifa_addr)
                add_in_numbers(&ours, each->ifa_addr);
        freeifaddrs(interfaces);
    }
    if (getaddrinfo(name, NULL, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &found) == 0) {
        for (const struct addrinfo *each = found; each; each = each->ai_next)
            add_in_numbers(&its, each->ai_addr);
        freeaddrinfo(found);
    }
    for (size_t i = 0; i < its.count; i++)
        if (address_is_loopback(its.items[i]) || strings_contain(ours.items, ours.count, its.items[i]))
            return true;
    return false;
}

static bool is_controller(const struct patient *patient)
{
    const struct config *config = patient->config;
    return config->auth_type == AUTH_LOCAL || names_this_host(patient, config->controller_host) ||
           resolves_to_this_host(config->controller_address);
}

/* Where spools are on a shared file system, their locks show the agents of other hosts too. */
static bool has_agent_here(const struct config *config, const struct node_config *line)
{
    AUTO_FREE char *spool = config_node_path(config->spool_folder, line);
    pid_t holder = strstr(config->spool_folder, "%n") ? folder_holder(spool) : 0;
    AUTO_FREE char *path = xasprintf("/proc/%d/comm", holder);
    AUTO_TEXT struct text name = { 0 };
    return holder > 0 && file_read(path, 64, &name, &(struct error){ 0 }) == 0 && same_string(name.data, "musterd\n");
}

static bool is_own_node(const struct patient *patient, const struct node_config *line)
{
    if (patient->given_node)
        return strcmp(line->name, patient->given_node) == 0;
    if (strcmp(line->name, patient->host) == 0 || has_agent_here(patient->config, line))
        return true;
    return !line->is_cloud && (patient->config->auth_type == AUTH_LOCAL || names_this_host(patient, line->hostname) ||
                               names_this_host(patient, line->address));
}

static struct ward ward_of(struct patient *patient, const struct node_config *line)
{
    struct arena *arena = &patient->arena;
    struct ward ward = { line, arena_take(arena, config_node_path(patient->config->spool_folder, line)),
                         .why_no_row = arena_alloc(arena, 1, sizeof(struct error)) };
    ListNodes one = LIST_NODES__INIT;
    one.names = (char *)line->name;
    const Reply *reply = patient_ask(patient, REQUEST__BODY_LIST_NODES, &one, ward.why_no_row);
    ward.row = reply && reply->n_nodes ? reply->nodes[0] : NULL;
    return ward;
}

static void find_wards(struct patient *patient)
{
    const struct config *config = patient->config;
    for (const struct node_config *line = config->nodes; line < config->nodes + config->node_count; line++)
        if (is_own_node(patient, line))
            ARRAY_PUSH(patient->wards, patient->ward_count, ward_of(patient, line));
    if (patient->ward_count)
        return;
    struct node_config *bare = arena_alloc(&patient->arena, 1, sizeof *bare);
    bare->name = patient->given_node ? patient->given_node : patient->host;
    struct ward ward = ward_of(patient, bare);
    if (ward.row || patient->given_node)
        ARRAY_PUSH(patient->wards, patient->ward_count, ward);
}

void patient_admit(struct patient *patient)
{
    patient->host = arena_take(&patient->arena, host_short_name());
    patient->roles = ROLE_LOGIN;
    read_config(patient);
    if (!patient->config)
        return;
    if (patient->config->auth_type == AUTH_MUNGE)
        try_munged(patient);
    if (!patient->munge_failure.code)
        try_controller(patient);
    find_wards(patient);
    patient->roles |= (is_controller(patient) ? ROLE_CONTROLLER : 0) | (patient->ward_count ? ROLE_NODE : 0);
}

void patient_discharge(struct patient *patient)
{
    client_close(&patient->client);
    config_destroy(patient->config);
    free(patient->wards);
    arena_clear(&patient->arena);
}

const Reply *patient_ask(struct patient *patient, Request__BodyCase kind, void *body, struct error *err)
{
    if (patient->ping)
        return client_try(patient->client, patient->patience_s, kind, body, err);
    error_set(err, ERR_UNREACHABLE, "the controller has not answered");
    return NULL;
}

bool patient_was_refused_for(const struct patient *patient, int verdict)
{
    return patient->ping_failure.code == ERR_AUTHENTICATION &&
           strstr(patient->ping_failure.text, munge_strerror((munge_err_t)verdict));
}

bool ward_is_heard(const struct ward *ward)
{
    const NodeRow *row = ward->row;
    return row && row->report && !row->not_responding && (!row->has_power || row->power == POWER__POWERED_UP);
}

int patient_run(const char *daemon, const char *const arguments[3], struct text *output, struct error *err)
{
    AUTO_FREE char *path = sbin_path(daemon);
    char *const words[] = { path, (char *)arguments[0], (char *)arguments[1], (char *)arguments[2], NULL };
    const struct program program = {
        path, words, environ, .timeout_s = PROGRAM_TIMEOUT_S, .output = output, .merges_errors = true,
    };
    return program_run(&program, err);
}

const char *patient_machine(struct patient *patient, struct error *err)
{
    AUTO_TEXT struct text output = { 0 };
    if (patient->machine || patient_run("musterd", (const char *[3]){ "-C" }, &output, err) < 0)
        return patient->machine;
    const char *line = strstr(text_get(&output), "NodeName="); /* hwloc may have complained before it */
    if (line)
        return patient->machine = arena_take(&patient->arena, xstrndup(line, strcspn(line, "\n")));
    error_set(err, ERR_SYSTEM, "`musterd -C` has printed no node line");
    return NULL;
}
