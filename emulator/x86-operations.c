#include "emulator/x86-operations.h"

#include <pthread.h>

/* ---- Instructions, each with a new register for its result ---- */

static struct x86_operand reg(unsigned number)
{
    return x86_register((int)number);
}

static unsigned emit(const struct x86_slice *slice, unsigned opcode, unsigned left,
                     struct x86_operand right, int immediate)
{
    unsigned result = x86_allocate(slice->allocator);
    x86_vector(slice->allocator->code, opcode, result, left, right, immediate);
    return result;
}

static unsigned binary(const struct x86_slice *slice, unsigned opcode, unsigned left,
                       struct x86_operand right)
{
    return emit(slice, opcode, left, right, X86_NO_IMMEDIATE);
}

static unsigned unary(const struct x86_slice *slice, unsigned opcode, struct x86_operand source)
{
    return binary(slice, opcode, 0, source);
}

/* Overwrites a register that only the caller knows of. */
static unsigned update(const struct x86_slice *slice, unsigned opcode, unsigned result,
                       struct x86_operand right)
{
    x86_vector(slice->allocator->code, opcode, result, result, right, X86_NO_IMMEDIATE);
    return result;
}

static unsigned shifted(const struct x86_slice *slice, enum x86_shift way, unsigned size,
                        unsigned value, unsigned count)
{
    if (count == 0)
        return value;
    unsigned result = x86_allocate(slice->allocator);
    x86_vector(slice->allocator->code, VPSHIFTD + (size == 8), way, result, reg(value), (int)count);
    return result;
}

/* By the sign bits of `choice`. */
static unsigned blend(const struct x86_slice *slice, unsigned size, unsigned choice,
                      struct x86_operand if_set, unsigned if_clear)
{
    return emit(slice, size == 8 ? VBLENDVPD : VBLENDVPS, if_clear, if_set, (int)choice << 4);
}

static struct x86_operand repeated(const struct x86_slice *slice, uint64_t bits, unsigned size)
{
    return x86_repeated(slice->allocator->code, bits, size);
}

static unsigned in_register(const struct x86_slice *slice, struct x86_operand operand)
{
    return x86_load(slice->allocator, operand, X86_VECTOR_SIZE);
}

/* ---- Operands ---- */

static bool is_wide(const struct x86_slice *slice)
{
    return slice->recipe->in_size == 8;
}

static uint64_t sign_bit(const struct x86_slice *slice)
{
    return UINT64_C(1) << (8 * slice->recipe->in_size - 1);
}

/* NULL unless the input is an immediate, which is the same in all channels. */
static const uint64_t *immediate_of(const struct x86_slice *slice, unsigned index)
{
    int place = slice->uop->in[index];
    return place < 0 ? slice->constants->lines[CONSTANT_LINES + place / CONSTANT_LINE_SIZE] : NULL;
}

static struct x86_operand bytes_of(const struct x86_slice *slice, unsigned index, unsigned start,
                                   unsigned size)
{
    const uint64_t *immediate = immediate_of(slice, index);
    if (immediate)
        return x86_literal(slice->allocator->code, immediate);
    return x86_find(slice->allocator, slice->uop->in[index] + (int)start, size);
}

static unsigned loaded(const struct x86_slice *slice, unsigned index)
{
    unsigned size = slice->recipe->in_size;
    return x86_load(slice->allocator,
                    bytes_of(slice, index, slice->first * size, slice->count * size),
                    slice->count * size);
}

/* An instruction reads memory for a whole vector of results, so only a full slice may stay there.
 */
static struct x86_operand input(const struct x86_slice *slice, unsigned index)
{
    unsigned size = slice->recipe->in_size;
    if (slice->count * slice->recipe->out_size < X86_VECTOR_SIZE && !immediate_of(slice, index))
        return reg(loaded(slice, index));
    return bytes_of(slice, index, slice->first * size, slice->count * size);
}

