/* Breakpoints and steps as the user states them. debugger-rig.h has the kernel. */
#include "tests/unit/debugger-rig.h"

#include "debugger/core/source-level/move.h"
#include "debugger/core/source-level/places.h"

static struct triggers triggers = {.debugger = &debugger};
static struct buffer logged;
static struct arrival arrival;

static uint32_t test_condition(void *context, const struct buffer *condition, unsigned thread,
                               uint32_t lanes)
{
    (void)context;
    return triggers_test(&triggers, condition, thread, lanes);
}

static void log_text(void *context, const char *text)
{
    (void)context;
    buffer_puts(&logged, text);
}

static int begin(void **state)
{
    rig_begin(state);
    debugger.front_end.test_condition = test_condition;
    arrival = (struct arrival){0};
    return 0;
}

static int end(void **state)
{
    rig_end(state);
    triggers_deinit(&triggers);
    buffer_deinit(&logged);
    return 0;
}

/* In place of all others on lines. */
static struct trigger *break_at(uint32_t line, const char *condition, const char *hit_rule,
                                const char *message)
{
    triggers_begin_change(&triggers, TRIGGER_LINE, "/src/k.py");
    struct trigger *trigger =
        triggers_add(&triggers, &(struct trigger_wish){TRIGGER_LINE, "/src/k.py", line,
                                                       WATCH_WRITES, condition, hit_rule, message});
    triggers_end_change(&triggers);
    return trigger;
}

/* Gives the line that the user sees; 0 at the end of the launch. */
static uint32_t go(enum move_kind kind, bool is_backwards)
{
    struct move move = {kind, is_backwards, arrival.stop.lane,
                        .hidden_frames = arrival.hidden_frames};
    arrival = move_make(&triggers, &move, log_text);
    return arrival.stop.reason == STOP_LAUNCH_END
               ? 0
               : rig_frame(arrival.stop.lane, arrival.hidden_frames).source.line;
}

static void expect_lines(enum move_kind kind, bool is_backwards, const uint32_t *lines)
{
    for (; *lines; lines++)
        assert_int_equal(go(kind, is_backwards), *lines);
}

TEST(steps_go_over_calls_and_back)
{
    break_at(2, "i == 40", "", "");
    assert_int_equal(go(MOVE_CONTINUE, false), 2);
    expect_lines(MOVE_OVER, false, (uint32_t[]){3, 4, 5, 0});
    assert_int_equal(rig_integer(arrival.stop.lane, 0, "x"), 120);
    expect_lines(MOVE_OVER, true, (uint32_t[]){4, 3, 2, 0});
    rig_expect(arrival.stop, STOP_BREAKPOINT, 40, 2);
    expect_lines(MOVE_OVER, false, (uint32_t[]){3, 4, 5, 6, 7, 0});
    assert_int_equal(go(MOVE_OVER, false), 0);
    assert_int_equal(rig_out[63], 379);
}

TEST(a_line_that_begins_with_an_inlined_call_is_shown_before_the_call)
{
    break_at(3, "", "", "");
    go(MOVE_CONTINUE, false);
    expect_lines(MOVE_INTO, false, (uint32_t[]){11, 12, 21, 13, 0});
    expect_lines(MOVE_OVER, true, (uint32_t[]){12, 0});
    expect_lines(MOVE_OVER, false, (uint32_t[]){13, 0});
    expect_lines(MOVE_OVER, true, (uint32_t[]){12, 11, 3, 0});
    expect_lines(MOVE_INTO, false, (uint32_t[]){11, 12, 21, 0});
    expect_lines(MOVE_OUT, false, (uint32_t[]){13, 4, 0});
}

TEST(a_log_point_does_not_end_a_step_and_logs_only_forwards)
{
    break_at(3, "", "", "");
    go(MOVE_CONTINUE, false);
    break_at(13, "", "", "{{y}} = {y * 10}");
    assert_int_equal(go(MOVE_OVER, false), 4);
    assert_int_equal(go(MOVE_OVER, true), 3);
    assert_string_equal(buffer_text(&logged), "{y} = 10\n");
}

