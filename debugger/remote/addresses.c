#include "debugger/remote/addresses.h"

#include "base/array.h"
#include "dwarf/write/host-frame.h"

static struct storage find_register(unsigned thread, uint64_t offset)
{
    static const uint64_t starts[] = {
        [EMU_FILE_GRF] = HOST_FILE_GRF,
        [EMU_FILE_ADDRESS] = HOST_FILE_ADDRESS,
        [EMU_FILE_FLAGS] = HOST_FILE_FLAGS,
        [EMU_FILE_ACCUMULATORS] = HOST_FILE_ACCUMULATORS,
    };
    unsigned depth = offset / REGISTER_FILE_STRIDE, file = COUNT_OF(starts) - 1;
    offset %= REGISTER_FILE_STRIDE;
    while (file > 0 && offset < starts[file])
        file--;
    return (struct storage){STORAGE_REGISTERS, thread, .file = file, .depth = depth,
                            .address = offset - starts[file]};
}

static bool find_in_thread(uint64_t address, struct storage *storage)
{
    unsigned thread = (address - ADDRESS_THREADS) / THREAD_AREA_SIZE;
    uint64_t offset = (address - ADDRESS_THREADS) % THREAD_AREA_SIZE;
    if (offset < THREAD_REGISTER_FILES)
        *storage = (struct storage){STORAGE_MEMORY, thread, EMU_SPACE_SCRATCH,
                                    .address = offset - THREAD_SCRATCH};
    else if (offset < THREAD_RECORDS)
        *storage = find_register(thread, offset - THREAD_REGISTER_FILES);
    else if (offset >= THREAD_ENTRY_REGISTERS && offset < THREAD_STACK)
        *storage = (struct storage){STORAGE_ENTRY_REGISTERS, thread,
                                    .address = offset - THREAD_ENTRY_REGISTERS};
    else
        return false;
    return true;
}

uint64_t address_of_memory(const struct storage *storage)
{
    if (storage->space == EMU_SPACE_SCRATCH)
        return address_of_thread(storage->thread) + THREAD_SCRATCH + storage->address;
    return storage->address + (storage->space == EMU_SPACE_LOCAL ? ADDRESS_LOCAL_MEMORY : 0);
}

bool address_to_storage(const struct execution *execution, const struct lane *lane,
                        uint64_t address, struct storage *storage)
{
    if (!execution || (address >= ADDRESS_HOST_PROGRAM && address < ADDRESS_LOCAL_MEMORY))
        return false;
    if (address >= ADDRESS_THREADS && address < RUNTIME_DATA_BASE)
        return find_in_thread(address, storage);
    if (address - ADDRESS_LOCAL_MEMORY < execution->launch->setup.local_size)
        address -= ADDRESS_LOCAL_MEMORY;
    *storage = storage_of_pointer(execution, lane ? lane->thread : 0, address);
    return lane || storage->space != EMU_SPACE_PRIVATE;
}
