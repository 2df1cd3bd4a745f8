#include "emulator/lower.h"

#include "base/array.h"

/* With no room or no handler it sets `failed` and still gives a uop, so callers need no check. */
static struct uop *append(struct lowering *lowering, uop_handler *handler, uop_offset out)
{
    if (!handler || lowering->uop_count == MAX_UOPS)
        lowering->failed = true;
    if (lowering->failed)
        lowering->uop_count = 0;
    struct uop *uop = &lowering->uops[lowering->uop_count++];
    *uop = (struct uop){.run = handler, .out = out, .count = lowering->decoded->channels.count};
    return uop;
}

static struct value new_temporary(struct lowering *lowering, enum isa_type type)
{
    unsigned size = (lowering->decoded->channels.count * type_size(type) + 63) & ~63U;
    if (lowering->temporaries_used + size > sizeof((struct registers *)NULL)->temporaries)
        lowering->failed = true;
    struct value value = {REGISTER_OFFSET(temporaries) + lowering->temporaries_used, type};
    lowering->temporaries_used += size;
    return value;
}

struct value emu_lower_uop(struct lowering *lowering, uop_handler *handler, enum isa_type type,
                           const struct value *inputs, unsigned input_count, uint64_t constant)
{
    struct value result = new_temporary(lowering, type);
    struct uop *uop = append(lowering, handler, result.offset);
    for (unsigned i = 0; i < input_count; i++)
        uop->in[i] = inputs[i].offset;
    uop->constant = constant;
    return result;
}

static struct value apply(struct lowering *lowering, uop_handler *handler, struct value value)
{
    return emu_lower_uop(lowering, handler, value.type, &value, 1, 0);
}

/* Finds or adds `count` copies of the low `size` bytes. Returns 0 if there is no room. */
static uop_offset add_constant(struct constants *constants, uint64_t bits, unsigned size,
                               unsigned count)
{
    uint64_t element = UINT64_MAX >> (64 - 8 * size);
    uint64_t pattern = (bits & element) * (UINT64_MAX / element);
    unsigned needed = (size * count + CONSTANT_LINE_SIZE - 1) / CONSTANT_LINE_SIZE, found = 0,
             depth = 0;
    while (found < needed && depth < CONSTANT_LINES) {
        uint64_t *line = constants->lines[CONSTANT_LINES - ++depth];
        if (depth > constants->used) {
            constants->used = depth;
            for (size_t i = 0; i < COUNT_OF(constants->lines[0]); i++)
                line[i] = pattern;
        }
        found = line[0] == pattern ? found + 1 : 0;
    }
    return (uop_offset)(found == needed ? -(int)depth * CONSTANT_LINE_SIZE : 0);
}

struct value emu_lower_constant(struct lowering *lowering, enum isa_type type, uint64_t bits)
{
    if (type == TYPE_WIDE)
        return emu_lower_convert(lowering, emu_lower_constant(lowering, TYPE_Q, bits), type);
    uop_offset place = lowering->constants
                           ? add_constant(lowering->constants, bits, type_size(type),
                                          lowering->decoded->channels.count)
                           : 0;
    if (place)
        return (struct value){place, type};
    return emu_lower_uop(lowering, emu_uop_fill[type_bits(type)], type, NULL, 0, bits);
}

/* ---- Masks ---- */

static void give_mask(struct uop *uop, struct mask mask)
{
    uop->mask = mask.place;
    uop->mask_shift = mask.shift;
}

static struct uop *last_uop(struct lowering *lowering)
{
    return &lowering->uops[lowering->uop_count - 1];
}

static struct value masked_uop(struct lowering *lowering, uop_handler *handler,
                               const struct value *inputs, unsigned input_count, struct mask mask)
{
    struct value result = emu_lower_uop(lowering, handler, TYPE_UD, inputs, input_count, 0);
    give_mask(last_uop(lowering), mask);
    return result;
}

static struct mask enabled_mask(const struct lowering *lowering)
{
    return lowering->is_masked ? lowering->enabled : (struct mask){REGISTER_OFFSET(all_ones), 0};
}

