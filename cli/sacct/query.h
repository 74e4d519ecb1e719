/* query.h - the options by which sacct chooses jobs, and the request that they come to. */
#pragma once

#include "common/base/options.h"
#include "common/wire/message.h"

/* Starts as {0}. The lists are comma-separated, and an option that is repeated adds to its list. */
struct query {
    struct text jobs, users, groups, accounts, qos, partitions, states, names, wckeys, clusters;
    const char *nodes, *since, *until;
    bool all_users, only_jobs, duplicates;
};

extern const struct cli_option query_option_rows[];
/* For a struct text. */
option_fn query_add_to_list;

void query_clear(struct query *query);
/* It lives in `arena`, and borrows from the query. */
ListHistory *query_build(const struct query *query, const char *cluster, int64_t now_ms, struct arena *arena,
                         struct error *err);
