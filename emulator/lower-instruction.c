/* What each arithmetic instruction means, in uops.
 *
 * The hardware extends each integer source by its own type, computes exactly, and then cuts or
 * saturates the result to the destination's type. The uops compute in the narrowest type that
 * gives the same bits. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "emulator/lower.h"

static const struct operand *destination_of(const struct lowering *lowering)
{
    return &lowering->decoded->operands[0];
}

static const struct operand *sources_of(const struct lowering *lowering)
{
    return &lowering->decoded->operands[1];
}

static bool is_named(const struct lowering *lowering, const char *name)
{
    return strcmp(lowering->decoded->name, name) == 0;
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
    for (unsigned i = 0; i < count; i++) {
        enum isa_type type = untruncated(sources[i].type);
        if (type_is_float(type) && type_size(type) > type_size(widest))
            widest = type;
    }
    /* A float would round a fused multiply-add of halves twice. */
    return widest == TYPE_HF ? TYPE_DF : widest;
}

static enum isa_type working_type(struct lowering *lowering, const struct operand *sources,
                                  unsigned count, enum arithmetic arithmetic)
{
    const struct operand *destination = destination_of(lowering);
    for (unsigned i = 1; i < count; i++)
        lowering->failed |= type_is_float(sources[i].type) != type_is_float(sources[0].type);
    if (type_is_float(sources[0].type))
        return float_type(sources, count);
    if (arithmetic == ARITHMETIC_EXACT)
        return exact_type(sources, count);
    if (destination->saturate || type_is_float(destination->type) ||
        lowering->decoded->condition == CONDITION_OVERFLOW)
        return TYPE_WIDE;
    return has_quadword(sources, count) || has_quadword(destination, 1) ? TYPE_UQ : TYPE_UD;
}

/* ---- Conditions and results ---- */

static struct mask compare(struct lowering *lowering, struct value left, struct value right,
                           bool sets_flag)
{
    enum isa_condition condition = lowering->decoded->condition;
    struct value inputs[] = {left, right};
    if (condition == CONDITION_GT || condition == CONDITION_GE) {
        condition = condition == CONDITION_GT ? CONDITION_LT : CONDITION_LE;
        inputs[0] = right;
        inputs[1] = left;
    }
    uop_handler *handler = condition <= CONDITION_LE ? emu_uop_compare[condition][left.type] : NULL;
    return emu_lower_compare(lowering, handler, inputs, sets_flag);
}

static struct mask compare_with_zero(struct lowering *lowering, struct value value, bool sets_flag)
{
    if (is_narrow_integer(value.type))
        value = emu_lower_convert(lowering, value, TYPE_D);
    else if (type_is_float(value.type) && value.type != TYPE_DF)
        value = emu_lower_convert(lowering, value, TYPE_F);
    return compare(lowering, value, emu_lower_constant(lowering, value.type, 0), sets_flag);
}

/* The condition tests the value as it is stored, after conversion and saturation. */
static void store_and_test(struct lowering *lowering, struct value result)
{
    result = emu_lower_store(lowering, result, destination_of(lowering));
    if (lowering->decoded->condition == CONDITION_EARLY_OUT) {
        struct value zero = emu_lower_constant(lowering, TYPE_UD, 0);
        emu_lower_compare(lowering, emu_uop_compare[CONDITION_EQ][TYPE_UD],
                          (struct value[]){zero, zero}, true);
    } else if (lowering->decoded->condition != CONDITION_NONE) {
        compare_with_zero(lowering, result, true);
    }
}

static void store_and_test_overflow(struct lowering *lowering, struct value exact)
{
    const struct operand *destination = destination_of(lowering);
    lowering->failed |= exact.type != TYPE_WIDE || type_is_float(destination->type);
    struct value both[] = {exact, emu_lower_uop(lowering, emu_uop_saturate[TYPE_WIDE], TYPE_WIDE,
                                                &exact, 1, destination->type)};
    emu_lower_store(lowering, emu_lower_result(lowering, exact, destination), destination);
    emu_lower_compare(lowering, emu_uop_compare[CONDITION_NE][TYPE_WIDE], both, true);
}

static void finish(struct lowering *lowering, struct value value)
{
    if (lowering->decoded->condition == CONDITION_OVERFLOW)
        store_and_test_overflow(lowering, value);
    else
        store_and_test(lowering, emu_lower_result(lowering, value, destination_of(lowering)));
}

static struct value compute_as(struct lowering *lowering, const struct operation *operation,
                               const struct operand *sources, enum isa_type type, uint64_t constant)
{
    struct value inputs[3];
    for (unsigned i = 0; i < operation->source_count; i++)
        inputs[i] = emu_lower_source(lowering, &sources[i], type, operation->arithmetic);
    return emu_lower_uop(lowering, operation->handlers[type], type, inputs, operation->source_count,
                         constant);
}

