#include "emulator/taint-registers.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/array.h"
#include "base/text.h"
#include "emulator/lanes.h"

#define MAX_SOURCES 3

void emu_marks_put(struct register_marks *marks, size_t offset, struct emu_taint_mark mark)
{
    if (offset < REGISTER_OFFSET(flags) || offset >= sizeof(struct registers))
        return;
    marks->bytes[offset] = mark.undefined_bits ? mark : (struct emu_taint_mark){0};
    marks->is_dirty[offset / TAINT_CHUNK_SIZE] |= mark.undefined_bits != 0;
}

void emu_marks_clear(struct register_marks *marks, size_t offset, size_t size)
{
    if (offset < sizeof(struct registers))
        memset(marks->bytes + offset, 0,
               MIN(size, sizeof(struct registers) - offset) * sizeof *marks->bytes);
}

static struct undefined merge(struct undefined a, struct undefined b)
{
    if (!a.bits || !b.bits)
        return a.bits ? a : b;
    return (struct undefined){a.bits | b.bits, a.is_computed || b.is_computed, a.origin};
}

struct undefined emu_marks_read(const struct register_marks *marks, size_t offset, size_t size)
{
    struct undefined all = {0};
    for (size_t i = 0; i < size && offset + i < sizeof(struct registers); i++) {
        struct emu_taint_mark mark = marks->bytes[offset + i];
        all = merge(all, (struct undefined){(uint64_t)mark.undefined_bits << 8 * i,
                                            mark.is_computed, mark.origin});
    }
    return all;
}

static void write_marks(struct register_marks *marks, size_t offset, size_t size,
                        struct undefined value)
{
    for (size_t i = 0; i < size; i++)
        emu_marks_put(marks, offset + i,
                      (struct emu_taint_mark){(uint8_t)(value.bits >> 8 * i), value.is_computed,
                                              value.origin});
}

/* ---- Flags ---- */

static size_t flag_byte(const struct isa_channels *channels, unsigned channel)
{
    return REGISTER_OFFSET(flags) + sizeof(uint32_t) * channels->flag +
           (channels->flag_bit + channel) / 8;
}

static struct undefined read_flag(const struct register_marks *marks,
                                  const struct isa_channels *channels, unsigned channel)
{
    struct undefined byte = emu_marks_read(marks, flag_byte(channels, channel), 1);
    byte.bits = byte.bits >> (channels->flag_bit + channel) % 8 & 1;
    return byte;
}

static void write_flag(struct register_marks *marks, const struct isa_channels *channels,
                       unsigned channel, struct undefined value)
{
    struct undefined byte = emu_marks_read(marks, flag_byte(channels, channel), 1);
    unsigned bit = 1U << (channels->flag_bit + channel) % 8;
    byte.bits &= ~bit;
    write_marks(marks, flag_byte(channels, channel), 1,
                merge(byte, (struct undefined){value.bits ? bit : 0, true, value.origin}));
}

struct undefined emu_marks_of_predicate(const struct register_marks *marks,
                                        const struct registers *registers,
                                        const struct isa_channels *channels)
{
    bool is_own = channels->predicate == PREDICATE_EACH;
    struct undefined all = {0};
    if (!marks->is_dirty[flag_byte(channels, 0) / TAINT_CHUNK_SIZE] ||
        !(is_own || channels->predicate == PREDICATE_ANY || channels->predicate == PREDICATE_ALL))
        return all;
    uint32_t unmasked = unmasked_channels(registers, channels);
    uint32_t group = low_bits(MAX(channels->group_size, channels->count));
    EACH_CHANNEL (i, is_own ? unmasked : registers->active >> channels->first & group) {
        struct undefined flag = read_flag(marks, channels, i);
        flag.bits *= is_own ? 1U << i : unmasked;
        all = merge(all, flag);
    }
    return all;
}

/* ---- Operands ---- */

/* One channel of an instruction. */
struct step {
    const struct register_marks *marks;
    const struct registers *registers;
    const struct decoded *decoded;
    const struct operand *sources;
    unsigned source_count, channel;
    /* Of a logical operation: its result, in the bit that the sources' bits number. */
    unsigned truth_table;
};

static uint64_t read_bytes(const struct step *step, size_t offset, size_t size)
{
    uint64_t value = 0;
    if (offset + size <= sizeof(struct registers))
        memcpy(&value, (const uint8_t *)step->registers + offset, size);
    return value;
}

/* 0, which has no marks, unless the operand is in registers. */
static size_t locate(const struct step *step, const struct operand *operand)
{
    return emu_operand_place(step->registers, step->decoded, operand, step->channel);
}

static uint64_t extend(uint64_t bits, enum isa_type type)
{
    unsigned size = type_size(type);
    bool is_signed = !type_is_float(type) && !type_is_unsigned(type);
    return is_signed && size > 0 && size < sizeof bits ? (uint64_t)sign_extend(bits, size) : bits;
}

/* Any undefined bit spoils the whole result. */
static struct undefined spread(struct undefined value)
{
    return (struct undefined){value.bits ? UINT64_MAX : 0, true, value.origin};
}

