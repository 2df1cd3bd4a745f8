#include "runtime/module.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/file.h"
#include "base/quote.h"
#include "base/text.h"
#include "igc-dump/zebin.h"
#include "runtime/local-memory.h"
#include "runtime/payload.h"

struct kernel_slot {
    struct loaded_kernel kernel;
    struct buffer code, loaded_code;
    struct emu_program *program;
};

bool machine_init(struct machine *machine, const char *device, struct error *error)
{
    *machine = (struct machine){
        .gpu = gpu_find(device, error),
        .code = {.begin = RUNTIME_CODE_BASE, .end = RUNTIME_CODE_END, .spacing = 64 << 10},
    };
    return machine->gpu != NULL;
}

void machine_deinit(struct machine *machine)
{
    ranges_deinit(&machine->code);
    free(machine->unloaded.items);
}

/* Puts one or two sections in one allocation. Either may be NULL. */
static bool load_sections(struct module *module, const struct elf_section *first,
                          const struct elf_section *second, struct emu_surface *loaded,
                          struct error *error)
{
    const struct elf_section *parts[] = {first, second};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i] && parts[i]->size > UINT32_MAX)
            return error_set(error, "section %s is larger than 4 GiB", parts[i]->name);
    /* Code may read a small constant as part of a wider block. */
    loaded->size = ((first ? first->size : 0) + (second ? second->size : 0) + 63) / 64 * 64;
    if (loaded->size == 0)
        return true;
    uint64_t address = loaded->address = heap_allocate(module->heap, loaded->size, error);
    bool noted = address && ARRAY_APPEND(&module->arena, &module->allocations, address);
    for (size_t i = 0; address && i < COUNT_OF(parts); i++) {
        if (!parts[i])
            continue;
        module->addresses[parts[i] - module->zebin->elf.sections.items] = address;
        if (parts[i]->data)
            memcpy(heap_bytes(module->heap, address), parts[i]->data, parts[i]->size);
        address += parts[i]->size;
    }
    return address != 0 && (noted || error_no_memory(error));
}

static bool has_symbol(const struct elf_file *elf, const struct elf_section *section,
                       const struct elf_symbol *like)
{
    FOR_EACH (symbol, &elf->symbols)
        if (symbol->section == (size_t)(section - elf->sections.items) &&
            symbol->value == like->value && strcmp(symbol->name, like->name) == 0)
            return true;
    return false;
}

static bool share_section(struct module *module, const char *name)
{
    const struct elf_file *elf = &module->zebin->elf, *other = &module->original->zebin->elf;
    const struct elf_section *own = elf_file_section(elf, name);
    const struct elf_section *shared = elf_file_section(other, name);
    if (!own || !shared || own->size != shared->size)
        return !own && !shared;
    size_t index = (size_t)(own - elf->sections.items);
    FOR_EACH (symbol, &elf->symbols)
        if (symbol->section == index && !has_symbol(other, shared, symbol))
            return false;
    module->addresses[index] = module->original->addresses[shared - other->sections.items];
    return true;
}

static bool load_segment(struct module *module, enum zeinfo_segment segment, struct error *error)
{
    /* Code that is given a segment's address expects its zeros right after its other data. */
    static const char *const names[ZEINFO_SEGMENT_COUNT][2] = {
        [ZEINFO_CONSTANTS] = {".data.const", ".bss.const"},
        [ZEINFO_VARIABLES] = {".data.global", ".bss.global"},
    };
    const struct elf_file *elf = &module->zebin->elf;
    if (segment != ZEINFO_VARIABLES || !module->original)
        return load_sections(module, elf_file_section(elf, names[segment][0]),
                             elf_file_section(elf, names[segment][1]), &module->segments[segment],
                             error);
    module->segments[segment] = module->original->segments[segment];
    return (share_section(module, names[segment][0]) && share_section(module, names[segment][1])) ||
           error_set(error, "the two builds lay out their program-scope variables differently");
}

static bool is_own(const struct module *module, uint64_t address)
{
    return emu_memory_find(module->heap->memory, address);
}

