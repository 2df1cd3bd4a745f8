/* Rebuilds scopes and variables from the IR, the vISA text, the listing and the Python source.
 * Private to dwarf/; docs/debug-info.md explains the evidence.
 *
 * Three questions are answered apart, and joined for every machine instruction:
 *   which IR value or stack slot does a variable have here?   events.c, bindings.c
 *   would the source show that value on this line?             currency.c
 *   which registers hold that value now?                       definitions.c, registers.c
 *
 * As in the builder, running out of memory just leaves something out. */
#ifndef DWARF_REBUILD_REBUILD_H
#define DWARF_REBUILD_REBUILD_H

#include <search.h>
#include <stdio.h>

#include "dwarf/read/builder.h"
#include "dwarf/source/c-source.h"
#include "dwarf/source/python-source.h"
#include "igc-dump/asm-effect.h"
#include "igc-dump/llvm-metadata.h"

#define NO_INSTRUCTION UINT32_MAX
#define UNKNOWN_LINE (UINT32_MAX / 4)

enum {
    WORD_SIZE = 4,
    PART_LIMIT = 64, /* words of one variable */
    SLOT_LIMIT = 3,  /* stack slots that hold it at once */
    /* Scratch memory is addressed as if it followed the registers. */
    SCRATCH_ADDRESS = 1 << 24,
    FRAME_ADDRESS = 1 << 28,
};

/* ---- Values ---- */

enum slice_kind {
    SLICE_NONE,
    SLICE_WORD, /* word `number` of `value` */
    SLICE_SIGN, /* the sign of that word, in every bit */
    SLICE_CONSTANT,
};

/* At most four bytes of a value, traced back through casts, extracts and inserts. IGC splits and
 * joins 64-bit values freely, so only words keep their identity. */
struct slice {
    enum slice_kind kind;
    uint32_t number;
    struct llvm_value *value;
};

/* For each lane in `lanes`, an atom is at address + stride * lane. */
struct residence {
    struct slice slice;
    int32_t address;
    uint16_t stride, size;
    uint32_t lanes;
    uint32_t interval; /* while holdings are recorded: its position among them, from 1 */
};

/* A fact that is true before each of the steps from `begin` up to `end`. */
struct interval {
    uint32_t begin, end;
    struct residence residence;
    uint32_t last_read; /* the last of those steps that reads it there, or 0 */
};

/* What is known of one IR value. */
struct value_info {
    struct machine_function *function;
    struct instance *instance; /* null without a source line */
    uint32_t line;
    struct version *version;   /* that it describes */
    struct version *slot;      /* whose address it is */
    const struct part *halves; /* for a debug value that IGC lost: the two that it should have */
    const struct version *assigned_to; /* the first to which it is assigned */
    bool is_artificial;                /* it only zeroes or copies what Numba keeps for itself */
    bool is_moved;                     /* it runs where its line is not reached */
    bool is_tracked;                   /* the registers that hold it are tracked */
    uint32_t input;                    /* a kernel argument's address in the registers, or 0 */
    bool is_per_lane;                  /* likewise */
    ARRAY(struct interval) intervals;  /* ascending by `begin` */
};

static inline struct value_info *info_of(const struct llvm_value *value)
{
    return value->data;
}

/* ---- Code ---- */

/* One machine instruction. */
struct instruction {
    uint32_t offset, visa_index;
    struct asm_effect effect;
    uint32_t target;                   /* of a branch or a direct call; else NO_STEP */
    struct machine_function *function; /* null if its function has no IR */
    struct llvm_value *value;          /* that it was made for; may be null */
    uint32_t position;                 /* the values before this one have taken effect */
    uint32_t line_position; /* the same, for the first value that is really on its line */
    struct instance *instance;
    uint32_t line;
    bool is_loop_header;
    bool has_no_position; /* lanes pass it on the way to several places, so `position` says nothing
                           */
    bool is_not_stmt;     /* the lanes that run it are not on that line */
    ARRAY(struct residence) results; /* what it makes true */
};

struct index_range {
    uint32_t begin, end;
};

struct numbered_value {
    uint32_t visa_index;
    struct llvm_value *value;
};

