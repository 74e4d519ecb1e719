/* frame.c - four bytes of length, high byte first, and then the message. */
#include "common/wire/frame.h"

#include "common/base/files.h"

#include <arpa/inet.h>
#include <errno.h>
#include <unistd.h>

int frame_send(int fd, const void *message)
{
    AUTO_BYTES ProtobufCBinaryData packed = message_pack(message);
    uint32_t header = htonl((uint32_t)packed.len);
    return write_all(fd, &header, sizeof header) < 0 ? -1 : write_all(fd, packed.data, packed.len);
}

static bool read_exactly(int fd, void *data, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, (char *)data + done, length - done));
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return true;
}

void *frame_receive(int fd, const ProtobufCMessageDescriptor *type, struct arena *arena)
{
    uint32_t header;
    if (!read_exactly(fd, &header, sizeof header) || ntohl(header) > WIRE_MAX_FRAME_BYTES)
        return NULL;
    AUTO_BYTES ProtobufCBinaryData packed = { ntohl(header), xcalloc(ntohl(header) + 1, 1) };
    return read_exactly(fd, packed.data, packed.len) ? message_unpack(type, packed, arena) : NULL;
}
