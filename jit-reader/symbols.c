/* The reader interface has one symbol table per source file, blocks with one range each, and lines.
 * It has no inlined functions: every block counts as a function, and GDB names the innermost. So an
 * inlined function becomes a named block for each of its ranges, inside its caller's, and a
 * lexical block, which would hide its function's name, is left out. */
#include <elf.h>
#include <stdlib.h>

#include "base/message.h"
#include "dwarf/model-build.h"
#include "dwarf/read/die-tree.h"
#include "dwarf/read/kernel-unit.h"
#include "igc-dump/debug-elf.h"
#include "jit-reader/gdb-traits.h"
#include "jit-reader/reader.h"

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
    for (size_t i = 0; i < emitter->model->function_count; i++) {
        const struct model_scope *function = emitter->model->functions[i];
        emitter->symtab =
            gdb->symtab_open(gdb, emitter->object, function->file ? function->file->path : "");
        emit_scope(emitter, function, NULL, function->ranges[0]);
        if (emitter->lines)
            emit_lines(emitter, function->file, function->ranges[0]);
        gdb->symtab_close(gdb, emitter->symtab);
    }
}

struct kernel {
    struct model *model;
    uint64_t address;
};

ARRAY_STRUCT(kernels, struct kernel);

static struct model *build_model(struct elf_file *elf, const struct elf_section *code,
                                 struct error *error)
{
    const char *name = debug_elf_kernel_name(code);
    struct model_sources sources = {.name = name ? name : "kernel", .code_size = code->size};
    struct elf_section *units = elf_file_section(elf, ".debug_info");
    if (!units || !debug_elf_is_from_igc(elf))
        return model_build(&sources, error);
    const struct elf_section all = *units;
    sources.elf = elf;
    struct model *model =
        kernel_unit_select(elf, sources.name, error) ? model_build(&sources, error) : NULL;
    *units = all;
    return model;
}

static bool build_kernels(struct elf_file *elf, struct kernels *kernels, struct error *error)
{
    uint64_t next_address = 0;
    FOR_EACH (code, &elf->sections) {
        if (!debug_elf_is_code(code))
            continue;
        if (!code->data || code->size > UINT32_MAX || code->address > UINT64_MAX - code->size)
            return error_set(error, "the size of %s is impossible", code->name);
        struct kernel *kernel = ARRAY_PUSH(NULL, kernels);
        if (!kernel)
            return error_no_memory(error);
        kernel->address = code->address ? code->address : next_address;
        next_address = kernel->address + code->size;
        if (!(kernel->model = build_model(elf, code, error)))
            return false;
    }
    return kernels->count || error_set(error, "it holds no kernel");
}

static void emit_kernels(struct gdb_symbol_callbacks *gdb, const struct kernels *kernels,
                         bool takes_lines)
{
    struct emitter emitter = {.gdb = gdb, .object = gdb->object_open(gdb)};
    FOR_EACH (kernel, kernels) {
        emitter.model = kernel->model;
        emitter.load_address = kernel->address;
        emitter.lines =
            takes_lines ? calloc(emitter.model->line_count + 1, sizeof *emitter.lines) : NULL;
        emit_model(&emitter);
        free(emitter.lines);
    }
    gdb->object_close(gdb, emitter.object);
}

static void read_kernels(struct gdb_symbol_callbacks *gdb, struct elf_file *elf, bool takes_lines)
{
    struct kernels kernels = {0};
    struct error error;
    if (debug_elf_relocate(elf, &error) && die_tree_isolate_library(&error) &&
        build_kernels(elf, &kernels, &error))
        emit_kernels(gdb, &kernels, takes_lines);
    else
        message_print("cannot read a registered IGC ELF: %s", error.message);
    FOR_EACH (kernel, &kernels)
        model_destroy(kernel->model);
    free(kernels.items);
}

static struct gdb_traits own_traits(void)
{
    static struct gdb_traits traits;
    static bool is_known;
    if (!is_known)
        traits = gdb_traits_of("/proc/self/exe");
    is_known = true;
    return traits;
}

/* Returns true if GDB must not try to read the file itself. */
static bool take_file(struct gdb_symbol_callbacks *gdb, struct elf_file *elf)
{
    struct gdb_traits traits = own_traits();
    /* In a GPU inferior, gdb-oneapi 2025.0 segfaults on a reader's object, whose code is in no ELF
     * section, and crashes on a file that claims to be x86-64's. It reads a zebin itself, with the
     * variables. */
    if (traits.knows_intel_gpus && !unwind_is_in_host(gdb->target_read) &&
        !native_is_target(gdb->target_read))
        return elf->machine == EM_X86_64;
    read_kernels(gdb, elf, traits.takes_line_tables);
    return true;
}

enum gdb_status symbols_read(struct gdb_reader_funcs *self, struct gdb_symbol_callbacks *gdb,
                             void *memory, long size)
{
    (void)self;
    struct error error;
    SCOPED(elf_file) elf = {0};
    bool is_taken = size > 0 && elf_file_parse(&elf, memory, size, &error) &&
                    (elf.machine == ELF_MACHINE_ZEBIN || debug_elf_is_from_igc(&elf)) &&
                    take_file(gdb, &elf);
    return is_taken ? GDB_SUCCESS : GDB_FAIL;
}
