/* A vISA `.dbg`, and the model that it gives alone. */
#include "dwarf/model-build.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    struct dbg_file *dbg = dbg_parse(data, size, &error);
    if (!dbg)
        return 0;
    struct model *model =
        model_build(&(struct model_sources){.name = "k", .code_size = 0x4000, .dbg = dbg}, &error);
    if (model)
        fuzz_model(model, &(struct dump_variant){.name = "k"});
    model_destroy(model);
    dbg_destroy(dbg);
    return 0;
}
