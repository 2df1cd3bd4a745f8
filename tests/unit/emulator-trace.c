/* The dependence graph of assembled code. The expected values are worked out by hand. */
#include "emulator/trace.h"
#include "tests/unit/emulator-rig.h"

#define LOAD "send.ugm (16|M0) r10 r4 null:0 0x0 0x04100580\n"  /* load.ugm.d32.a64 */
#define STORE "send.ugm (16|M0) null r4 r12:1 0x0 0x04000584\n" /* store.ugm.d32.a64 */
/* store.ugm.d32x16t.a32.ss and its load */
#define SPILL "(W) send.ugm (1|M0) null r6 r11:1 a0.2 0x4200D504\n"
#define FILL "(W) send.ugm (1|M0) r12 r6 null:0 a0.2 0x4210D500\n"

static struct emu_trace *trace;

/* Lanes 0 and 1 have the addresses of the buffer's first two dwords in r4. */
static void begin(const char *text)
{
    struct error error;
    rig_load(text, 3, 1);
    SET(4, uint64_t, RIG_BUFFER, RIG_BUFFER + 4);
    emu_trace_destroy(trace);
    trace = emu_trace_create(&rig.setup, &error);
    struct emu_snapshot *snapshot = emu_group_save(rig.group, &error);
    emu_group_restore(emu_trace_group(trace), snapshot);
    emu_snapshot_destroy(snapshot);
}

static void finish(void)
{
    assert_int_equal(emu_trace_run(trace, NULL, &rig.fault), EMU_STOP_DONE);
}

static uint32_t in_buffer(size_t index)
{
    return emu_trace_value_at(trace, (const uint8_t *)&rig.buffer[index]);
}

static uint32_t input(uint32_t value, enum emu_role role)
{
    for (unsigned i = 0; i < emu_trace_value(trace, value)->input_count; i++)
        if (emu_trace_inputs(trace, value)[i].role == role)
            return emu_trace_inputs(trace, value)[i].value;
    return 0;
}

static uint32_t expect(uint32_t value, enum emu_value_kind kind, uint64_t bits, unsigned lane)
{
    assert_int_not_equal(value, 0);
    assert_int_equal(emu_trace_value(trace, value)->kind, kind);
    assert_int_equal(emu_trace_value(trace, value)->bits, bits);
    assert_int_equal(emu_trace_value(trace, value)->lane, lane);
    return value;
}

TEST(a_store_leads_back_through_a_spill_to_the_load)
{
    begin(LOAD "mul (16|M0) r11.0<1>:f r10.0<1;1,0>:f 2.0:f\n" SPILL FILL STORE);
    rig.buffer[1] = 0x40400000;
    finish();
    uint32_t stored = expect(in_buffer(1), EMU_VALUE_STORED, 0x40c00000, 1);
    assert_int_equal(emu_trace_value(trace, stored)->type, TYPE_F);
    assert_int_equal(emu_trace_value(trace, stored)->address, RIG_BUFFER + 4);
    expect(input(stored, EMU_ROLE_ADDRESS), EMU_VALUE_INITIAL, RIG_BUFFER + 4, 1);
    uint32_t product = expect(input(stored, EMU_ROLE_SOURCE_0), EMU_VALUE_COMPUTED, 0x40c00000, 1);
    assert_int_equal(emu_trace_step_at(trace, emu_trace_value(trace, product)->step)->offset, 16);
    uint32_t loaded = expect(input(product, EMU_ROLE_SOURCE_0), EMU_VALUE_LOADED, 0x40400000, 1);
    expect(input(loaded, EMU_ROLE_SOURCE_0), EMU_VALUE_INITIAL, 0x40400000, 1);
    assert_int_equal(in_buffer(2), 0);
}

#define CHOICE                                                                                     \
    "add (16|M0) r8.0<1>:d r1.0<1;1,0>:d 10:w\n"                                                   \
    "add (16|M0) r9.0<1>:d r1.0<1;1,0>:d 20:w\n"                                                   \
    "cmp (16|M0) (gt)f1.0 null<1>:d r1.0<1;1,0>:d 0:w\n"                                           \
    "(f1.0) sel (16|M0) r12.0<1>:d r8.0<1;1,0>:d r9.0<1;1,0>:d\n" STORE