static struct value compute(struct lowering *lowering, const struct operation *operation,
                            const struct operand *sources, uint64_t constant)
{
    enum isa_type type =
        working_type(lowering, sources, operation->source_count, operation->arithmetic);
    if (!operation->handlers[type] && type == TYPE_D)
        type = TYPE_Q;
    if (!operation->handlers[type] && !type_is_float(type))
        type = TYPE_WIDE;
    return compute_as(lowering, operation, sources, type, constant);
}

static void lower_with_constant(struct lowering *lowering, uint64_t constant)
{
    finish(lowering, compute(lowering, emu_operation_find(lowering->decoded->name),
                             sources_of(lowering), constant));
}

/* ---- Instructions that are more than one operation ---- */

/* Whether a source reaches the destination by its bits alone. A float that does so keeps its
 * denormal or NaN, and IGC relies on that to copy integers. */
static bool is_plain(const struct lowering *lowering, const struct operand *source)
{
    const struct operand *destination = destination_of(lowering);
    if (source->negate || source->absolute || destination->saturate)
        return false;
    return source->type == destination->type ||
           (!type_is_float(source->type) && !type_is_float(destination->type));
}

static struct value moved(struct lowering *lowering, const struct operand *source)
{
    const struct operand *destination = destination_of(lowering);
    if (is_plain(lowering, source) && type_is_float(source->type))
        return emu_lower_fetch(lowering, source);
    if (is_plain(lowering, source))
        return emu_lower_source(lowering, source, destination->type, ARITHMETIC_WRAPPING);
    bool exact = destination->saturate || type_is_float(destination->type);
    enum isa_type type =
        working_type(lowering, source, 1, exact ? ARITHMETIC_EXACT : ARITHMETIC_WRAPPING);
    struct value value = emu_lower_source(lowering, source, type, ARITHMETIC_WRAPPING);
    return emu_lower_result(lowering, value, destination);
}

static void lower_mov(struct lowering *lowering)
{
    const struct operand *source = sources_of(lowering);
    if (lowering->decoded->condition || !is_plain(lowering, source) ||
        !emu_lower_move_in_cells(lowering, source, destination_of(lowering)))
        store_and_test(lowering, moved(lowering, source));
}

static void lower_movi(struct lowering *lowering)
{
    const struct operand *sources = sources_of(lowering);
    lowering->failed |= sources[1].kind != OPERAND_NULL || !is_plain(lowering, sources) ||
                        type_size(sources->type) != type_size(destination_of(lowering)->type);
    store_and_test(lowering, emu_lower_fetch_indexed(lowering, sources));
}

static void store_selection(struct lowering *lowering, struct mask mask)
{
    const struct operand *destination = destination_of(lowering);
    struct value inputs[3] = {[2] = {mask.place, TYPE_UD}};
    for (unsigned i = 0; i < 2; i++)
        inputs[i] = moved(lowering, &sources_of(lowering)[i]);
    uop_handler *select = emu_uop_select[type_bits(destination->type)];
    emu_lower_store(lowering,
                    emu_lower_uop(lowering, select, destination->type, inputs, 3, mask.shift),
                    destination);
}

/* The condition of sel and csel chooses a source. It sets no flag. */
static void lower_sel(struct lowering *lowering)
{
    enum isa_condition condition = lowering->decoded->condition;
    if (condition == CONDITION_NONE) {
        store_selection(lowering, emu_lower_predicate(lowering));
        return;
    }
    lowering->failed |= condition < CONDITION_LT || condition > CONDITION_GE ||
                        lowering->decoded->channels.predicate != PREDICATE_NONE;
    const char *name = condition <= CONDITION_LE ? "[min]" : "[max]";
    struct value value = compute(lowering, emu_operation_find(name), sources_of(lowering), 0);
    emu_lower_store(lowering, emu_lower_result(lowering, value, destination_of(lowering)),
                    destination_of(lowering));
}

static void lower_csel(struct lowering *lowering)
{
    const struct operand *sources = sources_of(lowering), *tested = &sources[2];
    /* As a hardware workaround, IGC emits a csel with no condition and one register for all
     * sources. */
    if (lowering->decoded->condition == CONDITION_NONE && sources[0].offset == sources[1].offset) {
        lower_mov(lowering);
        return;
    }
    enum isa_type type = working_type(lowering, tested, 1, ARITHMETIC_EXACT);
    struct value value = emu_lower_source(lowering, tested, type, ARITHMETIC_EXACT);
    store_selection(lowering, compare_with_zero(lowering, value, false));
}