static unsigned old_output(const struct x86_slice *slice)
{
    unsigned size = slice->recipe->out_size;
    int offset = slice->uop->out + (int)(slice->first * size);
    return x86_load(slice->allocator, x86_find(slice->allocator, offset, slice->count * size),
                    slice->count * size);
}

/* Each channel's bit of a mask, as the sign of every dword of its element. */
static unsigned spread(const struct x86_slice *slice, uop_offset place, unsigned first_bit)
{
    struct x86_literal counts;
    for (unsigned i = 0; i < COUNT_OF(counts.dwords); i++)
        counts.dwords[i] = 31 - (first_bit + slice->first + i * 4 / slice->recipe->out_size);
    unsigned mask = unary(slice, VPBROADCASTD, x86_find(slice->allocator, place, 4));
    return update(slice, VPSLLV, mask, x86_literal(slice->allocator->code, &counts));
}

unsigned x86_keep_disabled(const struct x86_slice *slice, unsigned value)
{
    unsigned enabled = spread(slice, slice->uop->mask, slice->uop->mask_shift);
    return blend(slice, 4, enabled, reg(value), old_output(slice));
}

/* ---- Moves ---- */

static unsigned copy(const struct x86_slice *slice)
{
    return loaded(slice, 0);
}

static unsigned fill(const struct x86_slice *slice)
{
    return in_register(slice, repeated(slice, slice->uop->constant, slice->recipe->out_size));
}

static unsigned broadcast(const struct x86_slice *slice)
{
    return unary(slice, slice->recipe->opcode, bytes_of(slice, 0, 0, slice->recipe->in_size));
}

static unsigned select_by_mask(const struct x86_slice *slice)
{
    unsigned choice = spread(slice, slice->uop->in[2], slice->uop->constant);
    unsigned if_clear = loaded(slice, 1);
    return blend(slice, 4, choice, input(slice, 0), if_clear);
}

static unsigned expand_mask(const struct x86_slice *slice)
{
    return shifted(slice, X86_SHIFT_RIGHT_SIGNED, 4,
                   spread(slice, slice->uop->in[2], slice->uop->constant), 31);
}

/* The lower or the upper halves of elements that fill up to two vectors. */
static unsigned narrow(const struct x86_slice *slice, bool upper)
{
    unsigned in_size = slice->recipe->in_size, total = slice->count * in_size;
    unsigned halves[2] = {0};
    unsigned size = total < X86_VECTOR_SIZE ? total : X86_VECTOR_SIZE;
    for (unsigned i = 0; i * size < total; i++) {
        struct x86_operand part = bytes_of(slice, 0, slice->first * in_size + i * size, size);
        unsigned value = x86_load(slice->allocator, part, size);
        if (in_size == 4)
            value = upper ? shifted(slice, X86_SHIFT_RIGHT, 4, value, 16)
                          : binary(slice, VPAND, value, repeated(slice, UINT16_MAX, 4));
        halves[i] = halves[1] = value;
    }
    unsigned mixed = in_size == 4
                         ? binary(slice, VPACKUSDW, halves[0], reg(halves[1]))
                         : emit(slice, VSHUFPS, halves[0], reg(halves[1]), upper ? 0xdd : 0x88);
    /* Both work on each 128 bits apart, which leaves the middle quadwords swapped. */
    return total > X86_VECTOR_SIZE / 2 ? emit(slice, VPERMQ, 0, reg(mixed), 0xd8) : mixed;
}

static unsigned truncate_to_half(const struct x86_slice *slice)
{
    return narrow(slice, false);
}

static unsigned take(const struct x86_slice *slice)
{
    return narrow(slice, slice->uop->constant != 0);
}

