/* credential.h - a connection's key, inside a MUNGE credential that only the controller's user can open. */
#pragma once

#include "common/wire/message.h"

#include <sys/types.h>

struct identity {
    uid_t uid;
    gid_t gid;
};

/* Both block on munged, and may run on any thread. `socket` is munged's, or NULL for its default. */
char *credential_seal(const char *socket, uid_t reader, const uint8_t key[WIRE_KEY_BYTES], struct error *err);
int credential_open(const char *socket, const char *credential, struct identity *caller, uint8_t key[WIRE_KEY_BYTES],
                    struct error *err);
