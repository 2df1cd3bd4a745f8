/* Branches, calls, barriers, refusals, and the ways in which a debugger stops a thread. */
#include "tests/unit/emulator-rig.h"

/* No instruction is compacted. */
#define AT(index) ((index)*16)

#define BARRIER                                                                                    \
    "(W) send.gtwy (1|M0) null r100 null:0 0x0 0x02000004\n"                                       \
    "(W) sync.bar 0x0\n"

static const char if_else[] = "cmp (16|M0) (lt)f0.0 null<1>:d r1.0<1;1,0>:d 2:w\n"
                              "(~f0.0) goto (16|M0) ELSE ELSE\n"
                              "mov (16|M0) r10.0<1>:d 1:w\n"
                              "goto (16|M0) ELSE END\n"
                              "ELSE:\n join (16|M0) END\n"
                              "mov (16|M0) r10.0<1>:d 2:w\n"
                              "END:\n join (16|M0) NEXT\n"
                              "NEXT:\n add (16|M0) r10.0<1>:d r10.0<1;1,0>:d 10:w\n";

/* Lane n calls n + 1 deep, and counts in r10 on the way back. Links are stacked from r20. */
static const char recursion[] =
    "(W) mov (1|M0) a0.0<1>:uw 0x500:uw\n"
    "call (16|M0) r127.0 F\n" END_THREAD "F:\n (W) mov (2|M0) r[a0.0]<1>:ud r127.0<1;1,0>:ud\n"
    "(W) add (1|M0) a0.0<1>:uw a0.0<0;1,0>:uw 0x8:uw\n"
    "add (16|M0) (lt)f0.0 r1.0<1>:d r1.0<1;1,0>:d -1:w\n"
    "(f0.0) goto (16|M0) OUT OUT\n"
    "call (16|M0) r127.0 F\n"
    "OUT:\n join (16|M0) NEXT\n"
    "NEXT:\n add (16|M0) r10.0<1>:d r10.0<1;1,0>:d 1:w\n"
    "(W) add (1|M0) a0.0<1>:uw a0.0<0;1,0>:uw -8:w\n"
    "(W) mov (2|M0) r127.0<1>:ud r[a0.0]<1;1,0>:ud\n"
    "ret (16|M0) r127.0\n";

static enum emu_stop run(struct emu_control control)
{
    return emu_thread_run(rig.thread, &control, &rig.fault);
}

static void expect_lane(unsigned lane, uint32_t offset, unsigned depth)
{
    unsigned actual_depth;
    assert_int_equal(emu_thread_lane_ip(rig.thread, lane, &actual_depth), offset);
    assert_int_equal(actual_depth, depth);
}

TEST(lanes_part_and_meet_again)
{
    rig_load(if_else, 0xf, 1);
    rig_finish();
    EXPECT(10, int32_t, 11, 11, 12, 12, 0);
    rig_load(if_else, 0x3, 1);
    rig_finish();
    EXPECT(10, int32_t, 11, 11, 0);
    rig_load(if_else, 0x4, 1);
    rig_finish();
    EXPECT(10, int32_t, 0, 0, 12, 0);
}

TEST(each_lane_loops_its_own_number_of_times)
{
    rig_load("LOOP:\n add (32|M0) r10.0<1>:d r10.0<1;1,0>:d r1.0<1;1,0>:d\n"
             "add (32|M0) (gt)f0.0 r1.0<1>:d r1.0<1;1,0>:d -1:w\n"
             "(f0.0) goto.b (32|M0) END LOOP\n"
             "END:\n add (32|M0) r10.0<1>:d r10.0<1;1,0>:d 1000:w\n",
             0x8000001f, 1);
    rig_finish();
    EXPECT(10, int32_t, 1000, 1001, 1003, 1006, 1010, 0);
    EXPECT_AT((int32_t *)rig_register(11) + 15, int32_t, 1496);
}

TEST(outer_lanes_sleep_through_a_recursive_call)
{
    rig_load(recursion, 0xf, 1);
    rig_finish();
    EXPECT(10, int32_t, 1, 2, 3, 4, 0);
    EXPECT(20, uint32_t, RIG_CODE + AT(2), 0xf, RIG_CODE + AT(8), 0xf, RIG_CODE + AT(8), 0xe);
}

TEST(calls_can_be_seen_from_outside)
{
    rig_load(recursion, 0xf, 1);
    for (int i = 0; i < 3; i++)
        assert_int_equal(run((struct emu_control){.stop_in_calls = true}), EMU_STOP_CALL);
    unsigned count;
    const struct emu_call *calls = emu_thread_calls(rig.thread, &count);
    assert_int_equal(count, 3);
    EXPECT_AT(calls, struct emu_call, {AT(3), AT(2), 0xf}, {AT(3), AT(8), 0xe},
              {AT(3), AT(8), 0xc});
    expect_lane(0, AT(8), 1);
    expect_lane(1, AT(8), 2);
    expect_lane(2, AT(3), 3);
}

