/* call.h - one request, from its arrival to its answer. Its handler ends it, at once or later, in one of three ways. */
#pragma once

#include "ctld/sched/vet.h"
#include "ctld/server/link.h"
#include "ctld/store/store.h"

struct call {
    struct server *server;
    struct link *link; /* NULL if the caller went while a worker had the call */
    const Request *request;
    struct patron *patron;
    size_t borrowed_bytes; /* from that */
    uint32_t uid;
    int64_t arrived_us; /* 0 once it has been timed */
    bool is_change;     /* its answer is kept under its token */
    bool is_reading;    /* it is answered even while the disk refuses */

    Reply reply;
    struct strings warnings, notices;
    struct arena memory; /* of the request, the reply and `state` */

    /* For a handler that answers later. */
    void *state;
    void (*resume)(struct call *call);
    bool has_asked_directory;
    struct screening *screening; /* see screen.h */
    struct past past;            /* see history.h */
    bool is_with_worker;         /* it outlives its link */
    struct event *timer;
    void (*on_drained)(struct call *call);
    void (*on_end)(struct call *call); /* releases what `state` holds outside of `memory` */
    void (*turn)(struct call *call);   /* see patron.h; it is then on that list, and not on a watch's */

    /* See watch.h. */
    struct watch *watch; /* NULL unless it is kept */
    bool (*answer)(struct call *call);
    ProtobufCBinaryData likeness;
    struct call *prev, *next;
};

/* Adopts the request's memory. */
struct call *call_create(struct link *link, const Request *request, struct arena *memory);

struct petition call_petition(struct call *call);
struct owner call_owner(const struct call *call);

void call_succeed(struct call *call);
void call_fail(struct call *call, struct error *err);
/* Its time is counted up to here. For a call that goes on to wait for something else than the controller. */
void call_stop_clock(struct call *call);
/* With no answer. */
void call_end(struct call *call);

void call_refuse(struct call *call, enum error_code code, const char *format, ...) PRINTF_LIKE(3, 4);
/* Sends call->reply as one part of the answer, and empties it. */
void call_send_part(struct call *call);
/* Answers and ends the call if the same request has been served before. */
bool call_repeat_answer(struct call *call);
/* What the call was waiting for has come. It goes on with `resume`, unless what has happened meanwhile ends it. */
void call_resume(struct call *call);
/* Its link is closing. */
void call_abandon(struct call *call);
