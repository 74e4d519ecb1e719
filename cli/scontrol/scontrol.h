/* scontrol.h - what scontrol's subcommands share. */
#pragma once

#include "cli/choice.h"
#include "cli/client.h"
#include "cli/scontrol/records.h"
#include "common/base/help.h"

struct invocation {
    char **words; /* after the subcommand; ends with NULL */
    size_t count;
    struct record_style style;
    const char *clusters; /* of -M */
    bool is_dry_run;
    JobAction action;      /* of the subcommand's row */
    struct client *client; /* NULL for a subcommand that needs no controller */
    struct arena arena;
};

/* Each returns the exit status. */
typedef int subcommand_fn(struct invocation *invocation);

struct subcommand {
    const char *word;
    size_t shortest; /* abbreviation */
    subcommand_fn *run;
    bool needs_client;
    const char *lack; /* in place of `run`, for one of Slurm's that Muster does not have: what to do instead */
    JobAction action; /* for scontrol_act_on_jobs() */
};

/* Runs the row that the first word names, with the words after it. The table ends with a NULL word. */
int scontrol_dispatch(const struct subcommand *table, const char *kind, struct invocation *invocation);

/* These add the words of their tables, for the manual. */
void scontrol_tabulate(const struct subcommand *table, const char *set, struct text *page);
tabulate_fn scontrol_tabulate_entities, scontrol_tabulate_job_keys, scontrol_tabulate_line_keys,
    scontrol_tabulate_reservation_keys;

/* Sends the request for the chosen jobs, and reports each for which it failed. Returns the exit status. */
int scontrol_control(struct invocation *invocation, const struct job_choice *choice, ControlJobs *request);

bool scontrol_names_reservation(const struct invocation *invocation);
/* Returns the exit status. */
int scontrol_change_reservation(struct invocation *invocation, RuleAction action);

subcommand_fn scontrol_show, scontrol_ping;
subcommand_fn scontrol_write, scontrol_back_up, scontrol_completing, scontrol_wait_job;
subcommand_fn scontrol_create, scontrol_update, scontrol_delete, scontrol_update_jobs, scontrol_reconfigure;
subcommand_fn scontrol_act_on_jobs;