TEST(a_call_may_go_through_a_register)
{
    rig_load("calla (16|M0) r127.0 r3.0\n" END_THREAD "mov (16|M0) r10.0<1>:d 5:w\n"
             "ret (16|M0) r127.0\n",
             1, 1);
    SET(3, uint32_t, RIG_CODE + AT(2));
    rig_finish();
    EXPECT(10, int32_t, 5);
    rig_load("calla (16|M0) r127.0 r3.0\n", 1, 1);
    rig_expect_fault(EMU_FAULT_INSTRUCTION, "calla to 0x0, where no instruction");
}

TEST(marks_and_budgets_stop_a_thread)
{
    uint8_t marks[AT(9) / EMU_CODE_ALIGNMENT] = {[AT(2) / 8] = 1, [AT(6) / 8] = 1};
    rig_load(if_else, 0xf, 1);
    for (int i = 0; i < 2; i++) {
        assert_int_equal(run((struct emu_control){.marks = marks}), EMU_STOP_MARK);
        assert_int_equal(emu_thread_ip(rig.thread), AT(2));
    }
    assert_int_equal(emu_thread_active_lanes(rig.thread), 0x3);
    expect_lane(3, AT(4), 0);
    assert_int_equal(run((struct emu_control){.marks = marks, .leave_mark = true}), EMU_STOP_MARK);
    assert_int_equal(emu_thread_active_lanes(rig.thread), 0xf);
    assert_int_equal(run((struct emu_control){.budget = 1}), EMU_STOP_BUDGET);
    assert_int_equal(emu_thread_ip(rig.thread), AT(7));
    assert_string_equal(emu_program_text(rig.program, AT(7)),
                        "add (16|M0) r10.0<1>:d r10.0<1;1,0>:d 10:w");
    assert_null(emu_program_text(rig.program, AT(7) + 8));
    assert_int_equal(run((struct emu_control){0}), EMU_STOP_DONE);
    assert_int_equal(emu_thread_state(rig.thread), EMU_THREAD_DONE);

    rig_load("LOOP:\n (W) jmpi LOOP\n", 1, 1);
    assert_int_equal(emu_group_run(rig.group, 1000, &rig.fault), EMU_STOP_BUDGET);
}

TEST(a_barrier_waits_for_every_thread)
{
    rig_load("(W) send.slm (1|M0) null r100 null:0 0x0 0x02000508\n" BARRIER
             "(W) send.slm (1|M0) r10 r100 null:0 0x0 0x02100500\n" BARRIER
             "(W) send.slm (1|M0) null r100 null:0 0x0 0x02000508\n" BARRIER
             "(W) send.slm (1|M0) r11 r100 null:0 0x0 0x02100500\n",
             1, 3);
    assert_int_equal(run((struct emu_control){0}), EMU_STOP_BARRIER);
    assert_int_equal(emu_thread_state(rig.thread), EMU_THREAD_AT_BARRIER);
    assert_int_equal(emu_thread_ip(rig.thread), AT(2));
    rig_finish();
    EXPECT(10, int32_t, 3);
    EXPECT(11, int32_t, 6);
}

TEST(barriers_and_the_end_count_against_the_budget)
{
    rig_load("nop\n" BARRIER, 1, 2);
    struct emu_control control = {.budget = 100};
    assert_int_equal(emu_thread_run(rig.thread, &control, &rig.fault), EMU_STOP_BARRIER);
    assert_int_equal(control.budget, 100 - 3);
    struct emu_thread *second = emu_group_thread(rig.group, 1);
    assert_int_equal(emu_thread_run(second, &control, &rig.fault), EMU_STOP_DONE);
    assert_int_equal(control.budget, 100 - 3 - 4);

    rig_load("nop\n" BARRIER, 1, 2);
    assert_int_equal(run((struct emu_control){.budget = 3}), EMU_STOP_BARRIER);
}

TEST(a_snapshot_brings_back_calls_and_waiting_lanes)
{
    struct error error;
    rig_load(recursion, 0xf, 1);
    for (int i = 0; i < 3; i++)
        run((struct emu_control){.stop_in_calls = true});
    struct emu_snapshot *snapshot = emu_group_save(rig.group, &error);
    assert_in_range(emu_snapshot_size(snapshot), 128 * 64, 2 * 128 * 64);
    for (int i = 0; i < 2; i++) {
        rig_finish();
        EXPECT(10, int32_t, 1, 2, 3, 4, 0);
        emu_group_destroy(rig.group);
        rig.group = emu_group_create(&rig.setup, &error);
        emu_group_restore(rig.group, snapshot);
        rig.thread = emu_group_thread(rig.group, 0);
        EXPECT(10, int32_t, 0, 0, 0, 0);
        expect_lane(1, AT(8), 2);
    }
    emu_snapshot_destroy(snapshot);
}

