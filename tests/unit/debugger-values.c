/* Frames and typed values. debugger-rig.h has the kernel. */
#include "tests/unit/debugger-rig.h"

#include <dwarf.h>

#include "debugger/core/array-layout.h"
#include "debugger/core/value-lanes.h"

static const struct model_type int16 = {MODEL_TYPE_BASE, "short", 2, .encoding = DW_ATE_signed};
static const struct model_type int64 = {MODEL_TYPE_BASE, "long", 8, .encoding = DW_ATE_signed};
static const struct model_type float32 = {MODEL_TYPE_BASE, "float", 4, .encoding = DW_ATE_float};

#define CONSTANT(type, ...)                                                                        \
    &(struct place)                                                                                \
    {                                                                                              \
        PLACE_CONSTANT, sizeof((type[]){__VA_ARGS__}), .bytes = (const uint8_t *)(type[])          \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

TEST(the_stack_has_inlined_and_called_functions)
{
    rig_run_to(21);
    struct lane lane = {0, 7};
    static const struct {
        const char *function;
        uint32_t line, depth;
    } expected[] = {{"spoil", 21, 1}, {"next", 12, 1}, {"kernel", 3, 0}};
    for (unsigned level = 0; level < COUNT_OF(expected); level++) {
        struct frame frame = rig_frame(lane, level);
        assert_string_equal(frame.source.function, expected[level].function);
        assert_int_equal(frame.source.line, expected[level].line);
        assert_int_equal(frame.depth, expected[level].depth);
    }
    assert_false(frame_find(debugger.execution, lane, 3, &(struct frame){0}));
    assert_int_equal(rig_integer(lane, 1, "y"), 22);
}

TEST(a_caller_keeps_its_values_while_the_callee_reuses_their_registers)
{
    rig_run_to(13);
    struct storage live = {STORAGE_REGISTERS, .depth = 1, .address = 11 * 64 + 7 * 4}, copy = live;
    assert_memory_equal(storage_find(debugger.execution, &live).bytes, &(int32_t){-1}, 4);
    assert_int_equal(rig_integer((struct lane){0, 7}, 1, "x"), 21);
    copy.depth = 0;
    assert_false(debugger_write(&debugger, &copy, &(int32_t){0}, 4));
}

TEST(a_variable_has_no_value_where_it_has_no_location)
{
    struct frame frame = rig_frame(rig_run_to(2), 0);
    struct value value;
    assert_false(value_of_name(&frame, "y", &value));
    assert_true(value_of_name(&frame, "x", &value));
    assert_false(value_read(&value, &(int32_t){0}));
}

TEST(a_stored_number_is_converted_to_its_variable_s_type)
{
    struct frame frame = rig_frame(rig_run_to(2), 0);
    struct model_location location = {
        {0, 1000}, &(struct piece){.lower = CONSTANT(int16_t, -3)}, 1, .stored_type = &int16};
    struct model_variable variable = {"v", &float32, .locations = &location, .location_count = 1};
    struct value value;
    float real = 0;
    assert_true(value_of_variable(&frame, &variable, &value) && value_read(&value, &real));
    assert_true(real == -3);
}

TEST(the_known_parts_of_an_array_give_its_layout)
{
    const struct model_type pointer = {MODEL_TYPE_POINTER, .size = 8, .target = &float32};
    const struct model_type pair = {MODEL_TYPE_ARRAY, .size = 16, .count = 2, .target = &int64};
    struct model_member members[] = {{"data", &pointer, .value = 0},
                                     {"shape", &pair, .value = 8},
                                     {"strides", &pair, .value = 24}};
    const struct model_type type = {MODEL_TYPE_STRUCT, .size = 40, .members = members,
                                    .member_count = 3};
    const struct piece pieces[] = {{.size = 8},
                                   {8, .lower = CONSTANT(int64_t, 3)},
                                   {24, .lower = CONSTANT(int64_t, 5, 4, 12)}};
    struct model_location location = {{0, 1000}, pieces, .piece_count = 3};
    struct model_variable variable = {"a", &type, .locations = &location, .location_count = 1};

    struct frame frame = rig_frame(rig_run_to(2), 0);
    struct value array, part;
    struct array_layout layout = {0};
    assert_true(value_of_variable(&frame, &variable, &array) && array_layout_of(&array, &layout));
    assert_int_equal(layout.item_size, 4);
    assert_memory_equal(layout.shape, ((int64_t[]){3, 5, 0}), 24);
    assert_memory_equal(layout.strides, ((int64_t[]){4, 12, 0}), 24);
    assert_true(value_member(&array, "data", &part));
    assert_false(value_read(&part, &(uint64_t){0}));
    assert_true(value_member(&array, "shape", &part));
    assert_false(value_element(&part, 2, &part));
}

TEST(lanes_are_read_together_through_shared_and_own_terms)
{
    /* `out[i]` by way of the pointer in r2 and `i` in r10; then 3 * i, which is kept nowhere. */
    const struct place out = {PLACE_GRF, 8, .reg = 2}, i = {PLACE_GRF, 4, .reg = 10, .stride = 4};
    const struct place element = {PLACE_GLOBAL, .terms = {&i, &out},
                                  .factor = CONSTANT(int32_t, 4)};
    const struct place product = {PLACE_VALUE, .offset = 0, .stride = 2, .terms = {&i}};
    const struct piece pieces[] = {{4, .lower = &element}, {4, .lower = &product}, {.size = 4}};
    const struct model_location location = {{0, 1000}, pieces, .piece_count = 3};
    struct frame frame = rig_frame(rig_run_to(2), 0);
    for (int32_t item = 0; item < RIG_ITEMS; item++)
        rig_out[item] = 100 + item;
    uint64_t numbers[EMU_MAX_LANES];
    assert_int_equal(value_read_lanes(&frame, &location, 0, 8, 0xfffe, numbers), 0xfffe);
    for (uint64_t lane = 1; lane < 16; lane++)
        assert_int_equal(numbers[lane], (3 * lane) << 32 | (100 + lane));
    assert_int_equal(value_read_lanes(&frame, &location, 6, 4, 0xffff, numbers), 0);
}

TEST(a_variable_too_large_to_track_is_refused_whatever_size_its_typedef_claims)
{
    const struct model_type large = {MODEL_TYPE_STRUCT, .size = TRACKED_SIZE_LIMIT + 1};
    const struct model_type alias = {MODEL_TYPE_TYPEDEF, .size = 4, .target = &large};
    struct model_location location = {
        {0, 1000}, &(struct piece){.lower = CONSTANT(int32_t, 1)}, .piece_count = 1};
    struct model_variable variable = {"v", &alias, .locations = &location, .location_count = 1};
    struct frame frame = rig_frame(rig_run_to(2), 0);
    struct value value;
    assert_true(value_of_variable(&frame, &variable, &value));
    assert_null(tracking_add(&debugger.tracking, &value));
}

TEST(strides_that_say_nothing_mean_c_order)
{
    struct array_layout layout = {3, 4, {2, 3, 5}, {4, 4, 4}};
    int64_t count;
    assert_true(array_layout_finish(&layout, &count));
    assert_int_equal(count, 30);
    assert_memory_equal(layout.strides, ((int64_t[]){60, 20, 4}), 24);
    assert_false(array_layout_finish(&(struct array_layout){1, 4, {-1}, {4}}, &count));
    assert_false(array_layout_finish(&(struct array_layout){1, 4, {2}, {6}}, &count));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(the_stack_has_inlined_and_called_functions),
        RIG_TEST(a_caller_keeps_its_values_while_the_callee_reuses_their_registers),
        RIG_TEST(a_variable_has_no_value_where_it_has_no_location),
        RIG_TEST(a_stored_number_is_converted_to_its_variable_s_type),
        RIG_TEST(the_known_parts_of_an_array_give_its_layout),
        RIG_TEST(lanes_are_read_together_through_shared_and_own_terms),
        RIG_TEST(a_variable_too_large_to_track_is_refused_whatever_size_its_typedef_claims),
        RIG_TEST(strides_that_say_nothing_mean_c_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