static struct undefined marks_of(const struct step *step, unsigned index)
{
    const struct operand *source = &step->sources[index];
    struct undefined value =
        emu_marks_read(step->marks, locate(step, source), type_size(source->type));
    value.bits = extend(value.bits, source->type);
    if (!emu_operand_is_indirect(source))
        return value;
    size_t address = emu_operand_address_register(step->decoded, source, step->channel);
    return merge(spread(emu_marks_read(step->marks, address, sizeof(uint16_t))), value);
}

static uint64_t value_of(const struct step *step, unsigned index)
{
    const struct operand *source = &step->sources[index];
    size_t offset = locate(step, source);
    return offset ? extend(read_bytes(step, offset, type_size(source->type)), source->type)
                  : source->value;
}

/* ---- Operations ---- */

typedef struct undefined rule(const struct step *step);

static struct undefined of_all_sources(const struct step *step)
{
    struct undefined all = {0};
    for (unsigned i = 0; i < step->source_count; i++)
        all = merge(all, marks_of(step, i));
    return all;
}

static struct undefined mix(const struct step *step)
{
    return spread(of_all_sources(step));
}

/* IGC gets the mask of active lanes by comparing any register with itself. */
static struct undefined compare(const struct step *step)
{
    size_t first = locate(step, &step->sources[0]);
    return first == locate(step, &step->sources[1]) ? (struct undefined){0} : mix(step);
}

/* A carry goes only upwards. */
static struct undefined add(const struct step *step)
{
    struct undefined all = of_all_sources(step);
    if (type_is_float(step->sources->type) || type_is_float(step->decoded->operands->type))
        return spread(all);
    return (struct undefined){all.bits | -all.bits, true, all.origin};
}

static bool is_integer_zero(const struct step *step, unsigned index)
{
    return !type_is_float(step->sources[index].type) && !marks_of(step, index).bits &&
           !value_of(step, index);
}

/* The last two sources are the factors. A zero masks the other off, unless that may be a NaN. */
static bool has_zero_factor(const struct step *step)
{
    return is_integer_zero(step, step->source_count - 1) ||
           is_integer_zero(step, step->source_count - 2);
}

static struct undefined multiply(const struct step *step)
{
    bool has_undefined_addend = step->source_count == 3 && marks_of(step, 0).bits;
    return has_zero_factor(step) && !has_undefined_addend ? (struct undefined){0} : add(step);
}

static struct undefined multiply_wide(const struct step *step)
{
    return has_zero_factor(step) ? (struct undefined){0} : mix(step);
}

static struct undefined copy_of(const struct step *step, unsigned index)
{
    const struct operand *from = &step->sources[index], *to = step->decoded->operands;
    bool keeps_bits =
        !from->negate && !from->absolute && !to->saturate &&
        (from->type == to->type || (!type_is_float(from->type) && !type_is_float(to->type)));
    return keeps_bits ? marks_of(step, index) : spread(marks_of(step, index));
}

static struct undefined move(const struct step *step)
{
    return copy_of(step, 0);
}

static struct undefined select_by_flag(const struct step *step)
{
    if (step->decoded->condition != CONDITION_NONE)
        return mix(step);
    return copy_of(step,
                   !(predicate_of(step->registers, &step->decoded->channels) >> step->channel & 1));
}

static struct undefined select_by_source(const struct step *step)
{
    struct undefined first = copy_of(step, 0);
    first.bits &= copy_of(step, 1).bits;
    return merge(spread(marks_of(step, 2)), first);
}

static struct undefined shift(const struct step *step)
{
    const struct decoded *decoded = step->decoded;
    struct undefined value = marks_of(step, 0), count = marks_of(step, 1);
    unsigned size = MAX(type_size(step->sources->type), type_size(decoded->operands->type));
    unsigned last_bit = size == 8 ? 63 : 31, distance = value_of(step, 1) & last_bit;
    if (count.bits & last_bit)
        return spread(count);
    if (text_is(decoded->name, "shl"))
        value.bits <<= distance;
    else if (text_is(decoded->name, "asr"))
        value.bits = (uint64_t)((int64_t)value.bits >> distance);
    else
        value.bits = (value.bits & UINT64_MAX >> (63 - last_bit)) >> distance;
    return (struct undefined){value.bits, true, value.origin};
}

/* A bit is undefined if the undefined bits of the sources could make it either 0 or 1. */
static struct undefined combine_bits(const struct step *step)
{
    uint64_t values[MAX_SOURCES] = {0}, undefined[MAX_SOURCES] = {0}, may_be[2] = {0};
    for (unsigned i = 0; i < step->source_count; i++) {
        values[i] = step->sources[i].negate ? ~value_of(step, i) : value_of(step, i);
        undefined[i] = marks_of(step, i).bits;
    }
    for (unsigned row = 0; row < 1U << MAX_SOURCES; row++) {
        uint64_t is_possible = UINT64_MAX;
        for (unsigned i = 0; i < MAX_SOURCES; i++)
            is_possible &= undefined[i] | (row >> i & 1 ? values[i] : ~values[i]);
        may_be[step->truth_table >> row & 1] |= is_possible;
    }
    return (struct undefined){may_be[0] & may_be[1], true, of_all_sources(step).origin};
}