/* `option` is the size of the field in each cell, and `value` has it in its place. */
static unsigned merge_field(const struct x86_slice *slice, unsigned value, unsigned shift)
{
    const struct uop *uop = slice->uop;
    unsigned size = slice->recipe->option, old = old_output(slice);
    bool is_masked = uop->mask != REGISTER_OFFSET(all_ones);
    if (size == 4 && !is_masked)
        return emit(slice, VPBLENDD, old, reg(value), shift ? 0xaa : 0x55);
    uint64_t field = (uint64_t)low_bits(8 * size) << shift;
    unsigned changes = binary(slice, VPXOR, old, reg(value));
    update(slice, VPAND, changes, repeated(slice, field, slice->recipe->out_size));
    if (is_masked)
        update(slice, VPAND, changes,
               reg(shifted(slice, X86_SHIFT_RIGHT_SIGNED, 4,
                           spread(slice, uop->mask, uop->mask_shift), 31)));
    return update(slice, VPXOR, changes, reg(old));
}

/* `opcode` widens an element to a cell. */
static unsigned put(const struct x86_slice *slice)
{
    unsigned shift = slice->uop->constant;
    unsigned cells = unary(slice, slice->recipe->opcode, input(slice, 0));
    return merge_field(slice, shifted(slice, X86_SHIFT_LEFT, slice->recipe->out_size, cells, shift),
                       shift);
}

static unsigned move_in_cells(const struct x86_slice *slice)
{
    uint8_t to = slice->uop->constant, from = slice->uop->constant >> 8;
    unsigned value = shifted(slice, to > from ? X86_SHIFT_LEFT : X86_SHIFT_RIGHT,
                             slice->recipe->out_size, loaded(slice, 0), abs(to - from));
    return merge_field(slice, value, to);
}

/* AVX2 cannot shift a signed quadword. So the sign bit is flipped where a logical shift has left
 * it, and subtracted. */
static unsigned extend_sign(const struct x86_slice *slice, unsigned value, struct x86_operand sign)
{
    return update(slice, VPSUBQ, binary(slice, VPXOR, value, sign), sign);
}

/* `option` says that it is signed. */
static unsigned extend(const struct x86_slice *slice)
{
    uint8_t left = slice->uop->constant, right = slice->uop->constant >> 8;
    unsigned size = slice->recipe->in_size, bits = 8 * size - right, value = loaded(slice, 0);
    bool is_signed = slice->recipe->option;
    if (is_signed && size == 4)
        return shifted(slice, X86_SHIFT_RIGHT_SIGNED, size,
                       shifted(slice, X86_SHIFT_LEFT, size, value, left), right);
    value = shifted(slice, X86_SHIFT_RIGHT, size, value, right - left);
    if (is_signed && bits == 32)
        return binary(slice, VPMULDQ, value, repeated(slice, 1, 8));
    if (left)
        value = binary(slice, VPAND, value, repeated(slice, low_bits(bits), size));
    return is_signed ? extend_sign(slice, value, repeated(slice, 1U << (bits - 1), 8)) : value;
}

/* ---- One instruction, whose `opcode` the recipe has ---- */

static unsigned of_one(const struct x86_slice *slice)
{
    return unary(slice, slice->recipe->opcode, input(slice, 0));
}

static unsigned of_two(const struct x86_slice *slice)
{
    unsigned left = loaded(slice, 0);
    return binary(slice, slice->recipe->opcode, left, input(slice, 1));
}

static unsigned of_three(const struct x86_slice *slice)
{
    unsigned result = of_two(slice);
    return update(slice, slice->recipe->opcode, result, input(slice, 2));
}

static unsigned with_sign_bit(const struct x86_slice *slice)
{
    unsigned sign = in_register(slice, repeated(slice, sign_bit(slice), slice->recipe->in_size));
    return update(slice, slice->recipe->opcode, sign, input(slice, 0));
}

/* `option` is the left operand, extended by its sign. */
static unsigned from_constant(const struct x86_slice *slice)
{
    uint64_t bits = (int32_t)slice->recipe->option;
    unsigned left = in_register(slice, repeated(slice, bits, slice->recipe->in_size));
    return update(slice, slice->recipe->opcode, left, input(slice, 0));
}

/* ---- Integers ---- */

