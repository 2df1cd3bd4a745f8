/* Machine code as text, from Intel's assembler, IGA. */
#ifndef EMULATOR_DISASSEMBLER_H
#define EMULATOR_DISASSEMBLER_H

#include "base/arena.h"
#include "emulator/emulator.h"

struct listing {
    const struct gpu *gpu;
    const uint8_t *code;
    size_t size;
    /* For each EMU_CODE_ALIGNMENT bytes, the instruction that begins there, or NULL. Its words are
     * set apart by single spaces. */
    const char **texts;
    /* Holds the texts. */
    struct arena *arena;
};

/* Fills in the texts, with "undecodable" for bytes that are no instruction. It uses libiga, or the
 * program iga64 if that library is older than the device. */
bool emu_disassemble(const struct listing *listing, struct error *error);

#endif
