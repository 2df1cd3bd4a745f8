/* Lowers one arithmetic instruction to a list of micro-operations. */
#ifndef EMULATOR_LOWER_H
#define EMULATOR_LOWER_H

#include "emulator/uop.h"
#include "isa/gpu.h"

#define MAX_UOPS 40

#define CONSTANT_LINE_SIZE 64
/* As many as a uop_offset reaches. */
#define CONSTANT_LINES (-INT16_MIN / CONSTANT_LINE_SIZE)

/* The constant pool: a program's immediates, each repeated for every channel, so that no uop is
 * needed to broadcast them. It is filled from its last line down. */
struct constants {
    _Alignas(64) uint64_t lines[CONSTANT_LINES][CONSTANT_LINE_SIZE / sizeof(uint64_t)];
    unsigned used;
};

/* A bit for each channel, from bit `shift` of a dword up. */
struct mask {
    uop_offset place;
    uint8_t shift;
};

struct lowering {
    /* Set by the caller; the rest begins as zeros. */
    const struct decoded *decoded;
    const struct gpu *gpu;
    /* NULL once the program may be running. Immediates then take a uop each. */
    struct constants *constants;
    /* The instruction's own address. */
    uint32_t address;
    /* The cr0.0 to lower it for, and whether it is known that no branch has masked a channel off.
     */
    uint32_t mode;
    bool all_active;

    /* The channels that write, unless all do. */
    bool is_masked;
    struct mask enabled;
    /* The bits of cr0.0 on which the result depends. */
    uint32_t mode_used;
    /* A type has no handler, or the uops do not fit. Later calls are harmless. */
    bool failed;
    /* A source overlaps the destination, so nothing may be written before all is read. */
    bool overlapping;
    unsigned temporaries_used, uop_count;
    /* If not 0, the uops after these are left out when the predicate enables no channel. */
    unsigned uops_always_run;
    /* The last is emu_uop_end, which is not counted. */
    struct uop uops[MAX_UOPS + 1];
};

/* A packed array, with an element for each channel. */
struct value {
    uop_offset offset;
    enum isa_type type;
};

/* Such a type is widened to a dword to be computed with. */
static inline bool is_narrow_integer(enum isa_type type)
{
    return !type_is_float(type) && type_size(type) < 4;
}

/* The type of which a truncated float is the top bits. Any other type is its own. */
static inline enum isa_type untruncated(enum isa_type type)
{
    return type == TYPE_BF || type == TYPE_TF32 ? TYPE_F : type == TYPE_BF8 ? TYPE_HF : type;
}

/* ---- lower.c: operands and types ---- */

/* Appends a uop. Its output is a new temporary. */
struct value emu_lower_uop(struct lowering *lowering, uop_handler *handler, enum isa_type type,
                           const struct value *inputs, unsigned input_count, uint64_t constant);
struct value emu_lower_constant(struct lowering *lowering, enum isa_type type, uint64_t bits);
/* The operand's bits as they are. */
struct value emu_lower_fetch(struct lowering *lowering, const struct operand *source);
/* As movi reads it: from one register, with an address for each channel. */
struct value emu_lower_fetch_indexed(struct lowering *lowering, const struct operand *source);
/* The operand as a `type`, with its modifiers applied. */
struct value emu_lower_source(struct lowering *lowering, const struct operand *source,
                              enum isa_type type, enum arithmetic arithmetic);
struct value emu_lower_convert(struct lowering *lowering, struct value value, enum isa_type type);
/* A computed value in the destination's type, saturated if that is asked for. */
struct value emu_lower_result(struct lowering *lowering, struct value value,
                              const struct operand *destination);
/* Writes the enabled channels, and returns where the value can be read from then on. */
struct value emu_lower_store(struct lowering *lowering, struct value value,
                             const struct operand *destination);

/* Copies the bits in one uop, if both operands have the same stride and that can be done. */
bool emu_lower_move_in_cells(struct lowering *lowering, const struct operand *source,
                             const struct operand *destination);

/* ---- lower.c: masks ---- */

/* Narrows the channels that write to those of `allowed`, and to those whose predicate holds. */
void emu_lower_enable(struct lowering *lowering, uint32_t allowed, bool predicated);
struct mask emu_lower_predicate(struct lowering *lowering);
/* With a handler from emu_uop_compare. The result goes to the flag register if that is asked for,
 * and only the enabled channels have one. */
struct mask emu_lower_compare(struct lowering *lowering, uop_handler *handler,
                              const struct value inputs[2], bool sets_flag);
/* After the last uop. */
void emu_lower_end(struct lowering *lowering);

/* ---- lower-instruction.c: what each instruction means ---- */

bool emu_lower_knows(const struct decoded *decoded);
/* As does a mov to null, which IGC emits to wait for the load that fills its source. */
bool emu_only_waits(const struct decoded *decoded);
/* Lowers the whole of a known instruction. False if it cannot be done with these operands. */
bool emu_lower_instruction(struct lowering *lowering);

#endif
