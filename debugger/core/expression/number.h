/* One number of any dtype, and its conversions. */
#ifndef DEBUGGER_CORE_EXPRESSION_NUMBER_H
#define DEBUGGER_CORE_EXPRESSION_NUMBER_H

#include "debugger/core/expression/dtype.h"

#define PYTHON_INT_MAX ((__int128)(~(unsigned __int128)0 >> 1))
#define PYTHON_INT_OVERFLOW "OverflowError: an int is limited to 128 bits here"

struct number {
    enum dtype dtype;
    union {
        /* Of a bool or an integer. */
        __int128 integer;
        /* Already rounded to the dtype. A float's `imag` is 0. */
        struct {
            double real, imag;
        };
    };
};

static inline struct number number_of_bool(bool truth)
{
    return (struct number){DTYPE_PYTHON_BOOL, .integer = truth};
}

static inline struct number number_of_int(__int128 integer)
{
    return (struct number){DTYPE_PYTHON_INT, .integer = integer};
}

static inline struct number number_of_float(double real)
{
    return (struct number){DTYPE_PYTHON_FLOAT, .real = real, .imag = 0};
}

static inline bool number_is_true(struct number number)
{
    return dtype_is_integral(number.dtype) ? number.integer != 0
                                           : number.real != 0 || number.imag != 0;
}

/* To the nearest value of a float dtype, or of a complex one's parts. */
double number_round(double real, enum dtype dtype);
/* The integer of that dtype which has these low bits. */
struct number number_wrap(unsigned __int128 bits, enum dtype dtype);

/* As NumPy's astype and C's casts: it wraps, truncates and drops an imaginary part. */
struct number number_cast(struct number number, enum dtype dtype);
/* As storing into an array, which refuses what the dtype cannot come near. */
bool number_convert(struct number number, enum dtype dtype, struct number *result,
                    struct error *error);

/* The dtype that NumPy gives a number by itself; DTYPE_NONE for an int beyond 64 bits. */
enum dtype number_dtype(struct number number);
/* The dtype that a scalar counts as beside an array: NumPy 1 goes by its value, unless it is of a
 * higher kind. The scalar must have a number_dtype. */
enum dtype number_dtype_beside(struct number number, enum dtype array);

struct number number_load(const void *bytes, enum dtype dtype);
void number_store(struct number number, void *bytes);

/* As np.iinfo and np.finfo. The last two are of floats alone. */
struct number_limits {
    struct number lowest, highest, epsilon, smallest_normal;
};
struct number_limits number_limits_of(enum dtype dtype);

bool number_is_nan(struct number number);
/* -1, 0, 1, or NUMBER_UNORDERED. Both are integral, or neither. Complex numbers are ordered by
 * their real parts first. */
int number_compare(struct number a, struct number b);
enum {
    NUMBER_UNORDERED = 2
};

/* Python's name for its type: "int", "numpy.float32". */
const char *number_type_name(enum dtype dtype);

#endif
