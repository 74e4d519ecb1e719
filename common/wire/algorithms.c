/*
 * algorithms.c - a provider that is the default one, less all ciphers but one.
 *
 * The first fetch of any cipher makes OpenSSL 3 set up some 130 of them, which is a quarter of a short command's
 * instructions. See provider-base(7).
 */
#include "common/wire/algorithms.h"

#include "common/base/alloc.h"

#include <openssl/core_dispatch.h>
#include <openssl/provider.h>
#include <openssl/rand.h>
#include <stdlib.h>
#include <string.h>

/* Made once in a process, and never changed. */
static OSSL_PROVIDER *whole;
static OSSL_ALGORITHM ciphers[2];

static const OSSL_ALGORITHM *query(void *context, int operation, int *no_store)
{
    const OSSL_ALGORITHM *all = OSSL_PROVIDER_query_operation(whole, operation, no_store);
    return operation == OSSL_OP_CIPHER ? ciphers : all;
}

static int get_capabilities(void *context, const char *capability, OSSL_CALLBACK *take, void *argument)
{
    return OSSL_PROVIDER_get_capabilities(whole, capability, take, argument);
}

static int start(const OSSL_CORE_HANDLE *handle, const OSSL_DISPATCH *core, const OSSL_DISPATCH **own, void **context)
{
    static const OSSL_DISPATCH functions[] = {
        { OSSL_FUNC_PROVIDER_QUERY_OPERATION, (void (*)(void))query },
        { OSSL_FUNC_PROVIDER_GET_CAPABILITIES, (void (*)(void))get_capabilities },
        { 0 },
    };
    *own = functions;
    *context = OSSL_PROVIDER_get0_provider_ctx(whole);
    return 1;
}

OSSL_LIB_CTX *algorithms_load(void)
{
    OSSL_LIB_CTX *library = must(OSSL_LIB_CTX_new());
    whole = must(OSSL_PROVIDER_load(NULL, "default"));
    for (const OSSL_ALGORITHM *each = OSSL_PROVIDER_query_operation(whole, OSSL_OP_CIPHER, &(int){ 0 });
         each->algorithm_names; each++)
        if (strstr(each->algorithm_names, "AES-128-GCM:"))
            ciphers[0] = *each;
    /* The implementations draw their random numbers from the default library, whose usual generator needs a cipher. */
    RAND_set_DRBG_type(NULL, "HASH-DRBG", NULL, NULL, "SHA2-256");
    if (!RAND_set_DRBG_type(library, "HASH-DRBG", NULL, NULL, "SHA2-256") ||
        !OSSL_PROVIDER_add_builtin(library, "muster", start) || !OSSL_PROVIDER_load(library, "muster"))
        abort();
    return library;
}
