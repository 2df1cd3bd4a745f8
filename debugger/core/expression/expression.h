/* Python expressions over the variables of a frame, with NumPy's arrays. docs/expressions.md says
 * what they can hold. Messages begin with the name of Python's exception: "IndexError: ...". */
#ifndef DEBUGGER_CORE_EXPRESSION_EXPRESSION_H
#define DEBUGGER_CORE_EXPRESSION_EXPRESSION_H

#include "debugger/core/array-layout.h"
#include "debugger/core/debugger.h"
#include "debugger/core/expression/dtype.h"

enum {
    /* In bytes. */
    EXPRESSION_LENGTH_LIMIT = 16384,
    /* Of brackets and operators within each other. */
    EXPRESSION_DEPTH_LIMIT = 200,
    /* In one array that has to be computed. A view of the program's memory has no limit. */
    EXPRESSION_ELEMENT_LIMIT = 1 << 26,
    /* Elements visited in one evaluation or printing, which bounds its time and memory. */
    EXPRESSION_EFFORT_LIMIT = 1 << 28,
};

/* Takes Python's grammar, mixed at will with C's, and `TARGET = VALUE`, `+=` and their kin. */
struct expression *expression_parse(const char *text, struct error *error);
/* Accepts NULL. */
void expression_destroy(struct expression *expression);
/* Lowers EXPRESSION_EFFORT_LIMIT for its evaluations. */
void expression_limit_effort(struct expression *expression, int64_t effort);
/* If the text is Python, it has that meaning from now on, also with MEANING_C_FIRST. */
void expression_prefer_python(struct expression *expression);

/* Whether the text is also an expression of GDB's C grammar, with no calls. */
bool expression_is_c(const struct expression *expression);
bool expression_assigns(const struct expression *expression);
/* The names in it that can only be variables or constants of a frame; NULL past the last. */
const char *expression_variable(const struct expression *expression, size_t index);

enum meaning {
    MEANING_PYTHON,
    /* GDB's meaning, if the text is C and GDB could evaluate it with the frame's types; else
     * Python's. */
    MEANING_C_FIRST,
};

/* Whether MEANING_C_FIRST is GDB's meaning in that frame, which may be NULL. */
bool expression_has_c_meaning(struct expression *expression, const struct frame *frame);

/* `frame` is NULL outside kernels. The result lives in the arena, and is good as long as the frame
 * and the expression: the elements of an array are read only when they are needed. An assignment is
 * refused. */
const struct object *expression_evaluate(struct expression *expression, const struct frame *frame,
                                         enum meaning meaning, struct arena *arena,
                                         struct error *error);
const struct object *object_of_variable(const struct frame *frame,
                                        const struct model_variable *variable, struct arena *arena,
                                        struct error *error);

/* Carries out an assignment, with Python's meaning. It changes all of its target or nothing. */
bool expression_assign(struct expression *expression, const struct frame *frame,
                       struct debugger *debugger, struct error *error);

/* Tests a condition, with MEANING_C_FIRST, in the innermost frame of some of a thread's active
 * lanes. Returns those for which it holds. `failed` gets those with an error, and `error` the
 * first one's. */
uint32_t expression_test(struct expression *expression, const struct execution *execution,
                         unsigned thread, uint32_t lanes, uint32_t *failed, struct error *error);

/* A variable of Triton's that it names and that has several types; NULL if there is none. Such an
 * expression is tracked only while it has the dtype and the size with which tracking began. */
const char *expression_retyped_variable(const struct expression *expression,
                                        const struct frame *frame);

/* Begins to track its value, with Python's meaning: `size` bytes of its elements as that dtype, or
 * with DTYPE_NONE of its text. The expression is borrowed. NULL if memory ran out. */
struct tracked_variable *expression_track(struct expression *expression, const struct frame *frame,
                                          enum dtype dtype, size_t size, struct tracking *tracking);

/* Whether an error of these functions says that a name is not in scope. */
bool expression_error_is_unknown_name(const struct error *error);
/* Whether it says that the text is C which only GDB can evaluate, such as `&x` or `x++`. */
bool expression_error_is_left_to_gdb(const struct error *error);

/* Appends what Python's print would show, with commas in arrays and no final newline. Further lines
 * are indented for a prefix of `indent` columns. If a read fails, nothing is appended. */
bool object_print(const struct object *object, unsigned indent, struct buffer *text,
                  struct error *error);

ARRAY_STRUCT(frame_variables, const struct model_variable *);

/* The parameters and locals in scope, in the order of the source. */
struct frame_variables frame_locals(const struct frame *frame, struct arena *arena);
/* Appends a line `name = VALUE` for each; `name = <why not>` for one that has no value. */
void frame_print_locals(const struct frame *frame, struct buffer *text);

/* As Python's bool(). */
bool object_truth(const struct object *object, bool *truth, struct error *error);

enum object_class {
    /* A number or a bool. */
    OBJECT_CLASS_SCALAR,
    /* An OpenCL vector and a C array of numbers are arrays too. */
    OBJECT_CLASS_ARRAY,
    OBJECT_CLASS_OTHER,
};

/* Of OBJECT_CLASS_OTHER, only the class is filled. */
struct object_description {
    enum object_class class;
    /* Python's own numbers count as int64 (uint64 if they need it), float64 and complex128. */
    enum dtype dtype;
    /* A scalar has rank 0. The strides mean something only in memory. */
    struct array_layout layout;
    int64_t element_count;
    /* To C it is a struct: a whole Numba array. */
    bool is_struct;
    /* It is a part of the program's memory, and its first element is at `pointer` (see
     * storage_of_pointer), which is `storage`. */
    bool is_in_memory;
    uint64_t pointer;
    struct storage storage;
};

struct object_description object_describe(const struct object *object);

/* Where the kernel keeps a number or a pointer that was read from it, and in how many bytes. That
 * is 0 for a variable that has no place, such as a constant. False for any other object. */
bool object_locate(const struct object *object, struct storage *storage, size_t *size);
/* The variable that it is all or a part of; NULL if there is none. */
const struct model_variable *object_variable(const struct object *object);

/* Appends the elements of a scalar or an array, in C order. */
bool object_pack(const struct object *object, struct buffer *bytes, struct error *error);
/* The same, each converted as by astype. A pointer counts as its address. */
bool object_pack_as(const struct object *object, enum dtype dtype, struct buffer *bytes,
                    struct error *error);

/* Appends at most `limit` characters of C's string, without its NUL. False unless the object is a C
 * array of characters, or a pointer to some that can be read. */
bool object_read_string(const struct object *object, const struct frame *frame, size_t limit,
                        struct buffer *text);

/* The array of that shape, in C order, that starts where a pointer or an array does. */
const struct object *object_with_shape(const struct object *start, const int64_t *shape,
                                       unsigned rank, struct arena *arena, struct error *error);

#endif