static void lower_cmp(struct lowering *lowering)
{
    const struct operand *destination = destination_of(lowering), *sources = sources_of(lowering);
    enum isa_type type = working_type(lowering, sources, 2, ARITHMETIC_EXACT);
    struct value left = emu_lower_source(lowering, &sources[0], type, ARITHMETIC_EXACT);
    struct value right = emu_lower_source(lowering, &sources[1], type, ARITHMETIC_EXACT);
    struct mask mask = compare(lowering, left, right, true);
    if (destination->kind != OPERAND_NULL) {
        struct value inputs[3] = {[2] = {mask.place, TYPE_UD}};
        uop_handler *expand = emu_uop_expand_mask[type_bits(destination->type)];
        emu_lower_store(lowering,
                        emu_lower_uop(lowering, expand, destination->type, inputs, 3, mask.shift),
                        destination);
    }
}

/* The count has 6 bits if the value or the result has 64, and otherwise 5. */
static void lower_shift(struct lowering *lowering)
{
    const struct operand *sources = sources_of(lowering);
    bool logical = is_named(lowering, "asr") && type_is_unsigned(sources[0].type);
    const struct operation *operation =
        emu_operation_find(logical ? "shr" : lowering->decoded->name);
    enum isa_type type = working_type(lowering, sources, 1, ARITHMETIC_WRAPPING);
    unsigned last_bit = has_quadword(lowering->decoded->operands, 2) ? 63 : 31;
    finish(lowering, compute_as(lowering, operation, sources, type, last_bit));
}

static void lower_rotate(struct lowering *lowering)
{
    lower_with_constant(lowering, 8 * type_size(sources_of(lowering)->type) - 1);
}

static void lower_bfn(struct lowering *lowering)
{
    char *end;
    unsigned long table = strtoul(lowering->decoded->function, &end, 16);
    lowering->failed |= *end != '\0';
    /* Triton's addresses in local memory are full of this one. */
    const char *name = table == 0xfe ? "[or3]" : "bfn";
    finish(lowering, compute(lowering, emu_operation_find(name), sources_of(lowering), table));
}

static void lower_by_last_sign(struct lowering *lowering)
{
    const struct decoded *decoded = lowering->decoded;
    lower_with_constant(lowering,
                        !type_is_unsigned(decoded->operands[decoded->operand_count - 1].type));
}

static void lower_dp4a(struct lowering *lowering)
{
    const struct operand *sources = sources_of(lowering);
    lower_with_constant(lowering, !type_is_unsigned(sources[1].type) +
                                      2 * !type_is_unsigned(sources[2].type));
}

/* The accumulator that an instruction uses without naming it lies where the destination does in
 * its own register. */
static struct operand implied_accumulator(struct lowering *lowering)
{
    struct operand accumulator = *destination_of(lowering);
    unsigned grf_size = lowering->gpu->grf_size;
    unsigned start = accumulator.kind == OPERAND_REGISTER ? accumulator.offset % grf_size : 0;
    lowering->failed |= start + emu_operand_span(&accumulator, lowering->decoded->channels.count) >
                        ACCUMULATOR_COUNT * grf_size;
    accumulator.kind = OPERAND_REGISTER;
    accumulator.offset = REGISTER_OFFSET(accumulators) + start;
    accumulator.saturate = false;
    return accumulator;
}

static void lower_mac(struct lowering *lowering)
{
    struct operand sources[] = {implied_accumulator(lowering), sources_of(lowering)[0],
                                sources_of(lowering)[1]};
    finish(lowering, compute(lowering, emu_operation_find("mad"), sources, 0));
}

static struct value compute_from(struct lowering *lowering, const char *name, enum isa_type type,
                                 const struct value inputs[2], uint64_t constant)
{
    return emu_lower_uop(lowering, emu_operation_find(name)->handlers[type], type, inputs, 2,
                         constant);
}

/* Both values are temporaries. */
static void finish_with_accumulator(struct lowering *lowering, struct value result,
                                    struct value extra)
{
    struct operand accumulator = implied_accumulator(lowering);
    lowering->failed |=
        type_bits(accumulator.type) != TYPE_UD || destination_of(lowering)->saturate;
    for (unsigned i = 0; i < 2; i++)
        lowering->overlapping |= sources_of(lowering)[i].offset < REGISTER_OFFSET(grf) &&
                                 sources_of(lowering)[i].kind == OPERAND_REGISTER;
    emu_lower_store(lowering, emu_lower_convert(lowering, extra, TYPE_UD), &accumulator);
    finish(lowering, result);
}

