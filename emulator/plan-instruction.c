/* What each arithmetic instruction means, in steps.
 *
 * The hardware extends each integer source by its own type, computes exactly, and then cuts or
 * saturates the result to the destination's type. The plan computes in the narrowest type that
 * gives the same bits. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "emulator/plan.h"

static const struct operand *destination_of(const struct plan *plan)
{
    return &plan->syntax->operands[0];
}

static const struct operand *sources_of(const struct plan *plan)
{
    return &plan->syntax->operands[1];
}

static bool is_named(const struct plan *plan, const char *name)
{
    return strcmp(plan->syntax->name, name) == 0;
}

/* ---- The type to compute in ---- */

/* The bits that a signed number needs to hold any value of the source. */
static unsigned signed_bits(const struct operand *source)
{
    if (source->kind == OPERAND_IMMEDIATE && source->value <= INT16_MAX)
        return 16;
    bool grows = type_is_unsigned(source->type) || source->negate || source->absolute;
    return 8 * type_size(source->type) + grows;
}

static bool is_never_negative(const struct operand *source)
{
    if (source->kind == OPERAND_IMMEDIATE && (int64_t)source->value >= 0)
        return true;
    return type_is_unsigned(source->type) && !source->negate;
}

static enum isa_type exact_type(const struct operand *sources, unsigned count)
{
    unsigned bits = 0;
    bool never_negative = true;
    for (unsigned i = 0; i < count; i++) {
        if (signed_bits(&sources[i]) > bits)
            bits = signed_bits(&sources[i]);
        never_negative &= is_never_negative(&sources[i]);
    }
    if (bits <= 32)
        return TYPE_D;
    if (never_negative)
        return bits == 33 ? TYPE_UD : TYPE_UQ;
    return bits <= 64 ? TYPE_Q : TYPE_WIDE;
}

static bool has_quadword(const struct operand *operands, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if (type_size(operands[i].type) == 8)
            return true;
    return false;
}

static enum isa_type float_type(const struct operand *sources, unsigned count)
{
    enum isa_type widest = TYPE_HF;
    for (unsigned i = 0; i < count; i++)
        if (type_is_float(sources[i].type) && type_size(sources[i].type) > type_size(widest))
            widest = sources[i].type;
    /* A float would round a fused multiply-add of halves twice. */
    return widest == TYPE_HF ? TYPE_DF : widest;
}

static enum isa_type working_type(struct plan *plan, const struct operand *sources, unsigned count,
                                  enum arithmetic arithmetic)
{
    const struct operand *destination = destination_of(plan);
    for (unsigned i = 1; i < count; i++)
        plan->failed |= type_is_float(sources[i].type) != type_is_float(sources[0].type);
    if (type_is_float(sources[0].type))
        return float_type(sources, count);
    if (arithmetic == ARITHMETIC_EXACT)
        return exact_type(sources, count);
    if (destination->saturate || type_is_float(destination->type) ||
        plan->syntax->condition == CONDITION_OVERFLOW)
        return TYPE_WIDE;
    return has_quadword(sources, count) || has_quadword(destination, 1) ? TYPE_UQ : TYPE_UD;
}

/* ---- Conditions and results ---- */

static struct mask compare(struct plan *plan, struct value left, struct value right, bool sets_flag)
{
    enum isa_condition condition = plan->syntax->condition;
    struct value inputs[] = {left, right};
    if (condition == CONDITION_GT || condition == CONDITION_GE) {
        condition = condition == CONDITION_GT ? CONDITION_LT : CONDITION_LE;
        inputs[0] = right;
        inputs[1] = left;
    }
    step_handler *handler =
        condition <= CONDITION_LE ? emu_step_compare[condition][left.type] : NULL;
    return emu_plan_compare(plan, handler, inputs, sets_flag);
}

static struct mask compare_with_zero(struct plan *plan, struct value value, bool sets_flag)
{
    if (is_narrow_integer(value.type))
        value = emu_plan_convert(plan, value, TYPE_D);
    else if (value.type == TYPE_HF)
        value = emu_plan_convert(plan, value, TYPE_F);
    return compare(plan, value, emu_plan_constant(plan, value.type, 0), sets_flag);
}

/* The condition tests the value as it is stored, after conversion and saturation. */
static void store_and_test(struct plan *plan, struct value result)
{
    result = emu_plan_store(plan, result, destination_of(plan));
    if (plan->syntax->condition == CONDITION_EARLY_OUT) {
        struct value zero = emu_plan_constant(plan, TYPE_UD, 0);
        emu_plan_compare(plan, emu_step_compare[CONDITION_EQ][TYPE_UD],
                         (struct value[]){zero, zero}, true);
    } else if (plan->syntax->condition != CONDITION_NONE) {
        compare_with_zero(plan, result, true);
    }
}

