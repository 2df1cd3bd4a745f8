/* Variables that live in memory. IGC's DWARF or the IR says where, and the IR's stores say since
 * when. Numba also stores a zero when it allocates a variable and after its last use, so a zero is
 * a value only where the source assigns one. */
#include "dwarf/rebuild/slots.h"

#include <stdlib.h>
#include <string.h>

#include "dwarf/rebuild/meanings.h"
#include "dwarf/rebuild/registers.h"
#include "dwarf/rebuild/types.h"
#include "dwarf/rebuild/updates.h"
#include "igc-dump/llvm-metadata.h"

enum {
    ADDRESS_DEPTH_LIMIT = 16,
    INITIALISER_LIMIT = 512, /* IR instructions */
};

struct claim {
    const struct model_variable *variable;
    const struct model_scope *scope;
};

ARRAY_STRUCT(claims, struct claim); /* by line and name */

/* Only a fixed place in local memory or in a stack frame is trusted. Any other claim rests on a
 * register, which IGC reuses while it still makes the claim. */
static bool is_safe(const struct model_variable *variable)
{
    const struct place *place =
        variable->location_count ? variable->locations->pieces->lower : NULL;
    return place && (place->space == PLACE_LOCAL ? !place->terms[0] : place_is_in_frame(place));
}

static void collect_claims(struct rebuild *rebuild, struct claims *claims,
                           const struct model_scope *scope)
{
    for (const struct model_variable *variable = scope->variables; variable;
         variable = variable->next)
        if (is_safe(variable))
            APPEND(rebuild, claims, {variable, scope});
    for (const struct model_scope *child = scope->children; child; child = child->next)
        collect_claims(rebuild, claims, child);
}

static int compare_claims(const void *left, const void *right)
{
    const struct model_variable *a = ((const struct claim *)left)->variable;
    const struct model_variable *b = ((const struct claim *)right)->variable;
    return a->line != b->line ? COMPARE(a->line, b->line) : strcmp(a->name, b->name);
}

/* The offset of the first instruction of the declaration's own scope, from the declaration on. */
static uint32_t offset_after(const struct rebuild *rebuild, const struct llvm_value *declare)
{
    const struct machine_function *function = info_of(declare)->function;
    struct index_range code = function->block_code[declare->block->number];
    for (uint32_t i = code.begin; i < code.end; i++) {
        const struct llvm_value *value = rebuild->code[i].value;
        if (value && value >= declare && info_of(value)->line &&
            line_in(info_of(declare)->version->declared_in, info_of(value)->instance, 1))
            return rebuild->code[i].offset;
    }
    return UINT32_MAX;
}

/* Each inlined call of a function has its own variable of the same name and line. */
static const struct model_variable *find_claim(struct rebuild *rebuild, const struct claims *claims,
                                               const struct llvm_value *declare)
{
    const struct version *version = info_of(declare)->version;
    struct model_variable wanted = {
        .name = metadata_string(rebuild->module, version->metadata, "name", rebuild->scratch),
        .line = version->line};
    const struct claim key = {.variable = &wanted}, *all = claims->items;
    const struct claim *first =
        all && wanted.name ? bsearch(&key, all, claims->count, sizeof key, compare_claims) : NULL;
    const struct claim *end = first;
    if (!first)
        return NULL;
    while (first > all && compare_claims(first - 1, &key) == 0)
        first--;
    while (end < all + claims->count && compare_claims(end, &key) == 0)
        end++;
    if (end - first == 1 && !version->next_of_metadata &&
        rebuild->metadata[version->metadata].versions == version)
        return first->variable;
    for (uint32_t offset = offset_after(rebuild, declare); first < end; first++)
        if (model_scope_holds(first->scope, offset))
            return first->variable;
    return NULL;
}

/* Whether the type is an array, of any rank, of at most PART_LIMIT elements of that size. */
static bool is_of_elements(const struct model_type *type, int64_t size)
{
    uint64_t whole = type->size;
    while ((type = model_strip_type(type)) && type->kind == MODEL_TYPE_ARRAY && !type->is_vector)
        type = type->target;
    return type && type->size == (uint64_t)size && whole / size <= PART_LIMIT;
}

