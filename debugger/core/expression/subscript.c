#include "debugger/core/expression/subscript.h"

#include <inttypes.h>

#include "debugger/core/expression/arithmetic.h"
#include "debugger/core/expression/ndarray.h"
#include "debugger/core/expression/pointer-block.h"
#include "debugger/core/expression/stored.h"

struct slice {
    int64_t start, step, count;
};

static bool resolve_bound(struct evaluation *evaluation, const struct object *bound, int64_t size,
                          int64_t step, int64_t *position)
{
    if (bound->kind == OBJECT_NONE)
        return true;
    if (!object_as_index(evaluation, bound, position))
        return error_set(evaluation->error, "TypeError: slice indices must be integers or None or "
                                            "have an __index__ method");
    int64_t lowest = step < 0 ? -1 : 0, highest = size + lowest;
    *position += *position < 0 ? size : 0;
    *position = *position < lowest ? lowest : *position > highest ? highest : *position;
    return true;
}

static bool resolve_slice(struct evaluation *evaluation, const struct object *object, int64_t size,
                          struct slice *slice)
{
    int64_t step = 1;
    if (object->items[2]->kind != OBJECT_NONE &&
        !object_as_index(evaluation, object->items[2], &step))
        return false;
    if (step == 0)
        return error_set(evaluation->error, "ValueError: slice step cannot be zero");
    int64_t start = step < 0 ? size - 1 : 0, stop = step < 0 ? -1 : size;
    if (!resolve_bound(evaluation, object->items[0], size, step, &start) ||
        !resolve_bound(evaluation, object->items[1], size, step, &stop))
        return false;
    int64_t distance = step < 0 ? start - stop : stop - start;
    *slice = distance > 0 ? (struct slice){start, step, (distance - 1) / imaxabs(step) + 1}
                          : (struct slice){0, 1, 0};
    return true;
}

/* ---- Arrays ---- */

static bool wrap_index(struct evaluation *evaluation, __int128 index, unsigned axis, int64_t size,
                       uint64_t *position)
{
    if (index < -size || index >= size)
        return error_set(evaluation->error,
                         "IndexError: index %.0Lf is out of bounds for axis %u with size %" PRId64,
                         (long double)index, axis, size);
    *position = (uint64_t)(index < 0 ? index + size : index);
    return true;
}

static bool count_nonzero(struct evaluation *evaluation, const struct object *array, int64_t *count)
{
    struct walk walk = {.layout = *ndarray_layout(array)};
    struct number number;
    *count = 0;
    if (!evaluation_spend(evaluation, layout_count(&walk.layout)))
        return false;
    for (int64_t left = layout_count(&walk.layout); left > 0; left--) {
        if (!ndarray_read(evaluation, array, walk_next(&walk), &number))
            return false;
        *count += number_is_true(number);
    }
    return true;
}

const struct object *subscript_nonzero(struct evaluation *evaluation, const struct object *array)
{
    struct array_layout shape = {.rank = 1};
    array = array && array->kind == OBJECT_NUMBER ? ndarray_ravel(evaluation, array) : array;
    if (!array || !count_nonzero(evaluation, array, &shape.shape[0]))
        return NULL;
    unsigned rank = array->layout.rank;
    const struct object **axes = object_new_items(evaluation, rank);
    for (unsigned axis = 0; axes && axis < rank; axis++)
        axes[axis] = ndarray_new(evaluation, DTYPE_INT64, &shape);
    const struct object *result = object_of_items(evaluation, OBJECT_TUPLE, axes, rank);
    struct walk walk = {.layout = array->layout};
    for (int64_t found = 0; axes && result && found < shape.shape[0];) {
        struct number number;
        for (unsigned axis = 0; axis < rank; axis++)
            ndarray_put(axes[axis], found, number_of_int(walk.index[axis]));
        if (!ndarray_read(evaluation, array, walk_next(&walk), &number))
            return NULL;
        found += number_is_true(number);
    }
    return result;
}

enum {
    /* Of the parts of one index. */
    PART_LIMIT = 4 * ARRAY_RANK_LIMIT
};

/* An index on its way through an array's axes. Slices and integers make a view. Arrays of indices,
 * which NumPy calls advanced, then pick from that. */
