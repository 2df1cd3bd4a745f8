/* The stages from the IR and the source to the rule, on small functions. In their IR, `!dbg !1NN`
 * is line NN. The variables are !20 for `x`, and !21 on for its versions `x$1` and so on. */
#include "tests/unit/unit.h"

#include <search.h>

#include "dwarf/rebuild/clobbers.h"
#include "dwarf/rebuild/currency.h"
#include "dwarf/rebuild/points.h"
#include "dwarf/rebuild/records.h"
#include "dwarf/rebuild/recovery.h"

#define RECORD(operand, variable)                                                                  \
    "  call void @llvm.dbg.value(metadata i64 " operand ", metadata !" #variable                   \
    ", metadata !DIExpression()), !dbg !100\n"
/* A store, which shows that its line is reached. The load before it gives that place a name. */
#define USE(name, line)                                                                            \
    "  %" name " = load i64, i64 addrspace(1)* %p, !dbg !" #line "\n"                              \
    "  store i64 %" name ", i64 addrspace(1)* %p, !dbg !" #line "\n"

static struct {
    struct model model;
    struct builder builder;
    struct asm_text listing;
    struct model_sources sources;
    struct llvm_module module;
    struct source source;
    struct model_scope scope;
    struct function base;
    struct machine_function function;
    struct rebuild rebuild;
} rig;

static char *with_metadata(const char *body, const uint32_t *version_lines, struct arena *arena)
{
    char *text = arena_printf(
        arena,
        "define void @f(i64 %%a, i1 %%c, i64 addrspace(1)* %%p) !dbg !1 {\nentry:\n%s}\n"
        "!1 = distinct !DISubprogram(name: \"f\", file: !2, line: 1)\n"
        "!2 = !DIFile(filename: \"f.py\", directory: \"/\")\n"
        "!3 = !DIBasicType(name: \"int64\", size: 64, encoding: DW_ATE_signed)\n",
        body);
    for (int i = 0; version_lines[i]; i++)
        text = arena_printf(
            arena, "%s!%d = !DILocalVariable(name: \"x%s%.0d\", scope: !1, line: %u, type: !3)\n",
            text, 20 + i, i ? "$" : "", i, version_lines[i]);
    for (int line = 0; line < 20; line++)
        text = arena_printf(arena, "%s!%d = !DILocation(line: %d, scope: !1)\n", text, 100 + line,
                            line);
    return text;
}

static void set_up(const char *body, const uint32_t *version_lines)
{
    struct arena *arena = &rig.builder.scratch;
    rig.sources.listing = &rig.listing;
    rig.builder.model = &rig.model;
    rig.builder.arena = &rig.model.arena;
    rig.builder.type_link = &rig.model.types;
    llvm_parse_module(with_metadata(body, version_lines, arena), arena, &rig.module);
    struct llvm_function *ir = rig.module.functions.items;
    assert_true(llvm_parse_function(ir, arena));
    rig.scope.name = "f";
    rig.base.scope = &rig.scope;
    rig.rebuild = (struct rebuild){.builder = &rig.builder,
                                   .language = &numba_language,
                                   .model = &rig.model,
                                   .scratch = arena,
                                   .sources = &rig.sources,
                                   .module = &rig.module};
    rig.rebuild.metadata = NEW_ARRAY(&rig.rebuild, struct metadata_cache, 200);
    rig.function = (struct machine_function){
        &rig.base, ir, .block_code = NEW_ARRAY(&rig.rebuild, struct index_range, ir->block_count)};
    FOR_EACH_VALUE (value, ir)
        value->data = COPY(arena, struct value_info, &rig.function, .point = NO_POINT);
}

/* `version_lines` ends with 0. */
static void analyse(const char *python, const char *body, const uint32_t *version_lines)
{
    static void (*const stages[])(struct rebuild *, struct machine_function *) = {
        find_versions, group_versions, build_flow,      find_assignments, read_records,
        find_loops,    place_values,   find_valid_bits, find_updates,     bind_variables};
    set_up(body, version_lines);
    find_instances(&rig.rebuild, &rig.function);
    python_read(python, rig.rebuild.scratch, &rig.source);
    rig.function.instances.items[0]->source = &rig.source;
    rig.function.instances.items[0]->definition = rig.source.functions.items[0];
    for (size_t i = 0; i < COUNT_OF(stages); i++)
        stages[i](&rig.rebuild, &rig.function);
}