static struct mask where_predicate_holds(struct lowering *lowering, struct mask mask)
{
    struct value result = masked_uop(lowering, emu_uop_enable, NULL, 0, mask);
    last_uop(lowering)->channels = lowering->decoded->channels;
    return (struct mask){result.offset, 0};
}

void emu_lower_enable(struct lowering *lowering, uint32_t allowed, bool predicated)
{
    const struct isa_channels *channels = &lowering->decoded->channels;
    lowering->is_masked = !lowering->all_active && !channels->unmasked;
    lowering->enabled = (struct mask){REGISTER_OFFSET(active), channels->first};
    if (allowed != UINT32_MAX) {
        struct mask old = enabled_mask(lowering);
        struct value inputs[] = {{old.place, TYPE_UD},
                                 emu_lower_constant(lowering, TYPE_UD, allowed << old.shift)};
        uop_handler *both = emu_operation_find("and")->handlers[TYPE_UD];
        lowering->enabled =
            (struct mask){emu_lower_uop(lowering, both, TYPE_UD, inputs, 2, 0).offset, old.shift};
        last_uop(lowering)->count = 1;
        lowering->is_masked = true;
    }
    if (predicated && channels->predicate != PREDICATE_NONE) {
        lowering->enabled = where_predicate_holds(lowering, enabled_mask(lowering));
        lowering->is_masked = true;
        lowering->uops_always_run = lowering->uop_count;
    }
}

static struct mask flag_mask(const struct lowering *lowering)
{
    const struct isa_channels *channels = &lowering->decoded->channels;
    return (struct mask){REGISTER_OFFSET(flags) + 4 * channels->flag, channels->flag_bit};
}

struct mask emu_lower_predicate(struct lowering *lowering)
{
    const struct isa_channels *channels = &lowering->decoded->channels;
    if (channels->predicate == PREDICATE_EACH && !channels->inverted)
        return flag_mask(lowering);
    return where_predicate_holds(lowering, enabled_mask(lowering));
}

struct mask emu_lower_compare(struct lowering *lowering, uop_handler *handler,
                              const struct value inputs[2], bool sets_flag)
{
    struct value result = masked_uop(lowering, handler, inputs, 2, enabled_mask(lowering));
    struct mask mask = sets_flag ? flag_mask(lowering) : (struct mask){result.offset, 0};
    last_uop(lowering)->out = mask.place;
    last_uop(lowering)->constant = mask.shift;
    return mask;
}

void emu_lower_end(struct lowering *lowering)
{
    if (lowering->uops_always_run && !lowering->failed)
        lowering->uops[lowering->uops_always_run - 1].skip =
            lowering->uop_count - lowering->uops_always_run;
    lowering->uops[lowering->uop_count] = (struct uop){.run = emu_uop_end};
}

/* ---- Sources ---- */

/* The distance in elements from each channel to the next, or -1 if it varies. */
static int stride_of(const struct lowering *lowering, const struct operand *operand)
{
    unsigned count = lowering->decoded->channels.count;
    return count == 1 ? 1 : isa_region_stride(operand->region, count);
}

/* Whether writing one channel of the destination can change another channel of this source. */
static bool overlaps_destination(const struct lowering *lowering, const struct operand *source)
{
    const struct operand *destination = &lowering->decoded->operands[0];
    if (destination->kind != OPERAND_REGISTER)
        return destination->kind != OPERAND_NULL;
    if (source->offset == destination->offset &&
        type_size(source->type) == type_size(destination->type) &&
        stride_of(lowering, source) == 1 && stride_of(lowering, destination) == 1)
        return false;
    unsigned count = lowering->decoded->channels.count;
    return source->offset < destination->offset + emu_operand_span(destination, count) &&
           destination->offset < source->offset + emu_operand_span(source, count);
}

static void describe_region(struct uop *uop, const struct operand *operand)
{
    uop->region = operand->region;
    if (operand->kind != OPERAND_REGISTER) {
        uop->in[2] = (uop_offset)type_size(operand->type);
        uop->in[1] = operand->offset;
        uop->constant = operand->value;
    }
}

