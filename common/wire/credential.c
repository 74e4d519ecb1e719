/* credential.c - MUNGE, and what its errors mean to a person. */
#include "common/wire/credential.h"

#include <errno.h>
#include <munge.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Keeps a credential made for another service from opening a connection here. */
static const char tag[16] = "muster-tls-key-1";

struct payload {
    char tag[sizeof tag];
    uint8_t key[WIRE_KEY_BYTES];
};

static const struct {
    munge_err_t code;
    const char *meaning;
} meanings[] = {
    { EMUNGE_CRED_INVALID, "this host's MUNGE key is not the controller's; every host needs the same munge.key" },
    { EMUNGE_CRED_EXPIRED, "this host's clock is behind the controller's" },
    { EMUNGE_CRED_REWOUND, "this host's clock is ahead of the controller's" },
    { EMUNGE_CRED_UNAUTHORIZED, "SlurmUser in this host's configuration is not the user that runs the controller" },
    { EMUNGE_CRED_REPLAYED, "it has been used before" },
};

static void context_free(munge_ctx_t *context)
{
    munge_ctx_destroy(*context);
}

static munge_ctx_t context_create(const char *socket)
{
    munge_ctx_t context = must(munge_ctx_create());
    if (socket)
        munge_ctx_set(context, MUNGE_OPT_SOCKET, socket);
    return context;
}

static const char *cause(munge_ctx_t context, munge_err_t code)
{
    const char *detail = munge_ctx_strerror(context);
    return detail ? detail : munge_strerror(code);
}

/* That is no fault of munged's, and may be over at the next try. The library tells it only in words. */
static bool lacks_descriptors(munge_ctx_t context, munge_err_t code)
{
    return code == EMUNGE_SOCKET && strstr(cause(context, code), strerror(EMFILE));
}

char *credential_seal(const char *socket, uid_t reader, const uint8_t key[WIRE_KEY_BYTES], struct error *err)
{
    __attribute__((cleanup(context_free))) munge_ctx_t context = context_create(socket);
    struct payload payload;
    char *credential = NULL;
    memcpy(payload.tag, tag, sizeof tag);
    memcpy(payload.key, key, sizeof payload.key);
    /* munged's default cipher is a setting, and may be none. */
    munge_err_t code = munge_ctx_set(context, MUNGE_OPT_CIPHER_TYPE, MUNGE_CIPHER_AES128);
    if (code == EMUNGE_SUCCESS && (code = munge_ctx_set(context, MUNGE_OPT_UID_RESTRICTION, reader)) == EMUNGE_SUCCESS)
        code = munge_encode(&credential, context, &payload, sizeof payload);
    explicit_bzero(&payload, sizeof payload);
    if (lacks_descriptors(context, code))
        error_set(err, ERR_UNREACHABLE, "there is no file descriptor left to ask munged with");
    else if (code != EMUNGE_SUCCESS)
        error_set(err, ERR_AUTHENTICATION, "cannot get a MUNGE credential; is munged running? %s",
                  cause(context, code));
    return credential;
}

static int explain(munge_ctx_t context, munge_err_t code, struct error *err)
{
    if (lacks_descriptors(context, code))
        return error_set(err, ERR_UNREACHABLE, "the controller has no file descriptors left");
    if (code == EMUNGE_SOCKET)
        return error_set(err, ERR_AUTHENTICATION, "the controller cannot reach its munged: %s", cause(context, code));
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        if (meanings[i].code == code)
            return error_set(err, ERR_AUTHENTICATION, "the MUNGE credential was refused (%s): %s", munge_strerror(code),
                             meanings[i].meaning);
    return error_set(err, ERR_AUTHENTICATION, "the MUNGE credential was refused: %s", cause(context, code));
}

/* If anyone else could have read the key, it proves nothing. */
static bool was_secret(munge_ctx_t context)
{
    int cipher = MUNGE_CIPHER_NONE;
    uid_t reader = (uid_t)MUNGE_UID_ANY;
    munge_ctx_get(context, MUNGE_OPT_CIPHER_TYPE, &cipher);
    munge_ctx_get(context, MUNGE_OPT_UID_RESTRICTION, &reader);
    return cipher != MUNGE_CIPHER_NONE && reader == geteuid();
}

int credential_open(const char *socket, const char *credential, struct identity *caller, uint8_t key[WIRE_KEY_BYTES],
                    struct error *err)
{
    __attribute__((cleanup(context_free))) munge_ctx_t context = context_create(socket);
    AUTO_FREE struct payload *payload = NULL;
    int length = 0;
    munge_err_t code = munge_decode(credential, context, (void **)&payload, &length, &caller->uid, &caller->gid);
    if (code != EMUNGE_SUCCESS)
        return explain(context, code, err);
    if (length != sizeof *payload || memcmp(payload->tag, tag, sizeof tag) != 0)
        return error_set(err, ERR_AUTHENTICATION, "the MUNGE credential was not made for Muster");
    if (!was_secret(context))
        return error_set(err, ERR_AUTHENTICATION, "the MUNGE credential is not encrypted for SlurmUser alone");
    memcpy(key, payload->key, sizeof payload->key);
    explicit_bzero(payload, sizeof *payload);
    return 0;
}
