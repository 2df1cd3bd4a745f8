/* A program on its way into the host's code. x86-blocks.c makes functions of its arithmetic, and
 * x86-flow.c the code that calls those, with the loads and stores of x86-access.c between. */
#ifndef EMULATOR_X86_TRANSLATION_H
#define EMULATOR_X86_TRANSLATION_H

#include "emulator/thread.h"
#include "emulator/x86-allocator.h"

struct translation {
    struct emu_program *program;
    struct x86_code code;
    struct x86_allocator allocator;
    /* The label of the program's `resume`, or 0 if it gets none. */
    uint32_t resume;
};

/* Each instruction has these. */
enum label_kind {
    /* The functions of the block that begins there. */
    LABEL_WHOLE,
    LABEL_PARTIAL,
    /* Before and after the look for lanes that wait there. */
    LABEL_ARRIVE,
    LABEL_BEGIN,
    /* Leaves the instruction to the interpreter. */
    LABEL_LEAVE,
    /* Its rarer ways, which lie after all the common ones. */
    LABEL_MASKED,
    LABEL_NO_RUN,
    LABEL_NO_WINDOW,
    LABEL_KINDS,
};

static inline uint32_t label_of(const struct translation *translation,
                                const struct instruction *instruction, enum label_kind kind)
{
    return (instruction - translation->program->instructions) * LABEL_KINDS + kind;
}

static inline void jump_to(struct translation *translation, enum x86_condition condition,
                           const struct instruction *instruction, enum label_kind kind)
{
    x86_jump(&translation->code, condition, label_of(translation, instruction, kind));
}

/* Places a label for a rare way, and returns true, if anything leads there. */
static inline bool begin_rare(struct translation *translation,
                              const struct instruction *instruction, enum label_kind kind)
{
    x86_place(&translation->code, label_of(translation, instruction, kind));
    return x86_is_wanted(&translation->code, label_of(translation, instruction, kind));
}

/* A step is a block of arithmetic, or any other instruction. */
static inline unsigned step_length(const struct instruction *step)
{
    return step->block_length ? step->block_length : 1;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH_STEP(step, program)                                                               \
    for (struct instruction *step = (program)->instructions;                                       \
         step < (program)->instructions + (program)->instruction_count; step += step_length(step))
/* NOLINTEND(bugprone-macro-parentheses) */

#define THREAD_FIELD(member) x86_field(offsetof(struct emu_thread, member))

void x86_translate_flow(struct translation *translation);
/* Once the code is mapped. */
void x86_install_flow(struct translation *translation);
/* Goes to the instruction's LABEL_MASKED unless all those lanes are active. */
void x86_require_lanes(struct translation *translation, const struct instruction *instruction,
                       uint32_t lanes);
/* Puts into eax a bit for each channel whose predicate holds. That must be a plain one, or none. */
void x86_load_predicate(struct x86_code *code, const struct isa_channels *channels);

static inline bool has_plain_predicate(const struct isa_channels *channels)
{
    return channels->predicate <= PREDICATE_EACH && !channels->group_size;
}

/* For a send that has a direct_access and a plain predicate: its common way, and its rarer ones.
 * Both count the windows that they use in `window_count`. */
void x86_translate_access(struct translation *translation, const struct instruction *send);
void x86_translate_rare_access(struct translation *translation, const struct instruction *send);

#endif
