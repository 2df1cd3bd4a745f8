/* Expressions on the variables of expression-world.c. tests/test_expressions.py has the arithmetic.
 */
#include <string.h>

#include "tests/unit/expression-world.h"
#include "tests/unit/unit.h"

/* What is printed, or the error. It is good until the next call. */
static const char *answer(const char *text, unsigned lane, enum meaning meaning)
{
    static struct error error;
    SCOPED(arena) arena = {0};
    SCOPED(buffer) printed = {0};
    struct frame frame = world_frame(lane);
    struct expression *expression = expression_parse(text, &error);
    const struct object *object =
        expression ? expression_evaluate(expression, &frame, meaning, &arena, &error) : NULL;
    if (object && object_print(object, 0, &printed, &error))
        error_format(&error, "%s", buffer_text(&printed));
    expression_destroy(expression);
    return error.message;
}

#define IN_PYTHON(text, expected) assert_string_equal(answer(text, 0, MEANING_PYTHON), expected)
#define IN_LANE_5(text, expected) assert_string_equal(answer(text, 5, MEANING_PYTHON), expected)
#define IN_C_FIRST(text, expected) assert_string_equal(answer(text, 0, MEANING_C_FIRST), expected)

TEST(numba_s_variables_are_python_s_and_numpy_s_objects)
{
    world_begin_sample(true);
    IN_PYTHON("F", "[[0, 1, 2],\n [3, 4, 5]]");
    IN_PYTHON("F[0, 1], F[1][-1], F.T[2]", "(1, 5, array([2, 5], dtype=int32))");
    IN_PYTHON("F.strides", "(4, 8)");
    IN_PYTHON("view", "[0.25, 0.75, 1.25, 1.75]");
    IN_PYTHON("view.data[3]", "1.75");
    IN_PYTHON("Z[1]", "[1.25+1.5j, 1.75+2.j ]");
    IN_PYTHON("z, z.imag, t, t[-1]", "((1+2j), 2.0, (5, -6), -6)");
    IN_PYTHON("x, u, c", "(0.1, 200, True)");
    IN_PYTHON("float * 2 + float(n)", "12.0");
    IN_PYTHON("N // 3", "5");
    IN_PYTHON("7 / 2, -1 % 4", "(3.5, 3)");
    IN_PYTHON("2 ** 100", "1267650600228229401496703205376");
    IN_PYTHON("argmax(a), mean(a), max(F, axis=1)", "(3, 0.625, array([2, 5], dtype=int32))");
    IN_PYTHON("n > 0 && !i", "True");
    IN_PYTHON("(char)u", "-56");
    IN_PYTHON("lost.shape, lost.dtype.name, lost[::2].size", "((2000,), 'int32', 1000)");
    IN_PYTHON("round(a, 1)", "[0.2, 0.5, 0.8, 1. ]");
    IN_PYTHON("sum(a), w + 1", "(2.5, 2.0)");
    IN_PYTHON("maybe", "9");
    IN_LANE_5("i, a[i]", "(-4, 0.25)");
}

TEST(errors_say_why_there_is_no_value)
{
    world_begin_sample(true);
    IN_PYTHON("a[4]", "IndexError: index 4 is out of bounds for axis 0 with size 4");
    IN_PYTHON("F[0, -4]", "IndexError: index -4 is out of bounds for axis 1 with size 3");
    IN_PYTHON("t[2]", "IndexError: tuple index out of range: index 2, size 2");
    IN_PYTHON("a + F",
              "ValueError: operands could not be broadcast together with shapes (4,) (2,3)");
    IN_PYTHON("1 // i", "ZeroDivisionError: integer division or modulo by zero");
    IN_PYTHON("sum", "NameError: name 'sum' is not defined");
    IN_PYTHON("a.sise", "AttributeError: 'numpy.ndarray' object has no attribute 'sise'");
    IN_PYTHON("gone + 1", "RuntimeError: 'gone' is optimized out: the optimiser removed it");
    IN_PYTHON("later", "UnboundLocalError: cannot access local variable 'later' where it is not "
                       "associated with a value");
    IN_PYTHON("lost", "RuntimeError: Cannot access memory at address 0x1000");
    IN_PYTHON("2 ** 127", "OverflowError: an int is limited to 128 bits here");
    IN_PYTHON("np.zeros((99999, 99999))",
              "MemoryError: an array of shape (99999,99999) is too large to compute here");
    IN_PYTHON(
        "(float) - 1",
        "SyntaxError: (float) is a cast, but here it is a variable too; leave out the brackets");
    IN_PYTHON("round(2 ** 126 - 1 + 2 ** 126, -38)",
              "OverflowError: an int is limited to 128 bits here");
    IN_PYTHON("np.ones((999, 999)) @ np.ones((999, 999))",
              "MemoryError: that is too much to compute here");
    IN_PYTHON("(*F.shape, 1)", "SyntaxError: * cannot unpack a tuple here; + joins two");
    IN_PYTHON("a.sum", "TypeError: 'sum' is a function, which can only be called here: sum(...)");
    IN_PYTHON("[k for k in a]",
              "SyntaxError: there are no comprehensions here; use slices, as in a[:4] * 2");
    IN_PYTHON("norm(a)", "TypeError: norm() is the program's own function, and cannot be called "
                         "here; NumPy's functions are in np");
    IN_PYTHON("i = 1", "SyntaxError: this is an assignment; to compare, write ==");
    IN_PYTHON("a[1", "SyntaxError: '[' was never closed");
    IN_PYTHON("1 + * ]", "SyntaxError: invalid syntax at column 7, near ']'");
}