static unsigned product(const struct x86_slice *slice, unsigned left, unsigned right)
{
    if (!is_wide(slice))
        return binary(slice, VPMULLD, left, reg(right));
    unsigned cross =
        binary(slice, VPMULUDQ, shifted(slice, X86_SHIFT_RIGHT, 8, left, 32), reg(right));
    unsigned other = shifted(slice, X86_SHIFT_RIGHT, 8, right, 32);
    update(slice, VPADDQ, cross, reg(update(slice, VPMULUDQ, other, reg(left))));
    cross = shifted(slice, X86_SHIFT_LEFT, 8, cross, 32);
    return update(slice, VPADDQ, cross, reg(binary(slice, VPMULUDQ, left, reg(right))));
}

static unsigned multiply(const struct x86_slice *slice)
{
    unsigned left = loaded(slice, 0);
    return product(slice, left, loaded(slice, 1));
}

static unsigned multiply_and_add(const struct x86_slice *slice)
{
    unsigned left = loaded(slice, 1), result = product(slice, left, loaded(slice, 2));
    return update(slice, slice->recipe->opcode, result, input(slice, 0));
}

/* `opcode` multiplies the even dwords. */
static unsigned high_product(const struct x86_slice *slice)
{
    unsigned opcode = slice->recipe->opcode, left = loaded(slice, 0), right = loaded(slice, 1);
    unsigned even = shifted(slice, X86_SHIFT_RIGHT, 8, binary(slice, opcode, left, reg(right)), 32);
    unsigned odd = shifted(slice, X86_SHIFT_RIGHT, 8, left, 32);
    update(slice, opcode, odd, reg(shifted(slice, X86_SHIFT_RIGHT, 8, right, 32)));
    return emit(slice, VPBLENDD, even, reg(odd), 0xaa);
}

/* 1 where `left` is below `right`, and else 0. */
static unsigned is_below(const struct x86_slice *slice, unsigned left, struct x86_operand right)
{
    unsigned result = update(slice, VPCMPEQD, binary(slice, VPMAXUD, left, right), reg(left));
    return update(slice, VPADDD, result, repeated(slice, 1, 4));
}

static unsigned carry(const struct x86_slice *slice)
{
    unsigned left = loaded(slice, 0);
    return is_below(slice, binary(slice, VPADDD, left, input(slice, 1)), reg(left));
}

static unsigned borrow(const struct x86_slice *slice)
{
    unsigned left = loaded(slice, 0);
    return is_below(slice, left, input(slice, 1));
}

static struct x86_operand shift_count(const struct x86_slice *slice)
{
    unsigned size = slice->recipe->in_size;
    const uint64_t *immediate = immediate_of(slice, 1);
    if (immediate)
        return repeated(slice, *immediate & slice->uop->constant, size);
    return reg(binary(slice, VPAND, loaded(slice, 1), repeated(slice, slice->uop->constant, size)));
}

static unsigned shift(const struct x86_slice *slice)
{
    unsigned value = loaded(slice, 0);
    return binary(slice, slice->recipe->opcode, value, shift_count(slice));
}

static unsigned shift_signed_quadword(const struct x86_slice *slice)
{
    unsigned sign = in_register(slice, repeated(slice, sign_bit(slice), 8));
    update(slice, slice->recipe->opcode, sign, shift_count(slice));
    return extend_sign(slice, shift(slice), reg(sign));
}

/* Any function of bits is an exclusive or of ands: its algebraic normal form. */
static unsigned boolean_function(const struct x86_slice *slice)
{
    unsigned terms = slice->uop->constant & 0xff;
    terms ^= (terms & 0x55) << 1;
    terms ^= (terms & 0x33) << 2;
    terms ^= (terms & 0x0f) << 4;
    unsigned inputs[3];
    for (unsigned i = 0; i < 3; i++)
        inputs[i] = loaded(slice, i);
    unsigned result = in_register(slice, repeated(slice, -(uint64_t)(terms & 1), 4));
    EACH_CHANNEL (term, terms & ~1U) {
        unsigned value = inputs[__builtin_ctz(term)];
        EACH_LANE_SERIALLY(3, if ((term & (term - 1)) >> i & 1) value =
                                  binary(slice, VPAND, value, reg(inputs[i])));
        update(slice, VPXOR, result, reg(value));
    }
    return result;
}

