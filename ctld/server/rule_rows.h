/* rule_rows.h - the listings of accounts, QOS and reservations. */
#pragma once

#include "ctld/server/call.h"

void rule_rows_list(struct call *call);
