/* What only some generations of GPU have. */
#include "tests/unit/emulator-rig.h"

TEST(structured_branches_nest_in_a_loop)
{
    /* Lane n adds 10 for each odd number up to n, and 1 for each even one. */
    const char *text = "LOOP:\n"
                       "cmp (8|M0) (eq)f0.0 null<1>:d r1.0<8;8,1>:d 0:w\n"
                       "(f0.0) break (8|M0) WHILE WHILE\n"
                       "and (8|M0) (ne)f0.1 null<1>:d r1.0<8;8,1>:d 1:w\n"
                       "(f0.1) if (8|M0) EVEN END\n"
                       "add (8|M0) r10.0<1>:d r10.0<8;8,1>:d 10:w\n"
                       "else (8|M0) END END\n"
                       "EVEN:\n add (8|M0) r10.0<1>:d r10.0<8;8,1>:d 1:w\n"
                       "END:\n endif (8|M0) WHILE\n"
                       "add (8|M0) r1.0<1>:d r1.0<8;8,1>:d -1:w\n"
                       "WHILE:\n while (8|M0) LOOP\n"
                       "add (8|M0) r10.0<1>:d r10.0<8;8,1>:d 100:w\n";
    for (int i = 0; i < 2; i++) {
        rig_load_for(i ? "skl" : "tgllp", text, 0x7f);
        rig_finish();
        EXPECT(10, int32_t, 100, 110, 111, 121, 122, 132, 133, 0);
    }
}

TEST(a_forward_goto_on_skl_is_taken_where_its_predicate_fails)
{
    const char *text = "cmp (8|M0) (lt)f0.0 null<1>:d r1.0<8;8,1>:d 2:w\n"
                       "(f0.0) goto (8|M0) END END\n"
                       "mov (8|M0) r10.0<1>:d 1:w\n"
                       "END:\n join (8|M0) END\n";
    rig_load_for("skl", text, 0xf);
    rig_finish();
    EXPECT(10, int32_t, 1, 1, 0, 0);
    rig_load_for("tgllp", text, 0xf);
    rig_finish();
    EXPECT(10, int32_t, 0, 0, 1, 1);
}

TEST(jumps_that_stand_for_a_call_on_skl_show_as_one)
{
    rig_load_for("skl",
                 "(W) mov (1|M0) r2.0<1>:ud 0x10:ud\n"
                 "(W) add (1|M0) r3.0<1>:ud ip<0;1,0>:ud 0x20:ud\n"
                 "(W) jmpi r2.0\n"
                 "(W) jmpi END\n"
                 "(W) mov (1|M0) r2.0<1>:d -48:d\n"
                 "(W) jmpi r2.0\n"
                 "END:\n",
                 0xff);
    struct emu_control control = {.stop_in_calls = true};
    unsigned depth;
    assert_int_equal(emu_thread_run(rig.thread, &control, &rig.fault), EMU_STOP_CALL);
    const struct emu_call *call = emu_thread_calls(rig.thread, &depth);
    assert_int_equal(depth, 1);
    EXPECT_AT(call, uint32_t, 0x40, 0x30, 0xff);
    EXPECT(3, uint32_t, RIG_CODE + 0x30);
    rig_finish();
    emu_thread_calls(rig.thread, &depth);
    assert_int_equal(depth, 0);
}

TEST(predicates_test_groups_of_flag_bits)
{
    rig_load_for("tgllp",
                 "(W) mov (1|M0) f0.0<1>:uw 0xF2:uw\n"
                 "(f0.0.any2h) mov (8|M0) r10.0<1>:d 1:w\n"
                 "(f0.0.all4h) mov (8|M0) r11.0<1>:d 1:w\n"
                 "(W&f0.0.any8h) mov (1|M0) r12.0<1>:d 1:w\n"
                 "(W) mov (1|M0) f1.0<1>:uw 0x13:uw\n"
                 "(f0.0.allv) mov (8|M0) r13.0<1>:d 1:w\n"
                 "(~f0.0.anyv) mov (8|M0) r14.0<1>:d 1:w\n",
                 0xff);
    rig_finish();
    EXPECT(10, int32_t, 1, 1, 0, 0, 1, 1, 1, 1);
    EXPECT(11, int32_t, 0, 0, 0, 0, 1, 1, 1, 1);
    EXPECT(12, int32_t, 1);
    EXPECT(13, int32_t, 0, 1, 0, 0, 1, 0, 0, 0);
    EXPECT(14, int32_t, 0, 0, 1, 1, 0, 0, 0, 0);
}