struct loop {
    const struct llvm_block *header, *latch;
    const struct instance *owner; /* null if no line is known for it */
    uint32_t line, last_line;
    bool is_rotated;
};

/* A store to a known place in private memory. */
struct private_store {
    uint32_t offset;
    const struct llvm_value *store;
};

/* A function of the machine code, with its IR. */
struct machine_function {
    struct function *base;
    struct llvm_function *ir;
    struct index_range code;
    struct index_range *block_code;        /* by IR block: all its steps are within */
    ARRAY(struct numbered_value) numbered; /* ascending */
    ARRAY(struct llvm_value *) callers;
    ARRAY(struct loop) loops;
    struct index_range
        *loop_nests; /* by rank: the ranks of the outermost loop around a block, or its own */
    ARRAY(struct private_store) stores; /* ascending; found when first needed */
    const struct model_scope *claimed;  /* its scopes and variables as IGC's DWARF has them */
    ARRAY(struct instance *) instances; /* the first is the function itself; parents come first */
    ARRAY(struct version *) versions;
    ARRAY(struct variable *) variables;
};

/* ---- Scopes and variables ---- */

/* One scope: a function, one inlined call of a function, or a block. */
struct instance {
    struct model_scope *scope;
    struct machine_function *function;
    struct instance *parent;
    struct instance *ir_scope; /* for what Numba inlined: the function that the IR takes it for */
    uint32_t metadata;         /* of a function; else LLVM_NONE */
    uint32_t depth;
    bool is_shared; /* by several calls on one line, which the IR does not tell apart */
    ARRAY(struct instance *) closures;         /* of which it is the host */
    const struct python_source *source;        /* null if it is missing or stale */
    const struct python_function *definition;  /* likewise */
    uint32_t first_line, body_line, last_line; /* of what Numba inlined */
    ARRAY(struct model_range) ranges;
    struct index_range code; /* all of its own and its children's are within */
    ARRAY(struct variable *) variables;
    struct model_scope **child_link;
};

/* A private address: base + thread + offset + stride * lane. In a frame both values are null. */
struct affine_address {
    bool is_known;
    int64_t offset, stride;
    struct llvm_value *base;   /* the private buffer */
    struct llvm_value *thread; /* where the hardware thread's part of it starts */
};

/* A variable of the IR. Numba makes one for each assignment and each join: `acc`, `acc$1` ... */
struct version {
    const char *name;
    uint32_t metadata, line;
    struct version *next_of_metadata;
    struct instance *declared_in, *instance;
    struct variable *variable; /* null for a temporary */
    const struct model_type *type;
    const char *suffix; /* such as `$1$2`; may be empty */
    uint32_t number;    /* the first in that */
    bool is_phi;        /* it merges other versions, rather than is assigned */
    bool is_recovered;  /* halves.c has seen to it */
    bool is_in_memory;
    const struct llvm_operand *address; /* of that memory; may be null */
    struct affine_address affine;
    const struct model_variable *claimed; /* where IGC's DWARF says that it is, if that is safe */
};

struct part {
    uint32_t offset, size;
    struct slice slice;
};

/* A place in the source: just before or just after the statement that starts on a line. */
#define POINT_BEFORE(line) (2 * (line))
#define POINT_AFTER(line) (2 * (line) + 1)
#define POINT_LINE(point) ((point) / 2)

/* What a variable stands for over a stretch of IR. */
struct binding {
    const struct part *parts; /* ascending */
    uint32_t part_count;
    int64_t addend;
    const struct model_type *type;
    const struct version *version;
    const struct version *slots[SLOT_LIMIT]; /* whose memory holds it; the first was written last */
    uint32_t point; /* from which it holds; 0 if it is exact wherever it is bound */
    bool is_merged; /* it stands for several assignments */
    bool is_zero;
    bool may_be_stale; /* an unrolled loop has begun another turn, which may not record its own */
    bool is_induction; /* it holds only in the body of the loop at `point` */
    enum evidence evidence;
};

enum update_kind {
    UPDATE_BIND,
    UPDATE_FRAGMENT,  /* replaces some parts */
    UPDATE_COPY,      /* a store of the same value to one more slot */
    UPDATE_ZERO,      /* a zero that may be Numba's filler */
    UPDATE_ZERO_COPY, /* the same, but a copy if the variable is zero */
    UPDATE_KILL,
    UPDATE_ITERATION, /* of an unrolled loop */
};

