/* On a GPU without 64-bit integer instructions, IGC's Emu64Ops pass expands each i64 into two i32
 * halves. It replaces the original with `undef`, also in its dbg.value. `_beforeUnification.ll`,
 * the early IR, still has the value. The pass keeps the order and the lines of the instructions, so
 * a line's third 64-bit `add` there is its third `add.pair` in the late IR, provided that the line
 * has equally many of both. */
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "dwarf/rebuild/early-ir.h"
#include "dwarf/rebuild/recovery.h"
#include "igc-dump/llvm-metadata.h"

struct matcher {
    struct rebuild *rebuild;
    const struct llvm_function *early, *late;
    uint32_t *early_lines;
    const struct bit_use *early_uses;
};

/* LLVM's InlineFunction adds `.i` to a name. */
static bool is_renamed(const char *late, const char *early)
{
    if (!text_starts_with(late, early))
        return false;
    late += strlen(early);
    return !*late || strcmp(late, ".i") == 0;
}

static bool is_wide(const struct llvm_value *value)
{
    return value->type.class == LLVM_INTEGER && value->type.bits == 64 && value->type.count == 1;
}

/* Emu64Ops leaves the halves unnamed, so they have only numbers. */
static bool is_half(const struct llvm_value *value)
{
    return value->type.class == LLVM_INTEGER && value->type.bits == 32 && value->type.count == 1 &&
           !value->name[strspn(value->name, "0123456789")];
}

static bool set_halves(struct slice halves[2], struct llvm_value *low, struct llvm_value *high)
{
    halves[0] = low ? slice_of_value(low, 0) : (struct slice){0};
    halves[1] = high ? slice_of_value(high, high == low) : (struct slice){0};
    return low && high;
}

/* Each i64 phi of a block becomes two i32 phis, the low one first. */
static bool match_phi(const struct matcher *matcher, const struct llvm_value *phi,
                      struct slice halves[2])
{
    const struct llvm_block *block = NULL;
    for (uint32_t i = 0; i < matcher->late->block_count && !block; i++)
        if (is_renamed(matcher->late->blocks[i].name, phi->block->name))
            block = &matcher->late->blocks[i];
    size_t before = 0, early_count = 0, late_count = 0;
    FOR_EACH_IN_BLOCK (value, matcher->early, phi->block) {
        early_count += value->opcode == LLVM_PHI && is_wide(value);
        before = value == phi ? early_count - 1 : before;
    }
    struct llvm_value *found[2] = {0};
    for (uint32_t i = block ? block->begin : 0; block && i < block->end; i++) {
        struct llvm_value *value = &matcher->late->values[i];
        if (value->opcode == LLVM_PHI && is_half(value) && late_count++ / 2 == before)
            found[(late_count - 1) % 2] = value;
    }
    return late_count == 2 * early_count && set_halves(halves, found[0], found[1]);
}

/* Emu64Ops also makes pairs for address arithmetic, which start from a pointer. */
static bool is_for_address(const struct llvm_value *pair)
{
    for (int depth = 0; depth < 8 && is_intrinsic(pair, "add.pair"); depth++)
        pair = operand_value(operand_value(pair, 0), 0);
    return is_intrinsic(pair, "ptr.to.pair");
}

/* Whether `late` has the form that Emu64Ops gives to an operation like `early`. */
static bool is_like(const struct llvm_value *late, const struct llvm_value *early)
{
    if (value_is(early, "load"))
        return value_is(late, "load") && late->type.bits == 32 && late->type.count == 2 &&
               late->type.class == LLVM_INTEGER;
    if (value_is(early, "select"))
        return value_is(late, "select") && is_half(late);
    char pair[sizeof early->word + sizeof ".pair"];
    snprintf(pair, sizeof pair, "%s.pair", early->word);
    return is_intrinsic(late, pair) && !is_for_address(late);
}

static struct llvm_value *half_of_pair(struct llvm_value *pair, uint64_t index)
{
    for (uint32_t i = 1; i <= 2 && pair->position + i < pair->block->end; i++)
        if (operand_value(pair + i, 0) == pair && pair[i].operand_count == 2 &&
            pair[i].operands[1].bits == index)
            return pair + i;
    return NULL;
}

