/* Stage: maps the machine code to the IR.
 * Reads:    the listing, the vISA text, the `.visa.ll` files and `_codegen.ll`.
 * Produces: the rebuild's `code`, `functions` and `kernel`, and a value_info for each IR value. */
#ifndef DWARF_REBUILD_CODE_H
#define DWARF_REBUILD_CODE_H

#include "dwarf/rebuild/context.h"
#include "dwarf/rebuild/values.h"
#include "igc-dump/asm-effect.h"

#define NO_INSTRUCTION UINT32_MAX

/* One machine instruction. It is referred to by its index in the rebuild's `code`. */
struct instruction {
    uint32_t offset, visa_index;
    struct asm_effect effect;
    uint32_t target; /* of a branch or a direct call; else NO_INSTRUCTION */
    bool is_loop_header;
    struct machine_function *function; /* null if its function has no IR */
    struct llvm_value *value;          /* that it was emitted for; may be null */
    uint32_t position;                 /* the IR values before this one have taken effect */
    bool has_no_position; /* lanes pass it on their way to different places in the IR */
    /* lines.h */
    struct instance *instance;
    uint32_t line;
    uint32_t line_position; /* like `position`, for the IR value from which it took its line */
    uint32_t point;         /* of that line, in the function's graph; may be NO_POINT */
    bool starts_line;       /* a debugger stops here for that line */
    bool is_not_stmt;       /* the lanes that execute it need not be on that line */
    /* kept.h */
    bool is_event;
    uint32_t kept_state;
    /* registers.h */
    ARRAY(struct residence) results; /* the tracked values that it finishes computing */
};

struct numbered_value {
    uint32_t visa_index;
    struct llvm_value *value;
};

/* A function of the machine code that has IR. Most stages take one at a time. */
struct machine_function {
    struct function *base; /* as the builder found it */
    struct llvm_function *ir;
    struct index_range code;
    struct index_range *block_code;        /* by IR block: a range that has all its instructions */
    ARRAY(struct numbered_value) numbered; /* the values that have vISA code, ascending */
    ARRAY(struct llvm_value *) callers;
    /* kept.h */
    bool is_kept;
    /* scopes.h */
    const struct model_scope *claimed;  /* its scopes and variables as IGC's DWARF has them */
    ARRAY(struct instance *) instances; /* the first is the function itself */
    /* variables.h */
    ARRAY(struct version *) versions;
    ARRAY(struct variable *) variables;
    /* flow.h */
    struct flow_graph graph;
    ARRAY(struct point_info) points; /* by node of that graph */
    /* records.h */
    bool has_records;
    bool is_in_order; /* no optimiser has run, so the code follows the source */
    /* loops.h */
    ARRAY(struct loop *) loops;     /* inner ones first */
    struct loop **block_loops;      /* by IR block: the innermost around it; may be null */
    struct index_range *loop_nests; /* by rank: the outermost loop around a block, or itself */
    struct loop_fate *loop_fates;   /* by loop of the graph */
    /* points.h */
    struct progress *progress; /* by IR block, at its end */
    /* recovery.h */
    ARRAY(struct private_store) stores; /* ascending by offset; found when first needed */
};

void read_code(struct rebuild *rebuild);

/* The index of the first instruction at or after an offset. */
uint32_t instruction_at(const struct rebuild *rebuild, uint32_t offset);
/* Whether it is a `join` or an `endif`, where lanes that have diverged come together again. */
bool is_join(const struct instruction *instruction);
bool is_else(const struct instruction *instruction);

/* Whether it ends a basic block, which a call does not. */
static inline bool is_branch(const struct instruction *instruction)
{
    return instruction->effect.flow != ISA_FLOW_NEXT && instruction->effect.flow != ISA_FLOW_CALL;
}

/* Makes `range`, which may be empty, take in another. */
void widen_range(struct index_range *range, uint32_t begin, uint32_t end);

/* Leaves of `range` what is also in another. */
static inline void narrow_range(struct index_range *range, uint32_t begin, uint32_t end)
{
    range->begin = begin > range->begin ? begin : range->begin;
    range->end = end < range->end ? end : range->end;
}

/* Whether its graph has more than an entry and an exit. */
static inline bool has_source(const struct machine_function *function)
{
    return function->graph.nodes.count > 2;
}

#endif
