/* rules.h - the controller's QOS and associations, linked into their tree again. */
#pragma once

#include "cli/client.h"

struct listed_rule {
    const RuleRow *row;
    const QosRecord *qos; /* one of these two is NULL */
    const AssociationRecord *association;
    const struct listed_rule *parent; /* NULL for the root and for a QOS */
    const struct listed_rule *usual;  /* of a user: the association with the default account */
};

/* Each account is followed by all that is below it. The QOS come last. */
struct listed_rules {
    struct listed_rule *items;
    size_t count;
};

/* The result lasts as long as both the client and the arena. */
int listed_rules_fetch(struct client *client, struct listed_rules *rules, struct arena *arena, struct error *err);
/* With commas; its own list, or the one that it inherits. */
const char *listed_rule_qos(const struct listed_rule *association);
/* Its own or an inherited one that it may use, or NULL. */
const char *listed_rule_default_qos(const struct listed_rule *association);
/* Of a QOS, or of an association's account. Where none was given, they follow from names, as in Slurm. */
const char *listed_rule_description(const struct listed_rule *rule);
const char *listed_rule_organization(const struct listed_rule *association);