TEST(mach_gives_the_high_half_only_with_its_option)
{
    rig_load_for("dg2",
                 "mach (8|M0) r10.0<1>:d r2.0<1;1,0>:d r3.0<1;1,0>:d\n"
                 "mach (8|M0) r11.0<1>:d r2.0<1;1,0>:d r3.0<1;1,0>:d {AccWrEn}\n",
                 1);
    SET(2, int32_t, -0x30001);
    SET(3, int32_t, 0x10000);
    rig_finish();
    EXPECT(10, int32_t, -0x10000);
    EXPECT(11, int32_t, -4);
}

TEST(mach_by_zero_completes_the_product_in_the_accumulator)
{
    rig_load("mul (2|M0) acc0.0<1>:ud r2.0<0;1,0>:ud r3.0<1;1,0>:uw\n"
             "mach (2|M0) r10.0<1>:ud r2.0<0;1,0>:ud 0x0:ud\n"
             "mov (2|M0) r11.0<1>:ud acc0.0<1;1,0>:ud\n",
             3, 1);
    SET(2, uint32_t, 0x80000001);
    SET(3, uint16_t, 1, 7);
    rig_finish();
    EXPECT(10, uint32_t, 0, 3);
    EXPECT(11, uint32_t, 0x80000001, 0x80000007);
}

TEST(movi_stays_in_the_register_of_its_first_address)
{
    rig_load("(W) mov (8|M0) a0.0<1>:uw r3.0<1;1,0>:uw\n"
             "(W) movi (8|M0) r2.0<1>:ud r[a0.0]<8;8,1>:ud null<1;1,0>:ud\n",
             1, 1);
    SET(2, uint32_t, 10, 11, 12, 13, 14, 15, 16, 17);
    SET(3, uint16_t, 128 + 4, 128, 12, 8, 640 + 28, 28, 0, 16);
    rig_finish();
    EXPECT(2, uint32_t, 11, 10, 13, 12, 17, 17, 10, 14);
}

TEST(the_math_unit_divides_integers)
{
    rig_load_for("skl",
                 "math.iqot (8|M0) r10.0<1>:d r2.0<8;8,1>:d r3.0<8;8,1>:d\n"
                 "math.irem (8|M0) r11.0<1>:d r2.0<8;8,1>:d r3.0<8;8,1>:d\n"
                 "math.iqot (8|M0) r12.0<1>:ud r2.0<8;8,1>:ud r3.0<8;8,1>:ud\n",
                 0xf);
    SET(2, int32_t, 7, -7, INT32_MIN, 1);
    SET(3, int32_t, -2, 2, -1, 0);
    rig_finish();
    EXPECT(10, int32_t, -3, -3, INT32_MIN, INT32_MAX);
    EXPECT(11, int32_t, 1, -1, 0);
    EXPECT(12, uint32_t, 0, 0x7ffffffc, 0, UINT32_MAX);
}

TEST(packed_immediates_follow_the_words_of_the_destination)
{
    rig_load_for("skl", "mov (4|M0) r10.0<1>:ud 0x0C080400:uv\n", 0xf);
    rig_finish();
    EXPECT(10, uint32_t, 0, 4, 8, 12);
}

TEST(a_payload_may_be_whole_or_cut_in_two)
{
    rig_load_for("skl",
                 "send (8|M0) null r2 0xC 0x04026E00\n"
                 "sends (8|M0) null r4 r3 0x4C 0x02026E00\n",
                 3);
    SET(2, uint32_t, 4, 0);
    SET(3, uint32_t, 11, 22);
    SET(4, uint32_t, 8, 12);
    rig_finish();
    EXPECT_AT(rig.buffer + RIG_SIZE / 8, uint32_t, 22, 11, 11, 22);
}