TEST(a_selection_has_its_flag_and_the_source_that_it_chose)
{
    begin(CHOICE);
    finish();
    uint32_t first = input(in_buffer(0), EMU_ROLE_SOURCE_0);
    assert_int_equal(input(first, EMU_ROLE_SOURCE_0), 0);
    expect(input(first, EMU_ROLE_SOURCE_1), EMU_VALUE_COMPUTED, 20, 0);
    expect(input(first, EMU_ROLE_PREDICATE), EMU_VALUE_FLAG, 0, 0);
    uint32_t second = input(in_buffer(1), EMU_ROLE_SOURCE_0);
    expect(input(second, EMU_ROLE_SOURCE_0), EMU_VALUE_COMPUTED, 11, 1);
    expect(input(second, EMU_ROLE_PREDICATE), EMU_VALUE_FLAG, 1, 1);
}

static uint64_t invert_flags(void *context, uint32_t number)
{
    const struct emu_value *value = emu_trace_value(context, number);
    return value->bits ^ (value->kind == EMU_VALUE_FLAG);
}

TEST(an_amended_flag_decides_what_follows)
{
    begin(CHOICE);
    emu_trace_amend(trace, invert_flags, trace);
    finish();
    EXPECT_AT(rig.buffer, uint32_t, 10, 21);
}

TEST(halves_are_repacked_and_a_carry_is_followed)
{
    begin("addc (1|M0) r8.0<1>:ud r4.0<0;1,0>:ud 0xffffffff:ud\n"
          "mov (1|M0) r8.1<1>:ud acc0.0<0;1,0>:ud\n"
          "shr (1|M0) r12.0<1>:uq r8.0<0;1,0>:uq 4:w\n" STORE);
    finish();
    uint32_t low =
        expect(input(in_buffer(0), EMU_ROLE_SOURCE_0), EMU_VALUE_REPACKED, 0x1000ffff, 0);
    uint32_t whole = input(input(low, EMU_ROLE_OTHER_DATA), EMU_ROLE_SOURCE_0);
    expect(whole, EMU_VALUE_REPACKED, 0x1000fffff, 0);
    expect(emu_trace_inputs(trace, whole)[0].value, EMU_VALUE_COMPUTED, 0xfffff, 0);
    uint32_t high = expect(emu_trace_inputs(trace, whole)[1].value, EMU_VALUE_COMPUTED, 1, 0);
    expect(input(input(high, EMU_ROLE_SOURCE_0), EMU_ROLE_SOURCE_0), EMU_VALUE_INITIAL, RIG_BUFFER,
           0);
}

TEST(an_increment_whose_result_is_not_wanted_is_not_dropped)
{
    begin("send.ugm (16|M0) null r4 null:0 0x0 0x04000588\n"); /* atomic_iinc.ugm.d32.a64 */
    rig.buffer[1] = 6;
    finish();
    uint32_t sum = expect(in_buffer(1), EMU_VALUE_ATOMIC, 7, 1);
    expect(input(sum, EMU_ROLE_OTHER_DATA), EMU_VALUE_INITIAL, 6, 1);
    for (uint32_t value = 1; value < emu_trace_value_count(trace); value++)
        assert_int_not_equal(emu_trace_value(trace, value)->kind, EMU_VALUE_DROPPED);
}

static int tear_down(void **state)
{
    emu_trace_destroy(trace);
    return rig_unload(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_store_leads_back_through_a_spill_to_the_load),
        cmocka_unit_test(a_selection_has_its_flag_and_the_source_that_it_chose),
        cmocka_unit_test(an_amended_flag_decides_what_follows),
        cmocka_unit_test(halves_are_repacked_and_a_carry_is_followed),
        cmocka_unit_test(an_increment_whose_result_is_not_wanted_is_not_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, tear_down);
}
