/* A row is written where the line changes, with is_stmt unless the model says that a debugger
 * should not stop there. IGC's own table sets is_stmt only on the first row of each line, so that
 * `step` would never stop again at the head of a loop. */
#include "dwarf/write/line-writer.h"

#include <dwarf.h>
#include <string.h>

#include "dwarf/write/die-writer.h"
#include "dwarf/write/op-writer.h"

struct program {
    struct buffer *out;
    uint64_t load_address;
    /* The state of the reader's machine; `file` is null between sequences. */
    const struct model_file *file;
    uint32_t offset, line;
    bool is_not_stmt;
};

static void write_header(const struct model *model, struct buffer *out)
{
    /* clang-format off */
    static const uint8_t parameters[] = {
        1, 1, 1,  /* bytes per instruction, operations per instruction, rows are statements */
        0, 1, 13, /* line base, line range, first special opcode: none is used */
        0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, /* operands of each standard opcode */
        0,        /* no directories */
    };
    /* clang-format on */
    buffer_uint(out, 0, 4);
    buffer_uint(out, 4, 2);
    size_t length_field = out->size;
    buffer_uint(out, 0, 4);
    buffer_append(out, parameters, sizeof parameters);
    for (size_t i = 0; i < model->file_count; i++) {
        die_put_string(out, model->files[i]->name);
        buffer_uint(out, 0, 3); /* directory, time and size */
    }
    buffer_uint(out, 0, 1);
    buffer_patch(out, length_field, out->size - (length_field + 4), 4);
}

static void put_extended(struct buffer *out, uint8_t operation, size_t operand_size)
{
    op_put_unsigned(out, 0, 1 + operand_size);
    op_put(out, operation);
}

static void end_sequence(struct program *program, uint32_t offset)
{
    if (!program->file)
        return;
    op_put_unsigned(program->out, DW_LNS_advance_pc, offset - program->offset);
    put_extended(program->out, DW_LNE_end_sequence, 0);
    program->file = NULL;
}

static void write_row(struct program *program, const struct model_line *row, bool is_prologue_end)
{
    struct buffer *out = program->out;
    if (program->file) {
        op_put_unsigned(out, DW_LNS_advance_pc, row->offset - program->offset);
    } else {
        put_extended(out, DW_LNE_set_address, 8);
        buffer_uint(out, program->load_address + row->offset, 8);
        program->line = 1;
        program->is_not_stmt = false;
    }
    if (row->is_not_stmt != program->is_not_stmt)
        op_put(out, DW_LNS_negate_stmt);
    if (row->file != program->file)
        op_put_unsigned(out, DW_LNS_set_file, row->file->number);
    op_put_signed(out, DW_LNS_advance_line, (int64_t)row->line - program->line);
    if (is_prologue_end)
        op_put(out, DW_LNS_set_prologue_end);
    op_put(out, DW_LNS_copy);
    program->file = row->file;
    program->offset = row->offset;
    program->line = row->line;
    program->is_not_stmt = row->is_not_stmt;
}

static bool has_statement(const struct model *model, const struct model_file *file, uint32_t line)
{
    for (const struct model_line *row = model->lines; row < model->lines + model->line_count; row++)
        if (row->line == line && row->file == file && !row->is_not_stmt)
            return true;
    return false;
}

/* A fixed line that has no code gets a row at `offset`, where no instruction begins. */
static void write_fixed_lines(struct program *program, const struct model *model,
                              const struct model_scope *scope, uint32_t offset)
{
    for (size_t i = 0; scope->file && i < scope->fixed_line_count; i++) {
        struct model_line row = {offset, scope->file, .line = scope->fixed_lines[i]};
        if (!has_statement(model, row.file, row.line))
            write_row(program, &row, false);
    }
    for (const struct model_scope *child = scope->children; child; child = child->next)
        write_fixed_lines(program, model, child, offset);
}

void line_table_write(const struct model *model, uint64_t load_address, struct buffer *section)
{
    write_header(model, section);
    struct program program = {.out = section, .load_address = load_address};
    const struct model_line *shown = model_next_shown_line(model, NULL);
    for (size_t i = 0; i < model->line_count; i++) {
        const struct model_line *row = &model->lines[i];
        if (model_line_ends_sequence(model, row))
            end_sequence(&program, row->offset);
        if (row != shown)
            continue;
        /* Of the rows at one address, GDB shows the last, and sets breakpoints by any. */
        for (struct model_line later = *row; later.line++ < row->line + row->later_lines;)
            write_row(&program, &later, false);
        write_row(&program, row,
                  row->offset == model_function_at(model, row->offset)->prologue_end);
        shown = model_next_shown_line(model, row);
    }
    end_sequence(&program, model->code_size);
    for (size_t i = 0; i < model->function_count; i++) {
        uint32_t end = model->functions[i]->ranges->end;
        write_fixed_lines(&program, model, model->functions[i], end - 1);
        end_sequence(&program, end);
    }
    buffer_patch(section, 0, section->size - 4, 4);
}