/* `option` says that they are unsigned. */
static unsigned is_greater(const struct x86_slice *slice, unsigned left, unsigned right)
{
    if (slice->recipe->option) {
        struct x86_operand sign = repeated(slice, sign_bit(slice), slice->recipe->in_size);
        left = binary(slice, VPXOR, left, sign);
        right = binary(slice, VPXOR, right, sign);
    }
    return binary(slice, is_wide(slice) ? VPCMPGTQ : VPCMPGTD, left, reg(right));
}

static unsigned greater(const struct x86_slice *slice)
{
    unsigned left = loaded(slice, 0);
    return is_greater(slice, left, loaded(slice, 1));
}

static unsigned less(const struct x86_slice *slice)
{
    unsigned right = loaded(slice, 1);
    return is_greater(slice, right, loaded(slice, 0));
}

/* `opcode` says that the greater is wanted. */
static unsigned extreme_quadword(const struct x86_slice *slice)
{
    unsigned values[2] = {loaded(slice, 0)}, wanted = slice->recipe->opcode;
    values[1] = loaded(slice, 1);
    return blend(slice, 8, is_greater(slice, values[1], values[0]), reg(values[wanted]),
                 values[!wanted]);
}

/* ---- Floats ---- */

static unsigned for_type(const struct x86_slice *slice, unsigned opcode)
{
    return opcode | (is_wide(slice) ? X86_66 : 0);
}

static unsigned test(const struct x86_slice *slice, unsigned left, enum x86_comparison comparison,
                     struct x86_operand right)
{
    return emit(slice, for_type(slice, VCMPPS), left, right, comparison);
}

static struct x86_operand one(const struct x86_slice *slice)
{
    return repeated(slice, is_wide(slice) ? bits_of_double(1) : bits_of_float(1),
                    slice->recipe->in_size);
}

/* `option` is an enum x86_comparison. */
static unsigned compare_floats(const struct x86_slice *slice)
{
    unsigned left = loaded(slice, 0);
    return test(slice, left, slice->recipe->option, input(slice, 1));
}

static unsigned fused_multiply_and_add(const struct x86_slice *slice)
{
    struct x86_operand addend = input(slice, 0);
    unsigned sum = unary(slice, VMOVUPS, addend), left = loaded(slice, 1);
    x86_vector(slice->allocator->code, VFMADD231 | (is_wide(slice) ? X86_W1 : 0), sum, left,
               input(slice, 2), X86_NO_IMMEDIATE);
    return sum;
}

static unsigned reciprocal(const struct x86_slice *slice)
{
    unsigned result = in_register(slice, one(slice));
    return update(slice, for_type(slice, VDIVPS), result, input(slice, 0));
}

/* `option` says that the greater is wanted. */
static unsigned extreme_float(const struct x86_slice *slice)
{
    unsigned values[2] = {loaded(slice, 0)}, wanted = slice->recipe->option;
    values[1] = loaded(slice, 1);
    unsigned low = values[wanted], high = values[!wanted];
    unsigned first_wins = update(slice, VPAND, test(slice, low, X86_EQUAL, reg(high)), reg(low));
    update(slice, VPOR, first_wins, reg(test(slice, low, X86_LESS, reg(high))));
    update(slice, VPOR, first_wins, reg(test(slice, values[1], X86_UNORDERED, reg(values[1]))));
    return blend(slice, slice->recipe->in_size, first_wins, reg(values[0]), values[1]);
}

/* The immediates of VROUNDPS. */
enum {
    TO_NEAREST,
    DOWN,
    UP,
    TOWARD_ZERO,
    BY_MODE
};

