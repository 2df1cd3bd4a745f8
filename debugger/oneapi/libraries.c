/* Each kernel reaches GDB as on a GPU: the library list names an ELF image in the target's memory,
 * linked at the kernel's address. */
#include <elf.h>
#include <inttypes.h>

#include "base/text.h"
#include "debugger/oneapi/oneapi.h"
#include "debugger/remote/addresses.h"
#include "dwarf/model/oneapi-dialect.h"
#include "dwarf/write/elf-writer.h"
#include "dwarf/write/repair.h"
#include "igc-dump/debug-elf.h"
#include "igc-dump/dump-tree.h"

/* Reads IGC's ELF, and links its DWARF as the driver does. It has no sections if there is none. */
static bool link_dwarf(const struct dump_variant *variant, uint64_t address, struct elf_file *elf,
                       struct error *error)
{
    const struct dump_file *file = variant ? &variant->files[DUMP_ELF] : NULL;
    if (!file || !file->path)
        return true;
    SCOPED(buffer) bytes = {0};
    if (!dump_read(file, &bytes, error) ||
        !elf_file_parse(elf, buffer_text(&bytes), bytes.size, error))
        return false;
    const struct elf_section *code = debug_elf_code(elf);
    for (size_t i = 0; code && i < elf->symbols.count; i++)
        if (elf->symbols.items[i].section == code - elf->sections.items)
            elf->symbols.items[i].value += address;
    return debug_elf_relocate(elf, error);
}

static bool write_unrepaired(const struct loaded_kernel *kernel, const struct dump_variant *variant,
                             struct buffer *image, struct error *error)
{
    uint64_t address = ONEAPI_HEAP_BASE + kernel->address;
    SCOPED(elf_file) elf = {0};
    SCOPED(arena) arena = {0};
    if (!link_dwarf(variant, address, &elf, error))
        return false;
    ARRAY(struct elf_output_section) sections = {0};
    const char *name = arena_printf(&arena, ".text.%s", kernel->name);
    ARRAY_APPEND(&arena, &sections,
                 {name, SHF_ALLOC | SHF_EXECINSTR, address, kernel->code, kernel->code_size});
    FOR_EACH (debug, &elf.sections)
        if (debug->data && text_starts_with(debug->name, ".debug_"))
            ARRAY_APPEND(&arena, &sections, {debug->name, 0, 0, debug->data, debug->size});
    if (arena.failed)
        return error_no_memory(error);
    const struct elf_output_symbol symbol = {kernel->name, 0, address, kernel->code_size};
    elf_write(&(struct elf_output){sections.items, sections.count, &symbol, 1, ONEAPI_MACHINE},
              image);
    return !image->failed || error_no_memory(error);
}

static bool write_image(const struct oneapi *oneapi, const char *dump_folder, struct buffer *image,
                        struct error *error)
{
    const struct execution *execution = oneapi->debugger->execution;
    const struct loaded_kernel *kernel = execution->launch->kernel;
    struct oneapi_repair_options options = {.code = kernel->loaded_code,
                                            .load_address = ONEAPI_HEAP_BASE + kernel->address,
                                            .entry_offset =
                                                THREAD_ENTRY_REGISTERS - THREAD_SCRATCH};
    struct dump_search search = {
        .path = dump_folder, .wants_all = true, .wants_shared = true, .may_be_empty = true};
    struct dump_tree *tree = dump_folder ? dump_tree_scan(&search, error) : NULL;
    bool ok = !dump_folder || (tree && dump_tree_find(tree, kernel->name, kernel->code,
                                                      kernel->code_size, &options.variant, error));
    options.shared = shared_code_find(tree, options.variant, kernel->code, kernel->code_size);
    buffer_deinit(image);
    if (ok && oneapi->remote->options->dialect == STUB_ONEAPI_UNREPAIRED)
        ok = write_unrepaired(kernel, options.variant, image, error);
    else if (ok)
        ok = oneapi_repair_write(execution->model, &options, image, error);
    dump_tree_destroy(tree);
    return ok;
}

static bool add_library(struct oneapi *oneapi, const struct loaded_kernel *kernel)
{
    struct oneapi_library *library = ARRAY_PUSH(NULL, &oneapi->libraries);
    if (!library)
        return false;
    *library =
        (struct oneapi_library){.kernel_id = kernel->id,
                                .code_address = kernel->address,
                                .image_address = ADDRESS_SYMBOL_FILES + oneapi->bytes_placed};
    buffer_append(&library->code, kernel->loaded_code, kernel->code_size);
    struct error error;
    if (!write_image(oneapi, kernel->dump_folder, &library->image, &error)) {
        connection_print(&oneapi->remote->connection, "igcdbg: %s\n", error.message);
        write_image(oneapi, NULL, &library->image, &error);
    }
    oneapi->bytes_placed += (library->image.size | 15) + 1;
    return true;
}

void oneapi_drop_library(struct oneapi *oneapi, size_t index)
{
    struct oneapi_library *library = &oneapi->libraries.items[index];
    struct breakpoints *breakpoints = &oneapi->debugger->breakpoints;
    for (size_t i = breakpoints->all.count; i-- > 0;)
        if (breakpoints->all.items[i].address - library->code_address < library->code.size)
            breakpoints_remove(breakpoints, breakpoints->all.items[i].address);
    buffer_deinit(&library->code);
    buffer_deinit(&library->image);
    ARRAY_REMOVE(&oneapi->libraries, index);
}

bool oneapi_update_libraries(struct oneapi *oneapi)
{
    const struct loaded_kernel *kernel = oneapi->debugger->execution->launch->kernel;
    size_t count = oneapi->libraries.count;
    FOR_EACH (library, &oneapi->libraries)
        if (library->kernel_id == kernel->id)
            return false;
    /* GDB must hear of an unload first, since the new kernel may have the same address. */
    for (size_t i = count; i-- > 0;)
        if (!inferior_find_kernel(&oneapi->remote->inferior, oneapi->libraries.items[i].kernel_id))
            oneapi_drop_library(oneapi, i);
    return oneapi->libraries.count < count || add_library(oneapi, kernel);
}

void oneapi_describe_libraries(const struct oneapi *oneapi, struct buffer *xml)
{
    buffer_puts(xml, "<library-list version=\"1.2\">");
    FOR_EACH (library, &oneapi->libraries)
        if (library->image.size && !library->image.failed)
            buffer_printf(xml,
                          "<in-memory-library begin=\"%#" PRIx64 "\" end=\"%#" PRIx64
                          "\" ack=\"%s\"><segment address=\"%#" PRIx64 "\"/></in-memory-library>",
                          library->image_address, library->image_address + library->image.size,
                          library->is_acknowledged ? "no" : "yes",
                          ONEAPI_HEAP_BASE + library->code_address);
    buffer_puts(xml, "</library-list>");
}

void oneapi_acknowledge_library(struct oneapi *oneapi, const char *text)
{
    uint64_t address = packet_take_number(&text);
    FOR_EACH (library, &oneapi->libraries)
        library->is_acknowledged |= library->image_address == address;
    buffer_puts(&oneapi->remote->reply, "OK");
}
