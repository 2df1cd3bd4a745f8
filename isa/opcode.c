#include "isa/opcode.h"

#include <endian.h>
#include <string.h>

#include "base/array.h"
#include "base/text.h"

#define BRANCH(name, how, operand, more)                                                           \
    {                                                                                              \
        name, ISA_BRANCH, operand, ISA_NO_DESTINATION | (more), .flow = (how)                      \
    }

/* Plain arithmetic needs no entry, but the commonest are found sooner with one. */
static const struct isa_opcode opcodes[] = {
    {"mov", .kind = ISA_ARITHMETIC},
    {"add", .kind = ISA_ARITHMETIC},
    {"sel", .traits = ISA_SELECTS},
    {"csel", .traits = ISA_SELECTS},
    {"addc", .traits = ISA_WRITES_ACCUMULATOR},
    {"subb", .traits = ISA_WRITES_ACCUMULATOR},
    {"mac", .traits = ISA_READS_ACCUMULATOR},
    {"mach", .traits = ISA_READS_ACCUMULATOR | ISA_WRITES_ACCUMULATOR},
    {"macl", .traits = ISA_READS_ACCUMULATOR | ISA_WRITES_ACCUMULATOR},
    {"madw", .traits = ISA_WRITES_ACCUMULATOR | ISA_TWO_RESULTS},
    {"madm", .traits = ISA_MATH_MACRO},
    {"math", .traits = ISA_MATH_MACRO, .function = "invm"},
    {"math", .traits = ISA_MATH_MACRO, .function = "rsqtm"},
    {"math", .traits = ISA_TWO_RESULTS, .function = "idiv"},
    {"dpas", .traits = ISA_MATRIX},
    {"dpasw", .traits = ISA_MATRIX},
    {"nop", ISA_WAIT, .traits = ISA_NO_DESTINATION},
    {"sync", ISA_WAIT, .traits = ISA_NO_DESTINATION, .function = "nop"},
    {"sync", ISA_WAIT, .traits = ISA_NO_DESTINATION, .function = "allrd"},
    {"sync", ISA_WAIT, .traits = ISA_NO_DESTINATION, .function = "allwr"},
    {"sync", ISA_BARRIER, .traits = ISA_NO_DESTINATION, .function = "bar"},
    {"sync", .traits = ISA_NO_DESTINATION},
    {"wait", ISA_BARRIER, .traits = ISA_NO_DESTINATION},
    {"send", .kind = ISA_SEND},
    {"sends", .kind = ISA_SEND},
    {"sendc", .kind = ISA_SEND},
    {"sendsc", .kind = ISA_SEND},
    /* Xe3p's send gives the length beside each payload, and not in a descriptor. */
    {"sendg", .kind = ISA_LOAD_STORE},
    {"load", .kind = ISA_LOAD_STORE},
    {"atomic", .kind = ISA_LOAD_STORE},
    {"store", ISA_LOAD_STORE, .traits = ISA_NO_DESTINATION},
    {"call", ISA_BRANCH, 2, .flow = ISA_FLOW_CALL},
    {"calla", ISA_BRANCH, 2, .flow = ISA_FLOW_CALL},
    BRANCH("ret", ISA_FLOW_END, 0, ISA_NO_FALL_THROUGH),
    BRANCH("jmpi", ISA_FLOW_JUMP, 1, ISA_NO_FALL_THROUGH),
    BRANCH("goto", ISA_FLOW_DIVERGE, 2, ISA_NO_FALL_THROUGH),
    BRANCH("join", ISA_FLOW_NEXT, 0, 0),
    BRANCH("if", ISA_FLOW_DIVERGE, 1, 0),
    BRANCH("else", ISA_FLOW_DIVERGE, 2, ISA_NO_FALL_THROUGH),
    BRANCH("endif", ISA_FLOW_NEXT, 0, 0),
    BRANCH("while", ISA_FLOW_DIVERGE, 1, 0),
    BRANCH("cont", ISA_FLOW_DIVERGE, 2, 0),
    BRANCH("break", ISA_FLOW_BREAK, 2, 0),
    BRANCH("halt", ISA_FLOW_NEXT, 0, 0),
    BRANCH("brc", ISA_FLOW_JUMP, 0, 0),
    BRANCH("brd", ISA_FLOW_JUMP, 0, 0),
};

static bool has_function(const char *text, const char *function)
{
    return *text == '.' && text_starts_with(text + 1, function) &&
           text_word_end(text) == text + 1 + strlen(function);
}

const struct isa_opcode *isa_opcode_find(const char *mnemonic)
{
    static const struct isa_opcode arithmetic = {.kind = ISA_ARITHMETIC};
    /* This runs for each instruction of a listing, so a stem is compared as one number. */
    uint64_t stem = 0;
    const char *end = mnemonic;
    for (unsigned shift = 0; shift < 64 && *end >= '0' && *end != '_'; shift += 8)
        stem |= (uint64_t)*end++ << shift;
    stem = htole64(stem);
#pragma GCC unroll 64
    for (size_t i = 0; i < COUNT_OF(opcodes); i++)
        if (memcmp(opcodes[i].stem, &stem, sizeof stem) == 0 &&
            (!opcodes[i].function || has_function(end, opcodes[i].function)))
            return &opcodes[i];
    return &arithmetic;
}
