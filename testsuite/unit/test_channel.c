/* test_channel.c - TLS on a shared key, over a socket pair. */
#include "common/base/loop.h"
#include "common/wire/channel.h"
#include "common/wire/tls.h"
#include "common/wire/weigh.h"
#include "testsuite/unit/sbatch.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

#include <openssl/x509.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

static const uint8_t key[WIRE_KEY_BYTES] = { 1 }, other_key[WIRE_KEY_BYTES] = { 2 };

struct end {
    struct channel *channel;
    bool has_opened, is_over;
    uint32_t received_job;
    struct error why;
};

static void on_opened(void *self)
{
    struct end *end = self;
    Reply reply = REPLY__INIT;
    SET(&reply, job, 42);
    end->has_opened = true;
    channel_send(end->channel, &reply);
}

static void on_received(void *self, void *message, struct arena *memory)
{
    struct end *end = self;
    end->received_job = ((Reply *)message)->job;
    end->is_over = true;
}

static void on_closed(void *self, const struct error *why)
{
    struct end *end = self;
    end->why = *why;
    end->is_over = true;
    channel_destroy(TAKE(end->channel));
}

/* Returns the caller's end. Without `callee_tls`, the callee only writes `raw`. */
static struct end converse(SSL *caller_tls, SSL *callee_tls, const char raw[5])
{
    static const struct channel_handler handler = { &reply__descriptor, on_opened, on_received, NULL, on_closed };
    struct event_base *base = event_base_new();
    struct end caller = { 0 }, callee = { 0 };
    int fds[2];
    signal(SIGPIPE, SIG_IGN);
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds), 0);
    caller.channel = channel_create(base, fds[0], caller_tls, &handler, &caller);
    if (callee_tls)
        callee.channel = channel_create(base, fds[1], callee_tls, &handler, &callee);
    else
        ck_assert_int_eq(write(fds[1], raw, 5), 5);
    while (!caller.is_over)
        event_base_loop(base, EVLOOP_ONCE);
    channel_destroy(caller.channel);
    channel_destroy(callee.channel);
    loop_destroy(base);
    return caller;
}

START_TEST(two_ends_with_one_key_can_talk)
{
    ck_assert_uint_eq(converse(tls_create(TLS_CALLER, key), tls_create(TLS_CALLEE, key), NULL).received_job, 42);
}
END_TEST

START_TEST(a_wrong_key_opens_nothing)
{
    struct end caller = converse(tls_create(TLS_CALLER, key), tls_create(TLS_CALLEE, other_key), NULL);
    ck_assert(!caller.has_opened);
    ck_assert_int_eq(caller.why.code, ERR_AUTHENTICATION);
}
END_TEST

static SSL *server_with_certificate(void)
{
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    EVP_PKEY *private_key = EVP_PKEY_Q_keygen(NULL, NULL, "ED25519");
    X509 *certificate = X509_new();
    X509_gmtime_adj(X509_getm_notBefore(certificate), -60);
    X509_gmtime_adj(X509_getm_notAfter(certificate), 3600);
    ck_assert(X509_set_pubkey(certificate, private_key) && X509_sign(certificate, private_key, NULL));
    ck_assert(SSL_CTX_use_cert_and_key(context, certificate, private_key, NULL, 1));
    SSL *ssl = SSL_new(context);
    SSL_set_accept_state(ssl);
    X509_free(certificate);
    EVP_PKEY_free(private_key);
    SSL_CTX_free(context);
    return ssl;
}

/* Either of the two checks must be enough by itself. */
START_TEST(a_server_that_offers_a_certificate_instead_is_refused)
{
    SSL *ssl = tls_create(TLS_CALLER, key);
    ck_assert_int_eq(SSL_get_verify_mode(ssl), SSL_VERIFY_PEER);
    if (_i)
        SSL_set_verify(ssl, SSL_VERIFY_NONE, NULL);
    struct end caller = converse(ssl, server_with_certificate(), NULL);
    ck_assert(!caller.has_opened);
    ck_assert_int_eq(caller.why.code, ERR_AUTHENTICATION);
}
END_TEST

