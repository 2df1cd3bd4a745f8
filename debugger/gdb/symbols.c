#include "debugger/gdb/symbols.h"

#include <stdlib.h>
#include <string.h>

#include "debugger/gdb/addresses.h"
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
    model_destroy(symbols->files.items[index].model);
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

static bool fill_file(struct symbol_file *file, const struct loaded_kernel *kernel,
                      const char *dump_folder, struct error *error)
{
    struct buffer elf = {0};
    struct repair_options options = {.load_address = kernel->address};
    model_destroy(file->model);
    file->model = model_load(dump_folder, kernel->name, kernel->code, kernel->code_size, error);
    bool ok = file->model && repair_write(file->model, &options, &elf, error);
    if (ok) {
        struct jit_entry entry = {.file_address = file->address + sizeof entry,
                                  .file_size = elf.size};
        buffer_append(&file->image, &entry, sizeof entry);
        buffer_append(&file->image, elf.data, elf.size);
    }
    buffer_deinit(&elf);
    return ok && (!file->image.failed || error_no_memory(error));
}

const struct model *symbols_load(struct symbols *symbols, const struct loaded_kernel *kernel,
                                 struct error *warning)
{
    warning->message[0] = '\0';
    for (size_t i = 0; i < symbols->files.count; i++)
        if (symbols->files.items[i].kernel_id == kernel->id)
            return symbols->files.items[i].model;

    struct symbol_file *file = ARRAY_PUSH(NULL, &symbols->files);
    if (!file) {
        error_no_memory(warning);
        return NULL;
    }
    file->kernel_id = kernel->id;
    file->code_address = kernel->address;
    file->code_size = kernel->code_size;
    file->program = kernel->program;
    file->address = ADDRESS_SYMBOL_FILES + symbols->bytes_placed;
    struct error error;
    if (fill_file(file, kernel, kernel->dump_folder, &error) ||
        (*warning = error, fill_file(file, kernel, NULL, &error))) {
        symbols->bytes_placed += (file->image.size + 15) & ~(size_t)15;
        return file->model;
    }
    remove_file(symbols, symbols->files.count - 1);
    return NULL;
}

void symbols_unload(struct symbols *symbols, uint64_t kernel_id)
{
    for (size_t i = 0; i < symbols->files.count; i++)
        if (symbols->files.items[i].kernel_id == kernel_id)
            symbols->files.items[i].program = NULL;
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
    return strcmp(added->model->functions[0]->name, old->model->functions[0]->name) == 0 ||
           (added->code_address < old->code_address + old->code_size &&
            old->code_address < added->code_address + added->code_size);
}

/* GDB disables a breakpoint whose last place has gone, so such a file stays until it is replaced.
 */
static bool should_withdraw(const struct symbol_file *file, const struct symbol_file *added,
                            const struct breakpoints *breakpoints)
{
    if (file->program || file->state != SYMBOLS_KNOWN)
        return false;
    for (size_t i = 0; i < breakpoints->all.count; i++)
        if (breakpoints->all.items[i].address - file->code_address < file->code_size)
            return replaces(added, file);
    return true;
}

static void announce(struct symbols *symbols, struct symbol_file *file, uint32_t action)
{
    file->state = action == JIT_REGISTER ? SYMBOLS_KNOWN : SYMBOLS_WITHDRAWN;
    symbols->descriptor.action = action;
    symbols->descriptor.relevant_entry = file->address;
    link_entries(symbols);
}

bool symbols_announce(struct symbols *symbols, const struct breakpoints *breakpoints)
{
    for (size_t i = symbols->files.count; i-- > 0;)
        if (symbols->files.items[i].state == SYMBOLS_WITHDRAWN)
            remove_file(symbols, i);
    struct symbol_file *added = NULL;
    for (size_t i = 0; i < symbols->files.count && !added; i++)
        if (symbols->files.items[i].state == SYMBOLS_NEW)
            added = &symbols->files.items[i];
    /* Withdrawals go first: GDB looks at its breakpoints again only when a file is added. */
    for (size_t i = 0; added && i < symbols->files.count; i++) {
        if (should_withdraw(&symbols->files.items[i], added, breakpoints)) {
            announce(symbols, &symbols->files.items[i], JIT_UNREGISTER);
            return true;
        }
    }
    if (added)
        announce(symbols, added, JIT_REGISTER);
    return added;
}

const struct symbol_file *symbols_find(const struct symbols *symbols, uint64_t address)
{
    for (size_t i = 0; i < symbols->files.count; i++)
        if (address - symbols->files.items[i].address < symbols->files.items[i].image.size)
            return &symbols->files.items[i];
    return NULL;
}
