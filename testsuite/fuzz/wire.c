/* wire.c - the look that a stranger's bytes get before they are decoded. */
#include "common/wire/weigh.h"
#include "testsuite/fuzz/fuzz.h"

#include <sanitizer/allocator_interface.h>

void fuzz_one(char *text, size_t size)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error err;
    const ProtobufCBinaryData bytes = { size, (uint8_t *)text };
    int64_t weight = weigh_message(&request__descriptor, bytes, &err);
    size_t before = __sanitizer_get_current_allocated_bytes();
    const Request *request = weight < 0 ? NULL : message_unpack(&request__descriptor, bytes, &arena);
    size_t taken = __sanitizer_get_current_allocated_bytes() - before;
    REQUIRE(weight < 0 || taken <= 2 * (size_t)weight, "%zu bytes weigh %zu and take %zu", size, (size_t)weight, taken);
    if (!request)
        return;
    AUTO_BYTES ProtobufCBinaryData again = message_pack(request);
    REQUIRE(weigh_message(&request__descriptor, again, &err) >= 0, "%s", err.text);
}