static const struct operation_rule {
    const char *name;
    rule *apply;
    unsigned truth_table;
} rules[] = {
    {"mov", move, 0},
    {"movi", move, 0},
    {"smov", move, 0},
    {"sel", select_by_flag, 0},
    {"csel", select_by_source, 0},
    {"cmp", compare, 0},
    {"add", add, 0},
    {"add3", add, 0},
    {"mul", multiply, 0},
    {"mad", multiply, 0},
    {"mach", multiply_wide, 0},
    {"macl", multiply_wide, 0},
    {"shl", shift, 0},
    {"shr", shift, 0},
    {"asr", shift, 0},
    {"not", combine_bits, 0x55},
    {"and", combine_bits, 0x88},
    {"or", combine_bits, 0xee},
    {"xor", combine_bits, 0x66},
    {"bfn", combine_bits, 0},
};

static struct operation_rule find_rule(const struct decoded *decoded)
{
    struct operation_rule found = {.apply = mix};
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (text_is(rules[i].name, decoded->name))
            found = rules[i];
    if (text_is(decoded->name, "bfn"))
        found.truth_table = strtoul(decoded->function, NULL, 16);
    return found;
}

/* ---- Instructions ---- */

static bool may_have_marks(const struct register_marks *marks, const struct operand *operand,
                           unsigned count)
{
    if (operand->kind != OPERAND_REGISTER)
        return emu_operand_is_indirect(operand);
    size_t end =
        MIN((size_t)(operand->offset + emu_operand_span(operand, count)), sizeof(struct registers));
    for (size_t i = operand->offset / TAINT_CHUNK_SIZE; i * TAINT_CHUNK_SIZE < end; i++)
        if (marks->is_dirty[i])
            return true;
    return false;
}

static bool is_affected(const struct register_marks *marks, const struct decoded *decoded)
{
    bool uses_flag = decoded->condition || decoded->channels.predicate;
    bool any = decoded->opcode->traits & ISA_TWO_RESULTS ||
               (uses_flag && marks->is_dirty[REGISTER_OFFSET(flags) / TAINT_CHUNK_SIZE]);
    for (unsigned i = 0; !any && i < decoded->operand_count; i++)
        any = may_have_marks(marks, &decoded->operands[i], decoded->channels.count);
    return any;
}

static void store_result(struct register_marks *marks, const struct step *step,
                         struct undefined result, uint32_t grf_size)
{
    const struct decoded *decoded = step->decoded;
    const struct operand *to = decoded->operands;
    size_t offset = locate(step, to), size = type_size(to->type);
    write_marks(marks, offset, size, result);
    if (offset && decoded->opcode->traits & ISA_TWO_RESULTS)
        write_marks(marks,
                    offset +
                        roundup((size_t)emu_operand_span(to, decoded->channels.count), grf_size),
                    size, result);
    result.bits &= size < sizeof result.bits ? (UINT64_C(1) << 8 * size) - 1 : UINT64_MAX;
    if (decoded->condition && !(decoded->opcode->traits & ISA_SELECTS))
        write_flag(marks, &decoded->channels, step->channel, result);
}

static void compute_channels(struct register_marks *marks, const struct registers *registers,
                             const struct decoded *decoded, uint32_t grf_size)
{
    const struct isa_channels *channels = &decoded->channels;
    struct operation_rule found = find_rule(decoded);
    struct step step = {marks,
                        registers,
                        decoded,
                        decoded->operands + 1,
                        MIN(decoded->operand_count - 1, MAX_SOURCES),
                        .truth_table = found.truth_table};
    struct undefined predicate = emu_marks_of_predicate(marks, registers, channels);
    uint32_t enabled = unmasked_channels(registers, channels);
    if (found.apply != select_by_flag)
        enabled &= predicate_of(registers, channels) | predicate.bits;
    struct undefined results[EMU_MAX_LANES];
    EACH_CHANNEL (i, enabled) {
        step.channel = i;
        results[i] = predicate.bits >> i & 1 ? spread(predicate) : found.apply(&step);
    }
    EACH_CHANNEL (i, enabled) {
        step.channel = i;
        store_result(marks, &step, results[i], grf_size);
    }
}

void emu_marks_compute(struct register_marks *marks, const struct registers *registers,
                       const struct decoded *decoded, uint32_t grf_size)
{
    unsigned traits = decoded->opcode->traits;
    if (traits & ISA_NO_DESTINATION || !decoded->operand_count)
        return;
    if (traits & ISA_MATRIX)
        emu_marks_clear(marks, decoded->operands->offset, decoded->operands->matrix_size);
    else if (is_affected(marks, decoded))
        compute_channels(marks, registers, decoded, grf_size);
    if (decoded->writes_accumulator || traits & (ISA_WRITES_ACCUMULATOR | ISA_MATH_MACRO))
        emu_marks_clear(marks, REGISTER_OFFSET(accumulators), sizeof registers->accumulators);
}
