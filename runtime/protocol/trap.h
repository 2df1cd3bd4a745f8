/* A trap stores two 64-bit numbers to an address that is never mapped, and so faults like any other
 * bad access. The address tells its kind and a SPIR-V id. Captures hold code with traps, so this
 * encoding must not change. */
#ifndef RUNTIME_PROTOCOL_TRAP_H
#define RUNTIME_PROTOCOL_TRAP_H

#include <stdint.h>

enum trap_kind {
    TRAP_NONE,
    /* The id is the array's, or that of the parameter that it came in. The first number is the
     * offset of the access; the second has the array's size in its low half and the size of the
     * access in its high half. */
    TRAP_ARRAY_READ,
    TRAP_ARRAY_WRITE,
    TRAP_ARRAY_ATOMIC,
    /* The id is that of the axis's size. The numbers are the index and that size. */
    TRAP_NUMBA_INDEX,
    /* The rest have no id and no numbers. */
    TRAP_NUMBA_UNKNOWN_INDEX,
    TRAP_NUMBA_DIVISION,
    TRAP_NUMBA_OTHER,
    TRAP_KIND_COUNT,
};

#define TRAP_ADDRESS_TAG UINT64_C(0x0bad)
#define TRAP_STORE_SIZE 16

static inline uint64_t trap_address(enum trap_kind kind, uint32_t id)
{
    return TRAP_ADDRESS_TAG << 48 | (uint64_t)kind << 40 | (uint64_t)id << 8;
}

static inline enum trap_kind trap_kind_at(uint64_t address)
{
    unsigned kind = address >> 40 & 0xff;
    return address >> 48 == TRAP_ADDRESS_TAG && kind < TRAP_KIND_COUNT ? kind : TRAP_NONE;
}

static inline uint32_t trap_id_at(uint64_t address)
{
    return (uint32_t)(address >> 8);
}

#endif
