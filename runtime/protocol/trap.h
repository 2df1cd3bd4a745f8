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
    /* These four have no id and no numbers. */
    TRAP_NUMBA_UNKNOWN_INDEX,
    TRAP_NUMBA_DIVISION,
    TRAP_NUMBA_OTHER,
    TRAP_DIVISION,
    /* An index outside an inner array. The id is that of the access chain to a struct's member, or
     * else of the variable or parameter that has the row; 0 if there is neither. The first number
     * is the index; the second has the array's length in its low half and the size of the access in
     * its high half. */
    TRAP_ROW_READ,
    TRAP_ROW_WRITE,
    TRAP_ROW_ATOMIC,
    /* The first number is the offset in the array that has the id, or if that is 0 the address; the
     * second has the alignment in its low half and the size of the access in its high half. */
    TRAP_MISALIGNED_READ,
    TRAP_MISALIGNED_WRITE,
    /* An index that Numba itself does not check. The id is the axis, and the numbers are the index
     * and the axis's size. driver/python/_igcdbg/numba/bounds.py repeats this kind's number. */
    TRAP_UNCHECKED_INDEX,
    /* A use of a private value that was never written. The first number is the id of the variable,
     * of the load from an array, or of the phi or OpUndef that stands for a variable. */
    TRAP_UNDEFINED,
    TRAP_KIND_COUNT,
};

#define TRAP_ADDRESS_TAG UINT64_C(0x0bad)
#define TRAP_STORE_SIZE 16

/* The low byte means nothing. IGC 1 keeps an alignment in 32 bits, so it would take an address
 * that ends in 32 zeros for unaligned, and split the store. */
static inline uint64_t trap_address(enum trap_kind kind, uint32_t id)
{
    return TRAP_ADDRESS_TAG << 48 | (uint64_t)kind << 40 | (uint64_t)id << 8 | TRAP_STORE_SIZE;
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
