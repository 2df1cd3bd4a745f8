#include "dwarf/write/oneapi-repair.h"

#include "dwarf/write/oneapi-frames.h"
#include "dwarf/write/repair.h"
#include "isa/gpu.h"

/* GPUs before Xe-HP encode their instructions and stacks differently. */
static bool is_too_old(const struct dump_variant *variant, const struct asm_text *listing)
{
    const struct dump_resources *resources = &variant->resources;
    struct gpu gpu = gpu_identify(resources->product_family, listing->header.platform,
                                  resources->core_family, NULL);
    return gpu.generation && gpu.generation < GPU_GENERATION_XE_HP;
}

bool oneapi_repair_write(const struct model *model, const struct oneapi_repair_options *options,
                         struct buffer *elf, struct error *error)
{
    const struct dump_variant *variant = options->variant;
    SCOPED(buffer) dumped = {0}, text = {0};
    SCOPED(arena) arena = {0};
    SCOPED(oneapi_frames) frames = {0};
    struct asm_text listing = {0};
    struct dbg_file *dbg = NULL;
    bool ok = !variant || ((options->code || dump_read_code(variant, &dumped, error)) &&
                           dump_read_dbg(variant, &dbg, error) &&
                           dump_read_listing(variant, &text, &arena, &listing, error));
    const uint8_t *code =
        !options->code && dumped.size >= model->code_size ? dumped.data : options->code;
    ok = ok && (oneapi_frames_init(&frames, model,
                                   variant && is_too_old(variant, &listing) ? NULL : code, dbg) ||
                error_no_memory(error));
    dbg_destroy(dbg);
    if (!ok)
        return false;
    frames.entry_offset = options->entry_offset;
    frames.payload = oneapi_payload_find(&listing, model->simd_width, options->load_address);
    return repair_write(model, &(struct repair_options){options->load_address, &frames, code}, elf,
                        error);
}
