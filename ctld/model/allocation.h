/* allocation.h - what one attempt of a job holds on each of its nodes. */
#pragma once

#include "ctld/model/demand.h"
#include "ctld/model/size.h"
#include "ctld/model/stock.h"

struct share {
    struct job *job;
    struct node *node; /* NULL once it has been given back */
    uint32_t tasks;
    struct size size;
    struct stock *stock;       /* its GPUs and the like, or NULL */
    const struct demand *way;  /* for which it was chosen; NULL once a job has it */
    struct share *prev, *next; /* on its node */
};

struct allocation {
    struct job *job;
    char *node_list;
    char *partition;      /* NULL if the request names only one */
    struct share *shares; /* in the order of node_list */
    size_t share_count;
    struct terms terms;
    int64_t suspend_ms;       /* wall time, or 0 unless it is suspended */
    int64_t suspended_for_ms; /* in stretches that are over; not 0 if there was one */
    unsigned warnings_given;  /* see timing.h */
    int64_t warn_again_ms;    /* a signal could not be sent, and is tried again then */
    int64_t noted_end_ms;     /* as the vacancies last heard of it */
    struct step *steps;       /* those with a live run */
    uint32_t next_step;
    Usage usage;       /* of all runs that have ended */
    Exit worst_step;   /* among srun's */
    bool is_preparing; /* its user has not got it yet, as prologs run */
    ControllerScript script;
    int64_t waits_since_ms; /* service time; for its prolog, or for its end */
};

/* For shares that no job has taken. Accepts NULL. */
void shares_destroy(struct share *shares, size_t count);
/* The host list of shares that all have their nodes. */
NEVER_NULL char *shares_node_list(const struct share *shares, size_t count);
/* Those of a job that gets the shares in that way. */
struct terms allocation_terms(const struct demand *way, const struct share *shares);
/* Takes `shares`, in which node, tasks, size and stock are filled in, and counts them as used on their nodes. */
struct allocation *allocation_create(struct job *job, struct share *shares, size_t count, const char *node_list,
                                     struct terms terms);
/* From that moment, or no longer if it is 0, its CPUs are free for others. It keeps its memory and its GPUs. */
void allocation_set_suspended(struct cluster *cluster, struct allocation *allocation, int64_t suspend_ms);
/* The time by which its job is over at the latest may have changed. job_sync() calls it. */
void allocation_note_end(struct cluster *cluster, struct allocation *allocation, int64_t latest_end_ms);
/* Gives back what it still holds. Accepts NULL. */
void allocation_destroy(struct cluster *cluster, struct allocation *allocation);
/* Gives the share back, unless that has been done. */
void allocation_release(struct cluster *cluster, struct share *share);
/* Whether it is still held, and no run is live on it. */
bool allocation_share_is_idle(const struct share *share);
struct share *allocation_share_on(const struct allocation *allocation, const struct node *node);
/* The sum of its shares. */
struct share allocation_total(const struct allocation *allocation);
/* Its counted resources on all nodes together, or NULL if it has none. */
char *allocation_describe_gres(const struct allocation *allocation);