static void store_and_test_overflow(struct plan *plan, struct value exact)
{
    const struct operand *destination = destination_of(plan);
    plan->failed |= exact.type != TYPE_WIDE || type_is_float(destination->type);
    struct value both[] = {exact, emu_plan_step(plan, emu_step_saturate[TYPE_WIDE], TYPE_WIDE,
                                                &exact, 1, destination->type)};
    emu_plan_store(plan, emu_plan_result(plan, exact, destination), destination);
    emu_plan_compare(plan, emu_step_compare[CONDITION_NE][TYPE_WIDE], both, true);
}

static void finish(struct plan *plan, struct value value)
{
    if (plan->syntax->condition == CONDITION_OVERFLOW)
        store_and_test_overflow(plan, value);
    else
        store_and_test(plan, emu_plan_result(plan, value, destination_of(plan)));
}

static struct value compute_as(struct plan *plan, const struct operation *operation,
                               const struct operand *sources, enum isa_type type, uint64_t constant)
{
    struct value inputs[3];
    for (unsigned i = 0; i < operation->source_count; i++)
        inputs[i] = emu_plan_source(plan, &sources[i], type, operation->arithmetic);
    return emu_plan_step(plan, operation->handlers[type], type, inputs, operation->source_count,
                         constant);
}

static struct value compute(struct plan *plan, const struct operation *operation,
                            const struct operand *sources, uint64_t constant)
{
    enum isa_type type =
        working_type(plan, sources, operation->source_count, operation->arithmetic);
    if (!operation->handlers[type] && type == TYPE_D)
        type = TYPE_Q;
    if (!operation->handlers[type] && !type_is_float(type))
        type = TYPE_WIDE;
    return compute_as(plan, operation, sources, type, constant);
}

static void plan_with_constant(struct plan *plan, uint64_t constant)
{
    finish(plan, compute(plan, emu_operation_find(plan->syntax->name), sources_of(plan), constant));
}

/* ---- Instructions that are more than one operation ---- */

/* Whether a source reaches the destination by its bits alone. A float that does so keeps its
 * denormal or NaN, and IGC relies on that to copy integers. */
static bool is_plain(const struct plan *plan, const struct operand *source)
{
    const struct operand *destination = destination_of(plan);
    if (source->negate || source->absolute || destination->saturate)
        return false;
    return source->type == destination->type ||
           (!type_is_float(source->type) && !type_is_float(destination->type));
}

static struct value moved(struct plan *plan, const struct operand *source)
{
    const struct operand *destination = destination_of(plan);
    if (is_plain(plan, source) && type_is_float(source->type))
        return emu_plan_fetch(plan, source);
    if (is_plain(plan, source))
        return emu_plan_source(plan, source, destination->type, ARITHMETIC_WRAPPING);
    bool exact = destination->saturate || type_is_float(destination->type);
    enum isa_type type =
        working_type(plan, source, 1, exact ? ARITHMETIC_EXACT : ARITHMETIC_WRAPPING);
    struct value value = emu_plan_source(plan, source, type, ARITHMETIC_WRAPPING);
    return emu_plan_result(plan, value, destination);
}

static void plan_mov(struct plan *plan)
{
    store_and_test(plan, moved(plan, sources_of(plan)));
}

static void plan_movi(struct plan *plan)
{
    const struct operand *sources = sources_of(plan);
    plan->failed |= sources[1].kind != OPERAND_NULL || !is_plain(plan, sources) ||
                    type_size(sources->type) != type_size(destination_of(plan)->type);
    store_and_test(plan, emu_plan_fetch_indexed(plan, sources));
}

static void store_selection(struct plan *plan, struct mask mask)
{
    const struct operand *destination = destination_of(plan);
    struct value inputs[3] = {[2] = {mask.place, TYPE_UD}};
    for (unsigned i = 0; i < 2; i++)
        inputs[i] = moved(plan, &sources_of(plan)[i]);
    step_handler *select = emu_step_select[type_bits(destination->type)];
    emu_plan_store(plan, emu_plan_step(plan, select, destination->type, inputs, 3, mask.shift),
                   destination);
}

/* The condition of sel and csel chooses a source. It sets no flag. */
static void plan_sel(struct plan *plan)
{
    enum isa_condition condition = plan->syntax->condition;
    if (condition == CONDITION_NONE) {
        store_selection(plan, emu_plan_predicate(plan));
        return;
    }
    plan->failed |= condition < CONDITION_LT || condition > CONDITION_GE ||
                    plan->syntax->channels.predicate != PREDICATE_NONE;
    const char *name = condition <= CONDITION_LE ? "[min]" : "[max]";
    struct value value = compute(plan, emu_operation_find(name), sources_of(plan), 0);
    emu_plan_store(plan, emu_plan_result(plan, value, destination_of(plan)), destination_of(plan));
}