static void leave_alone(void *variable)
{
    (void)variable;
}

static int tear_down(void **state)
{
    (void)state;
    tdestroy(rig.rebuild.variables_by_name, leave_alone);
    arena_deinit(&rig.builder.scratch);
    arena_deinit(&rig.model.arena);
    memset(&rig, 0, sizeof rig);
    return 0;
}

static const struct llvm_value *value_named(const char *name)
{
    FOR_EACH_VALUE (value, rig.function.ir)
        if (strcmp(value->name, name) == 0)
            return value;
    fail();
    return NULL;
}

/* The name of the IR value that x shows at a stop before another; "constant"; or "withheld". */
static const char *shown_at(const char *name)
{
    const struct llvm_value *value = value_named(name);
    const struct variable *x = find_variable(&rig.rebuild, rig.function.instances.items[0], "x");
    struct instruction stop = {
        .function = &rig.function, .point = info_of(value)->point, .starts_line = true};
    struct index_range same = {0, UINT32_MAX};
    const struct binding *binding = binding_at(x, value->position, &same);
    if (!binding || !is_current(x, binding, &stop, &same))
        return "withheld";
    return binding->parts->slice.value ? binding->parts->slice.value->name : "constant";
}

#define LINES(...) ((const uint32_t[]){__VA_ARGS__, 0})

static const char branching[] = "def f(a, c, p):\n"
                                " x = a * a\n"
                                " if c:\n"
                                "  x = x // a\n"
                                " p[0] = p[0]\n";

// clang-format off
#define FIRST "  %x0 = udiv i64 %a, %a, !dbg !102\n" RECORD("%x0", 20)
#define END "  ret void\n"

TEST(a_phi_of_the_recorded_values_is_the_join)
{
    analyse(branching,
            FIRST "  br i1 %c, label %then, label %join, !dbg !103\n"
            "then:\n  %x1 = udiv i64 %x0, %a, !dbg !104\n" RECORD("%x1", 21) "  br label %join\n"
            "join:\n  %both = phi i64 [ %x0, %entry ], [ %x1, %then ]\n" USE("last", 105) END,
            LINES(2, 4));
    assert_string_equal(shown_at("x0"), "withheld");
    assert_string_equal(shown_at("x1"), "x0");
    assert_string_equal(shown_at("last"), "both");
}

TEST(a_dropped_record_withholds_the_older_value)
{
    analyse(branching, FIRST USE("test", 103) USE("last", 105) END, LINES(2, 4));
    assert_string_equal(shown_at("test"), "x0");
    assert_string_equal(shown_at("last"), "withheld");
}

TEST(a_select_stands_for_the_join_of_its_line)
{
    analyse(branching,
            FIRST "  %both = select i1 %c, i64 1, i64 %x0, !dbg !103\n" RECORD("%both", 22)
            "  %sunk = add i64 %a, 1, !dbg !103\n"
            "  store i64 %both, i64 addrspace(1)* %p, !dbg !105\n" USE("last", 105) END,
            LINES(2, 4, 2));
    assert_string_equal(shown_at("sunk"), "withheld");
    assert_string_equal(shown_at("last"), "both");
}

TEST(a_speculated_value_is_no_statement)
{
    analyse(branching,
            FIRST "  %early = add i64 %a, 1, !dbg !104\n  %hoisted = add i64 %a, 2, !dbg !105\n"
            "  br i1 %c, label %then, label %join, !dbg !103\n"
            "then:\n  %own = add i64 %a, 3, !dbg !104\n  br label %join\njoin:\n" END,
            LINES(2, 4));
    assert_true(info_of(value_named("early"))->is_moved);
    assert_false(info_of(value_named("hoisted"))->is_moved);
    assert_false(info_of(value_named("own"))->is_moved);
    assert_string_equal(shown_at("hoisted"), "withheld");
}

static const char looping[] = "def f(a, c, p):\n"
                              " x = 0\n"
                              " while c:\n"
                              "  p[0] = p[0]\n"
                              "  x = x // a\n"
                              "  p[0] = p[0]\n"
                              " p[0] = p[0]\n";

