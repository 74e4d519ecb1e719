/* site.h - gives the world accounts, QOS, limits and reservations. Each function settles the cluster. */
#pragma once

#include "ctld/model/rules.h"

struct rule *site_add_qos(const char *name, uint32_t priority);
struct rule *site_add_account(const char *name, const char *parent, uint32_t shares);
/* A user's first account is the default. `qos` lists those that it may use, or is NULL. */
struct rule *site_add_user(const char *account, uint32_t uid, const char *qos);
void site_limit(struct rule *rule, Scope scope, Measure measure, uint64_t amount);
/* The times are from now. For NO_USER it is for maintenance, and root's. */
struct rule *site_reserve(const char *name, const char *nodes, int64_t from_ms, int64_t until_ms, uint32_t uid);
void site_drop(struct rule *rule);