static struct value gather(struct lowering *lowering, uop_handler *handler,
                           const struct operand *source)
{
    struct value value = new_temporary(lowering, source->type);
    struct uop *uop = append(lowering, handler, value.offset);
    uop->in[0] = source->offset;
    describe_region(uop, source);
    return value;
}

/* A strided region, seen as a packed array of larger cells. */
struct cells {
    /* TYPE_NONE if it cannot be seen so. */
    enum isa_type type;
    uop_offset offset;
    /* The bits below the element in each cell. */
    unsigned shift;
};

static struct cells cells_of(const struct lowering *lowering, const struct operand *operand)
{
    int stride = stride_of(lowering, operand);
    unsigned size = stride * type_size(operand->type);
    if (operand->kind != OPERAND_REGISTER || (stride != 2 && stride != 4) || size > 8)
        return (struct cells){TYPE_NONE, 0, 0};
    unsigned below = operand->offset % size;
    return (struct cells){type_integer(size, false), operand->offset - below, 8 * below};
}

static struct value from_cells(struct lowering *lowering, uop_handler *handler,
                               const struct operand *source, enum isa_type type, uint64_t constant)
{
    struct cells cells = cells_of(lowering, source);
    lowering->overlapping |= overlaps_destination(lowering, source);
    return emu_lower_uop(lowering, handler, type, &(struct value){cells.offset, cells.type}, 1,
                         constant);
}

static struct value fetch_register(struct lowering *lowering, const struct operand *source)
{
    bool overlapping = overlaps_destination(lowering, source);
    lowering->overlapping |= overlapping;
    enum isa_type bits = type_bits(source->type);
    switch (stride_of(lowering, source)) {
    case 0:
        return gather(lowering, emu_uop_broadcast[bits], source);
    case 1:
        if (overlapping)
            return gather(lowering, emu_uop_copy[bits], source);
        return (struct value){source->offset, source->type};
    default:
        break;
    }
    struct cells cells = cells_of(lowering, source);
    if (emu_uop_take[cells.type][bits])
        return from_cells(lowering, emu_uop_take[cells.type][bits], source, source->type,
                          cells.shift);
    return gather(lowering, emu_uop_gather[bits], source);
}

/* The fields of a packed integer belong to the words of the destination. This gives one for each
 * channel. */
static uint32_t packed_fields(const struct lowering *lowering, const struct operand *source)
{
    const struct operand *destination = &lowering->decoded->operands[0];
    int words = stride_of(lowering, destination) * (int)type_size(destination->type) / 2;
    if (source->type == TYPE_F || words < 2)
        return source->value;
    uint32_t fields = 0;
    for (int i = 0; i < 8; i++)
        fields |= (source->value >> 4 * (i * words % 8) & 15) << 4 * i;
    return fields;
}

struct value emu_lower_fetch(struct lowering *lowering, const struct operand *source)
{
    switch (source->kind) {
    case OPERAND_REGISTER:
        return fetch_register(lowering, source);
    case OPERAND_INDIRECT:
        lowering->overlapping = true;
        return gather(lowering, emu_uop_gather_indirect, source);
    case OPERAND_INDIRECT_ROWS:
        lowering->overlapping = true;
        return gather(lowering, emu_uop_gather_rows, source);
    case OPERAND_IMMEDIATE:
        return emu_lower_constant(lowering, source->type, source->value);
    case OPERAND_PACKED:
        return emu_lower_uop(lowering, emu_uop_unpack[source->type], source->type, NULL, 0,
                             packed_fields(lowering, source));
    case OPERAND_IP:
        return emu_lower_constant(lowering, source->type, lowering->address);
    case OPERAND_NULL:
    case OPERAND_SYMBOL:
        break;
    }
    /* IGC pads code with instructions that read and write nothing. */
    lowering->failed |= lowering->decoded->operands[0].kind != OPERAND_NULL;
    return emu_lower_constant(lowering, source->type, 0);
}