static bool load_data(struct module *module, struct error *error)
{
    const struct elf_file *elf = &module->zebin->elf;
    for (size_t i = 0; i < ZEINFO_SEGMENT_COUNT; i++)
        if (!load_segment(module, i, error))
            return false;
    for (size_t i = 0; i < elf->sections.count; i++)
        if (zebin_is_data(&elf->sections.items[i]) && !module->addresses[i] &&
            !load_sections(module, &elf->sections.items[i], NULL, &(struct emu_surface){0}, error))
            return false;
    for (size_t i = 0; i < elf->sections.count; i++)
        if (is_own(module, module->addresses[i]) &&
            !zebin_relocate(module->zebin, &elf->sections.items[i], 0, module->addresses,
                            heap_bytes(module->heap, module->addresses[i]), error))
            return false;
    return true;
}

static bool load_module(struct module *module, const char *dump_folder, struct error *error)
{
    struct arena *arena = &module->arena;
    module->dump_folder = dump_folder ? arena_strdup(arena, dump_folder) : NULL;
    module->addresses = arena_alloc(arena, module->zebin->elf.sections.count, sizeof(uint64_t));
    module->slots = arena_alloc(arena, module->zebin->kernel_count + 1, sizeof *module->slots);
    return arena->failed ? error_no_memory(error) : load_data(module, error);
}

static struct module *create(struct module start, const void *zebin, const char *dump_folder,
                             struct error *error)
{
    struct module *module = malloc(sizeof *module);
    if (!module) {
        error_no_memory(error);
        return NULL;
    }
    *module = start;
    module->id = ++module->machine->last_id;
    module->bytes = arena_copy(&module->arena, zebin, module->size);
    module->zebin = zebin_parse(zebin, module->size, error);
    if (!module->zebin || !load_module(module, dump_folder, error)) {
        module_destroy(module);
        return NULL;
    }
    return module;
}

struct module *module_create(struct machine *machine, struct heap *heap, const void *zebin,
                             size_t size, const char *dump_folder, struct error *error)
{
    return create((struct module){.size = size, .machine = machine, .heap = heap}, zebin,
                  dump_folder, error);
}

struct module *module_create_like(const struct module *original, struct machine *machine,
                                  struct heap *heap, const struct buffer *zebin,
                                  const char *dump_folder, struct error *error)
{
    return create(
        (struct module){
            .size = zebin->size, .original = original, .machine = machine, .heap = heap},
        zebin->data, dump_folder, error);
}

static void unload_kernel(struct machine *machine, struct kernel_slot *slot)
{
    if (slot->program)
        ARRAY_APPEND(NULL, &machine->unloaded, slot->kernel.id);
    emu_program_destroy(slot->program);
    ranges_give_back(&machine->code, slot->kernel.address);
    buffer_deinit(&slot->code);
    buffer_deinit(&slot->loaded_code);
    *slot = (struct kernel_slot){0};
}

void module_destroy(struct module *module)
{
    if (!module)
        return;
    const struct zebin *zebin = module->zebin;
    for (size_t i = 0; zebin && module->slots && i < zebin->kernel_count; i++)
        unload_kernel(module->machine, &module->slots[i]);
    for (size_t i = 0; zebin && module->addresses && i < zebin->elf.sections.count; i++)
        heap_free(module->heap, module->addresses[i]);
    zebin_destroy(module->zebin);
    arena_deinit(&module->arena);
    free(module);
}

/* The section of shared functions that the kernel calls into, or NULL. */
static const struct elf_section *shared_code(const struct elf_file *elf,
                                             const struct elf_section *text)
{
    for (size_t i = 0; i < text->relocations.count; i++) {
        uint32_t index = text->relocations.items[i].symbol->section;
        const struct elf_section *target =
            index < elf->sections.count ? &elf->sections.items[index] : NULL;
        if (target && target != text && target->data && text_starts_with(target->name, ".text"))
            return target;
    }
    return NULL;
}

/* The dummy kernel that holds them never runs, and its prologue needs a patch that is not made. */
static uint32_t shared_entry(const struct elf_file *elf, const struct elf_section *shared)
{
    FOR_EACH (symbol, &elf->symbols)
        if (symbol->section == (size_t)(shared - elf->sections.items) &&
            strcmp(symbol->name, "_entry") == 0)
            return (uint32_t)symbol->value;
    return 0;
}

/* The emulator runs one block of code, so each kernel has its own copy of the shared functions,
 * right after it. */
