/* One compiled kernel as its author sees it: functions, nested scopes, variables, types and lines.
 * Positions in the code are byte offsets from the start of the kernel's `.text` section.
 * A model is read-only once loaded, owns all that it points to, and may be shared between threads.
 */
#ifndef DWARF_MODEL_MODEL_H
#define DWARF_MODEL_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/array.h"
#include "base/error.h"
#include "dwarf/model/place.h"

/* What a claim rests on. Only EVIDENCE_INFERRED may be a guess. */
enum evidence {
    EVIDENCE_DWARF,
    EVIDENCE_DBG,
    EVIDENCE_IR,
    EVIDENCE_SPIRV,
    EVIDENCE_SOURCE,
    EVIDENCE_INFERRED,
};

/* The offsets from `begin` up to, but not including, `end`. */
struct model_range {
    uint32_t begin;
    uint32_t end;
};

struct model_file {
    const char *path; /* as the compiler saw it; it need not exist here */
    const char *name; /* the path without the model's `directory`, if it is below that */
    uint32_t number;  /* position in the model's `files`, counted from 1 */
};

/* A row holds from its offset to the next row's. Code without a source line has line 0 and no file.
 */
struct model_line {
    uint32_t offset;
    const struct model_file *file;
    uint32_t line;
    uint32_t column;
    /* DWARF's is_stmt, negated: the code only lies near that line, so a debugger should not stop
     * in it. */
    bool is_not_stmt;
    /* Python's tracer would report the line here. A line may have several such rows, and a
     * breakpoint on it belongs on each. */
    bool is_event;
    /* Of an event: on how many more lines its statement goes on. A breakpoint on one is here. */
    uint32_t later_lines;
};

enum model_type_kind {
    MODEL_TYPE_BASE,
    MODEL_TYPE_POINTER,
    MODEL_TYPE_ARRAY,
    MODEL_TYPE_STRUCT,
    MODEL_TYPE_UNION,
    MODEL_TYPE_ENUM,
    MODEL_TYPE_TYPEDEF,
    MODEL_TYPE_CONST,
    MODEL_TYPE_VOLATILE,
};

/* A field of a struct or union, or a named value of an enumeration. */
struct model_member {
    const char *name;
    const struct model_type *type;
    int64_t value;       /* a field's byte offset, or an enumerator's value */
    uint32_t bit_size;   /* 0 unless it is a bit field */
    uint32_t bit_offset; /* of a bit field, from the start of the struct */
};

/* What a type of Triton's marked build is to Python. To C it is an array or a struct. */
enum model_form {
    MODEL_FORM_PLAIN,
    MODEL_FORM_BLOCK,    /* of numbers */
    MODEL_FORM_POINTERS, /* a block of them */
    MODEL_FORM_RECORD,   /* a tuple, or the parts of a block pointer */
    /* These are arrays of characters, which end with a NUL. */
    MODEL_FORM_TEXT,
    MODEL_FORM_DTYPE,
    MODEL_FORM_NONE,
};

/* A null type is void. Types form cycles only through pointers. */
struct model_type {
    enum model_type_kind kind;
    const char *name;                /* may be null */
    uint64_t size;                   /* in bytes */
    uint8_t encoding;                /* DW_ATE_* of a base type */
    bool is_vector;                  /* an array that is an OpenCL vector */
    uint64_t count;                  /* an array's elements; further dimensions are in `target` */
    const struct model_type *target; /* pointee, element or underlying type */
    struct model_member *members;
    size_t member_count;
    size_t index; /* position among the model's types */
    struct model_type *next;
    enum model_form form;
};

/* What the byte of a guard says of its variable. */
enum model_guard {
    MODEL_GUARD_UNASSIGNED,
    MODEL_GUARD_ASSIGNED,
    MODEL_GUARD_HIDDEN, /* it has a value that its type cannot show */
    MODEL_GUARD_NONE,   /* it is Python's None */
};

