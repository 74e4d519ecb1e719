/* policy.h - which account, QOS and reservation a way runs under, and which of their limits hold for it. */
#pragma once

#include "ctld/model/demand.h"

/* For demand.c, once the way has its partition and its user. What it adds lives in `arena`. */
void policy_attach(const struct cluster *cluster, struct demand *way, struct arena *arena);
/* Fills in the user's default account and QOS, where the site has accounts. The names belong to the cluster. */
void policy_fill_in(const struct cluster *cluster, Resources *request, uint32_t uid);
/* What keeps that user's job from its account, its QOS or its reservation. */
enum bar policy_bar(const struct cluster *cluster, const struct demand *way, uint32_t uid);
enum error_code policy_explain_bar(const struct demand *way, struct text *out);
