/* journal.c - hands batches to the disk's thread, and releases their messages when they come back. */
#include "ctld/server/journal.h"

#include "common/base/loop.h"
#include "ctld/sched/sched.h"
#include "ctld/server/link.h"
#include "ctld/server/statistics.h"
#include "ctld/server/workers.h"

enum { RETRY_MS = 500 };

struct letter {
    uint64_t link;
    ProtobufCBinaryData reply;
    bool may_be_early;
    struct payload payload; /* to fetch and enclose, unless its job is 0 */
    struct mail *mail;      /* one of these two in place of all that */
    struct errand *errand;
};

struct batch {
    struct journal *journal;
    struct store *store;
    struct transaction transaction;
    struct letter *letters;
    size_t letter_count;
    bool needs_commit, needs_fetch;
    int64_t opened_ms; /* wall time */
    int64_t commit_us; /* what it took, or 0 */
    struct error err;
};

struct journal {
    struct server *server;
    struct batch *filling, *writing;
    int64_t saved_service_ms;
    char *failure;
    struct event *retry;
};

static struct batch *batch_create(struct journal *journal)
{
    struct batch *batch = xcalloc(1, sizeof *batch);
    batch->journal = journal;
    batch->store = journal->server->store;
    batch->opened_ms = journal->server->cluster->now.wall_ms;
    return batch;
}

static void batch_destroy(struct batch *batch)
{
    if (!batch)
        return;
    for (size_t i = 0; i < batch->letter_count; i++) {
        bytes_clear(&batch->letters[i].reply);
        payload_clear(&batch->letters[i].payload);
        mail_destroy(batch->letters[i].mail);
        errand_destroy(batch->letters[i].errand);
    }
    transaction_clear(&batch->transaction);
    free(batch->letters);
    free(batch);
}

static void send_with_payload(struct link *link, const struct letter *letter)
{
    AUTO_ARENA struct arena arena = { 0 };
    Reply *reply = must(message_unpack(&reply__descriptor, letter->reply, &arena));
    SET(reply->order->launch, script, letter->payload.script);
    SET(reply->order->launch, environment, letter->payload.environment);
    channel_send(link->channel, reply);
}

static void release(struct batch *batch)
{
    for (size_t i = 0; i < batch->letter_count; i++) {
        struct letter *letter = &batch->letters[i];
        struct link *link = link_find(batch->journal->server, letter->link);
        if (letter->mail)
            mail_send(batch->journal->server->mailer, TAKE(letter->mail));
        else if (letter->errand)
            errand_run(batch->journal->server->site, TAKE(letter->errand));
        else if (link && letter->payload.job)
            send_with_payload(link, letter);
        else if (link)
            channel_send_packed(link->channel, letter->reply);
    }
    batch_destroy(batch);
}

/* On the disk's thread. */
static void write_batch(void *self)
{
    struct batch *batch = self;
    batch->err.code = ERR_NONE;
    int64_t start_us = clock_steady_us();
    if (batch->needs_commit && store_commit(batch->store, &batch->transaction, &batch->err) < 0)
        return;
    if (batch->needs_commit)
        batch->commit_us = clock_steady_us() - start_us;
    batch->needs_commit = false;
    for (size_t i = 0; i < batch->letter_count; i++)
        if (batch->letters[i].payload.job &&
            store_read_payload(batch->store, &batch->letters[i].payload, &batch->err) < 0)
            return;
}

/* Packed messages merge when they are joined, so the warning is simply sent behind the reply. */
static void send_unsaved(struct journal *journal, const struct letter *letter)
{
    AUTO_FREE char *warning =
        xasprintf("the controller cannot save its state, so what it shows may be undone: %s", journal->failure);
    Reply note = REPLY__INIT;
    note.warnings = &warning;
    note.n_warnings = 1;
    AUTO_BYTES ProtobufCBinaryData packed = message_pack(&note);
    AUTO_TEXT struct text whole = { 0 };
    text_add_bytes(&whole, letter->reply.data, letter->reply.len);
    text_add_bytes(&whole, packed.data, packed.len);
    struct link *link = link_find(journal->server, letter->link);
    if (link)
        channel_send_packed(link->channel, bytes_of_text(&whole));
}

static void release_early(struct batch *batch)
{
    size_t kept = 0;
    for (size_t i = 0; i < batch->letter_count; i++) {
        if (batch->letters[i].may_be_early) {
            send_unsaved(batch->journal, &batch->letters[i]);
            bytes_clear(&batch->letters[i].reply);
        } else {
            batch->letters[kept++] = batch->letters[i];
        }
    }
    batch->letter_count = kept;
}

