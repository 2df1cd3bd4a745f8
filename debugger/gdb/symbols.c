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

/* How many files that could be set aside GDB has, of kernels with source and again of those
 * without, so that a library's kernels do not push out the user's. */
#define IDLE_FILE_LIMIT 32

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

/* A loop over many kernels would otherwise cost two changes for each launch. */
static void bring_back(struct symbol_file *file)
{
    if (file->state != SYMBOLS_SET_ASIDE)
        return;
    file->state = SYMBOLS_NEW;
    file->is_kept = true;
}

bool symbols_add(struct symbols *symbols, const struct execution *execution, const char *folder,
                 struct error *error)
{
    const struct loaded_kernel *kernel = execution->launch->kernel;
    FOR_EACH (known, &symbols->files)
        if (known->kernel_id == kernel->id) {
            bring_back(known);
            return true;
        }
    struct symbol_file *file = ARRAY_PUSH(NULL, &symbols->files);
    if (!file)
        return error_no_memory(error);
    *file = (struct symbol_file){.kernel_id = kernel->id,
                                 .name = strdup(execution->model->functions[0]->name),
                                 .address = ADDRESS_SYMBOL_FILES + symbols->bytes_placed,
                                 .code_address = kernel->address,
                                 .code_size = kernel->code_size,
                                 .has_source = execution->model->file_count > 0};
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

static bool has_breakpoint(const struct symbol_file *file, const struct inferior *inferior)
{
    FOR_EACH (breakpoint, &inferior->debugger.breakpoints.all)
        if (breakpoint->address - file->code_address < file->code_size)
            return true;
    return false;
}

/* GDB disables a breakpoint whose last place has gone, so such a file stays until replaced. */
static bool should_withdraw(const struct symbol_file *file, const struct symbol_file *added,
                            const struct inferior *inferior)
{
    return file->state == SYMBOLS_KNOWN && !inferior_find_kernel(inferior, file->kernel_id) &&
           (!has_breakpoint(file, inferior) || replaces(added, file));
}

/* NULL if there is room for `added`. */
static struct symbol_file *choose_to_set_aside(struct symbols *symbols,
                                               const struct symbol_file *added,
                                               const struct inferior *inferior)
{
    struct symbol_file *oldest = NULL;
    size_t count = 0;
    FOR_EACH (file, &symbols->files) {
        if (file->state != SYMBOLS_KNOWN || file->is_kept)
            continue;
        file->is_kept = has_breakpoint(file, inferior);
        if (!file->is_kept && file->has_source == added->has_source && count++ == 0)
            oldest = file;
    }
    return count >= IDLE_FILE_LIMIT && !added->is_kept ? oldest : NULL;
}

static bool announce(struct symbols *symbols, struct symbol_file *file,
                     enum symbol_file_state state)
{
    file->state = state;
    symbols->descriptor.action = state == SYMBOLS_KNOWN ? JIT_REGISTER : JIT_UNREGISTER;
    symbols->descriptor.relevant_entry = file->address;
    link_entries(symbols);
    return true;
}

static void remove_dead_files(struct symbols *symbols, const struct inferior *inferior)
{
    for (size_t i = symbols->files.count; i-- > 0;) {
        const struct symbol_file *file = &symbols->files.items[i];
        if (file->state == SYMBOLS_WITHDRAWN ||
            (file->state == SYMBOLS_SET_ASIDE && !inferior_find_kernel(inferior, file->kernel_id)))
            remove_file(symbols, i);
    }
}

bool symbols_announce(struct symbols *symbols, const struct inferior *inferior, bool may_set_aside)
{
    size_t index = 0;
    while (index < symbols->files.count && symbols->files.items[index].state != SYMBOLS_NEW)
        index++;
    if (index == symbols->files.count)
        return false;
    struct symbol_file *added = &symbols->files.items[index];
    /* Withdrawals go first: GDB looks at its breakpoints again only when a file is added. */
    FOR_EACH (file, &symbols->files)
        if (should_withdraw(file, added, inferior))
            return announce(symbols, file, SYMBOLS_WITHDRAWN);
    struct symbol_file *idle = may_set_aside ? choose_to_set_aside(symbols, added, inferior) : NULL;
    if (idle)
        return announce(symbols, idle, SYMBOLS_SET_ASIDE);
    announce(symbols, added, SYMBOLS_KNOWN);
    remove_dead_files(symbols, inferior);
    return true;
}

static int compare_address(const void *key, const void *item)
{
    const uint64_t *address = key;
    const struct symbol_file *file = item;
    return *address < file->address ? -1 : *address - file->address >= file->image.size;
}

struct span symbols_find(const struct symbols *symbols, uint64_t address)
{
    const struct symbol_file *file =
        symbols->files.count ? bsearch(&address, symbols->files.items, symbols->files.count,
                                       sizeof *file, compare_address)
                             : NULL;
    return file ? span_in(file->image.data, file->image.size, address - file->address)
                : (struct span){0};
}