TEST(stateless_blocks_are_scratch_memory_before_dg2)
{
    rig_load_for("tgllp", "(W) send.dc0 (8|M0) null r2 r1 0x40 0x020A02FF\n", 1);
    SET(2, uint32_t, 0, 0, 3);
    rig_finish();
    size_t size;
    EXPECT_AT(emu_thread_view(rig.thread, EMU_SPACE_SCRATCH, &size) + 3 * 16, uint32_t, 0, 1, 2, 3);
}

TEST(a_bindless_offset_names_a_buffer)
{
    const char *text = "(W) mov (1|M0) a0.0<1>:ud r3.0<0;1,0>:ud\n"
                       "send.ugm (8|M0) r10 r2 null:0 a0.0 0x22100500 {ExBSO}\n";
    rig_load_for("dg2", text, 1);
    rig.buffer[RIG_SIZE / 8] = 42;
    SET(2, uint32_t, 0);
    SET(3, uint32_t, 0);
    rig_finish();
    EXPECT(10, uint32_t, 42);
    rig_load_for("dg2", text, 1);
    SET(3, uint32_t, EMU_SURFACE_STATE_SIZE);
    rig_expect_fault(EMU_FAULT_INSTRUCTION, "no buffer is bound to index 1");
}

TEST(a_tile_is_cut_at_the_edges_of_its_matrix)
{
    /* Three by two, from column 2 and row 1 of a matrix that has 4 of each 8 dwords. */
    rig_load("(W) send.ugm (1|M0) r10 r4 null:0 0x0 0x02100403\n"
             "(W) send.ugm (1|M0) r11 r4 null:0 0x0 0x02108403\n"
             "(W) send.ugm (1|M0) null r4 r1:1 0x0 0x02000407\n",
             1, 1);
    SET(4, uint32_t, RIG_BUFFER, 0, 15, 7, 31, 2, 1, 0x102);
    for (uint32_t i = 0; i < RIG_SIZE / 4; i++)
        rig.buffer[i] = i;
    rig_finish();
    EXPECT(10, uint32_t, 10, 11, 0, 0, 18, 19, 0, 0);
    EXPECT(11, uint32_t, 10, 18, 11, 19, 0, 0);
    EXPECT_AT(rig.buffer + 9, uint32_t, 9, 0, 1, 12, 13, 14, 15, 16, 17, 4, 5, 20);
}

TEST(sampling_with_derivatives_is_refused)
{
    rig_load_for("skl", "send (8|M0) r10 r2 0x2 0x04420000\n", 1);
    rig_expect_fault(EMU_FAULT_INSTRUCTION, "unknown message 0x4420000 for an image");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(structured_branches_nest_in_a_loop),
        cmocka_unit_test(a_forward_goto_on_skl_is_taken_where_its_predicate_fails),
        cmocka_unit_test(jumps_that_stand_for_a_call_on_skl_show_as_one),
        cmocka_unit_test(predicates_test_groups_of_flag_bits),
        cmocka_unit_test(mach_gives_the_high_half_only_with_its_option),
        cmocka_unit_test(mach_by_zero_completes_the_product_in_the_accumulator),
        cmocka_unit_test(movi_stays_in_the_register_of_its_first_address),
        cmocka_unit_test(the_math_unit_divides_integers),
        cmocka_unit_test(packed_immediates_follow_the_words_of_the_destination),
        cmocka_unit_test(a_payload_may_be_whole_or_cut_in_two),
        cmocka_unit_test(stateless_blocks_are_scratch_memory_before_dg2),
        cmocka_unit_test(a_bindless_offset_names_a_buffer),
        cmocka_unit_test(a_tile_is_cut_at_the_edges_of_its_matrix),
        cmocka_unit_test(sampling_with_derivatives_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, rig_unload);
}
