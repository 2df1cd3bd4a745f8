#include "driver/compiler/traps/private-variables.h"

#include <spirv/unified1/OpenCLDebugInfo100.h>
#include <sys/param.h>

#define WORD_BITS 32
#define WORD_SHIFT 5
/* Setting a whole record takes a store for each word. */
#define MAX_UNITS 8192

static uint32_t root_of(const struct private_variables *variables, uint32_t id)
{
    return id < variables->rewrite->index.count ? variables->root[id] : 0;
}

static uint32_t unit_count(const struct private_variable *variable)
{
    return (uint32_t)(variable->size >> variable->shift);
}

struct private_variable *private_variable_at(const struct private_variables *variables,
                                             uint32_t pointer)
{
    struct private_variable *variable = &variables->of_id[root_of(variables, pointer)];
    return variable->is_loaded && !variable->is_opaque && unit_count(variable) <= MAX_UNITS
               ? variable
               : NULL;
}

/* False if the offset has too many terms. */
static bool locate(const struct private_variables *variables, uint32_t pointer,
                   struct address *address)
{
    *address = (struct address){.variable = root_of(variables, pointer)};
    while (pointer && pointer != address->variable)
        pointer = address_base_of(&variables->rewrite->index, pointer, address);
    return pointer;
}

static uint32_t base_of(const struct private_variables *variables, const uint32_t *at)
{
    const struct spirv_index *index = &variables->rewrite->index;
    return spirv_definition(index, word(at, RESULT)) == at &&
                   opcode(spirv_definition(index, word(at, TYPE))) == SpvOpTypePointer
               ? address_base_of(index, word(at, RESULT), &(struct address){0})
               : 0;
}

/* The words of an instruction that may pass a pointer on. A literal among them does no harm. */
static void find_escapes(const struct private_variables *variables, const uint32_t *at,
                         uint32_t *begin, uint32_t *end)
{
    uint32_t code = opcode(at);
    bool is_harmless = code == SpvOpLoad || code == SpvOpLine || code == SpvOpVariable ||
                       code == SpvOpLifetimeStart || code == SpvOpLifetimeStop ||
                       (code == SpvOpExtInst && word(at, OPERAND) == variables->debug_set) ||
                       base_of(variables, at);
    *begin = code == SpvOpStore ? 2 : 1;
    *end = is_harmless                                               ? 0
           : code == SpvOpStore                                      ? 3
           : code == SpvOpCopyMemory || code == SpvOpCopyMemorySized ? 2
                                                                     : length(at);
}

/* ---- Finding them ---- */

static void note_access(struct private_variables *variables, uint32_t pointer, bool loads,
                        uint32_t label)
{
    struct private_variable *variable = &variables->of_id[root_of(variables, pointer)];
    uint64_t size = address_pointee_size(&variables->rewrite->index, pointer);
    struct address address;
    if (!root_of(variables, pointer))
        return;
    variable->is_opaque |= !locate(variables, pointer, &address) || !size;
    uint64_t distances = size | address.constant | UINT64_C(1) << variable->shift;
    for (unsigned i = 0; i < address.term_count; i++)
        distances |= address.terms[i].stride;
    bool is_whole = size == variable->size && !address.constant && !address.term_count;
    variable->shift = __builtin_ctzll(distances);
    variable->has_parts |= !is_whole;
    variable->is_loaded |= loads;
    variable->is_initialised |= !loads && is_whole && variable->fresh_in == label;
    variable->fresh_in = 0;
}

static void note_escape(struct private_variable *variable, const uint32_t *at, uint32_t label)
{
    bool is_copy = opcode(at) == SpvOpCopyMemory || opcode(at) == SpvOpCopyMemorySized;
    variable->is_opaque |= opcode(at) == SpvOpPhi;
    variable->escapes |= !is_copy;
    variable->is_initialised |= variable->fresh_in == label;
    variable->fresh_in = 0;
}

static uint32_t declared_by(const struct private_variables *variables, const uint32_t *at)
{
    if (is_extended(at, variables->debug_set, OpenCLDebugInfo100DebugDeclare))
        return root_of(variables, word(at, OPERAND + 3));
    return opcode(at) == SpvOpLifetimeStart ? root_of(variables, word(at, 1)) : 0;
}

static void add_variable(struct private_variables *variables, uint32_t id, uint32_t label)
{
    uint64_t size = address_pointee_size(&variables->rewrite->index, id);
    if (!size)
        return;
    variables->root[id] = id;
    variables->of_id[id] =
        (struct private_variable){size, __builtin_ctzll(size), .fresh_in = label};
}

static void note_uses(struct private_variables *variables, const uint32_t *at, uint32_t label)
{
    struct private_variable *declared = &variables->of_id[declared_by(variables, at)];
    if (declared->fresh_in)
        declared->fresh_in = label;
    if (opcode(at) == SpvOpLoad || opcode(at) == SpvOpStore)
        note_access(variables, word(at, opcode(at) == SpvOpLoad ? OPERAND : 1),
                    opcode(at) == SpvOpLoad, label);
    uint32_t begin, end;
    for (find_escapes(variables, at, &begin, &end); begin < end; begin++)
        if (root_of(variables, word(at, begin)))
            note_escape(&variables->of_id[root_of(variables, at[begin])], at, label);
}

