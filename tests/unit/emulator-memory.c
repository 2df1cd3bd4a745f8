/* Loads, stores and atomic operations in each kind of memory. Each descriptor's comment is what
 * iga64 calls it. */
#include "tests/unit/emulator-rig.h"

#define LOAD "send.ugm (16|M0) r10 r4 null:0 0x0 0x04100580\n" /* load.ugm.d32.a64 */
#define STORE "send.ugm (16|M0) null r4 r1:1 0x0 0x04000584\n" /* store.ugm.d32.a64 */

static const void *memory_of(unsigned thread, enum emu_space space)
{
    size_t size;
    return emu_thread_view(emu_group_thread(rig.group, thread), space, &size);
}

TEST(components_go_to_registers_of_their_own)
{
    rig_load("send.ugm (16|M0) r10 r4 null:0 0x0 0x04201580\n"    /* load.ugm.d32x2.a64 */
             "send.ugm (16|M0) r12 r4 null:0 0x0 0x04100980\n"    /* load.ugm.d8u32.a64 */
             "send.ugm (16|M0) r13 r4 null:0 0x0 0x0420A582\n"    /* load_quad.ugm.d32.yw.a64 */
             "(W) send.ugm (1|M0) r15 r4 null:0 0x0 0x0210B580\n" /* load.ugm.d32x4t.a64 */
             "send.ugm (16|M0) null r4 r1:1 0x0 0x04000B84\n",    /* store.ugm.d16u32.a64 */
             0x5, 1);
    for (uint32_t i = 0; i < 8; i++)
        rig.buffer[i] = 0x10100 + i;
    SET(4, uint64_t, RIG_BUFFER + 16, 0, RIG_BUFFER + 4);
    SET(12, uint32_t, UINT32_MAX, 77);
    rig_finish();
    EXPECT(10, uint32_t, 0x10104, 0, 0x10101);
    EXPECT(11, uint32_t, 0x10105, 0, 0x10102);
    EXPECT(12, uint32_t, 4, 77, 1);
    EXPECT(13, uint32_t, 0x10105, 0, 0x10102);
    EXPECT(14, uint32_t, 0x10107, 0, 0x10104);
    EXPECT(15, uint32_t, 0x10104, 0x10105, 0x10106, 0x10107, 0);
    EXPECT_AT(rig.buffer, uint32_t, 0x10100, 0x10002, 0x10102, 0x10103, 0x10000);
}

TEST(each_thread_has_its_own_private_and_scratch_memory)
{
    rig_load("(W) mov (1|M0) r4.0<1>:uq 0x200008:ud\n"
             "(W) add (1|M0) r5.0<1>:d r0.0<0;1,0>:d 7:w\n"
             "(W) send.ugm (1|M0) null r4 r5:1 0x0 0x02008584\n"   /* store.ugm.d32x1t.a64 */
             "(W) send.ugm (1|M0) null r6 r5:1 a0.2 0x4200D504\n", /* store.ugm.d32x16t.a32.ss */
             1, 2);
    rig_finish();
    for (unsigned thread = 0; thread < 2; thread++) {
        EXPECT_AT(memory_of(thread, EMU_SPACE_PRIVATE), uint32_t, 0, 0, 7 + thread);
        EXPECT_AT(memory_of(thread, EMU_SPACE_SCRATCH), uint32_t, 7 + thread, 0);
    }
}

static void expect_in_every_store(uint32_t first, uint32_t second)
{
    for (enum emu_space space = EMU_SPACE_PRIVATE; space <= EMU_SPACE_SCRATCH; space++)
        EXPECT_AT(memory_of(0, space), uint32_t, first, second);
}

/* r5.0 goes to offset r6.0 of each. */
#define STORE_EVERYWHERE                                                                           \
    "(W) add (1|M0) r4.0<1>:uq r6.0<0;1,0>:ud 0x200000:ud\n"                                       \
    "(W) send.ugm (1|M0) null r4 r5:1 0x0 0x02008584\n"                                            \
    "(W) send.ugm (1|M0) null r6 r5:1 a0.2 0x42008504\n"                                           \
    "(W) send.slm (1|M0) null r6 r5:1 0x0 0x02008504\n"

TEST(a_group_finds_nothing_that_another_left)
{
    rig_load(STORE_EVERYWHERE, 1, 1);
    SET(5, uint32_t, 9);
    SET(6, uint32_t, 4);
    rig_finish();
    expect_in_every_store(0, 9);
    size_t size;
    emu_thread_memory(rig.thread, EMU_SPACE_PRIVATE, &size)[RIG_SIZE - 1] = 1;
    emu_group_start(rig.group, (uint32_t[]){1}, 1);
    expect_in_every_store(0, 0);
    assert_int_equal(emu_thread_view(rig.thread, EMU_SPACE_PRIVATE, &size)[RIG_SIZE - 1], 0);
}

