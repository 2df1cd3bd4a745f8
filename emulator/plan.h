/* Builds the list of steps for one arithmetic instruction. */
#ifndef EMULATOR_PLAN_H
#define EMULATOR_PLAN_H

#include "emulator/constants.h"

#define MAX_STEPS 40

/* A bit for each channel, from bit `shift` of a dword up. */
struct mask {
    step_place place;
    uint8_t shift;
};

struct plan {
    /* Set by the caller; the rest begins as zeros. */
    const struct syntax *syntax;
    const struct gpu *gpu;
    /* NULL once the program may be running. Immediates then take a step each. */
    struct constants *constants;
    /* The instruction's own address. */
    uint32_t address;
    /* The cr0.0 to plan for, and whether it is known that no branch has masked a channel off. */
    uint32_t mode;
    bool all_active;

    /* The channels that write, unless all do. */
    bool is_masked;
    struct mask enabled;
    /* The bits of cr0.0 on which the result depends. */
    uint32_t mode_used;
    /* A type has no handler, or the steps do not fit. Later calls are harmless. */
    bool failed;
    /* A source overlaps the destination, so nothing may be written before all is read. */
    bool overlapping;
    unsigned temporaries_used, step_count;
    /* If not 0, the steps after these are left out when the predicate enables no channel. */
    unsigned steps_always_run;
    /* The last is emu_step_end, which is not counted. */
    struct step steps[MAX_STEPS + 1];
};

/* A packed array, with an element for each channel. */
struct value {
    step_place offset;
    enum isa_type type;
};

/* Such a type is widened to a dword to be computed with. */
static inline bool is_narrow_integer(enum isa_type type)
{
    return !type_is_float(type) && type_size(type) < 4;
}

/* ---- plan.c: operands and types ---- */

/* Appends a step. Its output is a new temporary. */
struct value emu_plan_step(struct plan *plan, step_handler *handler, enum isa_type type,
                           const struct value *inputs, unsigned input_count, uint64_t constant);
struct value emu_plan_constant(struct plan *plan, enum isa_type type, uint64_t bits);
/* The operand's bits as they are. */
struct value emu_plan_fetch(struct plan *plan, const struct operand *source);
/* As movi reads it: from one register, with an address for each channel. */
struct value emu_plan_fetch_indexed(struct plan *plan, const struct operand *source);
/* The operand as a `type`, with its modifiers applied. */
struct value emu_plan_source(struct plan *plan, const struct operand *source, enum isa_type type,
                             enum arithmetic arithmetic);
struct value emu_plan_convert(struct plan *plan, struct value value, enum isa_type type);
/* A computed value in the destination's type, saturated if that is asked for. */
struct value emu_plan_result(struct plan *plan, struct value value,
                             const struct operand *destination);
/* Writes the enabled channels, and returns where the value can be read from then on. */
struct value emu_plan_store(struct plan *plan, struct value value,
                            const struct operand *destination);

/* ---- plan.c: masks ---- */

/* Narrows the channels that write to those of `allowed`, and to those whose predicate holds. */
void emu_plan_enable(struct plan *plan, uint32_t allowed, bool predicated);
struct mask emu_plan_predicate(struct plan *plan);
/* With a handler from emu_step_compare. The result goes to the flag register if that is asked for,
 * and only the enabled channels have one. */
struct mask emu_plan_compare(struct plan *plan, step_handler *handler, const struct value inputs[2],
                             bool sets_flag);
/* After the last step. */
void emu_plan_end(struct plan *plan);

/* ---- plan-instruction.c: what each instruction means ---- */

bool emu_plan_knows(const struct syntax *syntax);
/* Plans the whole of a known instruction. False if it cannot be done with these operands. */
bool emu_plan_instruction(struct plan *plan);

#endif
