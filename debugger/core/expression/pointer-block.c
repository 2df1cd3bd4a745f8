#include "debugger/core/expression/pointer-block.h"

#include <inttypes.h>

#include "debugger/core/expression/ndarray.h"
#include "debugger/core/expression/stored.h"

static uint64_t step_of(const struct pointer_base *base)
{
    return base->name ? dtypes[base->dtype].size : 1;
}

/* How well an argument explains some addresses. The first field counts most. */
struct fit {
    int64_t inside;
    /* Negated: from the nearest address to the argument's bytes, and to its start. */
    int64_t gap, lead;
};

static bool is_better(struct fit a, struct fit b)
{
    return a.inside != b.inside ? a.inside > b.inside
           : a.gap != b.gap     ? a.gap > b.gap
                                : a.lead > b.lead;
}

/* False unless each address is a whole number of elements from it, and one is near. */
static bool try_argument(const struct launch_argument *argument, const uint64_t *addresses,
                         int64_t count, int64_t step, struct fit *fit)
{
    const int64_t far = INT64_C(1) << 40;
    *fit = (struct fit){0, -far, -far};
    for (int64_t i = 0; i < count; i++) {
        int64_t offset = (int64_t)(addresses[i] - argument->address);
        if (offset % step)
            return false;
        if (offset <= -far || offset >= far)
            continue;
        int64_t gap = offset < 0 ? offset : (int64_t)argument->size - step - offset;
        gap = gap < 0 ? gap : 0;
        fit->inside += gap == 0;
        fit->gap = gap > fit->gap ? gap : fit->gap;
        fit->lead = -llabs(offset) > fit->lead ? -llabs(offset) : fit->lead;
    }
    return fit->lead > -far;
}

/* Arguments that are the same memory cannot be told apart, so all of them are named. */
static struct pointer_base find_base(struct evaluation *evaluation, const uint64_t *addresses,
                                     int64_t count, enum dtype dtype)
{
    const struct launch *launch = evaluation->frame->execution->launch;
    struct pointer_base base = {.dtype = dtype};
    struct fit best = {0}, fit;
    for (size_t i = 0; i < launch->kernel->info->arguments.count; i++) {
        const struct launch_argument *argument = &launch->arguments[i];
        const char *name = argument->description.name;
        if (!name || argument->value || argument->address < RUNTIME_HEAP_BASE ||
            !try_argument(argument, addresses, count, dtypes[dtype].size, &fit))
            continue;
        if (base.name && argument->address == base.address) {
            base.name = arena_printf(evaluation->arena, "%s and %s", base.name, name);
        } else if (!base.name || is_better(fit, best)) {
            base = (struct pointer_base){name, argument->address, dtype};
            best = fit;
        }
    }
    return base.name ? base : (struct pointer_base){.dtype = dtype};
}

const struct object *pointer_block_new(struct evaluation *evaluation,
                                       const struct object *addresses, enum dtype dtype)
{
    const struct object *copy = addresses ? ndarray_cast(evaluation, addresses, DTYPE_INT64) : NULL;
    struct pointer_base *base = copy ? evaluation_alloc(evaluation, 1, sizeof *base) : NULL;
    if (!base)
        return NULL;
    uint64_t *offsets = (uint64_t *)copy->origin.bytes;
    int64_t count = layout_count(&copy->layout);
    *base = find_base(evaluation, offsets, count, dtype);
    for (int64_t i = 0; i < count; i++)
        offsets[i] = (uint64_t)((int64_t)(offsets[i] - base->address) / (int64_t)step_of(base));
    struct object block = *copy;
    block.base = base;
    return object_new(evaluation, block);
}

static bool is_pointers(const struct object *object)
{
    return object->base || (object->kind == OBJECT_POINTER && object->dtype != DTYPE_NONE);
}

static enum dtype target_of(const struct object *pointers)
{
    return pointers->base ? pointers->base->dtype : pointers->dtype;
}

static const struct object *int64_of(struct evaluation *evaluation, uint64_t bits)
{
    return object_of_number(evaluation, number_wrap(bits, DTYPE_INT64));
}

static const struct object *scale(struct evaluation *evaluation, const struct object *integers,
                                  uint64_t step)
{
    return ndarray_apply(evaluation, UFUNC_MULTIPLY,
                         ndarray_convert(evaluation, integers, DTYPE_INT64),
                         int64_of(evaluation, step));
}

