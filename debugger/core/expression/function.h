/* The functions that expressions can call. They are no objects: a call names one directly. */
#ifndef DEBUGGER_CORE_EXPRESSION_FUNCTION_H
#define DEBUGGER_CORE_EXPRESSION_FUNCTION_H

#include "debugger/core/expression/object.h"

enum {
    PARAMETER_LIMIT = 5
};

struct function;

struct call {
    struct evaluation *evaluation;
    const struct function *function;
    /* By parameter; NULL for one that is left out. They are loaded. */
    const struct object *arguments[PARAMETER_LIMIT];
};

/* Whether an argument is there, and is not None. */
static inline bool call_has(const struct call *call, size_t index)
{
    return call->arguments[index] && call->arguments[index]->kind != OBJECT_NONE;
}

/* What np.asarray makes of an argument. */
const struct object *call_array(const struct call *call, size_t index);
/* Each of these leaves its result as it is unless call_has the argument. */
bool call_read_dtype(const struct call *call, size_t index, enum dtype *dtype);
bool call_read_integer(const struct call *call, size_t index, int64_t *integer);
bool call_read_truth(const struct call *call, size_t index, bool *truth);
bool call_read_axis(const struct call *call, size_t index, unsigned rank, unsigned *axis);

struct function {
    const char *name;
    /* Names between spaces. One that ends in `?` may be left out. One that begins with `*` gets a
     * tuple of the positional arguments that remain. */
    const char *parameters;
    /* Either may be NULL. The second is used if all arguments are positional and are numbers. It
     * allocates nothing, so conditions can call it for each lane. */
    const struct object *(*of_objects)(const struct call *call);
    bool (*of_numbers)(const struct function *function, const struct number *arguments,
                       size_t count, struct number *result, struct error *error);
    /* Which of its kind it is, where several share their code. */
    int variant;
    double (*of_real)(double);
};

/* Each is false if there is none of that name. */
bool builtin_named(const char *name, struct function *function);
bool math_function_named(const char *name, struct function *function);
bool numpy_function_named(const char *name, struct function *function);
bool triton_function_named(const char *name, struct function *function);
bool function_of_module(const char *module, const char *name, struct function *function);
/* Its first parameter is the array. */
bool numpy_method_named(const char *name, struct function *function);
/* The part of those two that numpy-shapes.c has. */
bool numpy_shape_function_named(const char *name, bool is_method, struct function *function);
/* What calling a class does. */
struct function builtin_conversion(enum dtype dtype);

/* Searches a table that ends with a zeroed entry. */
bool function_look_up(const struct function *table, const char *name, struct function *function);

struct argument {
    /* NULL if it is positional; those come first. */
    const char *keyword;
    const struct object *value;
};

/* Whether that many positional arguments will do. */
bool function_takes(const struct function *function, size_t count);
const struct object *function_call(struct evaluation *evaluation, const struct function *function,
                                   const struct argument *arguments, size_t count);
/* Passes a call on to `of_numbers`. An array of one element counts as a number. */
const struct object *function_call_with_numbers(const struct call *call);

#endif