struct update {
    uint32_t position;
    enum update_kind kind;
    struct binding binding;
    struct model_range fragment; /* of the variable's bytes */
};

/* The stores that together assign one version. */
struct store_group {
    struct version *version;
    const struct llvm_value *first, *last;
    uint64_t size;
    bool has_value;                 /* not all are zeros */
    bool is_declared;               /* right before them */
    const struct version *declared; /* since the last store */
};

/* The binding from one IR position on; null where there is none. */
struct span {
    uint32_t position;
    const struct binding *binding;
    bool is_lost; /* the variable has a value, but it is not known which */
};

/* A variable as the source has it. */
struct variable {
    struct model_variable *model;
    struct instance *instance;
    uint32_t parameter; /* counted from 1; 0 for a local */
    ARRAY(struct version *) versions;
    ARRAY(struct python_assignment) assignments; /* by line; bare without a Python source */
    const struct binding *argument;              /* its value on entry; may be null */
    bool is_reassigned, is_handle;
    uint16_t valid_bits; /* if not 0, only so many low bits of its computed values are right */
    ARRAY(struct update) updates;   /* ascending */
    bool is_unrolled;               /* one assignment is in the code several times */
    ARRAY(struct span) spans;       /* ascending, for the blocks whose ranks are in `window` */
    struct index_range window;      /* it is unbound before, and lost after */
    ARRAY(struct index_range) code; /* it is bound only within; ascending and apart */
    bool *is_recorded;              /* by assignment: the IR records it */
};

struct known_instance {
    uint32_t inlined_at;
    struct instance *instance;
    struct known_instance *next;
};

struct source_file {
    const struct model_file *file;
    const struct python_source *source; /* null if it is missing or stale */
    const struct c_source *c_source;    /* likewise */
};

struct rebuild {
    struct builder *builder;
    struct model *model;
    struct arena *scratch;
    const struct model_sources *sources;
    const struct llvm_module *module;
    uint32_t grf_size, simd_width;

    struct instruction *code;
    uint32_t instruction_count;
    ARRAY(struct machine_function *) functions;
    struct machine_function *kernel; /* null if it has no IR */

    struct metadata_cache {
        struct known_instance *scopes;
        struct version *versions;
        struct model_type *type;
        uint32_t open_at; /* 1 + the pointer depth at which that type is being read */
        const struct model_file *file;
    } * metadata; /* by number */
    ARRAY(struct source_file) source_files;
    ARRAY(const struct model_type *) number_types;
    uint32_t type_depth, pointer_depth;
    void *variables_by_name;  /* a search tree */
    struct llvm_module early; /* from before IGC changed it; read when first needed */
    bool has_read_early;
    struct model_note **note_link;
};

#define NEW(rebuild, type) ARENA_NEW((rebuild)->scratch, type)
#define NEW_ARRAY(rebuild, type, count)                                                            \
    ((type *)arena_alloc((rebuild)->scratch, count, sizeof(type)))
/* Appends the item, unless memory has run out. */
#define APPEND(rebuild, array, ...)                                                                \
    do {                                                                                           \
        __typeof__((array)->items) appended = ARRAY_PUSH((rebuild)->scratch, array);               \
        if (appended)                                                                              \
            *appended = __VA_ARGS__;                                                               \
    } while (0)
/* Visits the items of an ARRAY through `item`, a pointer. The array must not grow meanwhile. */
#define FOR_EACH(item, array)                                                                      \
    for (__typeof__(*(array)->items) *item =                                                       \
             (array)->items; /* NOLINT(bugprone-macro-parentheses) */                              \
         (item) && (item) < (array)->items + (array)->count; (item)++)

static inline bool has_failed(const struct rebuild *rebuild)
{
    return rebuild->scratch->failed || rebuild->model->arena.failed;
}

/* rebuild.c */
void add_note(struct rebuild *rebuild, struct model_note note);

