/* One instruction as a record, read from the text that libiga prints. */
#ifndef EMULATOR_SYNTAX_H
#define EMULATOR_SYNTAX_H

#include "emulator/channels.h"
#include "emulator/emulator.h"

#define MAX_OPERANDS 5

enum operand_kind {
    OPERAND_NULL,
    OPERAND_REGISTER,
    /* Found through one address register. */
    OPERAND_INDIRECT,
    /* Each row of the region has its own address register. */
    OPERAND_INDIRECT_ROWS,
    OPERAND_IMMEDIATE,
    /* Eight 4-bit integers, or four 8-bit floats, as the type says. */
    OPERAND_PACKED,
    OPERAND_IP,
};

/* Channel i is element i / width * vertical + i % width * horizontal. */
struct region {
    uint8_t vertical, width, horizontal;
};

struct operand {
    enum operand_kind kind;
    enum type type;
    struct region region;
    bool negate, absolute, saturate;
    /* Of a message's second payload, in registers. */
    uint8_t length;
    /* In struct registers: the first element, or the address register. */
    int16_t offset;
    /* An immediate, extended to 64 bits, or the bytes to add to an address register. */
    uint64_t value;
};

enum condition {
    CONDITION_NONE,
    CONDITION_EQ,
    CONDITION_NE,
    CONDITION_LT,
    CONDITION_LE,
    CONDITION_GT,
    CONDITION_GE,
    /* The exact result does not fit the destination. */
    CONDITION_OVERFLOW,
    /* The first step of a division or root has already given the result. */
    CONDITION_EARLY_OUT,
};

struct syntax {
    struct channels channels;
    /* "math" and "sqt" for math.sqt. */
    char name[16], function[16];
    enum condition condition;
    /* The options EOT and AccWrEn. */
    bool ends_thread, writes_accumulator;
    unsigned operand_count;
    /* The destination is first, if there is one. */
    struct operand operands[MAX_OPERANDS];
};

/* Whatever else fails, the name is filled in if the text has one. */
bool emu_syntax_parse(struct syntax *syntax, const char *text, const struct gpu *gpu,
                      struct error *error);

/* The bytes from an operand's first element to the end of its last. */
int emu_operand_span(const struct operand *operand, unsigned channel_count);

#endif