TEST(a_snapshot_brings_back_every_store)
{
    struct error error;
    rig_load(STORE_EVERYWHERE "(W) mov (1|M0) r6.0<1>:d 4:w\n" STORE_EVERYWHERE, 1, 1);
    SET(5, uint32_t, 9);
    emu_thread_run(rig.thread, &(struct emu_control){.budget = 4}, &rig.fault);
    struct emu_snapshot *snapshot = emu_group_save(rig.group, &error);
    rig_finish();
    expect_in_every_store(9, 9);
    emu_group_restore(rig.group, snapshot);
    expect_in_every_store(9, 0);
    emu_group_start(rig.group, (uint32_t[]){1}, 1);
    expect_in_every_store(0, 0);
    emu_snapshot_destroy(snapshot);
}

TEST(atomic_operations_take_lanes_in_order)
{
    rig_load("send.ugm (16|M0) r10 r4 r6:1 0x0 0x0410058C\n"     /* atomic_iadd.ugm.d32.a64 */
             "send.ugm (16|M0) r11 r4 r6:1 0x0 0x0410058E\n"     /* atomic_smin.ugm.d32.a64 */
             "send.ugm (16|M0) r12 r4 r6:2 0x0 0x04100592\n"     /* atomic_icas.ugm.d32.a64 */
             "send.slm (16|M0) r13 r8 r9:1 0x0 0x02100513\n"     /* atomic_fadd.slm.d32.a32 */
             "(W) send.dc1 (1|M0) r14 r4 r1:1 0x0 0x0414A4FF\n", /* a64 atomic int32 store */
             0x7, 1);
    SET(4, uint64_t, RIG_BUFFER, RIG_BUFFER, RIG_BUFFER);
    SET(6, int32_t, 5, -9, 20);
    SET(7, int32_t, 1, 20, 3);
    SET(8, uint32_t, 0x10000004, 0x10000004, 4);
    SET(9, float, 0.5F, 2, 4);
    rig_finish();
    EXPECT(10, int32_t, 0, 5, -4);
    EXPECT(11, int32_t, 16, 5, -9);
    EXPECT(12, int32_t, -9, -9, 20);
    EXPECT(13, float, 0, 0.5F, 2.5F);
    EXPECT(14, int32_t, 3);
    EXPECT_AT(memory_of(0, EMU_SPACE_LOCAL), float, 0, 6.5F);
    assert_int_equal(rig.buffer[0], 0);
}

TEST(a_fault_names_its_lane_and_changes_nothing)
{
    rig_load(STORE, 0x6, 1);
    SET(4, uint64_t, 0, RIG_BUFFER, RIG_BUFFER + RIG_SIZE - 3);
    rig_expect_fault(EMU_FAULT_ACCESS, "write of 4 bytes at 0x1000fd, outside every allocation");
    assert_int_equal(rig.fault.lane, 2);
    assert_int_equal(rig.fault.access.address, RIG_BUFFER + RIG_SIZE - 3);
    assert_true(rig.fault.access.writes && !rig.fault.access.reads);
    assert_int_equal(emu_thread_ip(rig.thread), 0);
    assert_int_equal(rig.buffer[0], 0);
}