#define LOOP(record)                                                                               \
    RECORD("0", 20) "  br label %loop\n"                                                           \
    "loop:\n  %carried = phi i64 [ 0, %entry ], [ %x1, %loop ]\n" RECORD("%carried", 22)           \
    USE("top", 104) "  %x1 = udiv i64 %carried, %a, !dbg !105\n" record USE("bottom", 106)         \
    "  br i1 %c, label %loop, label %done, !dbg !103\ndone:\n" USE("last", 107) END

TEST(a_rotated_loop_leaves_its_last_value)
{
    analyse(looping, LOOP(RECORD("%x1", 21)), LINES(2, 5, 2));
    assert_true(is_intact(&rig.function, rig.function.graph.loops.items));
    assert_string_equal(shown_at("top"), "carried");
    assert_string_equal(shown_at("bottom"), "x1");
    assert_string_equal(shown_at("last"), "x1");
}

TEST(a_loop_with_a_dropped_record_leaves_none)
{
    analyse(looping, LOOP(""), LINES(2, 5, 2));
    assert_string_equal(shown_at("top"), "carried");
    assert_string_equal(shown_at("bottom"), "withheld");
    assert_string_equal(shown_at("last"), "withheld");
}

TEST(an_unrolled_iteration_does_not_inherit_the_last_ones_value)
{
    analyse(looping,
            RECORD("0", 20) USE("top1", 104) "  %x1 = udiv i64 %a, %a, !dbg !105\n" RECORD("%x1", 21)
            USE("bottom1", 106) USE("top2", 104) USE("bottom2", 106) USE("last", 107) END,
            LINES(2, 5));
    assert_false(is_intact(&rig.function, rig.function.graph.loops.items));
    assert_string_equal(shown_at("bottom1"), "x1");
    assert_string_equal(shown_at("top2"), "withheld");
    assert_string_equal(shown_at("bottom2"), "withheld");
    assert_string_equal(shown_at("last"), "withheld");
}

static const char straight[] = "def f(a, c, p):\n x = 0\n p[0] = p[0]\n x = a ^ 9\n p[0] = p[0]\n";

TEST(a_zero_counts_only_where_the_source_assigns_it)
{
    analyse(straight,
            RECORD("0", 20) RECORD("0", 21) USE("first", 103)
            "  %x1 = xor i64 %a, 9, !dbg !104\n" RECORD("%x1", 21) RECORD("0", 20) RECORD("0", 21)
            USE("last", 105) "  store i64 %x1, i64 addrspace(1)* %p, !dbg !105\n" END,
            LINES(2, 4));
    assert_string_equal(shown_at("first"), "constant");
    assert_string_equal(shown_at("last"), "x1");
}

TEST(a_value_with_unused_bits_is_withheld)
{
    analyse(straight,
            "  %x1 = xor i64 %a, 1, !dbg !104\n" RECORD("%x1", 21) USE("last", 105)
            "  %low = and i64 %x1, 3, !dbg !105\n"
            "  store i64 %low, i64 addrspace(1)* %p, !dbg !105\n" END,
            LINES(2, 4));
    assert_string_equal(shown_at("last"), "withheld");
}
// clang-format on

#define SPILL "(W) send.dc0 (8|M0) null r0 r20:1 0x0 0x020F0002"
#define SPILL_COMMENT "scratch space spill: V1 from offset[2x32]"

enum {
    GRF = 32,
    SLOT = SCRATCH_ADDRESS + 2 * GRF
};

/* Applies the first instruction to a value at `address`, and tells whether that is then at
 * `wanted`. The others are a subroutine, which any call goes to. */