struct indexing {
    struct evaluation *evaluation;
    const struct array_layout *whole;
    unsigned axis;
    struct array_layout view;
    uint64_t offset;
    struct pick {
        const struct object *indices;
        unsigned axis;
        int64_t size, stride;
    } picks[PART_LIMIT + ARRAY_RANK_LIMIT];
    unsigned pick_count;
    /* The axis of the view before which the picked axes go. */
    unsigned picked_at;
};

static bool is_mask(const struct object *part)
{
    return object_is_numeric(part) && dtypes[part->dtype].kind == KIND_BOOL;
}

static const struct object *check_part(struct evaluation *evaluation, const struct object *part)
{
    if (part->kind == OBJECT_ARRAY && !dtype_is_integral(part->dtype))
        return RAISE(evaluation,
                     "IndexError: arrays used as indices must be of integer (or boolean) type");
    if (object_is_sequence(part)) {
        part = ndarray_of(evaluation, part);
        if (part && layout_count(&part->layout) == 0)
            part = ndarray_cast(evaluation, part, DTYPE_INT64);
    }
    if (!part || (object_is_numeric(part) && dtype_is_integral(part->dtype)) ||
        part->kind == OBJECT_SLICE || part->kind == OBJECT_ELLIPSIS || part->kind == OBJECT_NONE)
        return part;
    return RAISE(evaluation,
                 "IndexError: only integers, slices (`:`), ellipsis (`...`), "
                 "numpy.newaxis (`None`) and integer or boolean arrays are valid indices");
}

/* Checks the parts, and finds how many axes they leave for an ellipsis. */
static bool check_parts(struct evaluation *evaluation, const struct object **parts, size_t count,
                        unsigned rank, unsigned *left_over)
{
    unsigned used = 0, ellipses = 0;
    for (size_t i = 0; i < count; i++) {
        if (!(parts[i] = check_part(evaluation, parts[i])))
            return false;
        if (parts[i]->kind == OBJECT_ELLIPSIS && ellipses++)
            return error_set(evaluation->error,
                             "IndexError: an index can only have a single ellipsis ('...')");
        used += is_mask(parts[i]) ? ndarray_layout(parts[i])->rank
                                  : object_is_numeric(parts[i]) || parts[i]->kind == OBJECT_SLICE;
    }
    *left_over = rank - used;
    return used <= rank || error_set(evaluation->error,
                                     "IndexError: too many indices for array: array is "
                                     "%u-dimensional, but %u were indexed",
                                     rank, used);
}

static bool add_axis(struct indexing *indexing, struct array_layout *layout, int64_t size,
                     int64_t stride)
{
    if (layout->rank == ARRAY_RANK_LIMIT)
        return error_set(indexing->evaluation->error,
                         "IndexError: an array has at most %d dimensions here", ARRAY_RANK_LIMIT);
    layout_add_axis(layout, size, stride);
    return true;
}

static bool keep_axes(struct indexing *indexing, unsigned count)
{
    for (; count; count--, indexing->axis++)
        if (!add_axis(indexing, &indexing->view, indexing->whole->shape[indexing->axis],
                      indexing->whole->strides[indexing->axis]))
            return false;
    return true;
}

static void add_pick(struct indexing *indexing, const struct object *indices)
{
    unsigned axis = indexing->axis++;
    indexing->picks[indexing->pick_count++] =
        (struct pick){indices, axis, indexing->whole->shape[axis], indexing->whole->strides[axis]};
}

static bool apply_mask(struct indexing *indexing, const struct object *mask)
{
    const struct array_layout *shape = ndarray_layout(mask);
    for (unsigned i = 0, axis = indexing->axis; i < shape->rank; i++, axis++)
        if (shape->shape[i] != indexing->whole->shape[axis])
            return error_set(
                indexing->evaluation->error,
                "IndexError: boolean index did not match indexed array along dimension "
                "%u; dimension is %" PRId64 " but corresponding boolean dimension is %" PRId64,
                axis, indexing->whole->shape[axis], shape->shape[i]);
    const struct object *axes = subscript_nonzero(indexing->evaluation, mask);
    for (unsigned i = 0; axes && i < shape->rank; i++)
        add_pick(indexing, axes->items[i]);
    /* A single bool picks from a new axis of size 1. */
    if (axes && shape->rank == 0)
        indexing->picks[indexing->pick_count++] = (struct pick){axes->items[0], .size = 1};
    return axes;
}

