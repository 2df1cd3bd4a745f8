#include "cli/gdb.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/command.h"
#include "debugger/remote/shown-source.h"
#include "dwarf/write/repair.h"

enum {
    KERNEL_ALIGNMENT = 0x10000
};

static bool write_quotations(const char *path, const struct source_text *source)
{
    SCOPED(buffer) text = {0};
    struct error error;
    for (uint32_t i = 1; i < source->line_count; i++)
        buffer_printf(&text, "%s\n", source->lines[i] ? source->lines[i] : "");
    return !text.failed && file_write(path, buffer_text(&text), text.size, &error);
}

/* GDB finds each source under its plain name in the model's folder, so no path of the dump has to
 * go into a command. */
static void place_source(struct model *model, struct model_file *file,
                         const struct source_text *source)
{
    const char *name = file_base_name(file->path);
    char *path = arena_printf(&model->arena, "%s/%s", model->directory, name);
    char *real = source->found_at ? realpath(source->found_at, NULL) : NULL;
    /* GDB cannot read a file in an archive, so it gets a copy. */
    SCOPED(buffer) packed = {0};
    struct error ignored;
    bool is_packed = source->found_at && !real && file_read(source->found_at, &packed, &ignored);
    bool is_quoted = source->has_quotations && (!(real || is_packed) || source->changed_line);
    if (real && is_quoted)
        command_complain(
            "%s has changed since the dump, so only the lines that IGC quotes are shown",
            source->found_at);
    if (path && access(path, F_OK) != 0 &&
        (is_quoted   ? write_quotations(path, source)
         : is_packed ? file_write(path, packed.data, packed.size, &ignored)
                     : real && symlink(real, path) == 0)) {
        file->name = name;
        file->path = path;
    } else {
        file->name = file->path;
    }
    free(real);
}

static const char **collect_texts(struct model *model, const struct kernel_listing *listing)
{
    const char **texts =
        arena_alloc(&model->arena, model->code_size / EMU_CODE_ALIGNMENT + 1, sizeof *texts);
    FOR_EACH (instruction, &listing->instructions)
        if (texts && instruction->offset < model->code_size)
            texts[instruction->offset / EMU_CODE_ALIGNMENT] =
                arena_strdup(&model->arena, instruction->text);
    return texts;
}

static bool add_listing(struct gdb_dump *dump, struct dump_variant *variant,
                        struct dumped_kernel *kernel, struct error *error)
{
    SCOPED(arena) scratch = {0};
    struct kernel_listing listing;
    while (!kernel_listing_read(variant, kernel->model, &scratch, &listing, error))
        if (!inspect_drop_damaged(&dump->inspection, variant, error))
            return false;
    kernel->texts = collect_texts(kernel->model, &listing);
    for (size_t i = 0; i < kernel->model->file_count; i++)
        place_source(kernel->model, kernel->model->files[i], &listing.sources[i]);
    return !kernel->model->arena.failed || error_no_memory(error);
}

static bool write_kernel(struct gdb_dump *dump, struct dump_variant *variant,
                         struct dumped_kernel *kernel, const char *folder, struct error *error)
{
    struct model *model = kernel->model;
    if (kernel->address + model->code_size > RUNTIME_CODE_END)
        return error_set(error, "%s has too much code for one session; choose with --kernel",
                         dump->inspection.tree->path);
    const char *path = arena_printf(&dump->arena, "%s.elf", folder);
    if (!path)
        return error_no_memory(error);
    if (mkdir(folder, 0700) != 0)
        return error_errno(error, "cannot make %s", folder);
    model->directory = folder;
    if (!add_listing(dump, variant, kernel, error))
        return false;
    SCOPED(buffer) elf = {0};
    struct model shown = shown_source_model(model, folder, &dump->arena);
    return (!dump->arena.failed || error_no_memory(error)) &&
           repair_write(&shown, kernel->address, &elf, error) &&
           file_write(path, elf.data, elf.size, error);
}

static bool write_kernels(struct gdb_dump *dump, const char *exchange_folder,
                          struct buffer *commands, struct error *error)
{
    uint64_t address = RUNTIME_CODE_BASE;
    for (size_t i = 0; i < dump->inspection.tree->kernels.count; i++) {
        struct dump_variant *variant = dump->inspection.tree->kernels.items[i];
        const char *folder = arena_printf(&dump->arena, "%s/.kernel-%zu", exchange_folder, i);
        struct dumped_kernel *kernel = ARRAY_PUSH(&dump->arena, &dump->kernels);
        if (dump->arena.failed)
            return error_no_memory(error);
        *kernel = (struct dumped_kernel){.model = inspect_load_model(&dump->inspection, variant),
                                         .address = address};
        if (!kernel->model) {
            dump->kernels.count--;
            continue;
        }
        if (!write_kernel(dump, variant, kernel, folder, error))
            return false;
        buffer_printf(commands, "with confirm off -- add-symbol-file %s.elf\n", folder);
        address += (kernel->model->code_size / KERNEL_ALIGNMENT + 1) * (uint64_t)KERNEL_ALIGNMENT;
    }
    return dump->kernels.count ||
           error_set(error, "%s has no kernel that can be read", dump->inspection.tree->path);
}

bool gdb_dump_load(struct gdb_dump *dump, struct stub_options *stub)
{
    dump->inspection.search.wants_shared = true;
    dump->inspection.is_for_debugger = true;
    if (!inspect_scan(&dump->inspection))
        return false;
    SCOPED(buffer) commands = {0};
    struct error error = {"out of memory"};
    const char *path = arena_printf(&dump->arena, "%s/" GDB_DUMP_COMMANDS, stub->exchange_folder);
    bool ok = path && write_kernels(dump, stub->exchange_folder, &commands, &error) &&
              !commands.failed && file_write(path, commands.data, commands.size, &error);
    stub->dumped = dump->kernels.items;
    stub->dumped_count = dump->kernels.count;
    if (!ok)
        command_complain("%s", error.message);
    return ok;
}

void gdb_dump_deinit(struct gdb_dump *dump)
{
    for (size_t i = 0; i < dump->kernels.count; i++)
        model_destroy(dump->kernels.items[i].model);
    inspect_finish(&dump->inspection, EXIT_FINE);
    arena_deinit(&dump->arena);
}
