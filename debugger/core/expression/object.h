/* What expressions compute. An object lives in the evaluation's arena and never changes.
 *
 * A function that gives an object gives NULL after an error, and passes on a NULL that it is given
 * for an operand. So calls can be nested, and tested once. */
#ifndef DEBUGGER_CORE_EXPRESSION_OBJECT_H
#define DEBUGGER_CORE_EXPRESSION_OBJECT_H

#include "debugger/core/array-layout.h"
#include "debugger/core/expression/query.h"
#include "debugger/core/expression/ufunc.h"

struct evaluation {
    /* NULL outside kernels. */
    const struct frame *frame;
    struct arena *arena;
    struct error *error;
    /* Operators and numbers are those of GDB's C. */
    bool is_c;
    /* Reading anything fails, so a result holds for every work item at that place in the code. */
    bool is_static;
    /* How many more elements may be visited. */
    int64_t effort;
};

enum {
    /* An object takes as much time and memory as about so many elements. */
    OBJECT_EFFORT = 64
};

#define RAISE(evaluation, ...) (error_format((evaluation)->error, __VA_ARGS__), NULL)

/* With Python's meaning, and the most effort. */
struct evaluation evaluation_begin(const struct frame *frame, struct arena *arena,
                                   struct error *error);
/* Takes from the effort that is left, or fails. */
bool evaluation_spend(struct evaluation *evaluation, int64_t effort);
void *evaluation_alloc(struct evaluation *evaluation, size_t count, size_t item_size);

/* Where an object's bytes begin. */
struct origin {
    enum {
        ORIGIN_NONE,
        ORIGIN_COMPUTED,
        ORIGIN_VARIABLE,
        ORIGIN_MEMORY
    } kind;
    const struct frame *frame;
    const struct model_variable *variable;
    uint8_t *bytes;
    /* An offset in `bytes` or in the variable, or a pointer. */
    uint64_t position;
};

enum object_kind {
    /* These four are not read yet. object_load turns them into one of the rest. */
    /* A part of the program's data: a number of `dtype`, or else something of `type`. */
    OBJECT_STORED,
    /* Elements picked from an array, which are at `offsets` from its origin, in C order. */
    OBJECT_SELECTION,
    OBJECT_QUERY,
    /* A range, whose items are not made yet. */
    OBJECT_BOUNDS,

    OBJECT_NUMBER,
    /* Its rank is at least 1. */
    OBJECT_ARRAY,
    OBJECT_TUPLE,
    OBJECT_LIST,
    OBJECT_RANGE,
    /* `dtype` and `type` are those of what it points to. */
    OBJECT_POINTER,
    OBJECT_STRUCT,
    /* numba-dpex's Item, NdItem or Group. */
    OBJECT_ITEM,
    OBJECT_NONE,
    OBJECT_ELLIPSIS,
    /* Its items are its start, stop and step. */
    OBJECT_SLICE,
    OBJECT_STRING,
    OBJECT_DTYPE,
    /* `int` or `np.float32`: a dtype that can be called. */
    OBJECT_CLASS,
    /* Any other class, of which only the name is known. */
    OBJECT_TYPE,
    /* np.finfo or np.iinfo of `dtype`. */
    OBJECT_LIMITS,
    OBJECT_MODULE,
};

struct object {
    enum object_kind kind;
    /* Kept by what has been loaded from there, and by views of it. */
    struct origin origin;
    enum dtype dtype;
    /* Without typedefs. NULL unless it is the program's own, whole. */
    const struct model_type *type;
    union {
        struct number number;
        struct {
            struct array_layout layout;
            const int64_t *offsets;
        };
        /* They are loaded. */
        struct {
            const struct object *const *items;
            size_t count;
        };
        struct {
            uint64_t address;
            /* The Numba array whose `data` it is; else NULL. */
            const struct object *owner;
        };
        struct query query;
        /* The step is not 0. */
        struct bounds {
            __int128 start, stop, step;
        } bounds;
        /* Of a string; or the name of a module or a type. */
        const char *text;
    };
    /* If not NULL, this array is a block of pointers, and holds offsets from there. */
    const struct pointer_base *base;
};

const struct object *object_new(struct evaluation *evaluation, struct object object);
const struct object *object_of_number(struct evaluation *evaluation, struct number number);
const struct object *object_of_int(struct evaluation *evaluation, __int128 integer);
const struct object *object_of_bool(struct evaluation *evaluation, bool truth);
/* It keeps the text, which is NULL if memory ran out. */
const struct object *object_of_text(struct evaluation *evaluation, const char *text);
/* A tuple, a list, a range or a slice. It keeps the array, which is NULL after an error. */
const struct object *object_of_items(struct evaluation *evaluation, enum object_kind kind,
                                     const struct object *const *items, size_t count);
const struct object *object_of_ints(struct evaluation *evaluation, const int64_t *integers,
                                    size_t count);
/* Room for object_of_items. */
const struct object **object_new_items(struct evaluation *evaluation, size_t count);

static inline bool object_is_sequence(const struct object *object)
{
    return object->kind >= OBJECT_TUPLE && object->kind <= OBJECT_RANGE;
}

static inline bool object_is_numeric(const struct object *object)
{
    return object->kind == OBJECT_NUMBER || object->kind == OBJECT_ARRAY;
}

static inline bool object_is_integral(const struct object *object)
{
    return object->kind == OBJECT_NUMBER && dtype_is_integral(object->dtype);
}

unsigned __int128 bounds_count(const struct bounds *bounds);
bool bounds_hold(const struct bounds *bounds, __int128 integer);

/* As Python's errors have it. */
const char *object_type_name(const struct object *object);
/* As operator.index, limited to 64 bits. */
bool object_as_index(struct evaluation *evaluation, const struct object *object, int64_t *index);
bool object_is_true(struct evaluation *evaluation, const struct object *object, bool *truth);

/* Of ORIGIN_VARIABLE. Its type is the whole variable's, and may be NULL. */
struct value origin_value(const struct origin *origin);
bool origin_read(struct evaluation *evaluation, const struct origin *origin, int64_t offset,
                 void *bytes, size_t size);
/* Sets the error that says why that part of a variable has no value, and gives false. */
bool origin_explain(struct evaluation *evaluation, const struct origin *origin, int64_t offset,
                    size_t size);

static inline struct origin origin_at(struct origin origin, uint64_t offset)
{
    origin.position += offset;
    return origin;
}

#endif
