/* Running both ways, stepping, breakpoints, watchpoints and work items. debugger-rig.h has the
 * kernel, which leaves 6 * i + 1 in out[i]. */
#include "tests/unit/debugger-rig.h"

#include "debugger/core/work-item.h"

static struct motion step_of(struct lane lane, enum step_kind kind)
{
    return (struct motion){.follows = true, .followed = lane, .step.kind = kind};
}

static struct stop go_back(void)
{
    return debugger_run_backwards(&debugger, &(struct motion){0});
}

static struct watchpoint *watch(enum watch_kind kind, struct lane owner)
{
    struct watchpoint *watchpoint = watchpoints_get(&debugger.watchpoints, kind, 0, 4, &(bool){0});
    watchpoint->is_enabled = true;
    watchpoint->owner = owner;
    watchpoint->launch_number = debugger.watchpoints.launch_number;
    return watchpoint;
}

TEST(a_breakpoint_stops_each_work_item_once_in_order_both_ways)
{
    rig_break(6);
    for (int item = 0; item < RIG_ITEMS; item++)
        rig_expect(rig_continue(), STOP_BREAKPOINT, item, 6);
    assert_int_equal(rig_out[47], 283);
    for (int item = RIG_ITEMS - 2; item >= 0; item--)
        rig_expect(go_back(), STOP_BREAKPOINT, item, 6);
    assert_int_equal(rig_out[47], 0);
    rig_expect(go_back(), STOP_LAUNCH_START, 0, 1);
}

TEST(the_front_end_tests_conditions)
{
    buffer_puts(&rig_break(5)->condition, "lane == 9");
    rig_lanes_that_meet_conditions = 1 << 9;
    for (int item = 9; item < RIG_ITEMS; item += 16)
        rig_expect(rig_continue(), STOP_BREAKPOINT, item, 5);
    assert_int_equal(rig_continue().reason, STOP_LAUNCH_END);
    assert_int_equal(rig_out[63], 379);
}

TEST(steps_go_through_calls_and_inlined_code_and_back)
{
    struct motion step = step_of(rig_run_to(2), STEP_LINE);
    static const uint32_t ahead[] = {3, 11, 21, 13, 4, 5, 6, 7},
                          behind[] = {6, 5, 13, 21, 11, 3, 2, 1};
    for (size_t i = 0; i < COUNT_OF(ahead); i++)
        rig_expect(debugger_run_forwards(&debugger, &step), STOP_STEP, 0, ahead[i]);
    for (size_t i = 0; i < COUNT_OF(behind); i++)
        rig_expect(debugger_run_backwards(&debugger, &step), STOP_STEP, 0, behind[i]);
    assert_int_equal(debugger_run_backwards(&debugger, &step).reason, STOP_ITEM_START);
}

TEST(only_the_followed_work_item_stops)
{
    struct motion motion = step_of((struct lane){1, 4}, STEP_NONE);
    rig_break(5);
    rig_expect(debugger_run_forwards(&debugger, &motion), STOP_BREAKPOINT, 20, 5);
    assert_int_equal(debugger_run_forwards(&debugger, &motion).reason, STOP_ITEM_END);
    assert_int_equal(rig_out[20], 121);
    assert_int_equal(rig_out[0], 0);
}

TEST(a_change_reaches_the_result_until_it_is_gone_back_past)
{
    struct lane lane = rig_run_to(6);
    struct storage x = {STORAGE_REGISTERS, .address = 20 * 64}, out = rig_storage_of_out(40);
    assert_true(debugger_write(&debugger, &x, &(int32_t){77}, 4));
    assert_true(debugger_write(&debugger, &out, &(int32_t){5}, 4));
    rig_break(7);
    rig_continue();
    assert_int_equal(rig_out[0], 77);
    assert_int_equal(rig_out[40], 5);
    rig_break(5);
    go_back();
    assert_int_equal(rig_integer(lane, 0, "x"), 0);
    assert_int_equal(rig_out[40], 0);
}

TEST(a_watched_element_names_its_writer)
{
    watch(WATCH_WRITES, (struct lane){0})->storage = rig_storage_of_out(37);
    struct stop stop = rig_continue();
    rig_expect(stop, STOP_WATCHPOINT, 37, 7);
    assert_int_equal(model_line_at(debugger.execution->model, stop.watchpoint->hit.offset)->line,
                     6);
    assert_int_equal(rig_out[37], 223);
    rig_expect(go_back(), STOP_WATCHPOINT, 37, 6);
    assert_int_equal(rig_out[37], 0);
}

TEST(a_watched_variable_is_followed_from_register_to_register)
{
    rig_run_to(2);
    struct frame frame = rig_frame((struct lane){0, 5}, 0);
    struct value x;
    assert_true(value_of_name(&frame, "x", &x));
    const struct tracked_variable *tracked = watch(WATCH_WRITES, frame.lane)->variable =
        tracking_add(&debugger.tracking, &x);
    assert_false(tracked->value.is_known);
    rig_expect(rig_continue(), STOP_WATCHPOINT, 5, 3);
    assert_memory_equal(tracked->value.bytes, &(int32_t){15}, 4);
    rig_expect(rig_continue(), STOP_WATCHPOINT, 5, 6);
    assert_memory_equal(tracked->value.bytes, &(int32_t){31}, 4);
    assert_int_equal(rig_continue().reason, STOP_LAUNCH_END);
}

