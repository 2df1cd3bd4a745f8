/* Traps for uses of private variables that were never written. IGC keeps those in registers, and
 * its optimiser replaces an undefined value by whatever suits it, so machine code cannot tell.
 *
 * As in LLVM's MemorySanitizer, each value that may be undefined gets a shadow: its origin (see
 * private-variables.h). Arithmetic passes that on. It is checked where the value decides a branch
 * or an address, or leaves the function. Where all is plainly written, IGC folds the shadows. */
#include <spirv/unified1/OpenCL.std.h>

#include "driver/compiler/traps/private-variables.h"

struct value {
    bool may_be_undefined;
    /* It may have been through arithmetic. */
    bool is_computed;
    /* Its origin; 0 until that has been computed. */
    uint32_t origin;
    /* Of a phi: the variable by which each predecessor hands the origin over. */
    uint32_t slot;
    /* Of a label: the instruction that ends the block. */
    const uint32_t *terminator;
};

struct pass {
    struct rewrite *rewrite;
    struct private_variables variables;
    uint32_t opencl_set;
    /* By id: of each value, and of what each variable holds. */
    struct value *values, *contents;
};

struct words {
    uint32_t begin, end, step;
};

static struct value *value_of(const struct pass *pass, uint32_t id)
{
    return &pass->values[id < pass->rewrite->index.count ? id : 0];
}

static struct value *contents_of(const struct pass *pass, uint32_t pointer)
{
    return private_variable_at(&pass->variables, pointer)
               ? &pass->contents[pass->variables.root[pointer]]
               : &pass->contents[0];
}

static const uint32_t *next_in_function(const struct pass *pass, const uint32_t *at)
{
    at = spirv_next(pass->rewrite->module, at);
    return at && opcode(at) != SpvOpFunctionEnd ? at : NULL;
}

/* ---- What may be undefined ---- */

static bool is_from_source(const struct pass *pass)
{
    return pass->rewrite->origin == TRAPS_FROM_SOURCE;
}

/* An operand that is known may settle the result of `&&` and `||`; and that of `|` in C++, which
 * sets a bit field by it. */
static bool is_arithmetic(const struct pass *pass, uint32_t code)
{
    return (code >= SpvOpConvertFToU && code <= SpvOpBitcast) ||
           (code >= SpvOpSNegate && code <= SpvOpDot) ||
           (code >= SpvOpAny && code <= SpvOpBitCount && code != SpvOpLogicalAnd &&
            code != SpvOpLogicalOr && (code != SpvOpBitwiseOr || is_from_source(pass))) ||
           (code >= SpvOpAccessChain && code <= SpvOpPtrAccessChain) ||
           code == SpvOpInBoundsPtrAccessChain || code == SpvOpVectorExtractDynamic;
}

/* The operands that an instruction's result is no better defined than. A vector is built by
 * inserting into an undefined one, so that is left out. */
static struct words inputs_of(const struct pass *pass, const uint32_t *at)
{
    uint32_t code = opcode(at);
    if (code == SpvOpCompositeExtract || code == SpvOpGenericCastToPtrExplicit)
        return (struct words){OPERAND, OPERAND + 1, 1};
    if (code == SpvOpExtInst && word(at, OPERAND) == pass->opencl_set &&
        word(at, OPERAND + 1) < OpenCLstd_Vloadn)
        return (struct words){OPERAND + 2, length(at), 1};
    if (code == SpvOpPhi || is_arithmetic(pass, code))
        return (struct words){OPERAND, length(at), 1 + (code == SpvOpPhi)};
    return (struct words){0, 0, 1};
}

static bool is_copy(uint32_t code)
{
    return code == SpvOpPhi || code == SpvOpSelect || code == SpvOpBitcast ||
           code == SpvOpCompositeExtract;
}

/* LLVM's optimiser copies a struct's padding as integers, through a cast. */
static bool may_load_padding(const struct pass *pass, const uint32_t *load)
{
    const struct spirv_index *index = &pass->rewrite->index;
    uint32_t type = opcode(spirv_definition(index, word(load, TYPE)));
    if (type == SpvOpTypeStruct || type == SpvOpTypeArray)
        return true;
    for (uint32_t pointer = word(load, OPERAND); pointer && !is_from_source(pass);
         pointer = address_base_of(index, pointer, &(struct address){0}))
        if (opcode(spirv_definition(index, pointer)) == SpvOpBitcast)
            return type != SpvOpTypeFloat;
    return false;
}

/* Returns whether that is news. */
static bool flow(const struct value *from, struct value *to, bool computes)
{
    bool is_computed = computes || from->is_computed;
    if (!from->may_be_undefined || (to->may_be_undefined && to->is_computed >= is_computed))
        return false;
    to->may_be_undefined = true;
    to->is_computed = is_computed;
    return true;
}