/* `option` says how. */
static unsigned round_float(const struct x86_slice *slice)
{
    return emit(slice, VROUNDPS + is_wide(slice), 0, input(slice, 0), (int)slice->recipe->option);
}

static unsigned fraction(const struct x86_slice *slice)
{
    unsigned value = loaded(slice, 0);
    return binary(slice, for_type(slice, VSUBPS), value, reg(round_float(slice)));
}

/* The maximum is its second operand if the first is NaN or -0. */
static unsigned saturate(const struct x86_slice *slice)
{
    unsigned result =
        binary(slice, for_type(slice, VMAXPS), loaded(slice, 0), repeated(slice, 0, 4));
    return update(slice, for_type(slice, VMINPS), result, one(slice));
}

/* Both halves convert exactly, so the sum is the only rounding. */
static unsigned unsigned_to_float(const struct x86_slice *slice)
{
    unsigned value = loaded(slice, 0);
    unsigned high = unary(slice, VCVTDQ2PS, reg(shifted(slice, X86_SHIFT_RIGHT, 4, value, 16)));
    unsigned low = binary(slice, VPAND, value, repeated(slice, UINT16_MAX, 4));
    update(slice, VMULPS, high, repeated(slice, bits_of_float(0x1p16F), 4));
    return update(slice, VADDPS, high, reg(unary(slice, VCVTDQ2PS, reg(low))));
}

/* x86 gives INT32_MIN for all that does not fit, and for NaN. */
static unsigned float_to_signed(const struct x86_slice *slice)
{
    unsigned value = loaded(slice, 0), result = unary(slice, VCVTTPS2DQ, reg(value));
    struct x86_operand limit = repeated(slice, bits_of_float(0x1p31F), 4);
    update(slice, VPXOR, result, reg(test(slice, value, X86_GREATER_OR_EQUAL, limit)));
    return update(slice, VPAND, result, reg(test(slice, value, X86_ORDERED, reg(value))));
}

/* ---- The table ---- */

/* Open addressing, by the handler. It is filled once. */
static struct x86_recipe recipes[512];

static struct x86_recipe *slot_of(uop_handler *handler)
{
    size_t index = ((uintptr_t)handler * UINT64_C(0x9e3779b97f4a7c15)) >> 32;
    while (recipes[index %= COUNT_OF(recipes)].handler && recipes[index].handler != handler)
        index++;
    return &recipes[index];
}

/* The arguments after the types are the members of the recipe from `kind` on. */
#define ADD(handler, in, out, ...)                                                                 \
    (*slot_of(handler) = (struct x86_recipe){handler, __VA_ARGS__, .in_size = type_size(in),       \
                                             .out_size = type_size(out)})
#define SAME(table, type, ...) ADD((table)[type], type, type, __VA_ARGS__)
#define OPERATION(name, type, ...)                                                                 \
    SAME(emu_operation_find(name)->handlers, type, X86_COMPUTES, __VA_ARGS__)
#define CONVERSION(from, to, ...)                                                                  \
    ADD(emu_uop_conversion(from, to), from, to, X86_COMPUTES, __VA_ARGS__)

static void add_moves(void)
{
    static const unsigned broadcasts[] = {VPBROADCASTB, VPBROADCASTW, VPBROADCASTD, VPBROADCASTQ};
    for (unsigned i = 0; i < COUNT_OF(broadcasts); i++) {
        enum isa_type type = type_integer(1U << i, false);
        SAME(emu_uop_copy, type, X86_COMPUTES, copy);
        SAME(emu_uop_fill, type, X86_REPEATS, fill);
        SAME(emu_uop_broadcast, type, X86_REPEATS, broadcast, broadcasts[i]);
    }
    static const struct {
        enum isa_type cell, element;
        unsigned widen;
    } cells[] = {{TYPE_UD, TYPE_UB, VPMOVZXBD},
                 {TYPE_UD, TYPE_UW, VPMOVZXWD},
                 {TYPE_UQ, TYPE_UW, VPMOVZXWQ},
                 {TYPE_UQ, TYPE_UD, VPMOVZXDQ}};
    for (unsigned i = 0; i < COUNT_OF(cells); i++) {
        enum isa_type cell = cells[i].cell, element = cells[i].element;
        unsigned size = type_size(element);
        ADD(emu_uop_put[cell][element], element, cell, X86_MERGES, put, cells[i].widen, size);
        ADD(emu_uop_move[cell][element], cell, cell, X86_MERGES, move_in_cells, 0, size);
        if (2 * size == type_size(cell))
            ADD(emu_uop_take[cell][element], cell, element, X86_COMPUTES, take);
    }
}