static bool leaves_value_at(const struct asm_instruction *listed, uint32_t count, int32_t address,
                            int32_t wanted)
{
    static struct register_state state;
    set_up("  ret void\n", LINES(0));
    struct rebuild *rebuild = &rig.rebuild;
    struct machine_function callee = {.base = &rig.base, .code = {1, count}};
    rebuild->grf_size = GRF;
    rebuild->instruction_count = count;
    rebuild->code = NEW_ARRAY(rebuild, struct instruction, count + 1);
    for (uint32_t i = 0; i < count; i++) {
        struct instruction *instruction = &rebuild->code[i];
        instruction->effect = asm_effect_of(&listed[i], GRF);
        instruction->target = instruction->effect.flow == ISA_FLOW_CALL ? 1 : NO_INSTRUCTION;
        instruction->function = i ? &callee : &rig.function;
    }
    state.count = 0;
    state_add(&state,
              (struct residence){
                  {SLICE_WORD, 0, rig.function.ir->values}, address, .size = 4, .lanes = 1});
    clobbers_apply(clobbers_find(rebuild), &state, 0);
    state_apply(&state, rebuild->code);
    tear_down(NULL);
    for (size_t i = 0; i < state.count; i++)
        if (state.items[i].address == wanted)
            return true;
    return false;
}

TEST(a_subroutines_spill_overwrites_its_callers_slot)
{
    const struct asm_instruction code[] = {{.text = "call (8|M0) r10.0 f", .comment = ""},
                                           {.text = SPILL, .comment = SPILL_COMMENT},
                                           {.text = "ret (8|M0) r10.0", .comment = ""}};
    assert_false(leaves_value_at(code, 3, SLOT, SLOT));
    assert_true(leaves_value_at(code, 3, SLOT + GRF, SLOT + GRF));
}

TEST(a_spill_or_fill_of_unknown_length_copies_nothing)
{
    struct asm_instruction code = {.text = SPILL, .comment = SPILL_COMMENT};
    assert_true(leaves_value_at(&code, 1, 20 * GRF, SLOT));
    code.text = "(W) sends (8|M0) null r0 r20 a0.2 0x020F0002";
    assert_false(leaves_value_at(&code, 1, 21 * GRF, SLOT + GRF));
    assert_false(leaves_value_at(&code, 1, SLOT, SLOT));
    code.text = "(W) send (8|M0) r20 r0 0xA a0.0";
    code.comment = "scratch space fill: from offset[2x32]";
    assert_false(leaves_value_at(&code, 1, SLOT + GRF, 21 * GRF));
}

TEST(a_conversion_between_floats_of_one_size_is_no_copy)
{
    struct asm_instruction code = {.text = "(W) mov (1|M0) r3.0<1>:f r2.0<0;1,0>:f", .comment = ""};
    assert_true(leaves_value_at(&code, 1, 2 * GRF, 3 * GRF));
    code.text = "(W) mov (1|M0) r3.0<1>:tf32 r2.0<0;1,0>:f";
    assert_false(leaves_value_at(&code, 1, 2 * GRF, 3 * GRF));
}

TEST(only_numbas_own_bool_is_a_temporary)
{
    const struct model_type number = {.kind = MODEL_TYPE_BASE}, code = {.kind = MODEL_TYPE_POINTER};
    assert_true(numba_language.is_temporary("bool12", &code));
    assert_false(numba_language.is_temporary("bool1", &number));
    assert_false(opencl_c_language.is_temporary("bool12", &code));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_phi_of_the_recorded_values_is_the_join, tear_down),
        cmocka_unit_test_teardown(a_dropped_record_withholds_the_older_value, tear_down),
        cmocka_unit_test_teardown(a_select_stands_for_the_join_of_its_line, tear_down),
        cmocka_unit_test_teardown(a_speculated_value_is_no_statement, tear_down),
        cmocka_unit_test_teardown(a_rotated_loop_leaves_its_last_value, tear_down),
        cmocka_unit_test_teardown(a_loop_with_a_dropped_record_leaves_none, tear_down),
        cmocka_unit_test_teardown(an_unrolled_iteration_does_not_inherit_the_last_ones_value,
                                  tear_down),
        cmocka_unit_test_teardown(a_zero_counts_only_where_the_source_assigns_it, tear_down),
        cmocka_unit_test_teardown(a_value_with_unused_bits_is_withheld, tear_down),
        cmocka_unit_test(a_subroutines_spill_overwrites_its_callers_slot),
        cmocka_unit_test(a_spill_or_fill_of_unknown_length_copies_nothing),
        cmocka_unit_test(a_conversion_between_floats_of_one_size_is_no_copy),
        cmocka_unit_test(only_numbas_own_bool_is_a_temporary),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
