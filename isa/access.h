/* Which bytes of the registers an instruction reads and writes. A new instruction says that here,
 * and in its entry in opcode.c. */
#ifndef ISA_ACCESS_H
#define ISA_ACCESS_H

#include "isa/instruction.h"

/* Each operand, two flags and two accumulators. */
#define ISA_MAX_ACCESSES (ISA_MAX_OPERANDS + 4)

/* `count` elements of `size` bytes, which `region` lays out from `offset` on. A message's elements
 * are whole registers. Predicates and masks may leave some of them out, and nothing is checked
 * against the size of the file. */
struct isa_access {
    /* Null for a flag or an accumulator that no operand names. */
    const struct isa_operand *operand;
    uint32_t offset;
    uint16_t count, size;
    struct isa_region region;
    enum isa_file file;
    bool is_write;
    /* Element i belongs to channel i. */
    bool is_per_channel;
    /* The text does not tell how many elements there are, and `count` is the most. */
    bool is_upper_bound;
};

/* For an operand that is a register, or is found through one. An indirect operand gives the read of
 * its address registers, and may besides touch any general register. */
struct isa_access isa_operand_access(const struct isa_instruction *instruction,
                                     const struct isa_operand *operand, uint32_t grf_size);

/* Stores the accesses of the flags, the operands and the implicit accumulators, in that order, and
 * returns how many there are. */
size_t isa_accesses(const struct isa_instruction *instruction, uint32_t grf_size,
                    struct isa_access accesses[ISA_MAX_ACCESSES]);

/* dpas computes D = C + A x B, and names them in the order D, C, B, A. D and C have a column for
 * each channel. They and A are packed by rows. B has a dword for each channel, which holds the next
 * elements down that column, and then the next such row of dwords. */
enum {
    ISA_MATRIX_D,
    ISA_MATRIX_C,
    ISA_MATRIX_B,
    ISA_MATRIX_A,
    ISA_MATRIX_OPERANDS,
};

struct isa_matrix {
    /* Of A. The rows are the repeat count. */
    uint8_t rows, columns;
    /* The bytes of A that the thread's own registers hold. dpasw takes the rest from those of the
     * thread that it is fused with. */
    uint16_t own_size;
};

/* For an instruction with the trait ISA_MATRIX. False if the text does not give a valid shape. */
bool isa_matrix_shape(const struct isa_instruction *instruction, uint32_t grf_size,
                      struct isa_matrix *matrix);

/* Whether isa_accesses gives an accumulator that no operand names. */
static inline bool isa_has_implicit_accumulator(const struct isa_instruction *instruction)
{
    return instruction->writes_accumulator ||
           instruction->opcode->traits &
               (ISA_READS_ACCUMULATOR | ISA_WRITES_ACCUMULATOR | ISA_MATH_MACRO);
}

/* The registers in a send's result. The field's largest number, 31, also stands for 32. */
static inline unsigned isa_result_length(uint32_t descriptor)
{
    unsigned length = descriptor >> 20 & 31;
    return length + (length == 31);
}

/* Before dg2, the registers in a send's second payload. */
static inline unsigned isa_data_length(uint32_t extended_descriptor)
{
    return extended_descriptor >> 6 & 31;
}

#endif