struct value emu_lower_fetch_indexed(struct lowering *lowering, const struct operand *source)
{
    size_t end = source->offset + lowering->decoded->channels.count * sizeof(uint16_t);
    lowering->failed |=
        (source->kind != OPERAND_INDIRECT && source->kind != OPERAND_INDIRECT_ROWS) ||
        end > REGISTER_OFFSET(address) + sizeof((struct registers *)NULL)->address;
    lowering->overlapping = true;
    struct value value = gather(lowering, emu_uop_gather_indexed, source);
    last_uop(lowering)->in[0] = lowering->gpu->grf_size;
    return value;
}

/* For two types with no conversion of their own. */
static enum isa_type type_between(enum isa_type from, enum isa_type to)
{
    if (untruncated(from) != from)
        return untruncated(from);
    if (untruncated(to) != to)
        return untruncated(to);
    bool integers = !type_is_float(from) && !type_is_float(to);
    return is_narrow_integer(from) || (integers && is_narrow_integer(to)) ? TYPE_D : TYPE_DF;
}

struct value emu_lower_convert(struct lowering *lowering, struct value value, enum isa_type type)
{
    bool integers = !type_is_float(value.type) && !type_is_float(type);
    if (value.type == type || (integers && type_size(value.type) == type_size(type)))
        return (struct value){value.offset, type};
    if (!emu_uop_conversion(value.type, type)) {
        value = emu_lower_convert(lowering, value, type_between(value.type, type));
        return emu_lower_convert(lowering, value, type);
    }
    return emu_lower_uop(lowering, emu_uop_conversion(value.type, type), type, &value, 1, 0);
}

static struct value flush_denormals(struct lowering *lowering, struct value value)
{
    static const uint32_t keep[TYPE_COUNT] = {
        [TYPE_HF] = MODE_KEEP_HF_DENORMALS,
        [TYPE_F] = MODE_KEEP_F_DENORMALS,
        [TYPE_DF] = MODE_KEEP_DF_DENORMALS,
    };
    if (!keep[value.type])
        return value;
    lowering->mode_used |= keep[value.type] | MODE_ROUNDING;
    if (lowering->mode & keep[value.type])
        return value;
    return apply(lowering, emu_uop_flush_denormals[value.type], value);
}

/* An integer that a register can hold. */
static bool is_machine_integer(enum isa_type type)
{
    return !type_is_float(type) && type != TYPE_WIDE;
}

static struct value apply_modifiers(struct lowering *lowering, struct value value,
                                    const struct operand *source, enum arithmetic arithmetic)
{
    bool integer = is_machine_integer(value.type);
    enum isa_type unsigned_type = integer ? type_bits(value.type) : value.type;
    enum isa_type signed_type = integer ? type_integer(type_size(value.type), true) : value.type;
    if (source->absolute && !type_is_unsigned(source->type))
        value = apply(lowering, emu_uop_absolute[signed_type], value);
    if (source->negate && arithmetic == ARITHMETIC_BITWISE)
        return apply(lowering, emu_operation_find("not")->handlers[unsigned_type], value);
    return source->negate ? apply(lowering, emu_uop_negate[unsigned_type], value) : value;
}

/* An integer that is wanted in the size of its cell is fetched and extended in one uop. */
static struct value fetch_toward(struct lowering *lowering, const struct operand *source,
                                 enum isa_type wanted)
{
    struct cells cells = cells_of(lowering, source);
    enum isa_type type = type_integer(type_size(cells.type), type_is_signed(source->type));
    if (type_is_float(source->type) || !emu_uop_extend[type] ||
        type_size(type) != type_size(wanted))
        return emu_lower_fetch(lowering, source);
    unsigned right = 8 * (type_size(type) - type_size(source->type));
    return from_cells(lowering, emu_uop_extend[type], source, type,
                      (right - cells.shift) | right << 8);
}

struct value emu_lower_source(struct lowering *lowering, const struct operand *source,
                              enum isa_type type, enum arithmetic arithmetic)
{
    if (source->kind == OPERAND_IMMEDIATE && is_machine_integer(source->type) &&
        is_machine_integer(type))
        return emu_lower_constant(lowering, type, source->value);
    struct value value = flush_denormals(lowering, fetch_toward(lowering, source, type));
    return apply_modifiers(lowering, emu_lower_convert(lowering, value, type), source, arithmetic);
}

