/* Machine code to text, through Intel's libiga. The emulator decodes that text, because the
 * numbers in libiga's own records change from one version to the next. */
#ifndef EMULATOR_DISASSEMBLER_H
#define EMULATOR_DISASSEMBLER_H

#include "base/arena.h"
#include "emulator/emulator.h"

struct disassembler {
    void *context;
};

bool emu_disassembler_init(struct disassembler *disassembler, const struct emu_device *device,
                           struct error *error);
void emu_disassembler_deinit(struct disassembler *disassembler);

/* The text of the instruction at `code`, with single spaces, and its size in bytes. Bytes that
 * are no instruction give "undecodable" and their values. NULL if the arena runs out. */
const char *emu_disassemble(struct disassembler *disassembler, const uint8_t *code,
                            size_t available, struct arena *arena, unsigned *size);

#endif
