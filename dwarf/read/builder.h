/* The state shared by the stages that build a model. Private to dwarf/.
 *
 * A stage that runs out of memory just leaves something out; the arenas remember it, and
 * model_build tests them once at the end. */
#ifndef DWARF_READ_BUILDER_H
#define DWARF_READ_BUILDER_H

#include "base/cursor.h"
#include "dwarf/model/oneapi-dialect.h"
#include "dwarf/read/die-tree.h"
#include "dwarf/read/inputs.h"

/* What has been made from one DIE. */
struct die_use {
    struct model_type *type;
    bool is_open;           /* the type's parts are still being read */
    uint32_t pointer_depth; /* pointers followed on the way to it */
    /* For an abstract variable: its counterpart in the instance that was last entered. */
    struct model_variable *variable;
    const struct model_scope *instance;
};

struct function {
    struct model_scope *scope;
    struct model_range range;
    const struct die *die;           /* null if the DWARF does not describe it */
    const struct dbg_object *object; /* that holds its code; null without a .dbg */
    const struct visa_text *visa;    /* of that object; may be null */
    uint32_t simd_width;
    struct model_range epilogue; /* where its frame is gone; may be empty */
};

struct builder {
    const struct model_sources *sources;
    struct model *model;
    struct arena *arena; /* the model's */
    struct arena scratch;
    struct error *error;
    bool failed;            /* `error` is set */
    bool has_fillers;       /* the language stores zeros to variables that have no value */
    bool inlines_as_kernel; /* each inlined call is described as one of the kernel itself */

    const struct die_tree *tree;      /* with no entries if there is no DWARF */
    struct die_use *uses;             /* by DIE index */
    uint64_t code_address;            /* what the DWARF calls offset 0 */
    uint32_t payload_end;             /* IGC's claims about the code before this offset are false */
    ARRAY(struct function) functions; /* ascending */
    ARRAY(struct model_file *) files;
    struct model_type **type_link; /* the end of the model's list */
    uint32_t type_depth, pointer_depth;
};

/* Sets the error, unless one is set already. */
void builder_fail(struct builder *builder, const char *section, uint64_t offset, const char *cause);
/* Copies text, which may be null, into the model. */
const char *builder_text(struct builder *builder, const char *text);
/* A string attribute of the entry or its origin, copied into the model; null if absent. */
const char *builder_string(struct builder *builder, const struct die *die, uint16_t name);
/* A number attribute of the entry or its origin; 0 if absent. */
uint64_t builder_number(struct builder *builder, const struct die *die, uint16_t name);
/* The model's one record for a path, which may be null. */
const struct model_file *builder_file(struct builder *builder, const char *path);
/* The file with that number in a unit's line table; null if there is none. */
const struct model_file *builder_unit_file(struct builder *builder, const struct die_unit *unit,
                                           uint64_t number);
/* The file that an attribute of the entry or its origin names. */
const struct model_file *builder_die_file(struct builder *builder, const struct die *die,
                                          uint16_t name);
/* Numba qualifies the name of a nested function or a method, as in `make.<locals>.apply`. Gives the
 * name that its frame has in Python, and any other language's as it is. `name` may be null. */
const char *builder_function_name(const struct builder *builder, const char *name);
/* Takes a function's names and place of definition from its entry; a linkage name that the scope
 * already has stays. */
void builder_describe_function(struct builder *builder, struct model_scope *scope,
                               const struct die *die);
/* An address in the DWARF as an offset, at most the size of the code. */
uint32_t builder_offset(const struct builder *builder, uint64_t address);
/* From DW_AT_low_pc and DW_AT_high_pc; empty if either is absent. */
struct model_range builder_pc_range(const struct builder *builder, const struct die *die);
/* Empty, with begin >= end, if they do not meet. */
struct model_range range_intersection(struct model_range left, struct model_range right);

/* The stages, in their order. */
void build_functions(struct builder *builder);
void build_lines(struct builder *builder);
void build_scopes(struct builder *builder, struct function *function);

/* Used by build_scopes. The type that an entry's DW_AT_type names; null for void. */
const struct model_type *build_type_of(struct builder *builder, const struct die *die);
/* A new type at the end of the model's list. */
struct model_type *builder_add_type(struct builder *builder, struct model_type type);
/* Gives a variable the locations of its concrete entry, or a reason for having none. */
void build_locations(struct builder *builder, const struct function *function,
                     const struct die *die, struct model_variable *variable);

#endif
