/* dpas, narrow floats, 2-D blocks and named barriers, in the forms that OpenCL C does not reach. */
#include <math.h>

#include "base/buffer.h"
#include "tests/unit/emulator-rig.h"

TEST(dpas_takes_any_number_of_rows_and_keeps_masked_channels)
{
    for (int rows = 1; rows <= 8; rows++) {
        struct buffer text = {0};
        buffer_printf(&text, "dpas.8x%d (16|M0) r41:d r40:d r10:b r20.32:ub\n", rows);
        uint32_t lanes = rows % 2 ? 0xffff : 0x7ffe;
        rig_load(buffer_text(&text), lanes, 1);
        buffer_deinit(&text);
        uint8_t *a = (uint8_t *)rig_register(20) + 32;
        int8_t *b = rig_register(10);
        int32_t *c = rig_register(40), *d = rig_register(41);
        for (int i = 0; i < 512; i++)
            a[i % 256] = i * 7, b[i] = (int8_t)(i * 11), c[i % 160] = i % 160;
        rig_finish();
        for (int at = 0; at < 9 * 16; at++) {
            int row = at / 16, column = at % 16, sum = at;
            for (int k = 0; k < 32; k++)
                sum += a[row * 32 + k] * b[k / 4 * 64 + column * 4 + k % 4];
            assert_int_equal(d[at], row < rows && lanes >> column & 1 ? sum : at + 16);
        }
    }
}

TEST(dpas_rounds_each_sum_to_nearest_in_any_mode)
{
    rig_load("(W) or (1|M0) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x10:uw\n"
             "dpas.8x1 (16|M0) r40:f r40:f r10:hf r20.0:hf\n",
             0xffff, 1);
    /* A is 1, 1. B's columns are 1, 1; the least denormal; and infinity, -infinity. */
    SET(20, uint16_t, 0x3c00, 0x3c00);
    SET(10, uint16_t, 0x3c00, 0x3c00, 1, 0, 0x7c00, 0xfc00);
    SET(40, float, 0x1p24F, 0, 0);
    rig_finish();
    EXPECT(40, float, 0x1p24F, 0x1p-24F);
    assert_true(isnan(((const float *)rig_register(40))[2]));
}

TEST(bfloat16_results_follow_the_rounding_mode)
{
    static const uint16_t expected[][6] = {{0x3f80, 0x3f82, 0xbf81, 0x7f80, 0, 0x7fc0},
                                           {0x3f81, 0x3f82, 0xbf80, 0x7f80, 1, 0x7fc0},
                                           {0x3f80, 0x3f81, 0xbf81, 0x7f7f, 0, 0x7fc0},
                                           {0x3f80, 0x3f81, 0xbf80, 0x7f7f, 0, 0x7fc0}};
    for (unsigned mode = 0; mode < 4; mode++) {
        struct buffer text = {0};
        buffer_printf(&text,
                      "(W) or (1|M0) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x%x:uw\n"
                      "mov (8|M0) r11.0<1>:bf r10.0<1;1,0>:f\n",
                      0x80 | mode << 4);
        rig_load(buffer_text(&text), 0xff, 1);
        buffer_deinit(&text);
        SET(10, uint32_t, 0x3f808000, 0x3f818000, 0xbf808001, 0x7f7fffff, 1, 0x7f800001);
        rig_finish();
        assert_memory_equal(rig_register(11), expected[mode], sizeof expected[mode]);
    }
}

TEST(bfloat16_operands_are_computed_with_as_floats)
{
    rig_load("mad (2|M0) r12.0<1>:bf r10.0<1;0>:bf r10.0<1;0>:bf r11.0<1>:f\n"
             "add (2|M0) r13.0<1>:f r11.0<1;1,0>:f -r10.0<1;1,0>:bf\n"
             "cmp (2|M0) (gt)f0.0 null<1>:f r11.0<1;1,0>:f r10.0<1;1,0>:bf\n",
             3, 1);
    /* 1.5 and -2. */
    SET(10, uint16_t, 0x3fc0, 0xc000);
    SET(11, float, 1, 0.25F);
    rig_finish();
    EXPECT(12, uint16_t, 0x4040, 0xc020);
    EXPECT(13, float, -0.5F, 2.25F);
    assert_int_equal(rig_flag(0), 2);
}

TEST(bf8_is_the_rounded_top_of_a_half)
{
    rig_load("(W) or (1|M0) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x4c0:uw\n"
             "mov (8|M0) r11.0<1>:bf8 r10.0<1;1,0>:hf\n"
             "mov (8|M0) r12.0<1>:hf r11.0<1;1,0>:bf8\n",
             0xff, 1);
    SET(10, uint16_t, 0x3c80, 0x3d80, 0xbc81, 0x7bff, 0x0181, 0x7c01, 0xfc00);
    rig_finish();
    EXPECT(11, uint8_t, 0x3c, 0x3e, 0xbd, 0x7c, 0x02, 0x7e, 0xfc);
    EXPECT(12, uint16_t, 0x3c00, 0x3e00, 0xbd00, 0x7c00, 0x0200, 0x7e00, 0xfc00);
}

/* Loads from a matrix of 4 rows of 8 bytes, with a pitch of 64. Each byte holds 16 times its row,
 * plus its column, plus 1. */
