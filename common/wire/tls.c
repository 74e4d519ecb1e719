/* tls.c - OpenSSL, set up for pre-shared keys and a quick start. */
#include "common/wire/tls.h"

#include "common/wire/algorithms.h"

#include <stdlib.h>
#include <sys/random.h>

static const char suite_name[] = "TLS_AES_128_GCM_SHA256";
static const unsigned char suite_id[] = { 0x13, 0x01 };
static const unsigned char identity[] = "muster";

/* Made once in a process, and never changed. */
static SSL_CTX *context;
static int key_slot;

static void forget_key(void *ssl, void *key, CRYPTO_EX_DATA *data, int slot, long number, void *pointer)
{
    OPENSSL_clear_free(key, WIRE_KEY_BYTES);
}

static SSL_SESSION *session_on_key(SSL *ssl)
{
    SSL_SESSION *session = must(SSL_SESSION_new());
    if (SSL_SESSION_set1_master_key(session, SSL_get_ex_data(ssl, key_slot), WIRE_KEY_BYTES) &&
        SSL_SESSION_set_cipher(session, SSL_CIPHER_find(ssl, suite_id)) &&
        SSL_SESSION_set_protocol_version(session, TLS1_3_VERSION))
        return session;
    SSL_SESSION_free(session);
    return NULL;
}

static int offer_key(SSL *ssl, const EVP_MD *digest, const unsigned char **id, size_t *length, SSL_SESSION **session)
{
    *id = identity;
    *length = sizeof identity - 1;
    return (*session = session_on_key(ssl)) != NULL;
}

static int accept_key(SSL *ssl, const unsigned char *id, size_t length, SSL_SESSION **session)
{
    return (*session = session_on_key(ssl)) != NULL;
}

void tls_prepare(void)
{
    if (context)
        return;
    OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT | OPENSSL_INIT_NO_LOAD_SSL_STRINGS |
                         OPENSSL_INIT_NO_LOAD_CRYPTO_STRINGS | OPENSSL_INIT_NO_ADD_ALL_CIPHERS |
                         OPENSSL_INIT_NO_ADD_ALL_DIGESTS,
                     NULL);
    context = must(SSL_CTX_new_ex(algorithms_load(), NULL, TLS_method()));
    key_slot = SSL_get_ex_new_index(0, NULL, NULL, NULL, forget_key);
    if (!SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) || !SSL_CTX_set_ciphersuites(context, suite_name) ||
        !SSL_CTX_set1_groups_list(context, "X25519") || !SSL_CTX_set_num_tickets(context, 0))
        abort();
    SSL_CTX_clear_options(context, SSL_OP_ENABLE_MIDDLEBOX_COMPAT);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_psk_use_session_callback(context, offer_key);
    SSL_CTX_set_psk_find_session_callback(context, accept_key);
}

SSL *tls_create(enum tls_role role, const uint8_t key[WIRE_KEY_BYTES])
{
    tls_prepare();
    SSL *ssl = must(SSL_new(context));
    SSL_set_ex_data(ssl, key_slot, must(OPENSSL_memdup(key, WIRE_KEY_BYTES)));
    if (role == TLS_CALLEE) {
        SSL_set_accept_state(ssl);
        return ssl;
    }
    /* A server may ignore the key and offer a certificate. With no trust store, none can pass. */
    SSL_set_verify(ssl, SSL_VERIFY_PEER, NULL);
    SSL_set_connect_state(ssl);
    return ssl;
}

bool tls_used_key(SSL *ssl)
{
    return SSL_session_reused(ssl);
}

void random_fill(void *bytes, size_t length)
{
    if (getentropy(bytes, length) < 0)
        abort();
}
