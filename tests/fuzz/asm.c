/* IGC's listing, and the model that it gives alone. */
#include "dwarf/model-build.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct asm_text listing = {0};
    struct error error;
    char *text = arena_strndup(&arena, (const char *)data, size);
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