/* For a slot without a usable claim: tracks the registers from which its address can be had. */
static void follow_address(struct rebuild *rebuild, struct version *version,
                           const struct llvm_operand *address, struct affine_address affine)
{
    if (!version->type ||
        (is_interleaved(version->type, affine) && !is_of_elements(version->type, affine.stride)) ||
        !(affine.is_known || rebuild->sources->listing->header.is_unoptimised))
        return;
    version->affine = affine;
    if (affine.base && affine.thread) {
        track_slice(rebuild, slice_of_value(affine.base, 0));
        track_slice(rebuild, slice_of_value(affine.thread, 0));
    }
    if ((!rebuild->language->version_mark || !affine.base) &&
        !is_interleaved(version->type, affine)) {
        version->address = address;
        track_slice(rebuild, slice_of(address, 0));
        track_slice(rebuild, slice_of(address, 1));
    }
}

/* IGC 2 claims nothing for the variables of an inlined call. In the default build all slots last as
 * long as their frame, so the claim of any other shows how that is found. May be null. */
static const struct model_variable *borrow_claim(const struct machine_function *function)
{
    const struct model_variable *other = function->claimed->variables;
    while (other && !(is_safe(other) && place_is_in_frame(other->locations->pieces->lower) &&
                      !other->locations->pieces->lower->size))
        other = other->next;
    return other;
}

void find_slots(struct rebuild *rebuild, struct machine_function *function)
{
    struct claims claims = {0};
    collect_claims(rebuild, &claims, function->claimed);
    ARRAY_SORT(&claims, compare_claims);
    FOR_EACH_VALUE (declare, function->ir) {
        struct version *version = info_of(declare)->version;
        if (declare->opcode != LLVM_DEBUG_DECLARE || !version)
            continue;
        struct llvm_value *address = operand_value(declare, 0);
        if (address && info_of(address)->slot &&
            info_of(address)->slot->metadata == version->metadata) {
            info_of(declare)->version = info_of(address)->slot;
            continue;
        }
        /* Two calls that are inlined on one line share a DILocation, and so their versions, but
         * each has its own alloca. */
        if (version->is_in_memory && !(version = info_of(declare)->version =
                                           arena_copy(rebuild->scratch, version, sizeof *version)))
            return;
        /* IGC may have cast the address for the declaration alone. */
        for (const struct llvm_value *form = address; form && info_of(form)->slot != version;
             form = value_is(form, "bitcast") || value_is(form, "inttoptr") ? operand_value(form, 0)
                                                                            : NULL)
            info_of(form)->slot = version;
        version->is_in_memory = true;
        if (!version->variable)
            continue;
        version->claimed = find_claim(rebuild, &claims, declare);
        struct affine_address affine = evaluate_address(rebuild, declare->operands);
        if (!version->claimed && function->is_kept && version->type && affine.is_known &&
            !affine.base && !affine.thread && !*declare->detail)
            version->claimed = borrow_claim(function);
        if (version->claimed && affine.is_known && !affine.base)
            version->claimed = is_interleaved(version->type, affine)
                                   ? NULL
                                   : move_claim(rebuild, version->claimed, affine);
        if (!version->claimed && address && !*declare->detail)
            follow_address(rebuild, version, declare->operands, affine);
    }
}

struct version *slot_at(const struct llvm_value *address)
{
    for (int depth = 0; address && depth < ADDRESS_DEPTH_LIMIT; depth++) {
        if (info_of(address)->slot)
            return info_of(address)->slot;
        if (value_is(address, "load") || address->opcode == LLVM_PHI)
            return NULL;
        address = operand_value(address,
                                value_is(address, "insertelement") && !operand_value(address, 0));
    }
    return NULL;
}

static bool assigns_zero(const struct store_group *group)
{
    const struct version *version = group->version;
    const struct source_value *value =
        version->assignment ? &version->assignment->source->value : NULL;
    if (value && (value->kind == ASSIGN_INTEGER || value->kind == ASSIGN_REAL) &&
        version->line == info_of(group->last)->line)
        return assigns_constant(version->assignment, group->last->operands);
    /* Numba emits the dbg.declare with the first store that it lowers. That is an assignment,
     * unless the variable's `del` came first. */
    return group->is_declared && !version->is_phi;
}

static struct update update_of(const struct store_group *group, enum update_kind kind,
                               const struct llvm_value *store)
{
    struct update update = {.position = store->position,
                            .kind = kind,
                            .binding = {.type = group->version->type,
                                        .slots = {group->version},
                                        .is_zero = !group->has_value,
                                        .evidence = EVIDENCE_DWARF}};
    if (kind == UPDATE_BIND)
        stand_for(group->version->variable, &update, group->version->assignment);
    return update;
}

