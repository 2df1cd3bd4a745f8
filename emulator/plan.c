#include "emulator/plan.h"

/* Fails the plan, rather than the caller, when there is no room. */
static struct step *append(struct plan *plan, step_handler *handler, uint16_t out)
{
    if (!handler || plan->step_count == MAX_STEPS)
        plan->failed = true;
    if (plan->failed)
        plan->step_count = 0;
    struct step *step = &plan->steps[plan->step_count++];
    *step = (struct step){.run = handler, .out = out, .count = plan->syntax->channels.count};
    return step;
}

static struct value new_temporary(struct plan *plan, enum type type)
{
    unsigned size = (plan->syntax->channels.count * type_size(type) + 63) & ~63U;
    if (plan->temporaries_used + size > sizeof((struct registers *)NULL)->temporaries)
        plan->failed = true;
    struct value value = {REGISTER_OFFSET(temporaries) + plan->temporaries_used, type};
    plan->temporaries_used += size;
    return value;
}

struct value emu_plan_step(struct plan *plan, step_handler *handler, enum type type,
                           const struct value *inputs, unsigned input_count, uint64_t constant)
{
    struct value result = new_temporary(plan, type);
    struct step *step = append(plan, handler, result.offset);
    for (unsigned i = 0; i < input_count; i++)
        step->in[i] = inputs[i].offset;
    step->constant = constant;
    return result;
}

static struct value apply(struct plan *plan, step_handler *handler, struct value value)
{
    return emu_plan_step(plan, handler, value.type, &value, 1, 0);
}

struct value emu_plan_constant(struct plan *plan, enum type type, uint64_t bits)
{
    if (type == TYPE_WIDE)
        return emu_plan_convert(plan, emu_plan_constant(plan, TYPE_Q, bits), type);
    return emu_plan_step(plan, emu_step_fill[type_bits(type)], type, NULL, 0, bits);
}

/* The distance in elements from each channel to the next, or -1 if it varies. */
static int stride_of(const struct plan *plan, const struct operand *operand)
{
    struct region region = operand->region;
    unsigned count = plan->syntax->channels.count;
    if (count == 1)
        return 1;
    if (region.width == 1)
        return region.vertical;
    if (region.width >= count || region.vertical == region.width * region.horizontal)
        return region.horizontal;
    return -1;
}

/* Whether writing one channel of the destination can change another channel of this source. */
static bool overlaps_destination(const struct plan *plan, const struct operand *source)
{
    const struct operand *destination = &plan->syntax->operands[0];
    if (destination->kind != OPERAND_REGISTER)
        return destination->kind != OPERAND_NULL;
    if (source->offset == destination->offset &&
        type_size(source->type) == type_size(destination->type) && stride_of(plan, source) == 1 &&
        stride_of(plan, destination) == 1)
        return false;
    unsigned count = plan->syntax->channels.count;
    return source->offset < destination->offset + emu_operand_span(destination, count) &&
           destination->offset < source->offset + emu_operand_span(source, count);
}

static void describe_region(struct step *step, const struct operand *operand)
{
    step->region = operand->region;
    step->element_size = type_size(operand->type);
    if (operand->kind != OPERAND_REGISTER) {
        step->in[1] = operand->offset;
        step->constant = operand->value;
    }
}

static struct value gather(struct plan *plan, step_handler *handler, const struct operand *source)
{
    struct value value = new_temporary(plan, source->type);
    struct step *step = append(plan, handler, value.offset);
    step->in[0] = source->offset;
    describe_region(step, source);
    return value;
}

static struct value fetch_register(struct plan *plan, const struct operand *source)
{
    bool overlapping = overlaps_destination(plan, source);
    plan->overlapping |= overlapping;
    enum type bits = type_bits(source->type);
    switch (stride_of(plan, source)) {
    case 0:
        return gather(plan, emu_step_broadcast[bits], source);
    case 1:
        if (overlapping)
            return gather(plan, emu_step_copy[bits], source);
        return (struct value){source->offset, source->type};
    case 2:
        return gather(plan, emu_step_gather_alternate[bits], source);
    default:
        return gather(plan, emu_step_gather[bits], source);
    }
}

struct value emu_plan_fetch(struct plan *plan, const struct operand *source)
{
    switch (source->kind) {
    case OPERAND_REGISTER:
        return fetch_register(plan, source);
    case OPERAND_INDIRECT:
        plan->overlapping = true;
        return gather(plan, emu_step_gather_indirect, source);
    case OPERAND_INDIRECT_ROWS:
        plan->overlapping = true;
        return gather(plan, emu_step_gather_rows, source);
    case OPERAND_IMMEDIATE:
        return emu_plan_constant(plan, source->type, source->value);
    case OPERAND_PACKED:
        return emu_plan_step(plan, emu_step_unpack[source->type], source->type, NULL, 0,
                             source->value);
    case OPERAND_IP:
        return emu_plan_constant(plan, source->type, plan->address);
    case OPERAND_NULL:
        break;
    }
    plan->failed = true;
    return (struct value){0, source->type};
}

struct value emu_plan_convert(struct plan *plan, struct value value, enum type type)
{
    bool integers = !type_is_float(value.type) && !type_is_float(type);
    if (value.type == type || (integers && type_size(value.type) == type_size(type)))
        return (struct value){value.offset, type};
    if (!emu_step_conversion(value.type, type) && value.type != TYPE_DF)
        value = emu_plan_convert(plan, value, TYPE_DF);
    return emu_plan_step(plan, emu_step_conversion(value.type, type), type, &value, 1, 0);
}