/* As int64. */
static const struct object *addresses_of(struct evaluation *evaluation,
                                         const struct object *pointers)
{
    const struct pointer_base *base = pointers->base;
    return base ? ndarray_apply(evaluation, UFUNC_ADD, scale(evaluation, pointers, step_of(base)),
                                int64_of(evaluation, base->address))
                : int64_of(evaluation, pointers->address);
}

static bool is_offsets(const struct object *object)
{
    return object_is_numeric(object) && !object->base && dtype_is_integral(object->dtype);
}

bool pointer_block_applies(enum ufunc ufunc, const struct object *a, const struct object *b)
{
    if (a->kind != OBJECT_ARRAY && b->kind != OBJECT_ARRAY)
        return false;
    if (is_pointers(a) && is_pointers(b))
        return ufunc_is_comparison(ufunc) ||
               (ufunc == UFUNC_SUBTRACT && target_of(a) == target_of(b));
    return (is_pointers(a) && is_offsets(b) && (ufunc == UFUNC_ADD || ufunc == UFUNC_SUBTRACT)) ||
           (is_offsets(a) && is_pointers(b) && ufunc == UFUNC_ADD);
}

const struct object *pointer_block_apply(struct evaluation *evaluation, enum ufunc ufunc,
                                         const struct object *a, const struct object *b)
{
    if (!is_pointers(a))
        return pointer_block_apply(evaluation, ufunc, b, a);
    uint64_t step = dtypes[target_of(a)].size;
    const struct object *result =
        ndarray_apply(evaluation, ufunc, addresses_of(evaluation, a),
                      is_pointers(b) ? addresses_of(evaluation, b) : scale(evaluation, b, step));
    if (!is_pointers(b))
        return pointer_block_new(evaluation, result, target_of(a));
    return ufunc == UFUNC_SUBTRACT
               ? ndarray_apply(evaluation, UFUNC_FLOOR_DIVIDE, result, int64_of(evaluation, step))
               : result;
}

const struct object *pointer_block_load(struct evaluation *evaluation,
                                        const struct object *pointers, const struct object *mask,
                                        const struct object *other)
{
    if (!pointers)
        return NULL;
    if (!is_pointers(pointers))
        return RAISE(evaluation,
                     "TypeError: only a pointer or a block of them can be loaded, not %s",
                     object_type_name(pointers));
    enum dtype dtype = target_of(pointers);
    const struct object *addresses = addresses_of(evaluation, pointers);
    if (mask)
        addresses = ndarray_where(evaluation, mask, addresses, int64_of(evaluation, 0));
    const struct object *values =
        addresses ? ndarray_new(evaluation, dtype, ndarray_layout(addresses)) : NULL;
    if (!values)
        return NULL;
    const struct object memory = {
        OBJECT_ARRAY, {ORIGIN_MEMORY, .frame = evaluation->frame}, .dtype = dtype};
    struct walk walk = {.layout = *ndarray_layout(addresses)};
    for (int64_t i = 0; i < layout_count(&walk.layout); i++) {
        struct number address, value;
        if (!ndarray_read(evaluation, addresses, walk_next(&walk), &address))
            return NULL;
        if (mask && !address.integer)
            continue;
        if (!ndarray_read(evaluation, &memory, (int64_t)address.integer, &value))
            return NULL;
        ndarray_put(values, i, value);
    }
    values = ndarray_finish(evaluation, values);
    return mask && other
               ? ndarray_where(evaluation, mask, values, ndarray_convert(evaluation, other, dtype))
               : values;
}

void pointer_block_explain(struct evaluation *evaluation, const struct object *object,
                           struct buffer *text)
{
    const struct frame *frame = evaluation->frame;
    if (object->base && object->base->name) {
        buffer_printf(text, " (offsets into %s)", object->base->name);
    } else if (object->base) {
        buffer_puts(text, " (addresses)");
    } else if (is_pointers(object) && frame && model_is_marked(frame->execution->model)) {
        struct pointer_base base = find_base(evaluation, &object->address, 1, object->dtype);
        if (base.name)
            buffer_printf(text, " (offset %" PRId64 " into %s)",
                          (int64_t)(object->address - base.address) / (int64_t)step_of(&base),
                          base.name);
    }
}