static bool flow_through(const struct pass *pass, const uint32_t *at)
{
    uint32_t code = opcode(at);
    if (code == SpvOpLoad)
        return contents_of(pass, word(at, OPERAND))->may_be_undefined &&
               !may_load_padding(pass, at) &&
               flow(contents_of(pass, at[OPERAND]), value_of(pass, at[RESULT]), false);
    if (code == SpvOpStore) {
        const struct private_variable *variable =
            private_variable_at(&pass->variables, word(at, 1));
        struct value stored = *value_of(pass, word(at, 2));
        stored.is_computed &= variable && !variable->has_parts;
        return variable && flow(&stored, contents_of(pass, at[1]), false);
    }
    bool has_changed = false;
    struct words inputs = inputs_of(pass, at);
    for (uint32_t i = inputs.begin; i < inputs.end; i += inputs.step)
        has_changed |=
            flow(value_of(pass, word(at, i)), value_of(pass, at[RESULT]), !is_copy(code));
    return has_changed;
}

/* Clang makes an OpUndef of a variable that is read too soon. After an optimiser, it may be any
 * value that does not matter. */
static void find_sources(const struct pass *pass)
{
    const struct spirv_index *index = &pass->rewrite->index;
    for (uint32_t id = 1; id < index->count; id++) {
        const struct private_variable *variable = private_variable_at(&pass->variables, id);
        uint32_t code = opcode(spirv_definition(index, id)),
                 type = opcode(spirv_type_of(index, id));
        pass->values[id].may_be_undefined = code == SpvOpUndef && is_from_source(pass) &&
                                            type != SpvOpTypeStruct && type != SpvOpTypeArray;
        pass->contents[id].may_be_undefined =
            code == SpvOpVariable && variable && !variable->is_initialised;
    }
}

static void propagate(const struct pass *pass, const uint32_t *function)
{
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (const uint32_t *at = function; at; at = next_in_function(pass, at))
            has_changed |= flow_through(pass, at);
    }
}

/* ---- Origins ---- */

/* 0 if the value is always defined. An OpUndef has no name, so `user` stands for it. */
static uint32_t origin_of(const struct pass *pass, uint32_t id, uint32_t user)
{
    struct rewrite *rewrite = pass->rewrite;
    const struct value *value = value_of(pass, id);
    if (value->may_be_undefined && opcode(spirv_definition(&rewrite->index, id)) == SpvOpUndef)
        return rewrite_constant(rewrite, rewrite->int_type, user ? user : id);
    return value->origin;
}

static uint32_t or_zero(const struct pass *pass, uint32_t origin)
{
    return origin ? origin : rewrite_constant(pass->rewrite, pass->rewrite->int_type, 0);
}

static uint32_t either(const struct pass *pass, uint32_t first, uint32_t second)
{
    if (!first || !second || first == second)
        return first ? first : second;
    return rewrite_select(pass->rewrite, rewrite_is_set(pass->rewrite, first), first, second);
}

static uint32_t origin_of_any(const struct pass *pass, const uint32_t *at, struct words words)
{
    uint32_t origin = 0;
    for (uint32_t i = words.begin; i < words.end; i += words.step)
        origin = either(pass, origin, origin_of(pass, word(at, i), 0));
    return origin;
}

static uint32_t origin_of_selection(const struct pass *pass, const uint32_t *at)
{
    uint32_t condition = word(at, OPERAND);
    if (opcode(spirv_type_of(&pass->rewrite->index, condition)) != SpvOpTypeBool)
        return 0;
    uint32_t first = or_zero(pass, origin_of(pass, word(at, OPERAND + 1), 0));
    uint32_t second = or_zero(pass, origin_of(pass, word(at, OPERAND + 2), 0));
    uint32_t chosen = rewrite_select(pass->rewrite, condition, first, second);
    return either(pass, origin_of(pass, condition, 0), chosen);
}

static void compute_origin(const struct pass *pass, const uint32_t *at)
{
    struct value *result = value_of(pass, word(at, RESULT));
    struct words inputs = inputs_of(pass, at);
    if ((!inputs.end && opcode(at) != SpvOpLoad) || !result->may_be_undefined)
        return;
    result->origin = opcode(at) == SpvOpLoad     ? private_variable_load(&pass->variables, at)
                     : opcode(at) == SpvOpSelect ? origin_of_selection(pass, at)
                                                 : origin_of_any(pass, at, inputs);
}

/* ---- Uses ---- */

