/* The expressions are written by hand in the shapes that IGC uses. */
#include "tests/unit/unit.h"

#include <dwarf.h>
#include <string.h>

#include "dwarf/read/location.h"

enum {
    REGS = 0xeb,
    PUSH_BITS = 0xec,
    LANE = 0xed,
    BIT_PIECE_STACK = 0xef,
    REGVAL_BITS = 0xfe,
    GRF0 = 16,
};

/* 32 bits per lane from register `reg` on, with eight lanes in each register. */
#define PER_LANE(reg, ...)                                                                         \
    __VA_ARGS__, DW_OP_lit3, DW_OP_shr, DW_OP_plus_uconst, GRF0 + (reg), __VA_ARGS__, DW_OP_lit7,  \
        DW_OP_and, DW_OP_const1u, 32, DW_OP_mul, REGVAL_BITS, 32

#define DECODE(simd, grf, ...)                                                                     \
    decode(simd, grf, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static struct arena arena;
static struct location_context context;
static struct location location;

static const char *decode(uint32_t simd_width, uint32_t grf_size, const uint8_t *bytes, size_t size)
{
    context = (struct location_context){
        .arena = &arena, .simd_width = simd_width, .grf_size = grf_size, .address_size = 8};
    return location_decode(&context, bytes, size, &location);
}

static void assert_place(const struct place *place, struct place expected)
{
    assert_non_null(place);
    assert_int_equal(place->space, expected.space);
    assert_int_equal(place->reg, expected.reg);
    assert_int_equal(place->offset, expected.offset);
    assert_int_equal(place->stride, expected.stride);
    assert_int_equal(place->size, expected.size);
}

TEST(the_operations_of_2021_give_a_register_and_its_size)
{
    assert_null(DECODE(8, 0, LANE, DW_OP_lit2, DW_OP_shr, DW_OP_plus_uconst, GRF0 + 18, REGS, LANE,
                       DW_OP_lit3, DW_OP_and, DW_OP_const2u, 64, 0, DW_OP_mul, DW_OP_const2u, 64, 0,
                       BIT_PIECE_STACK));
    assert_place(location.pieces->lower, (struct place){PLACE_GRF, 8, .reg = 18, .stride = 8});
    assert_int_equal(context.grf_size, 32);
}

TEST(a_uniform_value_has_no_stride)
{
    assert_null(DECODE(16, 64, DW_OP_reg0 + GRF0 + 4, DW_OP_bit_piece, 32, 96));
    assert_place(location.pieces->lower, (struct place){PLACE_GRF, 4, .reg = 4, .offset = 12});
}

TEST(a_value_read_from_registers_is_their_storage)
{
    assert_null(DECODE(16, 32, PER_LANE(20, LANE), DW_OP_stack_value));
    assert_place(location.pieces->lower, (struct place){PLACE_GRF, 4, .reg = 20, .stride = 4});
    assert_null(location.pieces->upper);
}

TEST(the_halves_of_simd32_can_lie_apart)
{
    assert_null(DECODE(32, 32, LANE, DW_OP_lit16, DW_OP_ge, DW_OP_bra, 17, 0, PER_LANE(20, LANE),
                       DW_OP_stack_value, DW_OP_skip, 18, 0,
                       PER_LANE(40, LANE, DW_OP_lit16, DW_OP_minus), DW_OP_stack_value));
    assert_place(location.pieces->lower, (struct place){PLACE_GRF, 4, .reg = 20, .stride = 4});
    assert_place(location.pieces->upper, (struct place){PLACE_GRF, 4, .reg = 40, .stride = 4});
}

TEST(a_frame_slot_is_found_through_the_frame_pointer)
{
    assert_null(DECODE(8, 32, DW_OP_const2u, GRF0 + 125, 0, REGS, DW_OP_const1u, 128, DW_OP_const1u,
                       64, PUSH_BITS, DW_OP_plus_uconst, 16, LANE, DW_OP_lit4, DW_OP_mul,
                       DW_OP_plus, DW_OP_plus_uconst, 64));
    const struct place *place = location.pieces->lower;
    assert_place(place, (struct place){PLACE_GLOBAL, .offset = 80, .stride = 4});
    assert_place(place->terms[0], (struct place){PLACE_GRF, 8, .reg = 125, .offset = 16});
}

TEST(both_spellings_of_a_spill_are_scratch)
{
    const struct place spill = {PLACE_SCRATCH, 4, .offset = 32, .stride = 4};
    assert_null(DECODE(8, 32, DW_OP_const8u, 32, 0, 0, 0, 0, 0, 0, 9, LANE, DW_OP_lit4, DW_OP_mul,
                       DW_OP_plus, DW_OP_deref_size, 4, DW_OP_stack_value));
    assert_place(location.pieces->lower, spill);
    assert_null(DECODE(8, 32, DW_OP_breg6, 32, LANE, DW_OP_lit4, DW_OP_mul, DW_OP_plus,
                       DW_OP_deref_size, 4, DW_OP_stack_value));
    assert_place(location.pieces->lower, spill);
}

TEST(a_tagged_address_is_local_memory)
{
    assert_null(DECODE(8, 32, DW_OP_const8u, 0, 1, 0, 0, 0, 0, 0, 10));
    assert_place(location.pieces->lower, (struct place){PLACE_LOCAL, .offset = 256});
}

TEST(a_piece_can_be_missing)
{
    assert_null(DECODE(8, 32, DW_OP_piece, 4, DW_OP_implicit_value, 2, 7, 1, DW_OP_piece, 2));
    assert_int_equal(location.piece_count, 2);
    assert_null(location.pieces[0].lower);
    assert_memory_equal(location.pieces[1].lower->bytes, "\7\1", 2);
}

TEST(what_cannot_be_decoded_gets_a_reason)
{
    assert_non_null(strstr(DECODE(8, 32, DW_OP_breg6, 0, LANE, LANE, DW_OP_mul, DW_OP_plus),
                           "does not step evenly"));
    assert_non_null(strstr(DECODE(8, 32, DW_OP_skip, 0xfd, 0xff), "malformed"));
    assert_non_null(strstr(DECODE(8, 32, DW_OP_const4u, 1), "malformed"));
    assert_non_null(strstr(DECODE(8, 32, DW_OP_plus), "malformed"));
    assert_non_null(strstr(DECODE(8, 32, 0xe7), "not known"));
    assert_non_null(strstr(DECODE(0, 32, PER_LANE(20, LANE)), "SIMD width"));
}

static int release(void **state)
{
    (void)state;
    arena_deinit(&arena);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_operations_of_2021_give_a_register_and_its_size),
        cmocka_unit_test(a_uniform_value_has_no_stride),
        cmocka_unit_test(a_value_read_from_registers_is_their_storage),
        cmocka_unit_test(the_halves_of_simd32_can_lie_apart),
        cmocka_unit_test(a_frame_slot_is_found_through_the_frame_pointer),
        cmocka_unit_test(both_spellings_of_a_spill_are_scratch),
        cmocka_unit_test(a_tagged_address_is_local_memory),
        cmocka_unit_test(a_piece_can_be_missing),
        cmocka_unit_test(what_cannot_be_decoded_gets_a_reason),
    };
    return cmocka_run_group_tests(tests, NULL, release);
}
