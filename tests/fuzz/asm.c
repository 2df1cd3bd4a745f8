/* IGC's listing: each line as an instruction, and the model that the whole gives alone. */
#include <string.h>

#include "dwarf/model-build.h"
#include "isa/access.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct asm_text listing = {0};
    struct error error;
    char *text = arena_strndup(&arena, (const char *)data, size);
    struct isa_instruction instruction;
    struct isa_access accesses[ISA_MAX_ACCESSES];
    for (const char *line = text; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        isa_parse(&instruction, line);
        isa_accesses(&instruction, 32, accesses);
    }
    if (text && asm_parse(text, size, &arena, &listing, &error)) {
        struct model_sources sources = {
            .name = "k", .code_size = listing.code_size, .listing = &listing};
        struct model *model = model_build(&sources, &error);
        if (model)
            fuzz_model(model, &(struct dump_variant){.name = "k"});
        model_destroy(model);
    }
    arena_deinit(&arena);
    return 0;
}
