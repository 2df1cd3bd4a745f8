/* LLVM IR as IGC prints it: `_codegen.ll`, `_beforeUnification.ll` and `.visa.ll`. */
#ifndef IGC_DUMP_LLVM_TEXT_H
#define IGC_DUMP_LLVM_TEXT_H

#include <stdint.h>

#include "base/array.h"
#include "base/error.h"

#define LLVM_NONE UINT32_MAX

enum {
    LLVM_CONSTANT_SPACE = 2,
    LLVM_LOCAL_SPACE = 3,
};

/* Packed, so that a type fits one register. */
enum __attribute__((packed)) llvm_class {
    LLVM_OTHER_TYPE, /* void, a named struct, an array, a label */
    LLVM_INTEGER,
    LLVM_FLOAT,
    LLVM_POINTER,
};

/* A scalar, or a vector or literal struct of `count` equal scalars. */
struct llvm_type {
    enum llvm_class class;
    uint16_t bits, count;
    uint16_t space; /* of a pointer */
};

enum llvm_operand_kind {
    LLVM_UNKNOWN, /* undef, a global or a constant expression */
    LLVM_NUMBER,  /* also null and zeroinitializer */
    LLVM_VALUE,
    LLVM_BLOCK,
};

struct llvm_operand {
    enum llvm_operand_kind kind;
    struct llvm_type type;
    union {
        uint64_t bits;
        struct llvm_value *value;
        struct llvm_block *block;
        const char *name; /* only while the function is being parsed */
    };
};

/* Opcodes that are told apart often. `word` has the others. */
enum llvm_opcode {
    LLVM_OPERATION,
    LLVM_ARGUMENT,
    LLVM_PHI, /* its operands are value, block, value, block ... */
    LLVM_CALL,
    LLVM_STORE,
    LLVM_DEBUG_VALUE,
    LLVM_DEBUG_DECLARE,
};

struct llvm_value {
    const char *name;      /* without `%` and quotes; may be empty */
    char word[16];         /* the opcode as printed */
    const char *detail;    /* a callee without its `@`, a comparison's predicate or a DIExpression's
                              operations; else empty */
    const char *intrinsic; /* what follows `llvm.genx.GenISA.` in a callee; else null */
    struct llvm_type type;
    enum llvm_opcode opcode;
    uint32_t operand_count;
    struct llvm_operand *operands;
    uint32_t location, variable; /* metadata numbers, or LLVM_NONE */
    uint32_t visa_index;         /* of the first vISA instruction made for it, or LLVM_NONE */
    uint32_t position;           /* among its function's `values` */
    struct llvm_block *block;
    void *data; /* for the caller's own use */
};

struct llvm_block {
    const char *name;
    uint32_t number;     /* among its function's `blocks` */
    uint32_t begin, end; /* positions; the last is the terminator */
    ARRAY(struct llvm_block *) successors, predecessors;
    uint32_t rank; /* in reverse post-order; LLVM_NONE if it cannot be reached */
};

struct llvm_function {
    const char *name;
    uint32_t subprogram; /* metadata number, or LLVM_NONE */
    ARRAY(char *) lines; /* its header, then its body */
    /* The rest is filled by llvm_parse_function. The arguments are the first values, and belong to
     * the first block. */
    struct llvm_value *values;
    uint32_t value_count, argument_count;
    struct llvm_block *blocks;
    uint32_t block_count;
    ARRAY(struct llvm_block *) order; /* by rank */
};

struct llvm_module {
    ARRAY(struct llvm_function) functions;
    ARRAY(const char *) globals; /* the line that defines each variable */
    bool ends_in_function;
    size_t metadata_used;         /* the functions refer to at least so many nodes */
    ARRAY(const char *) metadata; /* by number: what follows `=` and `distinct`; may be null */
};

/* Cuts `text`, which may be null, into lines, to which the zeroed `module` then points. Anything
 * that is not understood is left out. Only `arena` tells whether memory ran out. */
void llvm_parse_module(char *text, struct arena *arena, struct llvm_module *module);
/* False if the text, of `size` bytes, was cut. A `.visa.ll` never has the metadata that it uses. */
bool llvm_check_whole(const struct llvm_module *module, size_t size, bool has_metadata,
                      struct error *error);
/* Null if there is none. */
struct llvm_function *llvm_find_function(const struct llvm_module *module, const char *name);
/* May be repeated. False if the body is not whole. */
bool llvm_parse_function(struct llvm_function *function, struct arena *arena);
/* Takes the vISA indices from the same function in a `.visa.ll`; false if the two differ. */
bool llvm_take_indices(struct llvm_function *function, const struct llvm_function *numbered);

/* The previous instruction in its basic block, or the terminator of the block's only predecessor;
 * else null. */
const struct llvm_value *llvm_previous(const struct llvm_value *value);
/* The operand of a phi for a predecessor; null if there is none. */
const struct llvm_operand *llvm_incoming(const struct llvm_value *phi,
                                         const struct llvm_block *from);

#endif
