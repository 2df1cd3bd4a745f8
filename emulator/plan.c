#include "emulator/plan.h"

/* Fails the plan, rather than the caller, when there is no room. */
static struct step *append(struct plan *plan, step_handler *handler, step_place out)
{
    if (!handler || plan->step_count == MAX_STEPS)
        plan->failed = true;
    if (plan->failed)
        plan->step_count = 0;
    struct step *step = &plan->steps[plan->step_count++];
    *step = (struct step){.run = handler, .out = out, .count = plan->syntax->channels.count};
    return step;
}

static struct value new_temporary(struct plan *plan, enum isa_type type)
{
    unsigned size = (plan->syntax->channels.count * type_size(type) + 63) & ~63U;
    if (plan->temporaries_used + size > sizeof((struct registers *)NULL)->temporaries)
        plan->failed = true;
    struct value value = {REGISTER_OFFSET(temporaries) + plan->temporaries_used, type};
    plan->temporaries_used += size;
    return value;
}

struct value emu_plan_step(struct plan *plan, step_handler *handler, enum isa_type type,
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

struct value emu_plan_constant(struct plan *plan, enum isa_type type, uint64_t bits)
{
    if (type == TYPE_WIDE)
        return emu_plan_convert(plan, emu_plan_constant(plan, TYPE_Q, bits), type);
    step_place place = plan->constants ? emu_constants_add(plan->constants, bits, type_size(type),
                                                           plan->syntax->channels.count)
                                       : 0;
    if (place)
        return (struct value){place, type};
    return emu_plan_step(plan, emu_step_fill[type_bits(type)], type, NULL, 0, bits);
}

/* ---- Masks ---- */

static void give_mask(struct step *step, struct mask mask)
{
    step->mask = mask.place;
    step->mask_shift = mask.shift;
}

static struct step *last_step(struct plan *plan)
{
    return &plan->steps[plan->step_count - 1];
}

static struct value masked_step(struct plan *plan, step_handler *handler,
                                const struct value *inputs, unsigned input_count, struct mask mask)
{
    struct value result = emu_plan_step(plan, handler, TYPE_UD, inputs, input_count, 0);
    give_mask(last_step(plan), mask);
    return result;
}

static struct mask enabled_mask(const struct plan *plan)
{
    return plan->is_masked ? plan->enabled : (struct mask){REGISTER_OFFSET(all_ones), 0};
}

static struct mask where_predicate_holds(struct plan *plan, struct mask mask)
{
    struct value result = masked_step(plan, emu_step_enable, NULL, 0, mask);
    last_step(plan)->channels = plan->syntax->channels;
    return (struct mask){result.offset, 0};
}

void emu_plan_enable(struct plan *plan, uint32_t allowed, bool predicated)
{
    const struct isa_channels *channels = &plan->syntax->channels;
    plan->is_masked = !plan->all_active && !channels->unmasked;
    plan->enabled = (struct mask){REGISTER_OFFSET(active), channels->first};
    if (allowed != UINT32_MAX) {
        struct mask old = enabled_mask(plan);
        struct value inputs[] = {{old.place, TYPE_UD},
                                 emu_plan_constant(plan, TYPE_UD, allowed << old.shift)};
        step_handler *both = emu_operation_find("and")->handlers[TYPE_UD];
        plan->enabled =
            (struct mask){emu_plan_step(plan, both, TYPE_UD, inputs, 2, 0).offset, old.shift};
        last_step(plan)->count = 1;
        plan->is_masked = true;
    }
    if (predicated && channels->predicate != PREDICATE_NONE) {
        plan->enabled = where_predicate_holds(plan, enabled_mask(plan));
        plan->is_masked = true;
        plan->steps_always_run = plan->step_count;
    }
}

static struct mask flag_mask(const struct plan *plan)
{
    const struct isa_channels *channels = &plan->syntax->channels;
    return (struct mask){REGISTER_OFFSET(flags) + 4 * channels->flag, channels->flag_bit};
}

struct mask emu_plan_predicate(struct plan *plan)
{
    const struct isa_channels *channels = &plan->syntax->channels;
    if (channels->predicate == PREDICATE_EACH && !channels->inverted)
        return flag_mask(plan);
    return where_predicate_holds(plan, enabled_mask(plan));
}

struct mask emu_plan_compare(struct plan *plan, step_handler *handler, const struct value inputs[2],
                             bool sets_flag)
{
    struct value result = masked_step(plan, handler, inputs, 2, enabled_mask(plan));
    struct mask mask = sets_flag ? flag_mask(plan) : (struct mask){result.offset, 0};
    last_step(plan)->out = mask.place;
    last_step(plan)->constant = mask.shift;
    return mask;
}

void emu_plan_end(struct plan *plan)
{
    if (plan->steps_always_run && !plan->failed)
        plan->steps[plan->steps_always_run - 1].skip = plan->step_count - plan->steps_always_run;
    plan->steps[plan->step_count] = (struct step){.run = emu_step_end};
}

/* ---- Sources ---- */

/* The distance in elements from each channel to the next, or -1 if it varies. */
static int stride_of(const struct plan *plan, const struct operand *operand)
{
    unsigned count = plan->syntax->channels.count;
    return count == 1 ? 1 : isa_region_stride(operand->region, count);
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
    if (operand->kind != OPERAND_REGISTER) {
        step->in[2] = (step_place)type_size(operand->type);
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

/* A strided region, seen as a packed array of larger cells. */
struct cells {
    /* TYPE_NONE if it cannot be seen so. */
    enum isa_type type;
    step_place offset;
    /* The bits below the element in each cell. */
    unsigned shift;
};

static struct cells cells_of(const struct plan *plan, const struct operand *operand)
{
    int stride = stride_of(plan, operand);
    unsigned size = stride * type_size(operand->type);
    if (operand->kind != OPERAND_REGISTER || (stride != 2 && stride != 4) || size > 8)
        return (struct cells){TYPE_NONE, 0, 0};
    unsigned below = operand->offset % size;
    return (struct cells){type_integer(size, false), operand->offset - below, 8 * below};
}

static struct value from_cells(struct plan *plan, step_handler *handler,
                               const struct operand *source, enum isa_type type, uint64_t constant)
{
    struct cells cells = cells_of(plan, source);
    plan->overlapping |= overlaps_destination(plan, source);
    return emu_plan_step(plan, handler, type, &(struct value){cells.offset, cells.type}, 1,
                         constant);
}

static struct value fetch_register(struct plan *plan, const struct operand *source)
{
    bool overlapping = overlaps_destination(plan, source);
    plan->overlapping |= overlapping;
    enum isa_type bits = type_bits(source->type);
    switch (stride_of(plan, source)) {
    case 0:
        return gather(plan, emu_step_broadcast[bits], source);
    case 1:
        if (overlapping)
            return gather(plan, emu_step_copy[bits], source);
        return (struct value){source->offset, source->type};
    default:
        break;
    }
    struct cells cells = cells_of(plan, source);
    if (emu_step_take[cells.type][bits])
        return from_cells(plan, emu_step_take[cells.type][bits], source, source->type, cells.shift);
    return gather(plan, emu_step_gather[bits], source);
}

/* The fields of a packed integer belong to the words of the destination. This gives one for each
 * channel. */
static uint32_t packed_fields(const struct plan *plan, const struct operand *source)
{
    const struct operand *destination = &plan->syntax->operands[0];
    int words = stride_of(plan, destination) * (int)type_size(destination->type) / 2;
    if (source->type == TYPE_F || words < 2)
        return source->value;
    uint32_t fields = 0;
    for (int i = 0; i < 8; i++)
        fields |= (source->value >> 4 * (i * words % 8) & 15) << 4 * i;
    return fields;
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
                             packed_fields(plan, source));
    case OPERAND_IP:
        return emu_plan_constant(plan, source->type, plan->address);
    case OPERAND_NULL:
    case OPERAND_SYMBOL:
        break;
    }
    /* IGC pads code with instructions that read and write nothing. */
    plan->failed |= plan->syntax->operands[0].kind != OPERAND_NULL;
    return emu_plan_constant(plan, source->type, 0);
}

struct value emu_plan_fetch_indexed(struct plan *plan, const struct operand *source)
{
    size_t end = source->offset + plan->syntax->channels.count * sizeof(uint16_t);
    plan->failed |= (source->kind != OPERAND_INDIRECT && source->kind != OPERAND_INDIRECT_ROWS) ||
                    end > REGISTER_OFFSET(address) + sizeof((struct registers *)NULL)->address;
    plan->overlapping = true;
    struct value value = gather(plan, emu_step_gather_indexed, source);
    last_step(plan)->in[0] = plan->gpu->grf_size;
    return value;
}

struct value emu_plan_convert(struct plan *plan, struct value value, enum isa_type type)
{
    bool integers = !type_is_float(value.type) && !type_is_float(type);
    if (value.type == type || (integers && type_size(value.type) == type_size(type)))
        return (struct value){value.offset, type};
    if (!emu_step_conversion(value.type, type)) {
        bool through_dword = is_narrow_integer(value.type) || (integers && is_narrow_integer(type));
        return emu_plan_convert(
            plan, emu_plan_convert(plan, value, through_dword ? TYPE_D : TYPE_DF), type);
    }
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

/* An integer that a register can hold. */
static bool is_machine_integer(enum isa_type type)
{
    return !type_is_float(type) && type != TYPE_WIDE;
}

static struct value apply_modifiers(struct plan *plan, struct value value,
                                    const struct operand *source, enum arithmetic arithmetic)
{
    bool integer = is_machine_integer(value.type);
    enum isa_type unsigned_type = integer ? type_bits(value.type) : value.type;
    enum isa_type signed_type = integer ? type_integer(type_size(value.type), true) : value.type;
    if (source->absolute && !type_is_unsigned(source->type))
        value = apply(plan, emu_step_absolute[signed_type], value);
    if (source->negate && arithmetic == ARITHMETIC_BITWISE)
        return apply(plan, emu_operation_find("not")->handlers[unsigned_type], value);
    return source->negate ? apply(plan, emu_step_negate[unsigned_type], value) : value;
}

/* An integer that is wanted in the size of its cell is fetched and extended in one step. */
static struct value fetch_toward(struct plan *plan, const struct operand *source,
                                 enum isa_type wanted)
{
    struct cells cells = cells_of(plan, source);
    enum isa_type type = type_integer(type_size(cells.type), type_is_signed(source->type));
    if (type_is_float(source->type) || !emu_step_extend[type] ||
        type_size(type) != type_size(wanted))
        return emu_plan_fetch(plan, source);
    unsigned right = 8 * (type_size(type) - type_size(source->type));
    return from_cells(plan, emu_step_extend[type], source, type,
                      (right - cells.shift) | right << 8);
}

struct value emu_plan_source(struct plan *plan, const struct operand *source, enum isa_type type,
                             enum arithmetic arithmetic)
{
    if (source->kind == OPERAND_IMMEDIATE && is_machine_integer(source->type) &&
        is_machine_integer(type))
        return emu_plan_constant(plan, type, source->value);
    struct value value = flush_denormals(plan, fetch_toward(plan, source, type));
    return apply_modifiers(plan, emu_plan_convert(plan, value, type), source, arithmetic);
}

/* ---- Results ---- */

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

/* Whether the step that computes a value can write it straight to a register. */
static bool can_redirect(struct plan *plan, struct value value)
{
    return !plan->overlapping && plan->step_count > 0 && value.offset < REGISTER_OFFSET(active) &&
           last_step(plan)->out == value.offset;
}

static struct step *append_store(struct plan *plan, step_handler *handler, struct value value,
                                 step_place out)
{
    struct step *step = append(plan, handler, out);
    step->in[0] = value.offset;
    give_mask(step, enabled_mask(plan));
    return step;
}

static struct value store_packed(struct plan *plan, struct value value, step_place offset)
{
    if (!can_redirect(plan, value))
        append_store(plan, emu_step_copy[type_bits(value.type)], value, offset);
    struct step *step = last_step(plan);
    step->out = offset;
    step->is_masked = plan->is_masked;
    give_mask(step, enabled_mask(plan));
    return (struct value){offset, value.type};
}

static struct value store_in_register(struct plan *plan, struct value value,
                                      const struct operand *destination)
{
    enum isa_type bits = type_bits(destination->type);
    struct cells cells = cells_of(plan, destination);
    if (stride_of(plan, destination) == 1)
        return store_packed(plan, value, destination->offset);
    if (emu_step_put[cells.type][bits])
        append_store(plan, emu_step_put[cells.type][bits], value, cells.offset)->constant =
            cells.shift;
    else
        describe_region(append_store(plan, emu_step_scatter[bits], value, destination->offset),
                        destination);
    return value;
}

struct value emu_plan_store(struct plan *plan, struct value value,
                            const struct operand *destination)
{
    if (destination->kind == OPERAND_REGISTER && destination->offset >= REGISTER_OFFSET(flags))
        return store_in_register(plan, value, destination);
    if (destination->kind == OPERAND_INDIRECT)
        describe_region(append_store(plan, emu_step_scatter_indirect, value, 0), destination);
    else
        plan->failed |= destination->kind != OPERAND_NULL;
    return value;
}