static bool apply_part(struct indexing *indexing, const struct object *part, unsigned left_over)
{
    if (part->kind == OBJECT_ELLIPSIS)
        return keep_axes(indexing, left_over);
    if (part->kind == OBJECT_NONE)
        return add_axis(indexing, &indexing->view, 1, 0);
    if (is_mask(part))
        return apply_mask(indexing, part);
    if (part->kind == OBJECT_ARRAY)
        return add_pick(indexing, part), true;
    unsigned axis = indexing->axis++;
    int64_t size = indexing->whole->shape[axis];
    uint64_t stride = (uint64_t)indexing->whole->strides[axis], position;
    if (part->kind == OBJECT_NUMBER) {
        if (!wrap_index(indexing->evaluation, part->number.integer, axis, size, &position))
            return false;
        indexing->offset += position * stride;
        return true;
    }
    struct slice slice;
    if (!resolve_slice(indexing->evaluation, part, size, &slice))
        return false;
    indexing->offset += (uint64_t)slice.start * stride;
    return add_axis(indexing, &indexing->view, slice.count,
                    (int64_t)((uint64_t)slice.step * stride));
}

static bool apply_parts(struct indexing *indexing, const struct object **parts, size_t count)
{
    unsigned left_over, groups = 0;
    if (!check_parts(indexing->evaluation, parts, count, indexing->whole->rank, &left_over))
        return false;
    for (size_t i = 0; i < count; i++) {
        /* The picked axes stay in place, unless something stands between their indices. */
        if (object_is_numeric(parts[i]) && (i == 0 || !object_is_numeric(parts[i - 1])))
            indexing->picked_at = groups++ ? 0 : indexing->view.rank;
        if (!apply_part(indexing, parts[i], left_over))
            return false;
    }
    return keep_axes(indexing, indexing->whole->rank - indexing->axis);
}

/* An int64 array with the offset that the picks add up to, in their common shape. */
static const struct object *add_up_picks(struct indexing *indexing)
{
    struct evaluation *evaluation = indexing->evaluation;
    const struct pick *end = indexing->picks + indexing->pick_count;
    struct array_layout shape = {0};
    for (const struct pick *pick = indexing->picks; pick < end; pick++)
        if (!layout_broadcast(&shape, &pick->indices->layout))
            return RAISE(evaluation,
                         "IndexError: shape mismatch: indexing arrays could not be broadcast "
                         "together with shapes %s %s",
                         layout_text(&shape).text, layout_text(&pick->indices->layout).text);
    const struct object *sums = ndarray_new(evaluation, DTYPE_INT64, &shape);
    for (const struct pick *pick = indexing->picks; sums && pick < end; pick++) {
        struct walk walk = {.layout = layout_stretch(&pick->indices->layout, &shape)};
        for (int64_t i = 0, count = layout_count(&shape); i < count; i++) {
            struct number index;
            uint64_t position;
            if (!ndarray_read(evaluation, pick->indices, walk_next(&walk), &index) ||
                !wrap_index(evaluation, (int64_t)index.integer, pick->axis, pick->size, &position))
                return NULL;
            ((uint64_t *)sums->origin.bytes)[i] += position * (uint64_t)pick->stride;
        }
    }
    return sums;
}

static const struct object *select_picks(struct indexing *indexing, const struct object *array)
{
    const struct object *sums = add_up_picks(indexing);
    if (!sums)
        return NULL;
    struct walk in_view = {0}, in_sums = {0};
    for (unsigned i = 0; i < indexing->view.rank + sums->layout.rank; i++) {
        unsigned in_picked = i - indexing->picked_at;
        bool is_picked = in_picked < sums->layout.rank;
        unsigned axis = is_picked ? in_picked : i < indexing->picked_at ? i : i - sums->layout.rank;
        const struct array_layout *from = is_picked ? &sums->layout : &indexing->view;
        if (!add_axis(indexing, &in_view.layout, from->shape[axis],
                      is_picked ? 0 : from->strides[axis]))
            return NULL;
        layout_add_axis(&in_sums.layout, from->shape[axis], is_picked ? from->strides[axis] : 0);
    }
    const struct object *table = ndarray_new(indexing->evaluation, DTYPE_INT64, &in_view.layout);
    if (!table)
        return NULL;
    uint64_t *offsets = (uint64_t *)table->origin.bytes;
    for (int64_t i = 0, count = layout_count(&table->layout); i < count; i++)
        offsets[i] = (uint64_t)walk_next(&in_view) +
                     *(const uint64_t *)(sums->origin.bytes + walk_next(&in_sums));
    return object_new(indexing->evaluation,
                      (struct object){OBJECT_SELECTION, origin_at(array->origin, indexing->offset),
                                      array->dtype, .layout = table->layout,
                                      .offsets = (const int64_t *)offsets});
}