struct model_location {
    struct model_range range;
    const struct piece *pieces;
    size_t piece_count;
    enum evidence evidence;
    /* If set, the one piece holds a number of this base type, to be converted to the variable's. */
    const struct model_type *stored_type;
    /* If set, the location holds only while this byte of memory is MODEL_GUARD_ASSIGNED. */
    const struct piece *guard;
};

#define MODEL_RETURN_VALUE "__return__"

/* Only a local, which may be a parameter, is listed with a frame. */
enum model_role {
    MODEL_ROLE_LOCAL,
    MODEL_ROLE_CONSTANT,     /* a number of the module, in one PLACE_CONSTANT */
    MODEL_ROLE_GLOBAL,       /* the same for a `__constant`, which every function repeats */
    MODEL_ROLE_RETURN_VALUE, /* it is called MODEL_RETURN_VALUE */
};

struct model_variable {
    const char *name;
    const struct model_type *type; /* null if only the source tells of the variable */
    const struct model_file *file; /* may be null */
    uint32_t line;
    bool is_parameter;
    struct model_location *locations; /* ascending and disjoint */
    size_t location_count;
    const char *reason; /* why there is no location; null if there is one */
    struct model_variable *next;
    enum model_role role;
    bool is_complete; /* it is unassigned wherever it has no location, up to its last */
    /* Where no path has assigned it, so that a location holds only leftovers; ascending. */
    const struct model_range *unassigned;
    size_t unassigned_count;
    /* A name of Triton's has a variable for each of its types, and a scope lists the likeliest.
     * These are all of them; at most one has a value at a time. */
    const struct model_variable *alternatives;
    size_t alternative_count;
};

enum model_scope_kind {
    MODEL_SCOPE_FUNCTION, /* code that is entered by a call, or the kernel; it has one range */
    MODEL_SCOPE_INLINED,
    MODEL_SCOPE_BLOCK,
};

struct model_scope {
    enum model_scope_kind kind;
    enum evidence evidence;
    const char *name;              /* as in the source; null for a block */
    const char *linkage_name;      /* a function's name in the machine code; may be null */
    const struct model_file *file; /* of the definition; null if built without debug information */
    uint32_t line;
    const struct model_file *call_file; /* where an inlined function is called; may be null */
    uint32_t call_line;
    struct model_range *ranges; /* ascending, disjoint, and within the parent's */
    size_t range_count;         /* 0 for an inlined call of which no code is left */
    uint32_t prologue_end;      /* in a function: where its frame and its arguments are in place */
    /* Lines of its file, ascending, from which a breakpoint must not move on to a later line. It
     * never fires unless the line has code. */
    const uint32_t *fixed_lines;
    size_t fixed_line_count;
    struct model_variable *variables;
    struct model_scope *parent;
    struct model_scope *children;
    struct model_scope *next; /* the parent's next child */
};

enum model_note_kind {
    MODEL_NOTE_SOURCE_MISSING,  /* a Python source that the rebuild needs was not found */
    MODEL_NOTE_SOURCE_STALE,    /* it has changed since the dump was made, and was not used */
    MODEL_NOTE_CALL_UNTRACED,   /* a called function left no code that can be told apart */
    MODEL_NOTE_CALLEE_NO_DEBUG, /* a called function has a scope, but no lines or variables */
    MODEL_NOTE_NOT_REBUILT,     /* the dump's files do not fit together, so IGC's claims stand */
};

/* Something that could not be rebuilt, for the user to read. */
struct model_note {
    enum model_note_kind kind;
    const char *function;          /* that it is about; may be null */
    const struct model_file *file; /* may be null */
    uint32_t line;                 /* of the call; may be 0 */
    const char *text;              /* what is missing and why, naming the function and the line */
    const char *cure;
    struct model_note *next;
};

/* An instruction whose address derives from one pointer among the kernel's arguments. */
struct model_access {
    uint32_t offset, argument;
};

