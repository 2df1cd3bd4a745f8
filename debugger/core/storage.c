#include "debugger/core/storage.h"

struct storage storage_of_pointer(const struct execution *execution, unsigned thread,
                                  uint64_t pointer)
{
    const struct emu_setup *setup = &execution->launch->setup;
    struct storage storage = {.thread = thread, .address = pointer & ~GENERIC_TAG_MASK};
    if ((pointer & GENERIC_TAG_MASK) == GENERIC_TAG_LOCAL || pointer < RUNTIME_CODE_BASE) {
        storage.space = EMU_SPACE_LOCAL;
        storage.address &= PLACE_LOCAL_TAG - 1;
    }
    for (unsigned i = 0; storage.address < RUNTIME_HEAP_BASE && i < execution->thread_count; i++)
        if (storage.address - emu_thread_private_address(execution->threads[i].emulated) <
            setup->private_size) {
            storage.space = EMU_SPACE_PRIVATE;
            storage.thread = i;
        }
    return storage;
}

static struct span find_global(const struct launch *launch, uint64_t address, bool writes)
{
    const struct loaded_kernel *kernel = launch->kernel;
    if (address - kernel->address < kernel->code_size)
        return span_in(writes ? NULL : kernel->code, kernel->code_size, address - kernel->address);
    const struct emu_region *region = emu_memory_find(launch->setup.memory, address);
    return region ? span_in(region->bytes, region->size, address - region->address)
                  : (struct span){0};
}

static struct span find(const struct execution *execution, const struct storage *storage,
                        bool writes)
{
    if (storage_is_in(storage, EMU_SPACE_GLOBAL))
        return find_global(execution->launch, storage->address, writes);
    if (storage->thread >= execution->thread_count)
        return (struct span){0};
    struct emu_thread *thread = execution->threads[storage->thread].emulated;
    const uint8_t *bytes = NULL;
    size_t size = GRF_FILE_LIMIT;
    uint64_t start = 0;
    if (storage->kind == STORAGE_MEMORY) {
        bytes = writes ? emu_thread_memory(thread, storage->space, &size)
                       : emu_thread_view(thread, storage->space, &size);
        start = storage->space == EMU_SPACE_PRIVATE ? emu_thread_private_address(thread) : 0;
    } else if (storage->kind == STORAGE_ENTRY_REGISTERS) {
        bytes = writes ? NULL : execution_entry_registers(execution, storage->thread);
    } else if (!writes || storage->depth == execution_call_depth(execution, storage->thread)) {
        bytes =
            execution_registers(execution, storage->thread, storage->depth, storage->file, &size);
    }
    return span_in(bytes, size, storage->address - start);
}

struct span storage_find(const struct execution *execution, const struct storage *storage)
{
    return find(execution, storage, false);
}

uint8_t *storage_find_writable(const struct execution *execution, const struct storage *storage,
                               size_t size)
{
    struct span span = find(execution, storage, true);
    return span.size >= size ? (uint8_t *)span.bytes : NULL;
}