TEST(a_work_item_knows_its_place)
{
    world_begin_sample(true);
    IN_LANE_5("item.get_id(0), item.get_id(1), item.get_range(1), item.dimensions", "(5, 6, 8, 2)");
    IN_LANE_5("item.get_linear_id(), item.get_linear_range()", "(46, 48)");
    IN_LANE_5("item.get_local_id(1), item.get_local_linear_id()", "(2, 6)");
    IN_LANE_5("item.get_group().get_group_id(0), item.get_group().get_group_linear_id()", "(2, 5)");
    IN_LANE_5("get_global_id(1), get_num_groups(0), get_global_linear_id()", "(6, 3, 41)");
    IN_LANE_5("g.get_local_range(1), g", "(4, <global id (5, 6), local id (1, 2), group (2, 1)>)");
    IN_C_FIRST("item.dimensions", "2");
    IN_LANE_5("traceless.get_id(1), traceless.dimensions", "(6, 2)");
    IN_LANE_5("global_id.x, local_id, lane", "(5, (1, 2, 0), 5)");
}

TEST(opencl_has_vectors_structs_and_pointers)
{
    world_begin_sample(false);
    IN_PYTHON("v", "[1., 2., 3., 4.]");
    IN_PYTHON("v.x + v.w", "5.0");
    IN_PYTHON("v.s31", "[4., 2.]");
    IN_PYTHON("v.lo + v.odd", "[3., 6.]");
    IN_PYTHON("v.hi.y, vs[1].z, vs->y", "(4.0, 7.0, 2.0)");
    IN_PYTHON("v.q", "AttributeError: 'numpy.ndarray' object has no attribute 'q'");
    IN_PYTHON("in[2], *(in + 3), &in[5] - in", "(3.0, 4.0, 5)");
    IN_PYTHON("in[1:4]", "[2., 3., 4.]");
    IN_PYTHON("in[w:w + 2]", "[2., 3.]");
    IN_PYTHON("w - n, w << 1, w.dtype", "(-6, 2, dtype('uint64'))");
    IN_PYTHON("vs[:2]", "[[1., 2., 3., 4.],\n [5., 6., 7., 8.]]");
    IN_PYTHON("p[1].xy[-1], p->tag, s.xy.sum()", "(3.5, 7, 2.0)");
    IN_PYTHON("s", "point(tag=7, xy=[0.5, 1.5])");
    IN_PYTHON("p[:2][1]", "point(tag=8, xy=[2.5, 3.5])");
    IN_PYTHON("tile[1, ::2] * RED", "[ 8, 12]");
    IN_PYTHON("tile[2][0]", "IndexError: index 2 is out of bounds for axis 0 with size 2");
}

TEST(what_gdb_accepts_keeps_its_meaning)
{
    world_begin_sample(true);
    IN_C_FIRST("7 / 2", "3");
    IN_C_FIRST("-1 % 4", "-1");
    IN_C_FIRST("3 > 2 > 1", "0");
    IN_C_FIRST("n & 1 == 0", "0");
    IN_C_FIRST("i, n", "7");
    IN_C_FIRST("view.data[3]", "1.0");
    IN_C_FIRST("*a.data@2", "[0.25, 0.5 ]");
    IN_C_FIRST("F.shape[1]", "3");
    IN_C_FIRST("F.shape[-1]", "3");
    IN_C_FIRST("F.shape == (2, 3)", "True");
    IN_C_FIRST("F[1, 0] / 2", "1.5");
    IN_C_FIRST("n ** 2", "49");
    IN_C_FIRST("float + 1", "3.5");
    IN_C_FIRST("&n", "NotImplementedError: only GDB evaluates the address of a variable");
    IN_C_FIRST("--n", "NotImplementedError: only GDB evaluates ++ and --");
    IN_C_FIRST("a == view",
               "NotImplementedError: only GDB evaluates an operator on a struct or a vector");
    IN_C_FIRST("sizeof(n)", "SyntaxError: invalid syntax at column 1, near 'sizeof'");
    IN_C_FIRST("$pc", "SyntaxError: invalid character '$' at column 1");
}

static void expect_lanes(const char *text, uint32_t lanes, uint32_t holding, uint32_t failing)
{
    struct error error;
    uint32_t failed;
    struct expression *expression = expression_parse(text, &error);
    assert_non_null(expression);
    assert_int_equal(
        expression_test(expression, world_frame(0).execution, 0, lanes, &failed, &error), holding);
    assert_int_equal(failed, failing);
    assert_true(world_lanes_agree(expression));
    expression_destroy(expression);
}