/* A row of a C array keeps its type, so that a vector in an array has its components. */
static const struct model_type *type_of_row(const struct object *array, const struct object *index)
{
    bool is_row = array->type && array->type->kind == MODEL_TYPE_ARRAY && object_is_integral(index);
    return is_row && array->layout.rank > 1 ? model_strip_type(array->type->target) : NULL;
}

static const struct object *index_array(struct evaluation *evaluation, const struct object *array,
                                        const struct object *index)
{
    const struct object *parts[PART_LIMIT] = {index};
    size_t count = index->kind == OBJECT_TUPLE ? index->count : 1;
    if (count > PART_LIMIT)
        return RAISE(evaluation, "IndexError: too many indices for array");
    if (index->kind == OBJECT_TUPLE)
        memcpy(parts, index->items, count * sizeof *parts);
    struct indexing indexing = {evaluation, .whole = &array->layout};
    if (!apply_parts(&indexing, parts, count))
        return NULL;
    return indexing.pick_count ? select_picks(&indexing, array)
                               : ndarray_view(evaluation, array, indexing.offset, &indexing.view,
                                              type_of_row(array, index));
}

/* ---- Sequences and pointers ---- */

static bool index_in_sequence(struct evaluation *evaluation, const char *kind,
                              const struct object *index, uint64_t count, int64_t *position)
{
    if (!object_as_index(evaluation, index, position))
        return error_set(evaluation->error,
                         "TypeError: %s indices must be integers or slices, not %s", kind,
                         object_type_name(index));
    if (*position < -(__int128)count || *position >= (__int128)count)
        return error_set(evaluation->error,
                         "IndexError: %s index out of range: index %" PRId64 ", size %" PRIu64,
                         kind, *position, count);
    *position += *position < 0 ? (int64_t)count : 0;
    return true;
}

static const struct object *index_sequence(struct evaluation *evaluation,
                                           const struct object *sequence,
                                           const struct object *index)
{
    int64_t position;
    struct slice slice;
    if (index->kind != OBJECT_SLICE)
        return index_in_sequence(evaluation, object_type_name(sequence), index, sequence->count,
                                 &position)
                   ? sequence->items[position]
                   : NULL;
    if (!resolve_slice(evaluation, index, (int64_t)sequence->count, &slice))
        return NULL;
    const struct object **items = object_new_items(evaluation, slice.count);
    for (int64_t i = 0; items && i < slice.count; i++)
        items[i] = sequence->items[slice.start + i * slice.step];
    return object_of_items(evaluation, sequence->kind, items, slice.count);
}

static const struct object *slice_pointer(struct evaluation *evaluation,
                                          const struct object *pointer, const struct object *slice)
{
    const struct object *start = slice->items[0], *stop = slice->items[1];
    int64_t size;
    if (!object_is_integral(stop) || stop->number.integer < 0 ||
        (object_is_integral(start) && start->number.integer < 0))
        return RAISE(evaluation,
                     "IndexError: a pointer has no length; give a slice's end, as in p[:8]");
    object_as_index(evaluation, stop, &size);
    return subscript(evaluation,
                     stored_as_array(evaluation, pointer_target(evaluation, pointer, 0), &size, 1),
                     slice);
}

