/* tls.h - TLS 1.3 on a key that both ends already have. There are no certificates. */
#pragma once

#include "common/wire/message.h"

#include <openssl/ssl.h>

enum tls_role { TLS_CALLER, TLS_CALLEE };

/* Starts OpenSSL, which takes milliseconds. Call it while waiting for something else; tls_create() does otherwise. */
void tls_prepare(void);
/* Copies the key. */
NEVER_NULL SSL *tls_create(enum tls_role role, const uint8_t key[WIRE_KEY_BYTES]);
/* Whether a finished handshake was made on the key, which alone proves who the peer is. */
bool tls_used_key(SSL *ssl);
/* From the kernel, so that drawing a key or a token does not start OpenSSL. */
void random_fill(void *bytes, size_t length);
