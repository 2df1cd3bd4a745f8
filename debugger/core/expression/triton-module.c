/* The functions of `tl`. */
#include "base/text.h"
#include "debugger/core/expression/function.h"
#include "debugger/core/expression/ndarray.h"
#include "debugger/core/expression/operator.h"
#include "debugger/core/expression/pointer-block.h"

static const struct object *load(const struct call *call)
{
    return pointer_block_load(call->evaluation, call->arguments[0],
                              call_has(call, 1) ? call->arguments[1] : NULL,
                              call_has(call, 2) ? call->arguments[2] : NULL);
}

static const struct object *divide_up(const struct call *call)
{
    struct evaluation *evaluation = call->evaluation;
    const struct object *divisor = call->arguments[1];
    const struct object *sum = operator_apply(
        evaluation, UFUNC_ADD, call->arguments[0],
        operator_apply(evaluation, UFUNC_SUBTRACT, divisor, object_of_int(evaluation, 1)));
    return operator_apply(evaluation, UFUNC_FLOOR_DIVIDE, sum, divisor);
}

static const struct object *ask_grid(const struct call *call)
{
    int64_t axis = 0;
    if (!call_read_integer(call, 0, &axis))
        return NULL;
    if (axis < 0 || axis > 2)
        return RAISE(call->evaluation, "ValueError: an axis of the grid is 0, 1 or 2");
    struct query query = {call->function->variant, (unsigned)axis};
    return object_new(call->evaluation, (struct object){OBJECT_QUERY, .query = query});
}

/* NumPy's function of the same meaning, or NULL. `tl.dot` and `tl.flip`, for example, have none:
 * one sums in a wider type, and the other turns only one axis. Triton's extremes pass over a NaN.
 */
static const char *numpy_name_of(const char *name)
{
    static const char *const same[] = {
        "abs", "arange", "argmax", "argmin", "ceil",  "cos",   "cumprod",    "cumsum",
        "exp", "exp2",   "floor",  "full",   "log",   "log2",  "ravel",      "reshape",
        "sin", "sort",   "sqrt",   "sum",    "where", "zeros", "zeros_like",
    };
    static const char *const renamed[][2] = {
        {"max", "nanmax"},   {"maximum", "fmax"},      {"min", "nanmin"},
        {"minimum", "fmin"}, {"permute", "transpose"}, {"trans", "transpose"},
    };
    for (size_t i = 0; i < COUNT_OF(same); i++)
        if (text_is(name, same[i]))
            return same[i];
    for (size_t i = 0; i < COUNT_OF(renamed); i++)
        if (text_is(name, renamed[i][0]))
            return renamed[i][1];
    return NULL;
}

bool triton_function_named(const char *name, struct function *function)
{
    static const struct function functions[] = {
        {"load", "pointer mask? other?", .of_objects = load},
        {"cdiv", "x div", .of_objects = divide_up},
        {"program_id", "axis", ask_grid, .variant = QUERY_GROUP_ID},
        {"num_programs", "axis", ask_grid, .variant = QUERY_GROUP_COUNT},
        {0},
    };
    const char *numpy_name = numpy_name_of(name);
    if (!numpy_name || !numpy_function_named(numpy_name, function))
        return function_look_up(functions, name, function);
    /* With no axis, NumPy's scans would flatten the block. */
    if (text_starts_with(name, "cum"))
        function->parameters = "input axis";
    return true;
}