/* Ends a group of stores. A struct is stored field by field, so its slot is invalid from the first
 * store until the last. */
static void end_group(struct rebuild *rebuild, struct store_group *group)
{
    const struct version *version = group->version;
    if (version) {
        enum update_kind kind = UPDATE_ZERO;
        if (group->has_value || assigns_zero(group))
            kind = version->is_phi ? UPDATE_COPY : UPDATE_BIND;
        else if (version->is_phi && group->first == group->last)
            kind = UPDATE_ZERO_COPY;
        if (group->first != group->last)
            APPEND(rebuild, &version->variable->updates,
                   update_of(group, UPDATE_ZERO, group->first));
        APPEND(rebuild, &version->variable->updates, update_of(group, kind, group->last));
    }
    *group = (struct store_group){.declared = group->declared};
}

static bool is_argument(const struct llvm_operand *operand)
{
    const struct llvm_value *value = slice_of(operand, 0).value;
    return value && value->opcode == LLVM_ARGUMENT;
}

/* A C variable exists from its declaration on, but an initialised one has its value only after the
 * stores on that line. */
static void add_c_update(struct rebuild *rebuild, const struct llvm_value *declare)
{
    struct store_group group = {.version = info_of(declare)->version, .has_value = true};
    const struct llvm_function *ir = info_of(declare)->function->ir;
    const struct llvm_value *start = declare, *end = ir->values + ir->value_count;
    bool is_one_store = is_scalar(group.version->type);
    for (const struct llvm_value *value = declare;
         value < end && value < declare + INITIALISER_LIMIT && !(is_one_store && start != declare);
         value++) {
        uint32_t line = info_of(value)->line;
        if (value->opcode == LLVM_STORE && slot_at(operand_value(value, 1)) == group.version &&
            (group.version->variable->parameter ? is_argument(value->operands)
             : line                             ? line == info_of(declare)->line
                                                : value->block == declare->block))
            start = value;
    }
    struct variable *variable = group.version->variable;
    /* Some paths may pass by a store in another block, as in `int x; if (c) x = 1;`. */
    if (start->block != declare->block && variable->model->unassigned_count)
        start = declare;
    struct update update = update_of(&group, UPDATE_BIND, start);
    stand_for(variable, &update, variable->assignments.count ? variable->assignments.items : NULL);
    APPEND(rebuild, &variable->updates, update);
}

/* A store to the one slot of an optimised variable, which is past its declaration. */
static void add_c_store(struct rebuild *rebuild, struct version *version,
                        const struct llvm_value *store)
{
    const struct assignment *assignment = find_stored(version->variable, store);
    struct update update =
        update_of(&(struct store_group){.version = version, .has_value = true}, UPDATE_PART, store);
    stand_for(version->variable, &update, assignment);
    if (assignment && !assignment->source->is_partial && is_scalar(version->type))
        update.kind = UPDATE_BIND;
    if (assignment != version->variable->assignments.items)
        APPEND(rebuild, &version->variable->updates, update);
}

void add_slot_updates(struct rebuild *rebuild, struct store_group *group,
                      const struct llvm_value *value)
{
    struct version *version = value->opcode == LLVM_STORE ? slot_at(operand_value(value, 1))
                              : value->opcode == LLVM_DEBUG_DECLARE ? info_of(value)->version
                                                                    : NULL;
    if (version && (!version->variable || version->instance->is_kept))
        version = NULL;
    if (!rebuild->language->version_mark) {
        if (version && value->opcode == LLVM_DEBUG_DECLARE)
            add_c_update(rebuild, value);
        else if (version && version->variable->assignments.count)
            add_c_store(rebuild, version, value);
        return;
    }
    if ((version && version != group->version) || value->position + 1 == value->block->end)
        end_group(rebuild, group);
    if (version && value->opcode == LLVM_DEBUG_DECLARE)
        group->declared = version;
    if (!version || value->opcode != LLVM_STORE)
        return;
    if (!group->version)
        *group = (struct store_group){
            .version = version, .first = value, .is_declared = group->declared == version};
    group->last = value;
    group->has_value |= !is_zero(value->operands);
    group->size += byte_count(value->operands->type);
    if (!version->type || group->size >= version->type->size || !word_count(value->operands->type))
        end_group(rebuild, group);
}