static const struct object *index_pointer(struct evaluation *evaluation,
                                          const struct object *pointer, const struct object *index)
{
    /* In Python, `a.data` is a memoryview, which goes by the strides. */
    if (pointer->owner)
        return subscript(evaluation, pointer->owner, index);
    if (index->kind == OBJECT_SLICE)
        return slice_pointer(evaluation, pointer, index);
    if (!evaluation->is_c && pointer_block_applies(UFUNC_ADD, pointer, index) &&
        index->dtype != DTYPE_BOOL)
        return pointer_block_load(
            evaluation, pointer_block_apply(evaluation, UFUNC_ADD, pointer, index), NULL, NULL);
    if (!object_is_integral(index))
        return RAISE(evaluation, "TypeError: pointer indices must be integers or slices, not %s",
                     object_type_name(index));
    return pointer_target(evaluation, pointer, (int64_t)index->number.integer);
}

/* GDB checks no bounds, but only in memory is it known here what lies beyond them. */
static const struct object *index_c_array(struct evaluation *evaluation, const struct object *array,
                                          const struct object *index)
{
    int64_t position = (int64_t)index->number.integer;
    if ((uint64_t)position >= array->type->count &&
        (array->origin.kind != ORIGIN_MEMORY || array->type->is_vector))
        return RAISE(evaluation, LEFT_TO_GDB "an index beyond the bounds of a variable");
    return stored_element(evaluation, array, position);
}

const struct object *subscript(struct evaluation *evaluation, const struct object *object,
                               const struct object *index)
{
    if (!object || !index)
        return NULL;
    uint64_t count;
    int64_t position;
    if (stored_is_tuple(object, &count) && index->kind != OBJECT_SLICE)
        return index_in_sequence(evaluation, "tuple", index, count, &position)
                   ? stored_element(evaluation, object, position)
                   : NULL;
    if (stored_is_c_array(object) && object_is_integral(index) &&
        (evaluation->is_c || (!is_mask(index) && index->number.integer >= 0 &&
                              index->number.integer < object->type->count)))
        return index_c_array(evaluation, object, index);
    if (!(object = object_load(evaluation, object)))
        return NULL;
    if (object->kind == OBJECT_ARRAY)
        return index_array(evaluation, object, index);
    if (object->kind == OBJECT_POINTER)
        return index_pointer(evaluation, object, index);
    if (object_is_sequence(object))
        return index_sequence(evaluation, object, index);
    if (object->kind == OBJECT_NUMBER && !dtype_is_python(object->dtype))
        return RAISE(evaluation, "IndexError: invalid index to scalar variable.");
    return RAISE(evaluation, "TypeError: '%s' object is not subscriptable",
                 object_type_name(object));
}

const struct object *subscript_length(struct evaluation *evaluation, const struct object *object)
{
    struct array_type type;
    enum dtype dtype;
    uint64_t count;
    if (object && stored_is_ndarray(object, &type, &dtype) && type.rank) {
        const struct object *shape = stored_member(evaluation, object, type.shape);
        return shape ? stored_element(evaluation, shape, 0) : NULL;
    }
    if (object && stored_is_tuple(object, &count))
        return object_of_int(evaluation, count);
    if (object && object->kind == OBJECT_BOUNDS && bounds_count(&object->bounds) <= INT64_MAX)
        return object_of_int(evaluation, (int64_t)bounds_count(&object->bounds));
    if (!(object = object_load(evaluation, object)))
        return NULL;
    if (object->kind == OBJECT_ARRAY)
        return object_of_int(evaluation, object->layout.shape[0]);
    if (object_is_sequence(object))
        return object_of_int(evaluation, object->count);
    return RAISE(evaluation, "TypeError: object of type '%s' has no len()",
                 object_type_name(object));
}

const struct object *subscript_iterate(struct evaluation *evaluation, const struct object *object)
{
    if (!object || object_is_sequence(object))
        return object;
    if (object->kind != OBJECT_ARRAY)
        return RAISE(evaluation, "TypeError: '%s' object is not iterable",
                     object_type_name(object));
    struct array_layout row = {0};
    for (unsigned i = 1; i < object->layout.rank; i++)
        layout_add_axis(&row, object->layout.shape[i], object->layout.strides[i]);
    size_t count = (size_t)object->layout.shape[0];
    const struct object **items = object_new_items(evaluation, count);
    for (size_t i = 0; items && i < count; i++) {
        uint64_t offset = i * (uint64_t)object->layout.strides[0];
        if (!(items[i] =
                  object_load(evaluation, ndarray_view(evaluation, object, offset, &row, NULL))))
            return NULL;
    }
    return object_of_items(evaluation, OBJECT_LIST, items, count);
}
