#include "tests/unit/unit.h"

#include <string.h>

#include "gdb-stub/bytecode.h"

/* Memory is one int, -7, at 0x1010. Register 1 holds 0x1000. */
static bool read_memory(const void *context, uint64_t address, void *bytes, size_t size)
{
    (void)context;
    const int32_t value = -7;
    if (address != 0x1010 || size > sizeof value)
        return false;
    memcpy(bytes, &value, size);
    return true;
}

static bool evaluate(const char *code, size_t size, uint64_t *result)
{
    const uint64_t registers[] = {0, 0x1000};
    struct bytecode_target target = {registers, 2, read_memory, NULL};
    return bytecode_evaluate((const uint8_t *)code, size, &target, result);
}

#define EVALUATE(code, result) evaluate(code, sizeof(code) - 1, result)

TEST(a_signed_variable_is_loaded_and_divided)
{
    uint64_t result;
    /* reg 1, const8 16, add, ref32, ext 32, const8 2, div_signed, end */
    assert_true(EVALUATE("\x26\x00\x01\x22\x10\x02\x19\x16\x20\x22\x02\x05\x27", &result));
    assert_int_equal((int64_t)result, -3);
}

TEST(branches_and_stack_operations)
{
    uint64_t result;
    /* const8 1, if_goto 8, const8 5, end, const16 0x0102, end */
    assert_true(EVALUATE("\x22\x01\x20\x00\x08\x22\x05\x27\x23\x01\x02\x27", &result));
    assert_int_equal(result, 0x0102);
    /* 1 2 7, rot gives 7 1 2, sub gives 7 -1, swap, sub gives -8 */
    assert_true(EVALUATE("\x22\x01\x22\x02\x22\x07\x33\x03\x2b\x03\x27", &result));
    assert_int_equal((int64_t)result, -8);
}

TEST(what_cannot_be_evaluated_is_left_to_gdb)
{
    uint64_t result;
    assert_false(EVALUATE("\x22\x01\x22\x00\x05\x27", &result)); /* division by zero */
    assert_false(EVALUATE("\x22\x00\x19\x27", &result));         /* unreadable memory */
    assert_false(EVALUATE("\x02\x27", &result));                 /* empty stack */
    assert_false(EVALUATE("\x21\x00\x00", &result));             /* endless loop */
    assert_false(EVALUATE("\x22\x00\x22\x00\x1b\x27", &result)); /* floating point */
    assert_false(EVALUATE("\x25\x00", &result));                 /* cut short */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_signed_variable_is_loaded_and_divided),
        cmocka_unit_test(branches_and_stack_operations),
        cmocka_unit_test(what_cannot_be_evaluated_is_left_to_gdb),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
