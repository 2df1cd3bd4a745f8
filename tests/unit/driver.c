/* What the driver core works out by itself, with no server. */
#include "tests/unit/unit.h"

#include <stdlib.h>

#include "driver/client/memory.h"
#include "driver/client/module.h"

TEST(a_region_is_copied_between_different_pitches)
{
    uint8_t from[] = "abcdefghijkl", to[] = "....";
    const size_t region[] = {2, 2, 1};
    struct strided source = {from, .row_pitch = 4}, target = {.bytes = to};
    assert_true(memory_locate(&source, 12, (size_t[]){1, 1, 0}, region));
    assert_true(memory_locate(&target, 4, (size_t[3]){0}, region));
    memory_copy(target, source, region);
    assert_string_equal((char *)to, "fgjk");
}

TEST(a_region_must_fit)
{
    uint8_t bytes[12];
    const size_t region[] = {2, 2, 1};
    assert_true(memory_locate(&(struct strided){bytes, 4, 0}, 12, (size_t[]){2, 1, 0}, region));
    assert_false(memory_locate(&(struct strided){bytes, 4, 0}, 12, (size_t[]){3, 1, 0}, region));
    assert_false(memory_locate(&(struct strided){bytes, 1, 0}, 12, (size_t[3]){0}, region));
    assert_false(memory_locate(&(struct strided){bytes, 4, 0}, 12, (size_t[3]){SIZE_MAX}, region));
}

TEST(a_fill_repeats_its_pattern_and_stops)
{
    uint8_t bytes[] = ".......";
    memory_fill(bytes, 6, "ab", 2);
    assert_string_equal((char *)bytes, "ababab.");
}

TEST(a_chosen_group_divides_the_range_unless_one_is_required)
{
    setenv(PROTOCOL_DEVICE_VARIABLE, "pvc", true);
    struct zeinfo_kernel info = {.simd_width = 16};
    struct nd_range range = {2, .global_size = {1000, 6, 1}};
    kernel_choose_group_size(&(struct kernel){.info = &info}, &range);
    assert_memory_equal(range.local_size, ((uint64_t[]){250, 1, 1}), sizeof range.local_size);
    info = (struct zeinfo_kernel){.simd_width = 16, .required_group_size = {8, 2, 1}};
    kernel_choose_group_size(&(struct kernel){.info = &info}, &range);
    assert_memory_equal(range.local_size, ((uint64_t[]){8, 2, 1}), sizeof range.local_size);
}

TEST(a_copy_of_a_kernel_has_its_own_arguments)
{
    struct zeinfo_kernel info = {.arguments.count = 2};
    struct zebin zebin = {.kernels = &(struct zebin_kernel){.info = &info}};
    struct device_module module = {.zebin = &zebin};
    struct kernel first, second;
    assert_true(kernel_init(&first, &module, 0));
    assert_true(kernel_init(&second, &module, 0));
    assert_true(kernel_set_value(&first.arguments[0], "old", 4));
    assert_false(kernel_has_all_arguments(&first));
    kernel_set_memory(&first.arguments[1], NULL, 64, NULL);
    assert_true(kernel_copy_arguments(&second, &first));
    assert_true(kernel_set_value(&first.arguments[0], "new", 4));
    assert_true(kernel_has_all_arguments(&second));
    assert_string_equal(buffer_text(&second.arguments[0].value), "old");
    assert_int_equal(second.arguments[1].size, 64);
    kernel_deinit(&first);
    kernel_deinit(&second);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_region_is_copied_between_different_pitches),
        cmocka_unit_test(a_region_must_fit),
        cmocka_unit_test(a_fill_repeats_its_pattern_and_stops),
        cmocka_unit_test(a_chosen_group_divides_the_range_unless_one_is_required),
        cmocka_unit_test(a_copy_of_a_kernel_has_its_own_arguments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