static bool has_same_constant(const struct llvm_value *pair, const struct llvm_value *early)
{
    bool is_constant = early->operand_count == 2 && early->operands[1].kind == LLVM_NUMBER;
    return pair->operand_count == 4 && is_constant == (pair->operands[2].kind == LLVM_NUMBER) &&
           (!is_constant || (uint32_t)pair->operands[2].bits == (uint32_t)early->operands[1].bits);
}

/* One half may have been folded, and another select of the line widened to 32 bits. */
static bool are_halves_of_select(struct llvm_value *const found[2], const struct llvm_value *early)
{
    if (!found[1] || operand_value(found[0], 0) != operand_value(found[1], 0))
        return false;
    for (uint32_t i = 1; i < early->operand_count && i < found[0]->operand_count; i++)
        if (early->operands[i].kind == LLVM_NUMBER &&
            (found[0]->operands[i].kind != LLVM_NUMBER ||
             (uint32_t)found[0]->operands[i].bits != (uint32_t)early->operands[i].bits))
            return false;
    return true;
}

static bool match_operation(const struct matcher *matcher, const struct llvm_value *early,
                            struct slice halves[2])
{
    uint32_t line = matcher->early_lines[early->position];
    size_t per_value = value_is(early, "select") ? 2 : 1, before = 0, early_count = 0,
           late_count = 0;
    FOR_EACH (block, &matcher->early->order) {
        FOR_EACH_IN_BLOCK (value, matcher->early, *block) {
            early_count += matcher->early_lines[value->position] == line &&
                           value_is(value, early->word) && is_wide(value);
            before = value == early ? early_count - 1 : before;
        }
    }
    struct llvm_value *found[2] = {0};
    FOR_EACH (block, &matcher->late->order) {
        FOR_EACH_IN_BLOCK (value, matcher->late, *block) {
            if (info_of(value)->line == line && is_like(value, early) &&
                late_count++ / per_value == before)
                found[(late_count - 1) % per_value] = value;
        }
    }
    if (!line || late_count != per_value * early_count || !found[0] ||
        (value_is(early, "select") && !are_halves_of_select(found, early)))
        return false;
    if (found[0]->opcode != LLVM_CALL)
        return set_halves(halves, found[0], found[per_value - 1]);
    return has_same_constant(found[0], early) &&
           set_halves(halves, half_of_pair(found[0], 0), half_of_pair(found[0], 1));
}

/* IGC computes a global index in 32 bits, as local index + group * size + offset. */
static struct llvm_value *match_index(const struct matcher *matcher, const struct llvm_value *early)
{
    const struct llvm_value *vector = operand_value(early, 0);
    if (!vector || !strstr(vector->detail, "GlobalInvocationId") || early->operand_count != 2 ||
        early->operands[1].kind != LLVM_NUMBER || early->operands[1].bits > 2)
        return NULL;
    char name[] = "localIdX";
    name[strlen(name) - 1] = (char)('X' + early->operands[1].bits);
    FOR_EACH_VALUE (value, matcher->late) {
        const struct llvm_value *inner = operand_value(value, 0);
        const struct llvm_value *offset = operand_value(operand_value(value, 1), 0);
        for (uint32_t side = 0; side < 2 && value_is(value, "add") && value_is(inner, "add") &&
                                offset && strcmp(offset->name, "payloadHeader") == 0;
             side++) {
            const struct llvm_value *local = operand_value(operand_value(inner, side), 0);
            if (local && strcmp(local->name, name) == 0)
                return value;
        }
    }
    return NULL;
}

static struct llvm_value *match_name(const struct matcher *matcher, const struct llvm_value *early)
{
    for (uint32_t i = 0; early && !is_half(early) && i < matcher->late->value_count; i++)
        if (is_renamed(matcher->late->values[i].name, early->name) &&
            matcher->late->values[i].type.bits == early->type.bits)
            return &matcher->late->values[i];
    return NULL;
}

