/* Locations for gdb-oneapi that the end-to-end kernels do not reach, encoded by hand. */
#include "tests/unit/unit.h"

#include <dwarf.h>

#include "dwarf/write/oneapi.h"

enum {
    PUSH_LANE = 0xed,
    REGISTER_BITS = 0xfe,
};

static const struct model model = {.code_size = 0x100, .grf_size = 32, .simd_width = 2};
static const struct oneapi_frames on_gpu = {.model = &model};
static const struct oneapi_frames emulated = {.model = &model, .entry_offset = 8};
static const struct place in_r3 = {.space = PLACE_GRF, .reg = 3, .offset = 4};
static const struct place at_entry = {.space = PLACE_ENTRY, .reg = 1};

static void check(const struct oneapi_frames *frames, struct model_location location, uint64_t size,
                  const struct conversion *conversion, const uint8_t *expected, size_t length)
{
    struct buffer expression = {0};
    location.range.end = 0x40;
    assert_int_equal(oneapi_write_location(frames, &expression, &location, size, conversion, 0),
                     0x40);
    assert_int_equal(expression.size, length);
    assert_memory_equal(expression.data, expected, length);
    buffer_deinit(&expression);
}

#define BYTES(...) (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})
#define WHOLE(place)                                                                               \
    (struct model_location)                                                                        \
    {                                                                                              \
        .pieces = &(struct piece){.lower = (place)}, .piece_count = 1                              \
    }

TEST(each_lane_gets_a_location_that_can_be_assigned_to)
{
    const struct place spread = {.space = PLACE_GRF, .reg = 3, .offset = 8, .stride = 24};
    check(&on_gpu, WHOLE(&spread), 4, NULL,
          BYTES(PUSH_LANE, DW_OP_lit1, DW_OP_ge, DW_OP_bra, 8, 0,          /* lane 1 jumps */
                DW_OP_regx, 19, DW_OP_bit_piece, 32, 64, DW_OP_skip, 5, 0, /* r3, byte 8 */
                DW_OP_regx, 20, DW_OP_bit_piece, 32, 0, DW_OP_nop));
}

TEST(a_value_may_cross_into_the_next_register)
{
    const struct place last = {.space = PLACE_GRF, .reg = 3, .offset = 28};
    check(&on_gpu, WHOLE(&last), 8, NULL,
          BYTES(DW_OP_regx, 19, DW_OP_bit_piece, 32, 0xe0, 1, DW_OP_regx, 20, DW_OP_bit_piece, 32,
                0));
}

TEST(a_narrow_integer_is_extended)
{
    const struct model_type narrow = {.size = 4, .encoding = DW_ATE_signed},
                            wide = {.size = 8, .encoding = DW_ATE_signed};
    check(&on_gpu, WHOLE(&in_r3), 8, &(struct conversion){.from = &narrow, .to = &wide},
          BYTES(DW_OP_constu, 19, DW_OP_constu, 32, REGISTER_BITS, 32, DW_OP_consts, 32, DW_OP_shl,
                DW_OP_consts, 32, DW_OP_shra, DW_OP_stack_value));
}

TEST(entry_registers_that_are_not_in_memory_are_left_out)
{
    check(&emulated, WHOLE(&at_entry), 4, NULL, BYTES(DW_OP_breg6, 40));
    check(&on_gpu, WHOLE(&at_entry), 4, NULL, NULL, 0);

    const struct piece pieces[] = {{8, &at_entry, NULL}, {4, &in_r3, NULL}};
    check(&on_gpu, (struct model_location){.pieces = pieces, .piece_count = 2}, 12, NULL,
          BYTES(DW_OP_piece, 8, DW_OP_regx, 19, DW_OP_bit_piece, 32, 32));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_lane_gets_a_location_that_can_be_assigned_to),
        cmocka_unit_test(a_value_may_cross_into_the_next_register),
        cmocka_unit_test(a_narrow_integer_is_extended),
        cmocka_unit_test(entry_registers_that_are_not_in_memory_are_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
