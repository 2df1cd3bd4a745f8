/* All changes are worked out and checked first. So `a[::-1] = a` reads the old elements. */
#include "debugger/core/expression/assign.h"

#include <inttypes.h>

#include "base/array.h"
#include "debugger/core/expression/evaluate.h"
#include "debugger/core/expression/ndarray.h"
#include "debugger/core/expression/operator.h"
#include "debugger/core/expression/stored.h"
#include "debugger/core/expression/subscript.h"

struct change {
    struct storage storage;
    size_t size;
};

struct plan {
    struct evaluation *evaluation;
    ARRAY(struct change) changes;
    /* Those of one change after another. */
    struct buffer bytes;
};

static bool follows(const struct change *change, const struct storage *storage)
{
    return change && storage->kind == STORAGE_MEMORY &&
           storage_is_in(&change->storage, storage->space) &&
           change->storage.address + change->size == storage->address;
}

static bool refuse_copy(struct evaluation *evaluation)
{
    return error_set(evaluation->error,
                     "RuntimeError: a variable of Triton's is shown from a copy, which the kernel "
                     "does not read; only memory can be changed, as in x_ptr[3] = 0");
}

static bool add_change(struct plan *plan, const struct storage *storage, size_t size)
{
    const struct execution *execution = plan->evaluation->frame->execution;
    struct change *last = ARRAY_LAST(&plan->changes);
    if (storage_is_copy(execution, storage))
        return refuse_copy(plan->evaluation);
    if (follows(last, storage) &&
        storage_find_writable(execution, &last->storage, last->size + size)) {
        last->size += size;
        return true;
    }
    if (!storage_find_writable(execution, storage, size))
        return storage->kind == STORAGE_MEMORY
                   ? error_set(plan->evaluation->error,
                               "RuntimeError: Cannot access memory at address 0x%" PRIx64,
                               storage->address)
                   : error_set(plan->evaluation->error,
                               "RuntimeError: it is in a copy of registers, which the kernel does "
                               "not read");
    return evaluation_spend(plan->evaluation, sizeof *last) &&
           (ARRAY_APPEND(plan->evaluation->arena, &plan->changes, {*storage, size}) ||
            error_no_memory(plan->evaluation->error));
}

static bool plan_variable(struct plan *plan, const struct origin *origin, int64_t offset,
                          size_t size)
{
    struct value value = origin_value(origin);
    for (size_t done = 0; done < size;) {
        struct storage storage;
        size_t count = value_find_storage(&value, offset + done, &storage);
        if (!count && value_state_of_part(&value, offset, size) != VALUE_KNOWN)
            return origin_explain(plan->evaluation, origin, offset, size);
        if (!count)
            return error_set(plan->evaluation->error,
                             "RuntimeError: '%s' cannot be changed here, since the kernel does not "
                             "keep it in a place of its own",
                             origin->variable->name);
        count = count < size - done ? count : size - done;
        if (!add_change(plan, &storage, count))
            return false;
        done += count;
    }
    return true;
}

static bool plan_number(struct plan *plan, const struct origin *origin, int64_t offset,
                        struct number number)
{
    size_t size = dtypes[number.dtype].size;
    uint8_t *bytes = buffer_extend(&plan->bytes, size);
    if (!bytes)
        return error_no_memory(plan->evaluation->error);
    number_store(number, bytes);
    if (origin->kind == ORIGIN_VARIABLE)
        return plan_variable(plan, origin, offset, size);
    struct storage storage = storage_of_pointer(
        origin->frame->execution, origin->frame->lane.thread, origin->position + (uint64_t)offset);
    return add_change(plan, &storage, size);
}

static bool plan_elements(struct plan *plan, const struct object *target,
                          const struct object *value)
{
    struct evaluation *evaluation = plan->evaluation;
    enum dtype dtype = dtype_concrete(target->dtype);
    struct walk to = {0}, from = {0};
    if (target->kind != OBJECT_STORED)
        to.layout = target->layout;
    if (!(value = object_is_numeric(value) ? value : ndarray_convert(evaluation, value, dtype)) ||
        !ndarray_fit(evaluation, ndarray_layout(value), &to.layout, &from.layout) ||
        !evaluation_spend(evaluation, 4 * layout_count(&to.layout)))
        return false;
    for (int64_t left = layout_count(&to.layout); left > 0; left--) {
        int64_t offset = walk_next(&to);
        struct number number;
        if (target->kind == OBJECT_SELECTION)
            offset = target->offsets[offset / to.layout.item_size];
        if (!ndarray_read(evaluation, value, walk_next(&from), &number) ||
            (value->kind == OBJECT_NUMBER &&
             !number_convert(number, dtype, &number, evaluation->error)) ||
            !plan_number(plan, &target->origin, offset, number_cast(number, dtype)))
            return false;
    }
    return true;
}

