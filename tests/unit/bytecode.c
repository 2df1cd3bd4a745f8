#include "tests/unit/unit.h"

#include "debugger/gdb/bytecode.h"

/* Memory is one int, -7, at 0x1010. Register 1 holds 0x1000, and register 0 the lane. */
static uint32_t load(const void *context, uint32_t lanes, struct bytecode_value *value, size_t size)
{
    (void)context;
    bytecode_spread(value, EMU_MAX_LANES);
    for (unsigned i = 0; i < EMU_MAX_LANES; i++) {
        if (!(lanes >> i & 1) || value->of[i] != 0x1010 || size != sizeof(int32_t))
            lanes &= ~(1U << i);
        value->of[i] = (uint32_t)-7;
    }
    return lanes;
}

static uint32_t evaluate_lanes(const char *code, size_t size, uint32_t lanes, uint64_t *results)
{
    const uint64_t registers[] = {0, 0x1000};
    struct bytecode_target target = {registers, 2, 0, load, NULL};
    return bytecode_evaluate((const uint8_t *)code, size, &target, lanes, results);
}

static bool evaluate(const char *code, size_t size, uint64_t *result)
{
    uint64_t results[EMU_MAX_LANES] = {0};
    uint32_t evaluated = evaluate_lanes(code, size, 1 << 5, results);
    *result = results[5];
    return evaluated;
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

TEST(lanes_take_their_own_branches_and_fail_alone)
{
    /* lane & 1 ? 100 / (lane - 3) : lane * lane */
    static const char code[] = "\x26\x00\x00\x22\x01\x0f\x20\x00\x0f\x26\x00\x00\x28\x04\x27"
                               "\x22\x64\x26\x00\x00\x22\x03\x03\x05\x27";
    uint64_t results[EMU_MAX_LANES];
    assert_int_equal(evaluate_lanes(code, sizeof code - 1, 0x8000003e, results), 0x80000036);
    assert_int_equal((int64_t)results[1], -50);
    assert_int_equal(results[2], 4);
    assert_int_equal(results[4], 16);
    assert_int_equal(results[5], 50);
    assert_int_equal(results[31], 3);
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
        cmocka_unit_test(lanes_take_their_own_branches_and_fail_alone),
        cmocka_unit_test(what_cannot_be_evaluated_is_left_to_gdb),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