static struct value flush_denormals(struct plan *plan, struct value value)
{
    static const uint32_t keep[TYPE_COUNT] = {
        [TYPE_HF] = MODE_KEEP_HF_DENORMALS,
        [TYPE_F] = MODE_KEEP_F_DENORMALS,
        [TYPE_DF] = MODE_KEEP_DF_DENORMALS,
    };
    if (!type_is_float(value.type))
        return value;
    plan->mode_used |= keep[value.type] | MODE_ROUNDING;
    if (plan->mode & keep[value.type])
        return value;
    return apply(plan, emu_step_flush_denormals[value.type], value);
}

static struct value apply_modifiers(struct plan *plan, struct value value,
                                    const struct operand *source, enum arithmetic arithmetic)
{
    bool integer = value.type < TYPE_WIDE;
    enum type unsigned_type = integer ? type_bits(value.type) : value.type;
    enum type signed_type = integer ? unsigned_type + 1 : value.type;
    if (source->absolute && !type_is_unsigned(source->type))
        value = apply(plan, emu_step_absolute[signed_type], value);
    if (source->negate && arithmetic == ARITHMETIC_BITWISE)
        return apply(plan, emu_operation_find("not")->handlers[unsigned_type], value);
    return source->negate ? apply(plan, emu_step_negate[unsigned_type], value) : value;
}

struct value emu_plan_source(struct plan *plan, const struct operand *source, enum type type,
                             enum arithmetic arithmetic)
{
    if (source->kind == OPERAND_IMMEDIATE && source->type < TYPE_WIDE && type < TYPE_WIDE)
        return emu_plan_constant(plan, type, source->value);
    struct value value = flush_denormals(plan, emu_plan_fetch(plan, source));
    return apply_modifiers(plan, emu_plan_convert(plan, value, type), source, arithmetic);
}

static struct value integer_result(struct plan *plan, struct value value,
                                   const struct operand *destination)
{
    if (type_is_float(value.type)) {
        plan->mode_used |= MODE_ROUND_TO_INTEGER;
        if (plan->mode & MODE_ROUND_TO_INTEGER)
            value = apply(plan, emu_operation_find("[round]")->handlers[value.type], value);
    } else if (destination->saturate) {
        value = emu_plan_convert(plan, value, TYPE_WIDE);
        value = emu_plan_step(plan, emu_step_saturate[TYPE_WIDE], TYPE_WIDE, &value, 1,
                              destination->type);
    }
    return emu_plan_convert(plan, value, destination->type);
}

struct value emu_plan_result(struct plan *plan, struct value value,
                             const struct operand *destination)
{
    if (!type_is_float(destination->type))
        return integer_result(plan, value, destination);
    if (destination->saturate) {
        if (!type_is_float(value.type))
            value = emu_plan_convert(plan, value, TYPE_DF);
        value = apply(plan, emu_step_saturate[value.type], value);
    }
    return flush_denormals(plan, emu_plan_convert(plan, value, destination->type));
}

/* Makes the step that computes a value write it straight to a register, if it is the last. */
static bool redirect(struct plan *plan, struct value value, uint16_t offset)
{
    if (plan->overlapping || plan->step_count == 0 || value.offset >= REGISTER_OFFSET(enabled) ||
        plan->steps[plan->step_count - 1].out != value.offset)
        return false;
    plan->steps[plan->step_count - 1].out = offset;
    return true;
}

static step_handler *register_store(const struct plan *plan, const struct operand *destination)
{
    enum type bits = type_bits(destination->type);
    int stride = stride_of(plan, destination);
    if (stride == 1)
        return plan->all_enabled ? emu_step_copy[bits] : emu_step_blend[bits];
    /* That handler also rewrites the element after the last, which must exist. */
    unsigned size = 2 * plan->syntax->channels.count * type_size(bits);
    if (stride == 2 && destination->offset + size <= sizeof(struct registers))
        return emu_step_scatter_alternate[bits];
    return emu_step_scatter[bits];
}

struct value emu_plan_store(struct plan *plan, struct value value,
                            const struct operand *destination)
{
    step_handler *handler = NULL;
    if (destination->kind == OPERAND_NULL)
        return value;
    if (destination->kind == OPERAND_INDIRECT) {
        handler = emu_step_scatter_indirect;
    } else if (destination->kind == OPERAND_REGISTER &&
               destination->offset >= REGISTER_OFFSET(flags)) {
        if (plan->all_enabled && stride_of(plan, destination) == 1 &&
            redirect(plan, value, destination->offset))
            return (struct value){destination->offset, value.type};
        handler = register_store(plan, destination);
    }
    struct step *step = append(plan, handler, destination->offset);
    step->in[0] = value.offset;
    describe_region(step, destination);
    return value;
}

void emu_plan_write_flag(struct plan *plan, struct value mask)
{
    const struct channels *channels = &plan->syntax->channels;
    struct step *step =
        append(plan, emu_step_write_flag, REGISTER_OFFSET(flags) + 4 * channels->flag);
    step->in[0] = mask.offset;
    step->constant = channels->flag_bit;
}