TEST(a_snapshot_brings_back_a_half_finished_barrier)
{
    struct error error;
    rig_load(BARRIER, 1, 2);
    assert_int_equal(run((struct emu_control){0}), EMU_STOP_BARRIER);
    struct emu_snapshot *snapshot = emu_group_save(rig.group, &error);
    rig_finish();
    emu_group_restore(rig.group, snapshot);
    emu_snapshot_destroy(snapshot);
    assert_int_equal(emu_thread_state(rig.thread), EMU_THREAD_AT_BARRIER);
    rig_finish();
}

TEST(a_barrier_that_a_thread_skips_is_reported)
{
    rig_load("(W) cmp (1|M0) (eq)f0.0 null<1>:d r0.0<0;1,0>:d 0:w\n"
             "(W&f0.0) jmpi END\n" BARRIER "END:\n",
             1, 2);
    rig_expect_fault(EMU_FAULT_DEADLOCK, "barrier");
    assert_int_equal(rig.fault.thread, 1);
    assert_int_equal(rig.fault.offset, AT(2));
}

TEST(what_is_not_known_faults_by_name_when_reached)
{
    static const struct {
        const char *text, *cause;
    } cases[] = {
        {"dpas.8x8 (16|M0) r10:hf r10:hf r20:bf r30:bf\n", "cannot emulate the operands in dpas"},
        {"dpas.8x8 (16|M0) r250:f r10:f r20:bf r30:bf\n", "cannot emulate r250:f in dpas"},
        {"illegal\n", "unknown instruction illegal"},
        {"mov (1|M0) r10.0<1>:d dbg0.0<0;1,0>:ud\n", "cannot emulate dbg0.0"},
        {"add (16|M0) (ov)f0.0 r3.0<1>:f r3.0<1;1,0>:f 1.0:f\n", "cannot emulate the operands"},
        {"mov (32|M0) r255.0<1>:d 1:w\n", "cannot emulate r255.0"},
        {"send.tgm (16|M0) r3 r4 null:0 0x0 0x02101502\n",
         "unknown message 0x2101502 for an image"},
        {"send.ugm (16|M0) r3 r4 null:0 0x0 0x0210051B\n", "unknown message in send.ugm"},
        {"ret (16|M0) r127.0\n", "no call to return from"},
        {"F:\n call (16|M0) r127.0 F\n", "nested more than 1024 deep"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        rig_load(cases[i].text, 1, 1);
        rig_expect_fault(EMU_FAULT_INSTRUCTION, cases[i].cause);
        assert_int_equal(rig.fault.offset, 0);
    }
    rig_load("(W) jmpi END\nillegal\nEND:\n", 1, 1);
    rig_finish();
}

TEST(bytes_that_are_no_code_fault)
{
    rig_load_code((uint32_t[]){0x7f, 0, 0, 0}, 16);
    rig_expect_fault(EMU_FAULT_INSTRUCTION, "unknown instruction undecodable");
    /* A nop: cut short, and then with nothing after it. */
    rig_load_code((uint32_t[]){0x60, 0, 0, 0}, 12);
    rig_expect_fault(EMU_FAULT_INSTRUCTION, "unknown instruction undecodable");
    rig_load_code((uint32_t[]){0x60, 0, 0, 0}, 16);
    rig_expect_fault(EMU_FAULT_INSTRUCTION, "ran past the end");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lanes_part_and_meet_again),
        cmocka_unit_test(each_lane_loops_its_own_number_of_times),
        cmocka_unit_test(outer_lanes_sleep_through_a_recursive_call),
        cmocka_unit_test(calls_can_be_seen_from_outside),
        cmocka_unit_test(a_call_may_go_through_a_register),
        cmocka_unit_test(marks_and_budgets_stop_a_thread),
        cmocka_unit_test(a_barrier_waits_for_every_thread),
        cmocka_unit_test(barriers_and_the_end_count_against_the_budget),
        cmocka_unit_test(a_snapshot_brings_back_calls_and_waiting_lanes),
        cmocka_unit_test(a_snapshot_brings_back_a_half_finished_barrier),
        cmocka_unit_test(a_barrier_that_a_thread_skips_is_reported),
        cmocka_unit_test(what_is_not_known_faults_by_name_when_reached),
        cmocka_unit_test(bytes_that_are_no_code_fault),
    };
    return cmocka_run_group_tests(tests, NULL, rig_unload);
}
