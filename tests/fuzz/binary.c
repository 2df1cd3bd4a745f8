/* Zebins with their `.ze_info`, patch tokens, debug data, ocloc's wrapper and archives. */
#include "igc-dump/binary.h"
#include "tests/fuzz/fuzz.h"

static void require_inside(struct binary_part part, size_t size)
{
    REQUIRE(part.size == 0 || (part.offset <= size && part.size <= size - part.offset));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct binary binary = {.skims = size % 2};
    struct error error;
    if (binary_format_of(data, size) == BINARY_NONE)
        binary_parse_zeinfo(data, size, &arena, &binary, &error);
    else
        binary_parse(data, size, &arena, &binary, &error);
    for (size_t i = 0; i < binary.kernels.count; i++) {
        const struct binary_kernel *kernel = &binary.kernels.items[i];
        REQUIRE(kernel->name);
        require_inside(kernel->code, size);
        require_inside(kernel->elf, size);
        require_inside(kernel->spirv, size);
        require_inside(kernel->options, size);
    }
    arena_deinit(&arena);
    return 0;
}
