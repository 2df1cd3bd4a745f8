/* Which of an instruction's channels are switched on. */
#ifndef EMULATOR_CHANNELS_H
#define EMULATOR_CHANNELS_H

#include "emulator/registers.h"
#include "isa/instruction.h"

/* Each group of a flag register's bits becomes all ones if any of them is set. */
static inline uint32_t any_in_groups(uint32_t flag, unsigned group_size)
{
    uint32_t result = 0;
    for (unsigned first = 0; first < 32; first += group_size)
        if (flag & low_bits(group_size) << first)
            result |= low_bits(group_size) << first;
    return result;
}

/* The channels whose predicate holds; bit 0 is the instruction's first. */
static inline uint32_t predicate_of(const struct registers *registers,
                                    const struct isa_channels *channels)
{
    uint32_t all = low_bits(channels->count);
    if (channels->predicate == PREDICATE_NONE)
        return all;
    uint32_t flag = registers->flags[channels->flag];
    if (channels->predicate == PREDICATE_EITHER)
        flag = registers->flags[0] | registers->flags[1];
    else if (channels->predicate == PREDICATE_BOTH)
        flag = registers->flags[0] & registers->flags[1];
    else if (channels->group_size)
        flag = channels->predicate == PREDICATE_ANY ? any_in_groups(flag, channels->group_size)
                                                    : ~any_in_groups(~flag, channels->group_size);
    uint32_t bits = flag >> channels->flag_bit & all;
    if ((channels->predicate == PREDICATE_ANY || channels->predicate == PREDICATE_ALL) &&
        !channels->group_size)
        bits = (channels->predicate == PREDICATE_ANY ? bits != 0 : bits == all) ? all : 0;
    return channels->inverted ? bits ^ all : bits;
}

/* The channels that no branch has masked off, in the same form. */
static inline uint32_t unmasked_channels(const struct registers *registers,
                                         const struct isa_channels *channels)
{
    uint32_t all = low_bits(channels->count);
    return channels->unmasked ? all : registers->active >> channels->first & all;
}

#endif
