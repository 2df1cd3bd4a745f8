#include "debugger/gdb/symbols.h"

#include <stdlib.h>
#include <string.h>

#include "debugger/remote/addresses.h"
#include "debugger/remote/shown-source.h"
#include "dwarf/write/repair.h"

enum {
    JIT_REGISTER = 1,
    JIT_UNREGISTER = 2
};

struct jit_entry {
    uint64_t next, previous, file_address, file_size;
};

static void remove_file(struct symbols *symbols, size_t index)
{
    free(symbols->files.items[index].name);
    buffer_deinit(&symbols->files.items[index].image);
    ARRAY_REMOVE(&symbols->files, index);
}

void symbols_deinit(struct symbols *symbols)
{
    while (symbols->files.count)
        remove_file(symbols, symbols->files.count - 1);
    free(symbols->files.items);
    *symbols = (struct symbols){0};
}

static bool write_image(struct symbol_file *file, const struct model *model, const char *folder,
                        struct error *error)
{
    SCOPED(buffer) elf = {0};
    SCOPED(arena) arena = {0};
    struct model shown = folder ? shown_source_model(model, folder, &arena) : *model;
    bool ok = (!arena.failed || error_no_memory(error)) &&
              repair_write(&shown, file->code_address, &elf, error);
    struct jit_entry entry = {.file_address = file->address + sizeof entry, .file_size = elf.size};
    buffer_append(&file->image, &entry, sizeof entry);
    buffer_append(&file->image, buffer_text(&elf), elf.size);
    return ok && ((file->name && !file->image.failed) || error_no_memory(error));
}

bool symbols_add(struct symbols *symbols, const struct execution *execution, const char *folder,
                 struct error *error)
{
    const struct loaded_kernel *kernel = execution->launch->kernel;
    FOR_EACH (known, &symbols->files)
        if (known->kernel_id == kernel->id)
            return true;
    struct symbol_file *file = ARRAY_PUSH(NULL, &symbols->files);
    if (!file)
        return error_no_memory(error);
    *file = (struct symbol_file){.kernel_id = kernel->id,
                                 .name = strdup(execution->model->functions[0]->name),
                                 .address = ADDRESS_SYMBOL_FILES + symbols->bytes_placed,
                                 .code_address = kernel->address,
                                 .code_size = kernel->code_size};
    if (!write_image(file, execution->model, folder, error)) {
        remove_file(symbols, symbols->files.count - 1);
        return false;
    }
    symbols->bytes_placed += (file->image.size + 15) & ~(size_t)15;
    return true;
}

/* GDB walks the list when it loads a reader or looks for the descriptor again. */
static void link_entries(struct symbols *symbols)
{
    uint64_t next = 0;
    for (size_t i = symbols->files.count; i-- > 0;) {
        struct symbol_file *file = &symbols->files.items[i];
        if (file->state == SYMBOLS_KNOWN) {
            buffer_patch(&file->image, offsetof(struct jit_entry, next), next, sizeof next);
            next = file->address;
        }
    }
    symbols->descriptor.first_entry = next;
}

static bool replaces(const struct symbol_file *added, const struct symbol_file *old)
{
    return strcmp(added->name, old->name) == 0 ||
           (added->code_address < old->code_address + old->code_size &&
            old->code_address < added->code_address + added->code_size);
}

/* GDB disables a breakpoint whose last place has gone, so such a file stays until replaced. */
static bool should_withdraw(const struct symbol_file *file, const struct symbol_file *added,
                            const struct inferior *inferior)
{
    if (file->state != SYMBOLS_KNOWN || inferior_find_kernel(inferior, file->kernel_id))
        return false;
    FOR_EACH (breakpoint, &inferior->debugger.breakpoints.all)
        if (breakpoint->address - file->code_address < file->code_size)
            return replaces(added, file);
    return true;
}

static bool announce(struct symbols *symbols, struct symbol_file *file, uint32_t action)
{
    file->state = action == JIT_REGISTER ? SYMBOLS_KNOWN : SYMBOLS_WITHDRAWN;
    symbols->descriptor.action = action;
    symbols->descriptor.relevant_entry = file->address;
    link_entries(symbols);
    return true;
}

bool symbols_announce(struct symbols *symbols, const struct inferior *inferior)
{
    for (size_t i = symbols->files.count; i-- > 0;)
        if (symbols->files.items[i].state == SYMBOLS_WITHDRAWN)
            remove_file(symbols, i);
    struct symbol_file *added = NULL;
    for (size_t i = 0; i < symbols->files.count && !added; i++)
        if (symbols->files.items[i].state == SYMBOLS_NEW)
            added = &symbols->files.items[i];
    if (!added)
        return false;
    /* Withdrawals go first: GDB looks at its breakpoints again only when a file is added. */
    FOR_EACH (file, &symbols->files)
        if (should_withdraw(file, added, inferior))
            return announce(symbols, file, JIT_UNREGISTER);
    return announce(symbols, added, JIT_REGISTER);
}

struct span symbols_find(const struct symbols *symbols, uint64_t address)
{
    FOR_EACH (file, &symbols->files)
        if (address - file->address < file->image.size)
            return span_in(file->image.data, file->image.size, address - file->address);
    return (struct span){0};
}
