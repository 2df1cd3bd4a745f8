/* Offload bundles, host binaries that hold them, fat binaries, cubins and AMD code objects;
 * and a disassembler's output. */
#include "inspect/offload/disassembly.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct offload offload = {0};
    offload_parse(data, size, &offload);
    for (size_t i = 0; i < offload.entries.count; i++) {
        const struct offload_entry *entry = &offload.entries.items[i];
        struct file_span contents = entry->contents;
        REQUIRE(entry->target && contents.offset <= size);
        /* The sanitizer sees a byte that is outside the file and what was unpacked. */
        (void)*(const volatile uint8_t *)(contents.size ? &contents.bytes[contents.size - 1]
                                                        : data);
        for (size_t j = 0; j < entry->object.parts.count; j++)
            REQUIRE(entry->object.parts.items[j].symbol);
    }
    arena_deinit(&offload.arena);
    for (enum vendor vendor = 0; vendor < VENDOR_COUNT; vendor++) {
        SCOPED(disassembly) disassembly = {0};
        buffer_append(&disassembly.text, data, size);
        disassembly_parse(&disassembly, &(struct code_object){.vendor = vendor});
    }
    return 0;
}
