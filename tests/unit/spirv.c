#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

#include "igc-dump/spirv.h"

/* Encoded from the specification. The last opcode is one that it does not have. */
/* clang-format off */
static const uint32_t words[] = {
    0x07230203, 0x10000, 0, 4, 0,
    0x30005, 2, 'n',         /* OpName %2 "n" */
    0x40015, 1, 16, 0,       /* %1 = OpTypeInt 16 0 */
    0x4002b, 1, 2, 0xfffe,   /* %2 = OpConstant %1 -2 */
    0x3fff0, 1, 3,
};
/* clang-format on */

/* With no room after the bytes, so that a sanitizer sees a read past them. */
static struct buffer first_bytes(size_t size)
{
    struct buffer module = {.data = malloc(size), .size = size};
    assert_non_null(module.data);
    if (module.data)
        memcpy(module.data, words, size);
    return module;
}

TEST(ids_have_their_definitions)
{
    struct buffer module = first_bytes(sizeof words);
    struct spirv_index index;
    int64_t value;
    assert_true(spirv_index_init(&index, &module));
    assert_string_equal(spirv_name(&index, 2), "n");
    assert_true(spirv_constant(&index, 2, &value));
    assert_int_equal(value, -2);
    assert_int_equal(opcode(spirv_type_of(&index, 3)), SpvOpTypeInt);
    assert_int_equal(length(spirv_definition(&index, 4)), 0);
    free(index.ids);
    buffer_deinit(&module);
}

TEST(a_cut_module_yields_only_whole_instructions)
{
    for (size_t size = 1; size <= sizeof words; size++) {
        struct buffer module = first_bytes(size);
        int count = 0;
        for (const uint32_t *at = NULL; (at = spirv_next(&module, at));)
            count++;
        assert_int_equal(count, (size >= 32) + (size >= 48) + (size >= 64) + (size >= 76));
        assert_int_equal(spirv_is_module(&module),
                         size == 20 || size == 32 || size == 48 || size == 64 || size == 76);
        buffer_deinit(&module);
    }
}

TEST(an_empty_instruction_and_an_endless_string_are_refused)
{
    uint32_t empty[] = {0x07230203, 0x10000, 0, 4, 0, 5};
    struct buffer module = {.data = (uint8_t *)empty, .size = sizeof empty};
    assert_null(spirv_next(&module, NULL));
    assert_false(spirv_is_module(&module));
    assert_string_equal(spirv_string((uint32_t[]){0x30005, 2, 0x61616161}, 2), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_have_their_definitions),
        cmocka_unit_test(a_cut_module_yields_only_whole_instructions),
        cmocka_unit_test(an_empty_instruction_and_an_endless_string_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
