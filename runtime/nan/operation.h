/* One traced operation on floats, with its operands as numbers. */
#ifndef RUNTIME_NAN_OPERATION_H
#define RUNTIME_NAN_OPERATION_H

#include "base/buffer.h"
#include "emulator/trace.h"
#include "runtime/nan/floats.h"

/* A float within a traced value, which may hold several, or only the upper half of one. */
struct float_piece {
    uint32_t value;
    /* The byte after its last. */
    uint8_t end;
    enum isa_type type;
};

static inline uint64_t piece_bits(const struct emu_trace *trace, struct float_piece piece)
{
    return float_align(emu_trace_value(trace, piece.value)->bits, piece.end, piece.type);
}

static inline enum float_class piece_class(const struct emu_trace *trace, struct float_piece piece)
{
    return float_classify(piece_bits(trace, piece), piece.type);
}

/* Those of dpas: a row and a column of 16, and the addend; or an atomic operation's of all lanes.
 */
#define OPERATION_MAX_OPERANDS 68

struct float_operand {
    /* Its value is 0 for an immediate. */
    struct float_piece piece;
    /* With its modifiers applied. */
    double number;
    bool is_negated;
};

struct float_operation {
    /* The instruction's, such as "add" or "math.sqt"; or "atomic"; or a function's. */
    char name[24];
    bool is_function;
    /* They are values that the function's line has read, and may not be its arguments. */
    bool has_loose_operands;
    enum isa_type type;
    double result;
    unsigned count;
    struct float_operand operands[OPERATION_MAX_OPERANDS];
};

enum operation_kind {
    /* It moves bits, or is an integer's. */
    OPERATION_ON_BITS,
    OPERATION_ON_FLOATS,
    /* A comparison, or a conversion from a float: whatever it looks like, it is an integer. */
    OPERATION_TO_INTEGER,
};

/* Fills `operation` only for OPERATION_ON_FLOATS. */
enum operation_kind operation_read(const struct emu_trace *trace, const struct emu_program *program,
                                   uint32_t value, struct float_operation *operation);
/* Appends it as in "0 * inf = nan". */
void operation_put(const struct float_operation *operation, struct buffer *text);

#endif
