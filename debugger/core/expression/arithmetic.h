/* Operators on two scalars, in each of their meanings. A unary one is given its operand twice. */
#ifndef DEBUGGER_CORE_EXPRESSION_ARITHMETIC_H
#define DEBUGGER_CORE_EXPRESSION_ARITHMETIC_H

#include "debugger/core/expression/ufunc.h"

/* Begins the message for C that only GDB can evaluate, or on which its versions differ. */
#define LEFT_TO_GDB "NotImplementedError: only GDB evaluates "

typedef bool arithmetic(enum ufunc ufunc, struct number a, struct number b, struct number *result,
                        struct error *error);

/* Python's own if both numbers are, or one is too large for NumPy; else NumPy's. */
arithmetic arithmetic_in_python;
/* The same for OpenCL C's data, but where NumPy 1 makes a float of a uint64 and a signed integer,
 * they are Python's ints. So a size_t plus 1 is still an index. */
arithmetic arithmetic_in_opencl;
arithmetic arithmetic_in_numpy;
/* NumPy has no dtype for an int beyond 64 bits. This makes a float of one, where that leaves the
 * result as it is, and otherwise fails. */
bool arithmetic_admit(enum ufunc ufunc, struct number *number, enum dtype other,
                      struct error *error);

/* The dtype of the result in GDB's C; DTYPE_NONE if GDB refuses such operands. */
enum dtype arithmetic_dtype_in_c(enum ufunc ufunc, enum dtype a, enum dtype b);
arithmetic arithmetic_in_c;
bool arithmetic_cast_in_c(struct number number, enum dtype dtype, struct number *result,
                          struct error *error);

/* Sets Python's TypeError for operands whose types have those names, and gives false. */
bool arithmetic_refuse(enum ufunc ufunc, const char *left, const char *right, struct error *error);

#endif