/* The high half of a product, with the low half left in the accumulator. */
static void lower_mach(struct lowering *lowering)
{
    const struct operand *sources = sources_of(lowering);
    if (lowering->gpu->has_accumulator_option && !lowering->decoded->writes_accumulator) {
        finish(lowering, compute(lowering, emu_operation_find("macl"), sources, 0));
        return;
    }
    enum isa_type type = exact_type(sources, 2);
    bool is_narrow = type_size(type) == 4;
    struct value inputs[2];
    for (unsigned i = 0; i < 2; i++)
        inputs[i] = emu_lower_source(lowering, &sources[i], is_narrow ? type : TYPE_UQ,
                                     ARITHMETIC_WRAPPING);
    if (is_narrow) {
        struct value high = compute_from(lowering, "[high]", type, inputs, 0);
        finish_with_accumulator(lowering, high, compute_from(lowering, "mul", TYPE_UD, inputs, 0));
        return;
    }
    struct value product = compute_from(lowering, "mul", TYPE_UQ, inputs, 0);
    struct value shift[] = {product, emu_lower_constant(lowering, TYPE_UQ, 32)};
    finish_with_accumulator(lowering, compute_from(lowering, "shr", TYPE_UQ, shift, 63), product);
}

/* addc and subb leave the carry or the borrow in the accumulator. */
static void lower_with_carry(struct lowering *lowering)
{
    bool adds = is_named(lowering, "addc");
    struct value inputs[2];
    for (unsigned i = 0; i < 2; i++)
        inputs[i] =
            emu_lower_source(lowering, &sources_of(lowering)[i], TYPE_UD, ARITHMETIC_WRAPPING);
    struct value result = compute_from(lowering, adds ? "add" : "[subtract]", TYPE_UD, inputs, 0);
    finish_with_accumulator(
        lowering, result,
        compute_from(lowering, adds ? "[carry]" : "[borrow]", TYPE_UD, inputs, 0));
}

/* ---- By name ---- */

struct expander {
    const char *name;
    unsigned source_count;
    void (*expand)(struct lowering *lowering);
};

static const struct expander expanders[] = {
    {"mov", 1, lower_mov},   {"sel", 2, lower_sel},          {"csel", 3, lower_csel},
    {"cmp", 2, lower_cmp},   {"shl", 2, lower_shift},        {"shr", 2, lower_shift},
    {"asr", 2, lower_shift}, {"rol", 2, lower_rotate},       {"ror", 2, lower_rotate},
    {"bfn", 3, lower_bfn},   {"fbh", 1, lower_by_last_sign}, {"bfe", 3, lower_by_last_sign},
    {"dp4a", 3, lower_dp4a}, {"mac", 2, lower_mac},          {"mach", 2, lower_mach},
    {"smov", 2, lower_mov},  {"addc", 2, lower_with_carry},  {"subb", 2, lower_with_carry},
    {"movi", 2, lower_movi},
};

static const struct expander *find_expander(const struct decoded *decoded)
{
    for (size_t i = 0; i < COUNT_OF(expanders); i++)
        if (strcmp(expanders[i].name, decoded->name) == 0)
            return &expanders[i];
    return NULL;
}

static const struct operation *find_operation(const struct decoded *decoded)
{
    if (!decoded->function[0])
        return emu_operation_find(decoded->name);
    char name[sizeof decoded->name + sizeof decoded->function];
    snprintf(name, sizeof name, "%s.%s", decoded->name, decoded->function);
    return emu_operation_find(name);
}

bool emu_lower_knows(const struct decoded *decoded)
{
    return decoded->opcode->kind == ISA_WAIT || find_expander(decoded) || find_operation(decoded);
}

static void lower_operation(struct lowering *lowering)
{
    const struct expander *expander = find_expander(lowering->decoded);
    const struct operation *operation = expander ? NULL : find_operation(lowering->decoded);
    unsigned operand_count = lowering->decoded->operand_count;
    /* The second source of smov names its channels. The predicate of sel disables none. */
    emu_lower_enable(lowering,
                     is_named(lowering, "smov") ? sources_of(lowering)[1].value : UINT32_MAX,
                     !is_named(lowering, "sel"));
    if (expander && operand_count == expander->source_count + 1)
        expander->expand(lowering);
    else if (operation && operand_count == operation->source_count + 1)
        finish(lowering, compute(lowering, operation, sources_of(lowering), 0));
    else
        lowering->failed = true;
}

bool emu_only_waits(const struct decoded *decoded)
{
    return decoded->opcode->kind == ISA_WAIT ||
           (strcmp(decoded->name, "mov") == 0 && decoded->operands[0].kind == OPERAND_NULL &&
            !decoded->condition && !decoded->writes_accumulator);
}

bool emu_lower_instruction(struct lowering *lowering)
{
    /* Each instruction is complete before the next begins, so there is nothing to wait for. */
    if (!emu_only_waits(lowering->decoded))
        lower_operation(lowering);
    emu_lower_end(lowering);
    return !lowering->failed;
}
