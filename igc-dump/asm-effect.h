/* A small summary of one instruction of an `.asm` listing, for following values through the general
 * registers. It joins what isa/ says of the text with what IGC's comment says of spills. */
#ifndef IGC_DUMP_ASM_EFFECT_H
#define IGC_DUMP_ASM_EFFECT_H

#include "igc-dump/asm-text.h"
#include "isa/opcode.h"

enum {
    ASM_READ_LIMIT = 3,
    /* The accumulators count as registers, from this one on. */
    ASM_FIRST_ACCUMULATOR = 512,
    ASM_REGISTER_LIMIT = ASM_FIRST_ACCUMULATOR + 16,
};

enum __attribute__((packed)) asm_operand_kind {
    ASM_NO_OPERAND, /* or one that is neither a general register nor an accumulator */
    ASM_REGISTER,
    ASM_INDIRECT,
    ASM_IMMEDIATE,
};

struct asm_operand {
    uint32_t address; /* in bytes from the start of r0 */
    uint32_t size;    /* of an element; 0 if unknown */
    uint32_t stride;  /* in bytes between channels */
    enum asm_operand_kind kind;
    bool is_float, is_signed;
    uint64_t bits; /* of an immediate, extended as its type says */
};

enum asm_transfer {
    ASM_NO_TRANSFER,
    ASM_MOVE,  /* an unconditional mov of `source`, without any modifier */
    ASM_SPILL, /* of `span` bytes from `source` to `slot` */
    ASM_FILL,  /* from `slot` to `destination` */
};

struct asm_effect {
    char mnemonic[8]; /* up to its first dot */
    uint32_t first_lane, lane_count;
    bool ignores_mask, is_predicated, is_message;
    bool is_span_a_bound;     /* fewer bytes may be written */
    bool spoils_accumulators; /* it may leave anything in any of them */
    struct asm_operand destination, source;
    uint32_t reads[ASM_READ_LIMIT]; /* where its source registers start; 0 after the last */
    uint32_t span;                  /* if not 0, the bytes written, whatever the lanes */
    enum asm_transfer transfer;
    uint32_t slot;    /* an offset in scratch memory */
    bool is_in_frame; /* which counts from the function's frame pointer */
    enum isa_flow flow;
    const char *target; /* a label, ended by white space; null if there is none */
};

/* For a string literal. Unlike strcmp it needs no call. */
#define ASM_EFFECT_IS(effect, literal) (memcmp((effect)->mnemonic, literal, sizeof(literal)) == 0)

/* Fills a zeroed `effect`. */
void asm_find_effect(struct asm_effect *effect, const struct asm_instruction *listed,
                     uint32_t grf_size);

static inline struct asm_effect asm_effect_of(const struct asm_instruction *listed,
                                              uint32_t grf_size)
{
    struct asm_effect effect = {0};
    asm_find_effect(&effect, listed, grf_size);
    return effect;
}

/* A copy of the listing's labels, for asm_find_target. */
const struct asm_label *asm_sort_labels(const struct asm_text *listing, struct arena *arena);
/* The position of the instruction to which a branch or a call leads; else ASM_NO_INDEX. */
uint32_t asm_find_target(const struct asm_text *listing, const struct asm_label *labels,
                         const struct asm_effect *effect);

#endif
