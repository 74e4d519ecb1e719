/*
 * world.h - the real model, scheduler and store, with made-up agents and a clock that moves only when told to.
 * Each function that changes something settles the cluster afterwards, as the controller does.
 */
#pragma once

#include "ctld/model/job.h"
#include "ctld/store/store.h"

#define SECOND INT64_C(1000)
#define MINUTE (60 * SECOND)
#define HOUR (3600 * SECOND)

enum { USER = 1000 };

struct world {
    char *folder;
    struct config *config;
    struct store *store;
    struct cluster *cluster;
    struct moment now;
    struct error err;     /* of the last refusal */
    struct text warnings; /* of the last submission */
    struct text orders;   /* "launch 1.0 on n1; stop 1.0 on n2; " since the last call of orders() */
    struct text mails;    /* their subjects, a line each, since the last call of mails() */
    struct text calls;    /* "resume c[1-2]; suspend c3; " since the last call of calls() */
    bool holds_calls;     /* or else each ends at once, though it is answered only when a test says so */
    struct arena arena;
};

extern struct world world;

void world_set_up(void);
void world_tear_down(void);

/* Writes a file in the scratch folder, and returns its path. */
const char *write_file(const char *name, const char *content);
/* `lines` follow those that every configuration needs. */
struct config *read_config(const char *lines);
void start(const char *lines);
int reconfigure(const char *lines);
/* Commits, forgets all, and loads again after `down_ms`: under new lines, unless they are NULL. */
void restart(int64_t down_ms, const char *lines);
void commit(void);
void settle(void);
void pass_time(int64_t ms);

struct node *node(const char *name);
/* An agent connects with an empty spool. Its boot id and spool id stay the same unless a test changes the Enlist. */
void enlist(const char *name, uint32_t cpus, uint64_t memory_mib);
Enlist *enlistment(const char *name, uint32_t cpus, uint64_t memory_mib);
void enlist_with(const Enlist *message);
void enlist_gpus(const char *name, uint32_t cpus, uint64_t memory_mib, const char *gres);
void disconnect(const char *name);
int update_node(const char *name, NodeAction action);

/*
 * sbatch's options in brief, "mem=20g N=2 n=4 c=2 t=10 p=main w=n1 x=n2 C=amd d=afterok:1 a=1-3 hold", and any other
 * field of the request by its name, with moments in seconds from now. "srun" and "root" say who asks. 0 if refused.
 */
uint32_t submit(const char *options);
uint32_t submit_message(const Submit *message);
uint32_t submit_message_of(uint32_t uid, const Submit *message);
int update(uint32_t id, const char *options);
/* As scontrol does it, for ids such as "7_1-3 9". Returns the failures, a line each. */
const char *control(JobAction action, const char *ids, const char *options);
int requeue(uint32_t id);
void cancel(uint32_t id);
void release(uint32_t id);
/* Gives those of a member's elements a member of their own, as scontrol does, and returns its id. */
uint32_t split(uint32_t id, const char *indexes);
/* The id of the member that has that element. */
uint32_t element(uint32_t array, uint32_t index);
/* "1 COMPLETED; 2 RUNNING; 3-9 Resources" */
const char *members_of(uint32_t array);
struct job *job(uint32_t id);
/* "PENDING Resources" */
const char *state_of(uint32_t id);
const char *why(uint32_t id);
/* What `muster why` gets for an id such as "7" or "7_3", or NULL; and for a request. */
const Explanation *explain(const char *id);
const Explanation *explain_request(const Submit *message);
RunName batch_run(uint32_t id);
/* The agent of the job's first node reports the end of its script. */
void end_script(uint32_t id, RunOutcome outcome, uint32_t code);
void finish(uint32_t id);
const char *orders(void);
const char *mails(void);
const char *calls(void);

/* A repeatable random number below `bound`. */
uint32_t draw(uint64_t *seed, uint32_t bound);