/* A copy is no use, unless it goes to global memory. */
static uint32_t origin_if_used(const struct pass *pass, uint32_t value, uint32_t target)
{
    const struct private_variable *variable = private_variable_at(&pass->variables, target);
    bool is_used = value_of(pass, value)->is_computed
                       ? !variable || variable->has_parts
                       : target && address_storage_of(&pass->rewrite->index, target) ==
                                       SpvStorageClassCrossWorkgroup;
    return is_used ? origin_of(pass, value, 0) : 0;
}

static uint32_t origin_of_arguments(const struct pass *pass, const uint32_t *at, uint32_t first)
{
    uint32_t origin = 0;
    for (uint32_t i = first; i < length(at); i++)
        origin = either(pass, origin, origin_if_used(pass, at[i], 0));
    return origin;
}

static uint32_t origin_of_store(const struct pass *pass, uint32_t pointer, uint32_t value)
{
    uint32_t stored = origin_if_used(pass, value, pointer);
    return either(pass, origin_of(pass, pointer, 0), stored);
}

/* Unlike a scan or a shuffle, it hands every work item's value on to all. */
static bool is_reduction(const uint32_t *at)
{
    uint32_t code = opcode(at);
    return code == SpvOpGroupAll || code == SpvOpGroupAny ||
           (code >= SpvOpGroupIAdd && code <= SpvOpGroupSMax &&
            word(at, OPERAND + 1) == SpvGroupOperationReduce);
}

/* The origin of whatever the instruction uses. */
static uint32_t origin_of_use(const struct pass *pass, const uint32_t *at)
{
    uint32_t code = opcode(at);
    if (code == SpvOpBranchConditional || code == SpvOpSwitch || code == SpvOpLoad)
        return origin_of(pass, word(at, code == SpvOpLoad ? OPERAND : 1), 0);
    if (code == SpvOpStore)
        return origin_of_store(pass, word(at, 1), word(at, 2));
    if (is_extended(at, pass->opencl_set, OpenCLstd_Vstoren))
        return origin_of_store(pass, word(at, OPERAND + 4), word(at, OPERAND + 2));
    if (code == SpvOpAtomicStore || is_atomic_with_result(code))
        return origin_of_any(pass, at,
                             (struct words){code == SpvOpAtomicStore ? 1 : OPERAND, length(at), 1});
    if (is_reduction(at))
        return origin_of(pass, at[length(at) - 1], 0);
    if (code == SpvOpFunctionCall || code == SpvOpReturnValue)
        return origin_of_arguments(pass, at, code == SpvOpReturnValue ? 1 : OPERAND + 1);
    return 0;
}

static void check_use(const struct pass *pass, const uint32_t *at)
{
    struct rewrite *rewrite = pass->rewrite;
    uint32_t origin = origin_of_use(pass, at);
    if (!origin)
        return;
    uint32_t condition = rewrite_is_set(rewrite, origin);
    uint32_t number = rewrite_compute(rewrite, SpvOpUConvert, rewrite->long_type, origin, 0);
    rewrite_add_trap(
        rewrite, (struct trap){at, TRAP_UNDEFINED, .condition = condition, .numbers = {number}});
}

/* Any value will do for an undefined one, so its copy to local memory is left out. The check of
 * that memory then takes over. */
static void skip_copy_to_local(const struct pass *pass, const uint32_t *at)
{
    struct rewrite *rewrite = pass->rewrite;
    uint32_t origin = opcode(at) == SpvOpStore ? origin_of(pass, word(at, 2), 0) : 0;
    if (!origin || address_storage_of(&rewrite->index, at[1]) != SpvStorageClassWorkgroup ||
        value_of(pass, at[2])->is_computed)
        return;
    uint32_t condition = rewrite_is_set(rewrite, origin);
    rewrite_add_trap(rewrite, (struct trap){at, TRAP_NONE, .condition = condition, .skips = true});
}

/* ---- Functions ---- */

static void declare_all(const struct pass *pass, const uint32_t *entry)
{
    for (const uint32_t *at = entry; at; at = next_in_function(pass, at)) {
        struct value *result = value_of(pass, word(at, RESULT));
        if (opcode(at) == SpvOpVariable && contents_of(pass, word(at, RESULT))->may_be_undefined)
            private_variable_declare(&pass->variables, at[RESULT]);
        if (opcode(at) == SpvOpPhi && result->may_be_undefined)
            result->slot = private_variables_declare_word(&pass->variables);
    }
    rewrite_add_code(pass->rewrite, spirv_next(pass->rewrite->module, entry));
}

/* Only notes on the source may come between the variables with which a function begins. */
static const uint32_t *first_after_variables(const struct pass *pass, const uint32_t *entry)
{
    const uint32_t *last = entry;
    for (const uint32_t *at = entry; (at = next_in_function(pass, at));) {
        uint32_t code = opcode(at);
        if (code == SpvOpVariable)
            last = at;
        else if (code != SpvOpLine && code != SpvOpNoLine &&
                 !(code == SpvOpExtInst && word(at, OPERAND) == pass->variables.debug_set))
            break;
    }
    return spirv_next(pass->rewrite->module, last);
}

