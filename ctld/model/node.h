/* node.h - one node: what is known of it, and whether it takes jobs. */
#pragma once

#include "ctld/model/cluster.h"
#include "ctld/model/equipment.h"
#include "ctld/model/load.h"
#include "ctld/model/size.h"

enum aspect { ASPECT_SIZE = 1, ASPECT_GRES = 2, ASPECT_TMP = 4 };

/* Of a cloud node. power.h changes it. */
struct supply {
    SupplyRecord record;   /* which owns its words */
    int64_t idle_since_ms; /* service time */
    bool is_in_call;       /* ResumeProgram or SuspendProgram has been ordered for it, and has not ended */
    bool has_worked;       /* since it came up */
    bool leads_call;       /* it was the first node of its last call */
    uint32_t awaited_by;   /* 0, or the first job that wanted it in the last round, when it was not up */
    /* NULL, or the shape that is to have it together with nodes that are not up. It is only ever compared. */
    const struct shape *held_for;
    /* Only during a round of sched/supply.c. */
    bool is_wanted, is_kept;
    uint32_t party, party_size; /* the smallest set of nodes that one job wants it started with */
};

struct node {
    char *name;
    uint32_t index;                          /* in cluster->nodes */
    const struct node_config *line, *config; /* as the file has it, and as it is in force */
    struct arena config_memory;
    const struct partition **partitions;
    size_t partition_count;

    /* Stored. */
    struct size configured;
    char *configured_gres;
    enum first_state configured_state;
    bool is_out_by_line; /* it is in configured_state only because its line says so */
    struct overrides overrides;
    Report *report; /* the latest, or NULL */
    struct arena report_memory;
    bool size_is_stale;                        /* the line was edited after the report, so its sizes do not count */
    int64_t awaited_since_ms, silent_since_ms; /* service time; the second means nothing while linked */
    DownCause down;
    bool is_drained; /* by an administrator, or for a fault */
    bool is_short;   /* that drain ends with its agent's shortage */
    char *reason;
    uint32_t reason_uid;
    int64_t reason_ms;
    int64_t left_ms;        /* wall time, for a dynamic node that is only remembered; or 0 */
    char *former_addresses; /* the last few, with commas */
    struct supply supply;

    /* Worked out from those. */
    bool is_linked; /* its agent is connected */
    struct sizing sizing;
    struct equipment equipment;
    bool is_overdue;      /* its size is still open, and RegistrationTimeout has passed */
    unsigned newly_known; /* the aspects that were open, if it has reported since the last review */
    bool in_service;
    struct node_class *class;
    struct node *prev, *next; /* in its class */

    struct load load;
    struct booking *bookings;               /* see plan.h */
    const ReservationRecord **reservations; /* that have it, by start */
    size_t reservation_count;
    struct heap_item timer;
    bool is_changed;
};

/* For cluster.c. A node is usable after node_configure() and then node_sync(). */
struct node *node_create(struct cluster *cluster, const struct node_config *config);
void node_configure(struct cluster *cluster, struct node *node, const struct node_config *config, uint32_t index);
void node_destroy(struct cluster *cluster, struct node *node);
/* Works out all that follows from the stored fields and the time. */
void node_sync(struct cluster *cluster, struct node *node);
/* Applies the overrides, and follows what has been edited. If that is the size, an absent agent's report is dropped. */
void node_note_line(struct cluster *cluster, struct node *node);

/* Its agent has connected. reconcile_enlist() calls this, and also settles the node's runs. */
void node_link(struct cluster *cluster, struct node *node, const Report *report);
/* Its agent has gone, and was last heard that long ago. */
void node_unlink(struct cluster *cluster, struct node *node, int64_t silent_ms);
/* A dynamic node is no longer only remembered, or has a new line. */
void node_return(struct cluster *cluster, struct node *node);
/* Its machine is gone, and with it all that was known or said of that. */
void node_forget_machine(struct cluster *cluster, struct node *node);
/* After a change of stored fields. */
void node_changed(struct cluster *cluster, struct node *node);
/* Its timer is due. */
void node_expire(struct cluster *cluster, struct node *node);

/* An administrator's change: check every node first, so that one refusal cannot leave a rack half drained. */
int node_check_action(const struct cluster *cluster, const struct node *node, NodeAction action, struct error *err);
void node_apply_action(struct cluster *cluster, struct node *node, NodeAction action, const char *reason, uint32_t uid);

/* Takes a value that has been checked. */
void node_override(struct cluster *cluster, struct node *node, const struct key *key, const char *value);

/* Whether the node keeps itself drained, for being smaller than configured. */
bool node_drains_itself(const struct cluster *cluster, const struct node *node);
/* In service time: until when a size that is open is awaited, or NEVER_MS. */
int64_t node_awaited_until(const struct cluster *cluster, const struct node *node);
/* The aspects in which it may turn out to have more than is known. */
unsigned node_open_aspects(const struct node *node);
/* What CUDA calls the GPU of that id. For one that the agent has not reported, no other has that number. */
uint32_t node_gpu_number(const struct node *node, uint32_t id);
bool node_in_partition(const struct node *node, const struct partition *partition);
NEVER_NULL char *node_partition_names(const struct node *node);
/* "reported", "remembered", "configured" or "unknown". */
const char *node_size_source(const struct node *node);
/* Why it is out of service, or smaller than configured. NULL if there is nothing to say. */
char *node_reason(const struct cluster *cluster, const struct node *node);
/* Whether it is started and stopped on demand. */
bool node_is_cloud(const struct cluster *cluster, const struct node *node);
/* "" for none. */
const char *node_zone(const struct node *node);
/* One that has that address or, failing that, has had it; or NULL. */
const struct node *node_by_address(const struct cluster *cluster, const char *address, bool *is_current);