static bool relocate_code(struct module *module, const struct zebin_kernel *kernel,
                          const struct elf_section *shared, uint64_t address, uint8_t *code,
                          struct error *error)
{
    const struct elf_section *sections = module->zebin->elf.sections.items;
    uint64_t *addresses = module->addresses;
    addresses[kernel->text - sections] = address;
    if (shared)
        addresses[shared - sections] = address + kernel->text->size;
    bool ok =
        zebin_relocate(module->zebin, kernel->text, kernel->entry, addresses, code, error) &&
        (!shared || zebin_relocate(module->zebin, shared, shared_entry(&module->zebin->elf, shared),
                                   addresses, code + kernel->text->size, error));
    addresses[kernel->text - sections] = 0;
    if (shared)
        addresses[shared - sections] = 0;
    return ok;
}

static struct wrong_size find_wrong_size(const struct module *module,
                                         const struct zeinfo_kernel *info)
{
    if (info->required_sub_group_size && info->simd_width > 1 &&
        info->required_sub_group_size != info->simd_width)
        return (struct wrong_size){info->required_sub_group_size, info->simd_width};
    SCOPED(buffer) path = {0}, lines = {0};
    struct error ignored;
    if (module->dump_folder) {
        buffer_printf(&path, "%s/" WRONG_SIZES_FILE, module->dump_folder);
        file_read(buffer_text(&path), &lines, &ignored);
    }
    return wrong_size_find(buffer_text(&lines), info->name);
}

static bool load_kernel(struct module *module, const struct zebin_kernel *kernel,
                        struct kernel_slot *slot, struct error *error)
{
    static _Atomic uint64_t last_id;
    struct machine *machine = module->machine;
    const struct elf_section *shared = shared_code(&module->zebin->elf, kernel->text);
    buffer_append(&slot->code, kernel->text->data, kernel->text->size);
    if (shared)
        buffer_append(&slot->code, shared->data, shared->size);
    slot->kernel = (struct loaded_kernel){
        .name = kernel->info->name,
        .id = ++last_id,
        .dump_folder = module->dump_folder,
        .code = slot->code.data,
        .code_size = slot->code.size,
        .address = ranges_take(&machine->code, slot->code.size),
        .gpu = machine->gpu,
        .info = kernel->info,
        .entry = kernel->entry,
        .loads_fields = kernel->loads_fields,
        .segments = module->segments,
        .calls_printf = zebin_kernel_prints(module->zebin, kernel->info),
        .wrong_size = find_wrong_size(module, kernel->info),
        .implicit_version = module->zebin->implicit_version,
        .module = module,
        .index = (size_t)(kernel - module->zebin->kernels),
    };
    struct buffer *code = &slot->loaded_code;
    buffer_append(code, slot->code.data, slot->code.size);
    if (slot->code.failed || code->failed || !slot->kernel.address)
        return error_set(error, "there is no room for its code");
    if (!relocate_code(module, kernel, shared, slot->kernel.address, code->data, error))
        return false;
    slot->kernel.loaded_code = code->data;
    slot->kernel.program = slot->program =
        emu_program_create(machine->gpu, code->data, code->size, slot->kernel.address, error);
    if (!slot->program)
        return false;
    emu_program_set_entry(slot->program, kernel->entry, slot->kernel.info->simd_width);
    slot->kernel.later_offset = payload_find_later_offset(&slot->kernel);
    slot->kernel.pinnable_count = local_memory_count_pinnable(&slot->kernel);
    return true;
}

const struct loaded_kernel *module_kernel(struct module *module, uint64_t index,
                                          struct error *error)
{
    if (index >= module->zebin->kernel_count) {
        error_set(error, "the module has no such kernel");
        return NULL;
    }
    const struct zebin_kernel *kernel = &module->zebin->kernels[index];
    struct kernel_slot *slot = &module->slots[index];
    if (!slot->program && !load_kernel(module, kernel, slot, error)) {
        unload_kernel(module->machine, slot);
        error_context(error, "cannot load kernel %s", kernel->info->name);
        return NULL;
    }
    return &slot->kernel;
}

const char *kernel_quote_line(const struct loaded_kernel *kernel, struct arena *arena,
                              const char *path, uint32_t line)
{
    const char *dumps = kernel->dump_folder;
    const char *captured = dumps ? arena_printf(arena, "%s/sources", dumps) : "";
    if (captured && access(captured, F_OK) == 0)
        path = strstr(path, "/../") ? "" : arena_printf(arena, "%s%s", captured, path);
    return captured && path ? quote_file_line(arena, path, line) : NULL;
}
