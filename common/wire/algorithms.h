/* algorithms.h - OpenSSL with only the cipher that Muster's TLS uses, for the sake of a quick start. */
#pragma once

#include <openssl/types.h>

/* Once in a process, before any thread uses OpenSSL. It is never freed. */
OSSL_LIB_CTX *algorithms_load(void);