/* ---- Results ---- */

static struct value integer_result(struct lowering *lowering, struct value value,
                                   const struct operand *destination)
{
    if (type_is_float(value.type)) {
        lowering->mode_used |= MODE_ROUND_TO_INTEGER;
        if (lowering->mode & MODE_ROUND_TO_INTEGER)
            value = apply(lowering, emu_operation_find("[round]")->handlers[value.type], value);
    } else if (destination->saturate) {
        value = emu_lower_convert(lowering, value, TYPE_WIDE);
        value = emu_lower_uop(lowering, emu_uop_saturate[TYPE_WIDE], TYPE_WIDE, &value, 1,
                              destination->type);
    }
    return emu_lower_convert(lowering, value, destination->type);
}

struct value emu_lower_result(struct lowering *lowering, struct value value,
                              const struct operand *destination)
{
    if (!type_is_float(destination->type))
        return integer_result(lowering, value, destination);
    if (destination->saturate) {
        if (!type_is_float(value.type))
            value = emu_lower_convert(lowering, value, TYPE_DF);
        value = apply(lowering, emu_uop_saturate[value.type], value);
    }
    return flush_denormals(lowering, emu_lower_convert(lowering, value, destination->type));
}

/* Whether the uop that computes a value can write it straight to a register. */
static bool can_redirect(struct lowering *lowering, struct value value)
{
    return !lowering->overlapping && lowering->uop_count > 0 &&
           value.offset < REGISTER_OFFSET(active) && last_uop(lowering)->out == value.offset;
}

static struct uop *append_store(struct lowering *lowering, uop_handler *handler, struct value value,
                                uop_offset out)
{
    struct uop *uop = append(lowering, handler, out);
    uop->in[0] = value.offset;
    give_mask(uop, enabled_mask(lowering));
    return uop;
}

static struct value store_packed(struct lowering *lowering, struct value value, uop_offset offset)
{
    if (!can_redirect(lowering, value))
        append_store(lowering, emu_uop_copy[type_bits(value.type)], value, offset);
    struct uop *uop = last_uop(lowering);
    uop->out = offset;
    uop->is_masked = lowering->is_masked;
    give_mask(uop, enabled_mask(lowering));
    return (struct value){offset, value.type};
}

static struct value store_in_register(struct lowering *lowering, struct value value,
                                      const struct operand *destination)
{
    enum isa_type bits = type_bits(destination->type);
    struct cells cells = cells_of(lowering, destination);
    if (stride_of(lowering, destination) == 1)
        return store_packed(lowering, value, destination->offset);
    if (emu_uop_put[cells.type][bits])
        append_store(lowering, emu_uop_put[cells.type][bits], value, cells.offset)->constant =
            cells.shift;
    else
        describe_region(append_store(lowering, emu_uop_scatter[bits], value, destination->offset),
                        destination);
    return value;
}

bool emu_lower_move_in_cells(struct lowering *lowering, const struct operand *source,
                             const struct operand *destination)
{
    struct cells from = cells_of(lowering, source), to = cells_of(lowering, destination);
    uop_handler *move = emu_uop_move[to.type][type_bits(destination->type)];
    if (!move || from.type != to.type || type_size(source->type) != type_size(destination->type) ||
        destination->offset < REGISTER_OFFSET(grf) || overlaps_destination(lowering, source))
        return false;
    append_store(lowering, move, (struct value){from.offset, from.type}, to.offset)->constant =
        to.shift | from.shift << 8;
    return true;
}

struct value emu_lower_store(struct lowering *lowering, struct value value,
                             const struct operand *destination)
{
    if (destination->kind == OPERAND_REGISTER && destination->offset >= REGISTER_OFFSET(flags))
        return store_in_register(lowering, value, destination);
    if (destination->kind == OPERAND_INDIRECT)
        describe_region(append_store(lowering, emu_uop_scatter_indirect, value, 0), destination);
    else
        lowering->failed |= destination->kind != OPERAND_NULL;
    return value;
}
