/* Offload bundles, host binaries that hold them, AMD code objects and their notes. */
#include "inspect/offload/offload.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct offload offload = {0};
    offload_parse(data, size, &offload);
    for (size_t i = 0; i < offload.entries.count; i++) {
        const struct offload_entry *entry = &offload.entries.items[i];
        struct file_span contents = entry->contents;
        REQUIRE(entry->target && contents.bytes == data + contents.offset);
        REQUIRE(contents.offset <= size && contents.size <= size - contents.offset);
        for (size_t j = 0; j < entry->object.parts.count; j++)
            REQUIRE(entry->object.parts.items[j].symbol);
    }
    arena_deinit(&offload.arena);
    return 0;
}