/* code.c: makes the steps, and a unit for each function that has IR. */
void read_code(struct rebuild *rebuild);
/* The first step at or after an offset. */
uint32_t instruction_at(const struct rebuild *rebuild, uint32_t offset);
/* Whether waiting lanes wake there. */
bool is_join(const struct instruction *instruction);
bool is_else(const struct instruction *instruction);
void widen_range(struct index_range *range, uint32_t begin, uint32_t end);

/* atoms.c */
uint32_t word_count(struct llvm_type type);
uint32_t word_size(struct llvm_type type);
struct slice slice_of(const struct llvm_operand *operand, uint32_t word);
struct slice slice_of_value(struct llvm_value *value, uint32_t word);
bool slices_equal(struct slice left, struct slice right);
bool value_is(const struct llvm_value *value, const char *word);
bool is_intrinsic(const struct llvm_value *value, const char *name);
/* Null unless that operand exists and is a value. */
struct llvm_value *operand_value(const struct llvm_value *value, uint32_t operand);
/* The byte or the short that a value widens; null for any other value. */
const struct llvm_operand *narrow_operand(const struct llvm_value *value);
/* Appends the words of a value that starts at `offset` in a variable; returns the new count. */
uint32_t add_parts(struct part parts[PART_LIMIT], uint32_t count, uint32_t offset,
                   const struct llvm_operand *operand);

/* sources.c */
/* Unchecked; null if it cannot be read. */
const struct python_source *read_source_at(struct rebuild *rebuild, const char *recorded_path);
/* May be null. */
const struct c_source *find_c_source(struct rebuild *rebuild, const struct model_file *file);
/* Whether Numba or IGC made up the name. */
bool is_temporary(const char *name);
/* Gives an instance of a function its `source` and `definition`, if it has any. */
void attach_source(struct rebuild *rebuild, struct instance *instance);

/* types.c */
const struct model_file *file_of(struct rebuild *rebuild, uint32_t node);
const struct model_type *type_of(struct rebuild *rebuild, uint32_t node);
/* The type that Numba would call `float32` or `uint8`. */
const struct model_type *number_type(struct rebuild *rebuild, uint8_t encoding, uint64_t size);
/* Without typedefs and qualifiers. */
const struct model_type *plain_type(const struct model_type *type);
bool is_scalar(const struct model_type *type);

/* instances.c */
struct instance *add_instance(struct rebuild *rebuild, struct machine_function *function,
                              struct instance *parent, struct model_scope scope);
/* The scope of a metadata node, in the inlined call at a location, or in none. */
struct instance *instance_of(struct rebuild *rebuild, struct machine_function *function,
                             uint32_t scope, uint32_t inlined_at);
/* A DILocation, or the call of the library's function that it has been inlined from. */
uint32_t outside_library(struct rebuild *rebuild, uint32_t location);
void find_instances(struct rebuild *rebuild, struct machine_function *function);
/* Itself, or the function around a block. */
const struct instance *function_of(const struct instance *instance);
/* The line of `outer` on which a line of `inner` is reached; 0 unless `outer` holds `inner`. */
uint32_t line_in(const struct instance *outer, const struct instance *inner, uint32_t line);

/* loops.c */
void find_loops(struct rebuild *rebuild, struct machine_function *function);
/* Whether the block is in a loop that the source starts on that line. */
bool is_in_loop(const struct instance *function, uint32_t line, const struct llvm_block *block);

/* lines.c */
void assign_lines(struct rebuild *rebuild, struct machine_function *function);
void rewrite_line_table(struct rebuild *rebuild);

/* closures.c: the functions that Numba inlined. Gives their versions an instance and a name. */
void find_closures(struct rebuild *rebuild, struct machine_function *function);
/* closure-code.c */
void place_closures(struct rebuild *rebuild, struct machine_function *function);

/* callees.c: functions built without debug information. */
void find_nodebug_callees(struct rebuild *rebuild, struct instance *caller);
void note_other_callees(struct rebuild *rebuild, struct machine_function *function);

/* variables.c */
void find_versions(struct rebuild *rebuild, struct machine_function *function);
void group_versions(struct rebuild *rebuild, struct machine_function *function);
/* Adds it if it is new. */
struct variable *variable_named(struct rebuild *rebuild, struct instance *instance,
                                const char *name);
void describe_variables(struct rebuild *rebuild, struct machine_function *function);
void publish_variables(struct rebuild *rebuild, struct machine_function *function);