START_TEST(a_frame_that_is_too_long_or_no_message_ends_the_channel)
{
    struct end caller = converse(NULL, NULL, (const char[]){ 0x7f, 0, 0, 0, 0 });
    assert_contains(caller.why.text, "past the limit");
    caller = converse(NULL, NULL, (const char[]){ 0, 0, 0, 1, 0x0f });
    assert_contains(caller.why.text, "could not be decoded");
}
END_TEST

/* Puts the bytes so far into a field of that number, which is below 16. */
static void wrap(struct text *bytes, uint8_t field)
{
    AUTO_TEXT struct text inner = *bytes;
    *bytes = (struct text){ 0 };
    text_add_bytes(bytes, &(uint8_t){ (uint8_t)(field << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED) }, 1);
    for (size_t rest = inner.length, is_first = true; rest || is_first; rest >>= 7, is_first = false)
        text_add_bytes(bytes, &(uint8_t){ (uint8_t)((rest & 0x7f) | (rest > 0x7f) << 7) }, 1);
    text_add_bytes(bytes, text_get(&inner), inner.length);
}

static const char *verdict_on(const struct text *bytes)
{
    return weigh_message(&request__descriptor, bytes_of_text(bytes), &world.err) < 0 ? world.err.text : "fine";
}

START_TEST(a_message_that_would_exhaust_the_stack_or_take_square_time_is_not_decoded)
{
    enum { SUBMIT = 3, COMPONENTS = 12 };
    for (int depth = WEIGH_MAX_DEPTH; depth <= WEIGH_MAX_DEPTH + 1; depth++) {
        AUTO_TEXT struct text nest = { 0 };
        for (int i = 2; i < depth; i++)
            wrap(&nest, COMPONENTS);
        wrap(&nest, SUBMIT);
        assert_contains(verdict_on(&nest), depth > WEIGH_MAX_DEPTH ? "nested more than 16 deep" : "fine");
    }
    AUTO_TEXT struct text twice = { 0 };
    text_add_bytes(&twice, "\x1a\0\x1a\0", 4);
    assert_contains(verdict_on(&twice), "field submit twice");
    text_truncate(&twice, 1);
    text_add(&twice, "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01");
    assert_contains(verdict_on(&twice), "could not be decoded");
}
END_TEST

START_TEST(the_largest_submission_that_is_allowed_is_not_too_heavy)
{
    Request request = REQUEST__INIT;
    Submit *submit = request.submit = sbatch_parse("-n1");
    request.body_case = REQUEST__BODY_SUBMIT;
    SET(submit, script,
        ((ProtobufCBinaryData){ WIRE_MAX_SCRIPT_BYTES, arena_alloc(&world.arena, 1, WIRE_MAX_SCRIPT_BYTES) }));
    SET(submit, environment,
        ((ProtobufCBinaryData){ WIRE_MAX_ENVIRONMENT_BYTES,
                                arena_alloc(&world.arena, 1, WIRE_MAX_ENVIRONMENT_BYTES) }));
    submit->setup->n_arguments = WIRE_MAX_SETUP_BYTES / 2;
    submit->setup->arguments = arena_alloc(&world.arena, submit->setup->n_arguments, sizeof(char *));
    for (size_t i = 0; i < submit->setup->n_arguments; i++)
        submit->setup->arguments[i] = "";
    AUTO_BYTES ProtobufCBinaryData bytes = message_pack(&request);
    ck_assert_int_gt(weigh_message(&request__descriptor, bytes, &world.err), (int64_t)bytes.len);
}
END_TEST

void channel_cases(TCase *cases)
{
    tcase_add_test(cases, two_ends_with_one_key_can_talk);
    tcase_add_test(cases, a_wrong_key_opens_nothing);
    tcase_add_loop_test(cases, a_server_that_offers_a_certificate_instead_is_refused, 0, 2);
    tcase_add_test(cases, a_frame_that_is_too_long_or_no_message_ends_the_channel);
    tcase_add_test(cases, a_message_that_would_exhaust_the_stack_or_take_square_time_is_not_decoded);
    tcase_add_test(cases, the_largest_submission_that_is_allowed_is_not_too_heavy);
}