static void note_pointer(struct private_variables *variables, const uint32_t *at, uint32_t label)
{
    if (opcode(at) == SpvOpVariable && length(at) == OPERAND + 1 &&
        spirv_definition(&variables->rewrite->index, at[RESULT]) == at)
        add_variable(variables, at[RESULT], label);
    else if (base_of(variables, at))
        variables->root[at[RESULT]] = root_of(variables, base_of(variables, at));
}

/* A phi may name a pointer that comes later, so those are all found first. */
static void visit_code(struct private_variables *variables,
                       void (*visit)(struct private_variables *, const uint32_t *, uint32_t))
{
    uint32_t label = 0;
    for (const uint32_t *at = NULL; (at = spirv_next(variables->rewrite->module, at));) {
        label = opcode(at) == SpvOpLabel ? word(at, 1) : opcode(at) == SpvOpFunctionEnd ? 0 : label;
        if (label)
            visit(variables, at, label);
    }
}

bool private_variables_init(struct private_variables *variables, struct rewrite *rewrite)
{
    *variables = (struct private_variables){
        rewrite,
        spirv_debug_set(rewrite->module),
        rewrite_type(rewrite, SpvOpTypePointer, SpvStorageClassFunction, rewrite->int_type),
        calloc(rewrite->index.count + 1, sizeof *variables->of_id),
        calloc(rewrite->index.count + 1, sizeof *variables->root),
    };
    if (!variables->of_id || !variables->root)
        return false;
    visit_code(variables, note_pointer);
    visit_code(variables, note_uses);
    return true;
}

void private_variables_deinit(struct private_variables *variables)
{
    free(variables->of_id);
    free(variables->root);
}

/* ---- The records ---- */

static uint32_t number(const struct private_variables *variables, int64_t value)
{
    return rewrite_constant(variables->rewrite, variables->rewrite->int_type, value);
}

static uint32_t compute(const struct private_variables *variables, SpvOp code, uint32_t left,
                        uint32_t right)
{
    return rewrite_compute(variables->rewrite, code, variables->rewrite->int_type, left, right);
}

/* An access may end in the word after that in which it begins. */
static uint32_t word_count(const struct private_variable *variable)
{
    return unit_count(variable) <= WORD_BITS ? 1 : howmany(unit_count(variable), WORD_BITS) + 1;
}

/* `index` is an id. */
static uint32_t word_pointer(const struct private_variables *variables,
                             const struct private_variable *variable, uint32_t index)
{
    struct rewrite *rewrite = variables->rewrite;
    if (!variable->has_parts || word_count(variable) == 1)
        return variable->record;
    uint32_t zero = number(variables, 0);
    EMIT(&rewrite->code, SpvOpInBoundsPtrAccessChain, variables->word_pointer_type,
         rewrite->next_id, variable->record, zero, index);
    return rewrite->next_id++;
}

uint32_t private_variables_declare_word(const struct private_variables *variables)
{
    struct rewrite *rewrite = variables->rewrite;
    uint32_t id = rewrite->next_id++;
    /* With an initializer, IGC 1's reader would make it a variable that all work items share. */
    EMIT(&rewrite->code, SpvOpVariable, variables->word_pointer_type, id, SpvStorageClassFunction);
    return id;
}

static void set_all(const struct private_variables *variables, uint32_t id, bool is_written)
{
    const struct private_variable *variable = &variables->of_id[id];
    int64_t value = variable->has_parts ? -(int64_t)is_written : is_written ? 0 : id;
    for (uint32_t i = 0; i < (variable->has_parts ? word_count(variable) : 1); i++) {
        uint32_t pointer = word_pointer(variables, variable, number(variables, i));
        rewrite_store(variables->rewrite, pointer, number(variables, value));
    }
}

void private_variable_declare(const struct private_variables *variables, uint32_t id)
{
    struct rewrite *rewrite = variables->rewrite;
    struct private_variable *variable = &variables->of_id[id];
    if (!variable->has_parts || word_count(variable) == 1) {
        variable->record = private_variables_declare_word(variables);
        return;
    }
    uint32_t array = rewrite_type(rewrite, SpvOpTypeArray, rewrite->int_type,
                                  number(variables, word_count(variable)));
    uint32_t type = rewrite_type(rewrite, SpvOpTypePointer, SpvStorageClassFunction, array);
    variable->record = rewrite->next_id++;
    EMIT(&rewrite->code, SpvOpVariable, type, variable->record, SpvStorageClassFunction);
}

void private_variable_clear(const struct private_variables *variables, uint32_t id)
{
    set_all(variables, id, false);
}

/* Ids, of where an access is in a record. */
struct units {
    /* A bit for each of its units, from bit 0; none if it is outside the variable. */
    uint32_t mask;
    uint32_t word, bit;
};

