/* The marks of one thread's registers, and what arithmetic does to them. See taint.h. */
#ifndef EMULATOR_TAINT_REGISTERS_H
#define EMULATOR_TAINT_REGISTERS_H

#include "emulator/decoded.h"
#include "emulator/taint.h"

#define TAINT_CHUNK_SIZE 32

/* By offset in struct registers. A zeroed one is all defined. */
struct register_marks {
    struct emu_taint_mark bytes[sizeof(struct registers)];
    /* Whether a chunk has ever had a mark. Most instructions need no more than this. */
    bool is_dirty[sizeof(struct registers) / TAINT_CHUNK_SIZE];
};

/* Of up to 8 bytes. The other members mean nothing if no bit is undefined. */
struct undefined {
    uint64_t bits;
    bool is_computed;
    uint32_t origin;
};

/* An offset outside the registers that code can name is ignored. */
void emu_marks_put(struct register_marks *marks, size_t offset, struct emu_taint_mark mark);
void emu_marks_clear(struct register_marks *marks, size_t offset, size_t size);
struct undefined emu_marks_read(const struct register_marks *marks, size_t offset, size_t size);
/* Its bits are the unmasked channels whose predicate is undefined. */
struct undefined emu_marks_of_predicate(const struct register_marks *marks,
                                        const struct registers *registers,
                                        const struct isa_channels *channels);
/* Before an arithmetic instruction runs. */
void emu_marks_compute(struct register_marks *marks, const struct registers *registers,
                       const struct decoded *decoded, uint32_t grf_size);

#endif
