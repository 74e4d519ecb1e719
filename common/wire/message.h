/* message.h - packing and unpacking the messages of muster.proto. */
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/base/text.h"
#include "common/wire/muster.pb-c.h"

enum {
    WIRE_VERSION = 1,
    WIRE_KEY_BYTES = 32,
    WIRE_TOKEN_BYTES = 16,
    WIRE_MAX_FRAME_BYTES = 32 << 20,
    WIRE_MAX_SCRIPT_BYTES = 4 << 20,
    WIRE_MAX_ENVIRONMENT_BYTES = 8 << 20,
    WIRE_MAX_SETUP_BYTES = 2 << 20,
    WIRE_MAX_COUNT = 1 << 24,   /* of nodes, tasks or CPUs in a request */
    WIRE_MAX_COMPONENTS = 128,  /* of a heterogeneous job */
    WIRE_MISSED_HEARTBEATS = 3, /* after which either end drops an agent's link */
};

/* The step that runs a batch script. srun's steps count from 0. */
#define STEP_BATCH UINT32_C(0xfffffffb)
/* The runs of the site's scripts. The ids of srun's steps are below these. */
#define STEP_PROLOG UINT32_C(0xfffffff0)
#define STEP_EPILOG UINT32_C(0xfffffff1)

/* Each task has this variable, set to its run's folder in the spool. */
#define RUN_MARK "MUSTER_RUN"

/* Sets an optional number. */
#define SET(message, field, value) ((message)->has_##field = 1, (message)->field = (value))
/* The same, for one in which 0 stands for none. */
#define SET_UNLESS_0(message, field, value) ((message)->has_##field = ((message)->field = (value)) != 0)

/* `message` is a pointer to any generated struct. The result's data is the caller's to free. */
ProtobufCBinaryData message_pack(const void *message);
/* NULL if the bytes are not such a message. It lives in `arena`. */
void *message_unpack(const ProtobufCMessageDescriptor *type, ProtobufCBinaryData bytes, struct arena *arena);
/* An empty message, with its defaults, in `arena`. */
NEVER_NULL void *message_new(const ProtobufCMessageDescriptor *type, struct arena *arena);
NEVER_NULL void *message_copy(const void *message, struct arena *arena);
bool message_is_empty(const void *message);
/* A copy of `message`, in which each field that `changes` has is replaced. */
NEVER_NULL void *message_merge(const void *message, const void *changes, struct arena *arena);
/* Leaves out each optional string that is empty, and each optional number of 32 bits that is 0. */
void message_drop_blanks(void *message);

#define AUTO_BYTES __attribute__((cleanup(bytes_clear)))
void bytes_clear(ProtobufCBinaryData *bytes);
ProtobufCBinaryData bytes_copy(ProtobufCBinaryData bytes);
/* Borrows the text's bytes. */
ProtobufCBinaryData bytes_of_text(const struct text *text);

/* NULL for a value that this release does not know, which a peer may well send. */
const char *enum_name(const ProtobufCEnumDescriptor *type, int value);

/* Borrows the error's text. */
Failure failure_of_error(struct error *err);
/* Returns -1. */
int failure_to_error(const Failure *failure, struct error *err);

/* One that may outlast the message. A plain copy would point to the fields of a newer peer that we do not know. */
RunName run_name_copy(const RunName *name);
bool run_name_equal(const RunName *a, const RunName *b);
/* The status that a shell would give: the code, or 128 and the signal. */
uint32_t exit_status(const Exit *exit);
/* Replaces `worst` if the other has a higher status. */
void exit_keep_worst(Exit *worst, const Exit *other);