static struct units find_units(const struct private_variables *variables, uint32_t pointer)
{
    struct rewrite *rewrite = variables->rewrite;
    const struct private_variable *variable = private_variable_at(variables, pointer);
    uint64_t size = address_pointee_size(&rewrite->index, pointer);
    struct address address;
    locate(variables, pointer, &address);
    uint32_t offset = address_compute_offset(rewrite, &address), zero = number(variables, 0);
    uint32_t is_inside =
        rewrite_compute(rewrite, SpvOpULessThan, rewrite->bool_type, offset,
                        rewrite_constant(rewrite, rewrite->long_type, (int64_t)variable->size));
    offset = compute(variables, SpvOpUConvert, offset, 0);
    uint32_t unit =
        compute(variables, SpvOpShiftRightLogical, offset, number(variables, variable->shift));
    unit = rewrite_select(rewrite, is_inside, unit, zero);
    int64_t mask = (INT64_C(1) << MIN(size >> variable->shift, WORD_BITS)) - 1;
    struct units units = {.mask =
                              rewrite_select(rewrite, is_inside, number(variables, mask), zero)};
    units.word = compute(variables, SpvOpShiftRightLogical, unit, number(variables, WORD_SHIFT));
    units.bit = compute(variables, SpvOpBitwiseAnd, unit, number(variables, WORD_BITS - 1));
    return units;
}

/* A value counts as defined if any part of it is. */
uint32_t private_variable_load(const struct private_variables *variables, const uint32_t *load)
{
    struct rewrite *rewrite = variables->rewrite;
    const struct private_variable *variable = private_variable_at(variables, load[OPERAND]);
    if (!variable->has_parts)
        return rewrite_load(rewrite, variable->record);
    struct units units = find_units(variables, load[OPERAND]);
    uint32_t bits = rewrite_load(rewrite, word_pointer(variables, variable, units.word));
    bits = compute(variables, SpvOpShiftRightLogical, bits, units.bit);
    bits = compute(variables, SpvOpBitwiseAnd, bits, units.mask);
    uint32_t zero = number(variables, 0);
    uint32_t origin = rewrite_select(rewrite, rewrite_is_set(rewrite, units.mask),
                                     number(variables, load[RESULT]), zero);
    return rewrite_select(rewrite, rewrite_is_set(rewrite, bits), zero, origin);
}

static void change_bits(const struct private_variables *variables, uint32_t pointer, uint32_t mask,
                        uint32_t origin)
{
    struct rewrite *rewrite = variables->rewrite;
    uint32_t bits = compute(variables, SpvOpBitwiseOr, rewrite_load(rewrite, pointer), mask);
    if (origin) {
        uint32_t cleared = compute(variables, SpvOpBitwiseXor, bits, mask);
        bits = rewrite_select(rewrite, rewrite_is_set(rewrite, origin), cleared, bits);
    }
    rewrite_store(rewrite, pointer, bits);
}

static void store_part(const struct private_variables *variables, uint32_t pointer, uint32_t origin,
                       bool may_straddle)
{
    const struct private_variable *variable = private_variable_at(variables, pointer);
    struct units units = find_units(variables, pointer);
    uint32_t mask = compute(variables, SpvOpShiftLeftLogical, units.mask, units.bit);
    change_bits(variables, word_pointer(variables, variable, units.word), mask, origin);
    if (!may_straddle)
        return;
    /* In two steps, since a shift by all 32 bits is undefined. */
    uint32_t one = number(variables, 1);
    uint32_t rest = compute(variables, SpvOpISub, number(variables, WORD_BITS - 1), units.bit);
    mask = compute(variables, SpvOpShiftRightLogical, units.mask, one);
    mask = compute(variables, SpvOpShiftRightLogical, mask, rest);
    uint32_t next = compute(variables, SpvOpIAdd, units.word, one);
    change_bits(variables, word_pointer(variables, variable, next), mask, origin);
}

void private_variable_store(const struct private_variables *variables, uint32_t pointer,
                            uint32_t origin)
{
    const struct private_variable *variable = private_variable_at(variables, pointer);
    uint64_t count = address_pointee_size(&variables->rewrite->index, pointer) >> variable->shift;
    /* It may be written again through a pointer that is not seen. */
    origin = variable->escapes ? 0 : origin;
    if (!variable->has_parts)
        rewrite_store(variables->rewrite, variable->record, origin ? origin : number(variables, 0));
    else if (count > WORD_BITS)
        set_all(variables, root_of(variables, pointer), true);
    else
        store_part(variables, pointer, origin, count > 1 && word_count(variable) > 1);
}

void private_variables_note_others(const struct private_variables *variables, const uint32_t *at)
{
    uint32_t begin, end;
    for (find_escapes(variables, at, &begin, &end); begin < end; begin++)
        if (variables->of_id[root_of(variables, word(at, begin))].record)
            set_all(variables, root_of(variables, at[begin]), true);
    uint32_t renewed = opcode(at) == SpvOpLifetimeStart ? root_of(variables, word(at, 1)) : 0;
    if (variables->of_id[renewed].record && !variables->of_id[renewed].escapes)
        set_all(variables, renewed, false);
}
