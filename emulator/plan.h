/* Builds the list of steps for one arithmetic instruction. */
#ifndef EMULATOR_PLAN_H
#define EMULATOR_PLAN_H

#include "emulator/step.h"

#define MAX_STEPS 40

struct plan {
    /* Set by the caller; the rest begins as zeros. */
    const struct syntax *syntax;
    const struct emu_device *device;
    /* The instruction's own address. */
    uint32_t address;
    /* The cr0.0 to plan for, and whether every channel is known to be enabled. */
    uint32_t mode;
    bool all_enabled;

    /* The bits of cr0.0 on which the result depends. */
    uint32_t mode_used;
    /* A type has no handler, or the steps do not fit. Later calls are harmless. */
    bool failed;
    /* A source overlaps the destination, so nothing may be written before all is read. */
    bool overlapping;
    unsigned temporaries_used, step_count;
    struct step steps[MAX_STEPS + 1];
};

/* A packed array in struct registers, with an element for each channel. */
struct value {
    uint16_t offset;
    enum type type;
};

/* ---- plan.c: operands and types ---- */

/* Appends a step. Its output is a new temporary. */
struct value emu_plan_step(struct plan *plan, step_handler *handler, enum type type,
                           const struct value *inputs, unsigned input_count, uint64_t constant);
struct value emu_plan_constant(struct plan *plan, enum type type, uint64_t bits);
/* The operand's bits as they are. */
struct value emu_plan_fetch(struct plan *plan, const struct operand *source);
/* The operand as a `type`, with its modifiers applied. */
struct value emu_plan_source(struct plan *plan, const struct operand *source, enum type type,
                             enum arithmetic arithmetic);
struct value emu_plan_convert(struct plan *plan, struct value value, enum type type);
/* A computed value in the destination's type, saturated if that is asked for. */
struct value emu_plan_result(struct plan *plan, struct value value,
                             const struct operand *destination);
/* Writes the enabled channels, and returns where the value can be read from then on. */
struct value emu_plan_store(struct plan *plan, struct value value,
                            const struct operand *destination);
void emu_plan_write_flag(struct plan *plan, struct value mask);

/* ---- plan-instruction.c: what each instruction means ---- */

bool emu_plan_knows(const struct syntax *syntax);
/* Plans the whole of a known instruction. False if it cannot be done with these operands. */
bool emu_plan_instruction(struct plan *plan);

#endif