TEST(every_kind_of_memory_has_bounds)
{
    static const struct {
        const char *text;
        uint64_t last_good, first_bad;
        const char *cause;
    } cases[] = {
        {LOAD, RIG_BUFFER, RIG_BUFFER - 1, "outside every allocation"},
        {LOAD, RIG_PRIVATE + 252, RIG_PRIVATE + 253, "outside every allocation"},
        {LOAD, RIG_BUFFER, UINT64_MAX - 1, "outside every allocation"},
        {"send.slm (16|M0) r10 r4 null:0 0x0 0x02100500\n", 252, 253, "outside local memory"},
        {"(W) send.ugm (1|M0) r10 r4 null:0 a0.2 0x4210D500\n", 192, 224, "scratch"},
        {"send.ugm (16|M0) r10 r4 null:0 0x0 0x62100500\n", 60, 64, "outside its buffer"},
        {"send.ugm (16|M0) null r4 null:0 0x0 0x04000588\n", RIG_BUFFER, RIG_BUFFER + 2, "aligned"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        rig_load(cases[i].text, 1, 1);
        SET(4, uint64_t, cases[i].last_good);
        rig_finish();
        rig_load(cases[i].text, 1, 1);
        SET(4, uint64_t, cases[i].first_bad);
        rig_expect_fault(EMU_FAULT_ACCESS, cases[i].cause);
    }
}

TEST(memory_that_was_unmapped_is_out_of_reach)
{
    rig_load(LOAD LOAD, 1, 1);
    SET(4, uint64_t, RIG_BUFFER);
    struct emu_control one = {.budget = 1};
    assert_int_equal(emu_thread_run(rig.thread, &one, &rig.fault), EMU_STOP_BUDGET);
    emu_memory_unmap(rig.memory, RIG_BUFFER);
    rig_expect_fault(EMU_FAULT_ACCESS, "read of 4 bytes");
}

static bool watch_second_word(void *context, struct emu_thread *thread, unsigned lane,
                              const struct emu_access *access)
{
    (void)thread;
    assert_int_equal(rig.buffer[1], 0);
    *(uint32_t *)context |= 1U << lane;
    return access->writes && access->address == RIG_BUFFER + 4;
}

TEST(an_observer_sees_each_access_before_it_happens)
{
    uint32_t lanes = 0;
    struct emu_control control = {.observe = watch_second_word, .context = &lanes};
    rig_load(LOAD STORE LOAD, 0x6, 1);
    SET(4, uint64_t, 0, RIG_BUFFER + 4, RIG_BUFFER + 8);
    assert_int_equal(emu_thread_run(rig.thread, &control, &rig.fault), EMU_STOP_OBSERVER);
    assert_int_equal(emu_thread_ip(rig.thread), 32);
    assert_int_equal(lanes, 0x6);
    EXPECT_AT(rig.buffer, uint32_t, 0, 1, 2);
}

static bool count_access(void *context, struct emu_thread *thread, unsigned lane,
                         const struct emu_access *access)
{
    (void)thread;
    (void)lane;
    *(unsigned *)context += access->writes ? 10 : 1;
    return false;
}

TEST(an_observer_is_told_only_what_it_asks_for)
{
    static const unsigned cases[][2] = {
        {0, 33},
        {EMU_OBSERVE_WRITES(EMU_SPACE_GLOBAL), 20},
        {EMU_OBSERVE_READS(EMU_SPACE_PRIVATE), 1},
        {EMU_OBSERVE_READS(EMU_SPACE_GLOBAL) | EMU_OBSERVE_WRITES(EMU_SPACE_PRIVATE), 12},
        {EMU_OBSERVE_WRITES(EMU_SPACE_LOCAL), 0},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        unsigned count = 0;
        struct emu_control control = {
            .observe = count_access, .context = &count, .observed = cases[i][0]};
        rig_load(LOAD STORE, 0x7, 1);
        SET(4, uint64_t, RIG_BUFFER, RIG_PRIVATE, RIG_BUFFER + 8);
        assert_int_equal(emu_thread_run(rig.thread, &control, &rig.fault), EMU_STOP_DONE);
        assert_int_equal(count, cases[i][1]);
    }
}

TEST(regions_may_touch_but_not_overlap)
{
    struct error error;
    struct emu_memory *memory = emu_memory_create();
    assert_true(emu_memory_map(memory, (struct emu_region){200, 100, NULL}, &error));
    assert_true(emu_memory_map(memory, (struct emu_region){100, 100, NULL}, &error));
    assert_false(emu_memory_map(memory, (struct emu_region){50, 51, NULL}, &error));
    assert_false(emu_memory_map(memory, (struct emu_region){299, 1, NULL}, &error));
    assert_false(emu_memory_map(memory, (struct emu_region){400, UINT64_MAX, NULL}, &error));
    assert_int_equal(emu_memory_find(memory, 199)->address, 100);
    assert_int_equal(emu_memory_find(memory, 200)->address, 200);
    assert_null(emu_memory_find(memory, 99));
    assert_null(emu_memory_find(memory, 300));
    emu_memory_destroy(memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(components_go_to_registers_of_their_own),
        cmocka_unit_test(each_thread_has_its_own_private_and_scratch_memory),
        cmocka_unit_test(atomic_operations_take_lanes_in_order),
        cmocka_unit_test(a_fault_names_its_lane_and_changes_nothing),
        cmocka_unit_test(every_kind_of_memory_has_bounds),
        cmocka_unit_test(memory_that_was_unmapped_is_out_of_reach),
        cmocka_unit_test(an_observer_sees_each_access_before_it_happens),
        cmocka_unit_test(an_observer_is_told_only_what_it_asks_for),
        cmocka_unit_test(a_group_finds_nothing_that_another_left),
        cmocka_unit_test(a_snapshot_brings_back_every_store),
        cmocka_unit_test(regions_may_touch_but_not_overlap),
    };
    return cmocka_run_group_tests(tests, NULL, rig_unload);
}
