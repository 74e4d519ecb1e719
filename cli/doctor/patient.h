/* patient.h - the host that `muster doctor` examines: the facts that several checks need, each gathered once. */
#pragma once

#include "cli/client.h"

enum role { ROLE_LOGIN = 1, ROLE_CONTROLLER = 2, ROLE_NODE = 4 }; /* every host has the first */

/* A node whose agent runs on this host, or should. */
struct ward {
    const struct node_config *line; /* only a name, for a dynamic node */
    const char *spool;
    const NodeRow *row; /* NULL if the controller has not given it */
    struct error *why_no_row;
};

struct patient {
    const char *given_path, *given_node; /* or NULL */
    uint32_t patience_s;

    const char *host, *path;
    struct config *config; /* NULL if not even an agent could use it; nothing below is then known */
    bool is_config_whole;  /* or else it has errors, and only what an agent reads is there */
    struct error config_failure;
    bool is_personal;

    unsigned roles;
    struct ward *wards;
    size_t ward_count;

    struct error munge_failure; /* of a round trip through this host's munged */
    struct client *client;
    const Reply *ping; /* NULL after `ping_failure` */
    struct error ping_failure;
    int64_t asked_ms, answered_ms; /* wall time, around the ping */
    const char *machine;           /* see patient_machine() */
    struct arena arena;
};

/* Fill in the first three fields before. */
void patient_admit(struct patient *patient);
void patient_discharge(struct patient *patient);

/* One try. NULL at once if the controller has not answered the ping. */
const Reply *patient_ask(struct patient *patient, Request__BodyCase kind, void *body, struct error *err);
/* Whether munged's verdict on our credential, a munge_err_t, is why the controller has refused the ping. */
bool patient_was_refused_for(const struct patient *patient, int verdict);
/* Whether the ward's agent is connected to the controller. */
bool ward_is_heard(const struct ward *ward);

/* Runs musterctld or musterd with up to three arguments. `output` gets both of its streams, also after a failure. */
int patient_run(const char *daemon, const char *const arguments[3], struct text *output, struct error *err);
/* The line that `musterd -C` prints, or NULL. It is run once. */
const char *patient_machine(struct patient *patient, struct error *err);
