/* An ELF file: its relocations, DWARF, location expressions and call frames. */
#include "dwarf/model-build.h"
#include "igc-dump/debug-elf.h"
#include "inspect/call-frames.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    SCOPED(elf_file) elf = {0};
    if (elf_file_parse(&elf, data, size, &error) && debug_elf_relocate(&elf, &error)) {
        call_frames_read(&elf, &elf.arena, &(struct call_frames){0}, &error);
        struct model *model = model_build(
            &(struct model_sources){.name = "k", .code_size = 0x4000, .elf = &elf}, &error);
        if (model)
            fuzz_model(model, &(struct dump_variant){.name = "k"});
        model_destroy(model);
    }
    return 0;
}