struct model {
    const char *name;      /* the kernel's name in the binary */
    const char *producer;  /* of the debug information; null if there is none */
    const char *directory; /* the compiler's working directory; may be null */
    bool is_python, is_triton;
    uint32_t code_size;
    uint32_t simd_width; /* 0 if unknown */
    uint32_t grf_size;   /* bytes per register; 0 if unknown */
    /* Of Triton's marked build: the global memory in which it keeps copies of its variables. */
    uint64_t homes, homes_size;

    struct model_scope **functions; /* ascending and disjoint; never empty */
    size_t function_count;
    struct model_line *lines; /* strictly ascending by offset */
    size_t line_count;
    struct model_file **files;
    size_t file_count;
    struct model_type *types;
    size_t type_count;
    struct model_note *notes;
    ARRAY(struct model_access) accesses; /* only of Triton's unmarked build */

    struct arena arena;
};

struct model_frame {
    const char *function;
    const char *file; /* a full path; null, with line 0, where the code has no source line */
    uint32_t line;
    const struct model_scope *scope;
};

/* Loads the kernel that the binary calls `kernel_name` from the dumps of one compiler run. `code`
 * is its unrelocated machine code, which tells the shipped variant from abandoned ones. A kernel
 * with no debug information, no dump or a null folder yields one function that covers all the code.
 * Returns null if the folder cannot be read or one of the kernel's files is malformed. */
struct model *model_load(const char *dump_folder, const char *kernel_name, const uint8_t *code,
                         size_t code_size, struct error *error);

/* Accepts null. */
void model_destroy(struct model *model);

/* If so, its lines and variables are those of a whole work-group: Triton's program instance. */
static inline bool model_is_marked(const struct model *model)
{
    return model->homes_size;
}

bool model_scope_holds(const struct model_scope *scope, uint32_t offset);

/* The innermost function or block that holds `offset`; null if there is none. */
const struct model_scope *model_scope_at(const struct model *model, uint32_t offset);
/* The same in one function, which may be of a model that is still being built. */
const struct model_scope *model_scope_within(const struct model_scope *scope, uint32_t offset);

/* What `name` means at `offset` in a function, which may be an inlined one; null if nothing. */
const struct model_variable *model_find_variable(const struct model_scope *function,
                                                 uint32_t offset, const char *name);

/* Null where the variable has no location. */
const struct model_location *model_location_at(const struct model_variable *variable,
                                               uint32_t offset);

/* The first of its `unassigned` ranges that ends after the offset; null if there is none. */
const struct model_range *model_next_unassigned(const struct model_variable *variable,
                                                uint32_t offset);
bool model_is_unassigned_at(const struct model_variable *variable, uint32_t offset);

/* For how many elements an array has room. In OpenCL a vector of three takes that of four. */
uint64_t model_array_room(const struct model_type *array);
/* The type behind any typedefs and qualifiers; null, as ever, is void. */
const struct model_type *model_strip_type(const struct model_type *type);

/* The function, never an inlined one, that holds `offset`; null if there is none. */
const struct model_scope *model_function_at(const struct model *model, uint32_t offset);

/* The row of `lines` that holds `offset`; null if the code there has no source line. */
const struct model_line *model_line_at(const struct model *model, uint32_t offset);
/* The same, but null unless the row begins there. */
const struct model_line *model_line_from(const struct model *model, uint32_t offset);
/* The rows that a debugger is shown, in order: the one after `last`, or the first if that is NULL.
 * Left out are those outside functions, those of line 0, and those that only continue a line. */
const struct model_line *model_next_shown_line(const struct model *model,
                                               const struct model_line *last);
/* Whether the rows before this one do not reach up to it: a function begins, or code with no line.
 */
bool model_line_ends_sequence(const struct model *model, const struct model_line *row);

/* Stores the source-level frames at `offset`, innermost first: the inlined functions, then the one
 * that holds them. Returns how many it stored, at most `capacity`. */
size_t model_frames_at(const struct model *model, uint32_t offset, struct model_frame *frames,
                       size_t capacity);

#endif