static bool is_the_programs(const struct object *object)
{
    return object->origin.kind == ORIGIN_VARIABLE || object->origin.kind == ORIGIN_MEMORY;
}

static bool plan_object(struct plan *plan, const struct object *target, const struct object *value)
{
    struct evaluation *evaluation = plan->evaluation;
    if (!target || !value)
        return false;
    bool is_stored = target->kind == OBJECT_STORED;
    if (is_stored && target->type && target->type->form != MODEL_FORM_PLAIN)
        return refuse_copy(evaluation);
    if (is_stored && target->type && target->type->kind == MODEL_TYPE_POINTER &&
        value->kind == OBJECT_POINTER)
        return plan_number(
            plan, &target->origin, 0,
            number_wrap(value->address, target->type->size == 4 ? DTYPE_UINT32 : DTYPE_UINT64));
    if (is_stored && target->dtype == DTYPE_NONE && !(target = object_load(evaluation, target)))
        return false;
    bool has_elements = target->kind <= OBJECT_SELECTION || target->kind == OBJECT_ARRAY;
    if (!has_elements || !is_the_programs(target) || !evaluation->frame)
        return error_set(evaluation->error,
                         "TypeError: only numbers and arrays of the kernel can be assigned to");
    return plan_elements(plan, target, value);
}

static bool plan_target(struct plan *plan, const struct node *node, const struct object *value)
{
    struct evaluation *evaluation = plan->evaluation;
    if (node->kind != NODE_TUPLE && node->kind != NODE_LIST) {
        const struct object *target = value ? evaluate_unread(evaluation, node) : NULL;
        if (target && stored_is_ndarray(target, &(struct array_type){0}, &(enum dtype){0}))
            return error_set(evaluation->error,
                             "TypeError: a name cannot be bound to another array; "
                             "to change the elements, write a[:] = ...");
        return plan_object(plan, target, value);
    }
    if (!(value = subscript_iterate(evaluation, value)))
        return false;
    if (value->count != node->count)
        return error_set(
            evaluation->error, "ValueError: %s values to unpack (expected %zu, got %zu)",
            value->count < node->count ? "not enough" : "too many", node->count, value->count);
    for (size_t i = 0; i < node->count; i++)
        if (!plan_target(plan, node->children[i], value->items[i]))
            return false;
    return true;
}

static bool plan_augmented(struct plan *plan, const struct node *node)
{
    struct evaluation *evaluation = plan->evaluation;
    const struct object *target = evaluate_unread(evaluation, node->children[0]);
    const struct object *old = object_load(evaluation, target);
    const struct object *value =
        old ? operator_apply(evaluation, node->ufunc, old, evaluate(evaluation, node->children[1]))
            : NULL;
    if (value && old->kind == OBJECT_ARRAY && dtypes[value->dtype].kind > dtypes[old->dtype].kind)
        return error_set(evaluation->error,
                         "TypeError: Cannot cast ufunc '%s' output from dtype('%s') to dtype('%s') "
                         "with casting rule 'same_kind'",
                         ufunc_name(node->ufunc), dtypes[value->dtype].name,
                         dtypes[old->dtype].name);
    return plan_object(plan, target, value);
}

bool assign(struct evaluation *evaluation, const struct node *assignment, struct debugger *debugger)
{
    struct plan plan = {.evaluation = evaluation};
    bool is_planned = assignment->kind == NODE_AUGMENT
                          ? plan_augmented(&plan, assignment)
                          : plan_target(&plan, assignment->children[0],
                                        evaluate(evaluation, assignment->children[1]));
    const uint8_t *bytes = plan.bytes.data;
    for (size_t i = 0; is_planned && i < plan.changes.count; i++) {
        const struct change *change = &plan.changes.items[i];
        debugger_write(debugger, &change->storage, bytes, change->size);
        bytes += change->size;
    }
    buffer_deinit(&plan.bytes);
    return is_planned;
}
