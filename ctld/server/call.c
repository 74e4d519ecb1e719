/* call.c - sends answers through the journal, and keeps receipts for changes. */
#include "ctld/server/call.h"

#include "common/base/loop.h"
#include "ctld/server/journal.h"
#include "ctld/server/patron.h"
#include "ctld/server/receipts.h"
#include "ctld/server/statistics.h"
#include "ctld/server/watch.h"

struct call *call_create(struct link *link, const Request *request, struct arena *memory)
{
    struct call *call = link->call = xcalloc(1, sizeof *call);
    *call = (struct call){ .server = link->server, .link = link, .request = request, .reply = REPLY__INIT };
    call->patron = link->patron;
    call->borrowed_bytes = link->borrowed_bytes;
    link->borrowed_bytes = 0;
    call->uid = link->identity.uid;
    call->arrived_us = clock_steady_us();
    arena_adopt(&call->memory, memory);
    return call;
}

struct petition call_petition(struct call *call)
{
    struct identity who = call->link->identity;
    return (struct petition){ who.uid, who.gid, link_is_admin(call->link), &call->past, &call->warnings };
}

struct owner call_owner(const struct call *call)
{
    return (struct owner){ call->uid, call->link->identity.gid };
}

void call_stop_clock(struct call *call)
{
    if (call->arrived_us)
        statistics_note_request(call->server->statistics, call->request->body_case, call->uid,
                                clock_steady_us() - call->arrived_us);
    call->arrived_us = 0;
}

void call_end(struct call *call)
{
    if (call->on_end)
        call->on_end(call);
    call_stop_clock(call);
    patron_drop_turn(call);
    patron_return(call->patron, call->borrowed_bytes);
    watch_forget(call);
    past_clear(&call->past);
    if (call->link)
        call->link->call = NULL;
    event_drop(&call->timer);
    strings_clear(&call->warnings);
    strings_clear(&call->notices);
    arena_clear(&call->memory);
    free(call);
}

void call_abandon(struct call *call)
{
    call->link = NULL;
    if (!call->is_with_worker)
        call_end(call);
}

static bool receipt_key_of(const struct call *call, struct receipt_key *key)
{
    if (!call->is_change || !call->link || call->request->token.len != sizeof key->token)
        return false;
    key->uid = call->uid;
    memcpy(key->token, call->request->token.data, sizeof key->token);
    return true;
}

bool call_repeat_answer(struct call *call)
{
    struct server *server = call->server;
    struct receipt_key key;
    if (!receipt_key_of(call, &key))
        return false;
    ProtobufCBinaryData reply = receipts_find(server->receipts, &key, server->cluster->now.service_ms);
    if (!reply.data)
        return false;
    /* Through the journal like any answer: the first one may not have been committed yet. */
    journal_send(server->journal, call->link->id, bytes_copy(reply));
    call_end(call);
    return true;
}

void call_resume(struct call *call)
{
    const char *failure = journal_failure(call->server->journal);
    server_touch(call->server);
    call->is_with_worker = false;
    if (!call->link)
        call_end(call);
    else if (call_repeat_answer(call))
        return;
    else if (failure && !call->is_reading) /* the history, too, may then lack the end of a job */
        call_refuse(call, ERR_STORAGE, "nothing was changed: %s", failure);
    else
        call->resume(call);
}

/* Returns the reply as it was sent. */
static ProtobufCBinaryData send_reply(struct call *call)
{
    struct journal *journal = call->server->journal;
    call->reply.warnings = call->warnings.items;
    call->reply.n_warnings = call->warnings.count;
    call->reply.notices = call->notices.items;
    call->reply.n_notices = call->notices.count;
    ProtobufCBinaryData reply = message_pack(&call->reply);
    if (call->link && call->reply.failure && journal_failure(journal))
        channel_send_packed(call->link->channel, reply);
    else if (call->link && (call->is_reading || call->reply.failure))
        journal_send_reading(journal, call->link->id, bytes_copy(reply));
    else if (call->link)
        journal_send(journal, call->link->id, bytes_copy(reply));
    return reply;
}

void call_send_part(struct call *call)
{
    SET(&call->reply, more, true);
    AUTO_BYTES ProtobufCBinaryData sent = send_reply(call);
    strings_clear(&call->warnings);
    call->reply = (Reply)REPLY__INIT;
}

/* Returns whether the request has a token, under which the answer is now kept in memory. */
static bool keep_answer(const struct call *call, ProtobufCBinaryData sent, struct receipt *receipt)
{
    *receipt = (struct receipt){ .expires_ms = call->server->cluster->now.service_ms + RECEIPT_LIFE_MS, .reply = sent };
    if (!receipt_key_of(call, &receipt->key))
        return false;
    receipts_add(call->server->receipts, receipt);
    return true;
}

void call_succeed(struct call *call)
{
    AUTO_BYTES ProtobufCBinaryData sent = send_reply(call);
    struct receipt receipt;
    if (keep_answer(call, sent, &receipt))
        journal_add_receipt(call->server->journal, &receipt);
    call_end(call);
}

/* An earlier copy of the request may still come, on a link that its sender has given up, and must not succeed. No link
 * outlives this process, so that needs no disk. */
void call_fail(struct call *call, struct error *err)
{
    Failure failure = failure_of_error(err);
    call->reply = (Reply)REPLY__INIT;
    call->reply.failure = &failure;
    AUTO_BYTES ProtobufCBinaryData sent = send_reply(call);
    keep_answer(call, sent, &(struct receipt){ 0 });
    call_end(call);
}

void call_refuse(struct call *call, enum error_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);
    struct error err;
    error_set(&err, code, "%s", text);
    call_fail(call, &err);
}
