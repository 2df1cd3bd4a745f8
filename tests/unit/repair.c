/* Writes a small model, and has libdwarf read the result. */
#include "tests/unit/unit.h"

#include <dwarf.h>
#include <string.h>

#include "dwarf/read/die-tree.h"
#include "dwarf/write/host-dwarf.h"
#include "dwarf/write/repair.h"

enum {
    LOAD_ADDRESS = 0x20000000
};

static struct model_file file = {"/src/sum.py", "sum.py", 1};
static struct model_type float32 = {.name = "float32", .size = 4, .encoding = DW_ATE_float};
static const struct place in_r3 = {.space = PLACE_GRF, .reg = 3, .stride = 4};
static const struct piece whole = {.lower = &in_r3};
static struct model_location location = {.range = {0x30, 0x40}, .pieces = &whole, .piece_count = 1};
static struct model_variable total = {
    .name = "total", .type = &float32, .locations = &location, .location_count = 1};
static struct model_scope callee = {
    .kind = MODEL_SCOPE_INLINED,
    .name = "kernel_sum",
    .call_file = &file,
    .call_line = 15,
    .ranges = (struct model_range[]){{0x20, 0x40}, {0x60, 0x70}},
    .range_count = 2,
    .variables = &total,
};
static struct model_scope kernel = {
    .name = "outer",
    .file = &file,
    .line = 13,
    .ranges = &(struct model_range){0, 0x100},
    .range_count = 1,
    .prologue_end = 0x10,
    .children = &callee,
};
static struct model_line lines[] = {
    {.offset = 0, .file = &file, .line = 13},
    {.offset = 0x10, .file = &file, .line = 15},
    {.offset = 0x20, .file = &file, .line = 8},
    {.offset = 0x80},
};
static const struct model model = {
    .name = "outer",
    .directory = "/src",
    .code_size = 0x100,
    .grf_size = 32,
    .functions = (struct model_scope *[]){&kernel},
    .function_count = 1,
    .lines = lines,
    .line_count = COUNT_OF(lines),
    .files = (struct model_file *[]){&file},
    .file_count = 1,
    .types = &float32,
    .type_count = 1,
};

static struct elf_file elf;
static struct die_tree tree;

static int write_and_read(void **state)
{
    (void)state;
    struct error error;
    SCOPED(buffer) bytes = {0};
    bool ok = repair_write(&model, LOAD_ADDRESS, &bytes, &error) &&
              elf_file_parse(&elf, bytes.data, bytes.size, &error) &&
              die_tree_read(&elf, &elf.arena, &tree, &error);
    return ok ? 0 : -1;
}

static int release(void **state)
{
    (void)state;
    elf_file_deinit(&elf);
    return 0;
}

static const struct die *child_of(const struct die *parent, uint16_t tag)
{
    const struct die *child = parent->children;
    while (child && child->tag != tag)
        child = child->next;
    assert_non_null(child);
    return child;
}

TEST(scopes_nest_and_carry_their_variables)
{
    const struct die *outer = child_of(tree.units.items[0]->root, DW_TAG_subprogram);
    assert_string_equal(die_string(outer, DW_AT_name), "outer");
    assert_int_equal(die_number(outer, DW_AT_low_pc), LOAD_ADDRESS);
    const struct die *inner = child_of(outer, DW_TAG_inlined_subroutine);
    assert_string_equal(die_string(die_holder(&tree, inner, DW_AT_name), DW_AT_name), "kernel_sum");
    assert_int_equal(die_number(inner, DW_AT_call_line), 15);
    const uint64_t ranges[] = {0x20, 0x40, 0x60, 0x70, 0, 0};
    assert_memory_equal(elf_file_section(&elf, ".debug_ranges")->data +
                            die_number(inner, DW_AT_ranges),
                        ranges, sizeof ranges);
    const struct die *variable = child_of(inner, DW_TAG_variable);
    assert_string_equal(die_string(variable, DW_AT_name), "total");
    assert_int_equal(die_number(die_reference(&tree, variable, DW_AT_type), DW_AT_encoding),
                     DW_ATE_float);
}

TEST(lines_mark_the_prologue_and_stop_where_the_source_does)
{
    const struct die_unit *unit = tree.units.items[0];
    const struct die_line *rows = unit->lines.items;
    assert_int_equal(unit->lines.count, 4);
    assert_string_equal(unit->files.items[rows[0].file], "/src/sum.py");
    assert_true(rows[1].line == 15 && rows[1].is_prologue_end);
    assert_true(rows[2].line == 8 && rows[2].address == LOAD_ADDRESS + 0x20);
    assert_true(rows[3].is_sequence_end && rows[3].address == LOAD_ADDRESS + 0x80);
}

TEST(a_register_becomes_memory_at_rbx_indexed_by_r12)
{
    const uint8_t expected[] = {DW_OP_breg3,  0xe0, 0,         DW_OP_breg12, 0,
                                DW_OP_consts, 4,    DW_OP_mul, DW_OP_plus};
    struct buffer expression = {0};
    assert_true(host_write_location(&expression, &location, 4, 32));
    assert_int_equal(expression.size, sizeof expected);
    assert_memory_equal(expression.data, expected, sizeof expected);
    assert_false(host_write_location(&expression, &location, 4, 0));
    buffer_deinit(&expression);
}

TEST(a_kernel_with_no_dumps_is_one_function)
{
    struct error error;
    const uint8_t code[32] = {0};
    struct model *bare = model_load(NULL, "_Z3addPf", code, sizeof code, &error);
    assert_non_null(bare);
    assert_string_equal(model_function_at(bare, 31)->name, "add");
    assert_null(model_line_at(bare, 0));
    struct buffer bytes = {0};
    assert_true(repair_write(bare, 0, &bytes, &error));
    buffer_deinit(&bytes);
    model_destroy(bare);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scopes_nest_and_carry_their_variables),
        cmocka_unit_test(lines_mark_the_prologue_and_stop_where_the_source_does),
        cmocka_unit_test(a_register_becomes_memory_at_rbx_indexed_by_r12),
        cmocka_unit_test(a_kernel_with_no_dumps_is_one_function),
    };
    return cmocka_run_group_tests(tests, write_and_read, release);
}
