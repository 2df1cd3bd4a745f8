/* The places in which a launch keeps bytes: its memories, and its threads' registers. */
#ifndef DEBUGGER_CORE_STORAGE_H
#define DEBUGGER_CORE_STORAGE_H

#include "debugger/core/execution.h"

enum storage_kind {
    STORAGE_MEMORY,
    STORAGE_REGISTERS,
    /* The general registers as the launch set them. */
    STORAGE_ENTRY_REGISTERS,
};

struct storage {
    enum storage_kind kind;
    /* A hardware thread of the running group. Global memory is the same for all. */
    unsigned thread;
    /* Of STORAGE_MEMORY. */
    enum emu_space space;
    /* Of STORAGE_REGISTERS, which are those of the frame that is `depth` calls deep. */
    enum emu_register_file file;
    unsigned depth;
    /* As in struct emu_access, or an offset in the register file. */
    uint64_t address;
};

/* The bytes from an address to the end of the thing that holds it. A zeroed struct is none. */
struct span {
    const uint8_t *bytes;
    size_t size;
};

/* The part of some bytes, which may be NULL, from `offset` on. */
static inline struct span span_in(const void *bytes, size_t size, uint64_t offset)
{
    return bytes && offset < size ? (struct span){(const uint8_t *)bytes + offset, size - offset}
                                  : (struct span){0};
}

static inline bool storage_is_in(const struct storage *storage, enum emu_space space)
{
    return storage->kind == STORAGE_MEMORY && storage->space == space;
}

/* What a pointer of any address space means to that thread. */
struct storage storage_of_pointer(const struct execution *execution, unsigned thread,
                                  uint64_t pointer);

/* Whether it is in a home of Triton's marked build, which the kernel only writes. */
static inline bool storage_is_copy(const struct execution *execution, const struct storage *storage)
{
    return storage_is_in(storage, EMU_SPACE_GLOBAL) &&
           storage->address - execution->model->homes < execution->model->homes_size;
}

/* The span is good until a thread runs or the next call. */
struct span storage_find(const struct execution *execution, const struct storage *storage);
/* The live bytes, if all `size` of them may be changed; else NULL. Code may not, nor a caller's
 * registers: those are a copy, whose change would never reach the program. */
uint8_t *storage_find_writable(const struct execution *execution, const struct storage *storage,
                               size_t size);

#endif
