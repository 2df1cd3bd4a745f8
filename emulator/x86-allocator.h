/* The register allocator of translated code. The host's vector registers are a write-back cache of
 * struct registers, so that a result reaches the next instruction without passing through memory,
 * and a temporary is seldom stored at all. */
#ifndef EMULATOR_X86_ALLOCATOR_H
#define EMULATOR_X86_ALLOCATOR_H

#include "emulator/x86-code.h"

/* The low bytes of a vector register stand for a range of struct registers. Ranges do not overlap,
 * but one register may stand for many. */
struct x86_cached {
    int16_t offset;
    uint8_t size, reg;
    bool is_dirty;
};

/* All but `code` begins as zeros. */
struct x86_allocator {
    struct x86_code *code;
    struct x86_cached cached[48];
    unsigned count;
    /* A bit for each register that was handed out since the caller last cleared this. */
    uint16_t busy;
    /* By register: how many ranges it stands for, and when it was last handed out. */
    uint8_t ranges[X86_VECTOR_COUNT];
    unsigned last_used[X86_VECTOR_COUNT], clock;
};

/* A register to write to. Fewer than X86_VECTOR_COUNT may be busy. */
unsigned x86_allocate(struct x86_allocator *allocator);
/* Where those bytes are: in a register, which must not be changed, or else in memory. A size is a
 * power of two, up to that of a vector. */
struct x86_operand x86_find(struct x86_allocator *allocator, int offset, unsigned size);
/* The operand's first `size` bytes in a register, which must not be changed. */
unsigned x86_load(struct x86_allocator *allocator, struct x86_operand operand, unsigned size);
/* The register now has the value of those bytes, and must not be changed. */
void x86_assign(struct x86_allocator *allocator, int offset, unsigned size, unsigned reg);

/* Brings a range up to date in memory, and forgets it, for code that reads or writes it there. */
void x86_write_back(struct x86_allocator *allocator, int offset, size_t size);
/* Forgets a range whose value is dead. */
void x86_discard(struct x86_allocator *allocator, int offset, size_t size);

#endif
