/* test_channel.c - TLS on a shared key, over a socket pair. */
#include "common/base/loop.h"
#include "common/wire/channel.h"
#include "common/wire/tls.h"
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

void channel_cases(TCase *cases)
{
    tcase_add_test(cases, two_ends_with_one_key_can_talk);
    tcase_add_test(cases, a_wrong_key_opens_nothing);
    tcase_add_loop_test(cases, a_server_that_offers_a_certificate_instead_is_refused, 0, 2);
    tcase_add_test(cases, a_frame_that_is_too_long_or_no_message_ends_the_channel);
}
