/* The reader interface has one symbol table per source file, blocks with one range each, and lines.
 * It has no inlined functions: every block counts as a function, and GDB names the innermost. So an
 * inlined function becomes a named block for each of its ranges, inside its caller's, and a
 * lexical block, which would hide its function's name, is left out. */
#include "jit-reader/symbols.h"

#include <stdlib.h>

#include "base/text.h"
#include "dwarf/die-tree.h"
#include "dwarf/model-build.h"
#include "igc-dump/debug-elf.h"
#include "jit-reader/gdb-version.h"

struct emitter {
    struct gdb_symbol_callbacks *gdb;
    const struct model *model;
    uint64_t load_address;
    struct gdb_object *object;
    struct gdb_symtab *symtab;
    struct gdb_line_mapping *lines; /* room for all the rows; null if this GDB cannot take them */
};

/* Opens blocks for the ranges of `scope` that lie in `outer`, which is the range of `parent`. */
static void emit_scope(struct emitter *emitter, const struct model_scope *scope,
                       struct gdb_block *parent, struct model_range outer)
{
    for (size_t i = 0; i < scope->range_count; i++) {
        struct model_range range = scope->ranges[i];
        if (range.begin < outer.begin || range.end > outer.end)
            continue;
        struct gdb_block *block = parent;
        if (scope->kind != MODEL_SCOPE_BLOCK)
            block = emitter->gdb->block_open(emitter->gdb, emitter->symtab, parent,
                                             emitter->load_address + range.begin,
                                             emitter->load_address + range.end, scope->name);
        for (const struct model_scope *child = scope->children; child; child = child->next)
            emit_scope(emitter, child, block, range);
    }
}

/* GDB looks for a line only in the table that has the block, so code inlined from another file
 * gets no line rather than one of the wrong file. */
static void emit_lines(struct emitter *emitter, const struct model_file *file,
                       struct model_range range)
{
    int count = 0;
    for (size_t i = 0; i < emitter->model->line_count; i++) {
        const struct model_line *row = &emitter->model->lines[i];
        int line = row->file == file && row->offset < range.end ? (int)row->line : 0;
        if (row->offset >= range.begin && row->offset <= range.end &&
            line != (count ? emitter->lines[count - 1].line : 0))
            emitter->lines[count++] =
                (struct gdb_line_mapping){line, emitter->load_address + row->offset};
    }
    if (count)
        emitter->gdb->line_mapping_add(emitter->gdb, emitter->symtab, count, emitter->lines);
}

static void emit_model(struct emitter *emitter)
{
    struct gdb_symbol_callbacks *gdb = emitter->gdb;
    emitter->object = gdb->object_open(gdb);
    for (size_t i = 0; i < emitter->model->function_count; i++) {
        const struct model_scope *function = emitter->model->functions[i];
        emitter->symtab =
            gdb->symtab_open(gdb, emitter->object, function->file ? function->file->path : "");
        emit_scope(emitter, function, NULL, function->ranges[0]);
        if (emitter->lines)
            emit_lines(emitter, function->file, function->ranges[0]);
        gdb->symtab_close(gdb, emitter->symtab);
    }
    gdb->object_close(gdb, emitter->object);
}

static bool read_kernel(struct gdb_symbol_callbacks *gdb, struct elf_file *elf, struct error *error)
{
    const struct elf_section *code = debug_elf_code(elf);
    if (!code || code->size > UINT32_MAX)
        return error_set(error, "it does not hold exactly one kernel");
    const char *name = debug_elf_kernel_name(code);
    struct model_sources sources = {
        .name = name ? name : "kernel", .code_size = code->size, .elf = elf};
    if (!debug_elf_relocate(elf, error) || !die_tree_isolate_library(error))
        return false;
    struct model *model = model_build(&sources, error);
    if (!model)
        return false;
    struct emitter emitter = {.gdb = gdb, .model = model, .load_address = code->address};
    bool takes_lines = gdb_takes_line_tables();
    if (takes_lines)
        emitter.lines = calloc(model->line_count + 1, sizeof *emitter.lines);
    bool ok = !takes_lines || emitter.lines || error_no_memory(error);
    if (ok)
        emit_model(&emitter);
    free(emitter.lines);
    model_destroy(model);
    return ok;
}

enum gdb_status symbols_read(struct gdb_reader_funcs *self, struct gdb_symbol_callbacks *gdb,
                             void *memory, long size)
{
    (void)self;
    struct error error;
    struct elf_file *elf = size > 0 ? elf_file_parse(memory, size, &error) : NULL;
    bool is_ours = elf && debug_elf_is_from_igc(elf);
    bool ok = is_ours && read_kernel(gdb, elf, &error);
    if (is_ours && !ok) {
        fputs("igcdbg: cannot read a registered IGC ELF: ", stderr);
        text_print(stderr, error.message);
        fputc('\n', stderr);
    }
    elf_file_destroy(elf);
    return ok ? GDB_SUCCESS : GDB_FAIL;
}
