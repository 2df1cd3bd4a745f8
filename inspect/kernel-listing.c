#include "config.h"

#include "inspect/kernel-listing.h"

#include <stdlib.h>
#include <string.h>

#include "base/cursor.h"
#include "base/hash.h"
#include "base/text.h"
#include "emulator/disassembler.h"
#include "igc-dump/binary.h"
#include "inspect/summary.h"

/* Not "stack spill" or "spill to FP", which save registers around calls. */
static bool is_spill(const char *comment)
{
    return strstr(comment, "scratch space spill") || strstr(comment, "scratch space fill");
}

/* From "wr:2+0, rd:1; hdc.dc1; a64 dword gathering read // $103". */
static const char *message_in(struct arena *arena, const char *comment)
{
    if (!text_starts_with(comment, "wr:"))
        return NULL;
    const char *end = strstr(comment, " //");
    size_t length = end ? (size_t)(end - comment) : strlen(comment);
    const char *start = memrchr(comment, ';', length);
    if (!start || start + 2 >= comment + length)
        return NULL;
    return arena_strndup(arena, start + 2, comment + length - start - 2);
}

static int compare_labels(const void *left, const void *right)
{
    struct isa_text a = ((const struct listed_label *)left)->name,
                    b = ((const struct listed_label *)right)->name;
    int order = COMPARE(a.end - a.begin, b.end - b.begin);
    return order ? order : memcmp(a.begin, b.begin, a.end - a.begin);
}

void kernel_listing_index_labels(struct kernel_listing *listing, struct arena *arena)
{
    FOR_EACH (next, &listing->instructions)
        if (next->label)
            ARRAY_APPEND(arena, &listing->labels,
                         {{next->label, strchr(next->label, '\0')}, next->offset});
    ARRAY_SORT(&listing->labels, compare_labels);
}

static bool take_asm(struct kernel_listing *listing, const struct dump_file *file,
                     struct asm_text *parsed, struct arena *arena, struct error *error)
{
    SCOPED(buffer) bytes = {0};
    if (!dump_read(file, &bytes, error))
        return false;
    char *text = arena_strndup(arena, buffer_text(&bytes), bytes.size);
    if (text && !asm_parse(text, bytes.size, arena, parsed, error))
        return error_context(error, "%s", file->path);
    FOR_EACH (source, &parsed->instructions)
        ARRAY_APPEND(arena, &listing->instructions,
                     {.offset = source->offset,
                      .size = source->size,
                      .text = isa_squeeze((char *)source->text),
                      .label = source->label,
                      .message = message_in(arena, source->comment),
                      .is_spill = is_spill(source->comment)});
    kernel_listing_index_labels(listing, arena);
    listing->payload_end = parsed->payload_end;
    FOR_EACH (input, &parsed->inputs)
        listing->inputs_hash = hash_number(
            hash_number(hash_number(listing->inputs_hash, input->reg), input->byte), input->size);
    return true;
}

/* For each EMU_CODE_ALIGNMENT bytes, the text of the instruction that starts there, or null. */
static const char **decode(const struct gpu *gpu, const struct buffer *code, struct arena *arena,
                           struct error *error)
{
#ifdef HAVE_EMULATOR
    struct listing listing = {
        .gpu = gpu_for_decoding(gpu),
        .code = code->data,
        .size = code->size - code->size % EMU_CODE_ALIGNMENT,
        .texts = arena_alloc(arena, code->size / EMU_CODE_ALIGNMENT + 2, sizeof(char *)),
        .arena = arena,
    };
    if (!listing.texts)
        error_no_memory(error);
    else if (!gpu->name)
        error_format(error, "no file names its device");
    else if (!listing.gpu)
        error_format(error, "igcdbg has no decoder for %s", gpu->name);
    else if (emu_disassemble(&listing, error))
        return listing.texts;
#else
    (void)gpu, (void)code, (void)arena;
    error_format(error, "this igcdbg was built without libiga");
#endif
    return NULL;
}

static const char *words_of(struct arena *arena, const struct buffer *code, size_t offset,
                            uint32_t size)
{
    uint8_t bytes[16] = {0};
    memcpy(bytes, code->data + offset, code->size - offset < size ? code->size - offset : size);
    struct cursor words = cursor_make(bytes, sizeof bytes);
    uint32_t word[4];
    for (size_t i = 0; i < COUNT_OF(word); i++)
        word[i] = cursor_u32(&words);
    if (size == 8)
        return arena_printf(arena, ".word 0x%08x 0x%08x", word[0], word[1]);
    return arena_printf(arena, ".word 0x%08x 0x%08x 0x%08x 0x%08x", word[0], word[1], word[2],
                        word[3]);
}