TEST(a_condition_holds_or_fails_in_each_lane_by_itself)
{
    world_begin_sample(true);
    expect_lanes("a[i] > 0.5", 0xff, 0x1c, 0xc0);
    expect_lanes("a[i] > 0.5", 0x0f, 0x0c, 0);
    expect_lanes("0 <= i < 3 and F[1, i] == 4", 0xff, 0x02, 0);
    expect_lanes("view[i] == 1.75", 0xff, 0x18, 0xc0);
    expect_lanes("maybe == 9", 0xff, 0x65, 0x9a);
    expect_lanes("n / 2 == 3", 0xff, 0x01, 0);
    expect_lanes("max(x, 1) > 1", 0xff, 0x0c, 0);
    expect_lanes("a[:i].sum() > 1", 0xff, 0x58, 0);
    expect_lanes("item.get_id(1) in (4, 7)", 0xff, 0xc3, 0);
    world_begin_sample(false);
    expect_lanes("w % 2 and w >> 1", 0xff, 0xa8, 0);
    expect_lanes("u < 3 && tile[1][u] == 5", 0xff, 0x04, 0);
    expect_lanes("p[c].xy[1] > 2 && in[lane] != 3", 0xff, 0x61, 0);
}

static bool assign(const char *text)
{
    struct error error;
    struct frame frame = world_frame(0);
    struct expression *expression = expression_parse(text, &error);
    bool is_done = expression && expression_assign(expression, &frame, NULL, &error);
    expression_destroy(expression);
    return is_done;
}

TEST(an_assignment_changes_all_of_its_target_or_nothing)
{
    world_begin_sample(true);
    assert_true(assign("F[0, 1] = 7") && assign("a[::-1] = a") && assign("n, u = 7 // 2, n"));
    IN_PYTHON("F[0].tolist(), a.tolist(), n, u", "([0, 7, 2], [1.0, 0.75, 0.5, 0.25], 3, 7)");
    assert_false(assign("n, u = 1, 256") || assign("n, gone = 1, 2") ||
                 assign("n, lost[0] = 1, 2"));
    assert_false(assign("a = 0") || assign("F += 0.5") || assign("(F + 1)[0] = 1"));
    assert_false(assign("a.flatten()[0] = 1") || assign("F[0] = [1, nan, 2]"));
    IN_PYTHON("n, u, F.sum()", "(3, 7, 21)");
    IN_LANE_5("n, u", "(3, 4)");
    world_begin_sample(false);
    assert_true(assign("v.wx = v.xy") && assign("p[1].xy[-1] *= 2"));
    IN_PYTHON("v.tolist(), p[1].xy[1]", "([2.0, 2.0, 3.0, 1.0], 7.0)");
}

TEST(locals_are_listed_with_why_some_have_no_value)
{
    SCOPED(buffer) text = {0};
    world_begin_sample(true);
    struct frame frame = world_frame(1);
    frame_print_locals(&frame, &text);
    assert_non_null(strstr(buffer_text(&text), "x = -0.0\nc = False\ngone = <optimized out>\n"));
    assert_non_null(strstr(buffer_text(&text), "F = [[0, 1, 2],\n     [3, 4, 5]]\n"));
    assert_non_null(
        strstr(buffer_text(&text), "later = <not assigned yet>\nmaybe = <not assigned yet>\n"));
    assert_null(strstr(buffer_text(&text), "N ="));
}

static const char *answer_nested(const char *before, const char *after, int depth)
{
    SCOPED(buffer) text = {0};
    for (int i = 0; i <= 2 * depth; i++)
        buffer_puts(&text, i < depth ? before : i == depth ? "1" : after);
    return answer(buffer_text(&text), 0, MEANING_PYTHON);
}

TEST(nesting_and_length_have_limits)
{
    static const char *const forms[][2] = {{"(", ")"},  {"+ ", ""},           {"", "*1"},
                                           {"1**", ""}, {"1 if 1 else ", ""}, {"abs(", ")"}};
    world_begin_sample(true);
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        assert_string_equal(answer_nested(forms[i][0], forms[i][1], EXPRESSION_DEPTH_LIMIT), "1");
        assert_string_equal(answer_nested(forms[i][0], forms[i][1], EXPRESSION_DEPTH_LIMIT + 1),
                            "SyntaxError: the expression is nested more than 200 deep");
    }
    assert_string_equal(answer_nested(" ", " ", EXPRESSION_LENGTH_LIMIT / 2),
                        "SyntaxError: the expression is longer than 16384 bytes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numba_s_variables_are_python_s_and_numpy_s_objects),
        cmocka_unit_test(errors_say_why_there_is_no_value),
        cmocka_unit_test(a_work_item_knows_its_place),
        cmocka_unit_test(opencl_has_vectors_structs_and_pointers),
        cmocka_unit_test(what_gdb_accepts_keeps_its_meaning),
        cmocka_unit_test(a_condition_holds_or_fails_in_each_lane_by_itself),
        cmocka_unit_test(an_assignment_changes_all_of_its_target_or_nothing),
        cmocka_unit_test(locals_are_listed_with_why_some_have_no_value),
        cmocka_unit_test(nesting_and_length_have_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