static void plan_csel(struct plan *plan)
{
    const struct operand *sources = sources_of(plan), *tested = &sources[2];
    /* IGC works around a hardware fault with a csel that has one source and no condition. */
    if (plan->syntax->condition == CONDITION_NONE && sources[0].offset == sources[1].offset) {
        plan_mov(plan);
        return;
    }
    enum isa_type type = working_type(plan, tested, 1, ARITHMETIC_EXACT);
    struct value value = emu_plan_source(plan, tested, type, ARITHMETIC_EXACT);
    store_selection(plan, compare_with_zero(plan, value, false));
}

static void plan_cmp(struct plan *plan)
{
    const struct operand *destination = destination_of(plan), *sources = sources_of(plan);
    enum isa_type type = working_type(plan, sources, 2, ARITHMETIC_EXACT);
    struct value left = emu_plan_source(plan, &sources[0], type, ARITHMETIC_EXACT);
    struct value right = emu_plan_source(plan, &sources[1], type, ARITHMETIC_EXACT);
    struct mask mask = compare(plan, left, right, true);
    if (destination->kind != OPERAND_NULL) {
        struct value inputs[3] = {[2] = {mask.place, TYPE_UD}};
        step_handler *expand = emu_step_expand_mask[type_bits(destination->type)];
        emu_plan_store(plan, emu_plan_step(plan, expand, destination->type, inputs, 3, mask.shift),
                       destination);
    }
}

/* The count has 6 bits if the value or the result has 64, and otherwise 5. */
static void plan_shift(struct plan *plan)
{
    const struct operand *sources = sources_of(plan);
    bool logical = is_named(plan, "asr") && type_is_unsigned(sources[0].type);
    const struct operation *operation = emu_operation_find(logical ? "shr" : plan->syntax->name);
    enum isa_type type = working_type(plan, sources, 1, ARITHMETIC_WRAPPING);
    unsigned last_bit = has_quadword(plan->syntax->operands, 2) ? 63 : 31;
    finish(plan, compute_as(plan, operation, sources, type, last_bit));
}

static void plan_rotate(struct plan *plan)
{
    plan_with_constant(plan, 8 * type_size(sources_of(plan)->type) - 1);
}

static void plan_bfn(struct plan *plan)
{
    char *end;
    unsigned long table = strtoul(plan->syntax->function, &end, 16);
    plan->failed |= *end != '\0';
    plan_with_constant(plan, table);
}

static void plan_by_last_sign(struct plan *plan)
{
    const struct syntax *syntax = plan->syntax;
    plan_with_constant(plan, !type_is_unsigned(syntax->operands[syntax->operand_count - 1].type));
}

static void plan_dp4a(struct plan *plan)
{
    const struct operand *sources = sources_of(plan);
    plan_with_constant(plan,
                       !type_is_unsigned(sources[1].type) + 2 * !type_is_unsigned(sources[2].type));
}

/* The accumulator that an instruction uses without naming it lies where the destination does in
 * its own register. */
static struct operand implied_accumulator(struct plan *plan)
{
    struct operand accumulator = *destination_of(plan);
    unsigned grf_size = plan->gpu->grf_size;
    unsigned start = accumulator.kind == OPERAND_REGISTER ? accumulator.offset % grf_size : 0;
    plan->failed |= start + emu_operand_span(&accumulator, plan->syntax->channels.count) >
                    ACCUMULATOR_COUNT * grf_size;
    accumulator.kind = OPERAND_REGISTER;
    accumulator.offset = REGISTER_OFFSET(accumulators) + start;
    accumulator.saturate = false;
    return accumulator;
}

static void plan_mac(struct plan *plan)
{
    struct operand sources[] = {implied_accumulator(plan), sources_of(plan)[0],
                                sources_of(plan)[1]};
    finish(plan, compute(plan, emu_operation_find("mad"), sources, 0));
}

static struct value compute_from(struct plan *plan, const char *name, enum isa_type type,
                                 const struct value inputs[2], uint64_t constant)
{
    return emu_plan_step(plan, emu_operation_find(name)->handlers[type], type, inputs, 2, constant);
}

/* Both values are temporaries. */
static void finish_with_accumulator(struct plan *plan, struct value result, struct value extra)
{
    struct operand accumulator = implied_accumulator(plan);
    plan->failed |= type_bits(accumulator.type) != TYPE_UD || destination_of(plan)->saturate;
    for (unsigned i = 0; i < 2; i++)
        plan->overlapping |= sources_of(plan)[i].offset < REGISTER_OFFSET(grf) &&
                             sources_of(plan)[i].kind == OPERAND_REGISTER;
    emu_plan_store(plan, emu_plan_convert(plan, extra, TYPE_UD), &accumulator);
    finish(plan, result);
}