static bool take_code(struct kernel_listing *listing, const struct dump_variant *variant,
                      struct arena *arena, struct error *error)
{
    SCOPED(buffer) code = {0};
    bool ok = dump_read_code(variant, &code, error);
    const char **texts = NULL;
    struct error cause;
    if (ok && code.size && !(texts = decode(&listing->device, &code, arena, &cause)))
        listing->undecoded_because = arena_strdup(arena, cause.message);
    for (size_t offset = 0; ok && offset < code.size && !arena->failed;) {
        uint32_t size = binary_instruction_size(code.data, code.size, offset);
        const char *text = texts ? texts[offset / EMU_CODE_ALIGNMENT] : NULL;
        const char *comment = text ? strstr(text, " // ") : NULL;
        if (comment)
            text = arena_strndup(arena, text, comment - text);
        ARRAY_APPEND(arena, &listing->instructions,
                     {.offset = offset,
                      .size = size,
                      .text = text ? text : words_of(arena, &code, offset, size),
                      .message = comment ? message_in(arena, comment + strlen(" // ")) : NULL});
        offset += size;
    }
    return ok;
}

static void add_lines(struct kernel_listing *listing, const struct model *model)
{
    FOR_EACH (instruction, &listing->instructions) {
        const struct model_line *row = model_line_at(model, instruction->offset);
        struct model_frame frame;
        if (model_frames_at(model, instruction->offset, &frame, 1))
            instruction->function = frame.scope;
        if (!row || !row->file)
            continue;
        instruction->file = row->file;
        instruction->line = row->line;
    }
}

void kernel_listing_add_sources(struct kernel_listing *listing, const struct dump_variant *variant,
                                const struct model *model, const struct asm_text *parsed,
                                struct arena *arena)
{
    listing->sources = arena_alloc(arena, model->file_count, sizeof *listing->sources);
    if (!listing->sources)
        return;
    for (size_t i = 0; i < model->file_count; i++)
        listing->sources[i] = source_text_read(variant, model->files[i], parsed, arena);
    const struct model_scope *kernel = model->functions[0];
    if (variant->built_at && model->is_triton && kernel->file && kernel->line)
        source_text_expect_def(&listing->sources[kernel->file->number - 1], kernel->line);
    FOR_EACH (next, &listing->instructions)
        if (next->file)
            next->source = source_text_line(&listing->sources[next->file->number - 1], next->line);
}

bool kernel_listing_read(const struct dump_variant *variant, const struct model *model,
                         struct arena *arena, struct kernel_listing *listing, struct error *error)
{
    const struct dump_file *file = &variant->files[DUMP_ASM];
    struct asm_text parsed = {0};
    *listing = (struct kernel_listing){0};
    if (file->path && !take_asm(listing, file, &parsed, arena, error))
        return false;
    listing->device = summary_device(variant, parsed.header.platform, arena);
    if (!file->path && !take_code(listing, variant, arena, error))
        return false;
    add_lines(listing, model);
    kernel_listing_add_sources(listing, variant, model, &parsed, arena);
    return !arena->failed || error_no_memory(error);
}

bool kernel_listing_resolve(const struct kernel_listing *listing,
                            const struct listed_instruction *branch,
                            const struct isa_operand *operand, uint32_t *target)
{
    const struct listed_label key = {.name = operand->word},
                              *label = listing->labels.count ? bsearch(&key, listing->labels.items,
                                                                       listing->labels.count,
                                                                       sizeof key, compare_labels)
                                                             : NULL;
    *target = label ? label->offset : branch->offset + (uint32_t)operand->value;
    return label || operand->kind == OPERAND_IMMEDIATE;
}

bool kernel_listing_call_target(const struct kernel_listing *listing,
                                const struct listed_instruction *instruction, uint32_t *target)
{
    struct isa_instruction call;
    isa_parse(&call, instruction->text);
    const struct isa_operand *callee = isa_branch_target(&call);
    return callee && isa_text_is(call.mnemonic, "call") &&
           kernel_listing_resolve(listing, instruction, callee, target);
}