TEST(hits_are_those_that_meet_the_condition)
{
    uint32_t id = break_at(6, "i / 2 > 4", "% 20", "")->id;
    go(MOVE_CONTINUE, false);
    rig_expect(arrival.stop, STOP_BREAKPOINT, 28, 6);
    assert_int_equal(break_at(6, "i / 2 > 4", "% 20", "")->id, id);
    go(MOVE_CONTINUE, false);
    rig_expect(arrival.stop, STOP_BREAKPOINT, 48, 6);
    assert_int_equal(go(MOVE_CONTINUE, false), 0);
}

TEST(hit_rules)
{
    /* Bit N is hit N + 1. */
    static const struct {
        const char *text;
        unsigned hits;
    } rules[] = {{"2", 0x02},    {" == 3 ", 0x04}, {">6", 0xc0},
                 {">= 6", 0xe0}, {"<3", 0x03},     {"<=3", 0x07},
                 {"%3", 0x24},   {"", 0},          {"0", 0},
                 {"%0", 0},      {"<1", 0},        {"-1", 0},
                 {"=> 2", 0},    {"2 3", 0},       {">99999999999999999999", 0}};
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        struct hit_rule rule;
        struct error error;
        assert_int_equal(hit_rule_parse(rules[i].text, &rule, &error), rules[i].hits != 0);
        for (unsigned hit = 1; rules[i].hits && hit <= 8; hit++)
            assert_int_equal(hit_rule_holds(&rule, hit), rules[i].hits >> (hit - 1) & 1);
    }
}

TEST(places_of_lines)
{
    static struct model_file file;
    static const struct model_type type = {.size = 4};
    struct model_scope function, empty_block;
    struct model_scope block = {
        MODEL_SCOPE_BLOCK,   .ranges = &(struct model_range){60, 80},
        .range_count = 1,    .variables = &(struct model_variable){.type = &type},
        .parent = &function, .next = &empty_block};
    empty_block = (struct model_scope){MODEL_SCOPE_BLOCK, .ranges = &(struct model_range){80, 100},
                                       .range_count = 1, .parent = &function};
    function = (struct model_scope){.file = &file,
                                    .line = 10,
                                    .ranges = &(struct model_range){0, 200},
                                    .range_count = 1,
                                    .prologue_end = 20,
                                    .fixed_lines = (uint32_t[]){17},
                                    .fixed_line_count = 1,
                                    .children = &block};
    struct model_line rows[] = {{0, &file, .line = 10},
                                {20, &file, .line = 11},
                                {30, &file, 14, .is_not_stmt = true},
                                {40, &file, .line = 12},
                                {50, &file, .line = 11},
                                {70, &file, .line = 12},
                                {80, &file, .line = 14},
                                {90, &file, .line = 12},
                                {100, &file, .line = 15},
                                {110, &file, 15, .is_event = true},
                                {120, &file, .line = 19}};
    const struct model model = {.functions = (struct model_scope *[]){&function},
                                .function_count = 1,
                                .lines = rows,
                                .line_count = COUNT_OF(rows)};
    /* A line, and its offsets. */
    static const uint32_t cases[][3] = {{9},      {10, 20},       {11, 20}, {12, 40, 70}, {13, 80},
                                        {14, 80}, {15, 100, 110}, {16},     {17},         {18, 120},
                                        {20}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED(arena) arena = {0};
        struct places places = {0};
        places_of_line(&model, &file, cases[i][0], &arena, &places);
        assert_int_equal(places.count, (cases[i][1] != 0) + (cases[i][2] != 0));
        for (size_t j = 0; j < places.count; j++)
            assert_int_equal(places.items[j], cases[i][j + 1]);
    }
}

#define MOVING_TEST(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void)
{
    const struct CMUnitTest tests[] = {
        MOVING_TEST(steps_go_over_calls_and_back),
        MOVING_TEST(a_line_that_begins_with_an_inlined_call_is_shown_before_the_call),
        MOVING_TEST(a_log_point_does_not_end_a_step_and_logs_only_forwards),
        MOVING_TEST(hits_are_those_that_meet_the_condition),
        cmocka_unit_test(hit_rules),
        cmocka_unit_test(places_of_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
