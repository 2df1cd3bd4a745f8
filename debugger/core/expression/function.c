#include "debugger/core/expression/function.h"

#include "debugger/core/expression/ndarray.h"
#include "debugger/core/expression/operator.h"

const struct object *call_array(const struct call *call, size_t index)
{
    return ndarray_of(call->evaluation, call->arguments[index]);
}

bool call_read_dtype(const struct call *call, size_t index, enum dtype *dtype)
{
    return !call_has(call, index) ||
           (*dtype = operator_dtype_of(call->arguments[index])) != DTYPE_NONE ||
           error_set(call->evaluation->error, "TypeError: data type not understood");
}

bool call_read_integer(const struct call *call, size_t index, int64_t *integer)
{
    return !call_has(call, index) ||
           object_as_index(call->evaluation, call->arguments[index], integer);
}

bool call_read_truth(const struct call *call, size_t index, bool *truth)
{
    return !call_has(call, index) ||
           object_is_true(call->evaluation, call->arguments[index], truth);
}

bool call_read_axis(const struct call *call, size_t index, unsigned rank, unsigned *axis)
{
    return !call_has(call, index) ||
           ndarray_axis(call->evaluation, call->arguments[index], rank, axis);
}

bool function_look_up(const struct function *table, const char *name, struct function *function)
{
    while (table->name && strcmp(table->name, name) != 0)
        table++;
    *function = *table;
    return table->name;
}

bool function_of_module(const char *module, const char *name, struct function *function)
{
    if (strcmp(module, "triton.language") == 0)
        return triton_function_named(name, function);
    return (strcmp(module, "math") == 0 ? math_function_named : numpy_function_named)(name,
                                                                                      function);
}

struct signature {
    struct parameter {
        const char *name;
        int length;
        bool is_optional, takes_rest;
    } parameters[PARAMETER_LIMIT];
    size_t count;
};

static struct signature signature_of(const struct function *function)
{
    struct signature signature = {0};
    for (const char *word = function->parameters; *word && signature.count < PARAMETER_LIMIT;) {
        bool takes_rest = *word == '*';
        const char *name = word + takes_rest, *end = name + strcspn(name, "? ");
        signature.parameters[signature.count++] =
            (struct parameter){name, (int)(end - name), *end == '?', takes_rest};
        word = end + strspn(end, "? ");
    }
    return signature;
}

bool function_takes(const struct function *function, size_t count)
{
    struct signature signature = signature_of(function);
    for (size_t i = 0; i < signature.count; i++)
        if (signature.parameters[i].takes_rest || i == count)
            return signature.parameters[i].takes_rest ? count >= i
                                                      : signature.parameters[i].is_optional;
    return count == signature.count;
}

static bool bind_positional(struct call *call, const struct signature *signature,
                            const struct argument *arguments, size_t count)
{
    for (size_t i = 0; i < signature->count && i <= count; i++) {
        if (!signature->parameters[i].takes_rest) {
            call->arguments[i] = i < count ? arguments[i].value : NULL;
            continue;
        }
        const struct object **rest = object_new_items(call->evaluation, count - i);
        for (size_t j = i; rest && j < count; j++)
            rest[j - i] = arguments[j].value;
        call->arguments[i] = object_of_items(call->evaluation, OBJECT_TUPLE, rest, count - i);
        return call->arguments[i];
    }
    return count <= signature->count ||
           error_set(
               call->evaluation->error, "TypeError: %s() takes at most %zu argument%s (%zu given)",
               call->function->name, signature->count, signature->count == 1 ? "" : "s", count);
}

static bool bind_keyword(struct call *call, const struct signature *signature,
                         const struct argument *argument)
{
    const char *name = call->function->name, *keyword = argument->keyword;
    for (size_t i = 0; i < signature->count; i++) {
        const struct parameter *parameter = &signature->parameters[i];
        if (strncmp(keyword, parameter->name, parameter->length) != 0 || keyword[parameter->length])
            continue;
        if (call->arguments[i])
            return error_set(call->evaluation->error,
                             "TypeError: %s() got multiple values for argument '%s'", name,
                             keyword);
        call->arguments[i] = argument->value;
        return true;
    }
    return error_set(call->evaluation->error,
                     "TypeError: %s() got an unexpected keyword argument '%s'", name, keyword);
}

static bool refuse_missing(const struct call *call, const struct parameter *parameter)
{
    return error_set(call->evaluation->error, "TypeError: %s() missing required argument '%.*s'",
                     call->function->name, parameter->length, parameter->name);
}

static bool bind(struct call *call, const struct argument *arguments, size_t count)
{
    struct signature signature = signature_of(call->function);
    size_t positional = 0;
    while (positional < count && !arguments[positional].keyword)
        positional++;
    if (!bind_positional(call, &signature, arguments, positional))
        return false;
    for (size_t i = positional; i < count; i++)
        if (!bind_keyword(call, &signature, &arguments[i]))
            return false;
    for (size_t i = 0; i < signature.count; i++)
        if (!call->arguments[i] && !signature.parameters[i].is_optional)
            return refuse_missing(call, &signature.parameters[i]);
    return true;
}

static bool read_as_number(struct evaluation *evaluation, const struct object *value,
                           struct number *number)
{
    if (!object_is_numeric(value))
        return error_set(evaluation->error, "TypeError: must be real number, not %s",
                         object_type_name(value));
    if (layout_count(ndarray_layout(value)) != 1)
        return error_set(evaluation->error,
                         "TypeError: only length-1 arrays can be converted to Python scalars");
    return ndarray_read(evaluation, value, 0, number);
}

static bool are_numbers(const struct argument *arguments, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (arguments[i].keyword || arguments[i].value->kind != OBJECT_NUMBER)
            return false;
    return count <= PARAMETER_LIMIT;
}

static const struct object *call_of_numbers(const struct call *call, const struct number *numbers,
                                            size_t count)
{
    struct number result;
    return call->function->of_numbers(call->function, numbers, count, &result,
                                      call->evaluation->error)
               ? object_of_number(call->evaluation, result)
               : NULL;
}

const struct object *function_call_with_numbers(const struct call *call)
{
    struct signature signature = signature_of(call->function);
    struct number numbers[PARAMETER_LIMIT];
    size_t count = signature.count;
    while (count && signature.parameters[count - 1].is_optional && !call->arguments[count - 1])
        count--;
    for (size_t i = 0; i < count; i++)
        if (!call->arguments[i])
            return refuse_missing(call, &signature.parameters[i]), NULL;
        else if (!read_as_number(call->evaluation, call->arguments[i], &numbers[i]))
            return NULL;
    return call_of_numbers(call, numbers, count);
}

const struct object *function_call(struct evaluation *evaluation, const struct function *function,
                                   const struct argument *arguments, size_t count)
{
    struct call call = {evaluation, .function = function};
    struct number numbers[PARAMETER_LIMIT];
    if (!bind(&call, arguments, count))
        return NULL;
    if (!function->of_objects)
        return function_call_with_numbers(&call);
    if (!function->of_numbers || !are_numbers(arguments, count))
        return function->of_objects(&call);
    for (size_t i = 0; i < count; i++)
        numbers[i] = arguments[i].value->number;
    return call_of_numbers(&call, numbers, count);
}