/* The high half of a product, with the low half left in the accumulator. */
static void plan_mach(struct plan *plan)
{
    const struct operand *sources = sources_of(plan);
    if (plan->gpu->has_accumulator_option && !plan->syntax->writes_accumulator) {
        finish(plan, compute(plan, emu_operation_find("macl"), sources, 0));
        return;
    }
    enum isa_type type = exact_type(sources, 2);
    bool is_narrow = type_size(type) == 4;
    struct value inputs[2];
    for (unsigned i = 0; i < 2; i++)
        inputs[i] =
            emu_plan_source(plan, &sources[i], is_narrow ? type : TYPE_UQ, ARITHMETIC_WRAPPING);
    if (is_narrow) {
        struct value high = compute_from(plan, "[high]", type, inputs, 0);
        finish_with_accumulator(plan, high, compute_from(plan, "mul", TYPE_UD, inputs, 0));
        return;
    }
    struct value product = compute_from(plan, "mul", TYPE_UQ, inputs, 0);
    struct value shift[] = {product, emu_plan_constant(plan, TYPE_UQ, 32)};
    finish_with_accumulator(plan, compute_from(plan, "shr", TYPE_UQ, shift, 63), product);
}

/* addc and subb leave the carry or the borrow in the accumulator. */
static void plan_with_carry(struct plan *plan)
{
    bool adds = is_named(plan, "addc");
    struct value inputs[2];
    for (unsigned i = 0; i < 2; i++)
        inputs[i] = emu_plan_source(plan, &sources_of(plan)[i], TYPE_UD, ARITHMETIC_WRAPPING);
    struct value result = compute_from(plan, adds ? "add" : "[subtract]", TYPE_UD, inputs, 0);
    finish_with_accumulator(plan, result,
                            compute_from(plan, adds ? "[carry]" : "[borrow]", TYPE_UD, inputs, 0));
}

/* ---- By name ---- */

struct planner {
    const char *name;
    unsigned source_count;
    void (*plan)(struct plan *plan);
};

static const struct planner planners[] = {
    {"mov", 1, plan_mov},   {"sel", 2, plan_sel},          {"csel", 3, plan_csel},
    {"cmp", 2, plan_cmp},   {"shl", 2, plan_shift},        {"shr", 2, plan_shift},
    {"asr", 2, plan_shift}, {"rol", 2, plan_rotate},       {"ror", 2, plan_rotate},
    {"bfn", 3, plan_bfn},   {"fbh", 1, plan_by_last_sign}, {"bfe", 3, plan_by_last_sign},
    {"dp4a", 3, plan_dp4a}, {"mac", 2, plan_mac},          {"mach", 2, plan_mach},
    {"smov", 2, plan_mov},  {"addc", 2, plan_with_carry},  {"subb", 2, plan_with_carry},
    {"movi", 2, plan_movi},
};

static const struct planner *find_planner(const struct syntax *syntax)
{
    for (size_t i = 0; i < COUNT_OF(planners); i++)
        if (strcmp(planners[i].name, syntax->name) == 0)
            return &planners[i];
    return NULL;
}

static const struct operation *find_operation(const struct syntax *syntax)
{
    if (!syntax->function[0])
        return emu_operation_find(syntax->name);
    char name[sizeof syntax->name + sizeof syntax->function];
    snprintf(name, sizeof name, "%s.%s", syntax->name, syntax->function);
    return emu_operation_find(name);
}

/* Each instruction is complete before the next begins, so there is nothing to wait for. */
static bool only_waits(const struct syntax *syntax)
{
    return syntax->opcode->kind == ISA_WAIT;
}

bool emu_plan_knows(const struct syntax *syntax)
{
    return only_waits(syntax) || find_planner(syntax) || find_operation(syntax);
}

static void plan_operation(struct plan *plan)
{
    const struct planner *planner = find_planner(plan->syntax);
    const struct operation *operation = planner ? NULL : find_operation(plan->syntax);
    unsigned operand_count = plan->syntax->operand_count;
    /* The second source of smov names its channels. The predicate of sel disables none. */
    emu_plan_enable(plan, is_named(plan, "smov") ? sources_of(plan)[1].value : UINT32_MAX,
                    !is_named(plan, "sel"));
    if (planner && operand_count == planner->source_count + 1)
        planner->plan(plan);
    else if (operation && operand_count == operation->source_count + 1)
        finish(plan, compute(plan, operation, sources_of(plan), 0));
    else
        plan->failed = true;
}

bool emu_plan_instruction(struct plan *plan)
{
    if (!only_waits(plan->syntax))
        plan_operation(plan);
    emu_plan_end(plan);
    return !plan->failed;
}