static void add_conversions(void)
{
    CONVERSION(TYPE_UB, TYPE_UD, of_one, VPMOVZXBD);
    CONVERSION(TYPE_B, TYPE_UD, of_one, VPMOVSXBD);
    CONVERSION(TYPE_UW, TYPE_UD, of_one, VPMOVZXWD);
    CONVERSION(TYPE_W, TYPE_UD, of_one, VPMOVSXWD);
    CONVERSION(TYPE_UD, TYPE_UQ, of_one, VPMOVZXDQ);
    CONVERSION(TYPE_D, TYPE_UQ, of_one, VPMOVSXDQ);
    CONVERSION(TYPE_UD, TYPE_UW, truncate_to_half);
    CONVERSION(TYPE_UQ, TYPE_UD, truncate_to_half);
    CONVERSION(TYPE_D, TYPE_F, of_one, VCVTDQ2PS);
    CONVERSION(TYPE_UD, TYPE_F, unsigned_to_float);
    CONVERSION(TYPE_D, TYPE_DF, of_one, VCVTDQ2PD);
    CONVERSION(TYPE_F, TYPE_D, float_to_signed);
    CONVERSION(TYPE_F, TYPE_DF, of_one, VCVTPS2PD);
}

/* For dwords or quadwords. */
static void add_integers(enum isa_type type)
{
    bool wide = type == TYPE_UQ;
    enum isa_type signed_type = wide ? TYPE_Q : TYPE_D;
    unsigned add = wide ? VPADDQ : VPADDD, subtract = wide ? VPSUBQ : VPSUBD;
    SAME(emu_uop_select, type, X86_COMPUTES, select_by_mask);
    SAME(emu_uop_expand_mask, type, X86_COMPUTES, expand_mask);
    SAME(emu_uop_extend, type, X86_COMPUTES, extend);
    SAME(emu_uop_extend, signed_type, X86_COMPUTES, extend, 0, true);
    SAME(emu_uop_negate, type, X86_COMPUTES, from_constant, subtract, 0);
    OPERATION("add", type, of_two, add);
    OPERATION("add3", type, of_three, add);
    OPERATION("[subtract]", type, of_two, subtract);
    OPERATION("mul", type, multiply);
    OPERATION("mad", type, multiply_and_add, add);
    OPERATION("and", type, of_two, VPAND);
    OPERATION("or", type, of_two, VPOR);
    OPERATION("xor", type, of_two, VPXOR);
    OPERATION("not", type, from_constant, VPXOR, UINT32_MAX);
    OPERATION("shl", type, shift, VPSLLV | (wide ? X86_W1 : 0));
    OPERATION("shr", type, shift, VPSRLV | (wide ? X86_W1 : 0));
    for (unsigned is_unsigned = 0; is_unsigned < 2; is_unsigned++) {
        enum isa_type either = is_unsigned ? type : signed_type;
        unsigned equal = wide ? VPCMPEQQ : VPCMPEQD;
        SAME(emu_uop_compare[CONDITION_EQ], either, X86_TESTS, of_two, equal);
        SAME(emu_uop_compare[CONDITION_NE], either, X86_TESTS_OPPOSITE, of_two, equal);
        SAME(emu_uop_compare[CONDITION_LT], either, X86_TESTS, less, 0, is_unsigned);
        SAME(emu_uop_compare[CONDITION_LE], either, X86_TESTS_OPPOSITE, greater, 0, is_unsigned);
    }
}