/* payload.c */
void find_inputs(struct rebuild *rebuild);
/* Where the launch left an atom, or 0. */
uint32_t entry_address(const struct rebuild *rebuild, struct slice slice);
const struct place *register_place(struct rebuild *rebuild, enum place_space space, int64_t address,
                                   uint32_t size, uint32_t stride);
/* Computes the index that an assignment takes from the thread's payload; may be null. */
const struct place *index_place(struct rebuild *rebuild, const struct python_assignment *index);

/* arguments.c */
uint32_t numba_field_count(const struct numba_type *type);
/* Null for a handle. */
const struct model_type *numba_model_type(struct rebuild *rebuild, const struct numba_type *type);
/* Whether it is the function that the kernel's wrapper calls. */
bool is_python_kernel(const struct rebuild *rebuild, const struct instance *root);
void bind_arguments(struct rebuild *rebuild, struct machine_function *function);

/* cells.c */
struct affine_address evaluate_address(const struct rebuild *rebuild,
                                       const struct llvm_operand *address);
/* Whether an array is stored element by element, each for all lanes. */
bool is_interleaved(const struct version *version, struct affine_address affine);
/* A copy of a claim in a frame, moved to another cell of that frame; may be null. */
const struct model_variable *move_claim(struct rebuild *rebuild,
                                        const struct model_variable *claimed,
                                        struct affine_address affine);

/* slots.c */
void find_slots(struct rebuild *rebuild, struct machine_function *function);
/* The version whose stack slot an address points into; may be null. */
struct version *slot_at(const struct llvm_value *address);
/* Takes each value of a block in turn. */
void add_slot_updates(struct rebuild *rebuild, struct store_group *run,
                      const struct llvm_value *value);

/* events.c */
void find_updates(struct rebuild *rebuild, struct machine_function *function);
void insert_update(struct rebuild *rebuild, struct variable *variable, struct update update);
/* Accepts null. */
bool is_zero(const struct llvm_operand *operand);
/* The place in the variable's function where the ways into a block meet; 0 if it is not known. */
uint32_t join_point(const struct variable *variable, const struct llvm_block *block);

/* counters.c, mirrors.c and halves.c: values that the IR's debug information has lost. */
void recover_induction(struct rebuild *rebuild, struct variable *variable);
void find_iterator_slots(struct rebuild *rebuild, struct variable *variable);
void recover_split_integers(struct rebuild *rebuild, struct machine_function *function);
/* A unit's function in `_beforeUnification.ll`; may be null. */
struct llvm_function *early_function(struct rebuild *rebuild,
                                     const struct machine_function *function);

/* narrowing.c */
void find_valid_bits(struct rebuild *rebuild, struct machine_function *function);

/* bindings.c */
void bind_variables(struct rebuild *rebuild, struct machine_function *function);
const struct span *span_at(const struct variable *variable, uint32_t position);

/* currency.c */
/* The first line of the statement that is on a line. */
uint32_t statement_line(const struct variable *variable, uint32_t line);
/* The position of the first assignment on that line or a later one. */
size_t seek_assignment(const struct variable *variable, uint32_t line);
const struct python_assignment *assignment_at(const struct variable *variable, uint32_t line);
/* Whether the IR still has a loop that starts on the line. */
bool starts_loop(const struct variable *variable, uint32_t line);
/* Whether the source, on reaching `line`, has the value that is bound at IR `position`. */
bool is_current(const struct variable *variable, const struct binding *binding, uint32_t line,
                uint32_t position);
/* The assignment of a zero or of an index that alone reaches `line`; may be null. */
const struct python_assignment *recomputable_assignment(const struct variable *variable,
                                                        const struct span *span, uint32_t line);

/* definitions.c and registers.c */
void track_slice(struct rebuild *rebuild, struct slice slice);
void find_definitions(struct rebuild *rebuild, struct machine_function *function);
void track_registers(struct rebuild *rebuild);

/* locations.c */
void locate_variables(struct rebuild *rebuild, struct machine_function *function);

/* listing.c: what can be done for a Numba kernel whose dump has no IR. */
void rebuild_without_ir(struct rebuild *rebuild);

#endif
