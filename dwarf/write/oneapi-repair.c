#include "dwarf/write/oneapi-repair.h"

#include "dwarf/model/oneapi-dialect.h"
#include "dwarf/write/oneapi-locations.h"
#include "dwarf/write/repair.h"
#include "isa/gpu.h"

/* That GDB follows a pointer into local memory only for a producer that begins so. With a version
 * number it would take the file for one of Intel's classic compiler. */
#define PRODUCER "clang based Intel(R) oneAPI dialect, rewritten by igcdbg"

struct inputs {
    struct buffer code, text;
    struct asm_text listing;
    struct arena arena;
    struct dbg_file *dbg;
    bool is_too_old;
};

static bool read_dbg(const struct dump_file *file, struct inputs *inputs, struct error *error)
{
    struct buffer bytes = {0};
    bool ok = !file->path || (dump_read(file, &bytes, error) &&
                              ((inputs->dbg = dbg_parse(buffer_text(&bytes), bytes.size, error)) ||
                               error_context(error, "%s", file->path)));
    buffer_deinit(&bytes);
    return ok;
}

static bool read_listing(const struct dump_variant *variant, struct inputs *inputs,
                         struct error *error)
{
    const struct dump_file *file = &variant->files[DUMP_ASM];
    struct buffer *text = &inputs->text;
    bool ok = dump_read(file, text, error) &&
              (asm_parse((char *)text->data, text->size, &inputs->arena, &inputs->listing, error) ||
               error_context(error, "%s", file->path));
    uint32_t generation =
        gpu_identify(variant->needs.product_family, inputs->listing.header.platform,
                     variant->needs.core_family, NULL)
            .generation;
    /* Older GPUs encode their instructions and stacks differently. */
    inputs->is_too_old = generation && generation < GPU_GENERATION_XE_HP;
    return ok;
}

static uint32_t write_location(const void *frames, struct buffer *expression,
                               const struct model_location *location, uint64_t size,
                               const struct conversion *conversion, uint32_t begin)
{
    return oneapi_write_location(frames, expression, location, size, conversion, begin);
}

static void write_frames(const void *frames, uint64_t load_address, struct buffer *section)
{
    oneapi_frames_write(frames, load_address, section);
}

static bool write_file(const struct model *model, const struct oneapi_repair_options *options,
                       const struct inputs *inputs, struct buffer *elf, struct error *error)
{
    const uint8_t *code = options->code;
    if (!code && inputs->code.size >= model->code_size)
        code = inputs->code.data;
    struct oneapi_frames frames;
    const struct repair_dialect dialect = {.machine = ONEAPI_MACHINE,
                                           .producer = PRODUCER,
                                           .code = code,
                                           .context = &frames,
                                           .write_location = write_location,
                                           .write_frames = write_frames};
    const struct repair_options repair = {.load_address = options->load_address,
                                          .dialect = &dialect};
    bool ok = oneapi_frames_init(&frames, model, inputs->is_too_old ? NULL : code, inputs->dbg);
    frames.entry_offset = options->entry_offset;
    frames.payload =
        oneapi_payload_find(&inputs->listing, model->simd_width, options->load_address);
    ok = ok ? repair_write(model, &repair, elf, error) : error_no_memory(error);
    oneapi_frames_deinit(&frames);
    return ok;
}

bool oneapi_repair_write(const struct model *model, const struct oneapi_repair_options *options,
                         struct buffer *elf, struct error *error)
{
    const struct dump_variant *variant = options->variant;
    struct inputs inputs = {0};
    bool ok = !variant || ((options->code || dump_read_code(variant, &inputs.code, error)) &&
                           read_dbg(&variant->files[DUMP_DBG], &inputs, error) &&
                           read_listing(variant, &inputs, error));
    ok = ok && write_file(model, options, &inputs, elf, error);
    dbg_destroy(inputs.dbg);
    buffer_deinit(&inputs.code);
    buffer_deinit(&inputs.text);
    arena_deinit(&inputs.arena);
    return ok;
}
