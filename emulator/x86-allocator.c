#include "emulator/x86-allocator.h"

#define HALF_VECTOR (X86_VECTOR_SIZE / 2)

static void store(struct x86_allocator *allocator, const struct x86_cached *cached)
{
    static const unsigned by_size[] = {
        VPEXTRB, VPEXTRW, VMOVD_STORE, VMOVQ_STORE, VMOVUPS_STORE | X86_128, VMOVUPS_STORE};
    x86_vector(allocator->code, by_size[__builtin_ctz(cached->size)], cached->reg, 0,
               x86_field(cached->offset), cached->size < 4 ? 0 : X86_NO_IMMEDIATE);
}

/* The last range takes its place. */
static void drop(struct x86_allocator *allocator, struct x86_cached *cached, bool is_live)
{
    if (is_live && cached->is_dirty)
        store(allocator, cached);
    allocator->ranges[cached->reg]--;
    *cached = allocator->cached[--allocator->count];
}

/* Drops what overlaps a range. If the range is dead, so is all that lies wholly inside it. */
static void drop_range(struct x86_allocator *allocator, int begin, int end, bool is_live)
{
    for (unsigned i = allocator->count; i-- > 0;) {
        struct x86_cached *cached = &allocator->cached[i];
        int cached_end = cached->offset + cached->size;
        if (cached->offset < end && begin < cached_end)
            drop(allocator, cached, is_live || cached->offset < begin || cached_end > end);
    }
}

void x86_write_back(struct x86_allocator *allocator, int offset, size_t size)
{
    drop_range(allocator, offset, offset + (int)size, true);
}

void x86_discard(struct x86_allocator *allocator, int offset, size_t size)
{
    drop_range(allocator, offset, offset + (int)size, false);
}

static unsigned hand_out(struct x86_allocator *allocator, unsigned reg)
{
    allocator->busy |= 1U << reg;
    allocator->last_used[reg] = ++allocator->clock;
    return reg;
}

unsigned x86_allocate(struct x86_allocator *allocator)
{
    unsigned best = __builtin_ctz(~allocator->busy);
    for (unsigned reg = best + 1; allocator->ranges[best] && reg < X86_VECTOR_COUNT; reg++)
        if (!(allocator->busy >> reg & 1) &&
            (!allocator->ranges[reg] || allocator->last_used[reg] < allocator->last_used[best]))
            best = reg;
    for (unsigned i = allocator->count; allocator->ranges[best] && i-- > 0;)
        if (allocator->cached[i].reg == best)
            drop(allocator, &allocator->cached[i], true);
    return hand_out(allocator, best);
}

static unsigned upper_half(struct x86_allocator *allocator, unsigned reg)
{
    unsigned half = x86_allocate(allocator);
    x86_vector(allocator->code, VEXTRACTI128, reg, 0, x86_register((int)half), 1);
    return half;
}

struct x86_operand x86_find(struct x86_allocator *allocator, int offset, unsigned size)
{
    for (unsigned i = 0; i < allocator->count; i++) {
        const struct x86_cached *cached = &allocator->cached[i];
        int start = offset - cached->offset;
        if ((start != 0 && start != HALF_VECTOR) || start + size > cached->size)
            continue;
        unsigned reg = hand_out(allocator, cached->reg);
        return x86_register((int)(start ? upper_half(allocator, reg) : reg));
    }
    x86_write_back(allocator, offset, size);
    return x86_field(offset);
}

/* A load that is wider than the store before it would wait for the cache, so sizes are exact. */
unsigned x86_load(struct x86_allocator *allocator, struct x86_operand operand, unsigned size)
{
    static const unsigned by_size[] = {VPBROADCASTB, VPBROADCASTW,      VMOVD,
                                       VMOVQ,        VMOVUPS | X86_128, VMOVUPS};
    if (operand.kind == X86_REGISTER)
        return operand.value;
    unsigned reg = x86_allocate(allocator);
    x86_vector(allocator->code, by_size[__builtin_ctz(size)], reg, 0, operand, X86_NO_IMMEDIATE);
    return reg;
}

void x86_assign(struct x86_allocator *allocator, int offset, unsigned size, unsigned reg)
{
    x86_discard(allocator, offset, size);
    if (allocator->count == COUNT_OF(allocator->cached))
        drop(allocator, allocator->cached, true);
    allocator->cached[allocator->count++] = (struct x86_cached){(int16_t)offset, size, reg, true};
    allocator->ranges[reg]++;
}
