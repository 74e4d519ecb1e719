/*
 * rules.h - the site's QOS, associations and reservations, each kept as the record in which it is stored and sent.
 *
 * The QOS `normal`, the account `root`, and the user root in it are always there. Whoever changes rules must leave each
 * association with its parent, and then call cluster_refresh(): until then, nothing else may look at the cluster.
 */
#pragma once

#include "ctld/model/cluster.h"

#include <uthash.h>

#define RULES_ROOT "root"
#define RULES_NORMAL "normal"
#define NO_LIMIT UINT64_MAX
#define NO_USER UINT32_MAX

struct rule {
    char *key;
    RuleRecord *record;
    struct arena memory;
    bool is_changed;

    /* Of an association. */
    struct rule *parent, *children, *sibling;
    uint32_t uid;
    struct standing_in_tree {
        double shares, usage; /* each as a part of that of its siblings and itself */
        double cpu_seconds;   /* with all below it */
        double factor;        /* of a user: 1 for the most deserving */
    } fair;                   /* see fairshare.h */
    UT_hash_handle hh, by_uid;

    /* Of a reservation: those of its nodes that exist, in order of index. */
    struct node **nodes;
    size_t node_count;
};

/* Letter case counts only in a reservation's name. An account is the association of NO_USER. NULL if there is none. */
struct rule *rules_qos(const struct cluster *cluster, const char *name);
struct rule *rules_association(const struct cluster *cluster, const char *account, uint32_t uid);
struct rule *rules_default_association(const struct cluster *cluster, uint32_t uid);
struct rule *rules_reservation(const struct cluster *cluster, const char *name);

/* Equal for records of the same name. */
NEVER_NULL char *rules_key(const RuleRecord *record);
/* Adds a copy, or puts it in place of the one of that name. */
struct rule *rules_put(struct cluster *cluster, const RuleRecord *record);
void rules_drop(struct cluster *cluster, struct rule *rule);
/* After its record has been changed in place. */
void rules_changed(struct cluster *cluster, struct rule *rule);

/* Its own amount, or NO_LIMIT. */
uint64_t rules_limit(const struct rule *rule, Scope scope, Measure measure);
/* These follow an association up to the root. The first has commas. */
const char *rules_allowed_qos(const struct rule *association);
const char *rules_default_qos(const struct rule *association);

/* For cluster.c and record.c. */
void rules_create_first(struct cluster *cluster);
void rules_link(struct cluster *cluster);
void rules_destroy_all(struct cluster *cluster);
struct rule *rules_find(const struct cluster *cluster, const char *key);
bool rules_are_sound(const RuleRecord *record);
void rules_restore(struct cluster *cluster, const RuleRecord *record);
void rules_forget_changes(struct cluster *cluster);