static void clear_all(const struct pass *pass, const uint32_t *entry)
{
    for (const uint32_t *at = entry; at; at = next_in_function(pass, at)) {
        uint32_t slot = value_of(pass, word(at, RESULT))->slot;
        if (opcode(at) == SpvOpVariable && contents_of(pass, word(at, RESULT))->may_be_undefined)
            private_variable_clear(&pass->variables, at[RESULT]);
        if (opcode(at) == SpvOpPhi && slot)
            rewrite_store(pass->rewrite, slot, or_zero(pass, 0));
    }
    rewrite_add_code(pass->rewrite, first_after_variables(pass, entry));
}

/* Nothing may come between the phis of a block, so this returns the last. */
static const uint32_t *load_slots(const struct pass *pass, const uint32_t *label)
{
    const uint32_t *last = label;
    for (const uint32_t *at = label; at && !is_terminator(opcode(at));
         at = next_in_function(pass, at)) {
        struct value *result = value_of(pass, word(at, RESULT));
        last = opcode(at) == SpvOpPhi ? at : last;
        if (opcode(at) == SpvOpPhi && result->slot)
            result->origin = rewrite_load(pass->rewrite, result->slot);
    }
    rewrite_add_code(pass->rewrite, spirv_next(pass->rewrite->module, last));
    return last;
}

static void store_slot(const struct pass *pass, const uint32_t *phi)
{
    uint32_t slot = value_of(pass, word(phi, RESULT))->slot;
    for (uint32_t i = OPERAND; slot && i + 1 < length(phi); i += 2) {
        const uint32_t *terminator = value_of(pass, phi[i + 1])->terminator;
        if (!terminator)
            continue;
        rewrite_store(pass->rewrite, slot, or_zero(pass, origin_of(pass, phi[i], phi[RESULT])));
        rewrite_add_code(pass->rewrite, terminator);
    }
}

static void instrument(const struct pass *pass, const uint32_t *at)
{
    compute_origin(pass, at);
    const struct private_variable *target =
        opcode(at) == SpvOpStore ? private_variable_at(&pass->variables, word(at, 1)) : NULL;
    if (target && target->record) {
        bool is_reported = value_of(pass, word(at, 2))->is_computed && target->has_parts;
        private_variable_store(&pass->variables, at[1],
                               is_reported ? 0 : origin_of(pass, word(at, 2), 0));
    }
    private_variables_note_others(&pass->variables, at);
    rewrite_add_code(pass->rewrite, at);
    check_use(pass, at);
    skip_copy_to_local(pass, at);
}

static void instrument_function(const struct pass *pass, const uint32_t *entry)
{
    propagate(pass, entry);
    declare_all(pass, entry);
    clear_all(pass, entry);
    uint32_t label = 0;
    for (const uint32_t *at = entry; at; at = next_in_function(pass, at)) {
        if (is_terminator(opcode(at)))
            value_of(pass, label)->terminator = at;
        if (opcode(at) != SpvOpLabel) {
            instrument(pass, at);
            continue;
        }
        label = word(at, 1);
        at = load_slots(pass, at);
    }
    for (const uint32_t *at = entry; at; at = next_in_function(pass, at))
        if (opcode(at) == SpvOpPhi)
            store_slot(pass, at);
    /* A literal in a later function may equal a variable's id, and must not lead to its record. */
    for (const uint32_t *at = entry; at; at = next_in_function(pass, at))
        if (opcode(at) == SpvOpVariable && private_variable_at(&pass->variables, word(at, RESULT)))
            private_variable_at(&pass->variables, at[RESULT])->record = 0;
}

void traps_check_undefined(struct rewrite *rewrite)
{
    struct pass pass = {rewrite, .opencl_set = spirv_find_set(rewrite->module, "OpenCL.std"),
                        .values = calloc(rewrite->index.count + 1, sizeof *pass.values),
                        .contents = calloc(rewrite->index.count + 1, sizeof *pass.contents)};
    bool ok = private_variables_init(&pass.variables, rewrite) && pass.values && pass.contents;
    if (ok)
        find_sources(&pass);
    bool is_entry_due = false;
    for (const uint32_t *at = NULL; ok && (at = spirv_next(rewrite->module, at));) {
        if (is_entry_due && opcode(at) == SpvOpLabel)
            instrument_function(&pass, at);
        is_entry_due = opcode(at) == SpvOpFunction || (is_entry_due && opcode(at) != SpvOpLabel);
    }
    rewrite->code.failed |= !ok;
    private_variables_deinit(&pass.variables);
    free(pass.values);
    free(pass.contents);
}
