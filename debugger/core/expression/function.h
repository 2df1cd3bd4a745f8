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
/* Its first parameter is the array. */
bool numpy_method_named(const char *name, struct function *function);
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

#endif