static void on_written(void *self)
{
    struct batch *batch = self;
    struct journal *journal = batch->journal;
    struct cluster *cluster = journal->server->cluster;
    if (batch->err.code) {
        if (!same_string(journal->failure, batch->err.text))
            log_error("cannot save the state, and takes no changes until it can: %s", batch->err.text);
        xstrset(&journal->failure, batch->err.text);
        sched_pause(cluster);
        release_early(batch);
        release_early(journal->filling);
        timer_start(journal->retry, RETRY_MS);
        return;
    }
    if (batch->commit_us)
        statistics_note_commit(journal->server->statistics, batch->transaction.record_count, batch->commit_us);
    server_touch_lightly(journal->server);
    if (journal->failure) {
        log_warning("the state is being saved again");
        sched_resume(cluster, batch->opened_ms);
        xstrset(&journal->failure, NULL);
    }
    release(TAKE(journal->writing));
}

static void on_retry(evutil_socket_t fd, short what, void *self)
{
    struct journal *journal = self;
    workers_run(journal->server->disk, write_batch, on_written, journal->writing);
}

void journal_flush(struct journal *journal)
{
    struct cluster *cluster = journal->server->cluster;
    struct batch *batch = journal->filling;
    batch->needs_commit |= record_any_changed(cluster);
    if (journal->writing || (!batch->needs_commit && !batch->letter_count))
        return;
    journal->filling = batch_create(journal);
    if (!batch->needs_commit && !batch->needs_fetch) {
        release(batch);
        return;
    }
    if (batch->needs_commit) {
        batch->transaction.cluster = record_of_cluster(cluster);
        batch->transaction.records = record_collect(cluster, &batch->transaction.record_count);
        journal->saved_service_ms = cluster->now.service_ms;
    }
    journal->writing = batch;
    workers_run(journal->server->disk, write_batch, on_written, batch);
}

static void post(struct journal *journal, struct letter letter)
{
    ARRAY_PUSH(journal->filling->letters, journal->filling->letter_count, letter);
}

void journal_send(struct journal *journal, uint64_t link, ProtobufCBinaryData reply)
{
    post(journal, (struct letter){ link, reply });
}

void journal_send_launch(struct journal *journal, uint64_t link, ProtobufCBinaryData reply, uint32_t job)
{
    post(journal, (struct letter){ link, reply, .payload.job = job });
    journal->filling->needs_fetch |= job != 0;
}

void journal_send_reading(struct journal *journal, uint64_t link, ProtobufCBinaryData reply)
{
    post(journal, (struct letter){ link, reply, .may_be_early = true });
    if (journal->failure)
        release_early(journal->filling);
}

void journal_send_mail(struct journal *journal, struct mail *mail)
{
    post(journal, (struct letter){ .mail = mail });
}

void journal_send_errand(struct journal *journal, struct errand *errand)
{
    post(journal, (struct letter){ .errand = errand });
}

void journal_add_payload(struct journal *journal, const struct payload *payload)
{
    struct transaction *transaction = &journal->filling->transaction;
    struct payload copy = { payload->job, bytes_copy(payload->script), bytes_copy(payload->environment) };
    ARRAY_PUSH(transaction->payloads, transaction->payload_count, copy);
    journal->filling->needs_commit = true;
}

void journal_add_receipt(struct journal *journal, const struct receipt *receipt)
{
    struct transaction *transaction = &journal->filling->transaction;
    struct receipt copy = { receipt->key, receipt->expires_ms, bytes_copy(receipt->reply) };
    ARRAY_PUSH(transaction->receipts, transaction->receipt_count, copy);
    journal->filling->needs_commit = true;
}

void journal_save_clock(struct journal *journal)
{
    journal->filling->needs_commit = true;
}

int64_t journal_clock_lag_ms(const struct journal *journal)
{
    return journal->server->cluster->now.service_ms - journal->saved_service_ms;
}

const char *journal_failure(const struct journal *journal)
{
    return journal->failure;
}

struct journal *journal_create(struct server *server)
{
    struct journal *journal = xcalloc(1, sizeof *journal);
    journal->server = server;
    journal->filling = batch_create(journal);
    journal->retry = timer_new(server->base, on_retry, journal);
    journal_save_clock(journal); /* a new epoch is stored before anyone hears of it */
    return journal;
}

void journal_destroy(struct journal *journal)
{
    if (!journal)
        return;
    batch_destroy(journal->filling);
    batch_destroy(journal->writing);
    event_free(journal->retry);
    free(journal->failure);
    free(journal);
}
