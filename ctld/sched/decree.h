/* decree.h - an administrator's changes to the cluster. Each is made whole or not at all. */
#pragma once

#include "ctld/sched/vet.h"

int decree_nodes(struct cluster *cluster, const UpdateNodes *update, const struct petition *petition,
                 struct error *err);
/* Collect the effects first. */
int decree_partition(struct cluster *cluster, const UpdatePartition *update, const struct petition *petition,
                     struct error *err);
int decree_rules(struct cluster *cluster, const ChangeRules *change, const struct petition *petition,
                 struct error *err);
/* Returns the reservation's name, in `arena`. */
char *decree_reservation(struct cluster *cluster, const ChangeReservation *change, const struct petition *petition,
                         struct arena *arena, struct error *err);
/* Dynamic nodes. Collect the effects before the second, as they point to nodes. */
int decree_create_nodes(struct cluster *cluster, const CreateNodes *request, const struct petition *petition,
                        struct error *err);
int decree_delete_nodes(struct cluster *cluster, const char *names, const struct petition *petition, struct error *err);