TEST(any_work_item_can_be_reached)
{
    struct lane here = rig_run_to(5);
    struct goal goal;
    assert_int_equal(work_item_find(&debugger, here, (uint64_t[3]){7}, &goal), WORK_ITEM_IN_FLIGHT);
    static const uint64_t items[] = {50, 3};
    for (size_t i = 0; i < COUNT_OF(items); i++) {
        assert_int_equal(work_item_find(&debugger, here, (uint64_t[3]){items[i]}, &goal),
                         WORK_ITEM_REACHABLE);
        assert_int_equal(goal.is_past, i == 1);
        struct stop stop = debugger_travel(&debugger, &goal);
        rig_expect(stop, STOP_GOAL, items[i], 5);
        assert_int_equal(rig_integer(here = stop.lane, 0, "x"), 3 * items[i]);
    }
}

static struct lane travel(struct lane here, uint64_t item)
{
    struct goal goal;
    work_item_find(&debugger, here, (uint64_t[3]){item}, &goal);
    return debugger_travel(&debugger, &goal).lane;
}

TEST(changes_outlive_going_back_to_a_work_item)
{
    struct lane here = rig_run_to(6);
    struct storage x = {STORAGE_REGISTERS, .address = 20 * 64};
    assert_true(debugger_write(&debugger, &x, &(int32_t){77}, 4));
    here = travel(here, 32);
    assert_true(debugger_write(&debugger, &x, &(int32_t){88}, 4));
    here = travel(travel(here, 50), 0);
    assert_int_equal(rig_integer(here, 0, "x"), 77);
    assert_int_equal(rig_out[32], 0);
    assert_int_equal(rig_continue().reason, STOP_LAUNCH_END);
    assert_int_equal(rig_out[0], 77);
    assert_int_equal(rig_out[32], 88);
}

TEST(the_end_of_a_launch_has_its_results_and_its_history)
{
    rig_break(5);
    rig_expect(debugger_run_to_launch_end(&debugger), STOP_BEFORE_LAUNCH_END, 48, 7);
    assert_int_equal(rig_out[63], 379);
    rig_expect(go_back(), STOP_BREAKPOINT, 63, 5);
    assert_int_equal(rig_out[63], 0);
}

TEST(history_ends_at_its_limit)
{
    debugger.history.limit = 1;
    struct lane here = rig_run_to(5);
    struct goal goal;
    work_item_find(&debugger, here, (uint64_t[3]){50}, &goal);
    here = debugger_travel(&debugger, &goal).lane;
    assert_int_equal(work_item_find(&debugger, here, (uint64_t[3]){3}, &goal), WORK_ITEM_FORGOTTEN);
    assert_int_equal(go_back().reason, STOP_HISTORY_CUT);
}

TEST(a_fault_stops_at_its_work_item_with_a_report)
{
    rig_run_to(6);
    struct storage i = {STORAGE_REGISTERS, .address = 10 * 64 + 2 * 4};
    assert_true(debugger_write(&debugger, &i, &(int32_t){1000}, 4));
    struct stop stop = rig_continue();
    rig_expect(stop, STOP_FAULT, 2, 6);
    assert_int_equal(stop.fault_kind, EMU_FAULT_ACCESS);
    assert_non_null(strstr(debugger.fault.message, "in work item (2)"));
}

TEST(going_back_can_be_interrupted)
{
    rig_run_to(5);
    rig_interrupts = true;
    assert_int_equal(go_back().reason, STOP_INTERRUPT);
}

TEST(hardware_threads_stop_whole_and_can_be_held)
{
    struct thread_action actions[2] = {[1].runs = true};
    rig_break(5);
    rig_expect(debugger_run_threads(&debugger, actions), STOP_BREAKPOINT, 16, 5);
    actions[1].step.kind = STEP_INSTRUCTION;
    rig_expect(debugger_run_threads(&debugger, actions), STOP_STEP, 16, 6);
    actions[1].step.kind = STEP_NONE;
    assert_int_equal(debugger_run_threads(&debugger, actions).reason, STOP_HELD);
    actions[0].runs = true;
    rig_expect(debugger_run_threads(&debugger, actions), STOP_BREAKPOINT, 0, 5);
    rig_expect(debugger_run_threads(&debugger, actions), STOP_BREAKPOINT, 32, 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_breakpoint_stops_each_work_item_once_in_order_both_ways),
        RIG_TEST(the_front_end_tests_conditions),
        RIG_TEST(steps_go_through_calls_and_inlined_code_and_back),
        RIG_TEST(only_the_followed_work_item_stops),
        RIG_TEST(a_change_reaches_the_result_until_it_is_gone_back_past),
        RIG_TEST(a_watched_element_names_its_writer),
        RIG_TEST(a_watched_variable_is_followed_from_register_to_register),
        RIG_TEST(any_work_item_can_be_reached),
        RIG_TEST(changes_outlive_going_back_to_a_work_item),
        RIG_TEST(the_end_of_a_launch_has_its_results_and_its_history),
        RIG_TEST(history_ends_at_its_limit),
        RIG_TEST(a_fault_stops_at_its_work_item_with_a_report),
        RIG_TEST(going_back_can_be_interrupted),
        RIG_TEST(hardware_threads_stop_whole_and_can_be_held),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
