/* equipment.h - the GPUs and other counted resources that a node is taken to have: size.h's table, for Gres. */
#pragma once

#include "common/config/config.h"
#include "common/wire/message.h"
#include "ctld/model/stock.h"

/* Starts as {0}. Its strings are in the stock's memory. */
struct equipment {
    struct stock stock;     /* as scheduled */
    const char *open_names; /* with commas: it may turn out to have more of these. NULL for none */
    bool has_open_types;    /* what has no type may turn out to have any */
    const char *shortfall;  /* "Low Gres (reported gpu:1, configured gpu:2)", or NULL */
    bool uses_report;
};

/* `reported` is NULL if there is no report. */
void equipment_judge(struct equipment *equipment, const struct config *config, struct gres_list configured,
                     const Hardware *reported);