static void load_tiles(unsigned descriptor, int x, int y, unsigned width, unsigned height,
                       unsigned count)
{
    struct buffer text = {0};
    buffer_printf(&text, "(W) send.ugm (1|M0) r20 r10 null:0 0x0 0x%x\n", 0x2200003 | descriptor);
    rig_load(buffer_text(&text), 1, 1);
    buffer_deinit(&text);
    for (unsigned i = 0; i < RIG_SIZE; i++)
        ((uint8_t *)rig.buffer)[i] = i / 64 * 16 + i % 64 + 1;
    SET(10, uint32_t, RIG_BUFFER, 0, 7, 3, 63, x, y,
        (width - 1) | (height - 1) << 8 | (count - 1) << 16);
    memset(rig_register(20), 0xff, 128);
    rig_finish();
}

enum {
    VNNI = 0x80,
    WORDS = 0x200,
    DWORDS = 0x400,
    TRANSPOSED = 0x8000,
};

TEST(rows_of_tiles_are_padded_to_a_power_of_two_and_tiles_to_a_register)
{
    load_tiles(0, 3, 2, 3, 3, 2);
    EXPECT(20, uint8_t, 0x24, 0x25, 0x26, 0, 0x34, 0x35, 0x36, [63] = 0);
    EXPECT(21, uint8_t, 0x27, 0x28, 0, 0, 0x37, 0x38, [63] = 0);
    load_tiles(DWORDS | TRANSPOSED, 0, 0, 2, 3, 1);
    EXPECT(20, uint32_t, 0x04030201, 0x14131211, 0x24232221, 0, 0x08070605, 0x18171615,
           0x28272625, [15] = 0);
}

TEST(vnni_packs_rows_or_else_the_columns_of_a_transposed_tile)
{
    load_tiles(VNNI, 0, -1, 2, 6, 1);
    EXPECT(20, uint32_t, 0x21110100, 0x22120200, 0x31, 0x32, [15] = 0);
    load_tiles(WORDS | VNNI | TRANSPOSED, 0, 1, 4, 2, 1);
    EXPECT(20, uint16_t, 0x1211, 0x1413, 0x2221, 0x2423, 0x1615, 0x1817, 0x2625, 0x2827, [31] = 0);
}

/* Thread 0 produces, and the others consume. The payload's third dword is in r11. */
static void load_named_barrier(uint32_t producer, uint32_t consumer)
{
    struct buffer text = {0};
    buffer_printf(&text,
                  "(W) cmp (1|M0) (eq)f0.0 null<1>:d r0.0<0;1,0>:d 0:w\n"
                  "(W) mov (1|M0) r11.2<1>:ud 0x%x:ud\n"
                  "(W&f0.0) mov (1|M0) r11.2<1>:ud 0x%x:ud\n"
                  "(W) send.gtwy (1|M0) null r11 null:0 0x0 0x02000004\n"
                  "(W) mov (1|M0) f1.0<1>:uw 5:uw\n"
                  "(W&f0.0) jmpi END\n"
                  "(W) sync.bar f1.0:uw\n"
                  "END:\n",
                  consumer, producer);
    rig_load(buffer_text(&text), 1, 3);
    buffer_deinit(&text);
}

static enum emu_stop run_thread(unsigned index)
{
    return emu_thread_run(emu_group_thread(rig.group, index), &(struct emu_control){0}, &rig.fault);
}

TEST(consumers_wait_for_a_producer_which_does_not_wait)
{
    load_named_barrier(0x02014005, 0x02018005);
    assert_int_equal(run_thread(1), EMU_STOP_BARRIER);
    assert_int_equal(run_thread(2), EMU_STOP_BARRIER);
    struct emu_snapshot *snapshot = emu_group_save(rig.group, &(struct error){0});
    for (int i = 0; i < 2; i++) {
        assert_int_equal(emu_thread_state(emu_group_thread(rig.group, 1)), EMU_THREAD_AT_BARRIER);
        assert_int_equal(run_thread(0), EMU_STOP_DONE);
        rig_finish();
        emu_group_restore(rig.group, snapshot);
    }
    emu_snapshot_destroy(snapshot);
}

TEST(a_named_barrier_with_wrong_counts_faults)
{
    load_named_barrier(0x02024005, 0x02028005);
    rig_expect_fault(EMU_FAULT_DEADLOCK, "1 of its 2 producers and 2 of its 2 consumers");
    load_named_barrier(0x02014005, 0x03018005);
    rig_expect_fault(EMU_FAULT_INSTRUCTION, "with other counts");
    load_named_barrier(0x02014020, 0x02018020);
    rig_expect_fault(EMU_FAULT_INSTRUCTION, "no barrier number 32");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dpas_takes_any_number_of_rows_and_keeps_masked_channels),
        cmocka_unit_test(dpas_rounds_each_sum_to_nearest_in_any_mode),
        cmocka_unit_test(bfloat16_results_follow_the_rounding_mode),
        cmocka_unit_test(bfloat16_operands_are_computed_with_as_floats),
        cmocka_unit_test(bf8_is_the_rounded_top_of_a_half),
        cmocka_unit_test(rows_of_tiles_are_padded_to_a_power_of_two_and_tiles_to_a_register),
        cmocka_unit_test(vnni_packs_rows_or_else_the_columns_of_a_transposed_tile),
        cmocka_unit_test(consumers_wait_for_a_producer_which_does_not_wait),
        cmocka_unit_test(a_named_barrier_with_wrong_counts_faults),
    };
    return cmocka_run_group_tests(tests, NULL, rig_unload);
}
