/* What an instruction's mnemonic says of it, whatever its operands. */
#ifndef ISA_OPCODE_H
#define ISA_OPCODE_H

#include <stdbool.h>
#include <stdint.h>

enum __attribute__((packed)) isa_kind {
    /* A destination and its sources. So is any mnemonic that is not known. */
    ISA_ARITHMETIC,
    /* nop, and the sync instructions that only wait for the scoreboard. */
    ISA_WAIT,
    /* The second half of a barrier, which waits for the other threads. */
    ISA_BARRIER,
    ISA_BRANCH,
    /* A message with its descriptors: `send.ugm r3 r4 null:0 0x0 0x02100580`. */
    ISA_SEND,
    /* A message as IGC's listings spell it out: `load.ugm.d32.a64 r3:1 [r4:2]`. */
    ISA_LOAD_STORE,
};

enum isa_flow {
    ISA_FLOW_NEXT,
    ISA_FLOW_JUMP,    /* all lanes go together */
    ISA_FLOW_DIVERGE, /* each lane goes its own way, and waits there for the others */
    ISA_FLOW_BREAK,   /* the same, to the instruction after the target */
    ISA_FLOW_CALL,
    ISA_FLOW_END, /* of the thread or of a function */
};

/* Bits of isa_opcode.traits. */
enum {
    ISA_NO_DESTINATION = 1 << 0,
    /* Without a predicate, no lane goes on to the next instruction. */
    ISA_NO_FALL_THROUGH = 1 << 1,
    /* Its condition modifier chooses a source, and sets no flag. */
    ISA_SELECTS = 1 << 2,
    /* These use an accumulator without naming it. */
    ISA_READS_ACCUMULATOR = 1 << 3,
    ISA_WRITES_ACCUMULATOR = 1 << 4,
    /* A part of an IEEE division or square root, which keeps extra bits in the accumulators. */
    ISA_MATH_MACRO = 1 << 5,
    /* A second result follows the first, from the next register on. */
    ISA_TWO_RESULTS = 1 << 6,
    ISA_MATRIX = 1 << 7,
};

struct isa_opcode {
    /* The mnemonic up to a dot or an underscore. */
    char stem[8];
    enum isa_kind kind;
    /* The operand, counted from 1, that says where the lanes that branch go; 0 if none does. */
    uint8_t target;
    uint16_t traits;
    enum isa_flow flow;
    /* If not null, the entry is for this function of the opcode alone. */
    const char *function;
};

/* `mnemonic` is followed by its function, if it has one, and then by a blank or a NUL. Never
 * null. */
const struct isa_opcode *isa_opcode_find(const char *mnemonic);

static inline bool isa_is_message(const struct isa_opcode *opcode)
{
    return opcode->kind == ISA_SEND || opcode->kind == ISA_LOAD_STORE;
}

#endif