static void add_integers_of_one_size(void)
{
    SAME(emu_uop_absolute, TYPE_D, X86_COMPUTES, of_one, VPABSD);
    OPERATION("asr", TYPE_UD, shift, VPSRAVD);
    OPERATION("asr", TYPE_UQ, shift_signed_quadword, VPSRLV | X86_W1);
    OPERATION("[high]", TYPE_UD, high_product, VPMULUDQ);
    OPERATION("[high]", TYPE_D, high_product, VPMULDQ);
    OPERATION("[carry]", TYPE_UD, carry);
    OPERATION("[borrow]", TYPE_UD, borrow);
    OPERATION("bfn", TYPE_UD, boolean_function);
    OPERATION("[or3]", TYPE_UD, of_three, VPOR);
    OPERATION("[min]", TYPE_UD, of_two, VPMINUD);
    OPERATION("[min]", TYPE_D, of_two, VPMINSD);
    OPERATION("[max]", TYPE_UD, of_two, VPMAXUD);
    OPERATION("[max]", TYPE_D, of_two, VPMAXSD);
    OPERATION("[min]", TYPE_UQ, extreme_quadword, false, true);
    OPERATION("[min]", TYPE_Q, extreme_quadword, false, false);
    OPERATION("[max]", TYPE_UQ, extreme_quadword, true, true);
    OPERATION("[max]", TYPE_Q, extreme_quadword, true, false);
}

static void add_floats(enum isa_type type)
{
    unsigned prefix = type == TYPE_DF ? X86_66 : 0;
    SAME(emu_uop_negate, type, X86_COMPUTES, with_sign_bit, VPXOR);
    SAME(emu_uop_absolute, type, X86_COMPUTES, with_sign_bit, VPANDN);
    SAME(emu_uop_saturate, type, X86_COMPUTES, saturate);
    SAME(emu_uop_compare[CONDITION_EQ], type, X86_TESTS, compare_floats, 0, X86_EQUAL);
    SAME(emu_uop_compare[CONDITION_NE], type, X86_TESTS, compare_floats, 0, X86_NOT_EQUAL);
    SAME(emu_uop_compare[CONDITION_LT], type, X86_TESTS, compare_floats, 0, X86_LESS);
    SAME(emu_uop_compare[CONDITION_LE], type, X86_TESTS, compare_floats, 0, X86_LESS_OR_EQUAL);
    OPERATION("add", type, of_two, VADDPS | prefix);
    OPERATION("mul", type, of_two, VMULPS | prefix);
    OPERATION("mad", type, fused_multiply_and_add);
    OPERATION("math.fdiv", type, of_two, VDIVPS | prefix);
    OPERATION("math.inv", type, reciprocal);
    OPERATION("math.sqt", type, of_one, VSQRTPS | prefix);
    OPERATION("[min]", type, extreme_float, 0, false);
    OPERATION("[max]", type, extreme_float, 0, true);
    OPERATION("rnde", type, round_float, 0, TO_NEAREST);
    OPERATION("rndd", type, round_float, 0, DOWN);
    OPERATION("rndu", type, round_float, 0, UP);
    OPERATION("rndz", type, round_float, 0, TOWARD_ZERO);
    OPERATION("[round]", type, round_float, 0, BY_MODE);
    OPERATION("frc", type, fraction, 0, DOWN);
}

static void add_recipes(void)
{
    add_moves();
    add_conversions();
    add_integers(TYPE_UD);
    add_integers(TYPE_UQ);
    add_integers_of_one_size();
    add_floats(TYPE_F);
    add_floats(TYPE_DF);
}

const struct x86_recipe *x86_recipe_of(uop_handler *handler)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, add_recipes);
    const struct x86_recipe *recipe = slot_of(handler);
    return recipe->handler ? recipe : NULL;
}
