#include "emulator/disassembler.h"

#include <inttypes.h>
#include <string.h>

#include "emulator/iga.h"
#include "isa/instruction.h"

/* An instruction has 16 bytes, or 8 if this bit is set. */
#define COMPACTED (UINT64_C(1) << 29)

void emu_listing_add(const struct listing *listing, size_t offset, const char *text)
{
    char *copy = arena_strdup(listing->arena, text);
    listing->texts[offset / EMU_CODE_ALIGNMENT] = copy ? isa_squeeze(copy) : NULL;
}

/* Returns the instruction's size. Without a context it only names what has no text yet. */
static size_t add_instruction(const struct listing *listing, size_t offset, void *context)
{
    static const struct iga_disassemble_options options = {
        .size = sizeof options,
        .format = IGA_FORMAT_NUMERIC_LABELS | IGA_FORMAT_HEX_FLOATS,
    };
    uint64_t words[2] = {0};
    size_t available = listing->size - offset;
    memcpy(words, listing->code + offset, available < sizeof words ? available : sizeof words);
    size_t size = words[0] & COMPACTED ? 8 : 16;

    char *text = NULL;
    const char **slot = &listing->texts[offset / EMU_CODE_ALIGNMENT];
    if (context && size <= available &&
        iga_context_disassemble_instruction(context, &options, words, NULL, NULL, &text) ==
            IGA_SUCCESS)
        emu_listing_add(listing, offset, text);
    else if (!*slot)
        *slot = arena_printf(listing->arena, "undecodable 0x%016" PRIx64, words[0]);
    return size;
}

bool emu_disassemble(const struct listing *listing, struct error *error)
{
    struct iga_context_options options = {sizeof options, listing->gpu->iga_platform};
    void *context = NULL;
    if (iga_context_create(&options, &context) != IGA_SUCCESS) {
        context = NULL;
        if (listing->size > 0 && !emu_disassemble_with_program(listing, error))
            return false;
    }
    for (size_t offset = 0; offset < listing->size;)
        offset += add_instruction(listing, offset, context);
    if (context)
        iga_context_release(context);
    return !listing->arena->failed || error_no_memory(error);
}
