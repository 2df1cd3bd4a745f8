/* Arithmetic instructions, against values worked out from their definitions. */
#include <math.h>

#include "tests/unit/emulator-rig.h"

#define IEEE_MODE "(W) or (1|M0) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x4C0:uw\n"

static void load(const char *text)
{
    rig_load(text, UINT32_MAX, 1);
}

TEST(regions_pick_their_elements)
{
    load("mov (8|M0) r10.0<1>:d r1.1<4;2,1>:d\n"
         "mov (4|M0) r11.1<2>:w r1.3<2;1,0>:d\n"
         "mov (16|M0) r12.0<1>:d r1.0<2;1,0>:d\n"
         "add3 (4|M0) r13.0<1>:d r1.0<4;0>:d r1.5<0;0>:d r1.0<1>:d\n"
         "mov (8|M0) r14.0<1>:w 0x89AB3210:v\n"
         "mov (4|M0) r15.0<1>:f 0xC0383000:vf\n");
    rig_finish();
    EXPECT(10, int32_t, 1, 2, 5, 6, 9, 10, 13, 14, 0);
    EXPECT(11, int16_t, 0, 3, 0, 5, 0, 7, 0, 9, 0, 0);
    EXPECT(12, int32_t, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    EXPECT(13, int32_t, 5, 10, 15, 20);
    EXPECT(14, int16_t, 0, 1, 2, 3, -5, -6, -7, -8);
    EXPECT(15, float, 0, 1, 1.5F, -2);
}

TEST(all_sources_are_read_before_any_write)
{
    load("mov (32|M0) r10.0<1>:d r1.0<1;1,0>:d\n"
         "mov (32|M0) r12.0<1>:d r1.0<1;1,0>:d\n"
         "add (8|M0) r10.1<1>:d r10.0<1;1,0>:d 100:w\n"
         "mov (8|M0) r12.0<1>:q r12.0<1;1,0>:d\n"
         "add (8|M0) r1.0<1>:d r1.0<1;1,0>:d r1.1<0;1,0>:d\n");
    rig_finish();
    EXPECT(10, int32_t, 0, 100, 101, 102, 103, 104, 105, 106, 107, 9);
    EXPECT(12, int64_t, 0, 1, 2, 3, 4, 5, 6, 7);
    EXPECT(1, int32_t, 1, 2, 3, 4, 5, 6, 7, 8, 8);
}

TEST(masks_and_predicates_choose_the_channels)
{
    rig_load("(W) mov (1|M0) f0.0<1>:ud 0x00030006:ud\n"
             "mov (16|M0) r10.0<1>:d 7:w\n"
             "(W) mov (4|M0) r11.0<1>:d 7:w\n"
             "(f0.0) mov (16|M0) r12.0<1>:d 7:w\n"
             "(~f0.0) mov (16|M16) r13.0<1>:d 7:w\n"
             "(f0.1) sel (16|M0) r14.0<1>:d r1.0<1;1,0>:d 9:w\n"
             "(W&f0.0.any) mov (4|M0) r15.0<1>:d 7:w\n"
             "(W&f0.0.all) mov (4|M0) r16.0<1>:d 7:w\n"
             "mov (16|M0) r17.0<2>:w 7:w\n"
             "(W) mov (1|M0) f1.0<1>:ud 0x00080000:ud\n"
             "cmp (16|M16) (gt)f1.0 r18.0<1>:d r1.0<1;1,0>:d 0:w\n",
             0x0007000b, 1);
    rig_finish();
    EXPECT(10, int32_t, 7, 7, 0, 7, 0);
    EXPECT(11, int32_t, 7, 7, 7, 7, 0);
    EXPECT(12, int32_t, 0, 7, 0, 0);
    EXPECT(13, int32_t, 0, 0, 7, 0);
    EXPECT(14, int32_t, 0, 1, 0, 9, 0);
    EXPECT(15, int32_t, 7, 7, 7, 7);
    EXPECT(16, int32_t, 0, 0, 0, 0);
    EXPECT(17, int32_t, 7, 7, 0, 7, 0);
    EXPECT(18, int32_t, 0, -1, -1, 0);
    assert_int_equal(rig_flag(1), 0x000e0000);
}

TEST(indirect_operands_follow_the_address_register)
{
    load("(W) mov (4|M0) a0.0<1>:uw r3.0<1;1,0>:uw\n"
         "mov (4|M0) r10.0<1>:d r[a0.0,4]<1,0>:d\n"
         "mov (4|M0) r11.0<1>:d r[a0.1,-4]<2;1,0>:d\n"
         "mov (2|M0) r[a0.2,256]<2>:d 5:w\n");
    SET(3, uint16_t, 64 + 4 * 20, 64 + 4 * 3, 128 + 4, 64);
    rig_finish();
    EXPECT(10, int32_t, 21, 4, 18, 1);
    EXPECT(11, int32_t, 2, 4, 6, 8);
    EXPECT(6, int32_t, 0, 5, 0, 5, 0);
}

TEST(integers_extend_by_their_own_type)
{
    load("add (2|M0) r10.0<1>:q r3.0<1;1,0>:ud r3.0<1;1,0>:d\n"
         "add (2|M0) (sat)r11.0<1>:d r3.0<1;1,0>:d r3.0<1;1,0>:d\n"
         "mov (2|M0) (sat)r12.0<2>:ub r3.0<1;1,0>:d\n"
         "mov (2|M0) r13.0<1>:q -(abs)r3.0<1;1,0>:d\n"
         "cmp (2|M0) (lt)f0.0 null<1>:d r3.0<1;1,0>:d r3.0<1;1,0>:ud\n"
         "sel (2|M0) (lt)f0.0 r14.0<1>:ud r3.0<1;1,0>:ud 0x9:uw\n"
         "sel (2|M0) (lt)f0.0 r15.0<1>:d r3.0<1;1,0>:d 9:w\n"
         "avg (2|M0) r16.0<1>:d r3.0<1;1,0>:d r3.1<0;1,0>:d\n"
         "add (2|M0) (eq)f1.0 null.16<2>:w r3.0<1;1,0>:d 1:w\n"
         "add (2|M0) (sat)r17.0<1>:uq r4.0<1;1,0>:uq 0x2:uw\n"
         "csel (2|M0) (lt)f0.0 r18.0<1>:d r1.4<1;0>:d r1.8<1;0>:d r3.0<1>:d\n");
    SET(3, int32_t, -2, INT32_MAX);
    SET(4, uint64_t, UINT64_MAX - 1, 1);
    rig_finish();
    EXPECT(10, int64_t, 0xfffffffc, 0xfffffffe);
    EXPECT(11, int32_t, -4, INT32_MAX);
    EXPECT(12, uint8_t, 0, 0, 255);
    EXPECT(13, int64_t, -2, -INT32_MAX);
    EXPECT(14, uint32_t, 9, 9);
    EXPECT(15, int32_t, -2, 9);
    EXPECT(16, int32_t, 0x3fffffff, INT32_MAX);
    EXPECT(17, uint64_t, UINT64_MAX, 3);
    EXPECT(18, int32_t, 4, 9);
    assert_int_equal(rig_flag(0), 1);
    assert_int_equal(rig_flag(1), 2);
}

TEST(the_accumulator_takes_carries_and_low_halves)
{
    load("addc (2|M0) r10.0<1>:ud r3.0<1;1,0>:ud r4.0<1;1,0>:ud\n"
         "mov (2|M0) r11.0<1>:ud acc0.0<1;1,0>:ud\n"
         "subb (2|M0) r12.0<1>:ud r3.0<1;1,0>:ud r4.0<1;1,0>:ud\n"
         "mov (2|M0) r13.0<1>:ud acc0.0<1;1,0>:ud\n"
         "mul (2|M0) acc0.0<1>:d r3.0<1;1,0>:d r4.0<2;1,0>:uw\n"
         "mach (2|M0) r14.0<1>:d r3.0<1;1,0>:d r4.0<1;1,0>:d\n"
         "mov (2|M0) r15.0<1>:ud acc0.0<1;1,0>:ud\n"
         "mul (2|M0) acc0.0<1>:ud r3.0<1;1,0>:ud r4.0<2;1,0>:uw\n"
         "mach (2|M0) r16.0<1>:ud r3.0<1;1,0>:ud r4.0<1;1,0>:ud\n"
         "mov (1|M0) acc0.0<1>:f 10.0:f\n"
         "mac (1|M0) r17.0<1>:f r5.0<0;1,0>:f r5.0<0;1,0>:f\n");
    SET(3, uint32_t, 0xffffffff, 3);
    SET(4, uint32_t, 0x20000, 5);
    SET(5, float, 3);
    rig_finish();
    EXPECT(10, uint32_t, 0x1ffff, 8);
    EXPECT(11, uint32_t, 1, 0);
    EXPECT(12, uint32_t, 0xfffdffff, 0xfffffffe);
    EXPECT(13, uint32_t, 0, 1);
    EXPECT(14, int32_t, -1, 0);
    EXPECT(15, uint32_t, 0xfffe0000, 15);
    EXPECT(16, uint32_t, 0x1ffff, 0);
    EXPECT(17, float, 19);
}

TEST(bits_are_shifted_counted_and_combined)
{
    load("shl (1|M0) r10.0<1>:ud r3.0<0;1,0>:ud 36:w\n"
         "asr (1|M0) r10.1<1>:d r3.0<0;1,0>:d 4:w\n"
         "asr (1|M0) r10.2<1>:d r3.0<0;1,0>:ud 4:w\n"
         "rol (1|M0) r10.3<1>:ud r3.0<0;1,0>:ud 0x4:uw\n"
         "ror (1|M0) r10.8<1>:uw r3.0<0;1,0>:uw 0x8:uw\n"
         "and (1|M0) r10.5<1>:ud ~r3.0<0;1,0>:ud 0xFF:uw\n"
         "bfrev (1|M0) r10.6<1>:ud r3.0<0;1,0>:ud\n"
         "cbit (1|M0) r11.0<1>:ud r3.0<0;1,0>:ud\n"
         "fbl (1|M0) r11.1<1>:ud r3.0<0;1,0>:ud\n"
         "fbh (1|M0) r11.2<1>:ud r3.0<0;1,0>:d\n"
         "fbh (1|M0) r11.3<1>:ud r3.0<0;1,0>:ud\n"
         "lzd (2|M0) r11.4<1>:ud r1.0<1;1,0>:ud\n"
         "bfe (1|M0) r12.0<1>:d r1.4<0;0>:d r1.2<0;0>:d r3.0<0>:d\n"
         "bfe (1|M0) r12.1<1>:ud r1.4<0;0>:ud r1.2<0;0>:ud r3.0<0>:ud\n"
         "bfi1 (1|M0) r12.2<1>:ud r1.4<0;1,0>:ud r1.8<0;1,0>:ud\n"
         "bfi2 (1|M0) r12.3<1>:ud r12.2<0;0>:ud r1.7<0;0>:ud r3.0<0>:ud\n"
         "bfn.(s0&s1|~s0&s2) (1|M0) r12.4<1>:ud r1.15<0;0>:ud r1.5<0;0>:ud r3.0<0>:ud\n"
         "dp4a (1|M0) r12.5<1>:d r1.1<0;0>:d r3.0<0;0>:d r3.0<0>:ud\n"
         "shl (1|M0) r13.0<1>:uq r3.0<0;1,0>:ud 32:w\n");
    SET(3, uint32_t, 0xe0000128);
    rig_finish();
    EXPECT(10, uint32_t, 0x1280, 0xfe000012, 0x0e000012, 0x128e, 0x2801, 0xd7, 0x14800007);
    EXPECT(11, uint32_t, 6, 3, 3, 0, 32, 31);
    EXPECT(12, uint32_t, -6, 10, 0xf00, 0xe0000728, 0xe0000125, 1 + 40 * 40 + 1 - 32 * 224);
    EXPECT(13, uint64_t, 0xe000012800000000);
}

TEST(floats_keep_ieee_special_cases)
{
    load(IEEE_MODE "sel (4|M0) (lt)f0.0 r10.0<1>:f r3.0<1;1,0>:f 0.0:f\n"
                   "mov (4|M0) r11.0<1>:d r3.0<1;1,0>:f\n"
                   "mov (4|M0) r12.0<2>:uw r3.0<1;1,0>:f\n"
                   "mov (4|M0) (sat)r13.0<1>:f r3.0<1;1,0>:f\n"
                   "cmp (4|M0) (ne)f0.0 null<1>:f r3.0<1;1,0>:f r3.0<1;1,0>:f\n"
                   "cmp (4|M0) (ge)f1.0 null<1>:f r3.0<1;1,0>:f 0.0:f\n"
                   "mad (1|M0) r14.0<1>:f -r4.1<0;0>:f r4.0<0;0>:f r4.0<0>:f\n"
                   "rnde (1|M0) r14.1<1>:f r3.3<0;1,0>:f\n"
                   "rndd (1|M0) r14.2<1>:f r3.3<0;1,0>:f\n"
                   "frc (1|M0) r14.3<1>:f r3.3<0;1,0>:f\n"
                   "math.exp (1|M0) r14.4<1>:f r4.2<0;1,0>:f\n"
                   "math.log (1|M0) r14.5<1>:f r4.2<0;1,0>:f\n"
                   "math.rsqt (1|M0) r14.6<1>:f r4.2<0;1,0>:f\n");
    SET(3, float, NAN, -0.0F, 3e9F, -2.5F);
    SET(4, float, 1 + 0x1p-12F, 1 + 0x1p-11F, 4);
    rig_finish();
    EXPECT(10, float, 0, -0.0F, 0, -2.5F);
    EXPECT(11, int32_t, 0, 0, INT32_MAX, -2);
    EXPECT(12, uint32_t, 0, 0, UINT16_MAX, 0);
    EXPECT(13, float, 0, 0, 1, 0);
    EXPECT(14, float, 0x1p-24F, -2, -3, 0.5F, 16, 2, 0.5F);
    assert_int_equal(rig_flag(0), 1);
    assert_int_equal(rig_flag(1), 6);
}

TEST(cr0_sets_rounding_and_denormals)
{
    load("mul (1|M0) r10.0<1>:f r3.4<0;1,0>:f 1.0:f\n"
         "mov (1|M0) r10.1<1>:f r3.4<0;1,0>:f\n" IEEE_MODE
         "mul (1|M0) r10.2<1>:f r3.4<0;1,0>:f 1.0:f\n"
         "mov (4|M0) r11.0<1>:hf r3.0<1;1,0>:f\n"
         "(W) xor (1|M0) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x10:uw\n"
         "mov (4|M0) r12.0<1>:hf r3.0<1;1,0>:f\n"
         "mov (1|M0) r13.0<1>:f 16777217:d\n"
         "mov (1|M0) r14.0<1>:d r3.0<0;1,0>:f\n"
         "(W) xor (1|M0) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x1000:uw\n"
         "mov (1|M0) r14.1<1>:d r3.0<0;1,0>:f\n"
         "(W) xor (1|M0) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x1010:uw\n"
         "mov (1|M0) r13.1<1>:f 16777217:d\n");
    SET(3, float, 1 + 0x1p-11F, -70000, 0x1p-25F, 65520, 0x1p-140F);
    rig_finish();
    EXPECT(10, float, 0, 0x1p-140F, 0x1p-140F);
    EXPECT(11, uint16_t, 0x3c00, 0xfc00, 0, 0x7c00);
    EXPECT(12, uint16_t, 0x3c01, 0xfbff, 1, 0x7c00);
    EXPECT(13, float, 16777218.0F, 16777216.0F);
    EXPECT(14, int32_t, 1, 2);
}

TEST(half_multiply_add_rounds_once)
{
    /* 1.5 * 683 is 1024.5, a tie that the smallest half breaks. A float would lose it. */
    load(IEEE_MODE "mad (1|M0) r10.0<1>:hf r3.0<0;0>:hf r3.1<0;0>:hf r3.2<0>:hf\n");
    SET(3, uint16_t, 0x0001, 0x3e00, 0x6156);
    rig_finish();
    EXPECT(10, uint16_t, 0x6401);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(regions_pick_their_elements),
        cmocka_unit_test(all_sources_are_read_before_any_write),
        cmocka_unit_test(masks_and_predicates_choose_the_channels),
        cmocka_unit_test(indirect_operands_follow_the_address_register),
        cmocka_unit_test(integers_extend_by_their_own_type),
        cmocka_unit_test(the_accumulator_takes_carries_and_low_halves),
        cmocka_unit_test(bits_are_shifted_counted_and_combined),
        cmocka_unit_test(floats_keep_ieee_special_cases),
        cmocka_unit_test(cr0_sets_rounding_and_denormals),
        cmocka_unit_test(half_multiply_add_rounds_once),
    };
    return cmocka_run_group_tests(tests, NULL, rig_unload);
}
