#include "emulator/disassembler.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "emulator/iga.h"

/* An instruction has 16 bytes, or 8 if this bit is set. */
#define COMPACTED (UINT64_C(1) << 29)

bool emu_disassembler_init(struct disassembler *disassembler, const struct emu_device *device,
                           struct error *error)
{
    struct iga_context_options options = {sizeof options, device->iga_platform};
    int status = iga_context_create(&options, &disassembler->context);
    if (status != IGA_SUCCESS)
        return error_set(error, "libiga cannot decode %s: %s", device->name,
                         iga_status_to_string(status));
    return true;
}

void emu_disassembler_deinit(struct disassembler *disassembler)
{
    iga_context_release(disassembler->context);
}

static void squeeze_spaces(char *text)
{
    char *end = text;
    for (const char *next = text; *next; next++) {
        if (!isspace((unsigned char)*next))
            *end++ = *next;
        else if (end > text && next[1] && !isspace((unsigned char)next[1]))
            *end++ = ' ';
    }
    *end = '\0';
}

const char *emu_disassemble(struct disassembler *disassembler, const uint8_t *code,
                            size_t available, struct arena *arena, unsigned *size)
{
    static const struct iga_disassemble_options options = {
        .size = sizeof options,
        .format = IGA_FORMAT_NUMERIC_LABELS | IGA_FORMAT_HEX_FLOATS,
    };
    uint64_t words[2] = {0};
    memcpy(words, code, available < sizeof words ? available : sizeof words);
    *size = words[0] & COMPACTED ? 8 : 16;

    char *text = NULL;
    if (*size > available ||
        iga_context_disassemble_instruction(disassembler->context, &options, words, NULL, NULL,
                                            &text) != IGA_SUCCESS)
        return arena_printf(arena, "undecodable 0x%016" PRIx64, words[0]);
    text = arena_strdup(arena, text);
    if (text)
        squeeze_spaces(text);
    return text;
}