static bool match(const struct matcher *matcher, const struct llvm_value *early,
                  struct slice halves[2])
{
    if (early->opcode == LLVM_PHI)
        return match_phi(matcher, early, halves);
    bool is_extension =
        (value_is(early, "sext") || value_is(early, "zext")) && early->operands->type.bits == 32;
    struct llvm_value *low = is_extension ? match_name(matcher, operand_value(early, 0))
                             : value_is(early, "extractelement") ? match_index(matcher, early)
                                                                 : NULL;
    if (low) {
        halves[0] = halves[1] = slice_of_value(low, 0);
        if (value_is(early, "sext"))
            halves[1].kind = SLICE_SIGN;
        else
            halves[1] = (struct slice){.kind = SLICE_CONSTANT};
        return halves[0].kind == SLICE_WORD;
    }
    return match_operation(matcher, early, halves);
}

ARRAY_STRUCT(calls, struct llvm_value *);

/* The dbg.value calls of one variable that are not zeros, in reverse post-order. */
static struct calls find_calls(struct rebuild *rebuild, const struct llvm_function *ir,
                               uint32_t variable)
{
    struct calls calls = {0};
    FOR_EACH (block, &ir->order)
        FOR_EACH_IN_BLOCK (value, ir, *block)
            if (value->variable == variable && value->operand_count && !is_zero(value->operands))
                APPEND(rebuild, &calls, value);
    return calls;
}

static bool is_early_variable(struct rebuild *rebuild, uint32_t node, const struct version *version)
{
    const char *name = metadata_field(rebuild->module, version->metadata, "name");
    size_t length = strcspn(name, ",") + 1;
    return strncmp(metadata_field(early_module(rebuild), node, "name"), name, length) == 0;
}

static uint32_t early_variable(const struct matcher *matcher, const struct version *version)
{
    FOR_EACH_VALUE (call, matcher->early)
        if (call->variable != LLVM_NONE &&
            is_early_variable(matcher->rebuild, call->variable, version))
            return call->variable;
    return LLVM_NONE;
}

static void recover_version(const struct matcher *matcher, const struct version *version)
{
    struct rebuild *rebuild = matcher->rebuild;
    uint32_t node = early_variable(matcher, version);
    struct calls late = find_calls(rebuild, matcher->late, version->metadata);
    struct calls early =
        node == LLVM_NONE ? (struct calls){0} : find_calls(rebuild, matcher->early, node);
    for (size_t i = 0; late.count == early.count && i < late.count; i++) {
        struct llvm_value *call = late.items[i];
        const struct llvm_value *value = operand_value(early.items[i], 0);
        struct slice halves[2];
        if (call->operands->kind != LLVM_UNKNOWN || !value || !is_wide(value) ||
            strcmp(call->detail, early.items[i]->detail) != 0 || !match(matcher, value, halves))
            continue;
        struct part parts[] = {{0, WORD_SIZE, halves[0]}, {WORD_SIZE, WORD_SIZE, halves[1]}};
        info_of(call)->halves = arena_copy(rebuild->scratch, parts, sizeof parts);
        info_of(call)->validity =
            validity_of(rebuild, matcher->early_uses, early.items[i]->operands);
    }
}

void recover_split_integers(struct rebuild *rebuild, struct machine_function *function)
{
    struct matcher matcher = {.rebuild = rebuild, .late = function->ir};
    FOR_EACH_VALUE (call, function->ir) {
        struct version *version = info_of(call)->version;
        if (call->opcode != LLVM_DEBUG_VALUE || !rebuild->language->version_mark || !version ||
            !version->variable || version->is_recovered || call->operands->kind != LLVM_UNKNOWN ||
            call->operands->type.bits != 64)
            continue;
        if (!matcher.early) {
            if (!(matcher.early = early_function(rebuild, function)) ||
                !(matcher.early_uses = find_bit_uses(rebuild, function, matcher.early)) ||
                !(matcher.early_lines = NEW_ARRAY(rebuild, uint32_t, matcher.early->value_count)))
                return;
            for (uint32_t j = 0; j < matcher.early->value_count; j++)
                matcher.early_lines[j] = metadata_number(early_module(rebuild),
                                                         matcher.early->values[j].location, "line");
        }
        version->is_recovered = true;
        recover_version(&matcher, version);
    }
}
